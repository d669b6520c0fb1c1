vkrefit_add_test(readers readers_test.c foz_test.c LIBRARIES vkrefit_tool)

foreach(name archives captures commands corpus memory outputs privacy run reports html)
  vkrefit_add_command_test(cli_${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vkrefit>)
endforeach()

find_library(VULKAN_LIBRARY vulkan REQUIRED)
add_executable(loaded_layers loaded_layers.c)
target_link_libraries(loaded_layers PRIVATE ${VULKAN_LIBRARY})
vkrefit_add_command_test(cli_loader bash ${CMAKE_CURRENT_SOURCE_DIR}/loader.sh $<TARGET_FILE:vkrefit>
  $<TARGET_FILE:loaded_layers>)

vkrefit_add_fuzzer(foz vkrefit_tool)
