/* Seeded random compute shaders in GLSL. They end, and have no undefined behaviour. Their floats are small
 * whole numbers, so that every legal way of rounding gives the same result. */
#pragma once

#include <stdint.h>

/* One workgroup runs, with three buffers of 32-bit words in set 0. */
enum {
    RANDOM_INVOCATIONS = 64,
    RANDOM_INPUT_WORDS = 256,                     /* binding 0: a storage buffer, read only */
    RANDOM_OUTPUT_WORDS = RANDOM_INVOCATIONS * 8, /* binding 1: a storage buffer, zero at first */
    RANDOM_UNIFORM_WORDS = 16,                    /* binding 2: a uniform buffer */
};

/* Integer arithmetic, vectors and if/else are always there. */
typedef enum {
    RANDOM_FLOATS = 1 << 0,
    RANDOM_LOOPS = 1 << 1,
    RANDOM_SWITCHES = 1 << 2,
    RANDOM_CALLS = 1 << 3,
    RANDOM_RETURNS = 1 << 4,    /* early ones, in main() too */
    RANDOM_AGGREGATES = 1 << 5, /* structs and arrays, with indices that are known only at run time */
    RANDOM_DIVISION = 1 << 6,
    RANDOM_ALL = (1 << 7) - 1,
    RANDOM_SUBGROUPS = 1 << 7, /* ballots, whose results are fixed only under maximal reconvergence */
} RandomFeature;

/* `statements` is roughly how many the shader has. The text lives until the test program ends. */
const char *random_shader(uint64_t seed, unsigned features, unsigned statements);

/* Inputs with many small and many extreme values among the random ones. */
void random_words(uint64_t seed, uint32_t *words, unsigned count);
