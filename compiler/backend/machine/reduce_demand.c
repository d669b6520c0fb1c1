/* Reorders a block to need fewer registers: work that adds to the demand waits until something needs it, and
 * work that lowers it goes as soon as it can. The new order is kept only if it is better. */
#include "backend/machine/dependencies.h"

typedef struct {
    uint32_t next_edge; /* to follow, while its predecessors are being appended */
    int32_t freed;      /* units that it would free, with the postponed nodes that only it needs */
    bool is_appended;
} NodeState;

typedef struct {
    MachineDependencies graph;
    unsigned file; /* the one that matters most */
    ARRAY(NodeState) states;
    Words stack, eager;
    MachineDemand peak;
} Reducer;

static void append(Reducer *reducer, uint32_t index)
{
    MachineDependencies *graph = &reducer->graph;
    MachineDemand demand = machine_append_node(graph, index);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        reducer->peak.units[file] = MAX(reducer->peak.units[file], demand.units[file]);
    reducer->states.items[index].is_appended = true;
    for (uint32_t i = graph->nodes.items[index].successors; i; i = graph->edges.items[i - 1].next) {
        uint32_t to = graph->edges.items[i - 1].to;
        if (!--graph->nodes.items[to].waiting_for)
            array_push(graph->program->scratch, &reducer->eager, to);
    }
}

static bool costs_nothing(const Reducer *reducer, uint32_t index)
{
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(&reducer->graph, &reducer->graph.nodes.items[index], change);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        if (change[file] > 0)
            return false;
    }
    return true;
}

static void append_with_followers(Reducer *reducer, uint32_t index)
{
    append(reducer, index);
    while (reducer->eager.count) {
        uint32_t next = array_pop(&reducer->eager);
        if (costs_nothing(reducer, next))
            append(reducer, next);
    }
}

static void append_with_predecessors(Reducer *reducer, uint32_t root)
{
    MachineDependencies *graph = &reducer->graph;
    array_push(graph->program->scratch, &reducer->stack, root);
    while (reducer->stack.count) {
        uint32_t index = reducer->stack.items[reducer->stack.count - 1];
        NodeState *state = &reducer->states.items[index];
        if (state->is_appended)
            reducer->stack.count--;
        else if (!graph->nodes.items[index].waiting_for)
            append_with_followers(reducer, index);
        else
            array_push(graph->program->scratch, &reducer->stack, graph->edges.items[state->next_edge++].from);
    }
}

/* Whether running it now, with all that it still needs, would add to the demand. */
static bool should_postpone(Reducer *reducer, uint32_t index)
{
    const MachineDependencies *graph = &reducer->graph;
    const MachineNode *node = &graph->nodes.items[index];
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(graph, node, change);
    int32_t freed = -change[reducer->file];
    for (uint32_t i = node->first_edge; i < node->edge_end; i++) {
        const MachineEdge *edge = &graph->edges.items[i];
        NodeState *earlier = &reducer->states.items[edge->from];
        if (!earlier->is_appended) {
            freed += earlier->freed;
            earlier->freed = 0;
        }
    }
    reducer->states.items[index].freed = freed;
    return freed < 0 && !machine_has_side_effect(node->instruction);
}

static bool is_better(const Reducer *reducer, MachineDemand old, MachineDemand goal)
{
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        if (reducer->peak.units[file] > MAX(old.units[file], goal.units[file]))
            return false;
    }
    return reducer->peak.units[reducer->file] < old.units[reducer->file];
}

static void reduce_block(Reducer *reducer, MachineBlock *block, MachineDemand goal)
{
    MachineDependencies *graph = &reducer->graph;
    machine_find_dependencies(graph, block);
    reducer->peak = graph->demand;
    array_reserve(graph->program->scratch, &reducer->states, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        reducer->states.items[i] = (NodeState){.next_edge = graph->nodes.items[i].first_edge};

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (!reducer->states.items[i].is_appended && !should_postpone(reducer, i))
            append_with_predecessors(reducer, i);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        append_with_predecessors(reducer, i);
    if (is_better(reducer, block->demand, goal))
        machine_apply_order(graph);
}

void machine_reduce_demand(MachineProgram *program)
{
    MachineDemand goal = program->budget;
    Reducer reducer = {0};
    machine_foreach_block (block, program) {
        for (reducer.file = 0; reducer.file < MACHINE_MAX_FILES; reducer.file++) {
            if (block->demand.units[reducer.file] <= goal.units[reducer.file])
                continue;
            if (!reducer.graph.program)
                reducer.graph = machine_start_dependencies(program);
            reduce_block(&reducer, block, goal);
        }
    }
    machine_sum_up_demand(program);
}
