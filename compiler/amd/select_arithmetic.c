/* Selects arithmetic and conversions. */
#include "amd/select.h"

#include "ir/float_bits.h"

#include <math.h>

#define FLOATS(name)                                                                                         \
    {                                                                                                        \
        AMD_V_##name##_F16, AMD_V_##name##_F32, AMD_V_##name##_F64                                           \
    }

static const struct {
    uint16_t bits16, bits32, bits64;
} vector_opcodes[IR_OP_COUNT] = {
    [IR_FADD] = FLOATS(ADD),
    [IR_FMUL] = FLOATS(MUL),
    [IR_FFMA] = FLOATS(FMA),
    [IR_FMULZ] = {.bits32 = AMD_V_MUL_LEGACY_F32},
    [IR_FFMAZ] = {.bits32 = AMD_V_FMA_LEGACY_F32},
    [IR_FMIN] = FLOATS(MIN),
    [IR_NMIN] = FLOATS(MIN),
    [IR_FMAX] = FLOATS(MAX),
    [IR_NMAX] = FLOATS(MAX),
    [IR_FFLOOR] = FLOATS(FLOOR),
    [IR_FCEIL] = FLOATS(CEIL),
    [IR_FTRUNC] = FLOATS(TRUNC),
    [IR_FROUND_EVEN] = FLOATS(RNDNE),
    [IR_FFRACT] = FLOATS(FRACT),
    [IR_FRCP] = FLOATS(RCP),
    [IR_FSQRT] = FLOATS(SQRT),
    [IR_FRSQ] = FLOATS(RSQ),
    [IR_FEXP2] = {AMD_V_EXP_F16, AMD_V_EXP_F32, AMD_NO_OPCODE},
    [IR_FLOG2] = {AMD_V_LOG_F16, AMD_V_LOG_F32, AMD_NO_OPCODE},
    [IR_FSIN] = {AMD_V_SIN_F16, AMD_V_SIN_F32, AMD_NO_OPCODE},
    [IR_FCOS] = {AMD_V_COS_F16, AMD_V_COS_F32, AMD_NO_OPCODE},
    [IR_FEQ] = FLOATS(CMP_EQ),
    [IR_FNEU] = FLOATS(CMP_NEQ),
    [IR_FLT] = FLOATS(CMP_LT),
    [IR_FGE] = FLOATS(CMP_GE),

    [IR_IADD] = {.bits32 = AMD_V_ADD_NC_U32},
    [IR_ISUB] = {.bits32 = AMD_V_SUB_NC_U32},
    [IR_IMUL] = {.bits32 = AMD_V_MUL_LO_U32},
    [IR_UMUL_HIGH] = {.bits32 = AMD_V_MUL_HI_U32},
    [IR_IMUL_HIGH] = {.bits32 = AMD_V_MUL_HI_I32},
    [IR_IMIN] = {.bits32 = AMD_V_MIN_I32},
    [IR_IMAX] = {.bits32 = AMD_V_MAX_I32},
    [IR_UMIN] = {.bits32 = AMD_V_MIN_U32},
    [IR_UMAX] = {.bits32 = AMD_V_MAX_U32},
    [IR_IAND] = {.bits32 = AMD_V_AND_B32},
    [IR_IOR] = {.bits32 = AMD_V_OR_B32},
    [IR_IXOR] = {.bits32 = AMD_V_XOR_B32},
    [IR_INOT] = {.bits32 = AMD_V_NOT_B32},
    [IR_BIT_REVERSE] = {.bits32 = AMD_V_BFREV_B32},
    [IR_FIND_LSB] = {.bits32 = AMD_V_FFBL_B32},
    [IR_IEQ] = {AMD_V_CMP_EQ_U16, AMD_V_CMP_EQ_U32, AMD_NO_OPCODE},
    [IR_INE] = {AMD_V_CMP_NE_U16, AMD_V_CMP_NE_U32, AMD_NO_OPCODE},
    [IR_ILT] = {AMD_V_CMP_LT_I16, AMD_V_CMP_LT_I32, AMD_NO_OPCODE},
    [IR_IGE] = {AMD_V_CMP_GE_I16, AMD_V_CMP_GE_I32, AMD_NO_OPCODE},
    [IR_ULT] = {AMD_V_CMP_LT_U16, AMD_V_CMP_LT_U32, AMD_NO_OPCODE},
    [IR_UGE] = {AMD_V_CMP_GE_U16, AMD_V_CMP_GE_U32, AMD_NO_OPCODE},
};

AmdOpcode amd_vector_opcode(IrOp op, unsigned bit_size)
{
    switch (bit_size) {
    case 16: return vector_opcodes[op].bits16;
    case 32: return vector_opcodes[op].bits32;
    case 64: return vector_opcodes[op].bits64;
    default: return AMD_NO_OPCODE;
    }
}

static const uint16_t scalar_twins[AMD_OPCODE_COUNT] = {
    [AMD_V_ADD_NC_U32] = AMD_S_ADD_U32,    [AMD_V_SUB_NC_U32] = AMD_S_SUB_U32,
    [AMD_V_MUL_LO_U32] = AMD_S_MUL_I32,    [AMD_V_MUL_HI_U32] = AMD_S_MUL_HI_U32,
    [AMD_V_MUL_HI_I32] = AMD_S_MUL_HI_I32, [AMD_V_MIN_I32] = AMD_S_MIN_I32,
    [AMD_V_MAX_I32] = AMD_S_MAX_I32,       [AMD_V_MIN_U32] = AMD_S_MIN_U32,
    [AMD_V_MAX_U32] = AMD_S_MAX_U32,       [AMD_V_AND_B32] = AMD_S_AND_B32,
    [AMD_V_OR_B32] = AMD_S_OR_B32,         [AMD_V_XOR_B32] = AMD_S_XOR_B32,
    [AMD_V_NOT_B32] = AMD_S_NOT_B32,       [AMD_V_BFREV_B32] = AMD_S_BREV_B32,
    [AMD_V_FFBL_B32] = AMD_S_FF1_I32_B32,  [AMD_V_FFBH_U32] = AMD_S_FLBIT_I32_B32,
    [AMD_V_FFBH_I32] = AMD_S_FLBIT_I32,    [AMD_V_BFM_B32] = AMD_S_BFM_B32,
    [AMD_V_LSHLREV_B32] = AMD_S_LSHL_B32,  [AMD_V_LSHRREV_B32] = AMD_S_LSHR_B32,
    [AMD_V_ASHRREV_I32] = AMD_S_ASHR_I32,
};

MachineOperand amd_integer_list(AmdSelector *selector, AmdOpcode opcode, const MachineOperand *operands,
                                unsigned count)
{
    bool is_scalar = scalar_twins[opcode];
    for (unsigned i = 0; i < count; i++)
        is_scalar &= !amd_is_vector(operands[i]);
    if (!is_scalar)
        return amd_compute_list(&selector->builder, opcode, operands, count);
    if (opcode == AMD_V_LSHLREV_B32 || opcode == AMD_V_LSHRREV_B32 || opcode == AMD_V_ASHRREV_I32)
        return amd_compute(&selector->builder, scalar_twins[opcode], operands[1], operands[0]);
    return amd_compute_list(&selector->builder, scalar_twins[opcode], operands, count);
}

MachineOperand amd_add_constant(AmdSelector *selector, MachineOperand operand, uint32_t addend)
{
    if (operand.kind == MACHINE_OPERAND_CONSTANT)
        return amd_constant(operand.bits + addend);
    return addend ? amd_integer(selector, AMD_V_ADD_NC_U32, amd_constant(addend), operand) : operand;
}

MachineOperand amd_bit_field(AmdSelector *selector, MachineOperand base, unsigned offset, unsigned size,
                             bool is_signed)
{
    if (size >= 32)
        return base;
    if (offset == 0 && !is_signed)
        return amd_integer(selector, AMD_V_AND_B32, amd_constant((1U << size) - 1), base);
    if (!amd_is_vector(base) && offset == 0 && (size == 8 || size == 16))
        return amd_compute(&selector->builder, size == 8 ? AMD_S_SEXT_I32_I8 : AMD_S_SEXT_I32_I16, base);
    if (!amd_is_vector(base))
        return amd_compute(&selector->builder, is_signed ? AMD_S_BFE_I32 : AMD_S_BFE_U32, base,
                           amd_constant(size << 16 | offset % 32));
    return amd_compute(&selector->builder, is_signed ? AMD_V_BFE_I32 : AMD_V_BFE_U32, base,
                       amd_constant(offset), amd_constant(size));
}

_Noreturn static void refuse(AmdSelector *selector, const IrValue *value)
{
    machine_fail(selector->machine, VKREFIT_UNSUPPORTED, "%s at %u bits", ir_op_name(value->op),
                 value->type->bit_size);
}

/* ---- Floats ---- */

/* The transcendental unit takes a 32-bit denormal for zero in any mode, so such an operand is scaled up
 * first. */
static MachineOperand compute_scaled(AmdSelector *selector, AmdOpcode opcode, MachineOperand source)
{
    enum { NEGATIVE_DENORMAL = 1 << 4, SCALE = 24 };
    MachineBuilder *builder = &selector->builder;
    MachineOperand negative = source, zero = amd_constant(0);
    negative.modifiers = AMD_NEGATE | AMD_ABSOLUTE;
    MachineOperand is_denormal =
        amd_compute(builder, AMD_V_CMP_CLASS_F32, negative, amd_constant(NEGATIVE_DENORMAL));
    MachineOperand scale = amd_compute(builder, AMD_V_CNDMASK_B32, zero, amd_constant(SCALE), is_denormal);
    MachineOperand result =
        amd_compute(builder, opcode, amd_compute(builder, AMD_V_LDEXP_F32, source, scale));
    bool is_logarithm = opcode == AMD_V_LOG_F32;
    uint32_t amends = is_logarithm              ? ir_float_to_bits(-SCALE, 32)
                      : opcode == AMD_V_RCP_F32 ? SCALE
                      : opcode == AMD_V_RSQ_F32 ? SCALE / 2
                                                : (uint32_t)(-SCALE / 2);
    return amd_compute(builder, is_logarithm ? AMD_V_ADD_F32 : AMD_V_LDEXP_F32, result,
                       amd_compute(builder, AMD_V_CNDMASK_B32, zero, amd_constant(amends), is_denormal));
}

/* The operation `op`, as a step of computing `value`. */
static MachineOperand float_step_list(AmdSelector *selector, const IrValue *value, IrOp op,
                                      const MachineOperand *operands, unsigned count)
{
    enum { ONLY_NUMBERS = IR_FREEDOM_NINF | IR_FREEDOM_NNAN };
    AmdOpcode opcode = amd_vector_opcode(op, value->type->bit_size);
    if (!opcode)
        refuse(selector, value);
    bool loses_denormals = op == IR_FRCP || op == IR_FRSQ || op == IR_FSQRT || op == IR_FLOG2;
    if (loses_denormals && value->type->bit_size == 32 &&
        amd_float_mode(&selector->program->launch, AMD_F32).keeps_denormals)
        return compute_scaled(selector, opcode, operands[0]);
    MachineOperand result = amd_float_list(selector, opcode, operands, count);
    if (!(value->freedoms & IR_FREEDOM_NSZ))
        amd_details(selector->builder.block->last)->marks |= AMD_KEEPS_SIGNED_ZERO;
    if ((value->freedoms & ONLY_NUMBERS) != ONLY_NUMBERS)
        amd_details(selector->builder.block->last)->marks |= AMD_KEEPS_SPECIALS;
    return result;
}

#define float_step(selector, value, op, ...) float_step_list(selector, value, op, AMD_OPERANDS(__VA_ARGS__))

static MachineOperand float_constant(const IrValue *value, double number)
{
    return machine_constant(ir_float_to_bits(number, value->type->bit_size),
                            value->type->bit_size == 64 ? 2 : 1);
}

static MachineOperand negated(MachineOperand operand)
{
    operand.modifiers ^= AMD_NEGATE;
    return operand;
}

/* For the readers that take no modifiers. */
static MachineOperand apply_modifiers(AmdSelector *selector, const IrValue *value)
{
    unsigned bit_size = value->type->bit_size;
    MachineOperand source = amd_get_float(selector, value);
    if (bit_size == 64 || ir_float_mode(selector->lowering->shader, bit_size) & IR_FLOAT_FLUSH_DENORMALS)
        return float_step(selector, value, IR_FMUL, float_constant(value, 1), source);
    return amd_without_modifiers(selector, source, bit_size);
}

/* Rules lower division, powers and interpolation first, unless their options are switched off. */
static MachineOperand select_float(AmdSelector *selector, const IrValue *value)
{
    MachineOperand sources[3] = {0};
    for (unsigned i = 0; i < value->operand_count; i++)
        sources[i] = amd_get_float(selector, ir_operand(value, i));
    MachineOperand a = sources[0], b = sources[1], step;
    switch (value->op) {
    case IR_FNEG:
    case IR_FABS: return apply_modifiers(selector, value);
    case IR_FSUB: return float_step(selector, value, IR_FADD, a, negated(b));
    case IR_FDIV: return float_step(selector, value, IR_FMUL, a, float_step(selector, value, IR_FRCP, b));
    case IR_FSAT:
        step = amd_compute(&selector->builder, amd_vector_opcode(IR_NMAX, value->type->bit_size), a, a);
        amd_fields(selector->builder.block->last)->clamp = true;
        return selector->program->chip->has_scalar_floats && !amd_is_vector(a)
                   ? amd_as_uniform(selector, step)
                   : step;
    case IR_FLRP:
        step = float_step(selector, value, IR_FFMA, negated(a), sources[2], a);
        return float_step(selector, value, IR_FFMA, b, sources[2], step);
    case IR_FPOW:
        step = float_step(selector, value, IR_FMUL, b, float_step(selector, value, IR_FLOG2, a));
        return float_step(selector, value, IR_FEXP2, step);
    case IR_FSIN: /* the chip's angles are in turns */
    case IR_FCOS:
        return float_step(selector, value, value->op,
                          float_step(selector, value, IR_FMUL, float_constant(value, 0.5 * M_1_PI), a));
    default: return float_step_list(selector, value, value->op, sources, value->operand_count);
    }
}

/* ---- Conversions ---- */

static MachineOperand convert_float(AmdSelector *selector, MachineOperand source, unsigned from, unsigned to)
{
    if (from != 32 && from != to)
        source = amd_float(selector, from == 16 ? AMD_V_CVT_F32_F16 : AMD_V_CVT_F32_F64, source);
    if (to != 32 && from != to)
        source = amd_float(selector, to == 16 ? AMD_V_CVT_F16_F32 : AMD_V_CVT_F64_F32, source);
    return source;
}

static MachineOperand select_conversion(AmdSelector *selector, const IrValue *value)
{
    const IrValue *operand = ir_operand(value, 0);
    unsigned from = operand->type->bit_size, to = value->type->bit_size;
    bool is_signed = value->op == IR_F2I || value->op == IR_I2F || value->op == IR_I2I;
    MachineOperand source = amd_get_float(selector, operand);
    if (value->op == IR_F2F)
        return from == to ? amd_get(selector, operand) : convert_float(selector, source, from, to);
    if (value->op == IR_F2I || value->op == IR_F2U) {
        if (from == 64)
            return amd_float(selector, is_signed ? AMD_V_CVT_I32_F64 : AMD_V_CVT_U32_F64, source);
        return amd_float(selector, is_signed ? AMD_V_CVT_I32_F32 : AMD_V_CVT_U32_F32,
                         convert_float(selector, source, from, 32));
    }
    if (from > to && (value->op == IR_I2I || value->op == IR_U2U))
        return source;
    source = amd_bit_field(selector, source, 0, from, is_signed);
    if (value->op == IR_I2I || value->op == IR_U2U)
        return source;
    if (to == 64)
        return amd_float(selector, is_signed ? AMD_V_CVT_F64_I32 : AMD_V_CVT_F64_U32, source);
    return convert_float(
        selector, amd_float(selector, is_signed ? AMD_V_CVT_F32_I32 : AMD_V_CVT_F32_U32, source), 32, to);
}

/* ---- Integers ---- */

static bool is_below(AmdSelector *selector, const IrValue *value, uint32_t limit)
{
    return ir_value_facts(&selector->facts, value).high < limit;
}

/* The chip takes a field's size modulo 32, where SPIR-V allows 32 itself. */
static MachineOperand allow_whole_field(AmdSelector *selector, const IrValue *size, MachineOperand field,
                                        MachineOperand whole)
{
    if (is_below(selector, size, 32))
        return field;
    MachineOperand is_whole =
        amd_compute(&selector->builder, AMD_V_CMP_LE_U32, amd_constant(32), amd_get(selector, size));
    return amd_compute(&selector->builder, AMD_V_CNDMASK_B32, field, whole, is_whole);
}

static MachineOperand select_extraction(AmdSelector *selector, const IrValue *value,
                                        const MachineOperand *sources)
{
    bool is_signed = value->op == IR_IBFE;
    if (sources[1].kind == MACHINE_OPERAND_CONSTANT && sources[2].kind == MACHINE_OPERAND_CONSTANT)
        return amd_bit_field(selector, sources[0], sources[1].bits, sources[2].bits, is_signed);
    MachineOperand field =
        amd_compute_list(&selector->builder, is_signed ? AMD_V_BFE_I32 : AMD_V_BFE_U32, sources, 3);
    return allow_whole_field(selector, ir_operand(value, 2), field, sources[0]);
}

static MachineOperand select_insertion(AmdSelector *selector, const IrValue *value,
                                       const MachineOperand *sources)
{
    MachineOperand base = sources[0], offset = sources[2], size = sources[3], mask, field = sources[1];
    if (offset.kind == MACHINE_OPERAND_CONSTANT && size.kind == MACHINE_OPERAND_CONSTANT)
        mask = amd_constant(((1U << size.bits % 32) - 1) << offset.bits % 32);
    else
        mask = amd_integer(selector, AMD_V_BFM_B32, size, offset);
    if (!amd_is_constant(offset, 0))
        field = amd_integer(selector, AMD_V_LSHLREV_B32, offset, field);

    MachineOperand result;
    if (amd_is_vector(base) || amd_is_vector(field) || amd_is_vector(mask)) {
        result = amd_compute(&selector->builder, AMD_V_BFI_B32, mask, field, base);
    } else {
        MachineOperand rest = amd_compute(&selector->builder, AMD_S_ANDN2_B32, base, mask);
        result = amd_integer(selector, AMD_V_OR_B32, rest, amd_integer(selector, AMD_V_AND_B32, field, mask));
    }
    return allow_whole_field(selector, ir_operand(value, 3), result, sources[1]);
}

/* The chip counts from the top, and gives -1 if there is no bit. */
static MachineOperand select_highest_bit(AmdSelector *selector, AmdOpcode count, MachineOperand source)
{
    MachineOperand position =
        amd_integer(selector, AMD_V_XOR_B32, amd_constant(31), amd_integer(selector, count, source));
    return amd_integer(selector, AMD_V_MAX_I32, amd_constant(-1), position);
}

static MachineOperand select_short_multiply(AmdSelector *selector, const IrValue *value, MachineOperand a,
                                            MachineOperand b)
{
    bool is_signed = value->op == IR_IMUL24;
    if (value->op == IR_UMUL16) {
        a = amd_bit_field(selector, a, 0, 16, false);
        b = amd_bit_field(selector, b, 0, 16, false);
    }
    return amd_compute(&selector->builder, is_signed ? AMD_V_MUL_I32_I24 : AMD_V_MUL_U32_U24, a, b);
}

/* A full multiplication takes four times as long as one of 24 bits, or as a shift with an addition. */
static MachineOperand select_multiply(AmdSelector *selector, const IrValue *value, MachineOperand a,
                                      MachineOperand b)
{
    if (!amd_is_vector(a) && !amd_is_vector(b))
        return amd_compute(&selector->builder, AMD_S_MUL_I32, a, b);
    if (is_below(selector, ir_operand(value, 0), 1 << 24) &&
        is_below(selector, ir_operand(value, 1), 1 << 24))
        return amd_compute(&selector->builder, AMD_V_MUL_U32_U24, a, b);
    if (b.kind == MACHINE_OPERAND_CONSTANT && __builtin_popcountll(b.bits) == 2 && b.bits & 1)
        return amd_compute(&selector->builder, AMD_V_LSHL_ADD_U32, a,
                           amd_constant(__builtin_ctzll(b.bits - 1)), a);
    return amd_compute(&selector->builder, AMD_V_MUL_LO_U32, a, b);
}

/* The chip looks at its low five bits only, so a mask for those is not needed. */
static MachineOperand shift_count(AmdSelector *selector, const IrValue *shift)
{
    const IrValue *count = ir_operand(shift, 1);
    bool is_masked = count->op == IR_IAND && ir_operand(count, 1)->op == IR_CONSTANT &&
                     !(~ir_operand(count, 1)->bits & 31);
    return amd_get(selector, is_masked ? ir_operand(count, 0) : count);
}

static MachineOperand select_integer(AmdSelector *selector, const IrValue *value)
{
    MachineBuilder *builder = &selector->builder;
    MachineOperand sources[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < value->operand_count; i++)
        sources[i] = amd_get(selector, ir_operand(value, i));
    MachineOperand a = sources[0], b = sources[1], result;
    if (value->type->bit_size == 16 && amd_select_short(selector, value, &result))
        return result;
    switch (value->op) {
    case IR_INEG: return amd_integer(selector, AMD_V_SUB_NC_U32, amd_constant(0), a);
    case IR_IABS:
        if (!amd_is_vector(a))
            return amd_compute(builder, AMD_S_ABS_I32, a);
        return amd_compute(builder, AMD_V_MAX_I32, a,
                           amd_compute(builder, AMD_V_SUB_NC_U32, amd_constant(0), a));
    case IR_ISHL: return amd_integer(selector, AMD_V_LSHLREV_B32, shift_count(selector, value), a);
    case IR_ISHR: return amd_integer(selector, AMD_V_ASHRREV_I32, shift_count(selector, value), a);
    case IR_USHR: return amd_integer(selector, AMD_V_LSHRREV_B32, shift_count(selector, value), a);
    case IR_UBFE:
    case IR_IBFE: return select_extraction(selector, value, sources);
    case IR_BFI: return select_insertion(selector, value, sources);
    case IR_BIT_COUNT:
        if (!amd_is_vector(a))
            return amd_compute(builder, AMD_S_BCNT1_I32_B32, a);
        return amd_compute(builder, AMD_V_BCNT_U32_B32, a, amd_constant(0));
    case IR_UFIND_MSB: return select_highest_bit(selector, AMD_V_FFBH_U32, a);
    case IR_IFIND_MSB: return select_highest_bit(selector, AMD_V_FFBH_I32, a);
    case IR_IMAD_SHIFT:
        b = amd_integer(selector, AMD_V_AND_B32, amd_constant(0xffff0000), b);
        return amd_integer(selector, AMD_V_ADD_NC_U32, amd_integer(selector, AMD_V_MUL_LO_U32, a, b),
                           sources[2]);
    case IR_IMUL: return select_multiply(selector, value, a, b);
    case IR_UMUL16:
    case IR_UMUL24:
    case IR_IMUL24: return select_short_multiply(selector, value, a, b);
    default: break;
    }
    AmdOpcode opcode = amd_vector_opcode(value->op, MAX(value->type->bit_size, 32));
    if (!opcode)
        refuse(selector, value);
    return amd_integer_list(selector, opcode, sources, value->operand_count);
}

static MachineOperand select_value(AmdSelector *selector, const IrValue *value)
{
    MachineOperand words[2];
    switch (value->op) {
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT: return amd_get(selector, ir_operand(value, 0));
    case IR_LOW32:
    case IR_HIGH32:
        amd_split(selector, amd_get(selector, ir_operand(value, 0)), words);
        return words[value->op == IR_HIGH32];
    case IR_PACK64:
        words[0] = amd_get(selector, ir_operand(value, 0));
        words[1] = amd_get(selector, ir_operand(value, 1));
        return amd_collect(
            selector, amd_is_vector(words[0]) || amd_is_vector(words[1]) ? AMD_VECTOR_FILE : AMD_SCALAR_FILE,
            words, 2);
    default:
        if (ir_op_is_conversion(value->op))
            return select_conversion(selector, value);
        return value->type->kind == IR_TYPE_FLOAT ? select_float(selector, value)
                                                  : select_integer(selector, value);
    }
}

void amd_select_arithmetic(AmdSelector *selector, const IrValue *value)
{
    MachineOperand *result = &selector->values[value->index].operand;
    *result = select_value(selector, value);
    if ((value->op == IR_F2I || value->op == IR_F2U) && !lower_is_divergent(selector->lowering, value))
        *result = amd_as_uniform(selector, *result);
}
