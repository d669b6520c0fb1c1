/* Turns a rule's nodes into terms, and spells out what a device may choose: the bits of a NaN, and the result
 * of the few operations that have two. */
#include "opt/prove/formula.h"

#include "ir/float_bits.h"

#include <math.h>

/* Further choices in a pattern follow the last of these, which can lose a proof but never gives a false one.
 */
enum { MOST_CHOICES = 6 };

/* Else a bit for each choice of the pattern's: whether it is made the unusual way. */
enum { CHOICES_ARE_INPUTS = -1 };

typedef struct {
    Formula *formula;
    Terms *terms;
    const Rule *rule;
    const RuleType *types;
    uint8_t twins[RULE_MAX_NODES]; /* the first node that the same instruction may stand for */
    uint8_t choice_bits[RULE_MAX_NODES];
    bool is_in_rounded_condition[RULE_MAX_NODES]; /* by variable */

    /* Of the part that is being built. */
    unsigned reading;
    int choices;
    const Term **values;
} Builder;

/* ---- The rule's shape ---- */

static bool are_twins(const Builder *builder, unsigned first, unsigned second)
{
    const RuleNode *a = &builder->rule->nodes[first], *b = &builder->rule->nodes[second];
    RuleType a_type = builder->types[first], b_type = builder->types[second];
    if (a->form != b->form || a->op != b->op || a_type.kind != b_type.kind || a_type.size != b_type.size)
        return false;
    if (a->form != RULE_OPERATION)
        return a->integer == b->integer;
    bool is_swapped =
        ir_op_is_commutative(a->op) && builder->twins[a->operands[0]] != builder->twins[b->operands[0]];
    for (unsigned i = 0; i < ir_op_operand_count(a->op); i++) {
        if (builder->twins[a->operands[i]] != builder->twins[b->operands[is_swapped && i < 2 ? 1 - i : i]])
            return false;
    }
    return true;
}

static bool has_choice(const RuleNode *node)
{
    return node->form == RULE_OPERATION &&
           (node->op == IR_FMIN || node->op == IR_FMAX || node->op == IR_FSIGN || node->op == IR_FPOW);
}

/* Returns how many choices the pattern has. */
static unsigned find_twins(Builder *builder)
{
    unsigned choices = 0;
    for (unsigned i = 0; i < builder->rule->node_count; i++) {
        while (builder->twins[i] < i && !are_twins(builder, builder->twins[i], i))
            builder->twins[i]++;
        if (builder->twins[i] == i && i <= builder->rule->pattern && has_choice(&builder->rule->nodes[i])) {
            choices = MIN(choices + 1, MOST_CHOICES);
            builder->choice_bits[i] = choices - 1;
        }
    }
    return choices;
}

/* The matcher computes a condition in floats, so one that rounds says little of real numbers. */
static bool is_rounded(const Rule *rule, unsigned condition)
{
    for (unsigned i = rule_condition_start(rule, condition); i <= rule->conditions[condition]; i++) {
        if (rule->nodes[i].form == RULE_OPERATION && rule_op_rounds(rule->nodes[i].op))
            return true;
    }
    return false;
}

static void find_rounded_variables(Builder *builder)
{
    const Rule *rule = builder->rule;
    for (unsigned condition = 0; condition < rule->condition_count; condition++) {
        bool rounds = is_rounded(rule, condition);
        for (unsigned i = rule_condition_start(rule, condition); i <= rule->conditions[condition]; i++)
            builder->is_in_rounded_condition[rule->nodes[i].first_equal] |= rounds;
    }
}

/* ---- Nodes ---- */

static const Term *bits_input(const Builder *builder, unsigned node)
{
    return term_input(builder->terms, (RuleType){IR_TYPE_INT, builder->types[node].size},
                      builder->twins[node]);
}

static const Term *build_variable(const Builder *builder, unsigned node)
{
    RuleType type = builder->types[node];
    unsigned first = builder->twins[node];
    if (type.kind != IR_TYPE_FLOAT)
        return term_input(builder->terms, type, first);
    if (!(builder->reading & READ_REALS))
        return term_bits_float(builder->terms, bits_input(builder, node));
    /* Where the product of two constants is 1 once it is rounded, they stand for reciprocals. */
    double slack =
        builder->is_in_rounded_condition[first] ? ldexp(1, -(int)ir_float_fraction_bits(type.size)) : 0;
    return term_intern(builder->terms, (Term){TERM_INPUT, TERM_REAL, true, .operation.size = type.size,
                                              .bits = first, .slack = slack});
}

/* Variables, casts and selects keep the bits of a NaN. One that is computed has any. */
static const Term *build_bits(const Builder *builder, unsigned index)
{
    Terms *terms = builder->terms;
    const RuleNode *node = &builder->rule->nodes[index];
    unsigned size = builder->types[index].size;
    if (node->form == RULE_VARIABLE)
        return bits_input(builder, index);
    if (node->form != RULE_OPERATION)
        return term_constant(terms, (RuleType){IR_TYPE_INT, size}, rule_literal_bits(node, size, 0));
    if (node->op == IR_BITS_FLOAT)
        return builder->values[node->operands[0]];
    if (rule_node_is_idle_conversion(builder->rule, builder->types, index))
        return build_bits(builder, node->operands[0]);
    if (node->op == IR_BCSEL) {
        const Term *if_true = build_bits(builder, node->operands[1]);
        return term_of(terms, IR_BCSEL, builder->values[node->operands[0]], if_true,
                       build_bits(builder, node->operands[2]));
    }

    const Term *value = term_to_float(terms, builder->values[index], size);
    const Term *any = bits_input(builder, index), *any_float = term_bits_float(terms, any);
    const Term *usual = term_constant(terms, any->type, ir_float_to_bits(NAN, size));
    const Term *nan = term_select(terms, term_of(terms, IR_FNEU, any_float, any_float), any, usual);
    const Term *is_nan = term_of(terms, IR_FNEU, value, value);
    return term_select(terms, is_nan, nan, term_float_bits(terms, value));
}

/* fmin and fmax may give a NaN operand; fsign and fpow may give -0 for -0. */
static const Term *add_choice(const Builder *builder, unsigned index, const Term *usual)
{
    Terms *terms = builder->terms;
    const RuleNode *node = &builder->rule->nodes[index];
    unsigned twin = builder->twins[index];
    if (builder->choices != CHOICES_ARE_INPUTS && !(builder->choices >> builder->choice_bits[twin] & 1))
        return usual;
    const Term *is_unusual = builder->choices == CHOICES_ARE_INPUTS
                                 ? term_input(terms, TERM_BOOL, SAMPLE_CHOICES + twin)
                                 : term_true(terms);
    const Term *a = builder->values[node->operands[0]], *applies, *other;
    if (node->op == IR_FMIN || node->op == IR_FMAX) {
        const Term *b = builder->values[node->operands[1]], *a_is_nan = term_of(terms, IR_FNEU, a, a);
        applies = term_of(terms, IR_IOR, a_is_nan, term_of(terms, IR_FNEU, b, b));
        other = term_number(terms, usual, NAN);
    } else {
        const Term *zero = term_number(terms, a, 0), *a_is_zero = term_of(terms, IR_FEQ, a, zero);
        applies = term_and(terms, a_is_zero, term_of(terms, IR_FEQ, usual, zero));
        other = term_of(terms, IR_FFLOOR, a); /* flushes it */
    }
    return term_select(terms, term_and(terms, is_unusual, applies), other, usual);
}

/* A conversion is asked for, so it rounds under every reading. */
static const Term *build_conversion(const Builder *builder, unsigned index)
{
    Terms *terms = builder->terms;
    const RuleNode *node = &builder->rule->nodes[index];
    RuleType type = builder->types[index], source = builder->types[node->operands[0]];
    const Term *operand = builder->values[node->operands[0]];
    if (operand->is_real && node->op == IR_F2F && type.size > source.size)
        return operand;
    operand = term_to_float(terms, operand, source.size);
    const Term *result = term_intern(terms, term_draft(terms, node->op, type, &operand));
    return builder->reading & READ_REALS && type.kind == IR_TYPE_FLOAT ? term_to_real(terms, result) : result;
}

static const Term *build_operation(const Builder *builder, unsigned index)
{
    const RuleNode *node = &builder->rule->nodes[index];
    const Term *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++)
        operands[i] = builder->values[node->operands[i]];
    if (rule_node_is_idle_conversion(builder->rule, builder->types, index))
        return operands[0];
    if (node->op == IR_FLOAT_BITS)
        return build_bits(builder, node->operands[0]);
    if (node->op == IR_BITS_FLOAT || ir_op_is_conversion(node->op))
        return build_conversion(builder, index);

    bool is_in_condition = index > builder->rule->replacement;
    if (!ir_op_is_float(node->op) || (is_in_condition && !operands[0]->is_real)) {
        Term term = term_draft(builder->terms, node->op, builder->types[index], operands);
        term.type = term.is_real ? TERM_REAL : term.type;
        term.operation.result_size = term.type.size;
        term.is_folded = term_is_approximated(&term);
        return term_intern(builder->terms, term);
    }
    const Term *usual = prove_read_operation(builder->formula, builder->reading, node->op, operands);
    return has_choice(node) ? add_choice(builder, index, usual) : usual;
}

/* Returns the term of the last node. */
static const Term *build_part(Builder *builder, unsigned first, unsigned last, unsigned reading, int choices)
{
    builder->reading = reading;
    builder->choices = choices;
    for (unsigned i = first; i <= last; i++) {
        RuleForm form = builder->rule->nodes[i].form;
        if (form == RULE_OPERATION)
            builder->values[i] = build_operation(builder, i);
        else if (form == RULE_VARIABLE)
            builder->values[i] = build_variable(builder, i);
        else if (form == RULE_FLOAT && reading & READ_REALS)
            builder->values[i] = prove_read_literal(builder->formula, i);
        else
            builder->values[i] = term_constant(builder->terms, builder->types[i],
                                               rule_node_bits(builder->rule, builder->types, i));
    }
    return builder->values[last];
}

/* ---- The claim ---- */

static void build_patterns(Builder *builder, unsigned choice_count)
{
    Formula *formula = builder->formula;
    for (int choices = 0; choices < 1 << choice_count; choices++) {
        const Term *pattern = build_part(builder, 0, builder->rule->pattern, formula->reading, choices);
        array_push(builder->terms->arena, &formula->patterns, pattern);
    }
}

static void build_conditions(Builder *builder)
{
    Formula *formula = builder->formula;
    const Rule *rule = builder->rule;
    for (unsigned i = 0; i < rule->condition_count; i++) {
        bool is_apart = formula->reading & READ_REALS && is_rounded(rule, i);
        const Term *condition = build_part(builder, rule_condition_start(rule, i), rule->conditions[i],
                                           is_apart ? 0 : formula->reading & READ_REALS, 0);
        const Term **all = is_apart ? &formula->rounded_condition : &formula->condition;
        *all = term_and(builder->terms, *all, condition);
    }
}

const Formula *prove_build_formula(Arena *arena, const RuleInstance *instance, unsigned reading)
{
    static const uint8_t default_modes[3] = {0};
    const Rule *rule = instance->rule;
    Formula *formula = arena_new(arena, Formula);
    *formula = (Formula){instance, reading, .terms = {.arena = arena, .modes = instance->modes}};
    Builder builder = {formula, &formula->terms, rule, instance->types, .values = formula->nodes};
    unsigned choice_count = find_twins(&builder);
    find_rounded_variables(&builder);
    formula->condition = formula->rounded_condition = term_true(&formula->terms);

    /* An infinity that only contract or recip would bring in promises nothing. */
    build_part(&builder, 0, rule->pattern, reading & READ_REALS, 0);
    formula->promise = prove_read_promise(formula);
    build_patterns(&builder, choice_count);
    if (reading & READ_MAY_FLUSH) {
        formula->terms.modes = default_modes;
        build_patterns(&builder, choice_count);
        build_conditions(&builder);
        formula->terms.modes = instance->modes;
    }
    build_part(&builder, 0, rule->pattern, reading, 0);
    formula->replacement =
        build_part(&builder, rule->pattern + 1, rule->replacement, reading, CHOICES_ARE_INPUTS);
    formula->ignores_zero_sign =
        rule->needs & IR_FREEDOM_NSZ && rule->nodes[rule->pattern].op != IR_BITS_FLOAT;
    if (reading & READ_REGROUPED)
        prove_waive_special_values(formula);
    build_conditions(&builder);
    return formula;
}
