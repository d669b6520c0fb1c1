/* The core instructions on vectors and matrices, and other arithmetic that the IR leaves opaque. */
#include "backend/lower/translate.h"

#include <math.h>
#include <string.h>

IrValue *translate_multiply_add(Translator *translator, IrValue *a, IrValue *b, IrValue *c)
{
    IrBuilder *builder = translator->builder;
    if (translator->lowering->options.has_fma &&
        (builder->flags & (IR_FLAG_PINNED | IR_FLAG_NO_CONTRACTION) ||
         !(builder->freedoms & IR_FREEDOM_CONTRACT)))
        return emit(builder, IR_FFMA, a, b, c);
    return emit(builder, IR_FADD, emit(builder, IR_FMUL, a, b), c);
}

static IrValue *strided_dot(Translator *translator, IrValue *const *a, unsigned stride, IrValue *const *b,
                            unsigned count)
{
    /* From the end: a position's last coordinate is often 1, which then saves the one lone multiplication. */
    IrValue *sum = emit(translator->builder, IR_FMUL, a[(count - 1) * stride], b[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = translate_multiply_add(translator, a[i * stride], b[i], sum);
    return sum;
}

IrValue *translate_dot(Translator *translator, IrValue *const *a, IrValue *const *b, unsigned count)
{
    if (translator->lowering->options.has_fma)
        return strided_dot(translator, a, 1, b, count);
    /* Mesa then puts the sum first, which decides the product that stays alone. */
    IrBuilder *builder = translator->builder;
    IrValue *sum = emit(builder, IR_FMUL, a[count - 1], b[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = emit(builder, IR_FADD, sum, emit(builder, IR_FMUL, a[i], b[i]));
    return sum;
}

/* The determinant of the rows and columns in two masks, by expanding the first column. */
static IrValue *minor_of(IrBuilder *builder, IrValue *const *matrix, unsigned size, unsigned columns,
                         unsigned rows)
{
    IrValue *const *column = matrix + size * __builtin_ctz(columns);
    unsigned other_columns = columns & (columns - 1);
    if (!other_columns)
        return column[__builtin_ctz(rows)];
    IrValue *sum = NULL;
    for (unsigned row = 0, position = 0; row < size; row++) {
        if (!(rows >> row & 1))
            continue;
        IrValue *term = emit(builder, IR_FMUL, column[row],
                             minor_of(builder, matrix, size, other_columns, rows ^ 1U << row));
        sum = sum ? emit(builder, position % 2 ? IR_FSUB : IR_FADD, sum, term) : term;
        position++;
    }
    return sum;
}

IrValue *translate_determinant(IrBuilder *builder, IrValue *const *matrix, unsigned size)
{
    return minor_of(builder, matrix, size, (1U << size) - 1, (1U << size) - 1);
}

void translate_inverse(IrBuilder *builder, IrValue *const *matrix, unsigned size, IrValue **result)
{
    unsigned all = (1U << size) - 1;
    IrValue *scale = emit(builder, IR_FRCP, translate_determinant(builder, matrix, size));
    for (unsigned column = 0; column < size; column++) {
        for (unsigned row = 0; row < size; row++) {
            IrValue *minor = minor_of(builder, matrix, size, all ^ 1U << row, all ^ 1U << column);
            result[column * size + row] =
                emit(builder, IR_FMUL, (row + column) % 2 ? emit(builder, IR_FNEG, minor) : minor, scale);
        }
    }
}

static bool translate_matrix(Translator *translator, SpvOp opcode, IrValue **result)
{
    if (opcode != SpvOpTranspose && (opcode < SpvOpVectorTimesScalar || opcode > SpvOpDot))
        return false;
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    const IrType *left = ir_operand(instruction, 0)->type;
    IrValue **a = translate_operand(translator, 0),
            **b = translate_operand(translator, instruction->operand_count - 1);
    unsigned width = left->length, height = left->element->scalar_count;
    for (unsigned i = 0; i < instruction->type->scalar_count; i++) {
        switch (opcode) {
        case SpvOpTranspose: result[i] = a[i % width * height + i / width]; break;
        case SpvOpDot:
        case SpvOpVectorTimesMatrix: result[i] = translate_dot(translator, a, b + i * width, width); break;
        case SpvOpMatrixTimesVector:
        case SpvOpMatrixTimesMatrix:
            result[i] = strided_dot(translator, a + i % height, height, b + i / height * width, width);
            break;
        case SpvOpOuterProduct: result[i] = emit(builder, IR_FMUL, a[i % width], b[i / width]); break;
        default: result[i] = emit(builder, IR_FMUL, a[i], b[0]); break;
        }
    }
    return true;
}

static const IrType *lane_type(Translator *translator, const IrType *type)
{
    return translate_scalar_type(translator, type->lanes > 1 ? type->element : type);
}

/* Joins or splits the bits of integers. */
static IrValue *gather_bits(IrBuilder *builder, IrValue *const *parts, unsigned part_size, unsigned first,
                            unsigned size)
{
    IrValue *part = emit_to_bits(builder, parts[first / part_size]);
    if (size == 64 && part_size < 64)
        return emit(builder, IR_PACK64, gather_bits(builder, parts, part_size, first, 32),
                    gather_bits(builder, parts, part_size, first + 32, 32));
    if (part_size == 64 && size < 64) {
        part = emit(builder, first % 64 < 32 ? IR_LOW32 : IR_HIGH32, part);
        part_size = 32;
    }
    if (size <= part_size)
        return emit_convert(builder, IR_U2U, size, emit_int(builder, IR_USHR, part, first % part_size));
    IrValue *joined = emit_convert(builder, IR_U2U, size, part);
    for (unsigned bit = part_size; bit < size; bit += part_size) {
        part = emit_convert(builder, IR_U2U, size, emit_to_bits(builder, parts[(first + bit) / part_size]));
        joined = emit(builder, IR_IOR, joined, emit_int(builder, IR_ISHL, part, bit));
    }
    return joined;
}

void translate_bitcast(Translator *translator, IrValue **result)
{
    const IrType *type = translator->instruction->type, *lane = lane_type(translator, type);
    IrValue **parts = translate_operand(translator, 0);
    for (unsigned i = 0; i < type->scalar_count; i++) {
        IrValue *bits = gather_bits(translator->builder, parts, parts[0]->type->bit_size, i * lane->bit_size,
                                    lane->bit_size);
        result[i] = emit_from_bits(translator->builder, bits, lane);
    }
}

/* Converts as the chip does, then steps to the neighbour if that went the wrong way. */
static IrValue *convert_directed(IrBuilder *builder, IrValue *x, unsigned bit_size, SpvFPRoundingMode mode)
{
    IrBuilder exact = emit_exactly(*builder);
    IrValue *nearest = emit_convert(&exact, IR_F2F, bit_size, x);
    if (bit_size >= x->type->bit_size)
        return nearest;
    if (mode == SpvFPRoundingModeRTE && ir_float_mode(builder->shader, bit_size) & IR_FLOAT_ROUND_TO_ZERO)
        ir_unsupported(builder->shader,
                       "a conversion that rounds to nearest in a shader that rounds toward zero");
    if (mode == SpvFPRoundingModeRTE)
        return nearest;
    IrValue *back = emit_convert(&exact, IR_F2F, x->type->bit_size, nearest);
    IrValue *bits = emit_to_bits(&exact, nearest);
    IrValue *has_grown = emit(&exact, IR_FLT, emit(&exact, IR_FABS, x), emit(&exact, IR_FABS, back));
    IrValue *is_wrong = has_grown;
    if (mode != SpvFPRoundingModeRTZ)
        is_wrong =
            mode == SpvFPRoundingModeRTP ? emit(&exact, IR_FLT, back, x) : emit(&exact, IR_FLT, x, back);
    IrValue *neighbour = emit(&exact, IR_BCSEL, has_grown, emit_int(&exact, IR_IADD, bits, -1),
                              emit_int(&exact, IR_IADD, bits, 1));
    return emit_from_bits(&exact, emit(&exact, IR_BCSEL, is_wrong, neighbour, bits), nearest->type);
}

static IrValue *quantize_to_half(IrBuilder *builder, IrValue *x)
{
    IrBuilder exact = emit_exactly(*builder);
    IrValue *rounded = emit_convert(&exact, IR_F2F, 32, emit_convert(&exact, IR_F2F, 16, x));
    IrValue *zero =
        emit_from_bits(&exact, emit_int(&exact, IR_IAND, emit_to_bits(&exact, x), 1U << 31), x->type);
    return emit(&exact, IR_BCSEL, emit_float(&exact, IR_FLT, emit(&exact, IR_FABS, x), 0x1p-14), zero,
                rounded);
}

IrValue *translate_derivative(IrBuilder *builder, IrValue *value, unsigned axis, bool is_fine)
{
    IrValue *wide = emit_convert(builder, IR_F2F, 32, value);
    IrValue *slope = lower_build(builder, LOWER_DERIVATIVE, wide->type,
                                 (LowerArguments){.operands = {wide}, .literals = {axis, is_fine}});
    return emit_convert(builder, IR_F2F, value->type->bit_size, slope);
}

/* The opcodes run x, y, width; plain, fine, coarse. */
static IrValue *derivative(IrBuilder *builder, SpvOp opcode, IrValue *x)
{
    unsigned kind = (opcode - SpvOpDPdx) % 3;
    bool is_fine = (opcode - SpvOpDPdx) / 3 == 1;
    if (kind < 2)
        return translate_derivative(builder, x, kind, is_fine);
    return emit(builder, IR_FADD, emit(builder, IR_FABS, translate_derivative(builder, x, 0, is_fine)),
                emit(builder, IR_FABS, translate_derivative(builder, x, 1, is_fine)));
}

static IrValue *less_or_greater(IrBuilder *builder, IrValue *a, IrValue *b)
{
    if (b->op == IR_CONSTANT && !b->bits)
        return emit(builder, IR_FLT, b, emit(builder, IR_FABS, a));
    return emit(builder, IR_IOR, emit(builder, IR_FLT, a, b), emit(builder, IR_FLT, b, a));
}

/* Unlike GLSL's, it must round once. No rule takes it apart without the freedom to contract. */
static IrValue *fused_multiply_add(Translator *translator, IrValue *const *x)
{
    IrBuilder fused = *translator->builder;
    fused.freedoms &= ~IR_FREEDOM_CONTRACT;
    if (translator->lowering->options.has_fma || fused.flags & IR_FLAG_RELAXED)
        return ir_arithmetic(&fused, IR_FFMA, x[0], x[1], x[2]);
    return lower_emulate_fma(&fused, x[0], x[1], x[2]);
}

/* One lane of an instruction that works lane by lane. */
static IrValue *translate_lane(Translator *translator, SpvOp opcode, IrValue *const *x)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    unsigned bit_size = instruction->type->bit_size;
    switch (opcode) {
    case SpvOpFmaKHR: return fused_multiply_add(translator, x);
    case SpvOpFOrdNotEqual: return less_or_greater(builder, x[0], x[1]);
    case SpvOpFUnordEqual: return emit(builder, IR_INOT, less_or_greater(builder, x[0], x[1]));
    case SpvOpIsInf:
        builder->freedoms = 0;
        return emit_float(builder, IR_FEQ, emit(builder, IR_FABS, x[0]), INFINITY);
    case SpvOpUConvert: return emit_convert(builder, IR_U2U, bit_size, x[0]);
    case SpvOpSConvert: return emit_convert(builder, IR_I2I, bit_size, x[0]);
    case SpvOpFConvert:
        return convert_directed(builder, x[0], bit_size,
                                ir_decoration_literal(instruction->annotations, IR_NO_MEMBER,
                                                      SpvDecorationFPRoundingMode, SpvFPRoundingModeRTE));
    case SpvOpQuantizeToF16: return quantize_to_half(builder, x[0]);
    case SpvOpBitCount: return emit_convert(builder, IR_U2U, bit_size, emit(builder, IR_BIT_COUNT, x[0]));
    case SpvOpBitReverse: return emit(builder, IR_BIT_REVERSE, x[0]);
    case SpvOpBitFieldInsert:
        return emit(builder, IR_BFI, x[0], x[1], emit_convert(builder, IR_U2U, 32, x[2]),
                    emit_convert(builder, IR_U2U, 32, x[3]));
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return emit(builder, opcode == SpvOpBitFieldSExtract ? IR_IBFE : IR_UBFE, x[0],
                    emit_convert(builder, IR_U2U, 32, x[1]), emit_convert(builder, IR_U2U, 32, x[2]));
    default: return derivative(builder, opcode, x[0]);
    }
}

static bool works_by_lane(SpvOp opcode)
{
    return opcode == SpvOpFmaKHR || opcode == SpvOpFOrdNotEqual || opcode == SpvOpFUnordEqual ||
           opcode == SpvOpIsInf || (opcode >= SpvOpUConvert && opcode <= SpvOpQuantizeToF16) ||
           (opcode >= SpvOpBitFieldInsert && opcode <= SpvOpBitCount) ||
           (opcode >= SpvOpDPdx && opcode <= SpvOpFwidthCoarse);
}

void translate_lane_operands(Translator *translator, unsigned lane, IrValue **operands)
{
    const IrValue *instruction = translator->instruction;
    for (uint32_t i = 0; i < MIN(instruction->operand_count, IR_MAX_ARITHMETIC_OPERANDS); i++) {
        IrValue *operand = ir_operand(instruction, i);
        if (operand->type->lanes)
            operands[i] = operand->type->lanes == 1 ? operand : translate_scalars(translator, operand)[lane];
    }
}

/* The results are a struct of low parts and high parts. */
static void extended_arithmetic(Translator *translator, SpvOp opcode, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    unsigned lanes = translator->instruction->type->scalar_count / 2;
    IrValue **a = translate_operand(translator, 0), **b = translate_operand(translator, 1);
    for (unsigned i = 0; i < lanes; i++) {
        if (opcode == SpvOpUMulExtended || opcode == SpvOpSMulExtended) {
            result[i] = emit(builder, IR_IMUL, a[i], b[i]);
            result[lanes + i] =
                emit(builder, opcode == SpvOpUMulExtended ? IR_UMUL_HIGH : IR_IMUL_HIGH, a[i], b[i]);
            continue;
        }
        bool is_sum = opcode == SpvOpIAddCarry;
        result[i] = emit(builder, is_sum ? IR_IADD : IR_ISUB, a[i], b[i]);
        IrValue *carry = emit_bool_to_word(builder, emit(builder, IR_ULT, is_sum ? result[i] : a[i], b[i]));
        result[lanes + i] = emit_convert(builder, IR_U2U, a[i]->type->bit_size, carry);
    }
}

static IrValue *add_saturating(IrBuilder *builder, IrValue *a, IrValue *b, bool is_signed)
{
    IrValue *sum = emit(builder, IR_IADD, a, b);
    unsigned bit_size = sum->type->bit_size;
    if (!is_signed)
        return emit(builder, IR_BCSEL, emit(builder, IR_ULT, sum, a),
                    ir_constant(builder->shader, a->type, -1), sum);
    IrValue *changed = emit(builder, IR_IAND, emit(builder, IR_IXOR, sum, a), emit(builder, IR_IXOR, sum, b));
    IrValue *bound = emit_int(builder, IR_IXOR, emit_int(builder, IR_ISHR, a, bit_size - 1),
                              lower_identity(IR_IMIN, bit_size));
    return emit(builder, IR_BCSEL, emit_int(builder, IR_ILT, changed, 0), bound, sum);
}

/* The opcodes run signed, unsigned, mixed; then the same with a saturating accumulator. */
static IrValue *integer_dot(Translator *translator, SpvOp opcode)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    unsigned signs = (opcode - SpvOpSDot) % 3, lanes = ir_operand(instruction, 0)->type->lanes;
    IrValue *sum = ir_zero(builder->shader, instruction->type);
    bool is_native =
        translator->lowering->options.has_packed_dot && lanes == 1 && signs && sum->type->bit_size == 32;
    if (is_native)
        sum = emit(builder, signs == 1 ? IR_UDOT_4X8 : IR_SUDOT_4X8, translate_operand(translator, 0)[0],
                   translate_operand(translator, 1)[0]);
    for (unsigned lane = 0; !is_native && lane < (lanes == 1 ? 4 : lanes); lane++) {
        IrValue *factors[2];
        for (unsigned i = 0; i < 2; i++) {
            bool is_signed = signs == 0 || (signs == 2 && i == 0);
            IrValue *factor = translate_operand(translator, i)[lanes == 1 ? 0 : lane];
            if (lanes == 1)
                factor = emit(builder, is_signed ? IR_IBFE : IR_UBFE, factor, emit_word(builder, 8 * lane),
                              emit_word(builder, 8));
            factors[i] = emit_convert(builder, is_signed ? IR_I2I : IR_U2U, sum->type->bit_size, factor);
        }
        sum = emit(builder, IR_IADD, sum, emit(builder, IR_IMUL, factors[0], factors[1]));
    }
    return opcode >= SpvOpSDotAccSat ? add_saturating(builder, sum, ir_operand(instruction, 2), signs != 1)
                                     : sum;
}

/* Order and precision are the implementation's. */
static IrValue *mixed_dot(Translator *translator)
{
    IrBuilder loose = *translator->builder;
    loose.freedoms |= IR_FREEDOM_CONTRACT;
    IrValue **a = translate_operand(translator, 0), **b = translate_operand(translator, 1);
    IrValue *sum = ir_operand(translator->instruction, 2);
    for (unsigned i = 0; i < ir_operand(translator->instruction, 0)->type->lanes; i++) {
        IrValue *factor = emit_convert(&loose, IR_F2F, sum->type->bit_size, a[i]);
        sum = emit(&loose, IR_FFMA, factor, emit_convert(&loose, IR_F2F, sum->type->bit_size, b[i]), sum);
    }
    return sum;
}

/* All readers must see one value, which an undefined one does not promise. */
static void freeze(Translator *translator, IrValue **result)
{
    IrValue **scalars = translate_operand(translator, 0);
    for (uint32_t i = 0; i < translator->instruction->type->scalar_count; i++)
        result[i] =
            scalars[i]->op == IR_UNDEFINED ? ir_zero(translator->shader, scalars[i]->type) : scalars[i];
}

static IrValue *combine_lanes(Translator *translator, IrOp op)
{
    IrValue **lanes = translate_operand(translator, 0), *result = lanes[0];
    for (unsigned i = 1; i < ir_operand(translator->instruction, 0)->type->lanes; i++)
        result = emit(translator->builder, op, result, lanes[i]);
    return result;
}

static void index_vector(Translator *translator, bool inserts, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    IrValue **lanes = translate_operand(translator, 0), *index = ir_operand(instruction, inserts ? 2 : 1);
    for (unsigned i = 0; i < ir_operand(instruction, 0)->type->lanes; i++) {
        IrValue *is_chosen = emit_int(builder, IR_IEQ, index, i);
        if (inserts)
            result[i] = emit(builder, IR_BCSEL, is_chosen, ir_operand(instruction, 1), lanes[i]);
        else
            result[0] = i ? emit(builder, IR_BCSEL, is_chosen, lanes[i], result[0]) : lanes[0];
    }
}

bool translate_algebra(Translator *translator, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    uint32_t count = instruction->type->scalar_count;
    if (works_by_lane(opcode)) {
        for (unsigned lane = 0; lane < count; lane++) {
            IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
            translate_lane_operands(translator, lane, operands);
            result[lane] = translate_lane(translator, opcode, operands);
        }
    } else if (opcode == SpvOpSelect) {
        IrValue **a = translate_operand(translator, 1), **b = translate_operand(translator, 2);
        for (uint32_t i = 0; i < count; i++)
            result[i] = emit(translator->builder, IR_BCSEL, ir_operand(instruction, 0), a[i], b[i]);
    } else if (opcode == SpvOpCopyLogical) {
        memcpy(result, translate_operand(translator, 0), count * sizeof *result);
    } else if (opcode == SpvOpBitcast) {
        translate_bitcast(translator, result);
    } else if (opcode == SpvOpAny || opcode == SpvOpAll) {
        result[0] = combine_lanes(translator, opcode == SpvOpAny ? IR_IOR : IR_IAND);
    } else if (opcode == SpvOpVectorExtractDynamic || opcode == SpvOpVectorInsertDynamic) {
        index_vector(translator, opcode == SpvOpVectorInsertDynamic, result);
    } else if (opcode >= SpvOpIAddCarry && opcode <= SpvOpSMulExtended) {
        extended_arithmetic(translator, opcode, result);
    } else if (opcode >= SpvOpSDot && opcode <= SpvOpSUDotAccSat) {
        result[0] = integer_dot(translator, opcode);
    } else if (opcode >= SpvOpFDot2MixAcc32VALVE && opcode <= SpvOpFDot4MixAcc32VALVE) {
        result[0] = mixed_dot(translator);
    } else if (opcode == SpvOpFreezeKHR) {
        freeze(translator, result);
    } else {
        return translate_matrix(translator, opcode, result);
    }
    return true;
}
