/* How long instructions take, and how long their readers have to keep away. */
#include "adreno/machine.h"

unsigned adreno_delay(const AdrenoChip *chip, AdrenoOpcode reader, unsigned source, bool is_other_width)
{
    if (reader == OP_END)
        return 0;
    if (adreno_category(reader) == CATEGORY_FLOW || adreno_is_asynchronous(reader))
        return chip->delays.longest;
    unsigned delay = is_other_width ? chip->delays.longest : chip->delays.alu;
    return source == 2 && adreno_has_trait(reader, TRAIT_LATE_ADDEND) ? delay - chip->delays.late_addend
                                                                      : delay;
}

unsigned adreno_operand_delay(const AdrenoChip *chip, const MachineInstruction *reader, unsigned index,
                              bool is_half)
{
    const MachineOperand *operand = &reader->operands[index];
    AdrenoOpcode opcode = adreno_opcode_of(reader);
    if (operand->file != FILE_MAIN)
        return chip->delays.longest;
    if (index > ADDRESS_OPERAND && opcode == OP_MOV) /* the array that a store goes to */
        return 0;
    return adreno_delay(chip, opcode, index, is_half != !!(operand->modifiers & MODIFIER_HALF));
}

unsigned adreno_cycles(const AdrenoInstruction *instruction)
{
    if (adreno_is_asynchronous(instruction->opcode) || adreno_has_trait(instruction->opcode, TRAIT_NO_CYCLE))
        return 0;
    return adreno_steps(instruction) + instruction->nops;
}

/* Where waves can be of double size Mesa assumes that they are, and halves the cycles. */
unsigned adreno_sy_stall(const AdrenoGenerator *generator, AdrenoOpcode opcode, unsigned components)
{
    static const uint8_t samples[2][4] = {{29, 30, 38, 39}, {51, 53, 62, 64}};
    VkrefitStage stage = generator->lowering->stage;
    bool is_single = stage != VKREFIT_STAGE_FRAGMENT && stage != VKREFIT_STAGE_COMPUTE;
    if (adreno_category(opcode) == CATEGORY_TEXTURE)
        return samples[is_single][MIN(components, 4) - 1];
    if (opcode == OP_LDC)
        return is_single ? 18 + 4 * components : (21 + 8 * components) / 2;
    return is_single ? 109 + components : (172 + components) / 2;
}

MachineTiming adreno_timing(const MachineInstruction *instruction)
{
    const AdrenoGenerator *generator = adreno_context(instruction->block->program)->generator;
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    if (adreno_has_trait(opcode, TRAIT_SY)) {
        unsigned size = instruction->definition_count ? instruction->definitions->size : FULL;
        unsigned stall = adreno_sy_stall(generator, opcode,
                                         divide_up(size, adreno_width(adreno_writes_half(instruction))));
        return (MachineTiming){.latency = stall, .queue = QUEUE_SY, .is_asynchronous = true};
    }
    if (adreno_category(opcode) == CATEGORY_SFU || adreno_has_trait(opcode, TRAIT_LOCAL))
        return (MachineTiming){.latency = LONG_SS_STALL, .queue = QUEUE_SS, .is_asynchronous = true};
    if (adreno_is_asynchronous(opcode) || adreno_writes_shared(instruction) || adreno_is_scalar(instruction))
        return (MachineTiming){.latency = SHORT_SS_STALL, .queue = QUEUE_SS, .is_asynchronous = true};
    unsigned issue = opcode == OP_SWZ ? 2 : 1;
    return (MachineTiming){.issue = issue, .latency = issue + generator->chip->delays.alu};
}
