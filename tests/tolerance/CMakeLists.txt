vkrefit_add_test(tolerance main.c edits.c mutation.c pipelines.c)

add_executable(mutants mutants.c mutation.c)
target_link_libraries(mutants PRIVATE test_support)
