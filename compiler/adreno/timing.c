/* How long instructions take, and how long their readers have to keep away. */
#include "adreno/machine.h"

/* How long the scheduler tries to keep a reader away from an asynchronous result. */
enum { SS_LATENCY = 8, SY_LATENCY = 24 };
enum { QUEUE_SS = 1, QUEUE_SY };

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

unsigned adreno_cycles(const AdrenoInstruction *instruction)
{
    if (adreno_is_asynchronous(instruction->opcode) || adreno_has_trait(instruction->opcode, TRAIT_NO_CYCLE))
        return 0;
    return adreno_steps(instruction) + instruction->nops;
}

static const AdrenoChip *chip_of(const MachineInstruction *instruction)
{
    return adreno_context(instruction->block->program)->generator->chip;
}

static unsigned issue_cycles(AdrenoOpcode opcode)
{
    return opcode == OP_SWZ ? 2 : 1;
}

static MachineTiming asynchronous_timing(AdrenoOpcode opcode)
{
    if (adreno_has_trait(opcode, TRAIT_SY))
        return (MachineTiming){.latency = SY_LATENCY, .queue = QUEUE_SY, .is_asynchronous = true};
    return (MachineTiming){.latency = SS_LATENCY, .queue = QUEUE_SS, .is_asynchronous = true};
}

MachineTiming adreno_timing(const MachineInstruction *instruction)
{
    AdrenoOpcode opcode = adreno_opcode_of(instruction);
    if (adreno_is_asynchronous(opcode))
        return asynchronous_timing(opcode);
    unsigned issue = issue_cycles(opcode);
    return (MachineTiming){.issue = issue, .latency = issue + chip_of(instruction)->delays.alu};
}

unsigned adreno_latency(const MachineInstruction *producer, const MachineInstruction *reader, unsigned index)
{
    AdrenoOpcode opcode = adreno_opcode_of(producer);
    if (adreno_is_asynchronous(opcode))
        return asynchronous_timing(opcode).latency;
    const AdrenoChip *chip = chip_of(producer);
    const MachineOperand *operand = &reader->operands[index];
    if (operand->file != FILE_MAIN)
        return issue_cycles(opcode) + chip->delays.longest;
    if (index > ADDRESS_OPERAND) /* the array that a store goes to */
        return issue_cycles(opcode);
    bool reads_half = operand->modifiers & MODIFIER_HALF;
    return issue_cycles(opcode) +
           adreno_delay(chip, adreno_opcode_of(reader), index, reads_half != adreno_writes_half(producer));
}
