/* Counts Mesa's statistics from the encoded words. */
#include "adreno/generator.h"

enum { SS_CYCLES = 10, CATEGORIES = 8 };

typedef struct {
    uint32_t instructions, nops, moves, conversions, categories[CATEGORIES];
    uint32_t last_varying, loops;
    uint32_t ss_flags, sy_flags, ss_stall, sy_stall;
    uint32_t ss_outstanding, sy_outstanding;
} Counts;

typedef struct {
    Counts preamble, body;
    uint32_t registers; /* vec4 */
    uint32_t private_loads, private_stores;
} Totals;

static void touch(Totals *totals, AdrenoOperand operand, unsigned count)
{
    uint32_t last = operand.value + count - 1;
    if (operand.kind == OPERAND_REGISTER && last < A6_REGISTER_COUNT && count)
        totals->registers = MAX(totals->registers, last / (operand.is_half ? 8 : 4) + 1);
}

static void count_resources(Totals *totals, const AdrenoInstruction *instruction)
{
    touch(totals, instruction->destination, adreno_mask_length(adreno_written_mask(instruction)));
    for (unsigned i = 0; i < A6_MAX_SOURCES; i++) {
        AdrenoOperand source = instruction->sources[i];
        if (source.kind == OPERAND_REGISTER)
            touch(totals, source,
                  adreno_source_size(instruction, i) + (source.steps ? instruction->repeat : 0));
    }
    if (instruction->opcode == A6_LDP)
        totals->private_loads += instruction->last_component + 1;
    if (instruction->opcode == A6_STP)
        totals->private_stores += instruction->last_component + 1;
}

/* Mesa's estimates. Where waves can be of double size it assumes that they are, and halves them. */
static uint32_t sy_cycles(const AdrenoInstruction *instruction, bool is_vertex)
{
    static const uint8_t samples[2][4] = {{29, 30, 38, 39}, {51, 53, 62, 64}};
    unsigned components = MAX(adreno_mask_length(adreno_written_mask(instruction)), 1);
    if (adreno_category(instruction->opcode) == 5)
        return samples[is_vertex][components - 1];
    if (instruction->opcode == A6_LDC)
        return is_vertex ? 18 + 4 * components : (21 + 8 * components) / 2;
    return is_vertex ? 109 + components : (172 + components) / 2;
}

static void count_stalls(Counts *counts, const AdrenoInstruction *instruction, uint32_t cycles,
                         bool is_vertex)
{
    if (instruction->flags & A6_SS) {
        counts->ss_flags++;
        counts->ss_stall += counts->ss_outstanding;
        counts->ss_outstanding = 0;
    }
    if (instruction->flags & A6_SY) {
        counts->sy_flags++;
        counts->sy_stall += counts->sy_outstanding;
        counts->sy_outstanding = 0;
    }
    counts->ss_outstanding -= MIN(counts->ss_outstanding, cycles);
    counts->sy_outstanding -= MIN(counts->sy_outstanding, cycles);
    if (adreno_category(instruction->opcode) == 4 || instruction->opcode == A6_LDL)
        counts->ss_outstanding = SS_CYCLES;
    if (adreno_has_trait(instruction->opcode, TRAIT_SY))
        counts->sy_outstanding = sy_cycles(instruction, is_vertex);
}

static void count_instruction(Counts *counts, const AdrenoInstruction *instruction, bool is_vertex)
{
    uint32_t steps = instruction->opcode == A6_SWZ ? 2 : 1 + instruction->repeat;
    if (instruction->flags & A6_EI && adreno_opcodes[instruction->opcode].format == FORMAT_VARYING)
        counts->last_varying = counts->instructions;
    counts->instructions += steps + instruction->nops;
    counts->nops += instruction->nops + (instruction->opcode == A6_NOP ? steps : 0);
    counts->categories[0] += instruction->nops;
    counts->categories[adreno_category(instruction->opcode)] += steps;
    if (instruction->opcode == A6_MOV)
        *(instruction->type == instruction->source_type ? &counts->moves : &counts->conversions) += steps;
    counts->loops += adreno_is_branch(instruction) && instruction->offset <= 0;
    count_stalls(counts, instruction, steps + instruction->nops, is_vertex);
}

static Totals count_code(const AdrenoGenerator *generator)
{
    Totals totals = {0};
    Counts *counts = &totals.body;
    for (uint32_t address = 0;; address++) {
        AdrenoInstruction instruction = adreno_decode_at(generator, address);
        if (instruction.opcode == A6_SHPS)
            counts = &totals.preamble;
        count_instruction(counts, &instruction, generator->lowering->stage == VKREFIT_STAGE_VERTEX);
        count_resources(&totals, &instruction);
        if (instruction.opcode == A6_SHPE)
            counts = &totals.body;
        if (instruction.opcode == A6_END)
            return totals;
    }
}

static void report(AdrenoGenerator *generator, const char *name, uint64_t value)
{
    array_push(generator->arena, &generator->job->statistics, (VkrefitCounter){name, value});
}

void adreno_count_statistics(AdrenoGenerator *generator)
{
    static const char *const category_names[CATEGORIES] = {
        "cat0 instructions", "cat1 instructions", "cat2 instructions", "cat3 instructions",
        "cat4 instructions", "cat5 instructions", "cat6 instructions", "cat7 instructions",
    };
    AdrenoLaunch *launch = generator->launch;
    Totals totals = count_code(generator);
    for (uint32_t i = 0; i < launch->inputs.count; i++) {
        const AdrenoPort *port = &launch->inputs.items[i];
        touch(&totals, adreno_register(port->first_register, port->is_half), adreno_mask_length(port->mask));
    }
    launch->footprint.registers = totals.registers;
    launch->footprint.wave_size = adreno_choose_wave_size(generator, totals.registers);
    generator->job->subgroup_size = launch->footprint.wave_size;

    const Counts *body = &totals.body;
    report(generator, "Max Waves Per Core", adreno_max_waves(generator->chip, launch->footprint));
    report(generator, "Instruction Count", body->instructions);
    report(generator, "Code size", generator->job->code.count);
    report(generator, "NOPs Count", body->nops);
    report(generator, "MOV Count", body->moves);
    report(generator, "COV Count", body->conversions);
    report(generator, "Registers used", totals.registers);
    report(generator, "Half-registers used", 0); /* they are halves of the full ones */
    report(generator, "Last interpolation instruction", body->last_varying);
    report(generator, "Instructions with SS sync bit", body->ss_flags);
    report(generator, "Instructions with SY sync bit", body->sy_flags);
    report(generator, "Estimated cycles stalled on SS", body->ss_stall);
    report(generator, "Estimated cycles stalled on SY", body->sy_stall);
    for (unsigned category = 0; category < CATEGORIES; category++)
        report(generator, category_names[category], body->categories[category]);
    report(generator, "Loops", body->loops);
    report(generator, "STP Count", totals.private_stores);
    report(generator, "LDP Count", totals.private_loads);
    report(generator, "Preamble Instruction Count", totals.preamble.instructions);
    report(generator, "Const file size", (launch->first_literal + launch->literals.count + 15) / 16 * 4);
}
