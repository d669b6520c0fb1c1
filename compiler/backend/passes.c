#include "backend/passes.h"

#include "ir/check.h"

static bool is_structured(const BackendJob *job)
{
    return !(job->changes & BACKEND_UNSTRUCTURED);
}

static void check_ir(void *shader, const char *pass)
{
    ir_check(shader, pass);
}

static void check_machine(void *program, const char *pass)
{
    machine_check(program, pass);
}

/* After allocation, a generator's own passes need not keep the machine IR's rules. */
static PassRunner runner_for(const BackendJob *job, const BackendStep *step)
{
    Arena *scratch = job->shader->scratch;
    if (!job->machine)
        return (PassRunner){job->optimizer, scratch, is_structured(job) ? check_ir : NULL, job->shader};
    bool keeps_rules = step->on_machine || !job->machine->is_allocated;
    return (PassRunner){job->optimizer, scratch, keeps_rules ? check_machine : NULL, job->machine};
}

bool backend_start_pass(BackendJob *job, const PassLabel *label, const BackendStep *step)
{
    if ((step->on_machine && !job->machine) || (step->looks_for && !(job->changes & step->looks_for)) ||
        !pass_is_due(job->optimizer, label))
        return false;
    if (!job->machine && is_structured(job))
        ir_order_blocks(job->lowering->function);
    job->changes &= step->passes_on ? UINT32_MAX : ~step->looks_for;
    return true;
}

void backend_finish_pass(BackendJob *job, const PassLabel *label, const BackendStep *step)
{
    if (step->on_machine)
        step->on_machine(job->machine);
    if (!step->on_ir || step->on_ir(job->lowering))
        job->changes |= step->changes;
    PassRunner runner = runner_for(job, step);
    pass_finish(&runner, label, true);
}
