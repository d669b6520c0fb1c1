/* What the two schedulers share: the order that a block's instructions must keep, those that may go next, and
 * what each would wait for. The order is the one that Turnip keeps, which is stricter than the chip needs. */
#pragma once

#include "adreno/machine.h"

/* Of an edge: the flag that its end needs while its start is under way. The first are those of AdrenoQueue.
 */
enum { WAIT_EITHER = QUEUES, WAITS };

typedef struct {
    uint32_t to;
    uint32_t next; /* with the same start; 0 if none */
    uint8_t delay; /* cycles */
    uint8_t waits; /* a bit for each kind */
    bool carries_value;
} AgendaEdge;

/* Nodes are numbered through the whole program, and so are the turns in which they go. The first has no
 * instruction. */
enum { AGENDA_PREFETCHES = 1 };

typedef struct {
    MachineInstruction *instruction;
    uint32_t first_edge, last_edge; /* from it, in the order of their ends */
    uint32_t waiting_for;           /* edges from nodes that have not gone */
    uint32_t earliest;       /* the cycle from which it needs no nop; once it has gone, the one after it */
    uint32_t awaited[WAITS]; /* the last turn that it needs to be complete */
    uint32_t turn;
    uint8_t queue; /* the AdrenoQueue of its results */
    uint8_t stall; /* the cycles that a wait for those takes at first */
    uint8_t cycles;
    uint8_t source_wait; /* the bit of the wait before its sources may be overwritten */
    bool is_pseudo;
} AgendaNode;

typedef struct {
    uint32_t complete; /* every turn up to this one */
    uint32_t pending;  /* results that are not */
    uint32_t stall;    /* the cycles that a wait would still take */
} AgendaQueue;

/* A value, a unit of a register or an ordering class. */
typedef struct {
    uint32_t writer;  /* a node */
    uint32_t readers; /* the last of those since, in `readings` */
} AgendaResource;

typedef struct {
    uint32_t node, previous;
} AgendaReading;

enum { AGENDA_SIZE = 64 };

typedef struct {
    MachineProgram *program;
    const AdrenoGenerator *generator;
    AgendaNode *nodes;
    uint32_t node_count, node_capacity;
    AgendaResource *resources;
    ARRAY(AgendaReading) readings;
    uint32_t cycle, turn;
    AgendaQueue queues[QUEUES];

    /* Of the current block. Its phis and inputs have gone when it begins, and its last nodes stay last. */
    MachineBlock *block;
    uint32_t first_node, first_movable, movable_end;
    ARRAY(AgendaEdge) edges;

    uint32_t ready[AGENDA_SIZE]; /* nodes whose predecessors have all gone, in the order in which they came */
    uint32_t count;
    /* Those for which there was no room, so that a choice takes constant time. They follow oldest first. */
    Bitset overflow;
    uint32_t first_overflow;
} Agenda;

#define agenda_foreach_edge(edge, agenda, node)                                                              \
    for (const AgendaEdge *edge = &(agenda)->edges.items[(node)->first_edge]; edge != (agenda)->edges.items; \
         edge = &(agenda)->edges.items[edge->next])

/* In the scratch arena. */
Agenda *agenda_new(MachineProgram *program);
/* Every block must come, and in order. */
void agenda_begin_block(Agenda *agenda, MachineBlock *block);
/* Takes an entry out of `ready`, puts its instruction next in the block, and adds those that this makes
 * ready.
 */
void agenda_issue(Agenda *agenda, uint32_t entry);

/* In agenda_edges.c, for agenda.c. The first gives the number of `resources`. */
uint32_t agenda_count_resources(const MachineProgram *program);
void agenda_find_edges(Agenda *agenda, uint32_t node);
void agenda_set_writer(Agenda *agenda, const MachineDefinition *definition, uint32_t node);

/* Tells the end of an edge what it has to wait for, now that the start has gone. */
static inline void agenda_follow_edge(const AgendaNode *from, const AgendaEdge *edge, AgendaNode *to)
{
    if (edge->delay)
        to->earliest = MAX(to->earliest, from->earliest + edge->delay);
    for (unsigned wait = QUEUE_SS; (edge->waits || from->is_pseudo) && wait < WAITS; wait++) {
        uint32_t turn = from->is_pseudo ? from->awaited[wait] : edge->waits >> wait & 1 ? from->turn : 0;
        to->awaited[wait] = MAX(to->awaited[wait], turn);
    }
}

/* The first of the entries that rank highest. Inline, so that the call to `rank` is direct. */
static inline uint32_t agenda_choose(const Agenda *agenda,
                                     uint64_t (*rank)(const void *scheduler, uint32_t node),
                                     const void *scheduler)
{
    uint32_t best = 0;
    uint64_t highest = 0;
    for (uint32_t i = 0; agenda->count > 1 && i < agenda->count; i++) {
        uint64_t value = rank(scheduler, agenda->ready[i]);
        if (value > highest) {
            highest = value;
            best = i;
        }
    }
    return best;
}

static inline uint32_t agenda_nops(const Agenda *agenda, const AgendaNode *node)
{
    return node->earliest > agenda->cycle ? node->earliest - agenda->cycle : 0;
}

static inline bool agenda_must_wait(const Agenda *agenda, const AgendaNode *node, AdrenoQueue queue)
{
    const AgendaQueue *queues = agenda->queues;
    if (node->awaited[queue] > queues[queue].complete)
        return true;
    return queue == QUEUE_SS && node->awaited[QUEUE_SY] <= queues[QUEUE_SY].complete &&
           node->awaited[WAIT_EITHER] > MAX(queues[QUEUE_SS].complete, queues[QUEUE_SY].complete);
}
