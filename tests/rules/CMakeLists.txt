vkrefit_add_test(rules main.c expression.c facts.c limits.c matching.c operation.c random.c required.c syntax.c)
vkrefit_add_test(folding folding_main.c folding_lavapipe.c folding_smt.c operation.c
  LIBRARIES test_differential_support)

# Without a fuzzing build (docs/rules.md) this is only compiled, so that it cannot rot.
add_library(fuzz_rules_entry OBJECT fuzz_rules.c)
target_link_libraries(fuzz_rules_entry PUBLIC vkrefit_compiler)
if(VKREFIT_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_rules)
  target_link_libraries(fuzz_rules PRIVATE fuzz_rules_entry)
  target_link_options(fuzz_rules PRIVATE -fsanitize=fuzzer)
endif()

add_test(NAME prove COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/prove.sh $<TARGET_FILE:vkrefit>)
set_tests_properties(prove PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
