add_library(adreno_simulator STATIC alu.c dispatch.c draw.c flow.c memory.c registers.c texture.c turnip.c)
target_link_libraries(adreno_simulator PUBLIC test_simulator)

add_executable(simulate_adreno main.c)
target_link_libraries(simulate_adreno PRIVATE adreno_simulator)

vkrefit_add_test(adreno_isa isa.c)
vkrefit_add_test(adreno_code code.c)
vkrefit_add_test(adreno_origins origins.c)
vkrefit_add_test(adreno_chips chips.c LIBRARIES adreno_simulator)
vkrefit_add_test(adreno_simulator simulator.c LIBRARIES adreno_simulator)
vkrefit_add_test(adreno_results results.c LIBRARIES adreno_simulator)
vkrefit_add_test(adreno_stages stages.c LIBRARIES adreno_simulator)

add_test(NAME adreno_oracle COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oracle.sh $<TARGET_FILE:vkrefit>
  $<TARGET_FILE:ir3-oracle>)
set_tests_properties(adreno_oracle PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
vkrefit_add_test(adreno_kinds kinds.c LIBRARIES adreno_simulator)
