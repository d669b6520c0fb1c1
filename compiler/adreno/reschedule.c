/* Orders each block again after allocation, by Turnip's priorities: varyings, discards and slow instructions
 * as early as they can go, and then whatever waits least. */
#include "adreno/agenda.h"

enum { TOLERATED_DELAY = 3 /* nops that are better than a stall */ };

typedef enum { TIER_STALLING, TIER_PROMPT, TIER_SLOW, TIER_DISCARD, TIER_VARYING } Tier;

typedef struct {
    uint32_t height; /* cycles to the block's end */
    uint8_t tier;    /* the one that it has when it need not wait */
} Priority;

typedef struct {
    Agenda *agenda;
    Priority *priorities; /* by node */
} Scheduler;

static Tier best_tier(const AgendaNode *node)
{
    AdrenoOpcode opcode = adreno_opcode_of(node->instruction);
    if (adreno_format(opcode) == FORMAT_VARYING)
        return TIER_VARYING;
    if (opcode == OP_KILL)
        return TIER_DISCARD;
    return node->queue ? TIER_SLOW : TIER_PROMPT;
}

static void find_priorities(Scheduler *scheduler)
{
    const Agenda *agenda = scheduler->agenda;
    for (uint32_t index = agenda->movable_end; index-- > agenda->first_movable;) {
        const AgendaNode *node = &agenda->nodes[index];
        uint32_t height = 0;
        agenda_foreach_edge(edge, agenda, node)
        {
            uint32_t delay = edge->waits >> node->queue & 1 ? node->stall : edge->delay;
            height = MAX(height, scheduler->priorities[edge->to].height + delay);
        }
        scheduler->priorities[index] = (Priority){height, best_tier(node)};
    }
}

/* Higher is better. */
static uint64_t rank(const void *context, uint32_t index)
{
    const Scheduler *scheduler = context;
    const Agenda *agenda = scheduler->agenda;
    const AgendaNode *node = &agenda->nodes[index];
    Priority priority = scheduler->priorities[index];
    uint32_t nops = agenda_nops(agenda, node), delay = nops;
    for (AdrenoQueue queue = QUEUE_SS; queue <= QUEUE_SY; queue++) {
        if (agenda->queues[queue].stall > delay && agenda_must_wait(agenda, node, queue))
            delay = agenda->queues[queue].stall;
    }

    if (priority.tier == TIER_VARYING || !delay || (priority.tier == TIER_DISCARD && !nops))
        return (uint64_t)priority.tier << 40 | (uint64_t)TOLERATED_DELAY << 32 | priority.height;
    if (delay <= TOLERATED_DELAY)
        return (uint64_t)TIER_PROMPT << 40 | (uint64_t)(TOLERATED_DELAY - delay) << 32 | priority.height;
    return priority.height;
}

void adreno_reschedule(MachineProgram *program)
{
    Agenda *agenda = agenda_new(program);
    Scheduler scheduler = {agenda, arena_array(program->scratch, Priority, agenda->node_capacity)};
    machine_foreach_block (block, program) {
        agenda_begin_block(agenda, block);
        find_priorities(&scheduler);
        while (agenda->count)
            agenda_issue(agenda, agenda_choose(agenda, rank, &scheduler));
    }
}
