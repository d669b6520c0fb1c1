file(GLOB sources CONFIGURE_DEPENDS *.c profile/*.c)
add_library(VkLayer_refit MODULE ${sources})
target_link_libraries(VkLayer_refit PRIVATE vkrefit_drivers Threads::Threads)
set_target_properties(VkLayer_refit PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# session.h explains nodelete, and session.c the wrapper. The build id keys the cache.
target_link_options(VkLayer_refit PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-z,nodelete LINKER:--wrap=__cxa_atexit LINKER:--build-id LINKER:--gc-sections LINKER:--as-needed)
if(NOT VKREFIT_SANITIZE)
  target_link_options(VkLayer_refit PRIVATE LINKER:--no-undefined)
endif()

# A loader older than this extension would list it and then refuse any program that enables it, vulkaninfo for
# one. Listed or not, the layer reads the extension's struct.
find_library(VULKAN_LIBRARY vulkan)
get_filename_component(loader ${VULKAN_LIBRARY} REALPATH)
if(loader MATCHES "\\.so\\.([0-9.]+)$" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 1.3.275)
  set(VKREFIT_INSTANCE_EXTENSIONS [[{"name": "VK_EXT_layer_settings", "spec_version": "2"}]])
endif()

configure_file(${PROJECT_SOURCE_DIR}/manifest/write.cmake.in write_manifests.cmake @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/manifest/layer.json.in)
include(${CMAKE_CURRENT_BINARY_DIR}/write_manifests.cmake)
vkrefit_write_manifests(${PROJECT_BINARY_DIR}/share ${PROJECT_BINARY_DIR}/lib)

install(TARGETS VkLayer_refit LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT layer)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/write_manifests.cmake CODE "vkrefit_install_manifests()" COMPONENT layer)
