/* Made-up targets that stop after lowering, and between them use every option. */
#pragma once

#include "backend/lower/lower.h"
#include "spirv/spirv.h"

typedef enum {
    TEST_CHIP_WIDE,   /* has 64-bit floats, scans, shuffles, constant data and more stages */
    TEST_CHIP_NARROW, /* lacks those, and many arithmetic instructions, but has 16-bit integers */
    TEST_CHIP_SMALL,  /* has waves of 32, and so ballots of one word */
    TEST_CHIP_COUNT,
} TestChip;

/* "wide" and so on. */
const char *test_chip_name(TestChip chip);

/* Optimizes and lowers a module with the checkers on unless `compiler` is given. Failures are raised on the
 * arena. */
Lowering *test_lower(Arena *arena, Arena *scratch, SpirvModule module, TestChip chip,
                     const VkrefitCompiler *compiler);
/* The same for GLSL, in the test's arena. */
Lowering *test_lower_glsl(TestChip chip, const char *stage, const char *source);
