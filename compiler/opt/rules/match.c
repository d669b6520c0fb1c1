/* Checks all that the index does not: literals, guards, types, options and conditions. */
#include "opt/rules/match.h"

/* Looks at so many uses; a value with more counts as unsaturated. */
enum { USE_LIMIT = 16 };

static bool is_unsaturated(const IrValue *value)
{
    unsigned seen = 0;
    for (const IrUse *use = value->uses; use; use = use->next) {
        if (use->user->op != IR_FSAT || ++seen > USE_LIMIT)
            return true;
    }
    return false;
}

/* `value` is `operand`, or the scalar that it is a splat of. */
static bool is_used_once(const IrValue *value, const IrValue *operand)
{
    for (const IrUse *use = value->uses; use && value != operand; use = use->next) {
        if (use->user != operand)
            return false;
    }
    return ir_has_one_use(operand);
}

static RuleGuard find_failing_guard(Matcher *matcher, unsigned guards, const IrValue *value,
                                    const IrValue *operand)
{
    RuleGuard unfit = value->op == IR_CONSTANT ? RULE_GUARD_VARYING : RULE_GUARD_CONST;
    if (guards & unfit)
        return unfit;
    if (guards & RULE_GUARD_ONCE && !is_used_once(value, operand)) {
        if (value->index < matcher->has_too_many_uses.size)
            bitset_add(&matcher->has_too_many_uses, value->index);
        return RULE_GUARD_ONCE;
    }
    return guards & RULE_GUARD_UNSATURATED && !is_unsaturated(operand) ? RULE_GUARD_UNSATURATED : 0;
}

static void bind(IrValue *const *preorder, RuleMatch *match)
{
    const Rule *rule = match->rule;
    for (unsigned position = 0; position <= rule->pattern; position++) {
        unsigned index = rule->preorder[position];
        IrValue *value = preorder[position];
        bool is_splat = value->op == IR_CONSTRUCT && rule->nodes[index].form == RULE_OPERATION;
        match->values[index] = is_splat ? ir_operand(value, 0) : value;
        match->types[index] = (RuleType){value->type->scalar_kind, value->type->bit_size};
    }
}

static bool guards_fit(Matcher *matcher, IrValue *const *preorder, RuleMatch *match)
{
    const Rule *rule = match->rule;
    for (unsigned position = 0; position <= rule->pattern; position++) {
        unsigned index = rule->preorder[position], guards = rule->nodes[index].guards;
        RuleGuard failing =
            guards ? find_failing_guard(matcher, guards, match->values[index], preorder[position]) : 0;
        if (failing)
            return rule_hold_back(match, RULE_FAILS_GUARD, failing << 8 | index);
    }
    return true;
}

static bool options_fit(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    unsigned size = match->types[rule->sizing].size / 32;
    OptOptions options = matcher->optimizer->options;
    OptOptions wrong = (rule->if_set[size] & ~options) | (rule->if_clear[size] & options);
    return !wrong || rule_hold_back(match, RULE_WRONG_OPTION, __builtin_ctzll(wrong));
}

static bool literals_and_types_fit(RuleMatch *match)
{
    for (unsigned i = 0; i <= match->rule->pattern; i++) {
        if (!rule_node_is_literal(&match->rule->nodes[i]))
            continue;
        const IrValue *scalar = ir_splat_source(match->values[i]);
        if (!scalar || scalar->bits != rule_node_bits(match->rule, match->types, i))
            return rule_hold_back(match, RULE_NOT_MATCHED, 0);
    }
    return rule_complete_types(match->rule, match->types) || rule_hold_back(match, RULE_WRONG_SIZE, 0);
}

/* ---- The replacement ---- */

IrEvaluation rule_evaluation(const Matcher *matcher, const RuleMatch *match, unsigned node)
{
    const RuleNode *operation = &match->rule->nodes[node];
    const uint8_t *modes = matcher->shader->float_modes;
    RuleType type = match->types[node];
    RuleType sizing = match->types[operation->operands[ir_op_sizing_operand(operation->op)]];
    return (IrEvaluation){operation->op,
                          sizing.size,
                          type.size,
                          rule_type_mode(sizing, modes),
                          rule_type_mode(type, modes),
                          {0}};
}

static bool fold_operation(const Matcher *matcher, RuleMatch *match, unsigned index)
{
    const RuleNode *node = &match->rule->nodes[index];
    unsigned count = ir_op_operand_count(node->op);
    for (unsigned i = 0; i < count; i++) {
        if (!match->is_constant[node->operands[i]])
            return false;
    }
    IrEvaluation evaluation = rule_evaluation(matcher, match, index);
    IrFoldLevel level = rule_fold_level(matcher, match->flags);
    for (unsigned lane = 0; lane < rule_lanes(match); lane++) {
        for (unsigned i = 0; i < count; i++)
            evaluation.operands[i] = match->constants[node->operands[i]][lane];
        if (!ir_fold_lane(&evaluation, MAX(level, IR_FOLD_IEEE), &match->constants[index][lane]))
            return false;
    }
    return true;
}

/* Gives a node of the replacement the value of an earlier one. */
static void repeat_node(RuleMatch *match, unsigned index, unsigned earlier)
{
    IrValue *value = match->values[index] = match->values[earlier];
    match->is_constant[index] = value ? value->op == IR_CONSTANT : match->is_constant[earlier];
    for (unsigned lane = 0; match->is_constant[index] && lane < rule_lanes(match); lane++)
        match->constants[index][lane] = value ? ir_lane_bits(value, lane) : match->constants[earlier][lane];
}

/* Finds the replacement's values that need no new instruction. */
static void plan_replacement(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    for (unsigned i = rule->pattern + 1; i <= rule->replacement; i++) {
        const RuleNode *node = &rule->nodes[i];
        match->values[i] = NULL;
        if (node->first_equal < i) {
            repeat_node(match, i, node->first_equal);
        } else if (rule_node_is_idle_conversion(rule, match->types, i)) {
            repeat_node(match, i, node->operands[0]);
        } else if (node->form == RULE_OPERATION) {
            match->is_constant[i] = fold_operation(matcher, match, i);
        } else {
            match->is_constant[i] = true;
            for (unsigned lane = 0; lane < IR_MAX_LANES; lane++)
                match->constants[i][lane] = rule_node_bits(rule, match->types, i);
        }
    }
}

bool rule_try(Matcher *matcher, const Rule *rule, IrValue *const *preorder, RuleMatch *match)
{
    if (!rule->is_required && rule->needs && preorder[0]->flags & IR_FLAG_PINNED && !matcher->is_watched)
        return false; /* early, for speed: rule_may_change() would say the same */
    match->rule = rule;
    bind(preorder, match);
    /* The watcher should not hear of a guard where the pattern does not match. */
    if (matcher->is_watched && !literals_and_types_fit(match))
        return false;
    if (!guards_fit(matcher, preorder, match) || !options_fit(matcher, match) ||
        !literals_and_types_fit(match) || !rule_meets_conditions(matcher, match) ||
        !rule_may_change(matcher, match))
        return false;
    plan_replacement(matcher, match);
    match->obstacle = RULE_FIRES;
    return rule_may_build(matcher, match);
}
