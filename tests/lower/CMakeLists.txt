add_library(test_lower_support STATIC execute.c targets.c)
target_link_libraries(test_lower_support PUBLIC test_simulator)

add_executable(simulate_lowered simulate.c)
target_link_libraries(simulate_lowered PRIVATE test_lower_support)

vkrefit_add_test(lowered_form form.c LIBRARIES test_lower_support)
vkrefit_add_test(lowered_stages stages.c LIBRARIES test_lower_support)
vkrefit_add_test(lowered_results results.c LIBRARIES test_lower_support)
vkrefit_add_test(simulator_judge judge.c LIBRARIES test_lower_support)

# These run on the real targets too.
vkrefit_add_test(features features.c features_arithmetic.c features_decisions.c features_lanes.c features_memory.c
  features_state.c LIBRARIES test_lower_support amd_simulator adreno_simulator)
