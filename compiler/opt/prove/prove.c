#include "opt/prove/prove.h"

#include <stdio.h>
#include <string.h>

/* Samples that meet a rule's assumptions, below which a test shows too little. */
enum { LEAST_SAMPLES = 1000 };

typedef struct {
    const VkrefitProveInfo *info;
    Arena rules, scratch;
} Prover;

typedef struct {
    VkrefitVerdict verdict;
    const char *detail;
} Outcome;

static Outcome unproved(Prover *prover, const RuleInstance *instance, const char *cause, int length)
{
    Text detail = {.arena = &prover->scratch};
    text_format(&detail, "%.*s (", length, cause);
    prove_describe_instance(&detail, instance);
    text_format(&detail, ")");
    return (Outcome){VKREFIT_UNPROVED, text_string(&detail)};
}

static bool starts_with_line(const char *output, const char *line)
{
    return strncmp(output, line, strlen(line)) == 0 && strcspn(output, "\r\n") == strlen(line);
}

static Outcome solve(Prover *prover, const RuleInstance *instance)
{
    const VkrefitProveInfo *info = prover->info;
    const char *output = NULL;
    if (prove_has_symmetries(instance))
        output = info->solve(info->user, prove_write_query(&prover->scratch, instance, true));
    if (!output || !starts_with_line(output, "unsat"))
        output = info->solve(info->user, prove_write_query(&prover->scratch, instance, false));
    if (output && starts_with_line(output, "unsat"))
        return (Outcome){VKREFIT_PROVED, NULL};
    if (output && starts_with_line(output, "sat")) {
        if (prove_drops_conditions(instance->rule))
            return unproved(prover, instance, "it depends on a condition that has no SMT meaning", -1);
        return (Outcome){VKREFIT_DISPROVED,
                         prove_describe_model(&prover->scratch, instance, output + strlen("sat\n"))};
    }
    if (!output)
        return unproved(prover, instance, "z3 ran out of time", -1);
    if (starts_with_line(output, "unknown") || starts_with_line(output, ""))
        return unproved(prover, instance, "z3 gave up", -1);
    return unproved(prover, instance, output, (int)strcspn(output, "\r\n"));
}

/* Larger instances would only run out of time too, but a few samples may yet show that the rule is false. */
static Outcome look_for_counterexample(Prover *prover, const RuleInstances *instances, uint32_t first,
                                       Outcome otherwise)
{
    uint32_t samples = 0;
    for (uint32_t i = first; i < instances->count && !prove_is_over_reals(instances->items[i].rule); i++) {
        const char *counterexample = prove_by_sampling(&prover->scratch, &instances->items[i], &samples);
        if (counterexample)
            return (Outcome){VKREFIT_DISPROVED, counterexample};
    }
    return otherwise;
}

static Outcome test_rest(Prover *prover, const RuleInstances *instances, uint32_t first)
{
    uint32_t total = 0;
    for (uint32_t i = first; i < instances->count; i++) {
        uint32_t samples = 0;
        const char *counterexample = prove_by_sampling(&prover->scratch, &instances->items[i], &samples);
        if (counterexample)
            return (Outcome){VKREFIT_DISPROVED, counterexample};
        if (samples < LEAST_SAMPLES)
            return unproved(prover, &instances->items[i], "too few samples meet its assumptions", -1);
        total += samples;
    }
    Text detail = {.arena = &prover->scratch};
    if (first)
        text_format(&detail, "proved up to %u bits; above, ", instances->items[first - 1].largest_size);
    text_format(&detail, "%s on %u samples",
                prove_is_over_reals(instances->items[0].rule) ? "checked numerically" : "tested", total);
    return (Outcome){VKREFIT_TESTED, text_string(&detail)};
}

/* The largest size at which the rule has to be proved. */
static unsigned find_proof_limit(const Prover *prover, const Rule *rule)
{
    for (const ProveException *exception = prove_exceptions; exception->rule; exception++) {
        if (!prover->info->rule_file_count && strcmp(exception->rule, rule->name) == 0)
            return exception->proved_up_to;
    }
    return 64;
}

static Outcome prove_rule(Prover *prover, const Rule *rule)
{
    unsigned limit = find_proof_limit(prover, rule);
    const char *inexpressible = prove_find_inexpressible(rule);
    if (inexpressible && limit) {
        Text detail = {.arena = &prover->scratch};
        text_format(&detail, "%s has no SMT meaning%s", inexpressible,
                    prove_is_over_reals(rule) ? " over the reals" : "");
        return (Outcome){VKREFIT_UNPROVED, text_string(&detail)};
    }
    RuleInstances instances = prove_list_instances(&prover->scratch, rule);
    if (!instances.count)
        return (Outcome){VKREFIT_UNPROVED,
                         "its sizes combine in too many ways, or in none; name them with @"};

    for (uint32_t i = 0; i < instances.count; i++) {
        if (instances.items[i].largest_size > limit)
            return test_rest(prover, &instances, i);
        Outcome outcome = solve(prover, &instances.items[i]);
        if (outcome.verdict == VKREFIT_UNPROVED)
            return look_for_counterexample(prover, &instances, i, outcome);
        if (outcome.verdict == VKREFIT_DISPROVED)
            return outcome;
    }
    return (Outcome){VKREFIT_PROVED, NULL};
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
