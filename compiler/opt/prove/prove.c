/* From a rule's instances to its verdict. */
#include "opt/prove/decide.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const VkrefitProveInfo *info;
    Arena rules, scratch;
} Prover;

/* Guards and options take no part in a proof, but may exclude each other. */
static const char *find_contradiction(const Rule *rule, const RuleInstances *instances)
{
    enum { OPPOSITES = RULE_GUARD_CONST | RULE_GUARD_VARYING };
    uint8_t guards[RULE_MAX_NODES] = {0};
    for (unsigned i = 0; i <= rule->pattern; i++) {
        uint8_t *all = &guards[rule->nodes[i].first_equal];
        *all |= rule->nodes[i].guards;
        if ((*all & OPPOSITES) == OPPOSITES)
            return "no value is both const and varying";
    }
    for (uint32_t i = 0; i < instances->count; i++) {
        unsigned size = instances->items[i].types[rule->sizing].size / 32;
        if (!(rule->if_set[size] & rule->if_clear[size]))
            return NULL;
    }
    return instances->count ? "it wants an option both set and clear" : "its pattern fits no sizes";
}

/* NULL for the user's rules. */
static const ProveException *find_exception(const Prover *prover, const Rule *rule)
{
    for (const ProveException *exception = prove_exceptions; exception->rule; exception++) {
        if (!prover->info->rule_file_count && strcmp(exception->rule, rule->name) == 0)
            return exception;
    }
    return NULL;
}

static Outcome add_advice(Arena *arena, Outcome outcome)
{
    unsigned lacking = prove_find_lacking_freedoms(arena, outcome.formula->instance, outcome.counterexample);
    if (lacking)
        outcome.detail = arena_format(arena, "%s; it may lack `needs %s`", outcome.detail,
                                      rule_freedom_names(arena, lacking));
    return outcome;
}

static Outcome decide_instances(Decider *decider, const RuleInstances *instances,
                                const ProveException *exception)
{
    Arena *arena = decider->arena;
    const char *caveat = NULL;
    Outcome unproved = {0};
    unsigned first_tested_size = 0;
    for (uint32_t i = 0; i < instances->count; i++) {
        const RuleInstance *instance = &instances->items[i];
        if (exception && instance->largest_size > exception->proved_up_to && !decider->undecided)
            decider->undecided = "z3 cannot decide it";
        Outcome outcome = decide_instance(decider, instance);
        if (outcome.verdict == VKREFIT_DISPROVED)
            return add_advice(arena, outcome);
        /* A later instance may still be refuted. */
        if (outcome.verdict == VKREFIT_UNPROVED && !unproved.detail) {
            unproved = outcome;
            decider->undecided = outcome.detail;
        }
        if (outcome.verdict == VKREFIT_TESTED && !first_tested_size)
            first_tested_size = instance->largest_size;
        if (i == 0)
            caveat = prove_find_caveat(arena, outcome.formula);
    }
    if (unproved.detail)
        return unproved;
    if (!first_tested_size)
        return (Outcome){.verdict = VKREFIT_PROVED, .detail = caveat};

    Text detail = {.arena = arena};
    text_format(&detail, "%" PRIu64 " samples agree; %s", decider->samples, decider->undecided);
    if (first_tested_size > instances->items[0].largest_size)
        text_format(&detail, " from %u bits on", first_tested_size);
    text_format(&detail, "%s%s", caveat ? "; " : "", caveat ? caveat : "");
    return (Outcome){.verdict = VKREFIT_TESTED, .detail = text_string(&detail)};
}

static Outcome prove_rule(Prover *prover, const Rule *rule)
{
    RuleInstances instances = prove_list_instances(&prover->scratch, rule);
    if (instances.are_too_many)
        return (Outcome){.verdict = VKREFIT_UNPROVED,
                         .detail = "its sizes combine in too many ways; name them with @"};
    const char *contradiction = find_contradiction(rule, &instances);
    if (contradiction)
        return (Outcome){.verdict = VKREFIT_INAPPLICABLE, .detail = contradiction};

    Decider decider = {.info = prover->info, .arena = &prover->scratch};
    Outcome outcome = decide_applicability(&decider, &instances);
    if (outcome.verdict != VKREFIT_PROVED)
        return outcome;
    const ProveException *exception = find_exception(prover, rule);
    outcome = decide_instances(&decider, &instances, exception);
    /* The manual says which built-in rules are only tested. */
    if (outcome.verdict == VKREFIT_TESTED && !prover->info->rule_file_count && !exception)
        return (Outcome){.verdict = VKREFIT_UNPROVED,
                         .detail = arena_format(&prover->scratch, "%s, but exceptions.c does not list it",
                                                outcome.detail)};
    return outcome;
}

static void prove_all(void *argument)
{
    Prover *prover = argument;
    const VkrefitProveInfo *info = prover->info;
    Rules rules = info->rule_file_count
                      ? rules_parse_files(&prover->rules, info->rule_files, info->rule_file_count)
                      : rules_parse_files(&prover->rules, rules_built_in_files, rules_built_in_file_count);
    for (uint32_t i = 0; i < rules.count; i++) {
        const Rule *rule = rules.items[i];
        if (info->select && !info->select(info->user, rule->name))
            continue;
        Outcome outcome = prove_rule(prover, rule);
        info->report(info->user,
                     &(VkrefitProof){rule->name, rule->file, rule->line, outcome.verdict, outcome.detail});
        arena_reset(&prover->scratch);
    }
}

bool vkrefit_prove(const VkrefitProveInfo *info, VkrefitError *error)
{
    Failure failure = {0};
    Prover prover = {info, {.failure = &failure}, {.failure = &failure}};
    bool succeeded = failure_guard(&failure, prove_all, &prover);
    if (!succeeded)
        snprintf(error->message, sizeof error->message, "%s", failure.reason);
    arena_free(&prover.rules);
    arena_free(&prover.scratch);
    return succeeded;
}
