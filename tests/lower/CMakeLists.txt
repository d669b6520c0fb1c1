add_library(test_lower_support STATIC execute.c targets.c)
target_link_libraries(test_lower_support PUBLIC test_simulator)

add_executable(simulate_lowered simulate.c)
target_link_libraries(simulate_lowered PRIVATE test_lower_support)
