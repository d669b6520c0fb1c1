/* The opaque core instructions that compute, as the SPIR-V specification defines them. */
#include "simulator/reference.h"

#include "ir/evaluate.h"

#include <string.h>

enum { MOST_SCALARS = 16 };

unsigned reference_numbers(Reference *reference, uint32_t index, Number *numbers)
{
    unsigned count = ir_operand(reference->instruction, index)->type->scalar_count;
    for (unsigned i = 0; i < count; i++)
        numbers[i] = number_operand(reference, index, i);
    return count;
}

/* The sum may be taken in any order. */
Number reference_dot(Reference *reference, const Number *a, const Number *b, unsigned count)
{
    Number forward = compute(reference, IR_FMUL, a[0], b[0]),
           backward = compute(reference, IR_FMUL, a[count - 1], b[count - 1]);
    for (unsigned i = 1; i < count; i++) {
        forward = compute(reference, IR_FADD, forward, compute(reference, IR_FMUL, a[i], b[i]));
        backward = compute(reference, IR_FADD, backward,
                           compute(reference, IR_FMUL, a[count - 1 - i], b[count - 1 - i]));
    }
    return forward.scalar.error > backward.scalar.error ? forward : backward;
}

/* A vector is one row on the left, and one column on the right. */
static void multiply_matrices(Reference *reference, unsigned inner)
{
    Number left[MOST_SCALARS] = {0}, right[MOST_SCALARS] = {0}, row[IR_MAX_LANES] = {0};
    unsigned rows = reference_numbers(reference, 0, left) / inner,
             columns = reference_numbers(reference, 1, right) / inner;
    for (unsigned r = 0; r < rows; r++) {
        for (unsigned k = 0; k < inner; k++)
            row[k] = left[k * rows + r];
        for (unsigned c = 0; c < columns; c++)
            reference_result(reference)[c * rows + r] =
                reference_dot(reference, row, &right[c * inner], inner).scalar;
    }
}

void reference_bitcast(Reference *reference)
{
    const IrType *type = reference->instruction->type;
    Number parts[IR_MAX_LANES] = {0};
    reference_numbers(reference, 0, parts);
    unsigned from = parts[0].size, to = type->kind == IR_TYPE_POINTER ? 64 : type->bit_size;
    for (unsigned i = 0; i < type->scalar_count; i++) {
        Scalar result = from == to ? parts[i].scalar : (Scalar){0};
        for (unsigned bit = 0; from != to && bit < to; bit += MIN(from, to)) {
            unsigned position = i * to + bit;
            Scalar part = world_resolve(reference->world, parts[position / from].scalar,
                                        to == 64 ? USE_ADDRESS : USE_BITS);
            result.bits |= (part.bits >> position % from & ir_mask(MIN(from, to))) << bit;
            /* Halves keep their bounds when they are packed or unpacked. */
            if (part.float_size == 16 && MIN(from, to) == 16)
                result.float_size = 16;
            else if (part.error > 0)
                part.error = INFINITY;
            result.error = MAX(result.error, part.error);
        }
        reference_result(reference)[i] = result;
    }
}

static Number as_word(Reference *reference, Number number)
{
    return convert(reference, IR_U2U, 32, number);
}

static Number round_directed(Reference *reference, Number x, unsigned size)
{
    Number near = convert(reference, IR_F2F, size, x);
    uint32_t mode = ir_decoration_literal(reference->instruction->annotations, IR_NO_MEMBER,
                                          SpvDecorationFPRoundingMode, 0);
    x = number_as_float(reference, x);
    if (mode != SpvFPRoundingModeRTZ || x.scalar.error > 0 || scalar_is_unknown(near.scalar) ||
        fabs(number_value(near)) < 0x1p-13)
        return near;
    return (Number){{.bits = near.scalar.bits - (fabs(number_value(near)) > fabs(number_value(x)))}, size};
}

static bool compute_member(Reference *reference, SpvOp opcode, unsigned member, Number *result)
{
    const IrValue *instruction = reference->instruction;
    Number x[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (uint32_t i = 0; i < MIN(instruction->operand_count, ARRAY_SIZE(x)); i++)
        x[i] = number_operand(reference, i, member);
    unsigned size = instruction->type->bit_size;
    switch (opcode) {
    case SpvOpVectorTimesScalar:
    case SpvOpMatrixTimesScalar: *result = compute(reference, IR_FMUL, x[0], x[1]); break;
    case SpvOpFOrdNotEqual: *result = compute(reference, IR_FNEU, x[0], x[1]); break;
    case SpvOpFUnordEqual: *result = compute(reference, IR_FEQ, x[0], x[1]); break;
    case SpvOpIsInf:
        *result =
            compute(reference, IR_FEQ, compute(reference, IR_FABS, x[0]), number_float(INFINITY, x[0].size));
        break;
    case SpvOpUConvert:
    case SpvOpConvertPtrToU: *result = convert(reference, IR_U2U, size, x[0]); break;
    case SpvOpConvertUToPtr: *result = convert(reference, IR_U2U, 64, x[0]); break;
    case SpvOpSConvert: *result = convert(reference, IR_I2I, size, x[0]); break;
    case SpvOpFConvert: *result = round_directed(reference, x[0], size); break;
    case SpvOpQuantizeToF16:
        *result = convert(reference, IR_F2F, 32, convert(reference, IR_F2F, 16, x[0]));
        break;
    case SpvOpBitCount:
        *result = convert(reference, IR_U2U, size, compute(reference, IR_BIT_COUNT, x[0]));
        break;
    case SpvOpBitReverse: *result = compute(reference, IR_BIT_REVERSE, x[0]); break;
    case SpvOpBitFieldInsert:
        *result = compute(reference, IR_BFI, x[0], x[1], as_word(reference, x[2]), as_word(reference, x[3]));
        break;
    case SpvOpBitFieldSExtract:
        *result = compute(reference, IR_IBFE, x[0], as_word(reference, x[1]), as_word(reference, x[2]));
        break;
    case SpvOpBitFieldUExtract:
        *result = compute(reference, IR_UBFE, x[0], as_word(reference, x[1]), as_word(reference, x[2]));
        break;
    case SpvOpSelect: *result = compute(reference, IR_BCSEL, x[0], x[1], x[2]); break;
    default: *result = x[0]; return opcode == SpvOpCopyLogical || opcode == SpvOpFreezeKHR;
    }
    return true;
}

static bool works_by_member(SpvOp opcode)
{
    return opcode == SpvOpCopyLogical || opcode == SpvOpFreezeKHR ||
           (opcode >= SpvOpConvertFToU && opcode <= SpvOpBitCount);
}

static void compute_extended(Reference *reference, SpvOp opcode)
{
    unsigned lanes = reference->instruction->type->scalar_count / 2;
    for (unsigned i = 0; i < lanes; i++) {
        Number a = number_operand(reference, 0, i), b = number_operand(reference, 1, i), low, high;
        if (opcode == SpvOpIAddCarry || opcode == SpvOpISubBorrow) {
            low = compute(reference, opcode == SpvOpIAddCarry ? IR_IADD : IR_ISUB, a, b);
            high = opcode == SpvOpIAddCarry ? compute(reference, IR_ULT, low, a)
                                            : compute(reference, IR_ULT, a, b);
        } else {
            low = compute(reference, IR_IMUL, a, b);
            high = compute(reference, opcode == SpvOpUMulExtended ? IR_UMUL_HIGH : IR_IMUL_HIGH, a, b);
        }
        reference_result(reference)[i] = low.scalar;
        reference_result(reference)[lanes + i] = high.scalar;
    }
}

static void index_vector(Reference *reference, bool inserts)
{
    Scalar *result = reference_result(reference), *vector = reference_operand(reference, 0);
    unsigned lanes = ir_operand(reference->instruction, 0)->type->lanes;
    int64_t index;
    bool is_known =
        reference_integer(reference, inserts ? 2 : 1, 0, USE_INDEX, &index) && (uint64_t)index < lanes;
    for (unsigned i = 0; i < (inserts ? lanes : 1); i++)
        result[i] = !is_known    ? UNKNOWN_SCALAR
                    : !inserts   ? vector[index]
                    : i == index ? *reference_operand(reference, 1)
                                 : vector[i];
}

static bool is_plain_number(Number number)
{
    double size = fabs(number_value(number));
    return number.scalar.error == 0 && size >= (number.size == 16 ? 0x1p-14 : 0x1p-126) && size < INFINITY;
}

/* Of exact operands, only one result is right. */
static Scalar fuse(Reference *reference, unsigned member)
{
    Number x[3];
    bool is_exact = true;
    for (unsigned i = 0; i < 3; i++) {
        x[i] = number_as_float(reference, number_operand(reference, i, member));
        is_exact &= is_plain_number(x[i]);
    }
    double a = number_value(x[0]), b = number_value(x[1]), c = number_value(x[2]);
    Number fused = number_float(x[0].size == 32 ? fmaf(a, b, c) : fma(a, b, c), x[0].size);
    return (is_exact && is_plain_number(fused) ? fused : compute(reference, IR_FFMA, x[0], x[1], x[2]))
        .scalar;
}

static Scalar mixed_dot(Reference *reference, unsigned length)
{
    Number a[IR_MAX_LANES], b[IR_MAX_LANES], sum = number_operand(reference, 2, 0);
    for (unsigned i = 0; i < length; i++) {
        a[i] = convert(reference, IR_F2F, sum.size, number_operand(reference, 0, i));
        b[i] = convert(reference, IR_F2F, sum.size, number_operand(reference, 1, i));
    }
    a[length] = sum;
    b[length] = number_float(1, sum.size);
    return reference_dot(reference, a, b, length + 1).scalar;
}

/* Of four bytes packed in a word. The opcodes run signed, unsigned, mixed. */
static Scalar packed_dot(Reference *reference, SpvOp opcode)
{
    Number sum = {.size = 32}, eight = {{.bits = 8}, 32};
    for (unsigned first = 0; first < 32; first += 8) {
        Number factors[2];
        for (unsigned i = 0; i < 2; i++) {
            bool is_signed = opcode == SpvOpSDot || (opcode == SpvOpSUDot && i == 0);
            factors[i] = compute(reference, is_signed ? IR_IBFE : IR_UBFE, number_operand(reference, i, 0),
                                 (Number){{.bits = first}, 32}, eight);
        }
        sum = compute(reference, IR_IADD, sum, compute(reference, IR_IMUL, factors[0], factors[1]));
    }
    return sum.scalar;
}

bool reference_algebra(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    Scalar *result = reference_result(reference);
    unsigned length = instruction->operand_count ? ir_operand(instruction, 0)->type->length : 0;
    Number number;
    switch (opcode) {
    case SpvOpDot:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix: multiply_matrices(reference, length); return true;
    case SpvOpFmaKHR:
        for (unsigned i = 0; i < instruction->type->lanes; i++)
            result[i] = fuse(reference, i);
        return true;
    case SpvOpFDot2MixAcc32VALVE:
    case SpvOpFDot2MixAcc16VALVE: *result = mixed_dot(reference, length); return true;
    case SpvOpSDot:
    case SpvOpUDot:
    case SpvOpSUDot:
        if (ir_operand(instruction, 0)->type->lanes > 1 || instruction->type->bit_size != 32)
            return false;
        *result = packed_dot(reference, opcode);
        return true;
    case SpvOpOuterProduct: multiply_matrices(reference, 1); return true;
    case SpvOpTranspose:
        for (unsigned column = 0; column < length; column++) {
            for (unsigned row = 0; row < instruction->type->length; row++)
                result[row * length + column] =
                    reference_operand(reference, 0)[column * instruction->type->length + row];
        }
        return true;
    case SpvOpBitcast: reference_bitcast(reference); return true;
    case SpvOpAny:
    case SpvOpAll:
        number = number_operand(reference, 0, 0);
        for (unsigned i = 1; i < length; i++)
            number = compute(reference, opcode == SpvOpAny ? IR_IOR : IR_IAND, number,
                             number_operand(reference, 0, i));
        *result = number.scalar;
        return true;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic: index_vector(reference, opcode == SpvOpVectorInsertDynamic); return true;
    case SpvOpIAddCarry:
    case SpvOpISubBorrow:
    case SpvOpUMulExtended:
    case SpvOpSMulExtended: compute_extended(reference, opcode); return true;
    default: break;
    }
    for (unsigned i = 0; i < instruction->type->scalar_count; i++) {
        if (!works_by_member(opcode) || !compute_member(reference, opcode, i, &number))
            return false;
        result[i] = number.scalar;
    }
    return true;
}
