#include "opt/prove/prove.h"

#include <string.h>

enum {
    MOST_INSTANCES = 1024,
    /* A pattern of many conversions may have countless ways to go wrong at its last node. */
    MOST_STEPS = 1000000,
};

typedef struct {
    Arena *arena;
    RuleInstance current;
    RuleInstances found;
    uint32_t steps, most_wanted;
} Listing;

static unsigned mode_of(const RuleInstance *instance, RuleType type)
{
    return type.kind == IR_TYPE_FLOAT ? instance->modes[type.size / 32] : 0;
}

IrEvaluation prove_evaluation(const RuleInstance *instance, unsigned node)
{
    const RuleNode *operation = &instance->rule->nodes[node];
    RuleType result = instance->types[node];
    RuleType sizing = instance->types[operation->operands[ir_op_sizing_operand(operation->op)]];
    /* A conversion to the same type is never built, so it flushes nothing: it copies bits. */
    if (ir_op_is_conversion(operation->op) && result.kind == sizing.kind && result.size == sizing.size)
        return (IrEvaluation){operation->op, sizing.size, result.size, 0, 0, {0}};
    return (IrEvaluation){
        operation->op, sizing.size, result.size, mode_of(instance, sizing), mode_of(instance, result), {0}};
}

bool prove_is_under_freedoms(const RuleInstance *instance, unsigned node)
{
    const Rule *rule = instance->rule;
    bool has_float_operation = false, is_touched = false;
    for (unsigned i = 0; i <= rule->pattern; i++) {
        const RuleNode *user = &rule->nodes[i];
        if (user->form != RULE_OPERATION || !ir_op_is_float(user->op))
            continue;
        has_float_operation = true;
        is_touched |= i == node || memchr(user->operands, (int)node, ir_op_operand_count(user->op));
    }
    return instance->types[node].kind == IR_TYPE_FLOAT && (is_touched || !has_float_operation);
}

/* The modes that can change what the rule does with floats of one size. */
static unsigned modes_that_matter(const RuleInstance *instance, unsigned size)
{
    const Rule *rule = instance->rule;
    unsigned modes = 0;
    for (unsigned i = 0; i < rule->node_count; i++) {
        const RuleNode *node = &rule->nodes[i];
        if (instance->types[i].kind != IR_TYPE_FLOAT || instance->types[i].size != size)
            continue;
        modes |= IR_FLOAT_FLUSH_DENORMALS;
        const char *meaning = node->form == RULE_OPERATION ? ir_op_table[node->op].smt : NULL;
        if (meaning && strstr(meaning, " rm "))
            modes |= IR_FLOAT_ROUND_TO_ZERO;
    }
    return rule->has_float_arithmetic && !prove_is_over_reals(rule) ? modes & rule->modes : 0;
}

static void choose_modes(Listing *listing, unsigned size)
{
    if (size > 64) {
        array_push(listing->arena, &listing->found, listing->current);
        return;
    }
    unsigned possible = modes_that_matter(&listing->current, size);
    for (unsigned modes = 0; modes <= possible; modes++) {
        listing->current.modes[size / 32] = modes;
        if (!(modes & ~possible))
            choose_modes(listing, size * 2);
    }
}

static unsigned find_largest_size(const RuleInstance *instance)
{
    const Rule *rule = instance->rule;
    unsigned largest = instance->types[rule->sizing].size;
    for (unsigned i = 0; i <= rule->pattern; i++) {
        if (__builtin_popcount(rule->nodes[i].sizes) > 1)
            largest = MAX(largest, instance->types[i].size);
    }
    return largest;
}

static bool may_have_type(const RuleInstance *instance, unsigned index, RuleType type)
{
    const RuleNode *node = &instance->rule->nodes[index];
    if (!(node->kinds >> type.kind & 1) || !(node->sizes & type.size) ||
        (type.kind == IR_TYPE_BOOL) != (type.size == 1) || (type.kind == IR_TYPE_FLOAT && type.size < 16))
        return false;
    if ((node->kind_leader < index && instance->types[node->kind_leader].kind != type.kind) ||
        (node->size_leader < index && instance->types[node->size_leader].size != type.size))
        return false;
    /* No instruction converts a type to itself. */
    RuleType source = instance->types[node->operands[0]];
    return node->form != RULE_OPERATION || !ir_op_is_conversion(node->op) || source.kind != type.kind ||
           source.size != type.size;
}

/* Real numbers have no size, so a rule that has nothing else needs one instance. */
static bool sizes_matter(const Rule *rule)
{
    for (unsigned i = 0; i < rule->node_count; i++) {
        if (rule->nodes[i].kinds & RULE_KIND_INT)
            return true;
    }
    return !prove_is_over_reals(rule);
}

static void choose_types(Listing *listing, unsigned index)
{
    RuleInstance *instance = &listing->current;
    if (++listing->steps > MOST_STEPS || listing->found.count > listing->most_wanted)
        return;
    if (index > instance->rule->pattern) {
        rule_complete_types(instance->rule, instance->types);
        instance->largest_size = find_largest_size(instance);
        choose_modes(listing, 16);
        return;
    }
    for (unsigned size = 1; size <= 64; size *= 2) {
        for (IrTypeKind kind = IR_TYPE_BOOL; kind <= IR_TYPE_FLOAT; kind++) {
            instance->types[index] = (RuleType){kind, size};
            if (may_have_type(instance, index, instance->types[index]))
                choose_types(listing, index + 1);
        }
    }
}

RuleInstances prove_list_instances(Arena *arena, const Rule *rule)
{
    Listing listing = {.arena = arena, .current = {.rule = rule}};
    listing.most_wanted = sizes_matter(rule) ? MOST_INSTANCES : 0;
    choose_types(&listing, 0);
    RuleInstances sorted = {0};
    if (listing.steps > MOST_STEPS || listing.found.count > MOST_INSTANCES)
        return sorted;
    for (unsigned size = 1; size <= 64; size *= 2) {
        for (uint32_t i = 0; i < listing.found.count; i++) {
            if (listing.found.items[i].largest_size == size)
                array_push(arena, &sorted, listing.found.items[i]);
        }
    }
    return sorted;
}

void prove_describe_instance(Text *text, const RuleInstance *instance)
{
    const Rule *rule = instance->rule;
    if (prove_is_over_reals(rule)) {
        text_format(text, "over the reals");
        return;
    }
    unsigned sizes = 0;
    for (unsigned i = 0; i <= rule->pattern; i++)
        sizes |=
            __builtin_popcount(rule->nodes[i].sizes) > 1 || i == rule->sizing ? instance->types[i].size : 0;
    const char *before = "at ";
    for (unsigned size = 8; size <= 64; size *= 2) {
        if (sizes & size) {
            text_format(text, "%s%u", before, size);
            before = " and ";
        }
    }
    text_format(text, "%s", sizes > 1 ? " bits" : "on booleans");
    unsigned modes = instance->modes[0] | instance->modes[1] | instance->modes[2];
    if (modes & IR_FLOAT_FLUSH_DENORMALS)
        text_format(text, ", with denormals flushed");
    if (modes & IR_FLOAT_ROUND_TO_ZERO)
        text_format(text, ", rounding toward zero");
}
