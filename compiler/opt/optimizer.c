#include "opt/optimizer.h"

#include "ir/cfg.h"
#include "ir/check.h"
#include "opt/passes.h"
#include "opt/rules.h"

#include <string.h>

/* Real shaders settle in a few rounds. The limit keeps the time linear for those made to need many. */
enum { MOST_ROUNDS = 24 };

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
    OptShaderPass *run_on_shader;
} Row;

static const Row passes[] = {
    {PASS_OPTIONAL("inline"), .run_on_shader = opt_inline},
    {PASS_OPTIONAL("localize_variables"), .run_on_shader = opt_localize_variables},
    {PASS_REQUIRED("pin_arithmetic"), .run_on_shader = opt_pin_arithmetic},

    {PASS_OPTIONAL("dead_branches"), opt_remove_dead_branches, ALL, ALL, .repeats = true},
    {PASS_OPTIONAL("merge_blocks"), opt_merge_blocks, ALL, EDGES},
    {PASS_OPTIONAL("split_phis"), opt_split_phis, OPERANDS, ALL, .repeats = true},
    {PASS_OPTIONAL("copy_propagation"), opt_propagate_copies, OPERANDS | USES | EDGES, OPERANDS | GARBAGE,
     .repeats = true},
    {PASS_OPTIONAL("value_numbering"), opt_number_values, OPERANDS, OPERANDS},
    {PASS_OPTIONAL("dead_code"), opt_remove_dead_code, GARBAGE, USES},
    {PASS_OPTIONAL("dead_components")}, /* dead_code, lane by lane */
    {PASS_OPTIONAL("if_to_select"), opt_if_to_select, ALL, ALL},
    {PASS_OPTIONAL("algebraic"), apply_main_rules, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("fold_constants")}, /* before each attempt to match a rule */
    {PASS_OPTIONAL("split_variables"), opt_split_variables, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("variables_to_ssa"), opt_variables_to_ssa, OPERANDS | USES, OPERANDS | GARBAGE},
    {PASS_OPTIONAL("forward_stores"), opt_forward_stores, ALL, OPERANDS | GARBAGE, .repeats = true},

    {PASS_OPTIONAL("unroll"), opt_unroll_loops},
    {PASS_OPTIONAL("link")}, /* opt_link(), on two shaders */
    {PASS_REQUIRED("lowering_rules"), apply_lowering_rules},
    {PASS_REQUIRED("late_rules"), apply_late_rules},
};

const PassList opt_passes = PASS_LIST(passes);

static void check(void *shader, const char *pass)
{
    ir_check(shader, pass);
}

static bool run_row(IrFunction *function, Optimizer *optimizer, const Row *row)
{
    PassRunner runner = {optimizer, function->shader->scratch, check, function->shader};
    ir_order_blocks(function);
    bool progress =
        pass_is_due(&runner, &row->label) && pass_finish(&runner, &row->label, row->run(function, optimizer));
    ir_order_blocks(function);
    return progress;
}

static const Row *find_row(IrShader *shader, OptPass *pass, OptShaderPass *shader_pass)
{
    for (const Row *row = passes; row < passes + ARRAY_SIZE(passes); row++) {
        if (row->run == pass && row->run_on_shader == shader_pass)
            return row;
    }
    ir_internal_error(shader, "a pass is not in the optimizer's table");
}

bool opt_run_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass)
{
    return run_row(function, optimizer, find_row(function->shader, pass, NULL));
}

bool opt_require_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass)
{
    Row row = *find_row(function->shader, pass, NULL);
    row.label.is_optional = false;
    return run_row(function, optimizer, &row);
}

static bool run_shader_pass(IrShader *shader, Optimizer *optimizer, OptShaderPass *pass)
{
    PassRunner runner = {optimizer, shader->scratch, check, shader};
    const PassLabel *label = &find_row(shader, NULL, pass)->label;
    return pass_is_due(&runner, label) && pass_finish(&runner, label, pass(shader, optimizer));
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
        if (!is_due || !run_row(function, optimizer, row))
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

void opt_lower(IrShader *shader, Optimizer *optimizer)
{
    bool progress = false;
    ir_foreach_function (function, shader)
        progress |= opt_run_pass(function, optimizer, apply_lowering_rules);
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
