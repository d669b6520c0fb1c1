vkrefit_add_test(backend main.c programs.c passes.c code.c origins.c)
