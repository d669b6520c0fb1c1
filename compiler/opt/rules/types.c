/* Finds which kinds and sizes each node of a rule may have, and which nodes must agree. */
#include "opt/rules/rule.h"

typedef struct {
    Arena *arena;
    Rule *rule;
} Inference;

/* The leaders form two union-find forests, whose roots hold the sets. */
static RuleNode *kind_leader(const Rule *rule, unsigned node)
{
    while (rule->nodes[node].kind_leader != node)
        node = rule->nodes[node].kind_leader;
    return &rule->nodes[node];
}

static RuleNode *size_leader(const Rule *rule, unsigned node)
{
    while (rule->nodes[node].size_leader != node)
        node = rule->nodes[node].size_leader;
    return &rule->nodes[node];
}

static const char *describe_kinds(unsigned kinds)
{
    switch (kinds) {
    case RULE_KIND_BOOL: return "a boolean";
    case RULE_KIND_INT: return "an integer";
    case RULE_KIND_FLOAT: return "a float";
    case RULE_KIND_INT | RULE_KIND_FLOAT: return "a number";
    default: return "an integer or boolean";
    }
}

static unsigned sizes_of_kinds(unsigned kinds)
{
    return (kinds & RULE_KIND_BOOL ? 1 : 0) | (kinds & RULE_KIND_INT ? RULE_INT_SIZES : 0) |
           (kinds & RULE_KIND_FLOAT ? RULE_FLOAT_SIZES : 0);
}

static void require_sizes(Inference *inference, unsigned node, unsigned sizes)
{
    RuleNode *leader = size_leader(inference->rule, node);
    leader->sizes &= sizes;
    if (!leader->sizes)
        rule_error(inference->arena, inference->rule, inference->rule->nodes[node].column,
                   "no bit size fits here");
}

static void require_kinds(Inference *inference, unsigned node, unsigned kinds)
{
    RuleNode *leader = kind_leader(inference->rule, node);
    if (!(leader->kinds & kinds))
        rule_error(inference->arena, inference->rule, inference->rule->nodes[node].column,
                   "this is %s, but %s is needed", describe_kinds(leader->kinds), describe_kinds(kinds));
    leader->kinds &= kinds;
    require_sizes(inference, node, sizes_of_kinds(leader->kinds));
}

static void require_same_size(Inference *inference, unsigned node, unsigned other)
{
    RuleNode *a = size_leader(inference->rule, node), *b = size_leader(inference->rule, other);
    require_sizes(inference, node, b->sizes);
    b->sizes = a->sizes;
    a->size_leader = b->size_leader = MIN(a->size_leader, b->size_leader);
}

static void require_same_type(Inference *inference, unsigned node, unsigned other)
{
    RuleNode *a = kind_leader(inference->rule, node), *b = kind_leader(inference->rule, other);
    require_kinds(inference, node, b->kinds);
    b->kinds = a->kinds;
    a->kind_leader = b->kind_leader = MIN(a->kind_leader, b->kind_leader);
    require_same_size(inference, node, other);
}

/* See ir/opcode_table.h for the letters. */
static void require_letter(Inference *inference, unsigned node, char letter, unsigned sizing)
{
    if (letter == 'l')
        require_kinds(inference, node, RULE_KIND_BOOL | RULE_KIND_INT);
    else if (letter == 'b')
        require_kinds(inference, node, RULE_KIND_BOOL);
    else if (letter != 'x')
        require_kinds(inference, node, letter == 'f' || letter == 'F' ? RULE_KIND_FLOAT : RULE_KIND_INT);

    if (letter == 'l' || letter == 'x')
        require_same_type(inference, node, sizing);
    else if (letter == 'f' || letter == 'i')
        require_same_size(inference, node, sizing);
    else if (letter == 'w' || letter == 'q')
        require_sizes(inference, node, letter == 'w' ? 32 : 64);
}

static void constrain(Inference *inference, unsigned index)
{
    RuleNode *node = &inference->rule->nodes[index];
    node->kind_leader = node->size_leader = index;
    require_kinds(inference, index, RULE_ALL_KINDS);
    if (node->form == RULE_VARIABLE)
        require_same_type(inference, index, node->first_equal);
    if (node->form != RULE_OPERATION)
        return;
    const IrOpInfo *info = &ir_op_table[node->op];
    unsigned sizing = node->operands[ir_op_sizing_operand(node->op)];
    for (unsigned i = 0; i < info->operand_count; i++)
        require_letter(inference, node->operands[i], info->operands[i], sizing);
    require_letter(inference, index, info->result, sizing);
    inference->rule->has_float_arithmetic |= ir_op_is_float(node->op);
}

/* A whole number is a float only where nothing else will do. */
static void settle_literal(Inference *inference, unsigned index)
{
    RuleNode *node = &inference->rule->nodes[index];
    if (kind_leader(inference->rule, index)->kinds == RULE_KIND_FLOAT) {
        node->form = RULE_FLOAT;
        node->number = (double)(int64_t)node->integer;
    } else {
        require_kinds(inference, index, RULE_KIND_BOOL | RULE_KIND_INT);
    }
}

/* Gives the node its leaders and their sets. What the pattern does not decide must have one type. */
static void settle(Inference *inference, unsigned index)
{
    Rule *rule = inference->rule;
    RuleNode *node = &rule->nodes[index];
    const RuleNode *kind = kind_leader(rule, index), *size = size_leader(rule, index);
    node->kind_leader = kind->kind_leader;
    node->size_leader = size->size_leader;
    node->sizes = size->sizes;
    node->kinds = kind->kinds & (size->sizes == 1 ? RULE_KIND_BOOL : size->sizes & 1 ? ~0 : ~RULE_KIND_BOOL);
    if (node->size_leader > rule->pattern && __builtin_popcount(node->sizes) > 1)
        rule_error(inference->arena, rule, node->column,
                   "nothing says how many bits this has; add a size such as @32");
}

static bool are_equal(const Rule *rule, const RuleNode *a, const RuleNode *b)
{
    bool has_one_size = a->sizes == b->sizes && __builtin_popcount(a->sizes) == 1;
    if (a->form != b->form || a->op != b->op || a->integer != b->integer || a->kinds != b->kinds ||
        (a->size_leader != b->size_leader && !has_one_size))
        return false;
    for (unsigned i = 0; a->form == RULE_OPERATION && i < ir_op_operand_count(a->op); i++) {
        if (rule->nodes[a->operands[i]].first_equal != rule->nodes[b->operands[i]].first_equal)
            return false;
    }
    return true;
}

/* So that a replacement builds a repeated part once, and reuses one from below the pattern's root. */
static void find_first_equal(Rule *rule, unsigned index)
{
    RuleNode *node = &rule->nodes[index];
    for (unsigned earlier = 0; earlier < node->first_equal; earlier++) {
        if (earlier != rule->pattern && are_equal(rule, &rule->nodes[earlier], node))
            node->first_equal = earlier;
    }
}

/* A rule's size is that of its outermost operation that is not on booleans. */
static uint8_t find_sizing(const Rule *rule)
{
    for (unsigned position = 0; position <= rule->pattern; position++) {
        const RuleNode *node = &rule->nodes[rule->preorder[position]];
        uint8_t operand = node->operands[ir_op_sizing_operand(node->op)];
        if (node->form == RULE_OPERATION && rule->nodes[operand].sizes != 1)
            return operand;
    }
    return rule->pattern;
}

void rule_infer_types(Arena *arena, Rule *rule)
{
    Inference inference = {arena, rule};
    for (unsigned i = 0; i < rule->node_count; i++)
        constrain(&inference, i);
    require_same_type(&inference, rule->replacement, rule->pattern);
    for (unsigned i = 0; i < rule->condition_count; i++)
        require_kinds(&inference, rule->conditions[i], RULE_KIND_BOOL);
    for (unsigned i = 0; i < rule->node_count; i++) {
        if (rule->nodes[i].form == RULE_INTEGER)
            settle_literal(&inference, i);
    }
    for (unsigned i = 0; i < rule->node_count; i++) {
        settle(&inference, i);
        find_first_equal(rule, i);
    }
    rule->sizing = find_sizing(rule);
}

bool rule_complete_types(const Rule *rule, RuleType *types)
{
    for (unsigned i = 0; i < rule->node_count; i++) {
        const RuleNode *node = &rule->nodes[i];
        if (i > rule->pattern) {
            types[i].kind =
                node->kind_leader < i ? types[node->kind_leader].kind : __builtin_ctz(node->kinds);
            types[i].size = node->size_leader < i ? types[node->size_leader].size : node->sizes;
        } else if (!(node->kinds >> types[i].kind & 1) || !(node->sizes & types[i].size) ||
                   types[i].kind != types[node->kind_leader].kind ||
                   types[i].size != types[node->size_leader].size) {
            return false;
        }
    }
    return true;
}
