#include "backend/passes.h"

#include "ir/check.h"

static bool is_structured(const BackendJob *job)
{
    return !(job->changes & BACKEND_UNSTRUCTURED);
}

static void check(void *subject, const char *pass)
{
    const BackendJob *job = subject;
    if (job->machine && !job->machine->is_allocated)
        machine_check(job->machine, pass);
    else if (!job->machine && is_structured(job))
        ir_check(job->shader, pass);
}

static PassRunner runner_for(BackendJob *job)
{
    return (PassRunner){job->optimizer, job->shader->scratch, check, job};
}

bool backend_start_pass(BackendJob *job, const PassLabel *label, const BackendStep *step, bool has_own)
{
    PassRunner runner = runner_for(job);
    bool has_function = has_own || step->on_ir || (step->on_machine && job->machine);
    if (!has_function || (step->looks_for && !(job->changes & step->looks_for)) ||
        !pass_is_due(&runner, label))
        return false;
    if (!job->machine && is_structured(job))
        ir_order_blocks(job->lowering->function);
    job->changes &= ~step->looks_for;
    return true;
}

void backend_finish_pass(BackendJob *job, const PassLabel *label, const BackendStep *step)
{
    PassRunner runner = runner_for(job);
    if (step->on_machine)
        step->on_machine(job->machine);
    if (!step->on_ir || step->on_ir(job->lowering))
        job->changes |= step->changes;
    pass_finish(&runner, label, true);
}
