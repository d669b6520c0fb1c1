/* Tests a rule on values, with the folder's arithmetic. */
#include "ir/float_bits.h"
#include "opt/prove/prove.h"

#include <math.h>

enum { SAMPLES = 100000 };
static const double tolerance = 1e-9;

typedef struct {
    RuleInstance instance;
    uint64_t state;
    uint64_t values[RULE_MAX_NODES];
    bool is_defined[RULE_MAX_NODES];
    bool met_choice; /* a device may give the pattern another value than the folder did */
} Sampler;

/* SplitMix64. */
static uint64_t random_bits(Sampler *sampler)
{
    uint64_t bits = sampler->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Of any length, and often near a power of two or its negation. */
static uint64_t random_integer(Sampler *sampler, unsigned size)
{
    uint64_t bits = random_bits(sampler), shape = random_bits(sampler);
    unsigned length = shape % (size + 1);
    switch (shape >> 32 & 3) {
    case 0: bits = ir_mask(length) + bits % 5 - 1; break;
    case 1: break;
    default: bits &= ir_mask(length); break;
    }
    return (shape >> 40 & 3 ? bits : -bits) & ir_mask(size);
}

static uint64_t random_float(Sampler *sampler, unsigned size)
{
    static const double edges[] = {0, 1, 2, 0.5, 3, INFINITY, NAN};
    uint64_t bits = random_bits(sampler), shape = random_bits(sampler);
    uint64_t sign = (shape & 1) << (size - 1);
    double moderate = ldexp((double)(bits >> 11), -50);
    if (prove_is_over_reals(sampler->instance.rule))
        return sign | ir_float_to_bits(moderate, size);
    switch (shape >> 1 & 3) {
    case 0: return sign | ir_float_to_bits(edges[bits % ARRAY_SIZE(edges)], size);
    case 1: return sign | ir_float_to_bits(moderate, size);
    default: return sign | random_integer(sampler, size - 1);
    }
}

static double float_value(const Sampler *sampler, unsigned node)
{
    return ir_float_from_bits(sampler->values[node], sampler->instance.types[node].size);
}

static bool meets_choice(const Sampler *sampler, const RuleNode *node)
{
    unsigned first = node->operands[0];
    switch (node->op) {
    case IR_FMIN:
    case IR_FMAX: return isnan(float_value(sampler, first)) || isnan(float_value(sampler, node->operands[1]));
    case IR_FLOAT_BITS: return isnan(float_value(sampler, first));
    case IR_FSIGN:
        return !ir_float_flush(sampler->values[first] & ir_mask(sampler->instance.types[first].size - 1),
                               sampler->instance.types[first].size);
    default: return false;
    }
}

static void evaluate_operation(Sampler *sampler, unsigned index)
{
    const RuleNode *node = &sampler->instance.rule->nodes[index];
    const uint8_t *operands = node->operands;
    IrEvaluation evaluation = prove_evaluation(&sampler->instance, index);
    bool is_defined = true, is_masked = false;
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        uint64_t value = evaluation.operands[i] = sampler->values[operands[i]];
        bool is_passed_by = node->op == IR_BCSEL && i == (evaluation.operands[0] ? 2 : 1);
        is_defined &= sampler->is_defined[operands[i]] || is_passed_by;
        is_masked |=
            sampler->is_defined[operands[i]] && ((node->op == IR_IAND && value == 0) ||
                                                 (node->op == IR_IOR && value == ir_mask(evaluation.size)));
    }
    sampler->is_defined[index] =
        ir_evaluate(&evaluation, &sampler->values[index]) && (is_defined || is_masked);
    sampler->met_choice |= meets_choice(sampler, node);
}

static void draw(Sampler *sampler)
{
    const Rule *rule = sampler->instance.rule;
    sampler->met_choice = false;
    for (unsigned i = 0; i < rule->node_count; i++) {
        const RuleNode *node = &rule->nodes[i];
        RuleType type = sampler->instance.types[i];
        sampler->is_defined[i] = true;
        if (node->form == RULE_OPERATION)
            evaluate_operation(sampler, i);
        else if (node->form != RULE_VARIABLE)
            sampler->values[i] = rule_node_bits(rule, sampler->instance.types, i);
        else if (node->first_equal < i)
            sampler->values[i] = sampler->values[node->first_equal];
        else
            sampler->values[i] =
                (type.kind == IR_TYPE_FLOAT ? random_float : random_integer)(sampler, type.size);
    }
}

static bool meets_assumptions(const Sampler *sampler)
{
    const Rule *rule = sampler->instance.rule;
    for (unsigned i = 0; i < rule->condition_count; i++) {
        if (!sampler->is_defined[rule->conditions[i]] || !sampler->values[rule->conditions[i]])
            return false;
    }
    unsigned needs = prove_is_over_reals(rule) ? IR_FREEDOM_ALL : rule->needs;
    for (unsigned i = 0; i <= rule->pattern; i++) {
        double value = sampler->instance.types[i].kind == IR_TYPE_FLOAT ? float_value(sampler, i) : 0;
        if (((isnan(value) && needs & IR_FREEDOM_NNAN) || (isinf(value) && needs & IR_FREEDOM_NINF)) &&
            prove_is_under_freedoms(&sampler->instance, i))
            return false;
    }
    return sampler->is_defined[rule->pattern] && !sampler->met_choice;
}

static bool sides_agree(const Sampler *sampler)
{
    const Rule *rule = sampler->instance.rule;
    if (!sampler->is_defined[rule->replacement])
        return false;
    if (sampler->values[rule->pattern] == sampler->values[rule->replacement])
        return true;
    if (sampler->instance.types[rule->pattern].kind != IR_TYPE_FLOAT)
        return false;
    double before = float_value(sampler, rule->pattern), after = float_value(sampler, rule->replacement);
    if (prove_is_over_reals(rule))
        return fabs(before - after) <= tolerance * MAX(1, fabs(before));
    return (isnan(before) && isnan(after)) || (before == after && rule->needs & IR_FREEDOM_NSZ);
}

const char *prove_by_sampling(Arena *arena, const RuleInstance *instance, uint32_t *count)
{
    Sampler sampler = {.instance = *instance};
    const Rule *rule = instance->rule;
    for (unsigned i = 0; i < rule->node_count && prove_is_over_reals(rule); i++) {
        if (instance->types[i].kind == IR_TYPE_FLOAT)
            sampler.instance.types[i].size = 64;
    }
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        draw(&sampler);
        if (!meets_assumptions(&sampler))
            continue;
        if (!sides_agree(&sampler))
            return prove_describe_values(arena, &sampler.instance, sampler.values,
                                         sampler.is_defined[rule->replacement]);
        ++*count;
    }
    return NULL;
}
