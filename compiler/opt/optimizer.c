#include "opt/optimizer.h"

#include "ir/cfg.h"
#include "ir/check.h"
#include "opt/passes.h"
#include "opt/rules.h"

#include <string.h>

/* Real shaders settle in a few rounds. The limit keeps the time linear for those made to need many. */
enum { MOST_ROUNDS = 24 };

/* These hand a pass the folder from the table. */
static OptPass remove_dead_branches, apply_main_rules, apply_late_rules;

/* What a pass changes when it makes progress, and so which others may find more to do. */
typedef enum {
    OPERANDS = 1 << 0, /* some instruction has other operands, or there is a new one */
    GARBAGE = 1 << 1,  /* something may have lost its last use */
    USES = 1 << 2,     /* something has fewer uses, or a block fewer instructions */
    EDGES = 1 << 3,
    ALL = OPERANDS | GARBAGE | USES | EDGES,
} Change;

typedef struct {
    PassLabel label;
    OptPass *run;
    /* Change bits. A pass that looks for any is part of opt_main()'s rounds, in the table's order. */
    unsigned looks_for, changes;
    bool repeats; /* may find more in its own result */
    /* A row has `run` or one of these. */
    OptPass *run_instead; /* does all that the row above does and more, so it takes that one's turns */
    OptShaderPass *run_on_shader;
    OptLinkPass *run_beside;
    const OptFolder *folder;
} Row;

static const Row passes[] = {
    {PASS_OPTIONAL("inline"), .run_on_shader = opt_inline},
    {PASS_OPTIONAL("localize_variables"), .run_on_shader = opt_localize_variables},
    {PASS_REQUIRED("pin_arithmetic"), .run_on_shader = opt_pin_arithmetic},

    {PASS_OPTIONAL("dead_branches"), remove_dead_branches, ALL, ALL, .repeats = true},
    {PASS_OPTIONAL("merge_blocks"), opt_merge_blocks, ALL, EDGES},
    {PASS_OPTIONAL("split_phis"), opt_split_phis, OPERANDS, ALL, .repeats = true},
    {PASS_OPTIONAL("copy_propagation"), opt_propagate_copies, OPERANDS | USES | EDGES, OPERANDS | GARBAGE,
     .repeats = true},
    {PASS_OPTIONAL("retype_phis"), opt_retype_phis, OPERANDS, OPERANDS | GARBAGE, .repeats = true},
    {PASS_OPTIONAL("value_numbering"), opt_number_values, OPERANDS, OPERANDS},
    {PASS_OPTIONAL("dead_code"), opt_remove_dead_code, GARBAGE, USES},
    {PASS_OPTIONAL("dead_components"), .run_instead = opt_remove_dead_components},
    {PASS_OPTIONAL("known_conditions"), opt_use_known_conditions, OPERANDS, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("join_ifs"), opt_join_ifs, ALL, OPERANDS | EDGES, .repeats = true},
    {PASS_OPTIONAL("if_to_select"), opt_if_to_select, ALL, ALL},
    {PASS_OPTIONAL("algebraic"), apply_main_rules, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("fold_constants"), .folder = &opt_constant_folder},
    {PASS_OPTIONAL("split_variables"), opt_split_variables, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("variables_to_ssa"), opt_variables_to_ssa, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("forward_stores"), opt_forward_stores, ALL, OPERANDS | GARBAGE, .repeats = true},

    {PASS_OPTIONAL("unroll"), opt_unroll_loops},
    {PASS_OPTIONAL("link"), .run_beside = opt_remove_unread_outputs},
    {PASS_OPTIONAL("link"), .run_beside = opt_take_constant_inputs},
    {PASS_REQUIRED("lowering_rules"), opt_apply_lowering_rules},
    {PASS_REQUIRED("late_rules"), apply_late_rules},
    {PASS_OPTIONAL("pin_fragile"), opt_pin_fragile},
    {PASS_OPTIONAL("regroup_matrices"), opt_regroup_matrices},
    {PASS_OPTIONAL("scalarize"), opt_scalarize},
    {PASS_OPTIONAL("reassociate"), opt_reassociate},
    {PASS_OPTIONAL("phis_to_variables"), opt_phis_to_variables},
};

const PassList opt_passes = PASS_LIST(passes);

static void check(void *shader, const char *pass)
{
    ir_check(shader, pass);
}

static PassRunner runner_for(IrShader *shader, const Optimizer *optimizer)
{
    return (PassRunner){optimizer, shader->scratch, check, shader};
}

/* The row with the function that `key` has. */
static const Row *find_row(IrShader *shader, Row key)
{
    for (const Row *row = passes; row < passes + ARRAY_SIZE(passes); row++) {
        if (row->run == key.run && row->run_on_shader == key.run_on_shader &&
            row->run_beside == key.run_beside && row->folder == key.folder)
            return row;
    }
    ir_internal_error(shader, "a pass is not in the optimizer's table");
}

static bool run_row(IrFunction *function, Optimizer *optimizer, const Row *row, bool is_required)
{
    PassRunner runner = runner_for(function->shader, optimizer);
    ir_order_blocks(function);
    if (!is_required && !pass_is_due(optimizer, &row->label))
        return false;
    OptPass *run = row->run;
    if (row + 1 < passes + ARRAY_SIZE(passes) && row[1].run_instead && pass_is_due(optimizer, &row[1].label))
        run = (++row)->run_instead;
    bool progress = pass_finish(&runner, &row->label, run(function, optimizer));
    ir_order_blocks(function);
    return progress;
}

bool opt_run_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass)
{
    return run_row(function, optimizer, find_row(function->shader, (Row){.run = pass}), false);
}

bool opt_require_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass)
{
    return run_row(function, optimizer, find_row(function->shader, (Row){.run = pass}), true);
}

static bool run_shader_pass(IrShader *shader, Optimizer *optimizer, OptShaderPass *pass)
{
    PassRunner runner = runner_for(shader, optimizer);
    const PassLabel *label = &find_row(shader, (Row){.run_on_shader = pass})->label;
    return pass_is_due(optimizer, label) && pass_finish(&runner, label, pass(shader, optimizer));
}

static bool run_link_pass(IrShader *shader, const IrShader *neighbour, Optimizer *optimizer,
                          OptLinkPass *pass)
{
    PassRunner runner = runner_for(shader, optimizer);
    const PassLabel *label = &find_row(shader, (Row){.run_beside = pass})->label;
    return pass_is_due(optimizer, label) && pass_finish(&runner, label, pass(shader, neighbour, optimizer));
}

/* ---- The passes that fold constants on their way ---- */

/* NULL if it is switched off. */
static const OptFolder *folder_for(const IrFunction *function, const Optimizer *optimizer)
{
    const Row *row = find_row(function->shader, (Row){.folder = &opt_constant_folder});
    return pass_is_due(optimizer, &row->label) ? row->folder : NULL;
}

/* It folds only what the main rules would in their next turn. */
static bool remove_dead_branches(IrFunction *function, Optimizer *optimizer)
{
    bool has_rules =
        pass_is_due(optimizer, &find_row(function->shader, (Row){.run = apply_main_rules})->label);
    return opt_remove_dead_branches(function, has_rules ? folder_for(function, optimizer) : NULL);
}

static bool apply_main_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_MAIN, folder_for(function, optimizer));
}

bool opt_apply_lowering_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_LOWER, folder_for(function, optimizer));
}

static bool apply_late_rules(IrFunction *function, Optimizer *optimizer)
{
    return opt_apply_rules(function, optimizer, RULE_PHASE_LATE, folder_for(function, optimizer));
}

/* ---- The order ---- */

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
    ir_foreach_function (function, shader)
        optimizer->came_with_flagged_phis |= !opt_is_for_machine(optimizer) && opt_has_flagged_phis(function);
    run_shader_pass(shader, optimizer, opt_inline);
    run_shader_pass(shader, optimizer, opt_localize_variables);
    ir_foreach_function (function, shader) {
        opt_run_pass(function, optimizer, opt_merge_blocks);
        opt_run_pass(function, optimizer, opt_split_variables);
        opt_run_pass(function, optimizer, opt_variables_to_ssa);
        opt_run_pass(function, optimizer, opt_propagate_copies);
    }
    run_shader_pass(shader, optimizer, opt_pin_arithmetic);
}

/* Runs each pass that has not yet seen the changes it looks for. Returns whether one made progress. */
static bool run_round(IrFunction *function, Optimizer *optimizer, uint8_t *unseen)
{
    bool progress = false;
    for (size_t i = 0; i < ARRAY_SIZE(passes); i++) {
        const Row *row = &passes[i];
        bool is_due = unseen[i] & row->looks_for;
        unseen[i] = 0;
        if (!is_due || !run_row(function, optimizer, row, false))
            continue;
        progress = true;
        for (size_t other = 0; other < ARRAY_SIZE(passes); other++)
            unseen[other] |= row->changes;
        if (!row->repeats)
            unseen[i] = 0;
    }
    return progress;
}

/* Loops are unrolled last, when their true size is known. */
static void settle(IrShader *shader, Optimizer *optimizer)
{
    ir_foreach_function (function, shader) {
        unsigned rounds = 0;
        uint8_t unseen[ARRAY_SIZE(passes)];
        do {
            memset(unseen, ALL, sizeof unseen);
            for (unsigned i = 0; i < MOST_ROUNDS && run_round(function, optimizer, unseen); i++)
                rounds++;
        } while (rounds++ < MOST_ROUNDS && opt_run_pass(function, optimizer, opt_unroll_loops));
    }
}

void opt_main(IrShader *shader, Optimizer *optimizer)
{
    settle(shader, optimizer);
    if (run_shader_pass(shader, optimizer, opt_localize_variables))
        settle(shader, optimizer);
}

static bool passes_varyings(const IrShader *producer, const IrShader *consumer)
{
    if (producer->entry_points.count != 1 || consumer->entry_points.count != 1)
        return false;
    VkrefitStage from = producer->entry_points.items[0].stage, to = consumer->entry_points.items[0].stage;
    return from != VKREFIT_STAGE_TASK && from < to && to <= VKREFIT_STAGE_FRAGMENT;
}

void opt_link(IrShader *producer, Optimizer *producer_optimizer, IrShader *consumer,
              Optimizer *consumer_optimizer)
{
    if (!passes_varyings(producer, consumer))
        return;
    /* In this order the producer still writes its constants, which the consumer's original reads. */
    if (run_link_pass(producer, consumer, producer_optimizer, opt_remove_unread_outputs))
        opt_main(producer, producer_optimizer);
    if (run_link_pass(consumer, producer, consumer_optimizer, opt_take_constant_inputs))
        opt_main(consumer, consumer_optimizer);
}

void opt_lower(IrShader *shader, Optimizer *optimizer)
{
    bool progress = false;
    ir_foreach_function (function, shader)
        progress |= opt_run_pass(function, optimizer, opt_apply_lowering_rules);
    if (progress)
        opt_main(shader, optimizer);
}

void opt_late(IrShader *shader, Optimizer *optimizer)
{
    ir_foreach_function (function, shader) {
        bool progress = opt_run_pass(function, optimizer, apply_late_rules);
        if (!opt_is_for_machine(optimizer))
            continue; /* the writer leaves out arithmetic that nothing needs */
        if (progress)
            opt_run_pass(function, optimizer, opt_number_values);
        opt_run_pass(function, optimizer, opt_remove_dead_code);
    }
}

static bool run_everywhere(IrShader *shader, Optimizer *optimizer, OptPass *pass)
{
    bool progress = false;
    ir_foreach_function (function, shader)
        progress |= opt_run_pass(function, optimizer, pass);
    return progress;
}

bool opt_regroup(IrShader *shader, Optimizer *optimizer)
{
    const OptRecipe *recipe = optimizer->recipe;
    if (!(recipe->regroups_floats && optimizer->freedoms) && !recipe->regroups_integers)
        return false;
    run_everywhere(shader, optimizer, opt_variables_to_ssa);
    run_everywhere(shader, optimizer, opt_pin_fragile);
    run_everywhere(shader, optimizer, opt_regroup_matrices);
    run_everywhere(shader, optimizer, opt_scalarize);
    opt_main(shader, optimizer);
    if (run_everywhere(shader, optimizer, opt_reassociate))
        opt_main(shader, optimizer);
    if (!optimizer->saving)
        return false;
    opt_lower(shader, optimizer);
    opt_late(shader, optimizer);
    return true;
}

bool opt_shape_for_drivers(IrShader *shader, Optimizer *optimizer)
{
    return run_everywhere(shader, optimizer, opt_phis_to_variables);
}
