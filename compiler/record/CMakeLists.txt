set(generator ${PROJECT_SOURCE_DIR}/scripts/generate_vulkan_structures.py)
set(registry ${VULKAN_INCLUDE_DIR}/../share/vulkan/registry/vk.xml ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h)
add_custom_command(OUTPUT structure_tables.c
  COMMAND Python3::Interpreter ${generator} ${registry} structure_tables.c
  DEPENDS ${generator} ${registry}
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(vkrefit_record STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/structure_tables.c)
target_link_libraries(vkrefit_record PUBLIC vkrefit_compiler yajl)
