/* What helps the author of a rule beyond its verdict. All of it comes from quick tests. */
#include "opt/prove/decide.h"
#include "opt/prove/tester.h"

#include <string.h>

static bool seems_true(Arena *arena, const RuleInstance *instance, const Sample *counterexample)
{
    Readings readings = prove_list_readings(arena, instance);
    for (uint32_t i = 0; i < readings.formulas.count; i++) {
        Tester *tester = tester_new(arena, readings.formulas.items[i]);
        if (tester_try(tester, counterexample) != SAMPLE_DIFFERS &&
            !tester_refutes(tester, 4 * PROVE_QUICK_ROUNDS) &&
            tester->counts[SAMPLE_AGREES] > PROVE_QUICK_ROUNDS / 4)
            return true;
    }
    return false;
}

unsigned prove_find_lacking_freedoms(Arena *arena, const RuleInstance *instance, const Sample *counterexample)
{
    Rule rule = *instance->rule;
    RuleInstance freer = *instance;
    freer.rule = &rule;
    rule.needs = IR_FREEDOM_ALL;
    if (!rule.has_float_arithmetic || !seems_true(arena, &freer, counterexample))
        return 0;
    static const IrFreedom boldest_first[] = {IR_FREEDOM_REASSOC, IR_FREEDOM_CONTRACT, IR_FREEDOM_RECIP,
                                              IR_FREEDOM_NINF,    IR_FREEDOM_NNAN,     IR_FREEDOM_NSZ};
    for (size_t i = 0; i < ARRAY_SIZE(boldest_first); i++) {
        unsigned freedom = boldest_first[i];
        rule.needs &= ~freedom | instance->rule->needs;
        if (!(rule.needs & freedom) && !seems_true(arena, &freer, counterexample))
            rule.needs |= freedom;
    }
    return rule.needs & ~instance->rule->needs;
}

static const char *find_difference(Arena *arena, const RuleInstance *instance, unsigned reading,
                                   const char *lead)
{
    Tester *tester = tester_new(arena, prove_build_formula(arena, instance, reading));
    if (!tester_refutes(tester, PROVE_QUICK_ROUNDS))
        return NULL;
    return arena_format(arena, "%s %s", lead, prove_describe_difference(arena, tester));
}

const char *prove_find_caveat(Arena *arena, const Formula *formula)
{
    const Rule *rule = formula->instance->rule;
    if (formula->reading & READ_REGROUPED)
        return find_difference(arena, formula->instance, READ_REALS,
                               "reassoc allows this regrouping, though it changes a special value");
    if (rule->needs || rule->modes & IR_FLOAT_FLUSH_DENORMALS || !rule->has_float_arithmetic)
        return NULL;
    RuleInstance flushing = *formula->instance;
    memset(flushing.modes, IR_FLOAT_FLUSH_DENORMALS, sizeof flushing.modes);
    return find_difference(arena, &flushing, READ_MAY_FLUSH,
                           "it relies on denormals, which a device may flush unasked;");
}
