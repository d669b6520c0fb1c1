vkrefit_add_command_test(page ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:vkrefit> ${CMAKE_CURRENT_BINARY_DIR})
