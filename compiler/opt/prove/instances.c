#include "opt/prove/prove.h"

enum {
    MOST_INSTANCES = 1024,
    /* A pattern of many conversions may have countless ways to go wrong at its last node. */
    MOST_STEPS = 1000000,
};

typedef struct {
    Arena *arena;
    RuleInstance current;
    RuleInstances found;
    uint32_t steps;
} Listing;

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
        if (node->form == RULE_OPERATION && rule_op_rounds(node->op))
            modes |= IR_FLOAT_ROUND_TO_ZERO;
    }
    return rule->has_float_arithmetic ? modes & rule->modes : 0;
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

static bool may_have_type(const RuleInstance *instance, unsigned index)
{
    RuleType type = instance->types[index];
    const RuleNode *node = &instance->rule->nodes[index];
    if (!(node->kinds >> type.kind & 1) || !(node->sizes & type.size) ||
        (type.kind == IR_TYPE_BOOL) != (type.size == 1) || (type.kind == IR_TYPE_FLOAT && type.size < 16))
        return false;
    if ((node->kind_leader < index && instance->types[node->kind_leader].kind != type.kind) ||
        (node->size_leader < index && instance->types[node->size_leader].size != type.size))
        return false;
    /* No instruction converts a type to itself. */
    return !rule_node_is_idle_conversion(instance->rule, instance->types, index);
}

static void choose_types(Listing *listing, unsigned index)
{
    RuleInstance *instance = &listing->current;
    if (++listing->steps > MOST_STEPS || listing->found.count > MOST_INSTANCES)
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
            if (may_have_type(instance, index))
                choose_types(listing, index + 1);
        }
    }
}

RuleInstances prove_list_instances(Arena *arena, const Rule *rule)
{
    Listing listing = {.arena = arena, .current = {.rule = rule}};
    choose_types(&listing, 0);
    RuleInstances sorted = {.are_too_many =
                                listing.steps > MOST_STEPS || listing.found.count > MOST_INSTANCES};
    if (sorted.are_too_many)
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
