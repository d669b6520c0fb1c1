#include "ir/evaluate.h"

#include "ir/float_bits.h"

#include <fenv.h>
#include <math.h>

typedef struct {
    unsigned size, result_size;
    unsigned result_mode;
    bool is_undefined;
} Lane;

static unsigned undefined(Lane *lane)
{
    lane->is_undefined = true;
    return 0;
}

/* ---- Floats ---- */

static uint64_t sign_bit(const Lane *lane)
{
    return UINT64_C(1) << (lane->size - 1);
}

/* A double has over twice the digits of the smaller sizes, so rounding a second time does no harm. */
static uint64_t round_result(const Lane *lane, double value)
{
    unsigned size = lane->result_size;
    uint64_t bits = lane->result_mode & IR_FLOAT_ROUND_TO_ZERO ? ir_float_to_bits_toward_zero(value, size)
                                                               : ir_float_to_bits(value, size);
    return lane->result_mode & IR_FLOAT_FLUSH_DENORMALS ? ir_float_flush(bits, size) : bits;
}

/* An intermediate result of an operation that is defined by a formula. */
static double step(const Lane *lane, double value)
{
    return ir_float_from_bits(round_result(lane, value), lane->result_size);
}

static double fused(const Lane *lane, double x, double y, double z)
{
    return lane->size == 32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
}

static bool is_below(double x, double y)
{
    return x < y || (x == y && signbit(x));
}

static double least(double x, double y)
{
    return isnan(y) || is_below(x, y) ? x : y;
}

static double greatest(double x, double y)
{
    return isnan(y) || is_below(y, x) ? x : y;
}

/* Whatever the rounding mode. */
static double round_even(double x)
{
    return isinf(x) ? x : copysign(x - remainder(x, 1), x);
}

/* GLSL leaves out the first two cases. In the others exp2(y * log2(x)) is a NaN, so Vulkan allows any result.
 */
static bool has_power(double x, double y)
{
    return !(x < 0 || (x == 0 && y <= 0) || (y == 0 && !isfinite(x)) || (x == 1 && !isfinite(y)));
}

static uint64_t to_signed(Lane *lane, double x)
{
    double limit = ldexp(1, (int)lane->result_size - 1);
    return trunc(x) >= -limit && x < limit ? (uint64_t)(int64_t)x : undefined(lane);
}

static uint64_t to_unsigned(Lane *lane, double x)
{
    return x > -1 && x < ldexp(1, (int)lane->result_size) ? (uint64_t)x : undefined(lane);
}

/* ---- Integers ---- */

static bool require(Lane *lane, bool condition)
{
    lane->is_undefined |= !condition;
    return condition;
}

static bool can_divide(Lane *lane, uint64_t dividend, int64_t divisor)
{
    return require(lane, divisor != 0 && (divisor != -1 || dividend != sign_bit(lane)));
}

static bool can_shift(Lane *lane, uint64_t count)
{
    return require(lane, count < lane->size);
}

/* Whether the field is defined and not empty. */
static bool has_field(Lane *lane, uint64_t offset, uint64_t size)
{
    return require(lane, offset + size <= lane->size) && size > 0;
}

static int64_t modulo(int64_t dividend, int64_t divisor)
{
    int64_t rest = dividend % divisor;
    return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

static uint64_t reverse(uint64_t bits, unsigned size)
{
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < size; bit++)
        reversed = reversed << 1 | (bits >> bit & 1);
    return reversed;
}

static int highest_one(uint64_t bits)
{
    return bits ? 63 - __builtin_clzll(bits) : -1;
}

static uint64_t dot_bytes(uint64_t a, uint64_t b, bool is_a_signed)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum +=
            (is_a_signed ? (uint64_t)ir_sign_extend(a >> shift, 8) : a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}

static uint64_t high_product(uint64_t a, uint64_t b, unsigned size)
{
    if (size < 64)
        return a * b >> size;
    uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    uint64_t middle = a_high * b_low + (a_low * b_low >> 32);
    return a_high * b_high + (middle >> 32) + ((a_low * b_high + (uint32_t)middle) >> 32);
}

/* Long division of 2^exponent. */
static uint64_t scaled_reciprocal(uint64_t divisor, unsigned exponent)
{
    uint64_t quotient = 1 / divisor, rest = 1 % divisor;
    for (unsigned digit = 0; digit < exponent; digit++) {
        bool fits = rest >= divisor - rest;
        quotient = quotient * 2 + fits;
        rest = rest * 2 - (fits ? divisor : 0);
    }
    return quotient;
}

/* ---- The table ---- */

/* clang-format off */
#define STRUCTURAL(op, name)
#define BITS_OP(op, name, operands, result, value, ...) case IR_##op: return (uint64_t)(value);
#define FLOAT_OP(op, name, operands, result, value, ...) case IR_##op: return round_result(lane, value);
/* clang-format on */

/* Not inlined, so that no arithmetic moves across a change of the rounding mode. */
static __attribute__((noinline)) uint64_t compute(Lane *lane, IrOp op, const uint64_t *operands)
{
    unsigned size = lane->size;
    uint64_t a = operands[0], b = operands[1], c = operands[2], d = operands[3];
    int64_t sa = ir_sign_extend(a, size), sb = ir_sign_extend(b, size);
    double x = 0, y = 0, z = 0;
    if (ir_op_table[op].operands[0] == 'f') {
        x = ir_float_from_bits(a, size);
        y = ir_float_from_bits(b, size);
        z = ir_float_from_bits(c, size);
    }

    switch (op) {
#include "ir/opcode_table.h"
    default: return undefined(lane);
    }
}

bool ir_evaluate(const IrEvaluation *evaluation, uint64_t *result)
{
    IrOp op = evaluation->op;
    Lane lane = {evaluation->size, evaluation->result_size, evaluation->result_mode, false};
    bool flushes = ir_op_is_float(op) && evaluation->mode & IR_FLOAT_FLUSH_DENORMALS;
    uint64_t operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        operands[i] = evaluation->operands[i];
        if (flushes && ir_op_table[op].operands[i] == 'f')
            operands[i] = ir_float_flush(operands[i], lane.size);
    }

    bool truncates = lane.result_mode & IR_FLOAT_ROUND_TO_ZERO;
    if (truncates)
        fesetround(FE_TOWARDZERO);
    *result = compute(&lane, op, operands) & ir_mask(lane.result_size);
    if (truncates)
        fesetround(FE_TONEAREST);
    return !lane.is_undefined;
}
