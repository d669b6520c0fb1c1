#include "opt/prove/decide.h"

#include "opt/prove/query.h"
#include "opt/prove/tester.h"

#include <string.h>

enum {
    HARD_ROUNDS = 150000,
    HARD_ROUNDS_IN_MODES = 15000, /* the instance without them has had the full number */
    NEARBY_ROUNDS = 3000,
    LEAST_SAMPLES = 1000, /* that agree, below which a test shows too little */
};

typedef ARRAY(const Sample *) Samples;

static Outcome outcome_at(const Decider *decider, const Formula *formula, VkrefitVerdict verdict,
                          const char *cause)
{
    Text detail = {.arena = decider->arena};
    text_format(&detail, "%s (", cause);
    prove_describe_instance(&detail, formula->instance);
    text_format(&detail, ")");
    return (Outcome){.verdict = verdict, .detail = text_string(&detail), .formula = formula};
}

static Outcome refuted(const Decider *decider, const Tester *tester)
{
    return (Outcome){VKREFIT_DISPROVED, prove_describe_difference(decider->arena, tester), tester->formula,
                     &tester->sample};
}

/* ---- Asking z3 ---- */

typedef struct {
    enum { NOTHING_EXISTS, FOUND, NOT_ASKED, UNDECIDED, BROKEN } kind;
    const char *cause; /* of the last two */
    const Sample *sample;
} Answer;

static Answer ask(Decider *decider, const Formula *formula, Goal goal)
{
    const char *script = prove_write_query(decider->arena, formula, goal);
    if (!script)
        return (Answer){.kind = NOT_ASKED};
    const char *output = decider->info->solve(decider->info->user, script);
    const char *line = output ? arena_string(decider->arena, output, strcspn(output, "\r\n")) : NULL;
    if (!line || strcmp(line, "unknown") == 0 || strstr(line, "out of memory")) {
        decider->is_slow |= goal.term != NULL;
        return (Answer){.kind = UNDECIDED, .cause = line ? "z3 gave up" : "z3 ran out of time"};
    }
    if (strcmp(line, "unsat") == 0)
        return (Answer){.kind = NOTHING_EXISTS};
    if (strcmp(line, "sat") != 0)
        return (Answer){.kind = BROKEN, .cause = *line ? line : "z3 gave no answer"};
    const char *values = output + strcspn(output, "\n");
    Sample sample = prove_read_model(formula, values + (*values != '\0'));
    return (Answer){FOUND, .sample = arena_copy(decider->arena, &sample, 1, sizeof sample)};
}

/* ---- Whether a rule can apply ---- */

static bool found_claim(const Tester *tester)
{
    return tester->counts[SAMPLE_AGREES] || tester->counts[SAMPLE_DIFFERS];
}

static bool finds_claim(Tester *tester, uint32_t rounds)
{
    enum { BATCH = 50 };
    for (uint32_t round = 0; round < rounds && !found_claim(tester); round += BATCH)
        tester_refutes(tester, BATCH);
    return found_claim(tester);
}

Outcome decide_applicability(Decider *decider, const RuleInstances *instances)
{
    Outcome outcome = {.verdict = VKREFIT_INAPPLICABLE};
    bool meets_conditions = false, is_sure = true;
    for (uint32_t i = 0; i < instances->count; i++) {
        const Formula *formula = prove_build_formula(decider->arena, &instances->items[i], 0);
        Tester *tester = tester_new(decider->arena, formula);
        if (finds_claim(tester, PROVE_QUICK_ROUNDS))
            return (Outcome){.verdict = VKREFIT_PROVED};
        Answer answer = {.kind = NOT_ASKED};
        if (outcome.verdict != VKREFIT_UNPROVED)
            answer = ask(decider, formula, (Goal){formula->promise, true, OPEN_NOTHING});
        if (answer.kind == FOUND)
            tester_try(tester, answer.sample);
        if (answer.kind != NOTHING_EXISTS && finds_claim(tester, HARD_ROUNDS))
            return (Outcome){.verdict = VKREFIT_PROVED};
        if (answer.cause)
            outcome = outcome_at(
                decider, formula, VKREFIT_UNPROVED,
                arena_format(decider->arena, "no sample meets its assumptions, and %s", answer.cause));
        is_sure &= answer.kind == NOTHING_EXISTS;
        meets_conditions |= tester->counts[SAMPLE_CLAIMS_NOTHING];
    }
    if (outcome.verdict == VKREFIT_UNPROVED)
        return outcome;
    if (meets_conditions)
        outcome.detail =
            "wherever it would fire, the pattern is undefined, or has a NaN or infinity that the "
            "rule's `needs` excludes";
    else
        outcome.detail =
            is_sure ? "its condition can never hold" : "its condition holds for no value that was tried";
    return outcome;
}

/* ---- One formula ---- */

static bool has_slack(const Formula *formula)
{
    for (uint32_t i = 0; i < formula->terms.list.count; i++) {
        if (formula->terms.list.items[i]->slack > 0)
            return true;
    }
    return false;
}

/* VKREFIT_TESTED if it is still to be tested; the detail then says why. */
static Outcome weigh_model(const Decider *decider, Tester *tester, const Sample *model)
{
    const Formula *formula = tester->formula;
    Judgement judgement = tester_try(tester, model);
    if (tester_refutes_near(tester, model, NEARBY_ROUNDS))
        return refuted(decider, tester);
    const char *inexpressible = prove_find_inexpressible(formula);
    if (inexpressible)
        return (Outcome){.verdict = VKREFIT_TESTED,
                         .detail = arena_format(decider->arena, "z3 cannot decide %s", inexpressible)};
    if (!(formula->reading & READ_REALS))
        return outcome_at(decider, formula, VKREFIT_UNPROVED, "z3's counterexample does not compute as one");
    if (judgement == SAMPLE_AGREES && has_slack(formula))
        return (Outcome){.verdict = VKREFIT_TESTED,
                         .detail = "its constants fit only to within their rounding"};
    const char *place = prove_describe_sample(decider->arena, formula, model);
    return (Outcome){VKREFIT_DISPROVED,
                     arena_format(decider->arena,
                                  "%s: the sides differ there, or within the rounding of these values",
                                  place),
                     formula, model};
}

/* As weigh_model(). */
static Outcome solve(Decider *decider, Tester *tester)
{
    const Formula *formula = tester->formula;
    if (formula->patterns.items[0] == formula->replacement)
        return (Outcome){.verdict = VKREFIT_PROVED, .formula = formula};
    if (decider->undecided)
        return (Outcome){.verdict = VKREFIT_TESTED, .detail = decider->undecided};
    Answer answer = {.kind = NOT_ASKED};
    for (Opening opening = 0; opening <= OPEN_NOTHING && (answer.kind == NOT_ASKED || answer.kind == FOUND);
         opening++)
        answer = ask(decider, formula, (Goal){.opening = opening});
    switch (answer.kind) {
    case NOTHING_EXISTS: return (Outcome){.verdict = VKREFIT_PROVED, .formula = formula};
    case FOUND: return weigh_model(decider, tester, answer.sample);
    case UNDECIDED: return (Outcome){.verdict = VKREFIT_TESTED, .detail = answer.cause};
    default: return outcome_at(decider, formula, VKREFIT_UNPROVED, answer.cause);
    }
}

/* A flaw may hide behind a comparison that random values never turn. z3 is asked for values that do. */
static bool refutes_in_corners(Decider *decider, Tester *tester)
{
    const RuleInstance *instance = tester->formula->instance;
    const Rule *rule = instance->rule;
    const Formula *floats = prove_build_formula(decider->arena, instance, 0);
    if (tester->counts[SAMPLE_AGREES] < LEAST_SAMPLES && !decider->is_slow) {
        Answer answer = ask(decider, floats, (Goal){floats->promise, true, OPEN_NOTHING});
        if (answer.sample && tester_refutes_near(tester, answer.sample, HARD_ROUNDS_IN_MODES))
            return true;
    }
    for (unsigned i = 0; i <= rule->replacement && !decider->is_slow; i++) {
        bool is_comparison =
            rule->nodes[i].form == RULE_OPERATION && ir_op_table[rule->nodes[i].op].result == 'b';
        if (!is_comparison || (tester->outcomes[i] != 1 && tester->outcomes[i] != 2))
            continue;
        Answer answer =
            ask(decider, floats, (Goal){floats->nodes[i], tester->outcomes[i] == 1, OPEN_NOTHING});
        if (answer.sample && tester_refutes_near(tester, answer.sample, NEARBY_ROUNDS))
            return true;
    }
    return false;
}

/* `suspects` have refuted other readings. */
static Outcome test(Decider *decider, Tester *tester, const Samples *suspects)
{
    const Formula *formula = tester->formula;
    const uint8_t *modes = formula->instance->modes;
    bool has_modes = modes[0] || modes[1] || modes[2];
    for (uint32_t i = 0; i < suspects->count; i++) {
        if (tester_refutes_near(tester, suspects->items[i], NEARBY_ROUNDS))
            return refuted(decider, tester);
    }
    if (tester_refutes(tester, has_modes ? HARD_ROUNDS_IN_MODES : HARD_ROUNDS) ||
        (!has_modes && tester_refutes_exhaustively(tester)) || refutes_in_corners(decider, tester))
        return refuted(decider, tester);

    /* Other sizes or modes may be all that the rule applies to. */
    uint32_t count = tester->counts[SAMPLE_AGREES];
    if (count < LEAST_SAMPLES &&
        (count || decider->is_slow ||
         ask(decider, formula, (Goal){formula->promise, true, OPEN_NOTHING}).kind != NOTHING_EXISTS))
        return outcome_at(decider, formula, VKREFIT_UNPROVED, "too few samples meet its assumptions");
    decider->samples += count;
    return (Outcome){.verdict = VKREFIT_TESTED, .formula = formula};
}

/* ---- One instance ---- */

/* A reading that is undecided outweighs those that are refuted. Else the freest counts. */
static void keep_failure(Arena *arena, Outcome *kept, Samples *suspects, Outcome failure)
{
    if (failure.counterexample)
        array_push(arena, suspects, failure.counterexample);
    bool is_freer = failure.formula->reading & READ_REALS && failure.verdict == kept->verdict;
    if (!kept->detail || is_freer ||
        (failure.verdict == VKREFIT_UNPROVED && kept->verdict == VKREFIT_DISPROVED))
        *kept = failure;
}

Outcome decide_instance(Decider *decider, const RuleInstance *instance)
{
    Arena *arena = decider->arena;
    Readings readings = prove_list_readings(arena, instance);
    ARRAY(Tester *) to_test = {0};
    Samples suspects = {0};
    Outcome failure = {0};
    const char *undecided = NULL;
    for (uint32_t i = 0; i < readings.formulas.count; i++) {
        Tester *tester = tester_new(arena, readings.formulas.items[i]);
        Outcome outcome =
            tester_refutes(tester, PROVE_QUICK_ROUNDS) ? refuted(decider, tester) : solve(decider, tester);
        if (outcome.verdict == VKREFIT_PROVED)
            return outcome;
        if (outcome.verdict != VKREFIT_TESTED) {
            keep_failure(arena, &failure, &suspects, outcome);
            continue;
        }
        undecided = undecided ? undecided : outcome.detail;
        array_push(arena, &to_test, tester);
    }

    for (uint32_t i = 0; i < to_test.count; i++) {
        Outcome outcome = test(decider, to_test.items[i], &suspects);
        if (outcome.verdict == VKREFIT_TESTED) {
            decider->undecided = undecided;
            return outcome;
        }
        keep_failure(arena, &failure, &suspects, outcome);
    }
    if (readings.bar && failure.verdict == VKREFIT_DISPROVED)
        failure.detail = arena_format(arena, "%s; %s", failure.detail, readings.bar);
    return failure;
}
