/* What a rule does, as far as its text alone tells. */
#include "opt/rules/rule.h"

#include <string.h>

bool rule_op_rounds(IrOp op)
{
    const char *meaning = ir_op_table[op].smt;
    return !meaning || strstr(meaning, " rm ");
}

unsigned rule_count_operations(const Rule *rule, unsigned first, unsigned last, IrOp op)
{
    unsigned count = 0;
    for (unsigned i = first; i <= last; i++)
        count += rule->nodes[i].form == RULE_OPERATION && rule->nodes[i].op == op;
    return count;
}

static bool is_float_arithmetic(const RuleNode *node)
{
    return node->form == RULE_OPERATION && ir_op_is_float(node->op);
}

bool rule_pattern_has_float_arithmetic(const Rule *rule)
{
    for (unsigned i = 0; i <= rule->pattern; i++) {
        if (is_float_arithmetic(&rule->nodes[i]))
            return true;
    }
    return false;
}

static unsigned count_either(const Rule *rule, unsigned first, unsigned last, IrOp op, IrOp other)
{
    return rule_count_operations(rule, first, last, op) + rule_count_operations(rule, first, last, other);
}

bool rule_fuses_or_splits(const Rule *rule)
{
    unsigned first = rule->pattern + 1, last = rule->replacement;
    unsigned before = count_either(rule, 0, rule->pattern, IR_FFMA, IR_FFMAZ);
    unsigned after = count_either(rule, first, last, IR_FFMA, IR_FFMAZ);
    return after > before || (after < before && count_either(rule, first, last, IR_FMUL, IR_FMULZ) &&
                              count_either(rule, first, last, IR_FADD, IR_FSUB));
}

bool rule_computes_with_moved_bits(const Rule *rule)
{
    bool is_moved[RULE_MAX_NODES] = {0}, is_moved_variable[RULE_MAX_NODES] = {0};
    is_moved[rule->pattern] = true;
    for (unsigned i = rule->pattern + 1; i-- > 0;) {
        const RuleNode *node = &rule->nodes[i];
        if (node->form == RULE_VARIABLE && node->kinds != RULE_KIND_BOOL &&
            !(node->guards & RULE_GUARD_CONST))
            is_moved_variable[node->first_equal] |= is_moved[i];
        for (unsigned j = 0; node->form == RULE_OPERATION && j < ir_op_operand_count(node->op); j++)
            is_moved[node->operands[j]] = is_moved[i] && !is_float_arithmetic(node);
    }
    for (unsigned i = rule->pattern + 1; i <= rule->replacement; i++) {
        const RuleNode *node = &rule->nodes[i];
        bool reads_moved = false;
        for (unsigned j = 0; node->form == RULE_OPERATION && j < ir_op_operand_count(node->op); j++)
            reads_moved |= is_moved[node->operands[j]];
        bool is_new = node->first_equal > rule->pattern;
        if (reads_moved && is_new && is_float_arithmetic(node) && ir_op_table[node->op].operands[0] == 'f')
            return true;
        is_moved[i] = node->form == RULE_VARIABLE
                          ? is_moved_variable[node->first_equal]
                          : reads_moved && !is_float_arithmetic(node) && node->kinds != RULE_KIND_BOOL;
    }
    return false;
}
