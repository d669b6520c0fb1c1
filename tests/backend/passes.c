/* Which rows of a generator's table run. */
#include "backend/passes.h"
#include "backend/suites.h"
#include "support/support.h"

#include <string.h>

enum { OWN = BACKEND_FIRST_OWN_CHANGE };

static void write_a(Text *trace)
{
    text_format(trace, "a");
}

static void write_b(Text *trace)
{
    text_format(trace, "b");
}

static bool change_nothing(Lowering *lowering)
{
    (void)lowering;
    return false;
}

static void need_a_program(MachineProgram *program)
{
    assert_non_null(program);
}

static const BACKEND_PASS(Text) passes[] = {
    {PASS_REQUIRED("idle"), IR_STEP(change_nothing, .changes = OWN)},
    {PASS_REQUIRED("early"), write_b, {.looks_for = OWN}},
    {PASS_OPTIONAL("change"), write_a, {.changes = OWN}},
    {PASS_OPTIONAL("tidy"), write_b, {.looks_for = OWN}},
    {PASS_REQUIRED("machine"), MACHINE_STEP(need_a_program)},
    {PASS_REQUIRED("late"), write_a, {.looks_for = OWN}},
};

static const char *trace_without(const char *pass)
{
    Optimizer optimizer = {.disabled_passes = {&pass, 1}};
    BackendJob job = {.shader = test_read(test_glsl("comp", "void main() {}")), .optimizer = &optimizer};
    Text trace = {.arena = test_arena()};
    Arena scratch = {0};
    job.shader->scratch = &scratch;
    lower_start(&job, &(LowerOptions){0});
    backend_run_passes(&job, passes, &trace);
    arena_free(&scratch);
    return text_string(&trace);
}

static void a_row_runs_once_for_the_work_that_is_left_for_it(void **state)
{
    (void)state;
    assert_string_equal(trace_without("idle"), "ab");
    assert_string_equal(trace_without("change"), "");
    assert_string_equal(trace_without("tidy"), "aa");
}

static void the_shared_passes_can_be_named(void **state)
{
    (void)state;
    static const char *const names[] = {
        "find_read_only",           "promote_memory",        "fold_offsets",
        "merge_accesses",           "hoist_discards",        "relaxed_precision",
        "find_uniform_descriptors", "hoist_invariants",      "sink",
        "machine_value_numbering",  "machine_reduce_demand", "machine_schedule",
        "machine_reschedule",
    };
    size_t next = 0;
    for (size_t i = 0; vkrefit_pass_name(i) && next < ARRAY_SIZE(names); i++)
        next += strcmp(vkrefit_pass_name(i), names[next]) == 0;
    assert_int_equal(next, ARRAY_SIZE(names));
}

int run_pass_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_runs_once_for_the_work_that_is_left_for_it),
        cmocka_unit_test(the_shared_passes_can_be_named),
    };
    return cmocka_run_group_tests_name("passes", tests, NULL, NULL);
}
