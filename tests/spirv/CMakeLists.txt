vkrefit_add_test(spirv main.c bad_input.c corpus.c extensions.c fast_math.c ir.c modules.c pipeline.c
  placement.c round_trip.c specialization.c)

vkrefit_add_fuzzer(module vkrefit_compiler)
