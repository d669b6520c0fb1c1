/* Says why a rule that matched did not fire. */
#include "opt/rules/match.h"

static const char *describe_guard(Arena *arena, const RuleNode *node, RuleGuard guard)
{
    const char *name =
        node->form == RULE_VARIABLE ? node->name : arena_format(arena, "its %s", ir_op_name(node->op));
    switch (guard) {
    case RULE_GUARD_ONCE: return arena_format(arena, "%s has other uses (:once)", name);
    case RULE_GUARD_CONST: return arena_format(arena, "%s is not a constant (:const)", name);
    case RULE_GUARD_VARYING: return arena_format(arena, "%s is a constant (:varying)", name);
    default: return arena_format(arena, "only fsat uses %s (:unsaturated)", name);
    }
}

static const char *describe_unwritable(Arena *arena, const RuleMatch *match, unsigned index)
{
    const RuleNode *node = &match->rule->nodes[index];
    return arena_format(arena, "this module's SPIR-V cannot have %s of %u bits%s",
                        rule_builds(match, index) ? ir_op_name(node->op) : "a constant",
                        match->types[index].size, rule_lanes(match) > 1 ? " on a vector" : "");
}

static const char *describe(Arena *arena, const Optimizer *optimizer, const RuleMatch *match)
{
    const Rule *rule = match->rule;
    uint32_t culprit = match->culprit;
    switch (match->obstacle) {
    case RULE_WRONG_SIZE: return "the values have sizes or types that it does not allow";
    case RULE_FAILS_GUARD: return describe_guard(arena, &rule->nodes[culprit & 0xff], culprit >> 8);
    case RULE_WRONG_OPTION:
        return arena_format(arena, "the option %s is %s", rule_option_name(culprit),
                            optimizer->options >> culprit & 1 ? "set" : "not set");
    case RULE_FALSE_CONDITION:
        return arena_format(arena, "its condition %s is false", rule->condition_texts[culprit]);
    case RULE_UNKNOWN_CONDITION:
        return arena_format(arena, "its condition %s is not known to hold", rule->condition_texts[culprit]);
    case RULE_PINNED:
        return "the arithmetic is pinned: it feeds Position, an Invariant output or a NoContraction "
               "operation";
    case RULE_WRONG_MODE:
        return culprit & IR_FLOAT_FLUSH_DENORMALS
                   ? "the module flushes denormals, and the rule lacks `also ftz`"
                   : "the module rounds toward zero, and the rule lacks `also rtz`";
    case RULE_NOTHING_FREE:
        return arena_format(
            arena, "it needs %s, which takes --math fast and a stage that no later Position can depend on",
            rule_freedom_names(arena, rule->needs));
    case RULE_TESTS_FOR_SPECIAL_VALUE:
        return "it needs nnan or ninf, and the shader is testing for a NaN or an infinity";
    case RULE_LACKS_FREEDOMS:
        return arena_format(arena, "it needs %s, which the module does not allow there",
                            rule_freedom_names(arena, culprit));
    case RULE_NOT_CONSTANT:
        return arena_format(arena, "its %s does not give a constant", ir_op_name(rule->nodes[culprit].op));
    case RULE_NOT_IN_SPIRV: return describe_unwritable(arena, match, culprit);
    case RULE_REMOVES_BARRIER: return "it would let a driver contract across an operation that forbids it";
    case RULE_MIXES_PRECISIONS: return "the instructions differ in RelaxedPrecision";
    case RULE_CHANGES_FFMA: return "it would create or split an Fma";
    case RULE_COMPUTES_WITH_BITS:
        return "it would do float arithmetic on bits that the shader only moves, and a device may flush them";
    case RULE_OVERTAKEN:
        return arena_format(arena, "the rule %s came first", rules_name(optimizer->rules, culprit));
    default: return NULL;
    }
}

void rule_report(const Matcher *matcher, const RuleMatch *match)
{
    if (match->obstacle == RULE_NOT_MATCHED)
        return;
    const VkrefitRuleWatcher *watcher = &matcher->optimizer->watcher;
    VkrefitRuleMatch report = {match->rule->index, matcher->is_machine_code, match->obstacle,
                               describe(matcher->shader->scratch, matcher->optimizer, match)};
    watcher->hear(watcher->user, &report);
}
