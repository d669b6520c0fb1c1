#include "opt/regroup/graph.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Equal operations in many arms of an if share a bucket. */
enum { MOST_PROBES = 16 };

void graph_start(Graph *graph)
{
    for (graph->bucket_count = 64; graph->bucket_count < graph->instructions.count;)
        graph->bucket_count *= 2;
    graph->buckets = arena_array(graph->arena, Node *, graph->bucket_count);
}

Node *graph_leaf(Graph *graph, IrValue *value, uint32_t place, bool is_uniform)
{
    Node *node = arena_new(graph->arena, Node);
    *node = (Node){.is_uniform = is_uniform, .id = ++graph->next_id, .place = place, .value = value};
    node->ready = value ? graph->timings[value->index].ready : 0;
    return node;
}

Node *graph_new(Graph *graph, Definition definition, Domain domain, uint32_t place)
{
    Node *node = graph->spare.count ? array_pop(&graph->spare) : arena_new(graph->arena, Node);
    *node = (Node){
        .is = definition,
        .domain = domain,
        .is_uniform = definition.a->is_uniform && (!definition.b || definition.b->is_uniform) &&
                      (!definition.c.node || definition.c.node->is_uniform),
        .id = ++graph->next_id,
        .place = place,
    };
    graph_retime(graph, node);
    array_push(graph->arena, &graph->created, node);
    return node;
}

/* ---- Constants ---- */

static bool has_magnitude(const void *item, const void *key)
{
    return ((const Node *)item)->magnitude == *(const double *)key;
}

Operand graph_constant(Graph *graph, double value)
{
    double magnitude = fabs(value);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    HashSlot *slot =
        hash_set_slot(graph->arena, &graph->constants, hash_combine(0, bits), has_magnitude, &magnitude);
    if (!slot->item) {
        Node *node = slot->item = graph_leaf(graph, NULL, 0, true);
        node->is.op = NODE_CONSTANT;
        node->magnitude = magnitude;
    }
    return (Operand){slot->item, value < 0};
}

bool graph_is_safe_constant(Domain domain, double value)
{
    if (domain.is_integer)
        return true;
    if (domain.flags & IR_FLAG_RELAXED)
        return fabs(value) >= 0x1p-14 && fabs(value) <= 0x1p14;
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX;
}

static double wrap(uint64_t bits)
{
    return (int32_t)(uint32_t)bits;
}

/* What is too large for a float stays so, for graph_is_safe_constant() to refuse, and so does too small. */
static double round_to_float(double value)
{
    return fabs(value) >= FLT_MIN && fabs(value) <= FLT_MAX ? (float)value : value;
}

double graph_multiply_constants(Domain domain, double a, double b)
{
    return domain.is_integer ? wrap((uint64_t)(int64_t)a * (uint64_t)(int64_t)b) : round_to_float(a * b);
}

double graph_add_constants(Domain domain, double a, double b)
{
    return domain.is_integer ? wrap((int64_t)a + (int64_t)b) : round_to_float(a + b);
}

/* ---- Finding ---- */

Definition graph_mad(Operand a, Operand b, Operand c)
{
    Operand *other = b.node ? &b : &c;
    if (other->node->id < a.node->id) {
        Operand first = *other;
        *other = a;
        a = first;
    }
    bool is_negated = a.is_negated != (b.node && b.is_negated);
    return (Definition){NODE_MAD, is_negated, a.node, b.node,
                        c.node ? negated_if(c, is_negated) : (Operand){0}};
}

uint32_t graph_hash(const Definition *definition)
{
    uint64_t b = definition->b ? definition->b->id : 0, c = definition->c.node ? definition->c.node->id : 0;
    return hash_combine(definition->a->id, b << 33 | c << 1 | definition->c.is_negated);
}

static Node **bucket_of(const Graph *graph, const Definition *definition)
{
    return &graph->buckets[graph_hash(definition) & (graph->bucket_count - 1)];
}

Operand graph_find(const Graph *graph, const Definition *definition, Domain domain, uint32_t place)
{
    Node *node = *bucket_of(graph, definition);
    for (unsigned probes = 0; node && probes < MOST_PROBES; node = node->next, probes++) {
        const Definition *is = &node->is;
        if (is->op == definition->op && is->a == definition->a && is->b == definition->b &&
            is->c.node == definition->c.node && is->c.is_negated == definition->c.is_negated &&
            domains_are_equal(node->domain, domain) &&
            ir_dominates(graph_block(graph, node->place), graph_block(graph, place)))
            return (Operand){node, is->is_negated != definition->is_negated};
    }
    return (Operand){0};
}

/* ---- Costs ---- */

static bool is_power_of_two(const Node *node)
{
    int exponent;
    return node->is.op == NODE_CONSTANT && frexp(node->magnitude, &exponent) == 0.5;
}

/* Instructions have a few constants built in. */
static bool is_literal(const Node *node)
{
    return node && node->is.op == NODE_CONSTANT &&
           !(node->magnitude >= 0.5 && node->magnitude <= 4 && is_power_of_two(node));
}

static int integer_cost(const OptCosts *costs, const Definition *is)
{
    if (!is->b)
        return OPT_COST_OF_INSTRUCTION;
    bool is_shift = is_power_of_two(is->a) || is_power_of_two(is->b);
    bool adds = is->c.node && !(is_shift && costs->adds_with_shift && !is->c.is_negated);
    return (is_shift ? OPT_COST_OF_INSTRUCTION : costs->integer_multiply) + adds * OPT_COST_OF_INSTRUCTION;
}

static int cost_of(const Graph *graph, const Node *node)
{
    const Definition *is = &node->is;
    if (is->op == NODE_COPY)
        return 0;
    int cost = OPT_COST_OF_INSTRUCTION;
    if (node->domain.is_integer)
        cost = integer_cost(graph->costs, is);
    else if (is->op == NODE_RECIPROCAL)
        cost *= 2;
    else if ((is_literal(is->a) || is_literal(is->b)) && is_literal(is->c.node))
        cost += graph->costs->second_literal;
    return node->is_uniform ? cost * graph->costs->uniform / OPT_COST_OF_INSTRUCTION : cost;
}

int32_t graph_ready(const Graph *graph, const Node *node, uint32_t place)
{
    return node && graph_block(graph, node->place) == graph_block(graph, place) ? node->ready : 0;
}

void graph_retime(const Graph *graph, Node *node)
{
    const Definition *is = &node->is;
    int32_t factors = MAX(graph_ready(graph, is->a, node->place), graph_ready(graph, is->b, node->place));
    int32_t addend = graph_ready(graph, is->c.node, node->place) - (is->b ? REGROUP_ADDEND_DELAY : 0);
    int32_t latency = is->op == NODE_COPY         ? 0
                      : is->op == NODE_RECIPROCAL ? 2 * REGROUP_LATENCY
                                                  : REGROUP_LATENCY;
    node->ready = node->is_uniform ? 0 : MAX(factors, addend) + latency;
}

int64_t graph_delay_cost(const Graph *graph, const Node *node)
{
    int32_t due = graph->timings[graph->instructions.items[node->place]->index].due;
    return (int64_t)graph->costs->delay * MAX(node->ready - due, 0);
}

/* ---- Life and death ---- */

static void push_operands(Graph *graph, const Definition *is)
{
    array_push(graph->arena, &graph->pending, is->a);
    if (is->b)
        array_push(graph->arena, &graph->pending, is->b);
    if (is->c.node)
        array_push(graph->arena, &graph->pending, is->c.node);
}

static void enter(Graph *graph, Node *node)
{
    node->link = bucket_of(graph, &node->is);
    node->next = *node->link;
    if (node->next)
        node->next->link = &node->next;
    *node->link = node;
    graph->cost += cost_of(graph, node);
}

static void leave(Graph *graph, const Node *node)
{
    *node->link = node->next;
    if (node->next)
        node->next->link = node->link;
    graph->cost -= cost_of(graph, node);
}

static void retain_pending(Graph *graph)
{
    while (graph->pending.count) {
        Node *node = array_pop(&graph->pending);
        if (node->references++ == 0 && node->is.a) {
            enter(graph, node);
            push_operands(graph, &node->is);
        }
    }
}

static void release_pending(Graph *graph)
{
    while (graph->pending.count) {
        Node *node = array_pop(&graph->pending);
        if (--node->references == 0 && node->is.a) {
            leave(graph, node);
            push_operands(graph, &node->is);
        }
    }
}

void graph_retain(Graph *graph, Node *node)
{
    array_push(graph->arena, &graph->pending, node);
    retain_pending(graph);
}

void graph_release(Graph *graph, Node *node)
{
    array_push(graph->arena, &graph->pending, node);
    release_pending(graph);
}

/* What both definitions need stays live throughout, so the work is only that of the difference. */
static void define(Graph *graph, Node *node, Definition definition)
{
    Definition was = node->is;
    leave(graph, node);
    node->is = definition;
    graph_retime(graph, node);
    enter(graph, node);
    push_operands(graph, &definition);
    retain_pending(graph);
    push_operands(graph, &was);
    release_pending(graph);
}

void graph_redefine(Graph *graph, Node *node, Definition definition)
{
    array_push(graph->arena, &graph->changes, (Change){node, node->is, graph->cost});
    graph->cost -= graph_delay_cost(graph, node);
    define(graph, node, definition);
    graph->cost += graph_delay_cost(graph, node);
}

void graph_roll_back(Graph *graph, Checkpoint checkpoint)
{
    while (graph->changes.count > checkpoint.changes) {
        Change change = array_pop(&graph->changes);
        /* Straight to the oldest definition: one between might let a long chain of operands die. */
        while (graph->changes.count > checkpoint.changes &&
               graph->changes.items[graph->changes.count - 1].node == change.node)
            change = array_pop(&graph->changes);
        define(graph, change.node, change.was);
        graph->cost = change.cost;
    }
    while (graph->created.count > checkpoint.created)
        array_push(graph->arena, &graph->spare, array_pop(&graph->created));
}

void graph_commit(Graph *graph)
{
    graph->created.count = graph->changes.count = 0;
}
