/* The parts of the prover. A rule is decided once for each instance: a choice of types and float modes.
 *
 *     instances.c                  lists them
 *     readings.c                   lists the ways of computing an instance that its freedoms allow
 *     formula.c, freedoms.c        spell one of those out, with every choice that a device has
 *     judge.c, sample.c            test a formula on values
 *     query.c, reals.c, smt.c      put it to z3
 *
 * So the tester and z3 answer the same question, and each counterexample of z3's is computed again. */
#pragma once

#include "ir/evaluate.h"
#include "opt/rules/rule.h"
#include "util/text.h"

typedef struct {
    const Rule *rule;
    RuleType types[RULE_MAX_NODES];
    uint8_t modes[3];     /* RULE_FLOAT_MODES for 16, 32 and 64 bits */
    uint8_t largest_size; /* that the rule leaves open, or else its only one */
} RuleInstance;

typedef struct {
    RuleInstance *items;
    uint32_t count, capacity;
    bool are_too_many; /* to be listed */
} RuleInstances;

/* Smallest first. */
RuleInstances prove_list_instances(Arena *arena, const Rule *rule);
/* Such as "at 32 bits, with denormals flushed". */
void prove_describe_instance(Text *text, const RuleInstance *instance);

/* ---- The opcode table in SMT-LIB (smt.c) ---- */

/* What the terms below refer to, for the modes of RuleInstance. */
void smt_write_prelude(Text *text, const uint8_t *modes);
void smt_write_constant(Text *text, RuleType type, uint64_t bits);
/* `term` as the operation reads it: flushed, if its mode says so. */
const char *smt_operand(Arena *arena, const IrEvaluation *operation, unsigned index, const char *term);
/* An operation on such operands. Its value, or whether it is defined. */
void smt_write_value(Text *text, const IrEvaluation *operation, const char *const *operands);
void smt_write_defined(Text *text, const IrEvaluation *operation, const char *const *operands);

/* ---- exceptions.c ---- */

typedef struct {
    const char *rule;
    uint8_t proved_up_to; /* the largest size that z3 can do; 0 for none */
} ProveException;

/* The built-in rules that are only tested, ending with a zeroed one. */
extern const ProveException prove_exceptions[];
