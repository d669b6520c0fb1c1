/* The functions of GLSL.std.450 that the IR leaves opaque, and those of SPV_AMD_shader_trinary_minmax. */
#include "backend/lower/translate.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

/* ---- Exponents ---- */

static unsigned mantissa_bits(const IrType *type)
{
    return type->bit_size == 16 ? 10 : type->bit_size == 32 ? 23 : 52;
}

static int exponent_bias(const IrType *type)
{
    return (1 << (type->bit_size - mantissa_bits(type) - 2)) - 1;
}

static IrValue *power_of_two(IrBuilder *builder, const IrType *type, IrValue *exponent)
{
    IrValue *biased = emit_convert(builder, IR_U2U, type->bit_size,
                                   emit_int(builder, IR_IADD, exponent, exponent_bias(type)));
    return emit_from_bits(builder, emit_int(builder, IR_ISHL, biased, mantissa_bits(type)), type);
}

/* In two steps, since the exponent may be beyond what one factor holds. */
static IrValue *load_exponent(IrBuilder *builder, IrValue *x, IrValue *exponent)
{
    int bias = exponent_bias(x->type);
    builder->freedoms = 0;
    exponent = emit_convert(builder, IR_I2I, 32, exponent);
    exponent = emit_int(builder, IR_IMIN, emit_int(builder, IR_IMAX, exponent, 2 - 2 * bias), 2 * bias);
    IrValue *half = emit_int(builder, IR_ISHR, exponent, 1);
    x = emit(builder, IR_FMUL, x, power_of_two(builder, x->type, half));
    return emit(builder, IR_FMUL, x, power_of_two(builder, x->type, emit(builder, IR_ISUB, exponent, half)));
}

/* A denormal counts as zero, which Vulkan allows. */
static IrValue *split_exponent(IrBuilder *builder, IrValue *x, IrValue **exponent)
{
    unsigned shift = mantissa_bits(x->type);
    uint64_t bias = exponent_bias(x->type), field = (2 * bias + 1) << shift;
    IrValue *bits = emit_to_bits(builder, x);
    IrValue *biased = emit_int(builder, IR_USHR, emit_int(builder, IR_IAND, bits, field), shift);
    biased = emit_convert(builder, IR_U2U, 32, biased);
    IrValue *is_zero = emit_int(builder, IR_IEQ, biased, 0);
    *exponent =
        emit(builder, IR_BCSEL, is_zero, emit_word(builder, 0), emit_int(builder, IR_IADD, biased, 1 - bias));
    IrValue *scaled =
        emit_int(builder, IR_IOR, emit_int(builder, IR_IAND, bits, ~field), (bias - 1) << shift);
    return emit(builder, IR_BCSEL, is_zero, x, emit_from_bits(builder, scaled, x->type));
}

/* Modf and Frexp: the second result goes into a struct or through a pointer. */
static void split_floats(Translator *translator, uint32_t function, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    unsigned lanes = ir_operand(instruction, 0)->type->lanes;
    const Pointer *pointer =
        instruction->operand_count > 1 ? translate_pointer(translator, ir_operand(instruction, 1)) : NULL;
    const IrType *second_type = pointer ? pointer->type : instruction->type->members[1];
    IrValue **x = translate_operand(translator, 0), *seconds[IR_MAX_LANES];
    for (unsigned i = 0; i < lanes; i++) {
        if (function == GLSLstd450Modf || function == GLSLstd450ModfStruct) {
            seconds[i] = emit(builder, IR_FTRUNC, x[i]);
            result[i] = emit(builder, IR_FSUB, x[i], seconds[i]);
        } else {
            result[i] = split_exponent(builder, x[i], &seconds[i]);
            seconds[i] = emit_convert(builder, IR_I2I, second_type->bit_size, seconds[i]);
        }
    }
    if (pointer)
        translate_store(translator, pointer, seconds, NULL);
    else
        memcpy(result + lanes, seconds, lanes * sizeof *result);
}

/* ---- Packing ---- */

typedef enum { SIGNED_NORMALIZED, UNSIGNED_NORMALIZED, HALF } Packing;

static double largest_code(Packing packing, unsigned bits)
{
    return (1U << (packing == SIGNED_NORMALIZED ? bits - 1 : bits)) - 1;
}

static IrValue *pack(Translator *translator, Packing packing, unsigned bits)
{
    IrBuilder *builder = translator->builder;
    IrValue **x = translate_operand(translator, 0), *word = NULL;
    builder->flags &= ~IR_FLAG_RELAXED;
    for (unsigned i = 0; i < 32 / bits; i++) {
        IrValue *code;
        if (packing == HALF) {
            emit_to_words(builder, emit_convert(builder, IR_F2F, 16, x[i]), &code);
        } else {
            IrValue *bounded = packing == UNSIGNED_NORMALIZED
                                   ? emit(builder, IR_FSAT, x[i])
                                   : emit_float(builder, IR_FMIN, emit_float(builder, IR_FMAX, x[i], -1), 1);
            code = emit(builder, IR_FROUND_EVEN,
                        emit_float(builder, IR_FMUL, bounded, largest_code(packing, bits)));
            code = emit_convert(builder, packing == SIGNED_NORMALIZED ? IR_F2I : IR_F2U, 32, code);
        }
        if (packing == SIGNED_NORMALIZED && (i + 1) * bits < 32)
            code = emit_int(builder, IR_IAND, code, (1U << bits) - 1);
        code = emit_int(builder, IR_ISHL, code, i * bits);
        word = word ? emit(builder, IR_IOR, word, code) : code;
    }
    return word;
}

static void unpack(Translator *translator, Packing packing, unsigned bits, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    IrValue *word = ir_operand(translator->instruction, 0);
    bool is_signed = packing == SIGNED_NORMALIZED;
    builder->flags &= ~IR_FLAG_RELAXED;
    for (unsigned i = 0; i < 32 / bits; i++) {
        if (packing == HALF) {
            IrValue *half = emit_from_bits(builder, emit_int(builder, IR_USHR, word, i * bits),
                                           ir_float_type(builder->shader, 16));
            result[i] = emit_convert(builder, IR_F2F, 32, half);
            continue;
        }
        IrValue *code = emit(builder, is_signed ? IR_IBFE : IR_UBFE, word, emit_word(builder, i * bits),
                             emit_word(builder, bits));
        code = emit_convert(builder, is_signed ? IR_I2F : IR_U2F, 32, code);
        result[i] = emit_float(builder, IR_FMUL, code, 1 / largest_code(packing, bits));
        if (is_signed)
            result[i] = emit_float(builder, IR_FMAX, result[i], -1);
    }
}

static bool translate_packing(Translator *translator, uint32_t function, IrValue **result)
{
    switch (function) {
    case GLSLstd450PackSnorm4x8: result[0] = pack(translator, SIGNED_NORMALIZED, 8); break;
    case GLSLstd450PackUnorm4x8: result[0] = pack(translator, UNSIGNED_NORMALIZED, 8); break;
    case GLSLstd450PackSnorm2x16: result[0] = pack(translator, SIGNED_NORMALIZED, 16); break;
    case GLSLstd450PackUnorm2x16: result[0] = pack(translator, UNSIGNED_NORMALIZED, 16); break;
    case GLSLstd450PackHalf2x16: result[0] = pack(translator, HALF, 16); break;
    case GLSLstd450UnpackSnorm4x8: unpack(translator, SIGNED_NORMALIZED, 8, result); break;
    case GLSLstd450UnpackUnorm4x8: unpack(translator, UNSIGNED_NORMALIZED, 8, result); break;
    case GLSLstd450UnpackSnorm2x16: unpack(translator, SIGNED_NORMALIZED, 16, result); break;
    case GLSLstd450UnpackUnorm2x16: unpack(translator, UNSIGNED_NORMALIZED, 16, result); break;
    case GLSLstd450UnpackHalf2x16: unpack(translator, HALF, 16, result); break;
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: translate_bitcast(translator, result); break;
    default: return false;
    }
    return true;
}

/* ---- Geometry ---- */

static IrValue *length(Translator *translator, IrValue *const *x, unsigned lanes)
{
    IrBuilder *builder = translator->builder;
    return lanes == 1 ? emit(builder, IR_FABS, x[0])
                      : emit(builder, IR_FSQRT, translate_dot(translator, x, x, lanes));
}

static void normalize(Translator *translator, IrValue *const *x, unsigned lanes, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    IrValue *scale = emit(builder, IR_FRSQ, translate_dot(translator, x, x, lanes));
    for (unsigned i = 0; i < lanes; i++)
        result[i] = emit(builder, IR_FMUL, x[i], scale);
}

static void refract(Translator *translator, IrValue *const *incident, IrValue *const *normal, IrValue *ratio,
                    unsigned lanes, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrType *type = normal[0]->type;
    IrValue *one = ir_float_constant(builder->shader, type, 1);
    ratio = emit_convert(builder, IR_F2F, type->bit_size, ratio);
    IrValue *cosine = translate_dot(translator, normal, incident, lanes);
    IrValue *sine_squared = emit(builder, IR_FSUB, one, emit(builder, IR_FMUL, cosine, cosine));
    IrValue *k = emit(builder, IR_FSUB, one,
                      emit(builder, IR_FMUL, emit(builder, IR_FMUL, ratio, ratio), sine_squared));
    IrValue *along =
        emit(builder, IR_FADD, emit(builder, IR_FMUL, ratio, cosine), emit(builder, IR_FSQRT, k));
    IrValue *is_reflected = emit_float(builder, IR_FLT, k, 0);
    for (unsigned i = 0; i < lanes; i++) {
        IrValue *bent = emit(builder, IR_FSUB, emit(builder, IR_FMUL, ratio, incident[i]),
                             emit(builder, IR_FMUL, along, normal[i]));
        result[i] = emit(builder, IR_BCSEL, is_reflected, ir_zero(builder->shader, type), bent);
    }
}

static void translate_geometry(Translator *translator, uint32_t function, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    unsigned lanes = ir_operand(instruction, 0)->type->lanes;
    IrValue **x[3] = {0}, *part[IR_MAX_LANES] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        x[i] = translate_operand(translator, i);

    switch (function) {
    case GLSLstd450Length: result[0] = length(translator, x[0], lanes); break;
    case GLSLstd450Distance:
        for (unsigned i = 0; i < lanes; i++)
            part[i] = emit(builder, IR_FSUB, x[0][i], x[1][i]);
        result[0] = length(translator, part, lanes);
        break;
    case GLSLstd450Cross:
        for (unsigned i = 0; i < 3; i++) {
            IrValue *second = emit(builder, IR_FMUL, x[0][(i + 2) % 3], x[1][(i + 1) % 3]);
            result[i] = translate_multiply_add(translator, x[0][(i + 1) % 3], x[1][(i + 2) % 3],
                                               emit(builder, IR_FNEG, second));
        }
        break;
    case GLSLstd450Normalize: normalize(translator, x[0], lanes, result); break;
    case GLSLstd450FaceForward:
        part[0] = emit_float(builder, IR_FLT, translate_dot(translator, x[2], x[1], lanes), 0);
        for (unsigned i = 0; i < lanes; i++)
            result[i] = emit(builder, IR_BCSEL, part[0], x[0][i], emit(builder, IR_FNEG, x[0][i]));
        break;
    case GLSLstd450Reflect:
        part[0] = emit_float(builder, IR_FMUL, translate_dot(translator, x[1], x[0], lanes), -2);
        for (unsigned i = 0; i < lanes; i++)
            result[i] = translate_multiply_add(translator, part[0], x[1][i], x[0][i]);
        break;
    default: refract(translator, x[0], x[1], x[2][0], lanes, result); break;
    }
}

/* ---- Lane by lane ---- */

static IrValue *smooth_step(IrBuilder *builder, IrValue *const *x)
{
    IrValue *t =
        emit(builder, IR_FDIV, emit(builder, IR_FSUB, x[2], x[0]), emit(builder, IR_FSUB, x[1], x[0]));
    t = emit(builder, IR_FSAT, t);
    IrValue *slope = emit_float(builder, IR_FADD, emit_float(builder, IR_FMUL, t, -2), 3);
    return emit(builder, IR_FMUL, t, emit(builder, IR_FMUL, t, slope));
}

static IrValue *find_bit(Translator *translator, IrOp op, IrValue *x)
{
    return emit_convert(translator->builder, IR_I2I, translator->instruction->type->bit_size,
                        emit(translator->builder, op, x));
}

static IrValue *translate_lane(Translator *translator, uint32_t function, IrValue *const *x)
{
    IrBuilder *builder = translator->builder;
    switch (function) {
    case GLSLstd450Round: return emit(builder, IR_FROUND_EVEN, x[0]);
    case GLSLstd450Radians: return emit_float(builder, IR_FMUL, x[0], M_PI / 180);
    case GLSLstd450Degrees: return emit_float(builder, IR_FMUL, x[0], 180 / M_PI);
    case GLSLstd450Step:
        return emit(builder, IR_BCSEL, emit(builder, IR_FLT, x[1], x[0]),
                    ir_zero(builder->shader, x[0]->type), ir_float_constant(builder->shader, x[0]->type, 1));
    case GLSLstd450SmoothStep: return smooth_step(builder, x);
    case GLSLstd450Ldexp: return load_exponent(builder, x[0], x[1]);
    case GLSLstd450FindILsb: return find_bit(translator, IR_FIND_LSB, x[0]);
    case GLSLstd450FindSMsb: return find_bit(translator, IR_IFIND_MSB, x[0]);
    case GLSLstd450FindUMsb: return find_bit(translator, IR_UFIND_MSB, x[0]);
    default: return translate_trigonometry(builder, function, x[0], x[1]);
    }
}

bool translate_glsl(Translator *translator, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    uint32_t function = instruction->spirv->set_opcode;
    IrValue *first = ir_operand(instruction, 0);
    if (function >= GLSLstd450Length && function <= GLSLstd450Refract) {
        translate_geometry(translator, function, result);
    } else if (function == GLSLstd450Determinant) {
        result[0] =
            translate_determinant(translator->builder, translate_operand(translator, 0), first->type->length);
    } else if (function == GLSLstd450MatrixInverse) {
        translate_inverse(translator->builder, translate_operand(translator, 0), first->type->length, result);
    } else if (function == GLSLstd450Modf || function == GLSLstd450ModfStruct ||
               function == GLSLstd450Frexp || function == GLSLstd450FrexpStruct) {
        split_floats(translator, function, result);
    } else if (function >= GLSLstd450InterpolateAtCentroid && function <= GLSLstd450InterpolateAtOffset) {
        memcpy(result, translate_load(translator, translate_pointer(translator, first), NULL),
               instruction->type->lanes * sizeof *result);
    } else if (!translate_packing(translator, function, result)) {
        for (unsigned lane = 0; lane < instruction->type->lanes; lane++) {
            IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
            translate_lane_operands(translator, lane, operands);
            result[lane] = translate_lane(translator, function, operands);
        }
        return result[0];
    }
    return true;
}

/* Numbered from 1: minima, maxima and medians, each of floats, unsigned and signed integers. */
bool translate_trinary(Translator *translator, IrValue **result)
{
    static const IrOp ops[3][2] = {{IR_FMIN, IR_FMAX}, {IR_UMIN, IR_UMAX}, {IR_IMIN, IR_IMAX}};
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    const IrSpirvForm *form = instruction->spirv;
    if (!form->set || strcmp(form->set, "SPV_AMD_shader_trinary_minmax") != 0)
        return false;
    unsigned kind = (form->set_opcode - 1) / 3;
    const IrOp *op = ops[(form->set_opcode - 1) % 3];
    if (kind > 2 || instruction->operand_count != 3 || !instruction->type->lanes ||
        instruction->type->scalar_kind != (op[0] == IR_FMIN ? IR_TYPE_FLOAT : IR_TYPE_INT))
        return false;
    /* The validator does not check this set's operands. */
    for (uint32_t i = 0; i < 3; i++) {
        if (ir_operand(instruction, i)->type->signless != instruction->type->signless)
            return false;
    }
    for (unsigned lane = 0; lane < instruction->type->lanes; lane++) {
        IrValue *x[IR_MAX_ARITHMETIC_OPERANDS] = {0};
        translate_lane_operands(translator, lane, x);
        IrValue *first = emit(builder, op[kind % 2], x[0], x[1]);
        if (kind == 2)
            x[2] = emit(builder, op[0], emit(builder, op[1], x[0], x[1]), x[2]);
        result[lane] = emit(builder, op[kind != 0], first, x[2]);
    }
    return true;
}
