/* Weighs what z3 and the tester find. */
#pragma once

#include "opt/prove/formula.h"

/* For one rule. */
typedef struct {
    const VkrefitProveInfo *info;
    Arena *arena;
    /* Why z3 is not asked for proofs any more, or NULL. What it fails at, it fails at in more bits too. */
    const char *undecided;
    bool is_slow;     /* z3 has failed to find a sample, and is not asked for another */
    uint64_t samples; /* that agree, in the instances that are tested */
} Decider;

typedef struct {
    VkrefitVerdict verdict;
    const char *detail;
    const Formula *formula; /* that the verdict is about */
    const Sample *counterexample;
} Outcome;

/* VKREFIT_PROVED if the rule claims something of some values in one of its instances. */
Outcome decide_applicability(Decider *decider, const RuleInstances *instances);
Outcome decide_instance(Decider *decider, const RuleInstance *instance);

/* ---- Advice (advice.c) ---- */

/* The fewest further freedoms with which neither the counterexample nor a quick test refutes the instance. */
unsigned prove_find_lacking_freedoms(Arena *arena, const RuleInstance *instance,
                                     const Sample *counterexample);
/* What the user should know of a formula that holds, or NULL. */
const char *prove_find_caveat(Arena *arena, const Formula *formula);

enum { PROVE_QUICK_ROUNDS = 1500 };
