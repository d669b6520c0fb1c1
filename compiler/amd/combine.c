/* The peephole optimizer: folds an instruction into the one that reads its result, or the other way round. */
#include "amd/combine.h"

AmdCombiner amd_new_combiner(AmdProgram *program)
{
    MachineProgram *machine = program->machine;
    Words uses = {machine_count_uses(machine), machine->values.count, machine->values.count};
    return (AmdCombiner){program, machine, uses};
}

MachineInstruction *amd_producer_of(const AmdCombiner *combiner, const MachineInstruction *reader,
                                    MachineOperand operand)
{
    if (operand.kind != MACHINE_OPERAND_VALUE)
        return NULL;
    const MachineValueInfo *value = machine_value(combiner->machine, operand.value);
    MachineInstruction *producer = value->definition;
    if (value->is_variable || value->class.size != operand.size || producer->block != reader->block ||
        machine_is_pseudo(producer))
        return NULL;
    machine_foreach_operand (source, producer) {
        if (source->kind == MACHINE_OPERAND_REGISTER ||
            (source->value && machine_value(combiner->machine, source->value)->is_variable))
            return NULL;
    }
    return producer;
}

MachineInstruction *amd_sole_producer_of(const AmdCombiner *combiner, const MachineInstruction *reader,
                                         MachineOperand operand)
{
    return combiner->uses.items[operand.value] == 1 ? amd_producer_of(combiner, reader, operand) : NULL;
}

bool amd_takes_output_modifiers(const MachineInstruction *producer, AmdType type)
{
    return amd_takes_modifiers(amd_format(producer)) && amd_opcode_info(producer)->result == type &&
           !amd_has_scalar_result(amd_opcode(producer)) && amd_fields(producer)->extension != AMD_DPP &&
           producer->operand_count <= AMD_DATA_OPERAND;
}

bool amd_has_output_modifier(const MachineInstruction *instruction)
{
    return amd_fields(instruction)->clamp || amd_fields(instruction)->omod;
}

bool amd_is_plain(const MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (operand->modifiers)
            return false;
    }
    return !amd_has_output_modifier(instruction) && !amd_fields(instruction)->extension;
}

void amd_absorb(MachineInstruction *producer, MachineInstruction *reader)
{
    machine_remove(reader);
    machine_set_definition(producer, 0, reader->definitions[0].value);
}

void amd_replace_by_copy(MachineInstruction *old, MachineOperand source)
{
    MachineBuilder builder = machine_after(old);
    MachineInstruction *copy = machine_emit(&builder, MACHINE_COPY, 1, 1);
    copy->operands[0] = source;
    amd_absorb(copy, old);
}

MachineInstruction *amd_replace(AmdCombiner *combiner, MachineInstruction *old, unsigned opcode,
                                const MachineOperand *operands, unsigned count)
{
    MachineBuilder builder = machine_after(old);
    MachineOperand result = amd_result(old);
    machine_remove(old);
    MachineInstruction *instruction = amd_emit_list(&builder, opcode, result, operands, count);
    *amd_details(instruction) = *amd_details(old);
    instruction->flags = old->flags;
    machine_foreach_operand (operand, old)
        combiner->uses.items[operand->value]--;
    machine_foreach_operand (operand, instruction)
        combiner->uses.items[operand->value]++;
    return instruction;
}

void amd_drop_if_unused(AmdCombiner *combiner, MachineInstruction *producer)
{
    if (combiner->uses.items[producer->definitions[0].value] || !producer->block)
        return;
    machine_foreach_operand (operand, producer)
        combiner->uses.items[operand->value]--;
    machine_remove(producer);
}

void amd_set_operand(AmdCombiner *combiner, MachineOperand *operand, MachineOperand source,
                     MachineInstruction *producer)
{
    combiner->uses.items[operand->value]--;
    combiner->uses.items[source.value]++;
    *operand = source;
    amd_drop_if_unused(combiner, producer);
}

static bool combine_by_opcode(AmdCombiner *combiner, MachineInstruction *instruction)
{
    switch (amd_opcode(instruction)) {
    case AMD_V_MAX_F16:
    case AMD_V_MAX_F32:
    case AMD_V_MAX_F64: return amd_fold_clamp(combiner, instruction);
    case AMD_V_XOR_B32: return amd_fold_negation(combiner, instruction);
    case AMD_V_OR_B32: return amd_form_pack(combiner, instruction);
    case AMD_S_NOT_MASK: return amd_fold_inversion(combiner, instruction);
    default: return false;
    }
}

bool amd_is_arithmetic(const MachineInstruction *instruction)
{
    AmdFormat format = amd_format(instruction);
    return (amd_is_vector_alu(format) || amd_is_scalar_alu(format)) && instruction->definition_count == 1 &&
           instruction->definitions[0].value && !instruction->writes &&
           !machine_value(instruction->block->program, instruction->definitions[0].value)->is_variable;
}

typedef enum { MAY_EXTRACT = 1 << 0, HAS_HALVES = 1 << 1 } Content;

/* The Content bits. Most blocks have neither, and are walked only once. */
static unsigned content_of(unsigned opcode)
{
    switch (opcode) {
    case AMD_V_AND_B32:
    case AMD_V_LSHRREV_B32:
    case AMD_V_ASHRREV_I32:
    case AMD_V_BFE_U32:
    case AMD_V_BFE_I32: return MAY_EXTRACT;
    case AMD_V_CVT_F32_F16:
    case AMD_V_FMA_MIX_F32:
    case AMD_V_PERM_B32:
    case AMD_V_PACK_B32_F16: return HAS_HALVES;
    default:
        return opcode < AMD_OPCODE_COUNT && amd_type_is_half(amd_opcodes[opcode].result) ? HAS_HALVES : 0;
    }
}

static void combine_block(AmdCombiner *combiner, MachineBlock *block)
{
    unsigned content = 0;
    machine_foreach_instruction_safe (instruction, block) {
        unsigned opcode = amd_opcode(instruction);
        if (opcode == AMD_V_MUL_F32 || opcode == AMD_V_ADD_F32 || opcode == AMD_V_FMA_F32)
            continue; /* the commonest combine with nothing yet */
        content |= content_of(opcode);
        if (!amd_is_arithmetic(instruction))
            continue;
        if (!combine_by_opcode(combiner, instruction))
            amd_combine_pair(combiner, instruction);
        else if (opcode == AMD_V_OR_B32)
            content |= HAS_HALVES;
    }
    /* These come later, because what they make combines with nothing else. */
    if (content & HAS_HALVES)
        amd_pack_halves(combiner, block);
    if (!content)
        return;
    machine_foreach_instruction_safe (instruction, block) {
        if (amd_is_vector_alu(amd_format(instruction)) && amd_is_arithmetic(instruction)) {
            amd_fold_extractions(combiner, instruction);
            if (content & HAS_HALVES)
                amd_fold_conversions(combiner, instruction);
        }
    }
}

void amd_combine_instructions(AmdProgram *program)
{
    AmdCombiner combiner = amd_new_combiner(program);
    machine_foreach_block (block, program->machine)
        combine_block(&combiner, block);
}
