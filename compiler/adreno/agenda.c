#include "adreno/agenda.h"

#include <string.h>

/* Beyond so many entries, only those that have just become ready are added. */
enum { USUAL_SIZE = 24 };

static void postpone(Agenda *agenda, uint32_t node)
{
    bitset_add(&agenda->overflow, node - agenda->first_movable);
    agenda->first_overflow = MIN(agenda->first_overflow, node - agenda->first_movable);
}

static void refill(Agenda *agenda)
{
    while (agenda->count < USUAL_SIZE && agenda->first_overflow < agenda->overflow.size) {
        agenda->ready[agenda->count++] = agenda->first_movable + agenda->first_overflow;
        bitset_remove(&agenda->overflow, agenda->first_overflow);
        agenda->first_overflow = bitset_next(&agenda->overflow, agenda->first_overflow);
    }
}

Agenda *agenda_new(MachineProgram *program)
{
    uint32_t count = AGENDA_PREFETCHES + 1;
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block)
            count++;
    }
    Agenda *agenda = arena_new(program->scratch, Agenda);
    agenda->program = program;
    agenda->generator = adreno_context(program)->generator;
    agenda->nodes = arena_array(program->scratch, AgendaNode, count);
    agenda->node_count = AGENDA_PREFETCHES + 1;
    agenda->node_capacity = count;
    agenda->resources = arena_array(program->scratch, AgendaResource, agenda_count_resources(program));
    array_push(program->scratch, &agenda->readings, (AgendaReading){0});
    array_push(program->scratch, &agenda->edges, (AgendaEdge){0});
    return agenda;
}

static uint32_t add_node(Agenda *agenda, MachineInstruction *instruction)
{
    AgendaNode *node = &agenda->nodes[agenda->node_count];
    node->instruction = instruction;
    node->is_pseudo = machine_is_pseudo(instruction);
    if (!node->is_pseudo) {
        MachineTiming timing = adreno_timing(instruction);
        node->cycles = timing.issue;
        node->queue = instruction->definition_count ? timing.queue : QUEUE_NONE;
        node->stall = timing.latency;
        if (timing.is_asynchronous)
            node->source_wait = 1U << (node->queue == QUEUE_SY ? WAIT_EITHER : QUEUE_SS);
    }
    return agenda->node_count++;
}

static void pass_time(Agenda *agenda, AgendaNode *node)
{
    bool is_allocated = agenda->program->is_allocated;
    bool waits[QUEUES] = {[QUEUE_SS] = agenda_must_wait(agenda, node, QUEUE_SS),
                          [QUEUE_SY] = agenda_must_wait(agenda, node, QUEUE_SY)};
    for (AdrenoQueue kind = QUEUE_SS; kind <= QUEUE_SY; kind++) {
        AgendaQueue *queue = &agenda->queues[kind];
        /* Before allocation, Turnip overlooks the wait of what starts a wait of the same kind. */
        if (waits[kind] && (is_allocated || node->queue != kind))
            *queue = (AgendaQueue){.complete = node->turn - 1};
        queue->stall -= MIN(queue->stall, 1);
    }
    agenda->cycle = node->earliest = MAX(agenda->cycle, node->earliest) + node->cycles;
    agenda->queues[node->queue].pending++;
    agenda->queues[node->queue].stall = node->stall;
}

static bool is_given(const MachineInstruction *instruction)
{
    return instruction->opcode == MACHINE_PHI || instruction->opcode == MACHINE_INPUT;
}

/* Each counts as a sample that has just been asked for. */
static void start_prefetches(Agenda *agenda, const MachineInstruction *entry)
{
    const AdrenoGenerator *generator = agenda->generator;
    agenda->nodes[AGENDA_PREFETCHES] = (AgendaNode){.awaited[QUEUE_SY] = ++agenda->turn, .is_pseudo = true};
    uint32_t input = 0;
    machine_foreach_definition (definition, entry) {
        while (generator->input_values.items[input] != definition->value)
            input++;
        const AdrenoPort *port = &generator->launch->inputs.items[input];
        if (port->kind != ADRENO_INPUT_PREFETCH)
            continue;
        agenda_set_writer(agenda, definition, AGENDA_PREFETCHES);
        agenda->queues[QUEUE_SY].pending++;
        agenda->queues[QUEUE_SY].stall = adreno_sy_stall(generator, OP_SAM, adreno_mask_length(port->mask));
    }
}

void agenda_begin_block(Agenda *agenda, MachineBlock *block)
{
    agenda->block = block;
    agenda->edges.count = 1;
    agenda->first_node = agenda->node_count;
    MachineInstruction *instruction = block->first;
    for (; instruction && is_given(instruction); instruction = instruction->next) {
        uint32_t node = add_node(agenda, instruction);
        agenda->first_movable = agenda->node_count;
        agenda_find_edges(agenda, node);
        agenda->nodes[node].turn = ++agenda->turn;
        if (instruction->opcode == MACHINE_INPUT && agenda->program == agenda->generator->body)
            start_prefetches(agenda, instruction);
    }
    agenda->first_movable = agenda->node_count;
    for (; instruction && !(instruction->flags & (MACHINE_TERMINATOR | MACHINE_BARRIER));
         instruction = instruction->next)
        agenda_find_edges(agenda, add_node(agenda, instruction));
    agenda->movable_end = agenda->node_count;
    for (; instruction; instruction = instruction->next)
        add_node(agenda, instruction);

    agenda->first_overflow = agenda->movable_end - agenda->first_movable;
    agenda->overflow = bitset_new(agenda->program->scratch, agenda->first_overflow);
    for (uint32_t node = agenda->first_movable; node < agenda->movable_end; node++) {
        if (!agenda->nodes[node].waiting_for)
            postpone(agenda, node);
    }
    refill(agenda);
}

void agenda_issue(Agenda *agenda, uint32_t entry)
{
    AgendaNode *node = &agenda->nodes[agenda->ready[entry]];
    memmove(&agenda->ready[entry], &agenda->ready[entry + 1], (--agenda->count - entry) * sizeof(uint32_t));
    node->turn = ++agenda->turn;
    if (!node->is_pseudo)
        pass_time(agenda, node);
    machine_remove(node->instruction);
    machine_insert(agenda->block,
                   agenda->movable_end < agenda->node_count ? agenda->nodes[agenda->movable_end].instruction
                                                            : NULL,
                   node->instruction);

    agenda_foreach_edge(edge, agenda, node)
    {
        agenda_follow_edge(node, edge, &agenda->nodes[edge->to]);
        if (--agenda->nodes[edge->to].waiting_for)
            continue;
        if (agenda->count < AGENDA_SIZE)
            agenda->ready[agenda->count++] = edge->to;
        else
            postpone(agenda, edge->to);
    }
    refill(agenda);
}
