/* The opaque functions of GLSL.std.450, from the C library and the formulas of their specification. */
#include "simulator/reference.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

#define add(a, b) compute(reference, IR_FADD, a, b)
#define subtract(a, b) compute(reference, IR_FSUB, a, b)
#define multiply(a, b) compute(reference, IR_FMUL, a, b)
#define divide(a, b) compute(reference, IR_FDIV, a, b)

/* `tolerance` is relative to the result, or to `floor` if that is greater. */
static Number apply(Reference *reference, double (*function)(double), Number x, double tolerance,
                    double floor)
{
    x = number_as_float(reference, x);
    double at = number_value(x), value = function(at), error = x.scalar.error;
    if (x.size == 16 || reference->instruction->flags & IR_FLAG_RELAXED) {
        tolerance = 0x1p-7;
        floor = 1;
    }
    double moved = fabs(function(at - error) - value) + fabs(function(at + error) - value);
    return number_near(reference, value,
                       scalar_is_unknown(x.scalar) ? INFINITY : moved + tolerance * fmax(fabs(value), floor),
                       x.size);
}

static Number arc_tangent(Reference *reference, Number y, Number x)
{
    y = number_as_float(reference, y);
    x = number_as_float(reference, x);
    double radius = hypot(number_value(y), number_value(x)), error = x.scalar.error + y.scalar.error;
    bool is_on_cut = number_value(x) < 0 && fabs(number_value(y)) <= 2 * y.scalar.error;
    double angle = atan2(number_value(y), number_value(x));
    double tolerance =
        x.size == 16 || reference->instruction->flags & IR_FLAG_RELAXED ? 0x1p-7 : 0x1p-13 * fabs(angle);
    return number_near(reference, angle,
                       is_on_cut || radius <= 4 * error ? INFINITY : 2 * error / radius + tolerance, x.size);
}

/* A half may go either way. */
static Number round_somehow(Reference *reference, Number x)
{
    x = number_as_float(reference, x);
    x.scalar.error += 0x1p-20F;
    return compute(reference, IR_FROUND_EVEN, x);
}

static Number smooth_step(Reference *reference, const Number *x)
{
    Number t = compute(reference, IR_FSAT, divide(subtract(x[2], x[0]), subtract(x[1], x[0])));
    return multiply(multiply(t, t), subtract(number_float(3, t.size), multiply(number_float(2, t.size), t)));
}

static Number load_exponent(Reference *reference, Number x, unsigned member)
{
    int64_t exponent;
    bool is_known =
        reference_integer(reference, 1, member, USE_NUMBER, &exponent) && exponent > -1000 && exponent < 1000;
    x = number_as_float(reference, x);
    return is_known ? number_near(reference, ldexp(number_value(x), exponent),
                                  ldexp(x.scalar.error, exponent), x.size)
                    : (Number){UNKNOWN_SCALAR, x.size};
}

static Number compute_member(Reference *reference, uint32_t function, unsigned member)
{
    Number x[3] = {0};
    for (uint32_t i = 0; i < reference->instruction->operand_count; i++)
        x[i] = number_operand(reference, i, member);
    unsigned size = x[0].size;
    switch (function) {
    case GLSLstd450Round: return round_somehow(reference, x[0]);
    case GLSLstd450Radians: return multiply(x[0], number_near(reference, M_PI / 180, 0, size));
    case GLSLstd450Degrees: return multiply(x[0], number_near(reference, 180 / M_PI, 0, size));
    case GLSLstd450Tan: return divide(compute(reference, IR_FSIN, x[0]), compute(reference, IR_FCOS, x[0]));
    case GLSLstd450Asin: return apply(reference, asin, x[0], 0x1p-13, 0);
    case GLSLstd450Acos: return apply(reference, acos, x[0], 0x1p-13, 0);
    case GLSLstd450Atan: return apply(reference, atan, x[0], 0x1p-13, 0);
    case GLSLstd450Sinh: return apply(reference, sinh, x[0], 0x1p-17, 1);
    case GLSLstd450Cosh: return apply(reference, cosh, x[0], 0x1p-17, 1);
    case GLSLstd450Tanh: return apply(reference, tanh, x[0], 0x1p-19, 1);
    case GLSLstd450Asinh: return apply(reference, asinh, x[0], 0x1p-19, 1);
    case GLSLstd450Acosh: return apply(reference, acosh, x[0], 0x1p-15, 1);
    case GLSLstd450Atanh: return apply(reference, atanh, x[0], 0x1p-17, 1);
    case GLSLstd450Atan2: return arc_tangent(reference, x[0], x[1]);
    case GLSLstd450Step:
        return compute(reference, IR_BCSEL, compute(reference, IR_FLT, x[1], x[0]), number_float(0, size),
                       number_float(1, size));
    case GLSLstd450SmoothStep: return smooth_step(reference, x);
    case GLSLstd450Ldexp: return load_exponent(reference, x[0], member);
    default: reference_refuse(reference);
    }
}

static void split_float(Reference *reference, bool is_exponent)
{
    const IrValue *instruction = reference->instruction;
    unsigned lanes = ir_operand(instruction, 0)->type->lanes;
    Scalar *result = reference_result(reference), outputs[IR_MAX_LANES];
    Scalar *seconds = instruction->operand_count > 1 ? outputs : result + lanes;
    for (unsigned i = 0; i < lanes; i++) {
        Number x = number_as_float(reference, number_operand(reference, 0, i));
        if (!is_exponent) {
            Number whole = compute(reference, IR_FTRUNC, x);
            seconds[i] = whole.scalar;
            result[i] = subtract(x, whole).scalar;
            continue;
        }
        int exponent = 0;
        double fraction = frexp(number_value(x), &exponent), error = ldexp(x.scalar.error, -exponent);
        bool is_known = error == 0 || (fabs(fraction) - 2 * error > 0.5 && fabs(fraction) + 2 * error < 1);
        result[i] = number_near(reference, fraction, is_known ? error : INFINITY, x.size).scalar;
        seconds[i] = is_known ? (Scalar){.bits = (uint32_t)exponent} : UNKNOWN_SCALAR;
    }
    if (seconds == outputs) {
        Place place = reference_place(reference, ir_operand(instruction, 1));
        reference_store(reference, &place, seconds);
    }
}

static void pack(Reference *reference, bool is_signed, unsigned bits)
{
    Scalar word = {0};
    for (unsigned i = 0; i < 32 / bits; i++) {
        Number x = compute(reference, IR_FMAX, number_operand(reference, 0, i),
                           number_float(is_signed ? -1 : 0, 32));
        x = multiply(compute(reference, IR_FMIN, x, number_float(1, 32)),
                     number_float(ir_mask(bits - is_signed), 32));
        Scalar code = convert(reference, IR_F2I, 32, round_somehow(reference, x)).scalar;
        word.bits |= (code.bits & ir_mask(bits)) << i * bits;
        word.error += code.error;
    }
    *reference_result(reference) = word;
}

static void unpack(Reference *reference, bool is_signed, unsigned bits)
{
    for (unsigned i = 0; i < 32 / bits; i++) {
        Number offset = {{.bits = i * bits}, 32}, width = {{.bits = bits}, 32};
        Number code =
            compute(reference, is_signed ? IR_IBFE : IR_UBFE, number_operand(reference, 0, 0), offset, width);
        Number x = divide(convert(reference, IR_I2F, 32, code), number_float(ir_mask(bits - is_signed), 32));
        reference_result(reference)[i] = compute(reference, IR_FMAX, x, number_float(-1, 32)).scalar;
    }
}

static void pack_halves(Reference *reference)
{
    Scalar low = convert(reference, IR_F2F, 16, number_operand(reference, 0, 0)).scalar;
    Scalar high = convert(reference, IR_F2F, 16, number_operand(reference, 0, 1)).scalar;
    *reference_result(reference) =
        (Scalar){.bits = low.bits | high.bits << 16, .error = MAX(low.error, high.error), .float_size = 16};
}

static void unpack_halves(Reference *reference)
{
    Scalar word = world_resolve(reference->world, *reference_operand(reference, 0), USE_HALVES);
    for (unsigned i = 0; i < 2; i++) {
        Number half = {word, 16};
        half.scalar.bits = word.bits >> 16 * i & 0xffff;
        reference_result(reference)[i] = convert(reference, IR_F2F, 32, half).scalar;
    }
}

/* Leaves out a column and a row. */
static Number cofactor(Reference *reference, const Number *matrix, unsigned size, unsigned column,
                       unsigned row);

static Number determinant(Reference *reference, const Number *matrix, unsigned size)
{
    Number sum = number_float(0, matrix[0].size);
    for (unsigned column = 0; column < size && size > 1; column++)
        sum = add(sum, multiply(matrix[column * size], cofactor(reference, matrix, size, column, 0)));
    return size == 1 ? matrix[0] : sum;
}

static Number cofactor(Reference *reference, const Number *matrix, unsigned size, unsigned column,
                       unsigned row)
{
    Number rest[9] = {0};
    for (unsigned i = 0, count = 0; i < size * size; i++) {
        if (i / size != column && i % size != row)
            rest[count++] = matrix[i];
    }
    Number minor = determinant(reference, rest, size - 1);
    return (column + row) % 2 ? compute(reference, IR_FNEG, minor) : minor;
}

static void invert(Reference *reference, bool is_determinant)
{
    Number matrix[16] = {0};
    unsigned size = ir_operand(reference->instruction, 0)->type->length;
    reference_numbers(reference, 0, matrix);
    /* Another order of expansion rounds where this one is exact. */
    for (unsigned i = 0; i < size * size; i++) {
        matrix[i] = number_as_float(reference, matrix[i]);
        matrix[i].scalar.error += fabs(number_value(matrix[i])) * 0x1p-23;
    }
    Number whole = determinant(reference, matrix, size);
    for (unsigned i = 0; i < (is_determinant ? 1 : size * size); i++)
        reference_result(reference)[i] =
            (is_determinant ? whole : divide(cofactor(reference, matrix, size, i % size, i / size), whole))
                .scalar;
}

static Number refract(Reference *reference, Number incident, Number normal, Number cosine, Number ratio)
{
    Number one = number_float(1, cosine.size), zero = number_float(0, cosine.size);
    ratio = convert(reference, IR_F2F, cosine.size, ratio);
    Number k = subtract(one, multiply(multiply(ratio, ratio), subtract(one, multiply(cosine, cosine))));
    Number bent = subtract(multiply(ratio, incident),
                           multiply(add(multiply(ratio, cosine), compute(reference, IR_FSQRT, k)), normal));
    return compute(reference, IR_BCSEL, compute(reference, IR_FLT, k, zero), zero, bent);
}

static void compute_geometry(Reference *reference, uint32_t function)
{
    const IrValue *instruction = reference->instruction;
    Number x[3][IR_MAX_LANES] = {0};
    unsigned lanes = ir_operand(instruction, 0)->type->lanes;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        reference_numbers(reference, i, x[i]);
    for (unsigned i = 0; i < lanes && function == GLSLstd450Distance; i++)
        x[0][i] = subtract(x[0][i], x[1][i]);
    bool is_about_length = function <= GLSLstd450Normalize;
    Number dot = reference_dot(reference, x[function == GLSLstd450FaceForward ? 2 : 0],
                               x[is_about_length ? 0 : 1], lanes);
    Number length = compute(reference, IR_FSQRT, dot), zero = number_float(0, dot.size);

    for (unsigned i = 0; i < instruction->type->lanes; i++) {
        Number result = length;
        unsigned j = (i + 1) % 3, k = (i + 2) % 3;
        if (function == GLSLstd450Cross)
            result = subtract(multiply(x[0][j], x[1][k]), multiply(x[1][j], x[0][k]));
        else if (function == GLSLstd450Normalize)
            result = divide(x[0][i], length);
        else if (function == GLSLstd450FaceForward)
            result = compute(reference, IR_BCSEL, compute(reference, IR_FLT, dot, zero), x[0][i],
                             compute(reference, IR_FNEG, x[0][i]));
        else if (function == GLSLstd450Reflect)
            result = subtract(x[0][i], multiply(add(dot, dot), x[1][i]));
        else if (function == GLSLstd450Refract)
            result = refract(reference, x[0][i], x[1][i], dot, x[2][0]);
        reference_result(reference)[i] = result.scalar;
    }
}

bool reference_glsl(Reference *reference)
{
    uint32_t function = reference->instruction->spirv->set_opcode;
    switch (function) {
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse: invert(reference, function == GLSLstd450Determinant); break;
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: split_float(reference, false); break;
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: split_float(reference, true); break;
    case GLSLstd450PackSnorm4x8: pack(reference, true, 8); break;
    case GLSLstd450PackUnorm4x8: pack(reference, false, 8); break;
    case GLSLstd450PackSnorm2x16: pack(reference, true, 16); break;
    case GLSLstd450PackUnorm2x16: pack(reference, false, 16); break;
    case GLSLstd450PackHalf2x16: pack_halves(reference); break;
    case GLSLstd450UnpackSnorm4x8: unpack(reference, true, 8); break;
    case GLSLstd450UnpackUnorm4x8: unpack(reference, false, 8); break;
    case GLSLstd450UnpackSnorm2x16: unpack(reference, true, 16); break;
    case GLSLstd450UnpackUnorm2x16: unpack(reference, false, 16); break;
    case GLSLstd450UnpackHalf2x16: unpack_halves(reference); break;
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: reference_bitcast(reference); break;
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: reference_interpolate(reference); break;
    default:
        if (function >= GLSLstd450Length && function <= GLSLstd450Refract) {
            compute_geometry(reference, function);
            break;
        }
        for (unsigned i = 0; i < reference->instruction->type->lanes; i++)
            reference_result(reference)[i] = compute_member(reference, function, i).scalar;
    }
    return true;
}

/* Sorts the three operands, and takes the first, the last or the middle one. */
bool reference_trinary(Reference *reference)
{
    const IrSpirvForm *form = reference->instruction->spirv;
    if (!form->set || strcmp(form->set, "SPV_AMD_shader_trinary_minmax") != 0)
        return false;
    IrOp least = (const IrOp[]){IR_IMIN, IR_FMIN, IR_UMIN}[form->set_opcode % 3];
    IrOp most = (const IrOp[]){IR_IMAX, IR_FMAX, IR_UMAX}[form->set_opcode % 3];
    for (unsigned lane = 0; lane < reference->instruction->type->lanes; lane++) {
        Number x[3];
        for (unsigned i = 0; i < 3; i++)
            x[i] = number_operand(reference, i, lane);
        for (unsigned step = 0; step < 3; step++) {
            Number *pair = x + step % 2, low = compute(reference, least, pair[0], pair[1]);
            pair[1] = compute(reference, most, pair[0], pair[1]);
            pair[0] = low;
        }
        reference_result(reference)[lane] = x[form->set_opcode <= 3   ? 0
                                              : form->set_opcode <= 6 ? 2
                                                                      : 1]
                                                .scalar;
    }
    return true;
}
