set(generator ${PROJECT_SOURCE_DIR}/scripts/generate_vulkan_registry.py)
set(sources_of_tables ${VULKAN_INCLUDE_DIR}/../share/vulkan/registry/vk.xml
  ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h ${SPIRV_HEADERS_INCLUDE_DIR}/spirv/unified1/spirv.h)
add_custom_command(OUTPUT registry_tables.c
  COMMAND Python3::Interpreter -B ${generator} ${sources_of_tables} registry_tables.c
  DEPENDS ${generator} ${PROJECT_SOURCE_DIR}/scripts/generate_vulkan_structures.py ${sources_of_tables}
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c worker/*.c)
add_library(vkrefit_drivers STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/registry_tables.c)
target_include_directories(vkrefit_drivers PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(vkrefit_drivers PUBLIC vkrefit_record Threads::Threads ${CMAKE_DL_LIBS})
