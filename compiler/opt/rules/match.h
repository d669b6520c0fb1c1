/* Finding the rule for an instruction. */
#pragma once

#include "ir/arithmetic.h"
#include "ir/facts.h"
#include "opt/passes.h"
#include "opt/rules/rule.h"
#include "util/bitset.h"

struct Matcher {
    IrShader *shader;
    const Optimizer *optimizer;
    bool is_machine_code, folds_by_facts;
    IrFactsCache facts;
    /* By value: a guard failed that may pass once it has fewer uses. Leaves out values beyond its size. */
    Bitset has_too_many_uses;
};

typedef struct {
    const Rule *rule;
    /* By node. In the replacement, NULL stands for an instruction that is yet to be built. */
    IrValue *values[RULE_MAX_NODES];
    RuleType types[RULE_MAX_NODES];
    uint8_t flags, freedoms; /* for those instructions */
} RuleMatch;

RuleIndex *rule_index_new(Arena *arena, const Rules *rules);
/* Finds the first rule, with an index below `limit`, that may fire on `instruction`. */
bool rule_index_find(const RuleIndex *index, Matcher *matcher, IrValue *instruction, uint32_t limit,
                     RuleMatch *match);

/* Decides on a rule whose operations are those of the values, which are in the order of `rule->preorder`. */
bool rule_try(Matcher *matcher, const Rule *rule, IrValue *const *preorder, RuleMatch *match);

/* ---- The limits that the contracts set (limits.c) ---- */

/* Checks freedoms, float modes and pinning, and works out the match's flags and freedoms. */
bool rule_may_change(const Matcher *matcher, RuleMatch *match);
/* Whether the output can hold what the replacement adds. */
bool rule_may_build(const Matcher *matcher, const RuleMatch *match);
/* False if the rule gives its new operation at `index` a constant that fails in 16 bits. */
bool rule_may_stay_relaxed(const RuleMatch *match, unsigned index);
/* The constant that may stand for `instruction`, or NULL. */
IrValue *rule_fold(Matcher *matcher, const IrValue *instruction);
IrFoldLevel rule_fold_level(const Matcher *matcher, unsigned flags);
