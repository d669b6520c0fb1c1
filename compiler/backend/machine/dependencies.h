/* The order that the instructions of one block must keep, and what each does to the register demand. */
#pragma once

#include "backend/machine/internal.h"

typedef struct {
    uint32_t from, to;
    uint32_t next; /* 1 + the next edge with the same `from` */
    uint16_t latency;
    bool carries_value;
} MachineEdge;

/* A value from its definition, or the block's start, to its last use. */
typedef struct {
    uint32_t readers;     /* that are not yet in the new order; one too many if it outlives the block */
    uint32_t last_reader; /* 1 + a node */
    uint16_t file, units;
} MachineLiveRange;

typedef struct {
    MachineInstruction *instruction;
    MachineTiming timing;
    uint32_t first_edge, edge_end; /* those that lead to it */
    uint32_t successors;           /* 1 + the first edge from it */
    uint32_t first_read, read_end; /* in `reads` */
    uint32_t waiting_for;          /* edges from nodes that are not yet in the new order */
    uint16_t born[MACHINE_MAX_FILES];
    uint16_t extra_before[MACHINE_MAX_FILES], extra_after[MACHINE_MAX_FILES]; /* see MachineOverhead */
} MachineNode;

/* A register unit, an ordering class or a value. */
typedef struct {
    uint32_t stamp;   /* the rest is stale unless this is the graph's */
    uint32_t writer;  /* 1 + a node */
    uint32_t readers; /* 1 + the first of those since, in `links` */
    uint32_t range;   /* 1 + an index */
    bool is_killed;
} MachineResource;

typedef struct {
    uint32_t node, next;
} MachineLink;

/* Its memory, in the scratch arena, is used again for each block. */
typedef struct {
    MachineProgram *program;
    MachineBlock *block;
    ARRAY(MachineNode) nodes; /* the instructions but phis, in their old order */
    ARRAY(MachineEdge) edges;
    ARRAY(MachineLiveRange) ranges;
    Words reads;          /* ranges */
    MachineDemand demand; /* at the start, then after what is in the new order */
    Words order;

    MachineResource *resources;
    /* For each value, the loop phi that it is the next value of, or what an if's other arm has in its place.
     */
    MachineValue *replaced_values;
    ARRAY(MachineLink) links;
    bool *live; /* for machine_measure_block() */
    uint32_t stamp;
} MachineDependencies;

/* It needs liveness. */
MachineDependencies machine_start_dependencies(MachineProgram *program);
void machine_find_dependencies(MachineDependencies *graph, MachineBlock *block);

/* How the demand would change if `node` came next. */
static inline void machine_demand_change(const MachineDependencies *graph, const MachineNode *node,
                                         int32_t change[MACHINE_MAX_FILES])
{
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        change[file] = node->born[file];
    for (uint32_t i = node->first_read; i < node->read_end; i++) {
        const MachineLiveRange *range = &graph->ranges.items[graph->reads.items[i]];
        change[range->file] -= range->readers == 1 ? range->units : 0;
    }
}

/* Makes that `change`, as `node` comes next. */
static inline void machine_change_demand(MachineDependencies *graph, const MachineNode *node,
                                         const int32_t change[MACHINE_MAX_FILES])
{
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        graph->demand.units[file] += change[file];
    for (uint32_t i = node->first_read; i < node->read_end; i++)
        graph->ranges.items[graph->reads.items[i]].readers--;
}

/* The demand while `node` runs, if it comes next and makes that `change`. */
static inline int32_t machine_peak_at(const MachineDependencies *graph, const MachineNode *node,
                                      unsigned file, int32_t change)
{
    return (int32_t)graph->demand.units[file] +
           MAX(node->extra_before[file], change + node->extra_after[file]);
}

/* Adds a node to the new order, and returns the demand while it runs. `waiting_for` is the caller's to
 * update. */
MachineDemand machine_append_node(MachineDependencies *graph, uint32_t index);
/* Empties the new order again. */
void machine_undo_order(MachineDependencies *graph);
/* Gives the block the new order and measures it again. */
void machine_apply_order(const MachineDependencies *graph);
