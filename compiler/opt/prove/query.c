#include "opt/prove/query.h"

#include "ir/float_bits.h"

#include <stdlib.h>
#include <string.h>

/* ---- Terms ---- */

static const char *sort_of(Arena *arena, RuleType type)
{
    if (type.kind == IR_TYPE_BOOL)
        return "Bool";
    return arena_format(arena, type.kind == IR_TYPE_FLOAT ? "Float%u" : "(_ BitVec %u)", type.size);
}

/* The opcode table takes a boolean for a vector of one bit, which would keep z3 from its solver for reals. */
static const char *logic_of(const Term *term)
{
    if (term_is(term, IR_BCSEL))
        return "ite";
    if (term->operands[0]->type.kind != IR_TYPE_BOOL)
        return NULL;
    switch (term->operation.op) {
    case IR_IAND: return "and";
    case IR_IOR: return "or";
    case IR_INOT: return "not";
    case IR_IEQ: return "=";
    default: return "xor";
    }
}

/* Flushing only once lets z3 see that the two sides share terms. */
static void name_operands(Arena *arena, const Term *term, const char **names)
{
    for (unsigned i = 0; i < ir_op_operand_count(term->operation.op); i++) {
        const Term *operand = term->operands[i];
        names[i] = arena_format(arena, "v%u", operand->index);
        if (!(operand->operation.result_mode & IR_FLOAT_FLUSH_DENORMALS))
            names[i] = smt_operand(arena, &term->operation, i, names[i]);
    }
}

static void write_operation(Text *text, const Term *term)
{
    const char *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0}, *logic = logic_of(term);
    name_operands(text->arena, term, operands);
    if (logic) {
        text_format(text, "(%s", logic);
        for (unsigned i = 0; i < ir_op_operand_count(term->operation.op); i++)
            text_format(text, " %s", operands[i]);
        text_format(text, ")");
        return;
    }
    bool is_comparison = term->type.kind == IR_TYPE_BOOL;
    text_format(text, "%s", is_comparison ? "(= #b1 " : "");
    smt_write_value(text, &term->operation, operands);
    text_format(text, "%s", is_comparison ? ")" : "");
}

static void write_constant(Text *text, RuleType type, uint64_t bits)
{
    if (type.kind == IR_TYPE_BOOL)
        text_format(text, "%s", bits ? "true" : "false");
    else
        smt_write_constant(text, type, bits);
}

static void define_value(Text *text, const Term *term, bool is_open)
{
    const char *sort = sort_of(text->arena, term->type);
    if (term->form == TERM_INPUT || term->form == TERM_TO_FLOAT) {
        text_format(text, "(declare-const v%u %s)\n", term->index, sort);
    } else if (is_open || term_is_approximated(term)) {
        text_format(text, "(declare-const o%u %s)\n(define-fun v%u () %s (step%u o%u))\n", term->index, sort,
                    term->index, sort, term->type.size, term->index);
    } else {
        text_format(text, "(define-fun v%u () %s ", term->index, sort);
        if (term->form == TERM_CONSTANT)
            write_constant(text, term->type, term->bits);
        else
            write_operation(text, term);
        text_format(text, ")\n");
    }
}

/* An undefined operand spoils a result, unless a select passes it by or a mask covers it. */
static void write_operands_defined(Text *text, const Term *term)
{
    const Term *const *operands = term->operands;
    if (term_is(term, IR_BCSEL)) {
        text_format(text, "(and d%u (ite v%u d%u d%u))", operands[0]->index, operands[0]->index,
                    operands[1]->index, operands[2]->index);
        return;
    }
    text_format(text, "(or (and true");
    for (unsigned i = 0; i < IR_MAX_ARITHMETIC_OPERANDS && operands[i]; i++)
        text_format(text, " d%u", operands[i]->index);
    text_format(text, ")");
    for (unsigned i = 0; i < 2 && (term_is(term, IR_IAND) || term_is(term, IR_IOR)); i++) {
        text_format(text, " (and d%u (= v%u ", operands[i]->index, operands[i]->index);
        write_constant(text, term->type, term_is(term, IR_IOR) ? ir_mask(term->type.size) : 0);
        text_format(text, "))");
    }
    text_format(text, ")");
}

static void define_flag(Text *text, const Term *term)
{
    bool is_partial = term->form == TERM_OPERATION && ir_op_table[term->operation.op].smt_defined;
    text_format(text, "(define-fun d%u () Bool (and ", term->index);
    write_operands_defined(text, term);
    if (is_partial && term->is_real) {
        text_format(text, " own%u", term->index);
    } else if (is_partial) {
        const char *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
        name_operands(text->arena, term, operands);
        text_format(text, " ");
        smt_write_defined(text, &term->operation, operands);
    }
    text_format(text, "))\n");
}

/* ---- The script ---- */

static void deny_claim(Text *text, const Formula *formula)
{
    const Term *after = formula->replacement;
    text_format(text, "(assert (not (and d%u (or", after->index);
    for (uint32_t i = 0; i < formula->patterns.count; i++) {
        const Term *before = formula->patterns.items[i];
        text_format(text, " ");
        if (after->is_real) {
            real_write_equality(text, before, after, formula->ignores_zero_sign);
            continue;
        }
        text_format(text, "(= v%u v%u)", before->index, after->index);
        if (formula->ignores_zero_sign && after->type.kind == IR_TYPE_FLOAT)
            text_format(text, " (and (fp.isZero v%u) (fp.isZero v%u))", before->index, after->index);
    }
    text_format(text, "))))\n");
}

const char *prove_write_query(Arena *arena, const Formula *formula, Goal goal)
{
    const bool *is_open = prove_find_open_terms(arena, formula, goal.opening);
    if (!is_open)
        return NULL;
    const Terms *terms = &formula->terms;
    Text text = {.arena = arena};
    text_format(&text, "; %s, ", formula->instance->rule->name);
    prove_describe_instance(&text, formula->instance);
    text_format(&text, "\n(set-option :pp.decimal true)\n(set-option :pp.decimal_precision 60)\n");
    smt_write_prelude(&text, formula->instance->modes);
    for (uint32_t i = 0; i < terms->list.count; i++) {
        const Term *term = terms->list.items[i];
        if (term->is_real || term_reads_reals(term))
            real_write_term(&text, term);
        else
            define_value(&text, term, is_open[i]);
        define_flag(&text, term);
    }
    prove_write_symmetries(&text, formula, is_open);

    text_format(&text, "(assert (and d%u v%u v%u", formula->condition->index, formula->condition->index,
                formula->promise->index);
    for (uint32_t i = 0; i < formula->patterns.count; i++)
        text_format(&text, " d%u", formula->patterns.items[i]->index);
    text_format(&text, "))\n");
    if (goal.term)
        text_format(&text, "(assert (= v%u %s))\n", goal.term->index, goal.value ? "true" : "false");
    else
        deny_claim(&text, formula);

    text_format(&text, "(check-sat)\n");
    for (uint32_t i = terms->list.count; i-- > 0;) {
        const Term *term = terms->list.items[i];
        if (term->form == TERM_INPUT && term->is_real)
            real_ask_for_value(&text, term);
        else if (term->form == TERM_INPUT)
            text_format(&text, "(eval v%u :completion true)\n", i);
    }
    return text_string(&text);
}

/* ---- The answer ---- */

/* z3 prints #x1f or true. */
static uint64_t take_bits(const char **lines)
{
    const char *line = *lines;
    size_t length = strcspn(line, "\n");
    *lines += length + (line[length] != '\0');
    return strncmp(line, "#x", 2) == 0 ? strtoull(line + 2, NULL, 16) : line[0] == 't';
}

/* Last first, so that a variable's real value wins over its bits. */
Sample prove_read_model(const Formula *formula, const char *lines)
{
    Sample sample = {0};
    for (uint32_t i = formula->terms.list.count; i-- > 0;) {
        const Term *term = formula->terms.list.items[i];
        if (term->form == TERM_INPUT)
            sample.slots[term->bits] = term->is_real
                                           ? ir_float_to_bits(real_take_value(&lines), term->operation.size)
                                           : take_bits(&lines) & ir_mask(term->type.size);
    }
    return sample;
}

const char *prove_find_inexpressible(const Formula *formula)
{
    const Rule *rule = formula->instance->rule;
    const char *found = NULL;
    if (formula->reading & READ_REALS &&
        (formula->rounded_condition->form != TERM_CONSTANT ||
         rule_count_operations(rule, 0, rule->node_count - 1, IR_FLOAT_BITS)))
        found = "floats among real numbers";
    for (uint32_t i = 0; i < formula->terms.list.count; i++) {
        const Term *term = formula->terms.list.items[i];
        if (term->form == TERM_TO_REAL || term->form == TERM_TO_FLOAT)
            found = "a conversion among real numbers";
        else if (term->is_real ? !real_has_meaning(term) : term_is_approximated(term))
            return ir_op_name(term->operation.op);
    }
    return found;
}
