/* A shortcut. The result of a costly operation is left open where both sides have such an operation. Both
 * rounding modes are symmetric about zero, so negating the operands of a sum, product or quotient changes at
 * most the result's sign, and z3 is told that instead. */
#include "opt/prove/query.h"

/* The lemmas grow with the square of this. */
enum { MOST_TERMS = 400 };

enum { IN_PATTERN = 1, IN_REPLACEMENT = 2, IN_BOTH = 3 };

static bool is_symmetric(const Term *term)
{
    return !term->is_real && (term_is(term, IR_FADD) || term_is(term, IR_FMUL) || term_is(term, IR_FDIV) ||
                              term_is(term, IR_FRCP));
}

static bool are_alike(const Term *a, const Term *b)
{
    if (a == b && !a->is_real && (term_is(a, IR_FSQRT) || term_is(a, IR_FFMA)))
        return true;
    return is_symmetric(a) && is_symmetric(b) && a->operation.op == b->operation.op &&
           a->type.size == b->type.size;
}

static const uint8_t *find_sides(Arena *arena, const Formula *formula)
{
    uint8_t *sides = arena_array(arena, uint8_t, formula->terms.list.count);
    for (uint32_t i = 0; i < formula->patterns.count; i++)
        sides[formula->patterns.items[i]->index] = IN_PATTERN;
    sides[formula->replacement->index] |= IN_REPLACEMENT;
    for (uint32_t i = formula->terms.list.count; i-- > 0;) {
        const Term *term = formula->terms.list.items[i];
        for (unsigned operand = 0; operand < IR_MAX_ARITHMETIC_OPERANDS && term->operands[operand]; operand++)
            sides[term->operands[operand]->index] |= sides[i];
    }
    return sides;
}

const bool *prove_find_open_terms(Arena *arena, const Formula *formula, Opening opening)
{
    const Term *const *terms = formula->terms.list.items;
    uint32_t count = formula->terms.list.count;
    bool *is_open = arena_array(arena, bool, count), opens_more = opening == OPEN_NOTHING;
    const uint8_t *sides = find_sides(arena, formula);
    for (uint32_t i = 0; i < count && count <= MOST_TERMS && opening != OPEN_NOTHING; i++) {
        bool is_sum = term_is(terms[i], IR_FADD);
        for (uint32_t j = 0; j < count && sides[i] && (!is_sum || opening == OPEN_SUMS_AND_PRODUCTS); j++)
            is_open[i] |= sides[j] && (sides[i] | sides[j]) == IN_BOTH && are_alike(terms[i], terms[j]);
        opens_more |= is_open[i] && is_sum == (opening == OPEN_SUMS_AND_PRODUCTS);
    }
    return opens_more ? is_open : NULL;
}

/* `negated` has a bit for each operand of `a` that is the opposite of `b`'s. */
static void write_lemma(Text *text, const Term *a, const Term *b, unsigned swap, unsigned negated)
{
    unsigned size = a->type.size;
    text_format(text, "(assert (=> (and true");
    for (unsigned i = 0; i < ir_op_operand_count(a->operation.op); i++) {
        text_format(text, " (= (step%u v%u) ", size, a->operands[i]->index);
        text_format(text, negated >> i & 1 ? "(fp.neg (step%u v%u)))" : "(step%u v%u))", size,
                    b->operands[i ^ swap]->index);
    }
    /* A sum that cancels is +0 either way. */
    if (term_is(a, IR_FADD) && negated)
        text_format(text, ") (or (and (fp.isZero v%u) (fp.isZero v%u)) (= v%u (fp.neg v%u)))))\n", a->index,
                    b->index, a->index, b->index);
    else
        text_format(text, __builtin_parity(negated) ? ") (= v%u (fp.neg v%u))))\n" : ") (= v%u v%u)))\n",
                    a->index, b->index);
}

static void write_lemmas(Text *text, const Term *a, const Term *b)
{
    IrOp op = a->operation.op;
    for (unsigned swap = 0; swap <= ir_op_is_commutative(op); swap++) {
        for (unsigned negated = 0; negated < 1U << ir_op_operand_count(op); negated++) {
            if (op != IR_FADD || !__builtin_parity(negated))
                write_lemma(text, a, b, swap, negated);
        }
    }
}

void prove_write_symmetries(Text *text, const Formula *formula, const bool *is_open)
{
    const Term *const *terms = formula->terms.list.items;
    for (uint32_t i = 0; i < formula->terms.list.count; i++) {
        for (uint32_t j = 0; j < i && is_open[i]; j++) {
            if (is_open[j] && are_alike(terms[i], terms[j]))
                write_lemmas(text, terms[i], terms[j]);
        }
    }
}
