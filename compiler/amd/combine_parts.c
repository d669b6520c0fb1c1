/* Lets instructions read bytes and halves of registers themselves. */
#include "amd/combine.h"

static const uint8_t bytes[] = {AMD_BYTE_0, AMD_BYTE_1, AMD_BYTE_2, AMD_BYTE_3},
                     halves[] = {AMD_WORD_0, AMD_WORD_1};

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
    if ((size != 8 && size != 16) || offset % size || !part->value || !amd_is_plain(producer))
        return false;
    part->modifiers = amd_part_modifier(size == 8 ? bytes[offset / 8] : halves[offset / 16]);
    if (opcode == AMD_V_ASHRREV_I32 || opcode == AMD_V_BFE_I32)
        part->modifiers |= AMD_SIGN_EXTEND;
    return true;
}

/* SDWA has no literal, and is kept here to one SGPR. */
static bool may_select_part(const AmdChip *chip, const MachineInstruction *reader, unsigned index,
                            MachineOperand part)
{
    const AmdOpcodeInfo *info = amd_opcode_info(reader);
    if (info->format ==
        AMD_VOP3) /* op_sel picks a half; LLVM lacks it for the other 16-bit integer instructions */
        return (info->sources[index] == AMD_F16 || amd_opcode(reader) == AMD_V_ADD_NC_U16 ||
                amd_opcode(reader) == AMD_V_SUB_NC_U16 || amd_opcode(reader) == AMD_V_MAD_U16) &&
               !amd_part_is_byte(amd_part(part));
    if (!chip->has_sdwa || (info->format != AMD_VOP1 && info->format != AMD_VOP2) || info->sources[2] ||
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

void amd_fold_extractions(AmdCombiner *combiner, MachineInstruction *reader)
{
    static const uint16_t byte_conversions[] = {
        [AMD_BYTE_0] = AMD_V_CVT_F32_UBYTE0,
        [AMD_BYTE_1] = AMD_V_CVT_F32_UBYTE1,
        [AMD_BYTE_2] = AMD_V_CVT_F32_UBYTE2,
        [AMD_BYTE_3] = AMD_V_CVT_F32_UBYTE3,
    };
    if (amd_fields(reader)->extension || amd_format(reader) == AMD_VOP3P)
        return;
    for (unsigned i = 0; i < MIN(reader->operand_count, 3); i++) {
        MachineOperand *operand = &reader->operands[i], part;
        MachineInstruction *producer = machine_value(combiner->machine, operand->value)->definition;
        if (!producer || !extracted_part(producer, &part) || !amd_producer_of(combiner, reader, *operand))
            continue;
        if (amd_part(part) == AMD_WORD_0 && amd_type_is_half(amd_opcode_info(reader)->sources[i])) {
            part.modifiers = 0;
        } else if (amd_opcode(reader) == AMD_V_CVT_F32_U32 && amd_part_is_byte(amd_part(part)) &&
                   !(part.modifiers & AMD_SIGN_EXTEND)) {
            amd_set_opcode(reader, byte_conversions[amd_part(part)]);
            part.modifiers = 0;
        } else if (!may_select_part(combiner->program->chip, reader, i, part)) {
            continue;
        } else if (amd_format(reader) == AMD_VOP3) {
            part.modifiers &= ~AMD_SIGN_EXTEND;
        } else {
            amd_fields(reader)->extension = AMD_SDWA;
        }
        part.modifiers |= operand->modifiers;
        amd_set_operand(combiner, operand, part, producer);
    }
}

/* Without SDWA, a conversion from the upper half is a mixed multiply-add. */
static void widen_upper_half(AmdCombiner *combiner, MachineInstruction *conversion)
{
    MachineOperand *operand = &conversion->operands[0], half, minus_zero = amd_constant(0);
    MachineInstruction *producer = amd_producer_of(combiner, conversion, *operand);
    if (!producer || !extracted_part(producer, &half) || amd_part(half) != AMD_WORD_1 ||
        amd_fields(conversion)->omod)
        return;
    half.modifiers = amd_part_modifier(AMD_WORD_1) | AMD_OPSEL_HIGH | operand->modifiers;
    minus_zero.modifiers = AMD_NEGATE;
    amd_replace(combiner, conversion, AMD_V_FMA_MIX_F32,
                AMD_OPERANDS(half, amd_constant(AMD_FLOAT_ONE), minus_zero));
    amd_drop_if_unused(combiner, producer);
}

/* The half that `producer` only widens, or an absent operand. */
static MachineOperand widened_half(const MachineInstruction *producer)
{
    if (!producer || amd_has_output_modifier(producer))
        return amd_absent();
    const MachineOperand *operands = producer->operands;
    bool is_mixed = amd_opcode(producer) == AMD_V_FMA_MIX_F32 && operands[0].modifiers & AMD_OPSEL_HIGH &&
                    amd_is_constant(operands[1], AMD_FLOAT_ONE) &&
                    operands[2].kind == MACHINE_OPERAND_CONSTANT && !operands[2].bits &&
                    operands[2].modifiers == AMD_NEGATE;
    return is_mixed || amd_opcode(producer) == AMD_V_CVT_F32_F16 ? operands[0] : amd_absent();
}

/* v_fma_mix_f32 widens any operand from 16 bits. A product adds -0, which keeps the sign of a zero. */
void amd_fold_conversions(AmdCombiner *combiner, MachineInstruction *reader)
{
    unsigned opcode = amd_opcode(reader);
    if (opcode == AMD_V_CVT_F32_F16 && !combiner->program->chip->has_sdwa)
        widen_upper_half(combiner, reader);
    if ((opcode != AMD_V_FMA_F32 && opcode != AMD_V_MUL_F32 && opcode != AMD_V_ADD_F32) ||
        amd_fields(reader)->omod || amd_fields(reader)->extension)
        return;
    bool is_mixed = false;
    machine_foreach_operand (operand, reader) {
        MachineInstruction *producer = amd_producer_of(combiner, reader, *operand);
        MachineOperand half = widened_half(producer);
        if (!half.value || amd_part_is_byte(amd_part(half)))
            continue;
        if (operand->modifiers & AMD_ABSOLUTE)
            half.modifiers &= ~AMD_NEGATE;
        half.modifiers =
            ((half.modifiers | (operand->modifiers & AMD_ABSOLUTE)) ^ (operand->modifiers & AMD_NEGATE)) |
            AMD_OPSEL_HIGH;
        amd_set_operand(combiner, operand, half, producer);
        is_mixed = true;
    }
    if (!is_mixed)
        return;
    MachineOperand operands[3] = {reader->operands[0], reader->operands[1], amd_constant(0)};
    operands[2].modifiers = AMD_NEGATE;
    if (opcode != AMD_V_MUL_F32)
        operands[2] = reader->operands[reader->operand_count - 1];
    if (opcode == AMD_V_ADD_F32)
        operands[1] = amd_constant(AMD_FLOAT_ONE);
    amd_replace(combiner, reader, AMD_V_FMA_MIX_F32, operands, 3);
}
