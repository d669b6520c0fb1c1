/* Looks for cheaper groupings. Each expression is rebuilt in several ways, and keeps the one that lowers the
 * cost of the whole function most. Some rewrites pay only together, as when the three lanes of v * s * t come
 * to share s * t, so those that would make or give up the same node are then tried as a group. */
#include "opt/regroup/polynomial.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROUNDS = 4,
    /* A rewrite that costs more than this by itself joins no group. */
    MOST_OUTLAY = 2 * OPT_COST_OF_INSTRUCTION,
};

/* Which sums are multiplied out. */
typedef enum {
    DISTRIBUTE_NONE,
    DISTRIBUTE_FIRST,
    DISTRIBUTE_LAST,
    DISTRIBUTE_EACH,
    DISTRIBUTE_TWICE,
    DISTRIBUTION_COUNT,
} Distribution;

typedef struct {
    uint8_t opening, distribution, factoring;
} Way;

typedef struct {
    uint64_t group;
    Node *root;
    int64_t outlay;
    Way way;
} Proposal;

typedef struct {
    Graph *graph;
    Nodes roots;
    Demand demand;
    ARRAY(Proposal) proposals;
    uint32_t visit;
} Search;

/* ---- Expressions ---- */

static void add_root(Search *search, Node *node)
{
    while (node->is.op == NODE_RECIPROCAL)
        node = node->is.a;
    if (node->is.a && node->visit != search->visit) {
        node->visit = search->visit;
        array_push(search->graph->arena, &search->roots, node);
    }
}

static int compare_places(const void *first, const void *second)
{
    const Node *a = *(Node *const *)first, *b = *(Node *const *)second;
    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->id, b->id);
}

/* An expression ends at nodes that others use too, and where a polynomial is full. */
static void find_roots(Search *search)
{
    search->visit++;
    search->roots.count = 0;
    memset(search->demand.counts, 0, search->demand.size);
    array_foreach (Node *, result, &search->graph->results)
        add_root(search, *result);
    for (uint32_t i = 0; i < search->roots.count; i++) {
        Polynomial polynomial;
        polynomial_read(&polynomial, search->graph, search->roots.items[i], OPEN_PRIVATE);
        for (const Term *term = polynomial.terms; term < polynomial.terms + polynomial.count; term++) {
            for (unsigned j = 0; j < term->count; j++)
                add_root(search, term->factors[j]);
        }
        demand_add(&search->demand, &polynomial);
        polynomial_read(&polynomial, search->graph, search->roots.items[i], OPEN_PRODUCTS);
        demand_add(&search->demand, &polynomial);
    }
    array_sort(&search->roots, compare_places);
}

/* ---- Rewrites ---- */

static unsigned distribute_each(Polynomial *polynomial, unsigned most)
{
    unsigned done = 0;
    for (unsigned i = polynomial->count; i-- > 0 && done < most;)
        done += polynomial_distribute(polynomial, i);
    return done;
}

/* Returns false where an earlier kind of distribution gives the same. */
static bool distribute(Polynomial *polynomial, Distribution distribution)
{
    switch (distribution) {
    case DISTRIBUTE_FIRST:
        for (unsigned i = 0; i < polynomial->count; i++) {
            if (polynomial_distribute(polynomial, i))
                return true;
        }
        return false;
    case DISTRIBUTE_LAST: return polynomial->count > 1 && distribute_each(polynomial, 1);
    case DISTRIBUTE_EACH: return distribute_each(polynomial, MOST_TERMS) > 1;
    case DISTRIBUTE_TWICE:
        distribute_each(polynomial, MOST_TERMS);
        return distribute_each(polynomial, MOST_TERMS);
    default: return true;
    }
}

static bool opens_sum(const Polynomial *polynomial)
{
    for (unsigned i = 0; i < polynomial->opened_count; i++) {
        if (polynomial->opened[i]->is.c.node)
            return true;
    }
    return false;
}

/* Where denormals must be flushed, a float operation cannot be left out altogether. */
static bool loses_flush(const Polynomial *polynomial)
{
    const IrShader *shader = graph_block(polynomial->graph, 0)->function->shader;
    const Term *term = polynomial->terms;
    return !polynomial->root->domain.is_integer && ir_float_mode(shader, 32) & IR_FLOAT_FLUSH_DENORMALS &&
           polynomial->count == 1 && term->count == 1 && (term->coefficient == 1 || term->coefficient == -1);
}

/* Returns false if this way has nothing new to offer. */
static bool spell_out(Polynomial *polynomial, Graph *graph, Node *root, Way way)
{
    if (!root->references || root->is.op == NODE_RECIPROCAL)
        return false;
    polynomial_read(polynomial, graph, root, way.opening);
    if (!distribute(polynomial, way.distribution))
        return false;
    bool is_new = way.opening == OPEN_PRIVATE ||
                  (way.opening == OPEN_PRODUCTS ? polynomial->opened_count : opens_sum(polynomial));
    return is_new && polynomial_collect(polynomial) && !loses_flush(polynomial);
}

static void rewrite(Search *search, Node *root, Way way)
{
    Polynomial polynomial;
    if (spell_out(&polynomial, search->graph, root, way))
        polynomial_write(&polynomial, &search->demand, way.factoring);
}

/* Enters a rewrite that is on trial in the groups of the nodes that it makes and of those that it gives up.
 */
static void propose(Search *search, const Polynomial *polynomial, const uint32_t *references,
                    Checkpoint start, Proposal proposal)
{
    Graph *graph = search->graph;
    for (uint32_t i = start.created; i < graph->created.count; i++) {
        proposal.group = graph_hash(&graph->created.items[i]->is);
        if (graph->created.items[i]->references)
            array_push(graph->arena, &search->proposals, proposal);
    }
    for (unsigned i = 0; i < polynomial->opened_count; i++) {
        proposal.group = (uint64_t)polynomial->opened[i]->id << 32;
        if (polynomial->opened[i]->references < references[i])
            array_push(graph->arena, &search->proposals, proposal);
    }
}

static void try_factorings(Search *search, const Polynomial *polynomial, Way way, Proposal *best)
{
    Graph *graph = search->graph;
    uint32_t references[MOST_OPENED];
    for (unsigned i = 0; i < polynomial->opened_count; i++)
        references[i] = polynomial->opened[i]->references;
    int64_t cost = graph->cost;
    Checkpoint start = graph_checkpoint(graph);
    for (; way.factoring < FACTORING_COUNT && polynomial_write(polynomial, &search->demand, way.factoring);
         way.factoring++) {
        Proposal proposal = {.root = polynomial->root, .outlay = graph->cost - cost, .way = way};
        if (proposal.outlay < best->outlay)
            *best = proposal;
        if (proposal.outlay <= MOST_OUTLAY)
            propose(search, polynomial, references, start, proposal);
        graph_roll_back(graph, start);
    }
}

static void improve_alone(Search *search, Node *root)
{
    Proposal best = {0};
    for (Way way = {0}; way.opening < OPENING_COUNT; way.opening++) {
        for (way.distribution = 0; way.distribution < DISTRIBUTION_COUNT; way.distribution++) {
            Polynomial polynomial;
            if (spell_out(&polynomial, search->graph, root, way))
                try_factorings(search, &polynomial, way, &best);
            else if (way.distribution == DISTRIBUTE_FIRST)
                break;
        }
    }
    if (best.root)
        rewrite(search, root, best.way);
    graph_commit(search->graph);
}

/* ---- Groups ---- */

static int compare_proposals(const void *first, const void *second)
{
    const Proposal *a = first, *b = second;
    if (a->group != b->group)
        return ORDER(a->group, b->group);
    if (a->root != b->root)
        return compare_places(&a->root, &b->root);
    return a->outlay != b->outlay ? ORDER(a->outlay, b->outlay) : memcmp(&a->way, &b->way, sizeof a->way);
}

/* Makes each expression's cheapest rewrite in turn, and keeps as many of them as gave the lowest cost. */
static void improve_together(Search *search, const Proposal *first, const Proposal *end)
{
    Graph *graph = search->graph;
    int64_t lowest = graph->cost;
    Checkpoint best = graph_checkpoint(graph);
    for (const Proposal *proposal = first; proposal < end; proposal++) {
        if (proposal > first && proposal->root == proposal[-1].root)
            continue;
        rewrite(search, proposal->root, proposal->way);
        if (graph->cost < lowest) {
            lowest = graph->cost;
            best = graph_checkpoint(graph);
        }
    }
    graph_roll_back(graph, best);
    graph_commit(graph);
}

static void improve_groups(Search *search)
{
    array_sort(&search->proposals, compare_proposals);
    const Proposal *proposals = search->proposals.items;
    for (uint32_t first = 0, end; first < search->proposals.count; first = end) {
        for (end = first; end < search->proposals.count && proposals[end].group == proposals[first].group;)
            end++;
        if (proposals[first].root != proposals[end - 1].root)
            improve_together(search, proposals + first, proposals + end);
    }
    search->proposals.count = 0;
}

void graph_improve(Graph *graph)
{
    uint32_t size = 16 * graph->bucket_count;
    Search search = {graph, .demand = {arena_array(graph->arena, uint8_t, size), size}};
    graph_commit(graph);
    int64_t before = INT64_MAX;
    for (unsigned round = 0; round < MOST_ROUNDS && graph->cost < before; round++) {
        before = graph->cost;
        find_roots(&search);
        array_foreach (Node *, root, &search.roots)
            improve_alone(&search, *root);
        improve_groups(&search);
    }
}
