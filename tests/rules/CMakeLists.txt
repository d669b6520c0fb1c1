vkrefit_add_test(rules main.c expression.c facts.c limits.c matching.c operation.c random.c required.c syntax.c)
vkrefit_add_test(folding folding_main.c folding_lavapipe.c folding_smt.c operation.c
  LIBRARIES test_differential_support)

vkrefit_add_test(mutation mutation.c operation.c)

vkrefit_add_fuzzer(rules vkrefit_compiler)

vkrefit_add_command_test(prove bash ${CMAKE_CURRENT_SOURCE_DIR}/prove.sh $<TARGET_FILE:vkrefit>)
