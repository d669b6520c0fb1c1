/* What each freedom changes in a formula. */
#include "ir/float_bits.h"
#include "opt/prove/formula.h"

#include <math.h>

/* ---- contract and recip ---- */

static const Term *negate(Terms *terms, const Term *a)
{
    return term_of(terms, IR_FNEG, a);
}

static const Term *legacy_product(Terms *terms, const Term *a, const Term *b)
{
    const Term *zero = term_number(terms, a, 0), *a_is_zero = term_of(terms, IR_FEQ, a, zero);
    const Term *has_zero = term_of(terms, IR_IOR, a_is_zero, term_of(terms, IR_FEQ, b, zero));
    return term_select(terms, has_zero, zero, term_of(terms, IR_FMUL, a, b));
}

/* NULL unless `product` is one, or the negation of one. */
static const Term *fuse(Terms *terms, const Term *product, const Term *addend)
{
    bool is_negated = term_is(product, IR_FNEG);
    if (is_negated)
        product = product->operands[0];
    if (!term_is(product, IR_FMUL))
        return NULL;
    const Term *factor = is_negated ? negate(terms, product->operands[0]) : product->operands[0];
    return term_of(terms, IR_FFMA, factor, product->operands[1], addend);
}

static const Term *reciprocal(Terms *terms, const Term *a)
{
    if (!term_is(a, IR_FRCP))
        return term_of(terms, IR_FRCP, a);
    const Term *inner = a->operands[0];
    bool is_flushed = inner->form == TERM_OPERATION && ir_op_is_float(inner->operation.op);
    return is_flushed ? inner : term_of(terms, IR_FMUL, inner, term_number(terms, inner, 1));
}

/* These give NULL for an operation that the reading leaves alone. */

static const Term *read_split(Terms *terms, IrOp op, const Term *a, const Term *b, const Term *c)
{
    switch (op) {
    case IR_FFMA: return term_of(terms, IR_FADD, term_of(terms, IR_FMUL, a, b), c);
    case IR_FMULZ: return legacy_product(terms, a, b);
    case IR_FFMAZ: return term_of(terms, IR_FADD, legacy_product(terms, a, b), c);
    default: return NULL;
    }
}

static const Term *read_fused(Terms *terms, IrOp op, const Term *a, const Term *b)
{
    if (op != IR_FADD && op != IR_FSUB)
        return NULL;
    if (op == IR_FSUB)
        b = negate(terms, b);
    const Term *fused = fuse(terms, a, b);
    return fused ? fused : fuse(terms, b, a);
}

static const Term *read_reciprocals(Terms *terms, IrOp op, const Term *a, const Term *b)
{
    switch (op) {
    case IR_FDIV: {
        const Term *inverse = reciprocal(terms, b);
        return a == term_number(terms, a, 1) ? inverse : term_of(terms, IR_FMUL, a, inverse);
    }
    case IR_FRCP: return reciprocal(terms, a);
    case IR_FRSQ: return reciprocal(terms, term_of(terms, IR_FSQRT, a));
    default: return NULL;
    }
}

/* ---- reassoc ---- */

static const Term *read_real(Terms *terms, IrOp op, const Term *a, const Term *b, const Term *c);

static const Term *real_difference(Terms *terms, const Term *a, const Term *b)
{
    return term_of(terms, IR_FADD, a, negate(terms, b));
}

static const Term *real_remainder(Terms *terms, IrOp rounding, const Term *a, const Term *b)
{
    const Term *quotient = read_real(terms, rounding, read_real(terms, IR_FDIV, a, b, NULL), NULL, NULL);
    return real_difference(terms, a, term_of(terms, IR_FMUL, b, quotient));
}

/* In the few operations that reals.c knows, and the transcendental ones. */
static const Term *read_real(Terms *terms, IrOp op, const Term *a, const Term *b, const Term *c)
{
    const Term *zero = term_number(terms, a, 0), *one = term_number(terms, a, 1);
    switch (op) {
    case IR_FSUB: return real_difference(terms, a, b);
    case IR_FDIV: return term_of(terms, IR_FMUL, a, term_of(terms, IR_FRCP, b));
    case IR_FRSQ: return term_of(terms, IR_FRCP, term_of(terms, IR_FSQRT, a));
    case IR_FFMA:
    case IR_FMULZ:
    case IR_FFMAZ: return read_split(terms, op, a, b, c);
    case IR_FMIN: return term_of(terms, IR_NMIN, a, b);
    case IR_FMAX: return term_of(terms, IR_NMAX, a, b);
    case IR_FSAT: return term_of(terms, IR_NMIN, term_of(terms, IR_NMAX, a, zero), one);
    case IR_FCEIL: return negate(terms, term_of(terms, IR_FFLOOR, negate(terms, a)));
    case IR_FTRUNC: {
        const Term *up = read_real(terms, IR_FCEIL, a, NULL, NULL), *down = term_of(terms, IR_FFLOOR, a);
        return term_select(terms, term_of(terms, IR_FLT, a, zero), up, down);
    }
    case IR_FFRACT: return real_difference(terms, a, term_of(terms, IR_FFLOOR, a));
    case IR_FMOD: return real_remainder(terms, IR_FFLOOR, a, b);
    case IR_FREM: return real_remainder(terms, IR_FTRUNC, a, b);
    case IR_FLRP: {
        const Term *start = term_of(terms, IR_FMUL, a, real_difference(terms, one, c));
        return term_of(terms, IR_FADD, start, term_of(terms, IR_FMUL, b, c));
    }
    default: return term_of(terms, op, a, b);
    }
}

const Term *prove_read_operation(Formula *formula, unsigned reading, IrOp op, const Term *const *operands)
{
    Terms *terms = &formula->terms;
    const Term *a = operands[0], *b = operands[1], *c = operands[2], *term;
    if (reading & READ_REALS)
        return read_real(terms, op, a, b, c);
    if (reading & READ_SPLIT && (term = read_split(terms, op, a, b, c)))
        formula->used_reading |= READ_SPLIT;
    else if (reading & READ_FUSED && (term = read_fused(terms, op, a, b)))
        formula->used_reading |= READ_FUSED;
    else if (reading & READ_RECIPROCALS && (term = read_reciprocals(terms, op, a, b)))
        formula->used_reading |= READ_RECIPROCALS;
    else
        term = term_operation(terms, op, operands);
    return term;
}

static double round_to(double number, unsigned size)
{
    return ir_float_from_bits(ir_float_to_bits(number, size), size);
}

/* A decimal that no float holds fills all the digits of a double. */
static bool is_exact(double number, unsigned size)
{
    return round_to(number, size) == number && !(ir_float_to_bits(number, 64) & ir_mask(12));
}

/* Gives `constant` the shortest decimal that rounds as `number` does. Returns false if that is too long. */
static bool find_decimal(Term *constant, double number, unsigned size)
{
    enum { MOST_DECIMALS = 22 }; /* a double holds that power of ten */
    double value = round_to(number, size), scale = 1;
    constant->digits = value;
    for (unsigned decimals = 0; decimals <= MOST_DECIMALS && !is_exact(number, size); decimals++) {
        double digits = nearbyint(value * scale);
        if (fabs(digits) < 0x1p53 && round_to(digits / scale, size) == value) {
            constant->digits = digits;
            constant->decimals = decimals;
            return true;
        }
        scale *= 10;
    }
    return is_exact(number, size);
}

/* Vulkan promises no more than single precision of these. */
static bool has_transcendental(const Rule *rule)
{
    for (unsigned i = 0; i <= rule->replacement; i++) {
        if (rule->nodes[i].form == RULE_OPERATION && ir_op_has(rule->nodes[i].op, IR_OP_SPIRV_NOT_64))
            return true;
    }
    return false;
}

/* A literal of the pattern matches by its bits, so at 16 bits 2049.0 is 2048, while 0.1 is still a tenth.
 * One that only the replacement has is the number written, and its rounding is one more that reassoc allows.
 */
const Term *prove_read_literal(Formula *formula, unsigned node)
{
    const Rule *rule = formula->instance->rule;
    const RuleType *types = formula->instance->types;
    unsigned size = types[node].size;
    double number = rule->nodes[node].number, value = round_to(number, size);
    bool is_matched = node > rule->replacement;
    for (unsigned i = 0; i <= rule->pattern && !is_matched; i++) {
        const RuleNode *other = &rule->nodes[i];
        is_matched = other->form == RULE_FLOAT && types[i].size == size &&
                     fabs(round_to(other->number, size)) == fabs(value);
        if (is_matched)
            number = copysign(other->number, value);
    }
    Term constant = {TERM_CONSTANT, TERM_REAL, true, .bits = ir_float_to_bits(value, 64)};
    if (!find_decimal(&constant, number, is_matched ? size : 64) ||
        constant.digits / pow(10, constant.decimals) != value || !is_exact(value, size))
        constant.slack =
            ldexp(1, -(int)ir_float_fraction_bits(has_transcendental(rule) ? MIN(size, 32) : size));
    return term_intern(&formula->terms, constant);
}

/* ---- nnan and ninf ---- */

static const Term *is_ordinary(Terms *terms, const Term *value, unsigned freedoms)
{
    const Term *result = term_true(terms);
    if (value->type.kind != IR_TYPE_FLOAT || value->form == TERM_CONSTANT)
        return result;
    if (freedoms & IR_FREEDOM_NNAN)
        result = term_of(terms, IR_FEQ, value, value);
    if (freedoms & IR_FREEDOM_NINF) {
        const Term *magnitude = term_of(terms, IR_FABS, value);
        result =
            term_and(terms, result, term_of(terms, IR_FNEU, magnitude, term_number(terms, value, INFINITY)));
    }
    return result;
}

/* `kept` says of each earlier node whether it keeps the promise. */
static const Term *node_keeps_promise(Formula *formula, unsigned index, const Term *const *kept,
                                      bool of_variables)
{
    Terms *terms = &formula->terms;
    const Rule *rule = formula->instance->rule;
    const RuleNode *node = &rule->nodes[index];
    const uint8_t *operands = node->operands;
    const Term *all = term_true(terms);
    if (node->form != RULE_OPERATION)
        return all;
    if (node->op == IR_BCSEL)
        return term_and(
            terms, kept[operands[0]],
            term_select(terms, formula->nodes[operands[0]], kept[operands[1]], kept[operands[2]]));

    bool is_float = ir_op_is_float(node->op);
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        const RuleNode *operand = &rule->nodes[operands[i]];
        bool is_result = operand->form == RULE_OPERATION && ir_op_is_float(operand->op);
        all = term_and(terms, all, kept[operands[i]]);
        if (is_float && !is_result && (operand->form == RULE_VARIABLE) == of_variables)
            all = term_and(terms, all, is_ordinary(terms, formula->nodes[operands[i]], rule->needs));
    }
    if (is_float && !of_variables)
        all = term_and(terms, all, is_ordinary(terms, formula->nodes[index], rule->needs));

    bool masks = !of_variables && (node->op == IR_IAND || node->op == IR_IOR);
    for (unsigned i = 0; i < 2 && masks && all->form != TERM_CONSTANT; i++) {
        const Term *operand = formula->nodes[operands[i]];
        const Term *mask =
            term_constant(terms, operand->type, node->op == IR_IOR ? ir_mask(operand->type.size) : 0);
        all = term_of(terms, IR_IOR, all,
                      term_and(terms, kept[operands[i]], term_of(terms, IR_IEQ, operand, mask)));
    }
    return all;
}

/* An operation that meets a NaN or an infinity after all gives poison, which does no harm where it is not
 * used: shaders guard a division with a select, or with "and". */
const Term *prove_read_promise(Formula *formula)
{
    Terms *terms = &formula->terms;
    const Rule *rule = formula->instance->rule;
    const Term *promise = term_true(terms), *kept[RULE_MAX_NODES] = {0};
    for (int of_variables = 0; of_variables <= 1; of_variables++) {
        for (unsigned i = 0; i <= rule->pattern; i++)
            kept[i] = node_keeps_promise(formula, i, kept, of_variables);
        promise = term_and(terms, promise, kept[rule->pattern]);
    }
    /* The matcher then takes the freedoms from the select itself. */
    if (rule->nodes[rule->pattern].op == IR_BCSEL && !rule_pattern_has_float_arithmetic(rule))
        return is_ordinary(terms, formula->nodes[rule->pattern], rule->needs);
    return promise;
}

void prove_waive_special_values(Formula *formula)
{
    Terms *terms = &formula->terms;
    formula->ignores_zero_sign = true;
    for (uint32_t i = 0, count = terms->list.count; i < count; i++) {
        const Term *term = terms->list.items[i];
        /* Sums and products of finite numbers are finite. */
        if (term->is_real && !term_is(term, IR_FADD) && !term_is(term, IR_FMUL) && !term_is(term, IR_FABS))
            formula->promise = term_and(terms, formula->promise,
                                        is_ordinary(terms, term, IR_FREEDOM_NNAN | IR_FREEDOM_NINF));
    }
}
