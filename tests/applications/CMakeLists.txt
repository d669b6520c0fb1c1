# These programs are not built with sanitizers, and so cannot load a layer that is.
if(NOT VKREFIT_SANITIZE)
  add_test(NAME installed_layer COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed-layer ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
  set_tests_properties(installed_layer PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
