/* Floats of 16, 32 and 64 bits as bit patterns. */
#pragma once

#include <stdint.h>

double ir_float_from_bits(uint64_t bits, unsigned bit_size);
/* Rounds to nearest even. */
uint64_t ir_float_to_bits(double value, unsigned bit_size);
