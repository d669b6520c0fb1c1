/* Floats of 16, 32 and 64 bits as bit patterns. */
#pragma once

#include <stdint.h>

double ir_float_from_bits(uint64_t bits, unsigned bit_size);
/* Rounds to nearest even. */
uint64_t ir_float_to_bits(double value, unsigned bit_size);
uint64_t ir_float_to_bits_toward_zero(double value, unsigned bit_size);
/* A denormal becomes the zero of its sign. */
uint64_t ir_float_flush(uint64_t bits, unsigned bit_size);

/* The bits of the significand that are stored. */
static inline unsigned ir_float_fraction_bits(unsigned bit_size)
{
    return bit_size == 16 ? 10 : bit_size == 32 ? 23 : 52;
}
