vkrefit_add_test(readers readers_test.c foz_test.c LIBRARIES vkrefit_reports)

foreach(name commands corpus outputs run reports html)
  vkrefit_add_command_test(cli_${name} bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vkrefit>)
endforeach()

vkrefit_add_fuzzer(foz vkrefit_reports)
