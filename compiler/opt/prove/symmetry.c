/* Both rounding modes are symmetric about zero, so negating the operands of a sum, product or quotient
 * changes at most the result's sign. z3 needs minutes to find that in two wide multipliers, and is told it
 * instead. */
#include "opt/prove/prove.h"

static bool are_counterparts(const RuleInstance *instance, unsigned first, unsigned second)
{
    const Rule *rule = instance->rule;
    const RuleNode *a = &rule->nodes[first], *b = &rule->nodes[second];
    return (first <= rule->pattern) != (second <= rule->pattern) && MAX(first, second) <= rule->replacement &&
           a->form == RULE_OPERATION && b->form == RULE_OPERATION && a->op == b->op &&
           (a->op == IR_FADD || a->op == IR_FMUL || a->op == IR_FDIV || a->op == IR_FRCP) &&
           instance->types[first].size == instance->types[second].size;
}

bool prove_has_counterpart(const RuleInstance *instance, unsigned node)
{
    for (unsigned other = 0; other <= instance->rule->replacement; other++) {
        if (are_counterparts(instance, node, other))
            return true;
    }
    return false;
}

bool prove_has_symmetries(const RuleInstance *instance)
{
    for (unsigned node = 0; node <= instance->rule->pattern && !prove_is_over_reals(instance->rule); node++) {
        if (prove_has_counterpart(instance, node))
            return true;
    }
    return false;
}

/* `negated` has a bit for each operand of the first node that is the opposite of the second's. */
static void write_lemma(Text *text, const RuleInstance *instance, unsigned first, unsigned second,
                        unsigned swap, unsigned negated)
{
    const RuleNode *a = &instance->rule->nodes[first], *b = &instance->rule->nodes[second];
    unsigned size = instance->types[first].size;
    text_format(text, "(assert (=> (and true");
    for (unsigned i = 0; i < ir_op_operand_count(a->op); i++) {
        text_format(text, " (= (step%u v0_%u) ", size, a->operands[i]);
        text_format(text, negated >> i & 1 ? "(fp.neg (step%u v0_%u)))" : "(step%u v0_%u))", size,
                    b->operands[i ^ swap]);
    }
    /* A sum that cancels is +0 either way. */
    if (a->op == IR_FADD && negated)
        text_format(text, ") (or (and (fp.isZero v0_%u) (fp.isZero v0_%u)) (= v0_%u (fp.neg v0_%u)))))\n",
                    first, second, first, second);
    else
        text_format(text,
                    __builtin_parity(negated) ? ") (= v0_%u (fp.neg v0_%u))))\n" : ") (= v0_%u v0_%u)))\n",
                    first, second);
}

static void write_lemmas(Text *text, const RuleInstance *instance, unsigned first, unsigned second)
{
    IrOp op = instance->rule->nodes[first].op;
    for (unsigned swap = 0; swap <= ir_op_is_commutative(op); swap++) {
        for (unsigned negated = 0; negated < 1U << ir_op_operand_count(op); negated++) {
            if (op != IR_FADD || !__builtin_parity(negated))
                write_lemma(text, instance, first, second, swap, negated);
        }
    }
}

void prove_write_symmetries(Text *text, const RuleInstance *instance)
{
    const Rule *rule = instance->rule;
    for (unsigned first = 0; first <= rule->pattern; first++) {
        for (unsigned second = rule->pattern + 1; second <= rule->replacement; second++) {
            if (are_counterparts(instance, first, second))
                write_lemmas(text, instance, first, second);
        }
    }
}
