/* The peephole optimizer: folds an instruction into the one that reads its result, or the other way round. */
#include "amd/program.h"

#include "ir/float_bits.h"

typedef struct {
    AmdProgram *program;
    MachineProgram *machine;
    uint32_t *uses; /* only ever too high */
    bool may_use_omod;
} Combiner;

/* The instruction that computes a whole operand, if its own operands still hold their values at `reader`. */
static MachineInstruction *producer_of(const Combiner *combiner, const MachineInstruction *reader,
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

static MachineInstruction *sole_producer_of(const Combiner *combiner, const MachineInstruction *reader,
                                            MachineOperand operand)
{
    return combiner->uses[operand.value] == 1 ? producer_of(combiner, reader, operand) : NULL;
}

static bool has_output_modifier(const MachineInstruction *instruction)
{
    return amd_fields(instruction)->clamp || amd_fields(instruction)->omod;
}

static bool is_plain(const MachineInstruction *instruction)
{
    machine_foreach_operand (operand, instruction) {
        if (operand->modifiers)
            return false;
    }
    return !has_output_modifier(instruction) && !amd_fields(instruction)->extension;
}

/* Makes the producer of the reader's only input give the reader's result. */
static void absorb(MachineInstruction *producer, MachineInstruction *reader)
{
    machine_remove(reader);
    machine_set_definition(producer, 0, reader->definitions[0].value);
}

static MachineInstruction *replace(Combiner *combiner, MachineInstruction *old, unsigned opcode,
                                   const MachineOperand *operands, unsigned count)
{
    MachineBuilder builder = machine_after(old);
    MachineOperand result = amd_result(old);
    machine_remove(old);
    MachineInstruction *instruction = amd_emit_list(&builder, opcode, result, operands, count);
    *amd_details(instruction) = *amd_details(old);
    instruction->flags = old->flags;
    machine_foreach_operand (operand, old)
        combiner->uses[operand->value]--;
    machine_foreach_operand (operand, instruction)
        combiner->uses[operand->value]++;
    return instruction;
}

/* For a producer whose last reader has gone. */
static void drop_if_unused(Combiner *combiner, MachineInstruction *producer)
{
    if (combiner->uses[producer->definitions[0].value] || !producer->block)
        return;
    machine_foreach_operand (operand, producer)
        combiner->uses[operand->value]--;
    machine_remove(producer);
}

/* ---- Output modifiers ---- */

static bool takes_output_modifiers(const MachineInstruction *producer, AmdType type)
{
    AmdFormat format = amd_format(producer);
    return amd_is_vector_alu(format) && format != AMD_VINTRP &&
           amd_opcodes[amd_opcode(producer)].result == type && amd_fields(producer)->extension != AMD_DPP;
}

static AmdOutputModifier output_modifier_for(uint64_t factor, AmdType type)
{
    unsigned source = amd_inline_constant(factor, type);
    return source == AMD_HALF       ? AMD_OMOD_HALF
           : source == AMD_HALF + 4 ? AMD_OMOD_TIMES_2
           : source == AMD_HALF + 6 ? AMD_OMOD_TIMES_4
                                    : AMD_OMOD_NONE;
}

/* omod acts as a legacy multiplication, which turns -0 into +0, and it is ignored while denormals are kept
 * (the ISA guide, "Instruction Outputs"). */
static bool fold_multiplication(Combiner *combiner, MachineInstruction *multiply)
{
    AmdOpcode opcode = amd_opcode(multiply);
    AmdType type = amd_opcodes[opcode].result;
    bool may_be_legacy =
        opcode == AMD_V_MUL_LEGACY_F32 || !(amd_details(multiply)->marks & AMD_KEEPS_SPECIALS);
    unsigned constant = multiply->operands[1].kind == MACHINE_OPERAND_CONSTANT;
    MachineOperand factor = multiply->operands[constant];
    if (!combiner->may_use_omod || !may_be_legacy || factor.kind != MACHINE_OPERAND_CONSTANT ||
        !is_plain(multiply))
        return false;
    if (factor.bits == 0) {
        MachineBuilder builder = machine_after(multiply);
        MachineInstruction *zero = machine_emit(&builder, MACHINE_COPY, 1, 1);
        zero->operands[0] = factor;
        absorb(zero, multiply);
        return true;
    }

    AmdOutputModifier omod = output_modifier_for(factor.bits, type);
    MachineInstruction *producer = sole_producer_of(combiner, multiply, multiply->operands[!constant]);
    if (!omod || amd_float_mode(&combiner->program->launch, type).keeps_denormals || !producer ||
        !takes_output_modifiers(producer, type) || amd_format(producer) == AMD_VOP3P ||
        has_output_modifier(producer))
        return false;
    amd_fields(producer)->omod = omod;
    absorb(producer, multiply);
    return true;
}

/* Saturation is selected as the clamped maximum of a value and itself. The chip clamps after omod. */
static bool fold_clamp(Combiner *combiner, MachineInstruction *maximum)
{
    MachineOperand *operands = maximum->operands;
    if (!amd_fields(maximum)->clamp || operands[0].modifiers || operands[1].modifiers ||
        !amd_same_source(operands[0], operands[1], false) || combiner->uses[operands[0].value] != 2)
        return false;
    MachineInstruction *producer = producer_of(combiner, maximum, operands[0]);
    if (!producer || !takes_output_modifiers(producer, amd_opcodes[amd_opcode(maximum)].result))
        return false;
    amd_fields(producer)->clamp = true;
    absorb(producer, maximum);
    return true;
}

/* ---- Two instructions into one ---- */

/* outer(inner(a, b), c) is `combined` of the operands that `order` spells. The outer operation commutes,
 * unless the order starts with '>': then the inner one must be its second operand. */
typedef struct {
    uint16_t outer, inner, combined;
    char order[5];
} Pair;

static const Pair pairs[] = {
    {AMD_V_ADD_NC_U32, AMD_V_MUL_U32_U24, AMD_V_MAD_U32_U24, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_MUL_I32_I24, AMD_V_MAD_I32_I24, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_LSHLREV_B32, AMD_V_LSHL_ADD_U32, "bac"},
    {AMD_V_ADD_NC_U32, AMD_V_ADD_NC_U32, AMD_V_ADD3_U32, "abc"},
    {AMD_V_ADD_NC_U32, AMD_V_XOR_B32, AMD_V_XAD_U32, "abc"},
    {AMD_V_LSHLREV_B32, AMD_V_ADD_NC_U32, AMD_V_ADD_LSHL_U32, ">abc"},
    {AMD_V_OR_B32, AMD_V_LSHLREV_B32, AMD_V_LSHL_OR_B32, "bac"},
    {AMD_V_OR_B32, AMD_V_AND_B32, AMD_V_AND_OR_B32, "abc"},
    {AMD_V_OR_B32, AMD_V_OR_B32, AMD_V_OR3_B32, "abc"},
    {AMD_V_OR_B32, AMD_V_NOT_B32, AMD_V_BFI_B32, "ac1"},
    {AMD_V_AND_B32, AMD_V_NOT_B32, AMD_V_BFI_B32, "a0c"},
    {AMD_V_XOR_B32, AMD_V_XOR_B32, AMD_V_XOR3_B32, "abc"},
    {AMD_V_NOT_B32, AMD_V_XOR_B32, AMD_V_XNOR_B32, "ab"},
    {AMD_V_MIN_F32, AMD_V_MIN_F32, AMD_V_MIN3_F32, "abc"},
    {AMD_V_MAX_F32, AMD_V_MAX_F32, AMD_V_MAX3_F32, "abc"},
    {AMD_V_MIN_F16, AMD_V_MIN_F16, AMD_V_MIN3_F16, "abc"},
    {AMD_V_MAX_F16, AMD_V_MAX_F16, AMD_V_MAX3_F16, "abc"},
    {AMD_V_MIN_I32, AMD_V_MIN_I32, AMD_V_MIN3_I32, "abc"},
    {AMD_V_MAX_I32, AMD_V_MAX_I32, AMD_V_MAX3_I32, "abc"},
    {AMD_V_MIN_U32, AMD_V_MIN_U32, AMD_V_MIN3_U32, "abc"},
    {AMD_V_MAX_U32, AMD_V_MAX_U32, AMD_V_MAX3_U32, "abc"},
    {AMD_S_AND_B32, AMD_S_NOT_B32, AMD_S_ANDN2_B32, "ca"},
    {AMD_S_AND_B64, AMD_S_NOT_B64, AMD_S_ANDN2_B64, "ca"},
    {AMD_S_OR_B32, AMD_S_NOT_B32, AMD_S_ORN2_B32, "ca"},
    {AMD_S_OR_B64, AMD_S_NOT_B64, AMD_S_ORN2_B64, "ca"},
    {AMD_S_ANDN2_B64, AMD_S_NOT_B64, AMD_S_AND_B64, ">ca"},
    {AMD_S_NOT_B64, AMD_S_AND_B64, AMD_S_NAND_B64, "ab"},
    {AMD_S_NOT_B64, AMD_S_OR_B64, AMD_S_NOR_B64, "ab"},
    {AMD_S_NOT_B64, AMD_S_XOR_B64, AMD_S_XNOR_B64, "ab"},
};

static void merge_pair(Combiner *combiner, MachineInstruction *outer, unsigned index,
                       MachineInstruction *inner, AmdOpcode opcode, const char *order)
{
    MachineOperand operands[3];
    unsigned count = 0;
    for (; *order; order++) {
        if (*order == '0' || *order == '1')
            operands[count++] = amd_constant(*order == '0' ? 0 : UINT32_MAX);
        else
            operands[count++] = *order == 'c' ? outer->operands[!index] : inner->operands[*order - 'a'];
    }
    replace(combiner, outer, opcode, operands, count);
    drop_if_unused(combiner, inner);
}

/* Whether min(max(x, low), high) or max(min(x, high), low) has constant bounds in that order. With NaN,
 * v_med3_f32 gives the least of its operands, which only the first form does. */
static AmdOpcode median_opcode(const MachineInstruction *outer, MachineOperand bound,
                               const MachineInstruction *inner)
{
    static const uint16_t families[][3] = {{AMD_V_MIN_F32, AMD_V_MAX_F32, AMD_V_MED3_F32},
                                           {AMD_V_MIN_F16, AMD_V_MAX_F16, AMD_V_MED3_F16},
                                           {AMD_V_MIN_I32, AMD_V_MAX_I32, AMD_V_MED3_I32},
                                           {AMD_V_MIN_U32, AMD_V_MAX_U32, AMD_V_MED3_U32}};
    for (unsigned i = 0; i < ARRAY_SIZE(families) * 2 && bound.kind == MACHINE_OPERAND_CONSTANT; i++) {
        const uint16_t *family = families[i / 2];
        bool is_outer_maximum = i % 2;
        if (amd_opcode(outer) != family[is_outer_maximum] || amd_opcode(inner) != family[!is_outer_maximum])
            continue;
        MachineOperand other = inner->operands[inner->operands[1].kind == MACHINE_OPERAND_CONSTANT];
        if (other.kind != MACHINE_OPERAND_CONSTANT || other.modifiers || bound.modifiers)
            break;
        uint64_t low = is_outer_maximum ? bound.bits : other.bits,
                 high = is_outer_maximum ? other.bits : bound.bits;
        unsigned bit_size = family[2] == AMD_V_MED3_F16 ? 16 : 32;
        bool is_ordered =
            family[2] == AMD_V_MED3_U32 ? low <= high
            : family[2] == AMD_V_MED3_I32
                ? (int32_t)low <= (int32_t)high
                : !is_outer_maximum && ir_float_from_bits(low, bit_size) < ir_float_from_bits(high, bit_size);
        return is_ordered ? family[2] : 0;
    }
    return 0;
}

static bool combine_operand(Combiner *combiner, MachineInstruction *outer, unsigned index)
{
    MachineInstruction *inner = sole_producer_of(combiner, outer, outer->operands[index]);
    if (!inner || outer->operands[index].modifiers || has_output_modifier(inner) ||
        amd_fields(inner)->extension)
        return false;
    unsigned outer_opcode = amd_opcode(outer), inner_opcode = amd_opcode(inner);
    for (const Pair *pair = pairs; pair < pairs + ARRAY_SIZE(pairs); pair++) {
        bool is_ordered = pair->order[0] == '>';
        if (pair->outer == outer_opcode && pair->inner == inner_opcode && (!is_ordered || index == 1)) {
            merge_pair(combiner, outer, index, inner, pair->combined, pair->order + is_ordered);
            return true;
        }
    }
    if (outer_opcode == AMD_S_ADD_U32 && inner_opcode == AMD_S_LSHL_B32 &&
        inner->operands[1].kind == MACHINE_OPERAND_CONSTANT && inner->operands[1].bits - 1 < 4) {
        merge_pair(combiner, outer, index, inner, AMD_S_LSHL1_ADD_U32 + inner->operands[1].bits - 1, "ac");
        return true;
    }
    AmdOpcode median = outer->operand_count == 2 ? median_opcode(outer, outer->operands[!index], inner) : 0;
    if (median)
        merge_pair(combiner, outer, index, inner, median, "abc");
    return median;
}

static bool fold_inversion(Combiner *combiner, MachineInstruction *inversion)
{
    MachineInstruction *producer = sole_producer_of(combiner, inversion, inversion->operands[0]);
    if (producer && amd_format(producer) == AMD_VOPC) {
        amd_set_opcode(producer, amd_inverse_comparison(amd_opcode(producer)));
    } else if (producer && amd_opcode(producer) == AMD_SELECT && !producer->operands[0].value &&
               !producer->operands[1].value) {
        producer->operands[0].bits = ~producer->operands[0].bits;
        producer->operands[1].bits = ~producer->operands[1].bits;
    } else {
        return false;
    }
    absorb(producer, inversion);
    return true;
}

/* ---- Parts of registers ---- */

/* If `producer` only extracts a byte or a half, gives the operand that reads that part directly. */
static bool extracted_part(const MachineInstruction *producer, MachineOperand *part)
{
    const MachineOperand *operands = producer->operands;
    unsigned opcode = amd_opcode(producer), offset = 0, size = 0;
    if (opcode == AMD_V_AND_B32) {
        unsigned constant = operands[1].kind == MACHINE_OPERAND_CONSTANT;
        size = amd_is_constant(operands[constant], 0xff)     ? 8
               : amd_is_constant(operands[constant], 0xffff) ? 16
                                                             : 0;
        *part = operands[!constant];
    } else if ((opcode == AMD_V_LSHRREV_B32 || opcode == AMD_V_ASHRREV_I32) && !operands[0].value) {
        offset = operands[0].bits % 32;
        size = 32 - offset;
        *part = operands[1];
    } else if ((opcode == AMD_V_BFE_U32 || opcode == AMD_V_BFE_I32) && !operands[1].value &&
               !operands[2].value) {
        offset = operands[1].bits % 32;
        size = operands[2].bits;
        *part = operands[0];
    }
    if ((size != 8 && size != 16) || offset % size || !part->value || !is_plain(producer))
        return false;
    part->modifiers = amd_part_modifier(size == 8 ? AMD_BYTE_0 + offset / 8 : AMD_WORD_0 + offset / 16);
    if (opcode == AMD_V_ASHRREV_I32 || opcode == AMD_V_BFE_I32)
        part->modifiers |= AMD_SIGN_EXTEND;
    return true;
}

/* SDWA has no literal, and is kept here to one SGPR. */
static bool may_select_part(const MachineInstruction *reader, unsigned index, MachineOperand part)
{
    const AmdOpcodeInfo *info = &amd_opcodes[amd_opcode(reader)];
    if ((info->format != AMD_VOP1 && info->format != AMD_VOP2) || info->sources[2] ||
        info->properties & (AMD_ONE_FORM | AMD_ACCUMULATES) || amd_type_size(info->result) != 1 ||
        amd_type_size(info->sources[0]) != 1 || amd_fields(reader)->extension == AMD_DPP)
        return false;
    if (amd_type_is_float(info->sources[index]) &&
        (info->sources[index] != AMD_F16 || part.modifiers & AMD_SIGN_EXTEND))
        return false;
    if (reader->operand_count == 1)
        return true;
    MachineOperand other = reader->operands[!index];
    if (other.kind == MACHINE_OPERAND_CONSTANT)
        return amd_inline_constant(other.bits, info->sources[!index]) != AMD_LITERAL;
    return amd_is_vector(other) || amd_is_vector(part);
}

static void set_operand(Combiner *combiner, MachineOperand *operand, MachineOperand source,
                        MachineInstruction *producer)
{
    combiner->uses[operand->value]--;
    combiner->uses[source.value]++;
    *operand = source;
    drop_if_unused(combiner, producer);
}

static void fold_extractions(Combiner *combiner, MachineInstruction *reader)
{
    for (unsigned i = 0; i < MIN(reader->operand_count, 2); i++) {
        MachineOperand *operand = &reader->operands[i], part;
        MachineInstruction *producer = producer_of(combiner, reader, *operand);
        if (!producer || !extracted_part(producer, &part) || !may_select_part(reader, i, part))
            continue;
        if (amd_opcode(reader) == AMD_V_CVT_F32_U32 && amd_part(part) < AMD_WORD_0 &&
            !(part.modifiers & AMD_SIGN_EXTEND)) {
            amd_set_opcode(reader, AMD_V_CVT_F32_UBYTE0 + amd_part(part));
            part.modifiers = 0;
        } else {
            amd_fields(reader)->extension = AMD_SDWA;
        }
        part.modifiers |= operand->modifiers;
        set_operand(combiner, operand, part, producer);
    }
}

static void combine(Combiner *combiner, MachineInstruction *instruction)
{
    switch (amd_opcode(instruction)) {
    case AMD_V_MUL_F16:
    case AMD_V_MUL_F32:
    case AMD_V_MUL_F64:
    case AMD_V_MUL_LEGACY_F32: fold_multiplication(combiner, instruction); return;
    case AMD_V_MAX_F16:
    case AMD_V_MAX_F32:
    case AMD_V_MAX_F64:
        if (fold_clamp(combiner, instruction))
            return;
        break;
    case AMD_S_NOT_B64:
        if (fold_inversion(combiner, instruction))
            return;
        break;
    default: break;
    }
    for (unsigned i = 0; instruction->operand_count <= 2 && i < instruction->operand_count; i++) {
        if (combine_operand(combiner, instruction, i))
            return;
    }
}

static bool is_arithmetic(const MachineInstruction *instruction)
{
    AmdFormat format = amd_format(instruction);
    return (amd_is_vector_alu(format) || amd_is_scalar_alu(format)) && instruction->definition_count == 1 &&
           instruction->definitions[0].value && !instruction->writes &&
           !machine_value(instruction->block->program, instruction->definitions[0].value)->is_variable;
}

void amd_combine_instructions(AmdProgram *program)
{
    const Optimizer *optimizer = program->job->optimizer;
    if (!opt_pass_is_enabled(optimizer, "amd_combine"))
        return;
    Combiner combiner = {program, program->machine, machine_count_uses(program->machine),
                         opt_pass_is_enabled(optimizer, "amd_omod")};
    machine_foreach_block (block, program->machine) {
        machine_foreach_instruction_safe (instruction, block) {
            if (is_arithmetic(instruction))
                combine(&combiner, instruction);
        }
        /* Second, because an instruction that selects parts combines with no other. */
        machine_foreach_instruction (instruction, block) {
            if (is_arithmetic(instruction))
                fold_extractions(&combiner, instruction);
        }
    }
    machine_check(program->machine, "amd_combine");
}
