/* The passes, one a file. optimizer.c puts them in order, and docs/optimizer.md describes them. */
#pragma once

#include "opt/optimizer.h"

/* ---- On a whole shader ---- */

typedef bool OptShaderPass(IrShader *shader, Optimizer *optimizer);

/* Inlines every call that can be, and removes the functions that no entry point reaches. */
OptShaderPass opt_inline;
/* Moves Private variables into the one entry function that uses them, and folds loads of constant ones. */
OptShaderPass opt_localize_variables;
/* Sets IR_FLAG_PINNED on all that feeds an Invariant output, a NoContraction operation or, in emitted
 * SPIR-V, Position. */
OptShaderPass opt_pin_arithmetic;

/* ---- On a shader, given the stage next to it ---- */

typedef bool OptLinkPass(IrShader *shader, const IrShader *neighbour, const Optimizer *optimizer);

OptLinkPass opt_remove_unread_outputs;
OptLinkPass opt_take_constant_inputs;

/* ---- On an instruction, as another pass reaches it ---- */

typedef struct Matcher Matcher;

typedef struct {
    /* The constant that may stand for the instruction under the matcher's contract, or NULL. */
    IrValue *(*fold)(Matcher *matcher, const IrValue *instruction);
    /* Replaces an instruction by a constant, and folds all that this makes constant. */
    void (*spread)(IrValue *instruction, IrValue *constant);
} OptFolder;

extern const OptFolder opt_constant_folder;

/* ---- On an ordered function ---- */

/* Leaves at most one return, outside every construct. Returns whether there was one inside. The function is
 * ordered afterwards. */
bool opt_unify_returns(IrFunction *function);

/* Whether opt_phis_to_variables() would find work. The function need not be ordered. */
bool opt_has_flagged_phis(IrFunction *function);

OptPass opt_split_variables;
OptPass opt_variables_to_ssa;
OptPass opt_split_phis;
OptPass opt_propagate_copies;
OptPass opt_number_values;
OptPass opt_remove_dead_code;
OptPass opt_remove_dead_components; /* the same, following each lane of a vector by itself */
OptPass opt_merge_blocks;
OptPass opt_if_to_select;
OptPass opt_unroll_loops;
OptPass opt_forward_stores;
OptPass opt_phis_to_variables;
OptPass opt_pin_fragile;
OptPass opt_regroup_matrices;
OptPass opt_scalarize;
OptPass opt_reassociate;
OptPass opt_apply_lowering_rules;
OptPass opt_use_known_conditions;
OptPass opt_join_ifs;
OptPass opt_retype_phis;

/* Lets instructions with effects run before the if that `header` heads. It starts a caller's own struct. */
typedef struct OptSpeculation {
    bool (*is_safe)(const struct OptSpeculation *speculation, const IrValue *instruction,
                    const IrBlock *header);
} OptSpeculation;

/* opt_if_to_select(), with more that may be speculated. */
bool opt_flatten_ifs(IrFunction *function, const Optimizer *optimizer, const OptSpeculation *speculation);
/* `folder` may be NULL. */
bool opt_remove_dead_branches(IrFunction *function, const OptFolder *folder);

/* ---- Shared by passes ---- */

/* ir_replace() that keeps the instruction's NonUniform, on a copy if `value` lacks it. */
void opt_replace(IrValue *instruction, IrValue *value);
