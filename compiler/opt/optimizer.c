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
    "copy_propagation",
    "dead_branches",
    "merge_blocks",
    "value_numbering",
    "algebraic",
    "dead_code",
    "dead_components",
    "fold_constants",
    "if_to_select",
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

static bool promote_variables(IrFunction *function, Optimizer *optimizer)
{
    bool progress = opt_run_pass(function, optimizer, "split_variables", opt_split_variables);
    progress |= opt_run_pass(function, optimizer, "variables_to_ssa", opt_variables_to_ssa);
    return progress;
}

void opt_prepare(IrShader *shader, Optimizer *optimizer)
{
    if (opt_pass_is_enabled(optimizer, "inline")) {
        opt_inline(shader, optimizer);
        finish_pass(shader, optimizer, "inline");
    }
    localize_variables(shader, optimizer);
    ir_foreach_function (function, shader) {
        opt_run_pass(function, optimizer, "merge_blocks", opt_merge_blocks);
        promote_variables(function, optimizer);
        opt_run_pass(function, optimizer, "copy_propagation", opt_propagate_copies);
        opt_run_pass(function, optimizer, "dead_code", opt_remove_dead_code);
    }
    opt_pin_arithmetic(shader, optimizer);
    finish_pass(shader, optimizer, "pinning");
}

static bool run_round(IrFunction *function, Optimizer *optimizer)
{
    bool progress = opt_run_pass(function, optimizer, "copy_propagation", opt_propagate_copies);
    progress |= opt_run_pass(function, optimizer, "value_numbering", opt_number_values);
    progress |= opt_run_pass(function, optimizer, "algebraic", apply_main_rules);
    progress |= opt_run_pass(function, optimizer, "dead_branches", opt_remove_dead_branches);
    progress |= opt_run_pass(function, optimizer, "dead_code", opt_remove_dead_code);
    progress |= opt_run_pass(function, optimizer, "if_to_select", opt_if_to_select);
    progress |= opt_run_pass(function, optimizer, "merge_blocks", opt_merge_blocks);
    progress |= promote_variables(function, optimizer);
    progress |= opt_run_pass(function, optimizer, "forward_stores", opt_forward_stores);
    return progress || opt_run_pass(function, optimizer, "unroll", opt_unroll_loops);
}

static void settle(IrShader *shader, Optimizer *optimizer)
{
    ir_foreach_function (function, shader) {
        for (unsigned round = 0; round < MOST_ROUNDS && run_round(function, optimizer); round++)
            continue;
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
        if (progress)
            opt_run_pass(function, optimizer, "value_numbering", opt_number_values);
        opt_run_pass(function, optimizer, "dead_code", opt_remove_dead_code);
    }
}
