/* Orders each block before allocation as Turnip does, since that order decides the registers and so the
 * waves.
 *
 * It is Goodman and Hsu's scheduling for register pressure ("Code scheduling and register allocation in large
 * basic blocks", 1988): first what frees registers, then what takes none, and last what is needed soonest.
 * There is no budget. */
#include "adreno/agenda.h"
#include "backend/machine/internal.h"

enum { MOST_OUTSTANDING = 8 /* results in one queue, before more are put off */ };

/* A value, or what is written to a shared register. */
typedef struct {
    uint32_t readers;      /* that have not gone yet, in any block */
    uint32_t reader_nodes; /* the exclusive or of those in its own block, which names the last one */
    uint32_t nearest_use;  /* a position in the program */
    uint32_t node;         /* that defines it */
    uint32_t registers;    /* of either width */
} Result;

typedef struct {
    uint32_t result;
    uint32_t mentions;
} Read;

typedef struct {
    int32_t born, freed;  /* registers, if it went now */
    uint32_t height;      /* cycles to the block's end */
    uint32_t nearest_use; /* of its results */
    uint32_t collect;     /* a node that makes a vector of its result */
    uint32_t first_read, read_end;
    bool is_output;     /* nothing but `end` needs its results */
    bool follows_kills; /* an access that no discard needs */
} Priority;

typedef struct {
    Agenda *agenda;
    MachineProgram *program;
    ARRAY(Result) results;
    uint32_t shared_results[REGISTER_SHARED_END - REGISTER_FIRST_SHARED]; /* the latest in each register */
    Priority *priorities;                                                 /* by node */
    ARRAY(Read) reads;                                                    /* of the block's own results */
    uint32_t samples_left;                                                /* instructions for QUEUE_SY */
    uint32_t kills_left;
    bool *live; /* for machine_measure_block() */
} Scheduler;

static bool is_first_mention(const MachineInstruction *instruction, const MachineOperand *operand)
{
    for (const MachineOperand *earlier = instruction->operands; earlier < operand; earlier++) {
        if (earlier->value == operand->value)
            return false;
    }
    return operand->value;
}

static uint32_t position_of(const Scheduler *scheduler, uint32_t node)
{
    return node + scheduler->agenda->generator->preamble_values.count;
}

static void count_readers(Scheduler *scheduler)
{
    uint32_t node = AGENDA_PREFETCHES;
    machine_foreach_block (block, scheduler->program) {
        machine_foreach_instruction (instruction, block) {
            node++;
            machine_foreach_operand (operand, instruction) {
                Result *result = &scheduler->results.items[operand->value];
                if ((instruction->opcode == MACHINE_PHI || is_first_mention(instruction, operand)) &&
                    !result->readers++)
                    result->nearest_use = position_of(scheduler, node);
            }
        }
    }
}

/* ---- Priorities ---- */

static bool is_input(const MachineInstruction *instruction)
{
    if (instruction->opcode == MACHINE_SPLIT)
        instruction = machine_value(instruction->block->program, instruction->operands->value)->definition;
    return instruction->opcode == MACHINE_INPUT;
}

static void describe_shared_results(Scheduler *scheduler, uint32_t node, const MachineDefinition *definition)
{
    Priority *priority = &scheduler->priorities[node];
    priority->is_output = false;
    for (unsigned unit = 0; unit < definition->size; unit += FULL) {
        scheduler->shared_results[(definition->reg + unit) / FULL] = scheduler->results.count;
        array_push(scheduler->program->scratch, &scheduler->results, (Result){.node = node, .registers = 1});
        priority->born++;
    }
}

/* Only results of the block itself count as freed. Behind a preamble, the inputs are in another. */
static void describe_results(Scheduler *scheduler, uint32_t node, const MachineInstruction *instruction)
{
    const AdrenoGenerator *generator = scheduler->agenda->generator;
    Priority *priority = &scheduler->priorities[node];
    priority->nearest_use = UINT32_MAX;
    priority->is_output = true;
    bool is_local = !generator->needs_preamble || !is_input(instruction);
    machine_foreach_definition (definition, instruction) {
        if (definition->file == FILE_SHARED)
            describe_shared_results(scheduler, node, definition);
        Result *result = &scheduler->results.items[definition->value];
        if (!definition->value || !result->readers)
            continue;
        const MachineValueInfo *info = machine_value(scheduler->program, definition->value);
        result->node = is_local && !info->is_variable ? node : 0;
        result->registers = info->class.file == FILE_MAIN ? info->class.size / info->class.alignment : 0;
        priority->born += definition->tie && info->is_variable ? 0 : (int32_t)result->registers;
        priority->nearest_use = MIN(priority->nearest_use, result->nearest_use);
        priority->is_output &= !info->crossing_index;
    }
    /* The last read of a varying lets the next vertices in. */
    if (adreno_format(adreno_opcode_of(instruction)) == FORMAT_VARYING)
        priority->nearest_use /= 2;
}

static Read *find_read(const Scheduler *scheduler, uint32_t node, uint32_t result)
{
    const Priority *priority = &scheduler->priorities[node];
    for (uint32_t i = priority->first_read; i < priority->read_end; i++) {
        if (scheduler->reads.items[i].result == result)
            return &scheduler->reads.items[i];
    }
    return NULL;
}

static void add_read(Scheduler *scheduler, uint32_t node, uint32_t id, bool is_output)
{
    Result *result = &scheduler->results.items[id];
    if (result->node < scheduler->agenda->first_node)
        return;
    Read *read = find_read(scheduler, node, id);
    if (read) {
        read->mentions++;
        return;
    }
    array_push(scheduler->program->scratch, &scheduler->reads, (Read){id, 1});
    scheduler->priorities[node].read_end++;
    result->reader_nodes ^= node;
    Priority *producer = &scheduler->priorities[result->node];
    producer->is_output &= is_output;
    if (scheduler->agenda->nodes[node].instruction->opcode == MACHINE_COLLECT)
        producer->collect = node;
    if (id >= scheduler->program->values.count) {
        result->readers++;
        producer->nearest_use = MIN(producer->nearest_use, position_of(scheduler, node));
    }
}

static void describe_operands(Scheduler *scheduler, uint32_t node, const MachineInstruction *instruction)
{
    const MachineInstruction *end = instruction->block->last;
    bool is_output = instruction == end && adreno_opcode_of(end) == OP_END;
    for (unsigned i = 0; instruction->opcode == MACHINE_COLLECT && i < end->operand_count; i++)
        is_output |= end->operands[i].value == instruction->definitions->value;
    Priority *priority = &scheduler->priorities[node];
    priority->first_read = priority->read_end = scheduler->reads.count;
    machine_foreach_operand (operand, instruction) {
        if (operand->value)
            add_read(scheduler, node, operand->value,
                     is_output && (instruction != end || operand->size <= FULL));
        else if (operand->kind == MACHINE_OPERAND_REGISTER && operand->file == FILE_SHARED)
            add_read(scheduler, node, scheduler->shared_results[operand->reg / FULL], false);
    }
}

static void credit_last_reader(Scheduler *scheduler, uint32_t id)
{
    const Result *result = &scheduler->results.items[id];
    if (result->readers == 1 && result->reader_nodes)
        scheduler->priorities[result->reader_nodes].freed +=
            (int32_t)(result->registers * find_read(scheduler, result->reader_nodes, id)->mentions);
}

/* A node's own delay is the longest from any of its sources, but for those that take (sy). */
static void find_heights(Scheduler *scheduler)
{
    const Agenda *agenda = scheduler->agenda;
    Priority *priorities = scheduler->priorities;
    for (uint32_t node = agenda->first_movable; node < agenda->movable_end; node++) {
        const AgendaNode *start = &agenda->nodes[node];
        agenda_foreach_edge(edge, agenda, start)
        {
            bool stalls =
                edge->carries_value && edge->waits >> QUEUE_SS & 1 && !agenda->nodes[edge->to].is_pseudo;
            priorities[edge->to].height =
                MAX(priorities[edge->to].height, stalls ? start->stall : edge->delay);
        }
    }
    for (uint32_t node = agenda->movable_end; node-- > agenda->first_movable;) {
        AdrenoOpcode opcode = adreno_opcode_of(agenda->nodes[node].instruction);
        bool is_needed_by_kill = opcode == OP_KILL;
        uint32_t below = 0;
        agenda_foreach_edge(edge, agenda, &agenda->nodes[node])
        {
            below = MAX(below, priorities[edge->to].height);
            is_needed_by_kill |= !priorities[edge->to].follows_kills;
        }
        priorities[node].height += below;
        priorities[node].follows_kills = !is_needed_by_kill;
    }
}

static void find_priorities(Scheduler *scheduler)
{
    const Agenda *agenda = scheduler->agenda;
    scheduler->reads.count = 0;
    for (uint32_t node = agenda->first_node; node < agenda->node_count; node++) {
        MachineInstruction *instruction = agenda->nodes[node].instruction;
        if (node >= agenda->first_movable)
            describe_operands(scheduler, node, instruction);
        describe_results(scheduler, node, instruction);
        scheduler->samples_left += agenda->nodes[node].queue == QUEUE_SY;
        scheduler->kills_left += adreno_opcode_of(instruction) == OP_KILL;
    }
    array_foreach (const Read, read, &scheduler->reads)
        credit_last_reader(scheduler, read->result);
    /* The first part of a vector takes the room of all. */
    for (Priority *priority = &scheduler->priorities[agenda->first_movable];
         priority < &scheduler->priorities[agenda->movable_end]; priority++) {
        if (priority->collect)
            priority->born *= agenda->nodes[priority->collect].instruction->operand_count;
    }
    find_heights(scheduler);
}

/* ---- Choosing ---- */

/* Whether it would wait for a result while others could still be asked for, or lengthen a long queue. */
static bool should_defer(const Scheduler *scheduler, const AgendaNode *node)
{
    const AgendaQueue *queues = scheduler->agenda->queues;
    return (queues[QUEUE_SS].stall && node->awaited[QUEUE_SS] > queues[QUEUE_SS].complete) ||
           (queues[QUEUE_SY].stall && scheduler->samples_left &&
            node->awaited[QUEUE_SY] > queues[QUEUE_SY].complete) ||
           (node->queue && queues[node->queue].pending >= MOST_OUTSTANDING);
}

/* Higher is better. */
static uint64_t rank(const void *context, uint32_t index)
{
    const Scheduler *scheduler = context;
    const AgendaNode *node = &scheduler->agenda->nodes[index];
    const Priority *priority = &scheduler->priorities[index];
    if (node->is_pseudo && node->instruction->opcode != MACHINE_COLLECT)
        return UINT64_MAX;
    /* A discard may spare the access. */
    if (scheduler->kills_left && priority->follows_kills &&
        adreno_category(adreno_opcode_of(node->instruction)) >= CATEGORY_TEXTURE && !node->is_pseudo)
        return 0;

    int32_t growth = priority->born - priority->freed;
    uint64_t is_ready = !agenda_nops(scheduler->agenda, node);
    if (growth > 0 && priority->is_output)
        return 1ULL << 40 | is_ready << 32 | ~priority->nearest_use;
    uint64_t urgency = (uint64_t)!should_defer(scheduler, node) << 42 | 1ULL << 41;
    if (growth > 0)
        return urgency | is_ready << 32 | ~priority->nearest_use;
    return urgency | 1ULL << 34 | (uint64_t)(growth < 0) << 33 | is_ready << 32 | priority->height;
}

static void update_priorities(Scheduler *scheduler, uint32_t node)
{
    const AgendaNode *nodes = scheduler->agenda->nodes;
    const Priority *priority = &scheduler->priorities[node];
    scheduler->samples_left -= nodes[node].queue == QUEUE_SY;
    scheduler->kills_left -= adreno_opcode_of(nodes[node].instruction) == OP_KILL;
    for (uint32_t i = priority->first_read; i < priority->read_end; i++) {
        uint32_t id = scheduler->reads.items[i].result;
        scheduler->results.items[id].readers--;
        scheduler->results.items[id].reader_nodes ^= node;
        credit_last_reader(scheduler, id);
    }
    const Priority *collect = &scheduler->priorities[priority->collect];
    for (uint32_t i = collect->first_read; i < collect->read_end; i++)
        scheduler->priorities[scheduler->results.items[scheduler->reads.items[i].result].node].born = 0;
}

static void schedule_block(Scheduler *scheduler, MachineBlock *block)
{
    Agenda *agenda = scheduler->agenda;
    for (AdrenoQueue queue = 0; queue < QUEUES; queue++)
        agenda->queues[queue] = (AgendaQueue){.complete = agenda->turn};
    agenda_begin_block(agenda, block);
    find_priorities(scheduler);
    while (agenda->count) {
        uint32_t entry = agenda_choose(agenda, rank, scheduler);
        update_priorities(scheduler, agenda->ready[entry]);
        agenda_issue(agenda, entry);
    }
    machine_measure_block(block, scheduler->live);
}

void adreno_schedule(MachineProgram *program)
{
    machine_need_liveness(program);
    Agenda *agenda = agenda_new(program);
    Scheduler scheduler = {agenda, program,
                           .priorities = arena_array(program->scratch, Priority, agenda->node_capacity),
                           .live = arena_array(program->scratch, bool, program->values.count)};
    scheduler.results.items = arena_array(program->scratch, Result, program->values.count);
    scheduler.results.count = scheduler.results.capacity = program->values.count;
    count_readers(&scheduler);
    machine_foreach_block (block, program)
        schedule_block(&scheduler, block);
    /* What is live between blocks does not depend on the order within them. */
    program->has_liveness = true;
    machine_sum_up_demand(program);
}
