/* Which ways of computing an instance its freedoms allow. Each freedom grants just its own. */
#include "ir/float_bits.h"
#include "opt/prove/tester.h"

#include <math.h>

/* ---- Regrouping ----
 * Vulkan lets a device associate and distribute, even where that makes or loses a NaN, an infinity or the
 * sign of a zero. Two sides are such a regrouping if they multiply out to the same terms, none of which has
 * cancelled. Each is summed up in a hash; z3 still proves that they are equal where all is finite. */

typedef struct {
    uint64_t plain, with_signs; /* without signs, a + b - a is not b */
    bool has_sum;
} Polynomial;

static uint64_t scramble(uint64_t bits)
{
    return prove_random(&bits);
}

static Polynomial atom(uint64_t name)
{
    return (Polynomial){scramble(name) | 1, scramble(name) | 1, false};
}

static Polynomial constant_polynomial(double value)
{
    Polynomial magnitude =
        fabs(value) == 1 ? (Polynomial){1, 1, false} : atom(~ir_float_to_bits(fabs(value), 64));
    magnitude.with_signs *= signbit(value) ? -1 : 1;
    return magnitude;
}

static Polynomial polynomial_of(const Term *term, const Polynomial *earlier)
{
    if (term->form == TERM_CONSTANT && term->is_real)
        return constant_polynomial(ir_float_from_bits(term->bits, 64));
    if (term->form != TERM_OPERATION)
        return atom(term->index);
    IrOp op = term->operation.op;
    Polynomial a = earlier[term->operands[0]->index],
               b = term->operands[1] ? earlier[term->operands[1]->index] : a;
    if (term->is_real && op == IR_FADD)
        return (Polynomial){a.plain + b.plain, a.with_signs + b.with_signs, true};
    bool negates_sum = (a.has_sum && b.with_signs == UINT64_MAX) || (b.has_sum && a.with_signs == UINT64_MAX);
    if (term->is_real && op == IR_FMUL && !negates_sum)
        return (Polynomial){a.plain * b.plain, a.with_signs * b.with_signs, a.has_sum || b.has_sum};
    /* -(a + b) and -a + -b differ in nothing but the sign of a zero, which is for nsz to grant. */
    if (term->is_real && op == IR_FNEG && !a.has_sum)
        return (Polynomial){a.plain, -a.with_signs, false};

    uint64_t name = scramble(op << 8 | term->type.size);
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        Polynomial operand = earlier[term->operands[i]->index];
        unsigned place = ir_op_is_commutative(op) && i < 2 ? 0 : i;
        name += scramble(scramble(operand.plain + place) + operand.with_signs);
    }
    return atom(name);
}

static bool is_regrouping(Arena *arena, const Formula *formula)
{
    const Rule *rule = formula->instance->rule;
    Polynomial *polynomials = arena_array(arena, Polynomial, formula->terms.list.count);
    bool has_sum_or_product = false;
    for (uint32_t i = 0; i < formula->terms.list.count; i++) {
        const Term *term = formula->terms.list.items[i];
        polynomials[i] = polynomial_of(term, polynomials);
        has_sum_or_product |= term_is(term, IR_FADD) || term_is(term, IR_FMUL);
    }
    Polynomial before = polynomials[formula->nodes[rule->pattern]->index];
    Polynomial after = polynomials[formula->replacement->index];
    return has_sum_or_product && before.plain == after.plain && before.with_signs == after.with_signs;
}

/* ---- What reassoc does not grant ---- */

typedef struct {
    unsigned divisions, products; /* a reciprocal counts as a product */
} Tally;

static Tally tally(const Rule *rule, unsigned first, unsigned last)
{
    Tally tally = {0};
    for (unsigned i = first; i <= last; i++) {
        const RuleNode *node = &rule->nodes[i], *left = &rule->nodes[node->operands[0]];
        bool is_repeated = node->first_equal >= first && node->first_equal < i;
        if (node->form != RULE_OPERATION || is_repeated)
            continue;
        bool divides = node->op == IR_FDIV && !(left->form == RULE_FLOAT && fabs(left->number) == 1);
        tally.divisions += divides;
        tally.products += !divides && (node->op == IR_FDIV || node->op == IR_FRCP || node->op == IR_FRSQ ||
                                       node->op == IR_FMUL || node->op == IR_FFMA);
    }
    return tally;
}

static bool multiplies_instead_of_dividing(const Rule *rule)
{
    Tally before = tally(rule, 0, rule->pattern), after = tally(rule, rule->pattern + 1, rule->replacement);
    return after.divisions < before.divisions && after.products > before.products;
}

static bool may_be_denormal(const RuleInstance *instance, unsigned index)
{
    const RuleNode *node = &instance->rule->nodes[index];
    if (node->form == RULE_FLOAT) {
        uint64_t bits = rule_node_bits(instance->rule, instance->types, index);
        return ir_float_flush(bits, instance->types[index].size) != bits;
    }
    if (node->form != RULE_OPERATION)
        return true;
    if (node->op == IR_BCSEL)
        return may_be_denormal(instance, node->operands[1]) || may_be_denormal(instance, node->operands[2]);
    if (rule_node_is_idle_conversion(instance->rule, instance->types, index))
        return may_be_denormal(instance, node->operands[0]);
    return !ir_op_is_float(node->op);
}

static const char *find_bar(Arena *arena, const Formula *reals)
{
    const RuleInstance *instance = reals->instance;
    const Rule *rule = instance->rule;
    if (!(rule->needs & IR_FREEDOM_CONTRACT) && rule_fuses_or_splits(rule))
        return "reassoc does not fuse or split a multiply-add";
    if (!(rule->needs & IR_FREEDOM_RECIP) && multiplies_instead_of_dividing(rule))
        return "reassoc does not turn a division into a product";
    if (rule_type_mode(instance->types[rule->pattern], instance->modes) & IR_FLOAT_FLUSH_DENORMALS &&
        !may_be_denormal(instance, rule->pattern) && may_be_denormal(instance, rule->replacement))
        return "reassoc does not leave a result unflushed";
    if (tester_replacement_strays(arena, reals, prove_build_formula(arena, instance, 0)))
        return "reassoc does not help, as rounding or overflow spoils the replacement for ordinary values";
    return NULL;
}

Readings prove_list_readings(Arena *arena, const RuleInstance *instance)
{
    static const unsigned in_floats[] = {
        READ_SPLIT | READ_RECIPROCALS, READ_SPLIT, READ_RECIPROCALS, 0,
        READ_FUSED | READ_RECIPROCALS, READ_FUSED,
    };
    const Rule *rule = instance->rule;
    Readings readings = {0};
    if (rule->needs & IR_FREEDOM_REASSOC && rule_pattern_has_float_arithmetic(rule)) {
        const Formula *reals = prove_build_formula(arena, instance, READ_REALS);
        readings.bar = find_bar(arena, reals);
        if (!readings.bar && is_regrouping(arena, reals))
            reals = prove_build_formula(arena, instance, READ_REALS | READ_REGROUPED);
        if (!readings.bar)
            array_push(arena, &readings.formulas, reals);
    }

    unsigned allowed = (rule->needs & IR_FREEDOM_CONTRACT ? READ_SPLIT | READ_FUSED : 0) |
                       (rule->needs & IR_FREEDOM_RECIP ? READ_RECIPROCALS : 0);
    for (size_t i = 0; i < ARRAY_SIZE(in_floats); i++) {
        const Formula *formula =
            in_floats[i] & ~allowed ? NULL : prove_build_formula(arena, instance, in_floats[i]);
        if (formula && formula->used_reading == in_floats[i])
            array_push(arena, &readings.formulas, formula);
    }
    return readings;
}
