/* Arithmetic with error bounds. A result's bound is how far it moves when its operands move within theirs,
 * plus what Vulkan lets the operation miss by. What is undefined, infinite or on an edge is unknown. */
#include "simulator/reference.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

static Number unknown(unsigned size)
{
    return (Number){UNKNOWN_SCALAR, size};
}

static Number exact(uint64_t bits, unsigned size)
{
    return (Number){{.bits = bits}, size};
}

Number number_operand(Reference *reference, uint32_t index, uint32_t member)
{
    const IrType *type = ir_operand(reference->instruction, index)->type;
    Scalar scalar = reference_operand(reference, index)[type->scalar_count == 1 ? 0 : member];
    return (Number){scalar, type->kind == IR_TYPE_MATRIX    ? type->element->bit_size
                            : type->kind == IR_TYPE_POINTER ? 64
                                                            : type->bit_size};
}

Number number_float(double value, unsigned size)
{
    return (Number){{.bits = ir_float_to_bits(value, size), .float_size = size}, size};
}

double number_value(Number number)
{
    return ir_float_from_bits(number.scalar.bits, number.size);
}

/* The size whose precision the present instruction must keep. */
static unsigned precision_of(const Reference *reference, unsigned size)
{
    return size == 32 && reference->instruction->flags & IR_FLAG_RELAXED ? 16 : size;
}

static double unit_roundoff(unsigned precision)
{
    return precision == 16 ? 0x1p-10 : precision == 32 ? 0x1p-23 : 0x1p-52;
}

/* Rounding either way, and flushing. */
static double rounding_error(double value, bool is_inexact, unsigned precision)
{
    double least = precision == 16 ? 0x1p-14 : 0x1p-126;
    if (precision == 16 && fabs(value) > 65504)
        return INFINITY;
    if ((value != 0 || is_inexact) && fabs(value) < least)
        return least;
    is_inexact |= ir_float_from_bits(ir_float_to_bits(value, precision), precision) != value;
    return is_inexact ? fabs(value) * unit_roundoff(precision) : 0;
}

Number number_near(Reference *reference, double value, double error, unsigned size)
{
    unsigned precision = precision_of(reference, size);
    error += rounding_error(value, error > 0, precision);
    if (!(fabs(value) + error < (precision == 16 ? 65505 : 0x1p126)))
        return unknown(size);
    Number number = number_float(value, size);
    number.scalar.error = error;
    return number;
}

Number number_as_float(Reference *reference, Number number)
{
    number.scalar = world_resolve(reference->world, number.scalar, USE_FLOAT);
    double value = number_value(number);
    if (isnan(value) || (number.scalar.error > 0 && number.scalar.float_size != number.size))
        return unknown(number.size);
    unsigned precision = precision_of(reference, number.size);
    if (isfinite(value) && (precision != number.size || fabs(value) < 0x1p-14))
        number.scalar.error += rounding_error(value, false, precision);
    number.scalar.float_size = number.size;
    return number;
}

/* ---- Floats ---- */

/* In doubles. */
static bool evaluate(IrOp op, unsigned result_size, const double *x, unsigned count, uint64_t *result)
{
    IrEvaluation evaluation = {.op = op, .size = 64, .result_size = result_size};
    for (unsigned i = 0; i < count; i++)
        evaluation.operands[i] = ir_float_to_bits(x[i], 64);
    return ir_evaluate(&evaluation, result);
}

static bool is_power_of_two(double x)
{
    int exponent;
    return fabs(frexp(x, &exponent)) == 0.5;
}

/* What the operation may miss by before it is rounded. A chip's sine is far better than Vulkan demands. */
static double allowed_error(IrOp op, const double *x, double result, bool is_inexact, unsigned precision)
{
    double unit = unit_roundoff(precision), magnitude = fabs(result);
    switch (op) {
    case IR_FADD:
    case IR_FSUB: return is_inexact ? unit * fmax(fabs(x[0]), fabs(x[1])) : 0;
    case IR_FDIV: return is_power_of_two(x[1]) && !is_inexact ? 0 : 3 * unit * magnitude;
    case IR_FSQRT:
    case IR_FRSQ: return 4 * unit * magnitude;
    case IR_FEXP:
    case IR_FEXP2: return (3 + 2 * fabs(x[0])) * unit * magnitude;
    case IR_FLOG:
    case IR_FLOG2: return 4 * unit * (magnitude + 1);
    case IR_FPOW: return magnitude ? 4 * unit * magnitude * (1 + fabs(x[1]) * (1 + fabs(log2(x[0])))) : 0;
    case IR_FSIN:
    case IR_FCOS: return unit * ((precision == 16 ? 8 : 64) + 4 * fabs(x[0]));
    case IR_FLRP: return 2 * unit * (fabs(x[0]) + fabs(x[1])) * (1 + fabs(x[2]));
    default: return 0;
    }
}

static bool has_steps(IrOp op)
{
    return ir_op_table[op].result == 'b' || ir_op_table[op].result == 'I' ||
           (op >= IR_FSIGN && op <= IR_FROUND_EVEN);
}

static bool only_picks(IrOp op)
{
    return (op >= IR_FNEG && op <= IR_NMAX) || ir_op_table[op].result == 'b';
}

/* How far the result moves at the corners of its operands' bounds, which are doubled for a step. */
static double spread(IrOp op, unsigned result_size, const double *x, const double *errors, unsigned count,
                     uint64_t center)
{
    double distance = 0, margin = has_steps(op) ? 2 : 1;
    for (unsigned corner = 0; corner < 1U << count; corner++) {
        double moved[IR_MAX_ARITHMETIC_OPERANDS];
        uint64_t bits;
        for (unsigned i = 0; i < count; i++)
            moved[i] = x[i] + (corner >> i & 1 ? margin : -margin) * errors[i];
        if (!evaluate(op, result_size, moved, count, &bits))
            return INFINITY;
        double difference = fabs(ir_float_from_bits(bits, 64) - ir_float_from_bits(center, 64));
        if (bits != center &&
            (ir_op_table[op].result != 'f' ? has_steps(op) : has_steps(op) && difference > 0))
            return INFINITY;
        if (bits != center)
            distance = isnan(difference) ? INFINITY : fmax(distance, difference);
    }
    return distance;
}

/* What lies between the corners. */
static bool crosses_edge(IrOp op, const double *x, const double *errors)
{
    switch (op) {
    case IR_FEQ:
    case IR_FNEU: return fabs(x[0] - x[1]) <= 2 * (errors[0] + errors[1]);
    case IR_FDIV: return fabs(x[1]) <= 2 * errors[1];
    case IR_FFRACT: return floor(x[0] - 2 * errors[0]) != floor(x[0] + 2 * errors[0]);
    case IR_FSIN:
    case IR_FCOS: return errors[0] > 0.5;
    default: return false;
    }
}

static Number compute_float(Reference *reference, IrOp op, unsigned result_size, const Number *operands)
{
    unsigned count = ir_op_operand_count(op), size = operands[0].size;
    char kind = ir_op_table[op].result;
    result_size = kind == 'b' ? 1 : kind == 'f' ? size : result_size;
    double x[IR_MAX_ARITHMETIC_OPERANDS] = {0}, errors[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    bool is_inexact = false, is_unknown = false;
    bool compares_nans = kind == 'b' && ir_float_mode(reference->shader, size) & IR_FLOAT_KEEP_SPECIALS;
    for (unsigned i = 0; i < count; i++) {
        bool is_nan = compares_nans && !operands[i].scalar.input && operands[i].scalar.error == 0 &&
                      isnan(number_value(operands[i]));
        Number operand = is_nan ? operands[i] : number_as_float(reference, operands[i]);
        x[i] = number_value(operand);
        errors[i] = operand.scalar.error;
        is_inexact |= errors[i] > 0;
        is_unknown |= scalar_is_unknown(operand.scalar) || (isinf(x[i]) && !only_picks(op));
    }
    uint64_t bits;
    unsigned wide = kind == 'f' || kind == 'F' ? 64 : result_size;
    if (is_unknown || !evaluate(op, wide, x, count, &bits) || (is_inexact && crosses_edge(op, x, errors)))
        return unknown(result_size);
    double error = is_inexact ? spread(op, wide, x, errors, count, bits) : 0;
    if (kind == 'b' || kind == 'I')
        return error > 0 ? unknown(result_size) : exact(bits, result_size);

    double value = ir_float_from_bits(bits, 64);
    unsigned precision = precision_of(reference, size);
    if (size == 64 && !only_picks(op) && !has_steps(op))
        error += fabs(value) * (op >= IR_FSQRT || op == IR_FDIV ? 0x1p-21 : 0x1p-52);
    is_inexact |= rounding_error(value, false, precision) > 0;
    return number_near(reference, value, error + allowed_error(op, x, value, is_inexact, precision),
                       result_size);
}

static bool is_ordinary(Scalar scalar, double value)
{
    return !scalar.input && (scalar.error == 0 || scalar.float_size == 32) && fabs(value) > 0x1p-60 &&
           fabs(value) < 0x1p60;
}

/* Most of the work is this case of compute_float(). Returns false for any other. */
static bool compute_quickly(const Reference *reference, IrOp op, const Number *operands, Number *result)
{
    Scalar a = operands[0].scalar, b = operands[1].scalar;
    double x = float_of_bits(a.bits), y = float_of_bits(b.bits);
    if (precision_of(reference, operands[0].size) != 32 || !is_ordinary(a, x) || !is_ordinary(b, y))
        return false;
    double value = op == IR_FMUL ? x * y : op == IR_FADD ? x + y : x - y;
    double error =
        op == IR_FMUL ? fabs(x) * b.error + fabs(y) * a.error + a.error * b.error : a.error + b.error;
    if (error > 0 || (float)value != value)
        error += 0x1p-23 * (fabs(value) + (op == IR_FMUL ? 0 : MAX(fabs(x), fabs(y))));
    *result = (Number){{.bits = bits_of_float(value), .error = error, .float_size = 32}, 32};
    return error < 0x1p120;
}

/* ---- Regrouping: unless it is forbidden, a compiler may add in any order, and multiply sums out ---- */

/* A longer sum is taken to be regrouped in parts of so many terms. */
enum { MOST_TERMS = 8, NO_GRAIN = 1 << 12 };

static Scalar as_terms(Number number)
{
    Scalar scalar = number.scalar;
    if (scalar.terms)
        return scalar;
    int exponent;
    double value = number.size == 32 ? float_of_bits(scalar.bits) : number_value(number);
    uint64_t digits = (uint64_t)(fabs(frexp(value, &exponent)) * 0x1p53);
    return (Scalar){.magnitude = fabs(value),
                    .terms = 1,
                    .grain = (int16_t)(digits ? exponent - 53 + __builtin_ctzll(digits) : NO_GRAIN)};
}

/* In any order, n terms miss by at most n - 1 roundings of their magnitude; the operands have their part of
 * that already. Nothing is rounded while the magnitude is a small multiple of the grain. */
static Number allow_regrouping(Reference *reference, IrOp op, Number a, Number b, Number result)
{
    if (scalar_is_unknown(result.scalar) || result.size > 32 ||
        reference->instruction->flags & IR_FLAG_NO_CONTRACTION ||
        (op == IR_FMUL && !a.scalar.terms && !b.scalar.terms))
        return result;
    a.scalar = world_resolve(reference->world, a.scalar, USE_FLOAT);
    b.scalar = world_resolve(reference->world, b.scalar, USE_FLOAT);
    Scalar x = as_terms(a), y = as_terms(b), *sum = &result.scalar;
    double roundings = (double)y.terms * x.magnitude + (double)x.terms * y.magnitude,
           inherited = a.scalar.error + b.scalar.error;
    sum->magnitude = x.magnitude + y.magnitude;
    sum->terms = MIN(x.terms + y.terms, MOST_TERMS);
    sum->grain = MIN(x.grain, y.grain);
    if (op == IR_FMUL) {
        double u = fabs(number_value(a)), v = fabs(number_value(b));
        roundings = sum->magnitude = x.magnitude * v + u * y.magnitude - u * v;
        inherited = u * b.scalar.error + v * a.scalar.error;
        sum->terms = MAX(x.terms, y.terms);
        sum->grain = (int16_t)MAX(MIN(x.grain + y.grain, NO_GRAIN), -NO_GRAIN);
    }
    double unit = unit_roundoff(precision_of(reference, result.size)) / 2;
    if (sum->error > 0 || sum->magnitude * unit > ldexp(1, sum->grain))
        sum->error = fmax(sum->error, inherited + unit * roundings);
    return sum->error < INFINITY ? result : unknown(result.size);
}

/* ---- Integers ---- */

static InputUse use_by(IrOp op, unsigned operand)
{
    if (op >= IR_ILT && op <= IR_UGE)
        return USE_BOUND;
    if (op == IR_IEQ || op == IR_INE)
        return USE_INDEX;
    bool takes_bits = (op >= IR_IAND && op <= IR_INOT) ||
                      (op >= IR_UBFE && op <= IR_IFIND_MSB && operand == 0) ||
                      ((op == IR_USHR || op == IR_ISHR) && operand == 0);
    return takes_bits ? USE_BITS : USE_NUMBER;
}

/* Translators from Direct3D mask floats with all ones or zero. */
static bool passes_through(IrOp op, Number mask, Number other, Number *result)
{
    uint64_t ones = ir_mask(mask.size);
    if ((op != IR_IAND && op != IR_IOR) || mask.scalar.input || mask.scalar.error > 0 ||
        (mask.scalar.bits && mask.scalar.bits != ones))
        return false;
    *result = (mask.scalar.bits == ones) == (op == IR_IAND) ? other : mask;
    return true;
}

/* Whether the operation only moves whole halves about, so that packed f16 keep their bounds. */
static bool moves_halves(IrOp op, Scalar a, Scalar b)
{
    if (a.float_size != 16 || (b.error > 0 && b.float_size != 16))
        return false;
    if (op == IR_IOR || op == IR_IADD)
        return (a.bits <= 0xffff && !(b.bits & 0xffff)) || (b.bits <= 0xffff && !(a.bits & 0xffff));
    return b.error == 0 && (((op == IR_ISHL || op == IR_USHR) && b.bits == 16) ||
                            (op == IR_IAND && b.bits == 0xffff) || op == IR_U2U);
}

static Number compute_integer(Reference *reference, IrOp op, unsigned result_size, const Number *operands)
{
    Number result;
    if (passes_through(op, operands[0], operands[1], &result) ||
        passes_through(op, operands[1], operands[0], &result))
        return result;
    char kind = ir_op_table[op].result;
    unsigned size = operands[0].size;
    result_size = kind == 'b' ? 1 : kind == 'w' ? 32 : ir_op_is_conversion(op) ? result_size : size;
    IrEvaluation evaluation = {.op = op, .size = size, .result_size = kind == 'F' ? 64 : result_size};
    bool is_unknown = false;
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        Scalar operand = world_resolve(reference->world, operands[i].scalar, use_by(op, i));
        evaluation.operands[i] = operand.bits;
        is_unknown |= operand.error > 0;
    }
    uint64_t bits;
    Scalar a = operands[0].scalar, b = operands[1].scalar;
    if (is_unknown && size <= 32 && result_size >= 16 && result_size <= 32 && !b.input &&
        moves_halves(op, a, b) && ir_evaluate(&evaluation, &bits))
        return (Number){{.bits = bits, .error = MAX(a.error, b.error), .float_size = 16}, result_size};
    if (is_unknown || !ir_evaluate(&evaluation, &bits))
        return unknown(result_size);
    return kind == 'F' ? number_near(reference, ir_float_from_bits(bits, 64), 0, result_size)
                       : exact(bits, result_size);
}

Number number_compute(Reference *reference, IrOp op, unsigned result_size, const Number *operands)
{
    Number a = operands[0], b = operands[1], result;
    switch (op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
        if (!compute_quickly(reference, op, operands, &result))
            result = compute_float(reference, op, result_size, operands);
        return allow_regrouping(reference, op, a, b, result);
    case IR_FNEG:
        result = compute_float(reference, op, result_size, operands);
        result.scalar.magnitude = a.scalar.magnitude;
        result.scalar.terms = a.scalar.terms;
        result.scalar.grain = a.scalar.grain;
        return result;
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT: return a;
    case IR_BCSEL:
        a.scalar = world_resolve(reference->world, a.scalar, USE_INDEX);
        return a.scalar.error > 0 ? unknown(b.size) : operands[a.scalar.bits ? 1 : 2];
    case IR_FFMA: return compute(reference, IR_FADD, compute(reference, IR_FMUL, a, b), operands[2]);
    case IR_FMOD:
    case IR_FREM: {
        Number whole =
            compute(reference, op == IR_FMOD ? IR_FFLOOR : IR_FTRUNC, compute(reference, IR_FDIV, a, b));
        return compute(reference, IR_FSUB, a, compute(reference, IR_FMUL, b, whole));
    }
    default:
        return (ir_op_table[op].operands[0] == 'f' ? compute_float : compute_integer)(reference, op,
                                                                                      result_size, operands);
    }
}
