#include "opt/recipe.h"

#include "util/arena.h"

// clang-format off
/* Uniform work takes an instruction like any other, as on RDNA2... */
#define VECTOR_COSTS   {.uniform = 16, .second_literal = 12, .integer_multiply = 20, .adds_with_shift = true}
/* ...or runs once for the whole draw, as in Adreno's preamble. */
#define PREAMBLE_COSTS {.uniform = 1, .second_literal = 0, .integer_multiply = 48}
#define MIDDLE_COSTS   {.uniform = 12, .second_literal = 8, .integer_multiply = 32}

static const OptRecipe recipes[] = {
    {"default",           .regroups_floats = true, .costs = MIDDLE_COSTS},
    {"original",          .is_original = true},
    {"plain",             .regroups_floats = false},
    {"vector",            .regroups_floats = true, .costs = VECTOR_COSTS},
    {"preamble",          .regroups_floats = true, .costs = PREAMBLE_COSTS},
    {"vector-integers",   .regroups_floats = true, .regroups_integers = true, .costs = VECTOR_COSTS},
    {"preamble-integers", .regroups_floats = true, .regroups_integers = true, .costs = PREAMBLE_COSTS},
    {"vector-unrolled",   .regroups_floats = true, .unrolls = true, .costs = VECTOR_COSTS},
    {"preamble-unrolled", .regroups_floats = true, .unrolls = true, .costs = PREAMBLE_COSTS},
    {"vector-flat",   .regroups_floats = true, .flattens = true, .costs = VECTOR_COSTS},
    {"preamble-flat", .regroups_floats = true, .flattens = true, .costs = PREAMBLE_COSTS},
};
// clang-format on

const OptRecipe *opt_recipe(size_t index)
{
    return index < ARRAY_SIZE(recipes) ? &recipes[index] : NULL;
}
