add_library(amd_simulator STATIC
  wave.c driver.c scalar_unit.c vector_unit.c lane_arithmetic.c memory_unit.c texture_unit.c)
target_link_libraries(amd_simulator PUBLIC test_simulator)

add_executable(simulate_amd simulate.c)
target_link_libraries(simulate_amd PRIVATE amd_simulator)
