/* Known bits and unsigned ranges through integer operations. */
#include "ir/facts.h"

#include <math.h>

/* All bits up to the highest one. */
static uint64_t fill_down(uint64_t bits)
{
    return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0;
}

/* Lets the bits narrow the range, and the range the bits. */
static IrFacts combine(unsigned size, uint64_t zeros, uint64_t ones, uint64_t low, uint64_t high)
{
    uint64_t mask = ir_mask(size);
    low = MAX(low, ones & mask);
    high = MIN(high, ~zeros & mask);
    uint64_t common = ~fill_down(low ^ high);
    return (IrFacts){.size = size,
                     .zeros = (zeros | (~low & common)) & mask,
                     .ones = (ones | (low & common)) & mask,
                     .low = low,
                     .high = high,
                     .least = -INFINITY,
                     .greatest = INFINITY};
}

static IrFacts from_bits(unsigned size, uint64_t zeros, uint64_t ones)
{
    return combine(size, zeros, ones, 0, UINT64_MAX);
}

IrFacts ir_integer_range_facts(unsigned size, uint64_t low, uint64_t high)
{
    return combine(size, 0, 0, low, high);
}

void ir_signed_range(const IrFacts *facts, int64_t *low, int64_t *high)
{
    *low = ir_sign_extend(facts->low, facts->size);
    *high = ir_sign_extend(facts->high, facts->size);
    if ((*low < 0) != (*high < 0)) {
        *high = (int64_t)ir_mask(facts->size - 1);
        *low = -*high - 1;
    }
}

static IrFacts from_signed_range(unsigned size, int64_t low, int64_t high)
{
    if ((low < 0) != (high < 0))
        return ir_no_facts(false, size);
    return ir_integer_range_facts(size, low & ir_mask(size), high & ir_mask(size));
}

static IrFacts truth(bool is_true, bool is_false)
{
    return from_bits(1, is_false, is_true);
}

static IrFacts invert(const IrFacts *a)
{
    uint64_t mask = ir_mask(a->size);
    return combine(a->size, a->ones, a->zeros, mask - a->high, mask - a->low);
}

/* A bit of a sum is known where both operands' bits and the carry into it are. */
static IrFacts add(const IrFacts *a, const IrFacts *b, bool carry)
{
    uint64_t mask = ir_mask(a->size);
    uint64_t least_sum = a->ones + b->ones + carry, greatest_sum = ~a->zeros + ~b->zeros + carry;
    uint64_t known_carries = (least_sum ^ a->ones ^ b->ones) | ~(greatest_sum ^ a->zeros ^ b->zeros);
    uint64_t known = (a->zeros | a->ones) & (b->zeros | b->ones) & known_carries;

    bool low_wraps = carry ? a->low >= mask - b->low : a->low > mask - b->low;
    bool high_wraps = carry ? a->high >= mask - b->high : a->high > mask - b->high;
    if (low_wraps != high_wraps)
        return from_bits(a->size, ~least_sum & known, least_sum & known);
    return combine(a->size, ~least_sum & known, least_sum & known, (a->low + b->low + carry) & mask,
                   (a->high + b->high + carry) & mask);
}

static IrFacts subtract(const IrFacts *a, const IrFacts *b)
{
    IrFacts inverse = invert(b);
    return add(a, &inverse, true);
}

static unsigned trailing_zeros(const IrFacts *a)
{
    return a->zeros == UINT64_MAX ? 64 : __builtin_ctzll(~a->zeros);
}

static IrFacts multiply(const IrFacts *a, const IrFacts *b)
{
    uint64_t zeros = ir_mask(trailing_zeros(a) + trailing_zeros(b)), high;
    if (__builtin_mul_overflow(a->high, b->high, &high) || high > ir_mask(a->size))
        return from_bits(a->size, zeros, 0);
    return combine(a->size, zeros, 0, a->low * b->low, high);
}

static IrFacts shift_by(IrOp op, const IrFacts *a, unsigned count)
{
    unsigned size = a->size;
    if (op == IR_USHR)
        return combine(size, a->zeros >> count, a->ones >> count, a->low >> count, a->high >> count);
    if (op == IR_ISHR) {
        int64_t low, high;
        ir_signed_range(a, &low, &high);
        IrFacts range = from_signed_range(size, low >> count, high >> count);
        return combine(size, ir_sign_extend(a->zeros, size) >> count, ir_sign_extend(a->ones, size) >> count,
                       range.low, range.high);
    }
    bool fits = a->high <= ir_mask(size) >> count;
    return combine(size, a->zeros << count | ir_mask(count), a->ones << count, fits ? a->low << count : 0,
                   fits ? a->high << count : UINT64_MAX);
}

static IrFacts shift(IrOp op, const IrFacts *a, const IrFacts *count)
{
    if (count->high >= a->size)
        return ir_no_facts(false, a->size);
    IrFacts facts = shift_by(op, a, count->low);
    for (unsigned other = count->low + 1; other <= count->high; other++) {
        IrFacts shifted = shift_by(op, a, other);
        facts = ir_join_facts(&facts, &shifted);
    }
    return facts;
}

/* The low `kept` bits, zero-extended to `size`. */
static IrFacts low_bits(const IrFacts *a, unsigned kept, unsigned size)
{
    uint64_t mask = ir_mask(kept);
    bool fits = a->high <= mask;
    return combine(size, a->zeros | ~mask, a->ones & mask, fits ? a->low : 0, fits ? a->high : mask);
}

static IrFacts extract_field(const IrFacts *a, const IrFacts *offset, const IrFacts *size)
{
    if (offset->high + size->high > a->size)
        return ir_no_facts(false, a->size);
    IrFacts shifted = shift(IR_USHR, a, offset);
    if (size->low == size->high)
        return low_bits(&shifted, size->low, a->size);
    return ir_integer_range_facts(a->size, 0, ir_mask(size->high));
}

static IrFacts signed_operation(IrOp op, const IrFacts *a, const IrFacts *b, unsigned size)
{
    int64_t a_low, a_high, b_low, b_high;
    ir_signed_range(a, &a_low, &a_high);
    ir_signed_range(b, &b_low, &b_high);
    switch (op) {
    case IR_IMIN: return from_signed_range(size, MIN(a_low, b_low), MIN(a_high, b_high));
    case IR_IMAX: return from_signed_range(size, MAX(a_low, b_low), MAX(a_high, b_high));
    case IR_ILT: return truth(a_high < b_low, a_low >= b_high);
    default: return truth(a_low >= b_high, a_high < b_low);
    }
}

static IrFacts equality(const IrFacts *a, const IrFacts *b, bool wanted)
{
    bool differ = (a->ones & b->zeros) || (a->zeros & b->ones) || a->high < b->low || b->high < a->low;
    bool equal = !differ && ir_facts_are_constant(a) && ir_facts_are_constant(b);
    return wanted ? truth(equal, differ) : truth(differ, equal);
}

static bool is_positive_or_zero(const IrFacts *a)
{
    return a->zeros >> (a->size - 1);
}

static IrFacts divide(IrOp op, const IrFacts *a, const IrFacts *b)
{
    bool is_unsigned = op == IR_UDIV || op == IR_UMOD || (is_positive_or_zero(a) && is_positive_or_zero(b));
    if (!is_unsigned || b->low == 0)
        return ir_no_facts(false, a->size);
    if (op == IR_UDIV || op == IR_IDIV)
        return ir_integer_range_facts(a->size, a->low / b->high, a->high / b->low);
    return ir_integer_range_facts(a->size, 0, MIN(a->high, b->high - 1));
}

static IrFacts multiply_low_bits(const IrFacts *a, const IrFacts *b, unsigned kept)
{
    IrFacts a_low = low_bits(a, kept, 32), b_low = low_bits(b, kept, 32);
    return multiply(&a_low, &b_low);
}

static bool evaluate_constants(const IrFactsQuery *query, uint64_t *result)
{
    IrEvaluation evaluation = {query->op, query->operands[0]->size, query->result_size, 0, 0, {0}};
    for (unsigned i = 0; i < ir_op_operand_count(query->op); i++) {
        if (!ir_facts_are_constant(query->operands[i]))
            return false;
        evaluation.operands[i] = query->operands[i]->ones;
    }
    return ir_evaluate(&evaluation, result);
}

IrFacts ir_integer_operation_facts(const IrFactsQuery *query)
{
    const IrFacts *a = query->operands[0], *b = query->operands[1];
    unsigned size = query->result_size;
    uint64_t constant;
    if (evaluate_constants(query, &constant))
        return ir_constant_facts(false, size, constant);

    switch (query->op) {
    case IR_IADD: return add(a, b, false);
    case IR_ISUB: return subtract(a, b);
    case IR_INEG: {
        IrFacts zero = ir_constant_facts(false, size, 0);
        return subtract(&zero, a);
    }
    case IR_IMUL: return multiply(a, b);
    case IR_UMUL16: return multiply_low_bits(a, b, 16);
    case IR_UMUL24: return multiply_low_bits(a, b, 24);
    case IR_UMUL_HIGH:
        return size < 64 ? ir_integer_range_facts(size, 0, a->high * b->high >> size)
                         : ir_no_facts(false, size);
    case IR_UDIV:
    case IR_IDIV:
    case IR_UMOD:
    case IR_IMOD:
    case IR_IREM: return divide(query->op, a, b);
    case IR_UMIN: return ir_integer_range_facts(size, MIN(a->low, b->low), MIN(a->high, b->high));
    case IR_UMAX: return ir_integer_range_facts(size, MAX(a->low, b->low), MAX(a->high, b->high));
    case IR_IMIN:
    case IR_IMAX:
    case IR_ILT:
    case IR_IGE: return signed_operation(query->op, a, b, size);
    case IR_IAND: return combine(size, a->zeros | b->zeros, a->ones & b->ones, 0, MIN(a->high, b->high));
    case IR_IOR:
        return combine(size, a->zeros & b->zeros, a->ones | b->ones, MAX(a->low, b->low), UINT64_MAX);
    case IR_IXOR:
        return from_bits(size, (a->zeros & b->zeros) | (a->ones & b->ones),
                         (a->zeros & b->ones) | (a->ones & b->zeros));
    case IR_INOT: return invert(a);
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR: return shift(query->op, a, b);
    case IR_IEQ: return equality(a, b, true);
    case IR_INE: return equality(a, b, false);
    case IR_ULT: return truth(a->high < b->low, a->low >= b->high);
    case IR_UGE: return truth(a->low >= b->high, a->high < b->low);
    case IR_UBFE: return extract_field(a, b, query->operands[2]);
    case IR_BIT_COUNT: return ir_integer_range_facts(size, 0, a->size - __builtin_popcountll(a->zeros));
    case IR_FIND_LSB:
    case IR_UFIND_MSB:
        return a->low ? ir_integer_range_facts(size, 0, a->size - 1) : ir_no_facts(false, size);
    case IR_U2U:
    case IR_LOW32: return low_bits(a, MIN(a->size, size), size);
    case IR_I2I:
        if (size < a->size || is_positive_or_zero(a))
            return low_bits(a, MIN(a->size, size), size);
        return from_bits(size, a->zeros, ir_sign_extend(a->ones, a->size));
    default: return ir_no_facts(false, size);
    }
}
