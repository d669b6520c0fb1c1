/* How far the optimizer goes in emitted SPIR-V, and for what kind of machine. Tuning tries each recipe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OPT_COST_OF_INSTRUCTION = 16 };

typedef struct {
    uint8_t uniform;          /* of an instruction whose result is the same for all invocations */
    uint8_t second_literal;   /* of a multiply-add's second constant, if the instruction cannot hold it */
    uint8_t integer_multiply; /* by what is no power of two */
    uint8_t delay;            /* of each cycle by which a result is later than its block could use it */
    bool adds_with_shift;     /* (a << n) + b is one instruction */
} OptCosts;

typedef struct {
    const char *name;
    bool is_original; /* the driver gets the module as it came */
    bool regroups_floats, regroups_integers;
    bool unrolls; /* the loops that a driver would, so that their copies are regrouped together */
    OptCosts costs;
} OptRecipe;

/* NULL past the last. The first is for a machine that is not known. */
const OptRecipe *opt_recipe(size_t index);
