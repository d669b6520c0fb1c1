/* Estimates how long each (ss) and (sy) waits: what is left of the latest result's latency. */
#include "adreno/generator.h"

enum { SS_CYCLES = 10 };

/* Mesa's estimates. Where waves can be of double size it assumes that they are, and halves them. */
static uint32_t sy_cycles(const AdrenoInstruction *instruction, bool is_vertex)
{
    static const uint8_t samples[2][4] = {{29, 30, 38, 39}, {51, 53, 62, 64}};
    unsigned components = adreno_mask_length(adreno_written_mask(instruction) | 1);
    if (adreno_category(instruction->opcode) == CATEGORY_TEXTURE)
        return samples[is_vertex][components - 1];
    if (instruction->opcode == OP_LDC)
        return is_vertex ? 18 + 4 * components : (21 + 8 * components) / 2;
    return is_vertex ? 109 + components : (172 + components) / 2;
}

void adreno_estimate_stalls(AdrenoGenerator *generator)
{
    static const uint32_t flags[CODE_STALL_COUNT] = {
        [CODE_STALL_SHORT] = FLAG_SS, [CODE_STALL_LONG] = FLAG_SY};
    bool is_vertex = generator->lowering->stage == VKREFIT_STAGE_VERTEX;
    uint32_t outstanding[CODE_STALL_COUNT] = {0};
    for (uint32_t i = 0; i < generator->lines.count; i++) {
        const AdrenoInstruction *instruction = &generator->lines.items[i].instruction;
        CodeEntry *entry = &generator->job->instructions.items[i];
        for (unsigned kind = 0; kind < CODE_STALL_COUNT; kind++) {
            entry->stalls[kind] = instruction->flags & flags[kind] ? outstanding[kind] : 0;
            outstanding[kind] -= MIN(outstanding[kind], entry->stalls[kind] + entry->cycles);
        }
        if (adreno_category(instruction->opcode) == CATEGORY_SFU || instruction->opcode == OP_LDL)
            outstanding[CODE_STALL_SHORT] = SS_CYCLES;
        if (adreno_has_trait(instruction->opcode, TRAIT_SY))
            outstanding[CODE_STALL_LONG] = sy_cycles(instruction, is_vertex);
    }
}
