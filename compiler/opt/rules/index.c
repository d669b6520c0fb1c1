/* A discrimination tree: patterns that begin alike, read in preorder, share a path. A search follows only
 * the edges that the code has, so its cost does not grow with the number of rules. */
#include "opt/rules/match.h"

#include <stdlib.h>

/* What a rule asks of the optimizer: its options, then its freedoms, then a bit for any of either. The last
 * lets exact SPIR-V pass by a subtree whose rules each lack something else. */
typedef uint64_t Demands;
enum { FREEDOM_SHIFT = 56, ANYTHING_SHIFT = 63 };
_Static_assert((int)OPT_OPTION_COUNT <= (int)FREEDOM_SHIFT, "options and freedoms share a word");

typedef struct {
    uint64_t bits;
    unsigned size;
    RuleIndex *next;
} LiteralEdge;

/* For a variable that the pattern has had before. */
typedef struct {
    unsigned position;
    RuleIndex *next;
} RepeatEdge;

typedef struct {
    const Rule *rule;
    Demands demands;
} Leaf;

struct RuleIndex {
    uint32_t first_rule; /* the least index of the rules below */
    Demands demands;     /* that all of them make */
    RuleIndex *any_value, *any_constant;
    uint8_t *op_places; /* by IrOp: one more than its place in `by_op`, or 0; NULL if all are 0 */
    ARRAY(RuleIndex *) by_op;
    ARRAY(LiteralEdge) literals; /* sorted */
    ARRAY(RepeatEdge) repeats;
    ARRAY(Leaf) leaves; /* the rules whose pattern ends here */
};

static Demands demands_of(OptOptions options, unsigned freedoms)
{
    return options | (Demands)freedoms << FREEDOM_SHIFT | (Demands)(options || freedoms) << ANYTHING_SHIFT;
}

static int compare_literals(const void *first, const void *second)
{
    const LiteralEdge *a = first, *b = second;
    return a->bits != b->bits ? ORDER(a->bits, b->bits) : ORDER(a->size, b->size);
}

/* ---- Building ---- */

typedef struct {
    RuleIndex *from, *to;
    const RuleNode *literal;
} LiteralStep;

typedef struct {
    Arena *arena;
    bool knows_guards;
    HashSet literal_steps;
    ARRAY(RuleIndex *) with_literals;
} IndexBuilder;

static RuleIndex *new_index(Arena *arena)
{
    RuleIndex *index = arena_new(arena, RuleIndex);
    index->first_rule = UINT32_MAX;
    index->demands = ~(Demands)0;
    return index;
}

static RuleIndex *follow_operation(Arena *arena, RuleIndex *index, IrOp op)
{
    if (!index->op_places)
        index->op_places = arena_array(arena, uint8_t, IR_OP_COUNT);
    if (!index->op_places[op]) {
        array_push(arena, &index->by_op, new_index(arena));
        index->op_places[op] = index->by_op.count;
    }
    return index->by_op.items[index->op_places[op] - 1];
}

static RuleIndex *follow_repeat(Arena *arena, RuleIndex *index, const Rule *rule, unsigned first)
{
    unsigned position = 0;
    while (rule->preorder[position] != first)
        position++;
    for (uint32_t i = 0; i < index->repeats.count; i++) {
        if (index->repeats.items[i].position == position)
            return index->repeats.items[i].next;
    }
    RuleIndex *next = new_index(arena);
    array_push(arena, &index->repeats, (RepeatEdge){position, next});
    return next;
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

static RuleIndex *follow(IndexBuilder *builder, RuleIndex *index, const Rule *rule, unsigned position)
{
    const RuleNode *node = &rule->nodes[rule->preorder[position]];
    if (node->form == RULE_VARIABLE && node->first_equal != rule->preorder[position])
        return follow_repeat(builder->arena, index, rule, node->first_equal);
    if (node->form == RULE_OPERATION)
        return follow_operation(builder->arena, index, node->op);
    if (rule_node_is_literal(node) && node->form != RULE_BITS && node->form != RULE_TOP_BIT)
        return follow_literal(builder, index, node);
    bool is_constant =
        rule_node_is_literal(node) || (builder->knows_guards && node->guards & RULE_GUARD_CONST);
    RuleIndex **edge = is_constant ? &index->any_constant : &index->any_value;
    if (!*edge)
        *edge = new_index(builder->arena);
    return *edge;
}

RuleIndex *rule_index_new(Arena *arena, const Rules *rules, bool knows_guards)
{
    IndexBuilder builder = {.arena = arena, .knows_guards = knows_guards};
    RuleIndex *root = new_index(arena);
    for (uint32_t i = 0; i < rules->count; i++) {
        const Rule *rule = rules->items[i];
        /* What two sizes have in common does not depend on the size. */
        Demands demands = demands_of(rule->if_set[0] & rule->if_set[1], rule->is_required ? 0 : rule->needs) |
                          (Demands)(rule->if_set[0] || rule->needs) << ANYTHING_SHIFT;
        RuleIndex *index = root;
        for (unsigned position = 0; position <= rule->pattern; position++) {
            index = follow(&builder, index, rule, position);
            index->first_rule = MIN(index->first_rule, rule->index);
            index->demands &= demands;
        }
        array_push(arena, &index->leaves, (Leaf){rule, demands});
    }
    for (uint32_t i = 0; i < builder.with_literals.count; i++)
        array_sort(&builder.with_literals.items[i]->literals, compare_literals);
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
    Demands unmet;
    uint32_t limit;   /* no rule from this index on can win */
    bool sees_splats; /* machine code is split into scalars, and matched again then */
    RuleMatch *best, candidate;
    IrValue *preorder[RULE_MAX_NODES];
} Search;

static void walk(Search *search, const RuleIndex *index, const Pending *pending, unsigned position);

static inline bool is_open(const Search *search, const RuleIndex *index)
{
    return index && index->first_rule < search->limit && !(index->demands & search->unmet);
}

static inline void enter(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    if (is_open(search, index))
        walk(search, index, pending, position);
}

/* For a watcher every rule is tried, and the one that loses is reported. */
static void weigh_candidate(Search *search, bool may_fire)
{
    RuleMatch *candidate = &search->candidate, *best = search->best;
    if (may_fire && (!best->rule || candidate->rule->index < best->rule->index)) {
        if (best->rule) {
            rule_hold_back(best, RULE_OVERTAKEN, candidate->rule->index);
            rule_report(search->matcher, best);
        }
        *best = *candidate;
        return;
    }
    if (may_fire)
        rule_hold_back(candidate, RULE_OVERTAKEN, best->rule->index);
    if (candidate->rule != best->rule)
        rule_report(search->matcher, candidate);
}

static void try_rules(Search *search, const RuleIndex *index)
{
    for (uint32_t i = 0; i < index->leaves.count && index->leaves.items[i].rule->index < search->limit; i++) {
        const Leaf *leaf = &index->leaves.items[i];
        if (leaf->demands & search->unmet)
            continue;
        bool may_fire = rule_try(search->matcher, leaf->rule, search->preorder, &search->candidate);
        if (search->matcher->is_watched) {
            weigh_candidate(search, may_fire);
        } else if (may_fire) {
            *search->best = search->candidate;
            search->limit = leaf->rule->index;
        }
    }
}

static inline const RuleIndex *operation_edge(const Search *search, const RuleIndex *index, IrOp op)
{
    const RuleIndex *next =
        index->op_places && index->op_places[op] ? index->by_op.items[index->op_places[op] - 1] : NULL;
    return is_open(search, next) ? next : NULL;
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
    walk(search, index, list, position + 1);
    if (ir_op_is_commutative(value->op) && ir_operand(value, 0) != ir_operand(value, 1)) {
        operands[0].value = ir_operand(value, 1);
        operands[1].value = ir_operand(value, 0);
        enter(search, index, list, position + 1);
    }
}

/* A vector that repeats a scalar matches what the scalar does, as in v / sqrt(s). */
static void walk_splat(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    IrValue *scalar = pending->value->flags & IR_FLAG_NON_UNIFORM ? NULL : ir_splat_source(pending->value);
    const RuleIndex *operation = scalar ? operation_edge(search, index, scalar->op) : NULL;
    if (operation)
        walk_operands(search, operation, &(Pending){scalar, pending->rest}, position);
}

static inline bool are_equal(const Search *search, IrValue *a, IrValue *b)
{
    return a == b || (search->sees_splats && ir_splat_source(a) && ir_splat_source(a) == ir_splat_source(b));
}

/* Recurses once for each node of a pattern. */
static void walk(Search *search, const RuleIndex *index, const Pending *pending, unsigned position)
{
    for (; pending; pending = pending->rest, position++) {
        IrValue *value = search->preorder[position] = pending->value;
        const RuleIndex *operation = operation_edge(search, index, value->op);
        if (operation) {
            walk_operands(search, operation, pending, position);
        } else if (value->op == IR_CONSTRUCT && search->sees_splats) {
            walk_splat(search, index, pending, position);
        } else if (value->op == IR_CONSTANT) {
            if (index->literals.count)
                walk_literals(search, index, pending, position);
            enter(search, index->any_constant, pending->rest, position + 1);
        }
        for (uint32_t i = 0; i < index->repeats.count; i++) {
            if (are_equal(search, search->preorder[index->repeats.items[i].position], value))
                enter(search, index->repeats.items[i].next, pending->rest, position + 1);
        }
        index = index->any_value;
        if (!is_open(search, index))
            return;
    }
    try_rules(search, index);
}

bool rule_index_find(const RuleIndex *index, Matcher *matcher, IrValue *instruction, RuleMatch *match)
{
    Search search;
    search.matcher = matcher;
    search.unmet =
        matcher->is_watched ? 0 : ~demands_of(matcher->optimizer->options, matcher->optimizer->freedoms);
    search.limit = UINT32_MAX;
    search.sees_splats = !matcher->is_machine_code && instruction->type->lanes > 1;
    search.best = match;
    search.preorder[0] = instruction;
    match->rule = NULL;
    const RuleIndex *operation = operation_edge(&search, index, instruction->op);
    if (operation)
        walk_operands(&search, operation, &(Pending){instruction, NULL}, 0);
    if (match->rule && matcher->is_watched)
        rule_report(matcher, match);
    return match->rule;
}
