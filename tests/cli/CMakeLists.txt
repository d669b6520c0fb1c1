vkrefit_add_test(readers readers_test.c foz_test.c LIBRARIES vkrefit_reports)

foreach(name commands run reports html)
  add_test(NAME cli_${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:vkrefit>)
  set_tests_properties(cli_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

# Without a fuzzing build (docs/architecture.md) this is only compiled.
add_library(fuzz_foz_entry OBJECT fuzz_foz.c)
target_link_libraries(fuzz_foz_entry PUBLIC vkrefit_reports)
if(VKREFIT_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_foz)
  target_link_libraries(fuzz_foz PRIVATE fuzz_foz_entry)
  target_link_options(fuzz_foz PRIVATE -fsanitize=fuzzer)
endif()
