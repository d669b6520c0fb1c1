/* Random damage to modules, and what becomes of it. */
#pragma once

#include "support/support.h"

/* `module` with one to three faults, each in a whole instruction so that most get past the loader. */
Words mutate(Arena *arena, SpirvModule module, uint64_t *seed);

typedef enum {
    MUTANT_VALID,
    MUTANT_TOLERATED,
    MUTANT_INVALID,
    MUTANT_UNSUPPORTED,
    MUTANT_FAULT, /* of ours, in the optimizer or a target */
    MUTANT_FATE_COUNT,
} MutantFate;

/* Optimizes a module and compiles it for every target. A fault is described in `error`. */
MutantFate mutant_fate(const VkrefitCompiler *compiler, Words mutant, VkrefitError *error);
