/* A rule's `where`. A condition counts only if it is defined and true on every device, as the prover assumes.
 */
#include "opt/rules/match.h"

/* Unless the module says which, a device may keep denormals or flush them. */
static unsigned possible_modes(unsigned mode)
{
    unsigned either = IR_FLOAT_FLUSH_DENORMALS | IR_FLOAT_KEEP_DENORMALS;
    return mode & either ? mode : mode | either;
}

/* Returns false if the result may be undefined. */
static bool find_operation_facts(const Matcher *matcher, const RuleMatch *match, unsigned index,
                                 IrFacts *facts)
{
    const RuleNode *node = &match->rule->nodes[index];
    RuleType type = match->types[index];
    if (rule_node_is_idle_conversion(match->rule, match->types, index)) {
        facts[index] = facts[node->operands[0]];
        return true;
    }
    IrEvaluation evaluation = rule_evaluation(matcher, match, index);
    IrFactsQuery query = {.op = node->op, .result_size = type.size};
    bool is_constant = true;
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        query.operands[i] = &facts[node->operands[i]];
        evaluation.operands[i] = query.operands[i]->ones;
        is_constant &= ir_facts_are_constant(query.operands[i]);
    }
    if (ir_op_is_float(node->op)) {
        evaluation.mode = possible_modes(evaluation.mode);
        evaluation.result_mode = possible_modes(evaluation.result_mode);
    }
    uint64_t bits;
    if (is_constant && ir_fold_lane(&evaluation, IR_FOLD_APPROXIMATE, &bits)) {
        facts[index] = ir_constant_facts(type.kind == IR_TYPE_FLOAT, type.size, bits);
        return true;
    }
    facts[index] = ir_operation_facts(&query);
    return !ir_op_table[node->op].smt_defined || !ir_facts_are_unknown(&facts[index]);
}

static IrFacts leaf_facts(Matcher *matcher, const RuleMatch *match, unsigned index, unsigned lane)
{
    const RuleNode *node = &match->rule->nodes[index];
    if (node->form != RULE_VARIABLE)
        return ir_constant_facts(node->form == RULE_FLOAT, match->types[index].size,
                                 rule_node_bits(match->rule, match->types, index));
    const IrValue *value = match->values[node->first_equal];
    bool has_lanes = (value->op == IR_CONSTANT || value->op == IR_CONSTRUCT) && value->operand_count;
    return ir_value_facts(&matcher->facts, has_lanes ? ir_operand(value, lane) : value);
}

static bool lane_meets_condition(Matcher *matcher, RuleMatch *match, unsigned condition, unsigned lane)
{
    const Rule *rule = match->rule;
    unsigned root = rule->conditions[condition];
    IrFacts facts[RULE_MAX_NODES];
    for (unsigned i = rule_condition_start(rule, condition); i <= root; i++) {
        if (rule->nodes[i].form != RULE_OPERATION)
            facts[i] = leaf_facts(matcher, match, i, lane);
        else if (!find_operation_facts(matcher, match, i, facts))
            return rule_hold_back(match, RULE_UNKNOWN_CONDITION, condition);
    }
    return facts[root].ones ||
           rule_hold_back(match, facts[root].zeros ? RULE_FALSE_CONDITION : RULE_UNKNOWN_CONDITION,
                          condition);
}

bool rule_meets_conditions(Matcher *matcher, RuleMatch *match)
{
    for (unsigned condition = 0; condition < match->rule->condition_count; condition++) {
        for (unsigned lane = 0; lane < rule_lanes(match); lane++) {
            if (!lane_meets_condition(matcher, match, condition, lane))
                return false;
        }
    }
    return true;
}
