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
    bool is_watched; /* the optimizer's watcher hears of each match */
    IrFactsCache facts;
    /* By value: a guard failed that may pass once it has fewer uses. Leaves out values beyond its size. */
    Bitset has_too_many_uses;
};

/* What keeps a rule from firing, in the order of the checks. The comments say what `culprit` then is. */
typedef enum {
    RULE_NOT_MATCHED,
    RULE_WRONG_SIZE,
    RULE_FAILS_GUARD, /* the node, and the guard above its eight bits */
    RULE_WRONG_OPTION,
    RULE_FALSE_CONDITION,   /* its number */
    RULE_UNKNOWN_CONDITION, /* likewise */
    RULE_PINNED,
    RULE_WRONG_MODE, /* the modes that it does not claim */
    RULE_NOTHING_FREE,
    RULE_TESTS_FOR_SPECIAL_VALUE,
    RULE_LACKS_FREEDOMS, /* those */
    RULE_NOT_CONSTANT,   /* the node */
    RULE_NOT_IN_SPIRV,   /* likewise */
    RULE_REMOVES_BARRIER,
    RULE_MIXES_PRECISIONS,
    RULE_CHANGES_FFMA,
    RULE_COMPUTES_WITH_BITS,
    RULE_OVERTAKEN, /* the earlier rule's index */
    RULE_FIRES,
} RuleObstacle;

/* Trying a rule leaves no trace in the shader, not even an unused constant. */
typedef struct {
    const Rule *rule;
    /* By node. In the replacement, NULL stands for a constant or an instruction that is yet to be made. Below
     * a splat, the values are scalars. */
    IrValue *values[RULE_MAX_NODES];
    RuleType types[RULE_MAX_NODES];
    bool is_constant[RULE_MAX_NODES];                 /* of the replacement's nodes */
    uint64_t constants[RULE_MAX_NODES][IR_MAX_LANES]; /* of those that are */
    uint8_t flags, freedoms;                          /* for the new instructions */
    RuleObstacle obstacle;
    uint32_t culprit;
} RuleMatch;

static inline bool rule_hold_back(RuleMatch *match, RuleObstacle obstacle, uint32_t culprit)
{
    match->obstacle = obstacle;
    match->culprit = culprit;
    return false;
}

/* Whether a node of the replacement is a new instruction. */
static inline bool rule_builds(const RuleMatch *match, unsigned node)
{
    return !match->values[node] && !match->is_constant[node];
}

static inline unsigned rule_lanes(const RuleMatch *match)
{
    return match->values[match->rule->pattern]->type->lanes;
}

/* `knows_guards` makes it faster, but then it passes by a rule whose :const fails without a word. */
RuleIndex *rule_index_new(Arena *arena, const Rules *rules, bool knows_guards);
/* Finds the first rule that may fire on `instruction`. */
bool rule_index_find(const RuleIndex *index, Matcher *matcher, IrValue *instruction, RuleMatch *match);

/* Decides on a rule whose operations are those of the values, which are in the order of `rule->preorder`. */
bool rule_try(Matcher *matcher, const Rule *rule, IrValue *const *preorder, RuleMatch *match);
/* Whether the rule's conditions are known to hold (conditions.c). */
bool rule_meets_conditions(Matcher *matcher, RuleMatch *match);
/* An evaluation of an operation's node, but for the operands. */
IrEvaluation rule_evaluation(const Matcher *matcher, const RuleMatch *match, unsigned node);
/* Tells the watcher of the match's obstacle, in words (explain.c). */
void rule_report(const Matcher *matcher, const RuleMatch *match);

/* ---- The limits that the contracts set (limits.c) ---- */

/* Checks freedoms, float modes and pinning, and works out the match's flags and freedoms. */
bool rule_may_change(const Matcher *matcher, RuleMatch *match);
/* Whether the output can hold what the replacement adds. */
bool rule_may_build(const Matcher *matcher, RuleMatch *match);
/* False if the rule gives its new operation at `index` a constant that fails in 16 bits. */
bool rule_may_stay_relaxed(const RuleMatch *match, unsigned index);
/* The constant that may stand for `instruction`, or NULL. */
IrValue *rule_fold(Matcher *matcher, const IrValue *instruction);
IrFoldLevel rule_fold_level(const Matcher *matcher, unsigned flags);
