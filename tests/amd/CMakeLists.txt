add_library(amd_simulator STATIC
  wave.c wave32.c counters.c hazards.c driver.c scalar_unit.c vector_unit.c lane_arithmetic.c memory_unit.c texture_unit.c
  decode.c radv.c engine.c engine_culling.c engine_draws.c engine_mesh.c engine_ports.c engine_tessellation.c)
target_link_libraries(amd_simulator PUBLIC test_simulator)

add_executable(simulate_amd simulate.c)
target_link_libraries(simulate_amd PRIVATE amd_simulator)

find_program(LLVM_MC llvm-mc-19)
vkrefit_add_test(amd main.c llvm.c encoding.c peephole.c interface.c execution.c extensions.c simulator.c chips.c
  generations.c habits.c ordering.c stages.c
  LIBRARIES amd_simulator)
target_compile_definitions(test_amd PRIVATE LLVM_MC="${LLVM_MC}")
vkrefit_add_test(amd_kinds kinds.c LIBRARIES amd_simulator)
