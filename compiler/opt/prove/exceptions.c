/* The built-in rules that z3 cannot prove in full. docs/rules.md lists them. */
#include "opt/prove/prove.h"

const ProveException prove_exceptions[] = {
    /* Transcendental functions have no SMT meaning. */
    {"fcos_fneg", 0},
    {"fexp2_flog2", 0},
    {"fexp2_fourth", 0},
    {"fexp2_product", 0},
    {"fexp2_root", 0},
    {"fexp2_square", 0},
    {"flog2_fexp2", 0},
    {"fpow_five", 0},
    {"fpow_four", 0},
    {"fpow_half", 0},
    {"fpow_minus_half", 0},
    {"fpow_of_two", 0},
    {"fpow_one", 0},
    {"fpow_three", 0},
    {"fpow_two", 0},
    {"fpow_zero", 0},
    {"lower_fexp", 0},
    {"lower_flog", 0},
    {"lower_fpow", 0},
    /* Wide multiplications and divisions. */
    {"idiv_constant", 8},
    {"idiv_constant_wide", 8},
    {"udiv_constant", 8},
    {"udiv_constant_narrow", 8},
    {"udiv_constant_wide", 8},
    {"umod_constant", 8},
    {"irem_constant", 8},
    {"idiv_negative", 8},
    {"lower_imul_high", 8},
    {"imul_ishl", 8},
    {"lower_umul_high", 0},
    {0},
};
