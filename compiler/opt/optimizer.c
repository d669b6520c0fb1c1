#include "opt/optimizer.h"

#include "ir/cfg.h"
#include "ir/check.h"
#include "opt/passes.h"
#include "opt/rules.h"

#include <string.h>

/* Real shaders settle in a few rounds. The limit keeps the time linear for those made to need many. */
enum { MOST_ROUNDS = 24 };

const char *const opt_pass_names[] = {
    "inline",
    "localize_variables",
    "split_variables",
    "variables_to_ssa",
    "split_phis",
    "copy_propagation",
    "value_numbering",
    "dead_code",
    "dead_components",
    "algebraic",
    "fold_constants",
    "dead_branches",
    "if_to_select",
    "merge_blocks",
    "forward_stores",
    "unroll",
    "link",
    NULL,
};

bool opt_pass_is_enabled(const Optimizer *optimizer, const char *name)
{
    for (size_t i = 0; i < optimizer->disabled_passes.count; i++) {
        if (strcmp(optimizer->disabled_passes.names[i], name) == 0)
            return false;
    }
    return true;
}

static void finish_pass(IrShader *shader, const Optimizer *optimizer, const char *name)
{
    if (optimizer->check)
        ir_check(shader, name);
    arena_reset(shader->scratch);
}

bool opt_run_pass(IrFunction *function, Optimizer *optimizer, const char *name, OptPass *pass)
{
    if (!opt_pass_is_enabled(optimizer, name))
        return false;
    ir_order_blocks(function);
    bool progress = pass(function, optimizer);
    ir_order_blocks(function);
    finish_pass(function->shader, optimizer, name);
    return progress;
}

static bool apply_main_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_MAIN);
}

static bool apply_lowering_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_LOWER);
}

static bool apply_late_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_LATE);
}

static bool localize_variables(IrShader *shader, Optimizer *optimizer)
{
    if (!opt_pass_is_enabled(optimizer, "localize_variables"))
        return false;
    bool progress = opt_localize_variables(shader);
    finish_pass(shader, optimizer, "localize_variables");
    return progress;
}

static bool may_feed_later_position(const IrShader *shader, const Optimizer *optimizer)
{
    for (uint32_t i = 0; i < shader->entry_points.count; i++) {
        VkrefitStage stage = shader->entry_points.items[i].stage;
        bool may_be_last = stage == VKREFIT_STAGE_VERTEX || stage == VKREFIT_STAGE_TESS_EVALUATION;
        if (stage == VKREFIT_STAGE_TESS_CONTROL || stage == VKREFIT_STAGE_TASK ||
            (may_be_last && !optimizer->feeds_rasterizer))
            return true;
    }
    return false;
}

void opt_prepare(IrShader *shader, Optimizer *optimizer)
{
    if (!opt_is_for_machine(optimizer) && may_feed_later_position(shader, optimizer))
        optimizer->freedoms = 0;
    if (opt_pass_is_enabled(optimizer, "inline")) {
        opt_inline(shader, optimizer);
        finish_pass(shader, optimizer, "inline");
    }
    localize_variables(shader, optimizer);
    ir_foreach_function (function, shader) {
        opt_run_pass(function, optimizer, "merge_blocks", opt_merge_blocks);
        opt_run_pass(function, optimizer, "split_variables", opt_split_variables);
        opt_run_pass(function, optimizer, "variables_to_ssa", opt_variables_to_ssa);
        opt_run_pass(function, optimizer, "copy_propagation", opt_propagate_copies);
    }
    opt_pin_arithmetic(shader, optimizer);
    finish_pass(shader, optimizer, "pinning");
}

/* What a pass changes when it makes progress, and so which others may find more to do. */
typedef enum {
    OPERANDS = 1 << 0, /* some instruction has other operands, or there is a new one */
    GARBAGE = 1 << 1,  /* something may have lost its last use */
    USES = 1 << 2,     /* something has fewer uses, or a block fewer instructions */
    EDGES = 1 << 3,
    ALL = OPERANDS | GARBAGE | USES | EDGES,
} Change;

typedef struct {
    const char *name;
    OptPass *pass;
    unsigned looks_for, changes; /* Change bits */
    bool repeats;                /* may find more in its own result */
} Step;

static const Step round_steps[] = {
    {"dead_branches", opt_remove_dead_branches, ALL, ALL, true},
    {"merge_blocks", opt_merge_blocks, ALL, EDGES, false},
    {"split_phis", opt_split_phis, OPERANDS, ALL, true},
    {"copy_propagation", opt_propagate_copies, OPERANDS | USES | EDGES, OPERANDS | GARBAGE, true},
    {"value_numbering", opt_number_values, OPERANDS, OPERANDS, false},
    {"dead_code", opt_remove_dead_code, GARBAGE, USES, false},
    {"if_to_select", opt_if_to_select, ALL, ALL, false},
    {"algebraic", apply_main_rules, OPERANDS | USES, OPERANDS | GARBAGE, false},
    {"split_variables", opt_split_variables, OPERANDS | USES, OPERANDS | GARBAGE, false},
    {"variables_to_ssa", opt_variables_to_ssa, OPERANDS | USES, OPERANDS | GARBAGE, false},
    {"forward_stores", opt_forward_stores, ALL, OPERANDS | GARBAGE, true},
};

/* Runs each pass that has not yet seen the changes it looks for. Returns whether one made progress. */
static bool run_round(IrFunction *function, Optimizer *optimizer, unsigned *unseen)
{
    bool progress = false;
    for (size_t i = 0; i < ARRAY_SIZE(round_steps); i++) {
        const Step *step = &round_steps[i];
        bool is_due = unseen[i] & step->looks_for;
        unseen[i] = 0;
        if (!is_due || !opt_run_pass(function, optimizer, step->name, step->pass))
            continue;
        progress = true;
        for (size_t other = 0; other < ARRAY_SIZE(round_steps); other++)
            unseen[other] |= other != i || step->repeats ? step->changes : 0;
    }
    return progress;
}

/* Loops are unrolled last, when their true size is known. */
static void settle(IrShader *shader, Optimizer *optimizer)
{
    ir_foreach_function (function, shader) {
        unsigned rounds = 0, unseen[ARRAY_SIZE(round_steps)];
        do {
            for (size_t i = 0; i < ARRAY_SIZE(round_steps); i++)
                unseen[i] = ALL;
            for (unsigned i = 0; i < MOST_ROUNDS && run_round(function, optimizer, unseen); i++)
                rounds++;
        } while (rounds++ < MOST_ROUNDS && opt_run_pass(function, optimizer, "unroll", opt_unroll_loops));
    }
}

void opt_main(IrShader *shader, Optimizer *optimizer)
{
    settle(shader, optimizer);
    if (localize_variables(shader, optimizer))
        settle(shader, optimizer);
}

void opt_lower(IrShader *shader, Optimizer *optimizer)
{
    bool progress = false;
    ir_foreach_function (function, shader) {
        ir_order_blocks(function);
        progress |= apply_lowering_rules(function, optimizer);
        finish_pass(shader, optimizer, "the lowering rules");
    }
    if (progress)
        opt_main(shader, optimizer);
}

void opt_late(IrShader *shader, Optimizer *optimizer)
{
    ir_foreach_function (function, shader) {
        ir_order_blocks(function);
        bool progress = apply_late_rules(function, optimizer);
        finish_pass(shader, optimizer, "the late rules");
        if (!opt_is_for_machine(optimizer))
            continue; /* the writer leaves out arithmetic that nothing needs */
        if (progress)
            opt_run_pass(function, optimizer, "value_numbering", opt_number_values);
        opt_run_pass(function, optimizer, "dead_code", opt_remove_dead_code);
    }
}
