/* Finds the earlier instructions that one has to follow. Before allocation, shared and address registers are
 * the only ones that have their numbers. */
#include "adreno/agenda.h"

enum {
    FIRST_PREDICATE = MAIN_UNITS,
    FIRST_ADDRESS = FIRST_PREDICATE + 4,
    FIRST_SHARED = FIRST_ADDRESS + 4,
    FIRST_CLASS = FIRST_SHARED + (REGISTER_SHARED_END - REGISTER_FIRST_SHARED) * FULL,
    FIRST_LOAD_CHAIN = FIRST_CLASS + ORDER_CLASSES,
    PREDICATE_CHAIN = FIRST_LOAD_CHAIN + ORDER_CLASSES,
    FIRST_VALUE,
};

uint32_t agenda_count_resources(const MachineProgram *program)
{
    return FIRST_VALUE + (program->is_allocated ? 0 : program->values.count);
}

static AgendaResource *units_at(const Agenda *agenda, unsigned file, unsigned reg)
{
    static const uint16_t firsts[] = {
        [FILE_PREDICATE] = FIRST_PREDICATE, [FILE_ADDRESS] = FIRST_ADDRESS, [FILE_SHARED] = FIRST_SHARED};
    return &agenda->resources[firsts[file] + reg];
}

/* Before allocation, Turnip takes a result of another block to be still on its way, and its delay to be over.
 */
static void follow_earlier_block(const Agenda *agenda, const AgendaNode *start, AgendaEdge edge)
{
    AgendaNode *end = &agenda->nodes[edge.to];
    if (agenda->program->is_allocated || !agenda->block->index) {
        agenda_follow_edge(start, &edge, end);
        return;
    }
    for (AdrenoQueue queue = QUEUE_SS; edge.carries_value && queue < QUEUES; queue++) {
        if (start->is_pseudo ? start->awaited[queue] : edge.waits >> queue & 1)
            end->awaited[queue] = UINT32_MAX;
    }
}

static void add_edge(Agenda *agenda, uint32_t from, AgendaEdge edge)
{
    if (!from || from == edge.to)
        return;
    AgendaNode *start = &agenda->nodes[from];
    if (from < agenda->first_node) {
        follow_earlier_block(agenda, start, edge);
        return;
    }
    if (from < agenda->first_movable) {
        agenda_follow_edge(start, &edge, &agenda->nodes[edge.to]);
        return;
    }
    AgendaEdge *last = &agenda->edges.items[start->last_edge];
    if (last->to == edge.to) {
        last->delay = MAX(last->delay, edge.delay);
        last->waits |= edge.waits;
        last->carries_value |= edge.carries_value;
        return;
    }
    *(start->last_edge ? &last->next : &start->first_edge) = agenda->edges.count;
    start->last_edge = agenda->edges.count;
    array_push(agenda->program->scratch, &agenda->edges, edge);
    agenda->nodes[edge.to].waiting_for++;
}

/* The scalar ALU works in order. */
static unsigned result_wait(const AgendaNode *producer, const AgendaNode *reader)
{
    if (!producer->queue ||
        (adreno_is_scalar(producer->instruction) && adreno_is_scalar(reader->instruction)))
        return 0;
    return 1U << producer->queue;
}

static void await_result(Agenda *agenda, uint32_t from, uint32_t node, unsigned operand)
{
    const AgendaNode *producer = &agenda->nodes[from], *reader = &agenda->nodes[node];
    AgendaEdge edge = {node, .waits = result_wait(producer, reader), .carries_value = true};
    if (producer->cycles && !reader->is_pseudo)
        edge.delay = adreno_operand_delay(agenda->generator->chip, reader->instruction, operand,
                                          adreno_writes_half(producer->instruction));
    add_edge(agenda, from, edge);
}

static void add_reader(Agenda *agenda, AgendaResource *resource, uint32_t node)
{
    array_push(agenda->program->scratch, &agenda->readings, (AgendaReading){node, resource->readers});
    resource->readers = agenda->readings.count - 1;
}

/* Neighbouring units mostly have the same readers, and then share their list. */
static void read_units(Agenda *agenda, uint32_t node, unsigned index, AgendaResource *units, unsigned count)
{
    AgendaResource before = {0};
    for (unsigned i = 0; i < count; i++) {
        if (units[i].writer && (!i || units[i].writer != before.writer))
            await_result(agenda, units[i].writer, node, index);
        bool has_same_readers = i && units[i].readers == before.readers;
        before = units[i];
        if (has_same_readers)
            units[i].readers = units[i - 1].readers;
        else
            add_reader(agenda, &units[i], node);
    }
}

#define foreach_reader(reader, agenda, resource)                                                             \
    for (uint32_t reading = (resource)->readers, reader; (reader = (agenda)->readings.items[reading].node);  \
         reading = (agenda)->readings.items[reading].previous)

static void write_units(Agenda *agenda, uint32_t node, AgendaResource *units, unsigned count)
{
    const AgendaNode *nodes = agenda->nodes;
    bool may_wait = agenda->program->is_allocated && !adreno_is_scalar(nodes[node].instruction);
    AgendaResource before = {0};
    for (AgendaResource *unit = units; unit < units + count; unit++) {
        if (unit->writer != before.writer)
            add_edge(
                agenda, unit->writer,
                (AgendaEdge){node, .waits = may_wait ? result_wait(&nodes[unit->writer], &nodes[node]) : 0});
        if (unit->readers != before.readers) {
            foreach_reader(reader, agenda, unit) add_edge(
                agenda, reader, (AgendaEdge){node, .waits = may_wait ? nodes[reader].source_wait : 0});
        }
        before = *unit;
        *unit = (AgendaResource){node, 0};
    }
}

/* A texture instruction skips the components that its mask lacks. */
static void write_registers(Agenda *agenda, uint32_t node, const MachineDefinition *definition)
{
    const MachineInstruction *instruction = agenda->nodes[node].instruction;
    AgendaResource *units = units_at(agenda, definition->file, definition->reg);
    if (adreno_category(adreno_opcode_of(instruction)) != CATEGORY_TEXTURE || definition->size <= HALF) {
        write_units(agenda, node, units, definition->size);
        return;
    }
    unsigned width = adreno_width(adreno_writes_half(instruction));
    for (unsigned mask = adreno_form(instruction).write_mask; mask; mask &= mask - 1)
        write_units(agenda, node, units + width * __builtin_ctz(mask), width);
}

static void order_by_registers(Agenda *agenda, uint32_t node)
{
    const MachineProgram *program = agenda->program;
    const MachineInstruction *instruction = agenda->nodes[node].instruction;
    bool has_predicate = false;
    for (unsigned i = 0; i < instruction->operand_count && instruction->opcode != MACHINE_PHI; i++) {
        const MachineOperand *operand = &instruction->operands[i];
        if (!machine_is_register(operand))
            continue;
        AgendaResource *value =
            &agenda->resources[FIRST_VALUE + (program->is_allocated ? 0 : operand->value)];
        if (program->is_allocated || !operand->value || operand->is_fixed)
            read_units(agenda, node, i, units_at(agenda, operand->file, operand->reg), operand->size);
        if (program->is_allocated || !operand->value)
            continue;
        if (machine_value(program, operand->value)->is_variable)
            read_units(agenda, node, i, value, 1);
        else
            await_result(agenda, value->writer, node, i);
        has_predicate |= operand->file == FILE_PREDICATE;
    }
    machine_foreach_definition (definition, instruction) {
        if (program->is_allocated || definition->is_fixed)
            write_registers(agenda, node, definition);
        if (program->is_allocated || !definition->value)
            continue;
        write_units(agenda, node, &agenda->resources[FIRST_VALUE + definition->value], 1);
        has_predicate |= definition->file == FILE_PREDICATE;
    }
    /* Predicates cannot be spilled. While they keep their order, no more are live than selection allowed. */
    if (has_predicate)
        write_units(agenda, node, &agenda->resources[PREDICATE_CHAIN], 1);
}

/* Before allocation, Turnip holds back what follows a load as if it needed the result. */
static void follow_access(Agenda *agenda, uint32_t from, uint32_t node)
{
    bool waits = !agenda->program->is_allocated;
    if (from >= agenda->first_node)
        add_edge(
            agenda, from,
            (AgendaEdge){node, .waits = waits ? result_wait(&agenda->nodes[from], &agenda->nodes[node]) : 0});
}

static void order_by_classes(Agenda *agenda, uint32_t node)
{
    const MachineInstruction *instruction = agenda->nodes[node].instruction;
    for (unsigned bits = (instruction->reads | instruction->writes) & ~ORDER_LOCAL; bits; bits &= bits - 1) {
        AgendaResource *class = &agenda->resources[FIRST_CLASS + __builtin_ctz(bits)];
        follow_access(agenda, class->writer, node);
        if (!(instruction->writes & bits & -bits)) {
            add_reader(agenda, class, node);
            continue;
        }
        foreach_reader(reader, agenda, class) follow_access(agenda, reader, node);
        *class = (AgendaResource){node, 0};
    }
    /* The loads of one kind of memory keep their order too. */
    unsigned memory = instruction->reads & ORDER_MEMORIES;
    if (memory) {
        AgendaResource *chain = &agenda->resources[FIRST_LOAD_CHAIN + adreno_mask_length(memory) - 1];
        follow_access(agenda, chain->writer, node);
        chain->writer = node;
    }
}

void agenda_find_edges(Agenda *agenda, uint32_t node)
{
    order_by_registers(agenda, node);
    order_by_classes(agenda, node);
}

void agenda_set_writer(Agenda *agenda, const MachineDefinition *definition, uint32_t node)
{
    if (!agenda->program->is_allocated)
        agenda->resources[FIRST_VALUE + definition->value].writer = node;
    for (unsigned unit = 0; agenda->program->is_allocated && unit < definition->size; unit++)
        units_at(agenda, definition->file, definition->reg)[unit].writer = node;
}
