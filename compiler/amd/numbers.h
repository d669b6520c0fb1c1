/* One generation's numbers for the opcodes, in both directions. The file that describes the generation first
 * defines AMD_COLUMN(rdna2, rdna3, rdna4) as its own column of opcodes.def. */
#pragma once

#include "amd/generation.h"

static const uint16_t numbers[AMD_OPCODE_COUNT] = {
#define OP(name, format, result, a, b, c, properties, ...) [AMD_##name] = AMD_COLUMN(__VA_ARGS__) + 1,
#include "amd/opcodes.def"
#undef OP
};

static const uint16_t opcodes[AMD_SLOT_COUNT] = {
#define OP(name, format, result, a, b, c, properties, ...)                                                   \
    [AMD_SLOT(AMD_##name, AMD_##format, AMD_COLUMN(__VA_ARGS__))] = AMD_##name,
#include "amd/opcodes.def"
#undef OP
};
