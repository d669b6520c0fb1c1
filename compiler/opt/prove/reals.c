/* Real terms in SMT-LIB. Term i is a NaN if ni; else an infinity if ii; else the number vi, which is a zero
 * if zi. si is its sign, which a zero has too. */
#include "ir/float_bits.h"
#include "opt/prove/query.h"

#include <math.h>
#include <string.h>

/* $a, $b and $c are the operands' indices, and $r is the result's. */
typedef struct {
    const char *nan, *infinite, *sign;
    const char *value;    /* NULL: it is whatever meets ... */
    const char *equation; /* ... this */
    const char *picks;    /* instead of all that: whether it is its last operand but one, and not its last */
    const char *compares; /* or: a boolean */
} Meaning;

#define LESS(p, q)                                                                                           \
    "(ite i" p " (and s" p " (not (and i" q " s" q "))) (ite i" q " (not s" q ") (< v" p " v" q ")))"
#define BELOW(p, q) "(or " LESS(p, q) " (and s" p " (not s" q ")))"
#define ORDERED "(not n$a) (not n$b) "
#define SAME_NUMBER "(ite i$a (and i$b (= s$a s$b)) (and (not i$b) (= v$a v$b)))"

static const Meaning meanings[IR_OP_COUNT] = {
    [IR_FADD] = {.nan = "(or n$a n$b (and i$a i$b (xor s$a s$b)))",
                 "(or i$a i$b)",
                 "(ite i$a s$a (ite i$b s$b (or (< v$r 0.0) (and s$a s$b))))",
                 "(+ v$a v$b)"},
    [IR_FMUL] = {.nan = "(or n$a n$b (and i$a z$b) (and z$a i$b))",
                 "(or i$a i$b)",
                 "(xor s$a s$b)",
                 "(* v$a v$b)"},
    [IR_FNEG] = {.nan = "n$a", "i$a", "(not s$a)", "(- v$a)"},
    [IR_FABS] = {.nan = "n$a", "i$a", "false", "(ite s$a (- v$a) v$a)"},
    [IR_FRCP] = {.nan = "n$a", "z$a", "s$a", NULL, "(ite (or i$a z$a) (= v$r 0.0) (= (* v$r v$a) 1.0))"},
    [IR_FSQRT] = {.nan = "(or n$a (and s$a (not z$a)))",
                  "i$a",
                  "s$a",
                  NULL,
                  "(and (>= v$r 0.0) (=> (>= v$a 0.0) (= (* v$r v$r) v$a)))"},
    [IR_FFLOOR] = {.nan = "n$a", "i$a", "s$a", "(to_real (to_int v$a))"},
    [IR_FSIGN] = {.nan = "n$a", "false", "(and s$a (not z$a))", "(ite z$a 0.0 (ite s$a (- 1.0) 1.0))"},
    [IR_NMIN] = {.picks = "(or n$b (and (not n$a) " BELOW("$a", "$b") "))"},
    [IR_NMAX] = {.picks = "(or n$b (and (not n$a) " BELOW("$b", "$a") "))"},
    [IR_BCSEL] = {.picks = "v$a"},
    [IR_FLT] = {.compares = "(and " ORDERED LESS("$a", "$b") ")"},
    [IR_FGE] = {.compares = "(and " ORDERED "(not " LESS("$a", "$b") "))"},
    [IR_FEQ] = {.compares = "(and " ORDERED SAME_NUMBER ")"},
    [IR_FNEU] = {.compares = "(not (and " ORDERED SAME_NUMBER "))"},
};

static void expand(Text *text, const char *template, const Term *term)
{
    for (const char *next = template; *next; next++) {
        if (*next != '$')
            text_append(text, next, 1);
        else if (*++next == 'r')
            text_format(text, "%u", term->index);
        else
            text_format(text, "%u", term->operands[*next - 'a']->index);
    }
}

/* Without a template it is left open. */
static void define(Text *text, const Term *term, const char *name, const char *sort, const char *template)
{
    text_format(text, template ? "(define-fun %s%u () %s " : "(declare-const %s%u %s", name, term->index,
                sort);
    expand(text, template ? template : "", term);
    text_format(text, ")\n");
}

/* Exactly: an integer, times or over powers of two and ten. */
static const char *spell_constant(Arena *arena, const Term *constant)
{
    enum { STEP = 30 };
    int exponent;
    double digits = ldexp(frexp(fabs(constant->digits), &exponent), 53);
    Text text = {.arena = arena};
    text_format(&text, "(%c (/ (%c %lld.0 1.0", constant->digits < 0 ? '-' : '+', exponent < 53 ? '/' : '*',
                (long long)digits);
    for (int left = exponent < 53 ? 53 - exponent : exponent - 53; left > 0; left -= STEP)
        text_format(&text, " %d.0", 1 << MIN(left, STEP));
    text_format(&text, ") 1%.*d.0))", (int)constant->decimals, 0);
    return text_string(&text);
}

static Meaning meaning_of(Arena *arena, const Term *term)
{
    if (term->form == TERM_CONSTANT) {
        double number = ir_float_from_bits(term->bits, 64);
        return (Meaning){.nan = isnan(number) ? "true" : "false",
                         .infinite = isinf(number) ? "true" : "false",
                         .sign = signbit(number) ? "true" : "false",
                         .value = isfinite(number) ? spell_constant(arena, term) : "0.0"};
    }
    if (term->form != TERM_OPERATION || !real_has_meaning(term))
        return (Meaning){.equation = "(and (=> (< v$r 0.0) s$r) (=> (> v$r 0.0) (not s$r)))"};

    Meaning meaning = meanings[term->operation.op];
    const char **parts[] = {&meaning.nan, &meaning.infinite, &meaning.sign, &meaning.value};
    unsigned last = ir_op_operand_count(term->operation.op) - 1;
    for (unsigned i = 0; i < ARRAY_SIZE(parts) && meaning.picks; i++)
        *parts[i] = arena_format(arena, "(ite %s %c$%c %c$%c)", meaning.picks, "nisv"[i], 'a' + last - 1,
                                 "nisv"[i], 'a' + last);
    return meaning;
}

bool real_has_meaning(const Term *term)
{
    const Meaning *meaning = &meanings[term->operation.op];
    return term->form != TERM_OPERATION || meaning->nan || meaning->picks || meaning->compares;
}

void real_write_term(Text *text, const Term *term)
{
    Meaning meaning = meaning_of(text->arena, term);
    if (meaning.compares) {
        define(text, term, "v", "Bool", meaning.compares);
        return;
    }
    define(text, term, "v", "Real", meaning.value);
    define(text, term, "n", "Bool", meaning.nan);
    define(text, term, "i", "Bool", meaning.infinite);
    define(text, term, "s", "Bool", meaning.sign);
    define(text, term, "z", "Bool", "(and (not i$r) (= v$r 0.0))");
    /* Whether the operation is defined for its operands, which query.c asks of the partial ones. */
    if (term_is(term, IR_FSIGN) || term_is(term, IR_FPOW))
        define(text, term, "own", "Bool", term_is(term, IR_FSIGN) ? "(not n$a)" : NULL);
    if (meaning.equation)
        expand(text, arena_format(text->arena, "(assert %s)\n", meaning.equation), term);
}

void real_write_equality(Text *text, const Term *a, const Term *b, bool ignores_zero_sign)
{
    const Term pair = {.operands = {a, b}};
    expand(text, "(ite n$a n$b (and (not n$b) " SAME_NUMBER, &pair);
    expand(text, ignores_zero_sign ? "))" : " (=> z$a (= s$a s$b))))", &pair);
}

/* ---- Models ---- */

void real_ask_for_value(Text *text, const Term *input)
{
    expand(text,
           "(eval n$r :completion true)\n(eval i$r :completion true)\n(eval s$r :completion true)\n"
           "(eval v$r :completion true)\n",
           input);
}

/* z3 prints 0.5, (- 0.5) and, where it cut digits off, 0.3333333333?. The sign is left out. */
static double read_magnitude(const char *line)
{
    double digits = 0, scale = 1;
    bool is_fraction = false;
    for (; *line && *line != '\n' && !(is_fraction && digits >= 1e17); line++) {
        is_fraction |= *line == '.';
        if (*line >= '0' && *line <= '9') {
            digits = digits * 10 + (*line - '0');
            scale *= is_fraction ? 10 : 1;
        }
    }
    return digits / scale;
}

double real_take_value(const char **lines)
{
    const char *parts[4];
    for (unsigned i = 0; i < ARRAY_SIZE(parts); i++) {
        parts[i] = *lines;
        *lines += strcspn(*lines, "\n");
        *lines += **lines != '\0';
    }
    double magnitude = *parts[1] == 't' ? INFINITY : read_magnitude(parts[3]);
    return *parts[0] == 't' ? NAN : *parts[2] == 't' ? -magnitude : magnitude;
}
