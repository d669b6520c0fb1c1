#include "ir/float_bits.h"

#include <math.h>
#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_QUIET_NAN = 0x7e00, HALF_LEAST_EXPONENT = -14 };

static double half_from_bits(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude;
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, -24);
    else
        magnitude = ldexp(fraction + 1024, exponent - 25);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t half_to_bits(double value)
{
    uint16_t sign = signbit(value) ? HALF_SIGN : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return sign | HALF_QUIET_NAN;
    if (magnitude >= 65520)
        return sign | HALF_INFINITY;
    int exponent = magnitude < 0x1p-14 ? HALF_LEAST_EXPONENT : ilogb(magnitude);
    /* The significand's leading one, and a carry out of it, add to the exponent field. */
    int significand = (int)nearbyint(ldexp(magnitude, 10 - exponent));
    return sign | (((exponent - HALF_LEAST_EXPONENT) << 10) + significand);
}

double ir_float_from_bits(uint64_t bits, unsigned bit_size)
{
    if (bit_size == 16)
        return half_from_bits(bits);
    if (bit_size == 32) {
        uint32_t word = bits;
        float single;
        memcpy(&single, &word, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t ir_float_to_bits(double value, unsigned bit_size)
{
    if (bit_size == 16)
        return half_to_bits(value);
    if (bit_size == 32) {
        float single = (float)value;
        uint32_t word;
        memcpy(&word, &single, sizeof word);
        return word;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

uint64_t ir_float_to_bits_toward_zero(double value, unsigned bit_size)
{
    uint64_t nearest = ir_float_to_bits(value, bit_size);
    return fabs(ir_float_from_bits(nearest, bit_size)) > fabs(value) ? nearest - 1 : nearest;
}

uint64_t ir_float_flush(uint64_t bits, unsigned bit_size)
{
    uint64_t sign = bits & UINT64_C(1) << (bit_size - 1);
    return (bits ^ sign) >> ir_float_fraction_bits(bit_size) ? bits : sign;
}
