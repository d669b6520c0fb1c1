/* Counts Mesa's statistics from the encoded words. */
#include "adreno/generator.h"

enum { SS_CYCLES = 10 };

/* Of (ss) or (sy). */
typedef struct {
    uint32_t flags, stalled_cycles;
    uint32_t outstanding; /* the cycles that the latest result still takes */
} Waits;

typedef struct {
    uint32_t instructions, nops, moves, conversions, categories[CATEGORY_COUNT];
    uint32_t last_varying, loops;
    uint32_t private_loads, private_stores;
    Waits ss, sy;
} Counts;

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

static void pass_cycles(Waits *waits, bool has_flag, uint32_t cycles)
{
    if (has_flag) {
        waits->flags++;
        waits->stalled_cycles += waits->outstanding;
        waits->outstanding = 0;
    }
    waits->outstanding -= MIN(waits->outstanding, cycles);
}

static void count_stalls(Counts *counts, const AdrenoInstruction *instruction, uint32_t cycles,
                         bool is_vertex)
{
    pass_cycles(&counts->ss, instruction->flags & FLAG_SS, cycles);
    pass_cycles(&counts->sy, instruction->flags & FLAG_SY, cycles);
    if (adreno_category(instruction->opcode) == CATEGORY_SFU || instruction->opcode == OP_LDL)
        counts->ss.outstanding = SS_CYCLES;
    if (adreno_has_trait(instruction->opcode, TRAIT_SY))
        counts->sy.outstanding = sy_cycles(instruction, is_vertex);
}

static void count_instruction(Counts *counts, const AdrenoInstruction *instruction, uint32_t cycles)
{
    uint32_t steps = adreno_steps(instruction);
    if (instruction->flags & FLAG_EI && adreno_format(instruction->opcode) == FORMAT_VARYING)
        counts->last_varying = counts->instructions;
    counts->instructions += cycles;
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

/* Counts from entry `index` through the next `last`, and returns the index after that. */
static uint32_t count_through(const AdrenoGenerator *generator, Counts *counts, uint32_t index,
                              AdrenoOpcode last)
{
    for (;; index++) {
        const AdrenoInstruction *instruction = &generator->lines.items[index].instruction;
        uint32_t cycles = generator->job->instructions.items[index].cycles;
        count_instruction(counts, instruction, cycles);
        count_stalls(counts, instruction, cycles, generator->lowering->stage == VKREFIT_STAGE_VERTEX);
        if (instruction->opcode == last)
            return index + 1;
    }
}

void adreno_count_statistics(AdrenoGenerator *generator)
{
    BackendJob *job = generator->job;
    const AdrenoLaunch *launch = generator->launch;
    Counts preamble = {0}, body = {0};
    uint32_t start = generator->preamble ? count_through(generator, &preamble, 0, OP_SHPE) : 0;
    count_through(generator, &body, start, OP_END);

    const VkrefitCounter statistics[] = {
        {"Max Waves Per Core", adreno_max_waves(generator->chip, launch->footprint)},
        {"Instruction Count", body.instructions},
        {"Code size", job->code.count},
        {"NOPs Count", body.nops},
        {"MOV Count", body.moves},
        {"COV Count", body.conversions},
        {"Registers used", launch->footprint.registers},
        {"Half-registers used", 0}, /* they are halves of the full ones */
        {"Last interpolation instruction", body.last_varying},
        {"Instructions with SS sync bit", body.ss.flags},
        {"Instructions with SY sync bit", body.sy.flags},
        {"Estimated cycles stalled on SS", body.ss.stalled_cycles},
        {"Estimated cycles stalled on SY", body.sy.stalled_cycles},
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
        {"Preamble Instruction Count", preamble.instructions},
        {"Const file size", round_up(divide_up(launch->first_literal + launch->literals.count, 4), 4)},
    };
    for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
        array_push(generator->arena, &job->statistics, statistics[i]);
}
