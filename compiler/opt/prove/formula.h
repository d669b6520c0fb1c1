/* What a rule claims of one instance. "What a rule means" in docs/rules.md says it in words. */
#pragma once

#include "opt/prove/term.h"

/* A way of computing both sides. With none of these bits, each operation is IEEE 754's. */
typedef enum {
    READ_SPLIT = 1 << 0,       /* contract: a multiply-add rounds twice */
    READ_FUSED = 1 << 1,       /* contract: a product that is added is not rounded */
    READ_RECIPROCALS = 1 << 2, /* recip: a division multiplies by the reciprocal */
    READ_REALS = 1 << 3,       /* reassoc: nothing is rounded, but in conversions */
    READ_REGROUPED = 1 << 4,   /* with READ_REALS: all is finite, and a zero has no sign */
    READ_MAY_FLUSH = 1 << 5,   /* the pattern may also keep denormals, whatever the mode */
} Reading;

/* The value of each input. A node has a slot for its variable, or for its bits if it is a NaN, and one for
 * the device's choice in it. */
enum { SAMPLE_CHOICES = RULE_MAX_NODES, SAMPLE_SLOTS = 2 * RULE_MAX_NODES };
typedef struct {
    uint64_t slots[SAMPLE_SLOTS];
    bool device_errs; /* approximated operations are off in the last place */
} Sample;

/* Wherever the conditions and the promise are true and all `patterns` are defined, the replacement is defined
 * and equals one of them. */
typedef struct {
    const RuleInstance *instance;
    unsigned reading;
    unsigned used_reading; /* those of its bits that changed a term */
    Terms terms;
    const Term *condition;
    const Term *rounded_condition; /* with READ_REALS, those conditions that depend on rounding */
    const Term *promise;           /* of nnan and ninf */
    ARRAY(const Term *) patterns;  /* one for each way of making the device's choices, the usual way first */
    const Term *replacement;
    bool ignores_zero_sign;
    const Term *nodes[RULE_MAX_NODES]; /* of the first pattern and of the replacement */
} Formula;

const Formula *prove_build_formula(Arena *arena, const RuleInstance *instance, unsigned reading);

/* ---- What the freedoms change (freedoms.c) ---- */

/* An operation as `reading` computes it. Adds the bits that made a difference to `formula->used_reading`. */
const Term *prove_read_operation(Formula *formula, unsigned reading, IrOp op, const Term *const *operands);
/* A float literal as a real number. */
const Term *prove_read_literal(Formula *formula, unsigned node);
/* What nnan and ninf promise of the pattern in `formula->nodes`. */
const Term *prove_read_promise(Formula *formula);
/* Makes a formula over the reals one that is READ_REGROUPED. */
void prove_waive_special_values(Formula *formula);

/* ---- readings.c ---- */

typedef struct {
    ARRAY(const Formula *) formulas; /* the instance holds if one of them does; the freest is first */
    const char *bar;                 /* why reassoc is of no use to it, or NULL */
} Readings;

Readings prove_list_readings(Arena *arena, const RuleInstance *instance);
