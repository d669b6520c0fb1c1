vkrefit_add_test(passes main.c control_flow.c inlining.c link.c loops.c origins.c pitfalls.c promises.c regrouping.c variables.c)
