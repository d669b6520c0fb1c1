/* Builds RDNA instructions in the machine IR. */
#include "amd/program.h"

MachineOperand amd_new_value(MachineProgram *machine, unsigned file, unsigned size)
{
    return machine_use(machine, machine_new_value(machine, amd_class(file, size)));
}

MachineOperand amd_result(const MachineInstruction *instruction)
{
    const MachineDefinition *definition = &instruction->definitions[0];
    if (!definition->value || instruction->block->program->is_allocated)
        return machine_register(definition->file, definition->reg, definition->size);
    return machine_use(instruction->block->program, definition->value);
}

MachineOperand amd_word(MachineOperand operand, unsigned index)
{
    operand.size = 1;
    if (operand.kind == MACHINE_OPERAND_CONSTANT)
        operand.bits = (uint32_t)(operand.bits >> 32 * index);
    if (operand.kind == MACHINE_OPERAND_VALUE)
        operand.offset += index;
    if (machine_is_register(&operand))
        operand.reg += index;
    return operand;
}

bool amd_same_source(MachineOperand a, MachineOperand b, bool is_allocated)
{
    if (!machine_is_register(&a) || !machine_is_register(&b))
        return a.kind == b.kind && a.bits == b.bits;
    if (a.size != b.size || a.file != b.file)
        return false;
    if (is_allocated || (!a.value && !b.value))
        return a.reg == b.reg;
    return a.value == b.value && a.offset == b.offset;
}

AmdOpcode amd_move_opcode(unsigned file, MachineOperand source)
{
    if (file == AMD_VECTOR_FILE)
        return AMD_V_MOV_B32;
    return amd_is_vector(source) ? AMD_V_READFIRSTLANE_B32 : AMD_S_MOV_B32;
}

static bool is_exec(const MachineOperand *operand)
{
    return operand->kind == MACHINE_OPERAND_REGISTER && operand->file == AMD_SCALAR_FILE &&
           operand->reg >= AMD_EXEC;
}

static inline const MachineOperand *uniform_source(const MachineProgram *machine,
                                                   const MachineOperand *operand)
{
    if (!amd_program(machine)->has_uniform_copies || operand->kind != MACHINE_OPERAND_VALUE ||
        operand->file != AMD_SCALAR_FILE)
        return operand;
    const MachineInstruction *copy = machine_value(machine, operand->value)->definition;
    bool is_copy =
        copy && amd_opcode(copy) == AMD_V_READFIRSTLANE_B32 && amd_details(copy)->marks & AMD_COPIES_UNIFORM;
    return is_copy ? &copy->operands[0] : operand;
}

static inline MachineInstruction *emit_instruction(MachineBuilder *builder, unsigned opcode,
                                                   const MachineOperand *result,
                                                   const MachineOperand *operands, unsigned count)
{
    bool is_real = opcode < AMD_OPCODE_COUNT;
    bool has_result = machine_is_register(result), carries = is_real && amd_has(opcode, AMD_CARRIES);
    MachineProgram *machine = builder->program;
    MachineInstruction *instruction =
        machine_emit(builder, MACHINE_FIRST_TARGET_OPCODE + opcode, has_result + carries, count);
    if (has_result && result->value && !machine->is_allocated)
        machine_set_definition(instruction, 0, result->value);
    else if (has_result)
        instruction->definitions[0] = machine_register_definition(result->file, result->reg, result->size);
    if (carries)
        machine_define(instruction, 1, amd_mask_class(amd_program(machine)));

    bool takes_vectors = is_real && !machine->is_allocated && amd_is_vector_alu(amd_opcodes[opcode].format) &&
                         !amd_has(opcode, AMD_SCALAR_RESULT);
    for (unsigned i = 0; i < count; i++) {
        bool may_be_vector = takes_vectors && i < 3 && amd_opcodes[opcode].sources[i] != AMD_S32 &&
                             amd_opcodes[opcode].sources[i] != AMD_MASK;
        const MachineOperand *source = may_be_vector ? uniform_source(machine, &operands[i]) : &operands[i];
        instruction->operands[i] = *source;
        instruction->operands[i].modifiers = operands[i].modifiers;
        if (is_exec(&operands[i]))
            instruction->reads |= AMD_ORDER_EXEC;
    }
    if (is_exec(result) || (is_real && amd_has(opcode, AMD_SETS_EXEC)))
        instruction->writes |= AMD_ORDER_EXEC;
    if (is_real && amd_opcodes[opcode].format == AMD_VOPC)
        instruction->reads |= AMD_ORDER_EXEC;
    return instruction;
}

MachineInstruction *amd_emit_list(MachineBuilder *builder, unsigned opcode, MachineOperand result,
                                  const MachineOperand *operands, unsigned count)
{
    return emit_instruction(builder, opcode, &result, operands, count);
}

MachineInstruction *amd_emit_immediate(MachineBuilder *builder, unsigned opcode, int32_t immediate)
{
    MachineInstruction *instruction = amd_emit_list(builder, opcode, amd_absent(), NULL, 0);
    amd_fields(instruction)->immediate = immediate;
    return instruction;
}

void amd_emit_branch(MachineBuilder *builder, AmdOpcode opcode, MachineBlock *target)
{
    MachineInstruction *branch = amd_emit_immediate(builder, opcode, 0);
    branch->flags |= MACHINE_TERMINATOR;
    branch->target = target;
}

MachineOperand amd_compute_list(MachineBuilder *builder, AmdOpcode opcode, const MachineOperand *operands,
                                unsigned count)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    bool is_scalar = amd_is_scalar(info->format) || amd_has_scalar_result(opcode);
    AmdType type = amd_type_for_wave(info->result, amd_program(builder->program)->wave_size);
    MachineOperand result =
        amd_new_value(builder->program, is_scalar ? AMD_SCALAR_FILE : AMD_VECTOR_FILE, amd_type_size(type));
    emit_instruction(builder, opcode, &result, operands, count);
    return result;
}

static MachineOperand copy_word(MachineBuilder *builder, unsigned file, MachineOperand word)
{
    if (word.kind == MACHINE_OPERAND_UNDEFINED)
        word = amd_constant(0);
    AmdOpcode opcode = amd_move_opcode(file, word);
    MachineOperand copy = amd_new_value(builder->program, file, 1);
    MachineInstruction *instruction = amd_emit(builder, opcode, copy, word);
    if (word.kind == MACHINE_OPERAND_CONSTANT)
        instruction->flags |= MACHINE_REMATERIALIZABLE;
    if (opcode == AMD_V_READFIRSTLANE_B32)
        instruction->flags |= MACHINE_CONVERGENT;
    return copy;
}

MachineOperand amd_uniform_source(const MachineProgram *machine, MachineOperand operand)
{
    MachineOperand source = *uniform_source(machine, &operand);
    source.modifiers = operand.modifiers;
    return source;
}

MachineOperand amd_copy_to(MachineBuilder *builder, unsigned file, MachineOperand operand)
{
    if (file == AMD_VECTOR_FILE)
        operand = amd_uniform_source(builder->program, operand);
    if (machine_is_register(&operand) && operand.file == file)
        return operand;
    uint32_t modifiers = operand.modifiers;
    operand.modifiers = 0;
    MachineOperand copy;
    if (operand.size == 2) {
        MachineOperand words[2];
        for (unsigned i = 0; i < 2; i++)
            words[i] = copy_word(builder, file, amd_word(operand, i));
        copy = machine_use(builder->program, machine_collect(builder, amd_class(file, 2), words, 2));
    } else {
        copy = copy_word(builder, file, operand);
    }
    copy.modifiers = modifiers;
    return copy;
}

void amd_set_dpp(MachineInstruction *instruction, unsigned control, bool zero_outside)
{
    AmdFields *fields = amd_fields(instruction);
    fields->extension = AMD_DPP;
    fields->dpp.control = control;
    fields->dpp.row_mask = fields->dpp.bank_mask = 0xf;
    fields->dpp.bound_control = zero_outside;
    instruction->flags |= MACHINE_CONVERGENT;
}
