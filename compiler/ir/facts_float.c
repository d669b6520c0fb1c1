/* Ranges through float operations. Of the approximated ones only the sign is trusted. */
#include "ir/facts.h"
#include "ir/float_bits.h"

#include <math.h>

typedef struct {
    double least, greatest;
    bool may_be_nan;
} Range;

static Range range_of(const IrFacts *facts)
{
    return (Range){facts->least, facts->greatest, facts->may_be_nan};
}

/* The greatest float of `size` bits that is not above `value`, even if denormals are flushed. */
static double round_down(double value, unsigned size)
{
    uint64_t bits = ir_float_to_bits_toward_zero(value, size);
    if (value > 0)
        bits = isinf(value) ? bits - 1 : ir_float_flush(bits, size);
    else if (ir_float_from_bits(bits, size) > value)
        bits++;
    return ir_float_from_bits(bits, size);
}

void ir_round_facts(IrFacts *facts, unsigned size)
{
    facts->zeros = facts->ones = 0;
    facts->least = round_down(facts->least, size);
    facts->greatest = -round_down(-facts->greatest, size);
}

static IrFacts facts_of(Range range, unsigned size)
{
    IrFacts facts = ir_no_facts(true, size);
    facts.least = range.least;
    facts.greatest = range.greatest;
    facts.may_be_nan = range.may_be_nan;
    ir_round_facts(&facts, size);
    return facts;
}

static Range negate(Range a)
{
    return (Range){-a.greatest, -a.least, a.may_be_nan};
}

static bool has_zero(Range a)
{
    return a.least <= 0 && a.greatest >= 0;
}

static bool has_infinity(Range a)
{
    return isinf(a.least) || isinf(a.greatest);
}

static Range absolute(Range a)
{
    double near = has_zero(a) ? 0 : MIN(fabs(a.least), fabs(a.greatest));
    return (Range){near, MAX(fabs(a.least), fabs(a.greatest)), a.may_be_nan};
}

/* The error of the sum is found by Knuth's TwoSum. */
static double sum_down(double x, double y)
{
    double sum = x + y, y_part = sum - x;
    double error = (x - (sum - y_part)) + (y - y_part);
    return isnan(sum) ? -INFINITY : error >= 0 ? sum : nextafter(sum, -INFINITY);
}

static Range add(Range a, Range b)
{
    bool infinities_cancel =
        (a.greatest == INFINITY && b.least == -INFINITY) || (a.least == -INFINITY && b.greatest == INFINITY);
    return (Range){sum_down(a.least, b.least), -sum_down(-a.greatest, -b.greatest),
                   a.may_be_nan || b.may_be_nan || infinities_cancel};
}

static double product_down(double x, double y)
{
    if (x == 0 || y == 0)
        return 0;
    double product = x * y;
    if (fabs(product) < 0x1p-900) /* the error would underflow */
        return (x < 0) == (y < 0) ? 0 : -0x1p-900;
    return fma(x, y, -product) >= 0 ? product : nextafter(product, -INFINITY);
}

static double least_product(Range a, Range b)
{
    return fmin(fmin(product_down(a.least, b.least), product_down(a.least, b.greatest)),
                fmin(product_down(a.greatest, b.least), product_down(a.greatest, b.greatest)));
}

static Range multiply(Range a, Range b, bool is_square)
{
    if (is_square)
        a = b = absolute(a);
    bool zero_meets_infinity = (has_zero(a) && has_infinity(b)) || (has_zero(b) && has_infinity(a));
    return (Range){least_product(a, b), -least_product(negate(a), b),
                   a.may_be_nan || b.may_be_nan || (zero_meets_infinity && !is_square)};
}

/* Where one operand is a NaN, the result may be the other. */
static Range minimum(Range a, Range b, bool drops_nan)
{
    double greatest = MIN(a.greatest, b.greatest);
    if (a.may_be_nan)
        greatest = MAX(greatest, b.greatest);
    if (b.may_be_nan)
        greatest = MAX(greatest, a.greatest);
    return (Range){MIN(a.least, b.least), greatest,
                   drops_nan ? a.may_be_nan && b.may_be_nan : a.may_be_nan || b.may_be_nan};
}

static Range maximum(Range a, Range b, bool drops_nan)
{
    return negate(minimum(negate(a), negate(b), drops_nan));
}

static Range from_integer(const IrFacts *a, bool is_signed)
{
    int64_t low, high;
    ir_signed_range(a, &low, &high);
    Range range = {is_signed ? (double)low : (double)a->low, is_signed ? (double)high : (double)a->high,
                   false};
    if (fabs(range.least) >= 0x1p53)
        range.least = nextafter(range.least, -INFINITY);
    if (fabs(range.greatest) >= 0x1p53)
        range.greatest = nextafter(range.greatest, INFINITY);
    return range;
}

static IrFacts to_integer(Range a, bool is_signed, unsigned size)
{
    if (a.may_be_nan || a.least <= -1 || a.greatest >= ldexp(1, (int)size - is_signed))
        return ir_no_facts(false, size);
    return ir_integer_range_facts(size, (uint64_t)a.least, (uint64_t)a.greatest);
}

static IrFacts compare(IrOp op, Range a, Range b)
{
    bool is_ordered = !a.may_be_nan && !b.may_be_nan;
    bool is_less = a.greatest < b.least, is_not_less = a.least >= b.greatest;
    bool differ = is_less || b.greatest < a.least;
    switch (op) {
    case IR_FLT: return ir_integer_range_facts(1, is_less && is_ordered, !is_not_less);
    case IR_FGE: return ir_integer_range_facts(1, is_not_less && is_ordered, !is_less);
    case IR_FEQ: return ir_integer_range_facts(1, 0, !differ);
    default: return ir_integer_range_facts(1, differ, 1);
    }
}

static Range result_range(const IrFactsQuery *query, Range a, Range b)
{
    switch (query->op) {
    case IR_FADD: return add(a, b);
    case IR_FSUB: return add(a, negate(b));
    case IR_FMUL: return multiply(a, b, query->is_square);
    case IR_FFMA: {
        IrFacts product = facts_of(multiply(a, b, query->is_square), query->result_size);
        return add(range_of(&product), range_of(query->operands[2]));
    }
    case IR_FNEG: return negate(a);
    case IR_FABS: return absolute(a);
    case IR_FSAT: return minimum(maximum(a, (Range){0, 0, false}, true), (Range){1, 1, false}, true);
    case IR_FMIN:
    case IR_NMIN: return minimum(a, b, query->op == IR_NMIN);
    case IR_FMAX:
    case IR_NMAX: return maximum(a, b, query->op == IR_NMAX);
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN: return (Range){floor(a.least), ceil(a.greatest), a.may_be_nan};
    case IR_FFRACT: return (Range){0, 1, a.may_be_nan || has_infinity(a)};
    case IR_FSQRT: return (Range){0, INFINITY, a.may_be_nan || a.least < 0};
    case IR_FEXP:
    case IR_FEXP2: return (Range){0, INFINITY, a.may_be_nan};
    case IR_F2F: return a;
    case IR_I2F:
    case IR_U2F: return from_integer(query->operands[0], query->op == IR_I2F);
    default: return (Range){-INFINITY, INFINITY, true};
    }
}

IrFacts ir_float_operation_facts(const IrFactsQuery *query)
{
    Range a = range_of(query->operands[0]);
    Range b = ir_op_operand_count(query->op) > 1 ? range_of(query->operands[1]) : a;
    switch (ir_op_table[query->op].result) {
    case 'b': return compare(query->op, a, b);
    case 'i': return ir_no_facts(false, query->result_size);
    case 'I': return to_integer(a, query->op == IR_F2I, query->result_size);
    default: return facts_of(result_range(query, a, b), query->result_size);
    }
}
