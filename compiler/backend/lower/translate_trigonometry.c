/* The inverse and hyperbolic functions, within the errors that Vulkan allows. */
#include "backend/lower/translate.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

static IrValue *constant_like(IrBuilder *builder, const IrValue *x, double value)
{
    return ir_float_constant(builder->shader, x->type, value);
}

static IrValue *subtract_from(IrBuilder *builder, double value, IrValue *x)
{
    return emit(builder, IR_FSUB, constant_like(builder, x, value), x);
}

/* The lowest power comes first. */
static IrValue *polynomial(IrBuilder *builder, IrValue *x, const double *coefficients, unsigned count)
{
    IrValue *sum = constant_like(builder, x, coefficients[count - 1]);
    for (unsigned i = count - 1; i-- > 0;)
        sum = emit_float(builder, IR_FADD, emit(builder, IR_FMUL, sum, x), coefficients[i]);
    return sum;
}

static IrValue *odd_polynomial(IrBuilder *builder, IrValue *x, const double *coefficients, unsigned count)
{
    return emit(builder, IR_FMUL, x, polynomial(builder, emit(builder, IR_FMUL, x, x), coefficients, count));
}

static IrValue *if_negative(IrBuilder *builder, IrValue *x, IrValue *then, IrValue *otherwise)
{
    return emit(builder, IR_BCSEL, emit_float(builder, IR_FLT, x, 0), then, otherwise);
}

static IrValue *with_sign_of(IrBuilder *builder, IrValue *magnitude, IrValue *x)
{
    return if_negative(builder, x, emit(builder, IR_FNEG, magnitude), magnitude);
}

/* At the origin, where games expect a number, it is 0. It is 1 for two infinities, and holds for numbers
 * whose reciprocal would be flushed. */
static IrValue *any_ratio(IrBuilder *builder, IrValue *lesser, IrValue *greater)
{
    double least_normal = greater->type->bit_size == 16 ? 0x1p-14 : 0x1p-126;
    IrValue *one = constant_like(builder, greater, 1);
    greater = emit_float(builder, IR_FMAX, greater, least_normal);
    IrValue *scale = emit(builder, IR_BCSEL, emit_float(builder, IR_FLT, greater, 1 / least_normal), one,
                          constant_like(builder, greater, 0.25));
    lesser = emit(builder, IR_FMUL, lesser, scale);
    greater = emit(builder, IR_FMUL, greater, scale);
    return emit(builder, IR_BCSEL, emit(builder, IR_FEQ, lesser, greater), one,
                emit(builder, IR_FDIV, lesser, greater));
}

/* The angle of (|x|, |y|), by Hastings' polynomial for [0, 1]. */
static IrValue *first_quadrant_angle(IrBuilder *builder, IrValue *y, IrValue *x)
{
    static const double coefficients[] = {0.99997726,  -0.33262347, 0.19354346,
                                          -0.11643287, 0.05265332,  -0.01172120};
    y = emit(builder, IR_FABS, y);
    x = emit(builder, IR_FABS, x);
    IrValue *greater = emit(builder, IR_FMAX, x, y), *lesser = emit(builder, IR_FMIN, x, y);
    IrValue *ratio =
        x->op == IR_CONSTANT ? emit(builder, IR_FDIV, lesser, greater) : any_ratio(builder, lesser, greater);
    IrValue *angle = odd_polynomial(builder, ratio, coefficients, ARRAY_SIZE(coefficients));
    return emit(builder, IR_BCSEL, emit(builder, IR_FLT, x, y), subtract_from(builder, M_PI_2, angle), angle);
}

/* acos(|x|), by Abramowitz and Stegun's 4.4.45. */
static IrValue *positive_arc_cosine(IrBuilder *builder, IrValue *x)
{
    static const double coefficients[] = {1.5707288, -0.2121144, 0.0742610, -0.0187293};
    x = emit(builder, IR_FABS, x);
    return emit(builder, IR_FMUL, emit(builder, IR_FSQRT, subtract_from(builder, 1, x)),
                polynomial(builder, x, coefficients, ARRAY_SIZE(coefficients)));
}

/* Near zero the difference from a right angle would lose all precision. */
static IrValue *arc_sine(IrBuilder *builder, IrValue *x)
{
    static const double coefficients[] = {1, 1.0 / 6, 0.0741, 0.0576};
    IrValue *far = with_sign_of(builder, subtract_from(builder, M_PI_2, positive_arc_cosine(builder, x)), x);
    return emit(builder, IR_BCSEL, emit_float(builder, IR_FLT, emit(builder, IR_FABS, x), 0.5),
                odd_polynomial(builder, x, coefficients, ARRAY_SIZE(coefficients)), far);
}

static IrValue *hyperbolic(IrBuilder *builder, IrOp op, IrValue *x)
{
    IrValue *both =
        emit(builder, op, emit(builder, IR_FEXP, x), emit(builder, IR_FEXP, emit(builder, IR_FNEG, x)));
    return emit_float(builder, IR_FMUL, both, 0.5);
}

/* Past the bound the result is 1, and the exponential would overflow. */
static IrValue *hyperbolic_tangent(IrBuilder *builder, IrValue *x)
{
    IrValue *bounded = emit_float(builder, IR_FMIN, x, x->type->bit_size == 16 ? 4.5 : 10);
    IrValue *power = emit(builder, IR_FEXP2, emit_float(builder, IR_FMUL, bounded, 2 * M_LOG2E));
    return emit(builder, IR_FDIV, emit_float(builder, IR_FADD, power, -1),
                emit_float(builder, IR_FADD, power, 1));
}

static IrValue *area_function(IrBuilder *builder, IrValue *x, double addend)
{
    IrValue *root =
        emit(builder, IR_FSQRT, emit_float(builder, IR_FADD, emit(builder, IR_FMUL, x, x), addend));
    return emit(builder, IR_FLOG, emit(builder, IR_FADD, x, root));
}

IrValue *translate_trigonometry(IrBuilder *builder, uint32_t function, IrValue *x, IrValue *second)
{
    IrValue *part;
    switch (function) {
    case GLSLstd450Tan: return emit(builder, IR_FDIV, emit(builder, IR_FSIN, x), emit(builder, IR_FCOS, x));
    case GLSLstd450Asin: return arc_sine(builder, x);
    case GLSLstd450Acos:
        part = positive_arc_cosine(builder, x);
        return if_negative(builder, x, subtract_from(builder, M_PI, part), part);
    case GLSLstd450Atan:
        return with_sign_of(builder, first_quadrant_angle(builder, x, constant_like(builder, x, 1)), x);
    case GLSLstd450Atan2:
        part = first_quadrant_angle(builder, x, second);
        return with_sign_of(builder, if_negative(builder, second, subtract_from(builder, M_PI, part), part),
                            x);
    case GLSLstd450Sinh: return hyperbolic(builder, IR_FSUB, x);
    case GLSLstd450Cosh: return hyperbolic(builder, IR_FADD, x);
    case GLSLstd450Tanh: return hyperbolic_tangent(builder, x);
    case GLSLstd450Asinh:
        return with_sign_of(builder, area_function(builder, emit(builder, IR_FABS, x), 1), x);
    case GLSLstd450Acosh: return area_function(builder, x, -1);
    case GLSLstd450Atanh:
        part = emit(builder, IR_FDIV, emit_float(builder, IR_FADD, x, 1), subtract_from(builder, 1, x));
        return emit_float(builder, IR_FMUL, emit(builder, IR_FLOG2, part), 0.5 * M_LN2);
    default: return NULL;
    }
}
