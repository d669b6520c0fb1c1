/* Two made-up targets that stop after lowering, and between them use every option. */
#pragma once

#include "backend/lower/lower.h"
#include "spirv/spirv.h"

typedef enum {
    TEST_CHIP_WIDE,   /* has 64-bit floats, scans, shuffles and constant data, but no 16-bit integers */
    TEST_CHIP_NARROW, /* the reverse, and few arithmetic instructions */
} TestChip;

/* Optimizes and lowers a module with the checkers on unless `compiler` is given. Failures are raised on the
 * arena. */
Lowering *test_lower(Arena *arena, Arena *scratch, SpirvModule module, TestChip chip,
                     const VkrefitCompiler *compiler);
