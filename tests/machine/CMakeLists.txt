add_library(toy_target STATIC toy.c interpreter.c generator.c)
target_link_libraries(toy_target PUBLIC test_support)

vkrefit_add_test(machine_random random.c LIBRARIES toy_target)
vkrefit_add_test(machine_passes passes.c LIBRARIES toy_target)
