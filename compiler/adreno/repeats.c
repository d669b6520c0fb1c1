/* Packs instructions that differ only by steps of one into (rptN), and nops into (nopN). Neither changes a
 * cycle, so the delays hold. */
#include "adreno/generator.h"

enum { MOST_REPEATS = 3, MOST_NOPS = 3, WAIT_FLAGS = A6_SS | A6_SY | A6_JP };

static bool can_repeat(const AdrenoInstruction *instruction)
{
    if (instruction->opcode == A6_LABEL || instruction->opcode == A6_RCP || instruction->nops)
        return false;
    unsigned category = adreno_category(instruction->opcode);
    return (instruction->opcode == A6_MOV || (category >= 2 && category <= 4)) &&
           instruction->destination.value < A6_SHARED_END;
}

/* Whether the source lies in what the earlier steps write. */
static bool reads_result(const AdrenoInstruction *first, AdrenoOperand source, unsigned count)
{
    int32_t width = source.is_half ? 1 : 2, result_width = first->destination.is_half ? 1 : 2;
    return source.kind == OPERAND_REGISTER &&
           (source.value + (int32_t)count) * width > first->destination.value * result_width &&
           source.value * width < (first->destination.value + first->repeat + 1) * result_width;
}

/* Updates `source` to cover the next step too. */
static bool continue_source(const AdrenoInstruction *first, AdrenoOperand *source, AdrenoOperand next,
                            bool may_step)
{
    if (source->kind != next.kind || source->is_half != next.is_half || source->negate != next.negate ||
        source->absolute != next.absolute || next.kind >= OPERAND_RELATIVE_REGISTER)
        return false;
    if (!first->repeat)
        source->steps = may_step && next.value != source->value;
    return next.value == source->value + (source->steps ? first->repeat + 1 : 0);
}

static bool try_repeat(AdrenoInstruction *first, const AdrenoInstruction *next)
{
    if (first->opcode != next->opcode || !can_repeat(first) || first->repeat == MOST_REPEATS ||
        next->destination.value != first->destination.value + first->repeat + 1 ||
        next->destination.is_half != first->destination.is_half || next->type != first->type ||
        next->source_type != first->source_type || next->mode != first->mode ||
        (next->flags & ~A6_EI) != (first->flags & ~WAIT_FLAGS))
        return false;

    bool is_varying = adreno_opcodes[first->opcode].format == FORMAT_VARYING;
    AdrenoInstruction merged = *first;
    for (unsigned i = 0; i < adreno_opcodes[first->opcode].source_count; i++) {
        AdrenoOperand source = next->sources[i];
        bool may_step =
            source.kind == OPERAND_IMMEDIATE ? is_varying : source.kind != OPERAND_FLOAT && !is_varying;
        if (reads_result(first, source, adreno_source_size(next, i)) ||
            !continue_source(first, &merged.sources[i], source, may_step))
            return false;
    }
    merged.repeat++;
    merged.flags |= next->flags;
    *first = merged;
    return true;
}

/* Returns whether nothing is left of the nop. */
static bool absorb_nop(AdrenoInstruction *previous, AdrenoInstruction *nop)
{
    if (nop->opcode != A6_NOP || nop->flags || previous->opcode == A6_LABEL || previous->repeat ||
        previous->nops)
        return false;
    unsigned category = adreno_category(previous->opcode);
    if (category != 2 && category != 3)
        return false;
    previous->nops = MIN(nop->repeat + 1, MOST_NOPS);
    if (nop->repeat < MOST_NOPS)
        return true;
    nop->repeat -= MOST_NOPS;
    return false;
}

void adreno_fold_repeats(AdrenoCode *code)
{
    AdrenoLine *lines = code->lines.items;
    uint32_t count = 1;
    for (uint32_t i = 1; i < code->lines.count; i++) {
        AdrenoInstruction *previous = &lines[count - 1].instruction;
        if (!try_repeat(previous, &lines[i].instruction) && !absorb_nop(previous, &lines[i].instruction))
            lines[count++] = lines[i];
    }
    code->lines.count = count;
}
