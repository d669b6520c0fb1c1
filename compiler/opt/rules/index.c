/* A discrimination tree: patterns that begin alike, read in preorder, share a path. A search follows only
 * the edges that the code has, so its cost does not grow with the number of rules. */
#include "opt/rules/match.h"

#include <stdlib.h>

enum { OP_WORDS = (IR_OP_COUNT + 63) / 64 };

typedef struct {
    uint64_t bits;
    unsigned size;
    RuleIndex *next;
} LiteralEdge;

struct RuleIndex {
    uint32_t first_rule; /* the least index of the rules below */
    OptOptions options;  /* that all of them ask for */
    RuleIndex *any_value, *any_constant;
    uint64_t ops[OP_WORDS];      /* those with an edge */
    ARRAY(RuleIndex *) by_op;    /* in the order of `ops` */
    ARRAY(LiteralEdge) literals; /* sorted */
    Rules rules;                 /* whose pattern ends here */
};

static bool has_edge(const RuleIndex *index, IrOp op)
{
    return index->ops[op / 64] >> op % 64 & 1;
}

static unsigned edge_rank(const RuleIndex *index, IrOp op)
{
    unsigned rank = __builtin_popcountll(index->ops[op / 64] & ir_mask(op % 64));
    for (unsigned word = 0; word < op / 64; word++)
        rank += __builtin_popcountll(index->ops[word]);
    return rank;
}

static int compare_literals(const void *first, const void *second)
{
    const LiteralEdge *a = first, *b = second;
    if (a->bits != b->bits)
        return a->bits < b->bits ? -1 : 1;
    return (int)a->size - (int)b->size;
}

/* ---- Building ---- */

typedef struct {
    RuleIndex *from, *to;
    const RuleNode *literal;
} LiteralStep;

typedef struct {
    Arena *arena;
    HashSet literal_steps;
    ARRAY(RuleIndex *) with_literals;
} IndexBuilder;

static RuleIndex *new_index(Arena *arena)
{
    RuleIndex *index = arena_new(arena, RuleIndex);
    index->first_rule = UINT32_MAX;
    index->options = ~(OptOptions)0;
    return index;
}

static RuleIndex *follow_operation(Arena *arena, RuleIndex *index, IrOp op)
{
    unsigned rank = edge_rank(index, op);
    if (!has_edge(index, op)) {
        index->ops[op / 64] |= UINT64_C(1) << op % 64;
        array_push(arena, &index->by_op, NULL);
        for (unsigned i = index->by_op.count - 1; i > rank; i--)
            index->by_op.items[i] = index->by_op.items[i - 1];
        index->by_op.items[rank] = new_index(arena);
    }
    return index->by_op.items[rank];
}

static bool is_same_step(const void *item, const void *key)
{
    const LiteralStep *a = item, *b = key;
    return a->from == b->from && a->literal->form == b->literal->form &&
           a->literal->integer == b->literal->integer && a->literal->sizes == b->literal->sizes;
}

/* A literal has other bits at each size, so it gets an edge for each. */
static RuleIndex *follow_literal(IndexBuilder *builder, RuleIndex *index, const RuleNode *literal)
{
    Arena *arena = builder->arena;
    LiteralStep step = {index, NULL, literal};
    uint32_t hash = hash_combine(hash_combine(0, (uintptr_t)index), literal->integer);
    HashSlot *slot = hash_set_slot(arena, &builder->literal_steps, hash, is_same_step, &step);
    if (slot->item)
        return ((LiteralStep *)slot->item)->to;

    step.to = new_index(arena);
    slot->item = arena_copy(arena, &step, 1, sizeof step);
    if (!index->literals.count)
        array_push(arena, &builder->with_literals, index);
    for (unsigned size = 1; size <= 64; size *= 2) {
        if (literal->sizes & size)
            array_push(arena, &index->literals,
                       (LiteralEdge){rule_literal_bits(literal, size, 0), size, step.to});
    }
    return step.to;
}

static RuleIndex *follow(IndexBuilder *builder, RuleIndex *index, const RuleNode *node)
{
    if (node->form == RULE_OPERATION)
        return follow_operation(builder->arena, index, node->op);
    if (rule_node_is_literal(node) && node->form != RULE_BITS && node->form != RULE_TOP_BIT)
        return follow_literal(builder, index, node);
    bool is_constant = rule_node_is_literal(node) || node->guards & RULE_GUARD_CONST;
    RuleIndex **edge = is_constant ? &index->any_constant : &index->any_value;
    if (!*edge)
        *edge = new_index(builder->arena);
    return *edge;
}

RuleIndex *rule_index_new(Arena *arena, const Rules *rules)
{
    IndexBuilder builder = {.arena = arena};
    RuleIndex *root = new_index(arena);
    for (uint32_t i = 0; i < rules->count; i++) {
        Rule *rule = rules->items[i];
        RuleIndex *index = root;
        root->first_rule = root->options = 0;
        for (unsigned position = 0; position <= rule->pattern; position++) {
            index = follow(&builder, index, &rule->nodes[rule->preorder[position]]);
            index->first_rule = MIN(index->first_rule, rule->index);
            index->options &= rule->if_set[0] & rule->if_set[1];
        }
        array_push(arena, &index->rules, rule);
    }
    for (uint32_t i = 0; i < builder.with_literals.count; i++) {
        RuleIndex *index = builder.with_literals.items[i];
        qsort(index->literals.items, index->literals.count, sizeof(LiteralEdge), compare_literals);
    }
    return root;
}

/* ---- Searching ---- */

/* The values that the rest of a pattern has to match. */
typedef struct Pending {
    IrValue *value;
    const struct Pending *rest;
} Pending;

typedef struct {
    Matcher *matcher;
    OptOptions missing_options;
    uint32_t limit; /* the index of the best rule so far */
    RuleMatch *best;
    IrValue *preorder[RULE_MAX_NODES];
} Search;

static void walk(Search *search, const RuleIndex *index, const Pending *pending, unsigned position);

static inline void enter(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    if (index && index->first_rule < search->limit && !(index->options & search->missing_options))
        walk(search, index, pending, position);
}

static void try_rules(Search *search, const Rules *rules)
{
    RuleMatch match;
    for (uint32_t i = 0; i < rules->count && rules->items[i]->index < search->limit; i++) {
        if (rule_try(search->matcher, rules->items[i], search->preorder, &match)) {
            *search->best = match;
            search->limit = rules->items[i]->index;
        }
    }
}

static void walk_literals(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    LiteralEdge key = {ir_lane_bits(pending->value, 0), pending->value->type->bit_size, NULL};
    const LiteralEdge *edges = index->literals.items;
    uint32_t low = 0, high = index->literals.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (compare_literals(&edges[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < index->literals.count && compare_literals(&edges[low], &key) == 0; low++)
        enter(search, edges[low].next, pending->rest, position + 1);
}

static void walk_operands(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    const IrValue *value = pending->value;
    Pending operands[IR_MAX_ARITHMETIC_OPERANDS];
    const Pending *list = pending->rest;
    for (uint32_t i = value->operand_count; i-- > 0;) {
        operands[i] = (Pending){ir_operand(value, i), list};
        list = &operands[i];
    }
    enter(search, index, list, position + 1);
    if (ir_op_is_commutative(value->op) && ir_operand(value, 0) != ir_operand(value, 1)) {
        operands[0].value = ir_operand(value, 1);
        operands[1].value = ir_operand(value, 0);
        enter(search, index, list, position + 1);
    }
}

/* Recurses once for each node of a pattern. */
static void walk(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    if (!pending) {
        try_rules(search, &index->rules);
        return;
    }
    IrValue *value = search->preorder[position] = pending->value;
    if (value->op == IR_CONSTANT) {
        walk_literals(search, index, pending, position);
        enter(search, index->any_constant, pending->rest, position + 1);
    } else if (has_edge(index, value->op)) {
        walk_operands(search, index->by_op.items[edge_rank(index, value->op)], pending, position);
    }
    enter(search, index->any_value, pending->rest, position + 1);
}

bool rule_index_find(const RuleIndex *index, Matcher *matcher, IrValue *instruction, uint32_t limit,
                     RuleMatch *match)
{
    Search search;
    search.matcher = matcher;
    search.missing_options = ~matcher->optimizer->options;
    search.limit = limit;
    search.best = match;
    walk(&search, index, &(Pending){instruction, NULL}, 0);
    return search.limit < limit;
}
