/* Writes the claim that a replacement does only what its pattern may do.
 *
 * Node i has the value vC_i, the bits wC_i (if it is a float) and the flag dC_i, which says that it is
 * defined. Where the device has choices, the pattern is written once for each way C of making them. */
#include "ir/float_bits.h"
#include "opt/prove/prove.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Further choices are made one way only, which can lose a proof but never gives a false one. */
enum { MOST_CHOICES = 6 };

typedef struct {
    Text text;
    const RuleInstance *instance;
    const Rule *rule;
    bool over_reals, by_symmetry;
} Query;

typedef struct {
    char text[16];
} Name;

static Name name_of(char what, unsigned copy, unsigned node)
{
    Name name;
    snprintf(name.text, sizeof name.text, "%c%u_%u", what, copy, node);
    return name;
}

/* ---- What can be said ---- */

static const char *find_inexpressible(const Rule *rule, unsigned first, unsigned last)
{
    for (unsigned i = first; i <= last; i++) {
        const RuleNode *node = &rule->nodes[i];
        if (node->form == RULE_OPERATION && !smt_has_meaning(node->op, prove_is_over_reals(rule)))
            return ir_op_name(node->op);
        if (node->form == RULE_FLOAT && isinf(node->number) && prove_is_over_reals(rule))
            return "infinity";
    }
    return NULL;
}

const char *prove_find_inexpressible(const Rule *rule)
{
    return find_inexpressible(rule, 0, rule->replacement);
}

bool prove_drops_conditions(const Rule *rule)
{
    return find_inexpressible(rule, rule->replacement + 1, rule->node_count - 1);
}

static bool has_choice(const Query *query, const RuleNode *node)
{
    return !query->over_reals && node->form == RULE_OPERATION && strstr(ir_op_table[node->op].smt, "choice");
}

/* ---- Nodes ---- */

static bool is_float(const Query *query, unsigned node)
{
    return query->instance->types[node].kind == IR_TYPE_FLOAT;
}

static void write_sort(Query *query, unsigned node)
{
    unsigned size = query->instance->types[node].size;
    if (!is_float(query, node))
        text_format(&query->text, "(_ BitVec %u)", size);
    else if (query->over_reals)
        text_format(&query->text, "Real");
    else
        text_format(&query->text, "Float%u", size);
}

/* The decimal that was most likely typed, so that 0.1 is a tenth. */
static void write_real(Text *text, double number)
{
    Text decimal = {.arena = text->arena};
    bool is_dyadic = ldexp(number, 24) == trunc(ldexp(number, 24));
    text_float(&decimal, fabs(number), is_dyadic ? 60 : 15);
    const char *digits = text_string(&decimal), *marker = strchr(digits, 'e');
    long exponent = marker ? strtol(marker + 1, NULL, 10) : 0;
    text_format(text, "(%c (%c %.*s%s 1%.*d.0))", number < 0 ? '-' : '+', exponent < 0 ? '/' : '*',
                (int)strcspn(digits, "e"), digits, strchr(digits, '.') ? "" : ".0", (int)labs(exponent), 0);
}

static void write_leaf(Query *query, unsigned index)
{
    const RuleNode *node = &query->rule->nodes[index];
    RuleType type = query->instance->types[index];
    unsigned digits = ir_float_fraction_bits(type.size) + 1;
    if (node->form == RULE_FLOAT && query->over_reals)
        write_real(&query->text, node->number);
    else if (node->form != RULE_VARIABLE)
        smt_write_constant(&query->text, type, rule_node_bits(query->rule, query->instance->types, index));
    else if (is_float(query, index) && !query->over_reals)
        text_format(&query->text, "((_ to_fp %u %u) x%u)", type.size - digits, digits, node->first_equal);
    else
        text_format(&query->text, "x%u", node->first_equal);
}

/* Variables, casts and selects keep the bits of a NaN, which SMT-LIB's floats do not have. */
static void define_bits(Query *query, unsigned copy, unsigned index)
{
    Text *text = &query->text;
    const RuleNode *node = &query->rule->nodes[index];
    const uint8_t *operands = node->operands;
    unsigned size = query->instance->types[index].size;
    text_format(text, "(define-fun w%u_%u () (_ BitVec %u) ", copy, index, size);
    if (node->form == RULE_VARIABLE)
        text_format(text, "x%u", node->first_equal);
    else if (node->form == RULE_OPERATION && node->op == IR_BITS_FLOAT)
        text_format(text, "v%u_%u", copy, operands[0]);
    else if (node->form == RULE_OPERATION && node->op == IR_BCSEL)
        text_format(text, "(ite (= v%u_%u #b1) w%u_%u w%u_%u)", copy, operands[0], copy, operands[1], copy,
                    operands[2]);
    else
        text_format(text, "(fp.to_ieee_bv v%u_%u)", copy, index);
    text_format(text, ")\n");
}

/* An undefined operand spoils a result, unless a select passes it by or a mask covers it. */
static void write_operands_defined(Query *query, unsigned copy, unsigned index)
{
    Text *text = &query->text;
    const RuleNode *node = &query->rule->nodes[index];
    const uint8_t *operands = node->operands;
    if (node->op == IR_BCSEL) {
        text_format(text, "(and d%u_%u (ite (= v%u_%u #b1) d%u_%u d%u_%u))", copy, operands[0], copy,
                    operands[0], copy, operands[1], copy, operands[2]);
        return;
    }
    text_format(text, "(or (and");
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++)
        text_format(text, " d%u_%u", copy, operands[i]);
    text_format(text, ")");
    for (unsigned i = 0; i < 2 && (node->op == IR_IAND || node->op == IR_IOR); i++) {
        RuleType type = query->instance->types[index];
        text_format(text, " (and d%u_%u (= v%u_%u ", copy, operands[i], copy, operands[i]);
        smt_write_constant(text, type, node->op == IR_IOR ? ir_mask(type.size) : 0);
        text_format(text, "))");
    }
    text_format(text, ")");
}

/* Flushing only once lets z3 see that the two sides share terms. */
static bool is_flushed(const Query *query, unsigned index)
{
    const RuleNode *node = &query->rule->nodes[index];
    return node->form == RULE_OPERATION && ir_op_is_float(node->op) &&
           prove_evaluation(query->instance, index).result_mode & IR_FLOAT_FLUSH_DENORMALS;
}

static void define_node(Query *query, unsigned copy, unsigned index, const char *choice)
{
    Text *text = &query->text;
    const RuleNode *node = &query->rule->nodes[index];
    bool is_open = query->by_symmetry && copy == 0 && prove_has_counterpart(query->instance, index);
    if (is_open)
        text_format(text, "(declare-const o%u Float%u)\n", index, query->instance->types[index].size);
    text_format(text, "(define-fun v%u_%u () ", copy, index);
    write_sort(query, index);
    text_format(text, " ");
    if (node->form != RULE_OPERATION) {
        write_leaf(query, index);
        text_format(text, ")\n(define-fun d%u_%u () Bool true)\n", copy, index);
    } else {
        Name names[IR_MAX_ARITHMETIC_OPERANDS];
        const char *operands[IR_MAX_ARITHMETIC_OPERANDS];
        IrEvaluation operation = prove_evaluation(query->instance, index);
        for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
            names[i] = name_of('v', copy, node->operands[i]);
            operands[i] = is_flushed(query, node->operands[i])
                              ? names[i].text
                              : smt_operand(text->arena, &operation, i, names[i].text);
        }
        if (is_open)
            text_format(text, "(step%u o%u)", operation.size, index);
        else if (node->op == IR_FLOAT_BITS)
            text_format(text, "w%u_%u", copy, node->operands[0]);
        else
            smt_write_value(text, &operation, query->over_reals, operands, choice);
        text_format(text, ")\n(define-fun d%u_%u () Bool (and ", copy, index);
        smt_write_defined(text, &operation, query->over_reals, operands);
        text_format(text, " ");
        write_operands_defined(query, copy, index);
        text_format(text, "))\n");
    }
    if (is_float(query, index) && !query->over_reals)
        define_bits(query, copy, index);
}

/* Here the choices are the solver's, so that it finds the worst. */
static void define_with_free_choices(Query *query, unsigned first, unsigned last)
{
    for (unsigned i = first; i <= last; i++) {
        Name choice = name_of('c', 0, i);
        text_format(&query->text, "(declare-const %s Bool)\n", choice.text);
        define_node(query, 0, i, choice.text);
    }
}

/* ---- The claim ---- */

static void declare_variables(Query *query)
{
    for (unsigned i = 0; i <= query->rule->pattern; i++) {
        if (!rule_declares_variable(query->rule, i))
            continue;
        if (is_float(query, i) && query->over_reals)
            text_format(&query->text, "(declare-const x%u Real)\n", i);
        else
            text_format(&query->text, "(declare-const x%u (_ BitVec %u))\n", i,
                        query->instance->types[i].size);
    }
}

static void assume_conditions(Query *query)
{
    const Rule *rule = query->rule;
    for (unsigned i = 0; i < rule->condition_count; i++) {
        unsigned first = (i ? rule->conditions[i - 1] : rule->replacement) + 1, root = rule->conditions[i];
        if (find_inexpressible(rule, first, root))
            continue;
        define_with_free_choices(query, first, root);
        text_format(&query->text, "(assert (= v0_%u #b1))\n", root);
    }
}

static void assume_freedoms(Query *query)
{
    for (unsigned i = 0; i <= query->rule->pattern && !query->over_reals; i++) {
        if (!prove_is_under_freedoms(query->instance, i))
            continue;
        if (query->rule->needs & IR_FREEDOM_NNAN)
            text_format(&query->text, "(assert (not (fp.isNaN v0_%u)))\n", i);
        if (query->rule->needs & IR_FREEDOM_NINF)
            text_format(&query->text, "(assert (not (fp.isInfinite v0_%u)))\n", i);
    }
}

static void deny_pattern_copy(Query *query, unsigned copy)
{
    const Rule *rule = query->rule;
    unsigned choices = copy;
    for (unsigned i = 0; i <= rule->pattern; i++) {
        define_node(query, copy, i, choices & 1 ? "false" : "true");
        choices >>= has_choice(query, &rule->nodes[i]);
    }
    Name before = name_of('v', copy, rule->pattern), after = name_of('v', 0, rule->replacement);
    text_format(&query->text, "(assert d%u_%u)\n(assert (not (and d0_%u (or (= %s %s)", copy, rule->pattern,
                rule->replacement, before.text, after.text);
    if (rule->needs & IR_FREEDOM_NSZ && is_float(query, rule->pattern) && !query->over_reals)
        text_format(&query->text, " (and (fp.isZero %s) (fp.isZero %s))", before.text, after.text);
    text_format(&query->text, "))))\n");
}

static void ask_for_value(Query *query, unsigned node)
{
    unsigned size = query->instance->types[node].size;
    if (!is_float(query, node) || query->over_reals)
        text_format(&query->text, "(eval v0_%u :completion true)\n", node);
    else
        text_format(&query->text, "(eval (ite (fp.isNaN v0_%u) (bvnot (_ bv0 %u)) w0_%u) :completion true)\n",
                    node, size, node);
}

const char *prove_write_query(Arena *arena, const RuleInstance *instance, bool by_symmetry)
{
    const Rule *rule = instance->rule;
    Query query = {{.arena = arena}, instance, rule, prove_is_over_reals(rule), by_symmetry};
    text_format(&query.text, "; %s, ", rule->name);
    prove_describe_instance(&query.text, instance);
    text_format(&query.text, "\n(set-option :pp.decimal true)\n");
    smt_write_prelude(&query.text, instance->modes);
    declare_variables(&query);
    define_with_free_choices(&query, rule->pattern + 1, rule->replacement);
    assume_conditions(&query);

    unsigned choices = 0;
    for (unsigned i = 0; i <= rule->pattern; i++)
        choices += has_choice(&query, &rule->nodes[i]);
    for (unsigned copy = 0; copy < 1U << MIN(choices, MOST_CHOICES); copy++)
        deny_pattern_copy(&query, copy);
    assume_freedoms(&query);
    if (by_symmetry)
        prove_write_symmetries(&query.text, instance);

    text_format(&query.text, "(check-sat)\n");
    for (unsigned i = 0; i <= rule->pattern; i++) {
        if (rule_declares_variable(rule, i))
            ask_for_value(&query, i);
    }
    ask_for_value(&query, rule->pattern);
    ask_for_value(&query, rule->replacement);
    text_format(&query.text, "(eval d0_%u :completion true)\n", rule->replacement);
    return text_string(&query.text);
}
