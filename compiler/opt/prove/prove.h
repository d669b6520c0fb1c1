/* The parts of the prover. A rule is proved once for each instance: a choice of types and float modes. */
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

typedef ARRAY(RuleInstance) RuleInstances;

/* Smallest first. None if there are too many. */
RuleInstances prove_list_instances(Arena *arena, const Rule *rule);
/* Such as "32 bits, denormals flushed". */
void prove_describe_instance(Text *text, const RuleInstance *instance);
/* An evaluation of an operation's node, but for the operands. */
IrEvaluation prove_evaluation(const RuleInstance *instance, unsigned node);

static inline bool prove_is_over_reals(const Rule *rule)
{
    return rule->needs & (IR_FREEDOM_CONTRACT | IR_FREEDOM_REASSOC | IR_FREEDOM_RECIP);
}

/* Whether nnan and ninf speak of a node of the pattern: they do of a float operation's operands and result.
 */
bool prove_is_under_freedoms(const RuleInstance *instance, unsigned node);

/* ---- SMT-LIB (smt.c) ---- */

/* What the terms below refer to, for the modes of RuleInstance. */
void smt_write_prelude(Text *text, const uint8_t *modes);
void smt_write_constant(Text *text, RuleType type, uint64_t bits);
/* `term` as the operation reads it: flushed, if its mode says so. */
const char *smt_operand(Arena *arena, const IrEvaluation *operation, unsigned index, const char *term);
/* An operation of the opcode table on such operands. Its value, or whether it is defined. */
void smt_write_value(Text *text, const IrEvaluation *operation, bool over_reals, const char *const *operands,
                     const char *choice);
void smt_write_defined(Text *text, const IrEvaluation *operation, bool over_reals,
                       const char *const *operands);
bool smt_has_meaning(IrOp op, bool over_reals);

/* ---- Queries (query.c) ---- */

/* What the pattern or the replacement has that SMT-LIB cannot say, or NULL. */
const char *prove_find_inexpressible(const Rule *rule);
/* Whether a query leaves a condition out, so that a model of it refutes nothing. */
bool prove_drops_conditions(const Rule *rule);
/* A script that is unsat if the instance holds. If sat, it prints one line for each variable, then for the
 * pattern, the replacement and whether that is defined. */
const char *prove_write_query(Arena *arena, const RuleInstance *instance, bool by_symmetry);

/* ---- A shortcut (symmetry.c) ----
 * A query `by_symmetry` leaves open the values of the nodes that have a counterpart on the rule's other side,
 * but for lemmas that relate the two. If it is sat, that shows nothing. */

bool prove_has_counterpart(const RuleInstance *instance, unsigned node);
bool prove_has_symmetries(const RuleInstance *instance);
void prove_write_symmetries(Text *text, const RuleInstance *instance);

/* ---- Counterexamples (counterexample.c) ---- */

/* From what z3 printed after "sat". */
const char *prove_describe_model(Arena *arena, const RuleInstance *instance, const char *lines);
/* From the nodes' values. */
const char *prove_describe_values(Arena *arena, const RuleInstance *instance, const uint64_t *values,
                                  bool replacement_is_defined);

/* ---- Weaker evidence (sample.c, exceptions.c) ---- */

/* Tries edge values and random ones; over the reals, doubles with a tolerance. Returns a counterexample or
 * NULL, and adds the samples that met the rule's assumptions to `*count`. */
const char *prove_by_sampling(Arena *arena, const RuleInstance *instance, uint32_t *count);

typedef struct {
    const char *rule;
    uint8_t proved_up_to; /* the largest size that z3 can do; 0 for none */
} ProveException;

/* The built-in rules that are not proved in full, ending with a zeroed one. */
extern const ProveException prove_exceptions[];
