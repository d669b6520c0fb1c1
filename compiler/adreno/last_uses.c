/* The flags that tell the hardware when it may release something: (ei), (ul) and (eq). */
#include "adreno/generator.h"

#include <string.h>

static bool reads_varying(const AdrenoInstruction *instruction)
{
    return instruction->opcode == A6_BARY_F || instruction->opcode == A6_FLAT_B;
}

static bool needs_helpers(const AdrenoInstruction *instruction)
{
    return instruction->opcode != A6_LABEL &&
           adreno_has_trait(instruction->opcode, TRAIT_HELPERS | TRAIT_GRADIENTS);
}

/* The first line from `line` on that every fiber reaches, and only once. */
static uint32_t leave_control_flow(const AdrenoGenerator *generator, const AdrenoCode *code, uint32_t line)
{
    uint32_t *positions = arena_array(generator->arena, uint32_t, code->label_count);
    for (uint32_t i = 0; i < code->lines.count; i++) {
        if (code->lines.items[i].instruction.opcode == A6_LABEL)
            positions[code->lines.items[i].instruction.offset] = i;
    }
    /* By line: the farthest end of the branches, forward or back, that begin there. */
    uint32_t *reaches = arena_array(generator->arena, uint32_t, code->lines.count);
    for (uint32_t i = 0; i < code->lines.count; i++) {
        const AdrenoInstruction *instruction = &code->lines.items[i].instruction;
        if (!adreno_has_label(instruction))
            continue;
        uint32_t target = positions[instruction->offset], *reach = &reaches[MIN(i, target)];
        *reach = MAX(*reach, MAX(i, target) + 1);
    }
    for (uint32_t i = 0; i < line; i++)
        line = MAX(line, reaches[i]);
    return line;
}

/* Where no read can carry (ei), one is added that goes nowhere. */
static void end_inputs(AdrenoGenerator *generator, AdrenoCode *code)
{
    uint32_t last = code->lines.count;
    for (uint32_t i = 0; i < code->lines.count; i++)
        last = reads_varying(&code->lines.items[i].instruction) ? i : last;
    if (last == code->lines.count && !generator->launch->prefetches.count)
        return;

    uint32_t place =
        leave_control_flow(generator, code, last < code->lines.count ? last : generator->has_preamble);
    if (place != last) {
        AdrenoInstruction read = {.opcode = A6_BARY_F,
                                  .destination = adreno_register(A6_NO_REGISTER, false),
                                  .sources = {adreno_immediate(0, false), adreno_register(0, false)}};
        array_push(generator->arena, &code->lines, (AdrenoLine){0});
        AdrenoLine *line = &code->lines.items[place];
        memmove(line + 1, line, (code->lines.count - 1 - place) * sizeof *line);
        *line = (AdrenoLine){.instruction = read};
    }
    code->lines.items[place].instruction.flags |= A6_EI;
}

static void end_relative_accesses(AdrenoCode *code)
{
    bool is_last = true;
    for (uint32_t i = code->lines.count; i-- > 0;) {
        AdrenoInstruction *instruction = &code->lines.items[i].instruction;
        if (instruction->opcode == A6_LABEL || adreno_is_branch(instruction) ||
            instruction->destination.value == A6_A0) {
            is_last = true;
        } else if (is_last && instruction->sources[0].kind == OPERAND_RELATIVE_CONST) {
            instruction->flags |= A6_UL;
            is_last = false;
        }
    }
}

void adreno_mark_last_uses(AdrenoGenerator *generator, AdrenoCode *code)
{
    if (generator->lowering->stage == VKREFIT_STAGE_FRAGMENT)
        end_inputs(generator, code);
    end_relative_accesses(code);
}

/* (eq) needs a nop of its own, so it goes on the first one that is there anyway. */
void adreno_end_helpers(const AdrenoGenerator *generator, AdrenoCode *code)
{
    const LowerUsage *usage = &generator->lowering->usage;
    if (generator->lowering->stage != VKREFIT_STAGE_FRAGMENT || !usage->needs_helpers ||
        usage->counts_helpers)
        return;
    uint32_t line = generator->has_preamble;
    for (uint32_t i = 0; i < code->lines.count; i++) {
        const AdrenoInstruction *instruction = &code->lines.items[i].instruction;
        if (needs_helpers(instruction) || reads_varying(instruction))
            line = i + 1;
    }
    for (line = leave_control_flow(generator, code, line); line < code->lines.count; line++) {
        AdrenoInstruction *instruction = &code->lines.items[line].instruction;
        if (instruction->opcode == A6_LABEL)
            continue;
        if (instruction->opcode == A6_NOP)
            instruction->flags |= A6_EQ_HELPERS;
        if (instruction->opcode == A6_NOP || adreno_has_label(instruction))
            return;
    }
}
