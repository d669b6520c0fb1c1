/* Expressions of the opcode table's operations, on one lane. Equal ones are one term. */
#pragma once

#include "opt/prove/prove.h"

typedef enum {
    TERM_OPERATION,
    TERM_INPUT,
    TERM_CONSTANT,
    TERM_TO_REAL,
    TERM_TO_FLOAT, /* rounds */
} TermForm;

typedef struct Term Term;
struct Term {
    TermForm form;
    RuleType type;
    /* A float that is never rounded: a real number, a signed zero, an infinity or a NaN. Typed as a double.
     */
    bool is_real;
    bool is_folded;         /* computed by the matcher, so no device approximates it */
    IrEvaluation operation; /* but for the operands. Of a real input, `size` is the variable's */
    const Term *operands[IR_MAX_ARITHMETIC_OPERANDS];
    uint64_t bits; /* a constant's, or an input's place in a Sample */

    /* Of equal terms, the first decides these. */
    uint32_t index;
    double digits; /* a real constant stands for digits / 10^decimals */
    unsigned decimals;
    double slack; /* a real input or constant may stand for a number that differs by this fraction */
};

/* Starts as (Terms){.arena = ..., .modes = ...}. */
typedef struct {
    Arena *arena;
    const uint8_t *modes;     /* as in RuleInstance, for new operations */
    ARRAY(const Term *) list; /* each after its operands */
    HashSet known;
} Terms;

#define TERM_BOOL ((RuleType){IR_TYPE_BOOL, 1})
#define TERM_REAL ((RuleType){IR_TYPE_FLOAT, 64})

const Term *term_intern(Terms *terms, Term term);
const Term *term_input(Terms *terms, RuleType type, unsigned slot);
const Term *term_constant(Terms *terms, RuleType type, uint64_t bits);
/* A float or real constant of the type of `like`. */
const Term *term_number(Terms *terms, const Term *like, double number);

/* An operation that is not interned yet. */
Term term_draft(const Terms *terms, IrOp op, RuleType type, const Term *const *operands);
/* One that gives a boolean or its operands' type: term_of(terms, IR_FADD, a, b). */
const Term *term_operation(Terms *terms, IrOp op, const Term *const *operands);
#define term_of(terms, op, ...)                                                                              \
    term_operation(terms, op, (const Term *[IR_MAX_ARITHMETIC_OPERANDS]){__VA_ARGS__})
const Term *term_float_bits(Terms *terms, const Term *value);
const Term *term_bits_float(Terms *terms, const Term *bits);
const Term *term_to_real(Terms *terms, const Term *value);
/* Gives back a term that is not real. */
const Term *term_to_float(Terms *terms, const Term *value, unsigned size);

/* Logic that leaves out what is constant. */
const Term *term_true(Terms *terms);
const Term *term_and(Terms *terms, const Term *a, const Term *b);
const Term *term_select(Terms *terms, const Term *condition, const Term *a, const Term *b);

static inline bool term_is(const Term *term, IrOp op)
{
    return term->form == TERM_OPERATION && term->operation.op == op;
}

/* Whether it is an operation on real operands. */
static inline bool term_reads_reals(const Term *term)
{
    return term->form == TERM_OPERATION && term->operands[ir_op_sizing_operand(term->operation.op)]->is_real;
}

/* Whether devices compute it in their own ways, and no formula says how. */
static inline bool term_is_approximated(const Term *term)
{
    return term->form == TERM_OPERATION && !ir_op_table[term->operation.op].smt;
}
