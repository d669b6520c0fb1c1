/* Turns further ifs into selects, now that it is known what their loads are. */
#include "backend/lower/passes.h"
#include "opt/passes.h"

typedef struct {
    OptSpeculation speculation;
    const LowerHabits *habits;
} Speculator;

/* The chip checks a buffer's bounds, but a descriptor may only be read where the shader would read it. */
static bool may_load_early(const LowerHabits *habits, const LowerAccess *access, const IrBlock *header)
{
    if (!(habits->speculated_spaces >> access->space & 1) || access->flags & ~LOWER_ACCESS_READ_ONLY)
        return false;
    return !access->descriptor || access->descriptor->block->index <= header->index ||
           (habits->speculates_descriptors && !ir_effects(access->descriptor));
}

static bool is_safe(const OptSpeculation *speculation, const IrValue *instruction, const IrBlock *header)
{
    if (lower_id(instruction) != LOWER_LOAD)
        return lower_id(instruction) == LOWER_DERIVATIVE || ir_op_divides(instruction->op);
    LowerAccess access = lower_access(instruction);
    return may_load_early(((const Speculator *)speculation)->habits, &access, header);
}

bool lower_speculate(Lowering *lowering)
{
    Speculator speculator = {{is_safe}, &lowering->options.habits};
    return opt_flatten_ifs(lowering->function, lowering->job->optimizer, &speculator.speculation);
}
