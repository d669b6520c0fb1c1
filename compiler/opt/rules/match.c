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

static bool guards_fit(Matcher *matcher, unsigned guards, const IrValue *value)
{
    if (guards & (value->op == IR_CONSTANT ? RULE_GUARD_VARYING : RULE_GUARD_CONST))
        return false;
    if (guards & RULE_GUARD_ONCE && !ir_has_one_use(value)) {
        if (value->index < matcher->has_too_many_uses.size)
            bitset_add(&matcher->has_too_many_uses, value->index);
        return false;
    }
    return !(guards & RULE_GUARD_UNSATURATED) || is_unsaturated(value);
}

static bool bind(Matcher *matcher, IrValue *const *preorder, RuleMatch *match)
{
    const Rule *rule = match->rule;
    for (unsigned position = 0; position <= rule->pattern; position++) {
        unsigned index = rule->preorder[position], guards = rule->nodes[index].guards;
        IrValue *value = match->values[index] = preorder[position];
        if (guards && !guards_fit(matcher, guards, value))
            return false;
        match->types[index] = (RuleType){value->type->scalar_kind, value->type->bit_size};
    }
    return true;
}

static bool options_fit(const Matcher *matcher, const RuleMatch *match)
{
    const Rule *rule = match->rule;
    unsigned size = match->types[rule->sizing].size / 32;
    OptOptions options = matcher->optimizer->options;
    return !(rule->if_set[size] & ~options) && !(rule->if_clear[size] & options);
}

static bool literals_fit(const RuleMatch *match)
{
    for (unsigned i = 0; i <= match->rule->pattern; i++) {
        if (!rule_node_is_literal(&match->rule->nodes[i]))
            continue;
        const IrValue *scalar = ir_splat_source(match->values[i]);
        if (!scalar || scalar->bits != rule_node_bits(match->rule, match->types, i))
            return false;
    }
    return true;
}

/* ---- Conditions ---- */

static unsigned mode_of(const Matcher *matcher, RuleType type)
{
    return type.kind == IR_TYPE_FLOAT ? ir_float_mode(matcher->shader, type.size) : 0;
}

/* On constants a condition means exactly what the prover takes it to mean. */
static IrFacts operation_facts(const Matcher *matcher, const RuleMatch *match, unsigned index,
                               const IrFacts *facts)
{
    const RuleNode *node = &match->rule->nodes[index];
    RuleType type = match->types[index],
             sizing = match->types[node->operands[ir_op_sizing_operand(node->op)]];
    IrEvaluation evaluation = {
        node->op, sizing.size, type.size, mode_of(matcher, sizing), mode_of(matcher, type), {0}};
    IrFactsQuery query = {.op = node->op, .result_size = type.size};
    bool is_constant = true;
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        query.operands[i] = &facts[node->operands[i]];
        evaluation.operands[i] = query.operands[i]->ones;
        is_constant &= ir_facts_are_constant(query.operands[i]);
    }
    uint64_t bits;
    if (is_constant && ir_evaluate(&evaluation, &bits))
        return ir_constant_facts(type.kind == IR_TYPE_FLOAT, type.size, bits);
    return ir_operation_facts(&query);
}

static bool lane_meets_conditions(Matcher *matcher, const RuleMatch *match, unsigned lane)
{
    const Rule *rule = match->rule;
    IrFacts facts[RULE_MAX_NODES];
    unsigned condition = 0;
    for (unsigned i = rule->replacement + 1; i < rule->node_count; i++) {
        const RuleNode *node = &rule->nodes[i];
        const IrValue *value = node->form == RULE_VARIABLE ? match->values[node->first_equal] : NULL;
        if (node->form == RULE_OPERATION)
            facts[i] = operation_facts(matcher, match, i, facts);
        else if (!value)
            facts[i] = ir_constant_facts(node->form == RULE_FLOAT, match->types[i].size,
                                         rule_node_bits(match->rule, match->types, i));
        else if ((value->op == IR_CONSTANT || value->op == IR_CONSTRUCT) && value->operand_count)
            facts[i] = ir_value_facts(&matcher->facts, ir_operand(value, lane));
        else
            facts[i] = ir_value_facts(&matcher->facts, value);

        if (i == rule->conditions[condition]) {
            if (!facts[i].ones)
                return false;
            condition++;
        }
    }
    return true;
}

static bool meets_conditions(Matcher *matcher, const RuleMatch *match)
{
    unsigned lanes = match->values[match->rule->pattern]->type->lanes;
    for (unsigned lane = 0; match->rule->condition_count && lane < lanes; lane++) {
        if (!lane_meets_conditions(matcher, match, lane))
            return false;
    }
    return true;
}

/* ---- The replacement ---- */

static IrValue *fold_operation(const Matcher *matcher, const RuleMatch *match, const RuleNode *node,
                               const IrType *type)
{
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        operands[i] = match->values[node->operands[i]];
        if (!operands[i])
            return NULL;
    }
    if (ir_op_is_conversion(node->op) && operands[0]->type == type)
        return operands[0];
    IrFoldLevel level = rule_fold_level(matcher, match->flags);
    return ir_fold_up_to(matcher->shader, node->op, type, operands, MAX(level, IR_FOLD_IEEE));
}

/* Finds the replacement's values that need no new instruction. */
static void plan_replacement(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    unsigned lanes = match->values[rule->pattern]->type->lanes;
    for (unsigned i = rule->pattern + 1; i <= rule->replacement; i++) {
        const RuleNode *node = &rule->nodes[i];
        if (node->first_equal < i) {
            match->values[i] = match->values[node->first_equal];
            continue;
        }
        const IrType *type =
            ir_vector_type(matcher->shader, match->types[i].kind, match->types[i].size, lanes);
        match->values[i] =
            node->form == RULE_OPERATION
                ? fold_operation(matcher, match, node, type)
                : ir_constant(matcher->shader, type, rule_node_bits(match->rule, match->types, i));
    }
}

bool rule_try(Matcher *matcher, const Rule *rule, IrValue *const *preorder, RuleMatch *match)
{
    if (!rule->is_required && rule->needs && preorder[0]->flags & IR_FLAG_PINNED)
        return false; /* early, for speed: rule_may_change() would say the same */
    match->rule = rule;
    if (!bind(matcher, preorder, match) || !options_fit(matcher, match) ||
        !rule_complete_types(rule, match->types) || !literals_fit(match) ||
        !meets_conditions(matcher, match) || !rule_may_change(matcher, match))
        return false;
    plan_replacement(matcher, match);
    return rule_may_build(matcher, match);
}
