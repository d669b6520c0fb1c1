/* The chip as the shared scheduler and register allocator see it, and the way to and from their IR. */
#include "adreno/machine.h"

#include <string.h>

/* The form's scalars fill the fields before FIELD_IS_HALF. */
#define FORM_SIZE offsetof(AdrenoInstruction, destination)
_Static_assert(FORM_SIZE <= FIELD_IS_HALF * sizeof(uint32_t), "a form must fit the machine IR's fields");

void adreno_set_form(MachineInstruction *instruction, const AdrenoInstruction *form)
{
    instruction->opcode = MACHINE_FIRST_TARGET_OPCODE + form->opcode;
    memcpy(instruction->fields, form, FORM_SIZE);
    instruction->fields[FIELD_IS_HALF] = form->destination.is_half;
}

AdrenoInstruction adreno_form(const MachineInstruction *instruction)
{
    AdrenoInstruction form = {.destination.is_half = instruction->fields[FIELD_IS_HALF]};
    memcpy(&form, instruction->fields, FORM_SIZE);
    return form;
}

bool adreno_is_plain_move(const MachineInstruction *instruction)
{
    if (adreno_opcode_of(instruction) != OP_MOV || instruction->operand_count != 1)
        return false;
    AdrenoInstruction form = adreno_form(instruction);
    return form.type == form.source_type;
}

MachineInstruction *adreno_emit(MachineBuilder *builder, const AdrenoInstruction *form,
                                unsigned definition_count, unsigned operand_count,
                                const MachineOperand *operands)
{
    MachineInstruction *instruction = machine_emit(builder, 0, definition_count, operand_count);
    adreno_set_form(instruction, form);
    if (operands)
        memcpy(instruction->operands, operands, operand_count * sizeof *operands);
    return instruction;
}

static AdrenoOperand physical_register(unsigned file, unsigned unit, bool is_half)
{
    switch (file) {
    case FILE_MAIN: return adreno_register(is_half ? unit : unit / FULL, is_half);
    case FILE_SHARED: return adreno_register(REGISTER_FIRST_SHARED + (is_half ? unit : unit / FULL), is_half);
    case FILE_PREDICATE: return adreno_register(REGISTER_P0 + unit, false);
    default: return adreno_register(REGISTER_A0 + unit, true);
    }
}

AdrenoOperand adreno_operand(const MachineOperand *operand)
{
    AdrenoOperand result = {.is_half = operand->modifiers & MODIFIER_HALF};
    if (machine_is_register(operand)) {
        result = physical_register(operand->file, operand->reg, result.is_half);
    } else if (operand->kind == MACHINE_OPERAND_CONSTANT) {
        result.kind = operand->modifiers & MODIFIER_FLOAT_TABLE ? OPERAND_FLOAT : OPERAND_IMMEDIATE;
        result.value = (int32_t)operand->bits;
    } else if (operand->kind == MACHINE_OPERAND_SPECIAL) {
        result.kind = operand->bits & SPECIAL_SHARED     ? OPERAND_REGISTER
                      : operand->bits & SPECIAL_RELATIVE ? OPERAND_RELATIVE_CONST
                                                         : OPERAND_CONST;
        result.value = (int16_t)(operand->bits & SPECIAL_INDEX);
    }
    result.negate = operand->modifiers & MODIFIER_NEGATE;
    result.absolute = operand->modifiers & MODIFIER_ABSOLUTE;
    return result;
}

AdrenoInstruction adreno_instruction(const MachineInstruction *instruction)
{
    AdrenoInstruction result = adreno_form(instruction);
    const MachineDefinition *definition = instruction->definitions;
    if (instruction->definition_count)
        result.destination = physical_register(definition->file, definition->reg, result.destination.is_half);
    for (unsigned i = 0; i < MIN(instruction->operand_count, MAX_SOURCES); i++)
        result.sources[i] = adreno_operand(&instruction->operands[i]);
    result.destination.is_uniform = adreno_is_scalar(instruction) && definition->file == FILE_PREDICATE;
    if (result.opcode == OP_MOV && instruction->operand_count > ADDRESS_OPERAND)
        adreno_make_relative(instruction, &result);
    if (result.opcode == OP_BRCST) /* its second operand is what the destination holds before */
        result.sources[1] = (AdrenoOperand){0};
    if (result.opcode == OP_SWZ)
        result.sources[2] = result.sources[0];
    return result;
}

static const char *opcode_name(unsigned opcode)
{
    return adreno_opcodes[opcode - MACHINE_FIRST_TARGET_OPCODE].name;
}

const MachineTarget adreno_machine = {
    .files =
        {
            [FILE_MAIN] = {"h", MAIN_UNITS, 16, FULL, false},
            [FILE_PREDICATE] = {"p", 4, 16, 1, false},
            [FILE_ADDRESS] = {"a", 4, 16, 1, false},
            [FILE_SHARED] = {"s", 0, 16, FULL, false},
        },
    .rotates_registers = true,
    .opcode_name = opcode_name,
    .timing = adreno_timing,
    .headroom = adreno_headroom,
    .move = adreno_emit_move,
    .swap = adreno_emit_swap,
    .spill = adreno_emit_spill,
    .reload = adreno_emit_reload,
};
