#include "backend/target.h"

static const PASS(void) passes[] = {
    {PASS_OPTIONAL("find_read_only")},
    {PASS_OPTIONAL("promote_memory")},
    {PASS_OPTIONAL("fold_offsets")},
    {PASS_OPTIONAL("merge_accesses")},
    {PASS_OPTIONAL("hoist_discards")},
    {PASS_OPTIONAL("relaxed_precision")},
    {PASS_OPTIONAL("find_uniform_descriptors")},
    {PASS_OPTIONAL("hoist_invariants")},
    {PASS_OPTIONAL("sink")},
    {PASS_OPTIONAL("machine_value_numbering")},
    {PASS_OPTIONAL("machine_reduce_demand")},
    {PASS_OPTIONAL("machine_schedule")},
    {PASS_OPTIONAL("machine_reschedule")},
};

const PassList backend_passes = PASS_LIST(passes);

#include "backend/passes.h"

#define RUN(job, ...)                                                                                        \
    static const BACKEND_PASS(void) table[] = {__VA_ARGS__};                                                 \
    backend_run_passes(job, table, NULL)

Lowering *lower_begin(BackendJob *job, const LowerOptions *options)
{
    lower_start(job, options);
    RUN(job, LOWER_TRANSLATION_PASSES);
    return job->lowering;
}

void lower_optimize(Lowering *lowering)
{
    RUN(lowering->job, LOWER_OPTIMIZATION_PASSES);
}

void lower_finish(Lowering *lowering)
{
    RUN(lowering->job, LOWER_FINISHING_PASSES);
}

void machine_reduce_demand(MachineProgram *program, MachineDemand goal)
{
    program->budget = goal;
    machine_compute_liveness(program);
    if (opt_pass_is_enabled(program->job->optimizer, "machine_reduce_demand"))
        machine_reduce_to_budget(program);
}

void machine_schedule(MachineProgram *program, MachineDemand budget)
{
    program->budget = budget;
    if (opt_pass_is_enabled(program->job->optimizer, "machine_schedule"))
        machine_schedule_in_budget(program);
}
