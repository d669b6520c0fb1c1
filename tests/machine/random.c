/* Random programs must store the same after the shared passes as before. */
#include "toy.h"

/* Define a larger one for a longer hunt. */
#ifndef SCALE
#define SCALE 1
#endif

typedef struct {
    uint64_t seed;
    unsigned size;
    unsigned vector_limit, scalar_limit; /* 0 for the whole file */
    bool is_optimized;
    unsigned spilling_programs;
} Trial;

static void expect_result(MachineProgram *program, uint64_t expected, const char *pass)
{
    machine_check(program, pass);
    if (toy_run(program) != expected)
        machine_internal_error(program, "%s changed the result", pass);
}

static void optimize(MachineProgram *program, uint64_t expected, unsigned slack)
{
    machine_number_values(program);
    machine_remove_dead_code(program);
    expect_result(program, expected, "value numbering or dead-code removal");

    machine_compute_liveness(program);
    MachineDemand before = program->demand;
    machine_reduce_demand(program);
    machine_check(program, "reducing the demand");
    MachineDemand budget = program->demand;
    for (unsigned file = 0; file < TOY_FILES; file++) {
        assert_in_range(budget.units[file], 0, before.units[file]);
        budget.units[file] += slack;
    }
    program->budget = budget;
    machine_schedule(program);
    expect_result(program, expected, "scheduling");
    for (unsigned file = 0; file < TOY_FILES; file++) {
        if (program->demand.units[file] > budget.units[file])
            machine_internal_error(program, "scheduling needs %u units, not %u", program->demand.units[file],
                                   budget.units[file]);
    }
}

static void run_trial(Toy *toy, void *argument)
{
    Trial *trial = argument;
    MachineProgram *program = toy->program;
    /* The checker computes liveness anew, which would hide a pass that leaves it stale. */
    toy->optimizer.check = trial->seed % 2;
    toy_generate(toy, trial->seed, trial->size);
    machine_check(program, "generation");
    uint64_t expected = toy_run(program);
    if (trial->vector_limit) {
        program->limit.units[TOY_VECTOR] = trial->vector_limit + trial->seed % 16;
        program->limit.units[TOY_SCALAR] = trial->scalar_limit + trial->seed % 5;
    }
    if (trial->is_optimized)
        optimize(program, expected, trial->seed % 7);

    machine_allocate(program);
    expect_result(program, expected, "allocation");
    for (unsigned file = 0; file < TOY_FILES; file++)
        assert_in_range(program->used.units[file], 1, program->limit.units[file]);
    trial->spilling_programs += program->spilled_values[TOY_VECTOR] != 0;
}

/* Returns how many of the programs spilled. */
static unsigned run_trials(Trial trial, unsigned count)
{
    for (uint64_t end = trial.seed + count; trial.seed < end; trial.seed++) {
        trial.is_optimized = trial.seed % 3 != 0;
        const char *fault = toy_try(run_trial, &trial);
        if (fault)
            fail_msg("seed %u: %s", (unsigned)trial.seed, fault);
    }
    return trial.spilling_programs;
}

static void small_programs_keep_their_results(void **state)
{
    (void)state;
    assert_int_equal(run_trials((Trial){.seed = 0, .size = 20}, 1000 * SCALE), 0);
}

static void large_programs_keep_their_results(void **state)
{
    (void)state;
    run_trials((Trial){.seed = 1000000, .size = 600}, 60 * SCALE);
}

static void programs_with_few_registers_spill_and_keep_their_results(void **state)
{
    (void)state;
    assert_true(run_trials((Trial){.seed = 2000000, .size = 120, .vector_limit = 36, .scalar_limit = 20},
                           500 * SCALE) > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_programs_keep_their_results),
        cmocka_unit_test(large_programs_keep_their_results),
        cmocka_unit_test(programs_with_few_registers_spill_and_keep_their_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
