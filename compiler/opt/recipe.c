#include "opt/recipe.h"

#include "util/arena.h"

/* Uniform work takes an instruction like any other, as on RDNA2; it is only the better to have... */
#define VECTOR_COSTS .uniform = 14, .second_literal = 8, .integer_multiply = 20, .adds_with_shift = true
/* ...or it runs once for the whole draw, and waiting takes instructions, as on Adreno. */
#define PREAMBLE_COSTS .uniform = 1, .integer_multiply = 48

// clang-format off
static const OptRecipe recipes[] = {
    [VKREFIT_VARIANT_DEFAULT]  = {"default", .regroups_floats = true, .costs = {.uniform = 10, .second_literal = 8, .delay = 2}},
    [VKREFIT_VARIANT_ORIGINAL] = {"original", .is_original = true},
    [VKREFIT_VARIANT_PLAIN]    = {.name = "plain"},
    {"vector",            .regroups_floats = true, .regroups_integers = true, .costs = {VECTOR_COSTS}},
    {"vector-unrolled",   .regroups_floats = true, .unrolls = true,           .costs = {VECTOR_COSTS, .delay = 1}},
    {"preamble",          .regroups_floats = true,                            .costs = {PREAMBLE_COSTS, .delay = 3}},
    {"preamble-eager",    .regroups_floats = true, .regroups_integers = true, .costs = {PREAMBLE_COSTS, .delay = 10}},
    {"preamble-unrolled", .regroups_floats = true, .unrolls = true,           .costs = {PREAMBLE_COSTS, .delay = 1}},
};
// clang-format on

const OptRecipe *opt_recipe(size_t index)
{
    return index < ARRAY_SIZE(recipes) ? &recipes[index] : NULL;
}
