/* Counts Mesa's statistics from the encoded words. */
#include "adreno/generator.h"

typedef struct {
    uint64_t cycles, stalls[CODE_STALL_COUNT];
    uint32_t nops, moves, conversions, categories[CATEGORY_COUNT];
    uint32_t last_varying, loops;
    uint32_t private_loads, private_stores;
    uint32_t ss_flags, sy_flags;
} Counts;

static void count_instruction(Counts *counts, const AdrenoInstruction *instruction)
{
    uint32_t steps = adreno_steps(instruction);
    counts->ss_flags += (instruction->flags & FLAG_SS) != 0;
    counts->sy_flags += (instruction->flags & FLAG_SY) != 0;
    counts->nops += instruction->nops;
    counts->categories[CATEGORY_FLOW] += instruction->nops;
    counts->categories[adreno_category(instruction->opcode)] += steps;
    counts->loops += adreno_has_trait(instruction->opcode, TRAIT_TARGET) && instruction->offset <= 0;
    switch (instruction->opcode) {
    case OP_NOP: counts->nops += steps; break;
    case OP_MOV:
        *(instruction->type == instruction->source_type ? &counts->moves : &counts->conversions) += steps;
        break;
    case OP_LDP: counts->private_loads += instruction->last_component + 1; break;
    case OP_STP: counts->private_stores += instruction->last_component + 1; break;
    default: break;
    }
}

/* Counts from entry `first` through the next `last`, and returns the index after that. */
static uint32_t count_through(const AdrenoGenerator *generator, Counts *counts, uint32_t first,
                              AdrenoOpcode last)
{
    const CodeList *list = &generator->job->instructions;
    for (uint32_t index = first;; index++) {
        const AdrenoInstruction *instruction = &generator->lines.items[index].instruction;
        if (instruction->flags & FLAG_EI && adreno_format(instruction->opcode) == FORMAT_VARYING)
            counts->last_varying = counts->cycles;
        count_instruction(counts, instruction);
        counts->cycles += list->items[index].cycles;
        for (unsigned kind = 0; kind < CODE_STALL_COUNT; kind++)
            counts->stalls[kind] += list->items[index].stalls[kind];
        if (instruction->opcode == last)
            return index + 1;
    }
}

void adreno_count_statistics(AdrenoGenerator *generator)
{
    BackendJob *job = generator->job;
    const AdrenoLaunch *launch = generator->launch;
    Counts preamble = {0}, body = {0};
    uint32_t start = generator->has_preamble ? count_through(generator, &preamble, 0, OP_SHPE) : 0;
    count_through(generator, &body, start, adreno_last_opcode(launch));
    job->resident_waves = adreno_max_waves(generator->chip, launch->footprint);

    const VkrefitCounter statistics[] = {
        {"Max Waves Per Core", job->resident_waves},
        {"Instruction Count", body.cycles},
        {"Code size", job->code.count},
        {"NOPs Count", body.nops},
        {"MOV Count", body.moves},
        {"COV Count", body.conversions},
        {"Registers used", launch->footprint.registers},
        {"Half-registers used", 0}, /* they are halves of the full ones */
        {"Last interpolation instruction", body.last_varying},
        {"Instructions with SS sync bit", body.ss_flags},
        {"Instructions with SY sync bit", body.sy_flags},
        {"Estimated cycles stalled on SS", body.stalls[CODE_STALL_SHORT]},
        {"Estimated cycles stalled on SY", body.stalls[CODE_STALL_LONG]},
        {"cat0 instructions", body.categories[CATEGORY_FLOW]},
        {"cat1 instructions", body.categories[CATEGORY_MOVE]},
        {"cat2 instructions", body.categories[CATEGORY_ALU2]},
        {"cat3 instructions", body.categories[CATEGORY_ALU3]},
        {"cat4 instructions", body.categories[CATEGORY_SFU]},
        {"cat5 instructions", body.categories[CATEGORY_TEXTURE]},
        {"cat6 instructions", body.categories[CATEGORY_MEMORY]},
        {"cat7 instructions", body.categories[CATEGORY_BARRIER]},
        {"Loops", body.loops},
        {"STP Count", preamble.private_stores + body.private_stores},
        {"LDP Count", preamble.private_loads + body.private_loads},
        {"Preamble Instruction Count", preamble.cycles},
        {"Early preamble", launch->has_early_preamble},
        {"Const file size", adreno_const_rows(launch)},
    };
    for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
        array_push(generator->arena, &job->statistics, statistics[i]);
}
