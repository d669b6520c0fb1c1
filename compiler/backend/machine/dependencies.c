#include "backend/machine/dependencies.h"

enum {
    FIRST_CLASS = MACHINE_MAX_FILES * MACHINE_MAX_UNITS,
    FIRST_VALUE = FIRST_CLASS + 16,
};

MachineDependencies machine_start_dependencies(MachineProgram *program)
{
    uint32_t value_count = program->values.count;
    MachineDependencies graph = {
        .program = program,
        .resources = arena_array(program->scratch, MachineResource, FIRST_VALUE + value_count),
        .replaced_values = arena_array(program->scratch, MachineValue, value_count),
        .live = arena_array(program->scratch, bool, value_count),
    };
    machine_foreach_block (block, program) {
        machine_foreach_phi (phi, block) {
            for (unsigned i = 0; i < phi->operand_count; i++) {
                if (block->predecessors[machine_phi_graph(phi)].items[i]->index >= block->index)
                    graph.replaced_values[phi->operands[i].value] = phi->definitions->value;
                else if (!block->loop_end && phi->operand_count == 2 &&
                         !graph.replaced_values[phi->operands[i].value])
                    graph.replaced_values[phi->operands[i].value] = phi->operands[!i].value;
            }
        }
    }
    return graph;
}

static inline MachineResource *resource_at(MachineDependencies *graph, uint32_t index)
{
    MachineResource *resource = &graph->resources[index];
    if (resource->stamp != graph->stamp)
        *resource = (MachineResource){.stamp = graph->stamp};
    return resource;
}

static inline MachineResource *unit_at(MachineDependencies *graph, unsigned file, unsigned reg)
{
    return resource_at(graph, file * MACHINE_MAX_UNITS + reg);
}

/* To the newest node. */
static inline void add_edge(MachineDependencies *graph, uint32_t from, unsigned latency, bool carries_value)
{
    uint32_t to = graph->nodes.count - 1;
    MachineNode *source = &graph->nodes.items[from];
    if (from == to)
        return;
    MachineEdge *newest = source->successors ? &graph->edges.items[source->successors - 1] : NULL;
    if (newest && newest->to == to) {
        newest->latency = MAX(newest->latency, latency);
        newest->carries_value |= carries_value;
        return;
    }
    array_push(graph->program->scratch, &graph->edges,
               (MachineEdge){from, to, source->successors, latency, carries_value});
    source->successors = graph->edges.count;
}

static inline void add_reader(MachineDependencies *graph, MachineResource *resource)
{
    array_push(graph->program->scratch, &graph->links,
               (MachineLink){graph->nodes.count - 1, resource->readers});
    resource->readers = graph->links.count;
}

/* Copies take no time of their own: a reader waits for the instructions behind them. */
static void await_result(MachineDependencies *graph, uint32_t from, unsigned copies_to_pass)
{
    const MachineNode *producer = &graph->nodes.items[from];
    const MachineInstruction *reader = graph->nodes.items[graph->nodes.count - 1].instruction;
    if (machine_is_pseudo(reader)) {
        add_edge(graph, from, 0, true);
    } else if (!machine_is_pseudo(producer->instruction)) {
        add_edge(graph, from, producer->timing.latency, true);
    } else {
        add_edge(graph, from, 0, true);
        for (uint32_t i = producer->first_edge; copies_to_pass && i < producer->edge_end; i++) {
            if (graph->edges.items[i].carries_value)
                await_result(graph, graph->edges.items[i].from, copies_to_pass - 1);
        }
    }
}

static void read_result(MachineDependencies *graph, MachineResource *resource)
{
    if (resource->writer)
        await_result(graph, resource->writer - 1, 2);
    add_reader(graph, resource);
}

static void follow_readers(MachineDependencies *graph, const MachineResource *resource)
{
    for (uint32_t link = resource->readers; link; link = graph->links.items[link - 1].next)
        add_edge(graph, graph->links.items[link - 1].node, 0, false);
}

static void write_resource(MachineDependencies *graph, MachineResource *resource)
{
    if (resource->writer)
        add_edge(graph, resource->writer - 1, 0, false);
    follow_readers(graph, resource);
    *resource = (MachineResource){.stamp = graph->stamp, .writer = graph->nodes.count};
}

/* Passing another reader would cost these a copy of the operand. */
static bool takes_over(const MachineInstruction *instruction, unsigned operand)
{
    machine_foreach_definition (definition, instruction) {
        if (machine_is_tied(definition) && definition->tie == operand + 1)
            return true;
    }
    return machine_is_copy(instruction);
}

static void read_value(MachineDependencies *graph, const MachineInstruction *instruction, unsigned index)
{
    const MachineOperand *operand = &instruction->operands[index];
    MachineResource *resource = resource_at(graph, FIRST_VALUE + operand->value);
    if (operand->is_killed && resource->readers && takes_over(instruction, index))
        follow_readers(graph, resource);
    read_result(graph, resource);

    if (!resource->range) {
        unsigned units = machine_footprint(machine_value(graph->program, operand->value)->class);
        array_push(graph->program->scratch, &graph->ranges,
                   (MachineLiveRange){.readers = 1, .file = operand->file, .units = units});
        resource->range = graph->ranges.count;
    }
    MachineLiveRange *range = &graph->ranges.items[resource->range - 1];
    if (range->last_reader == graph->nodes.count)
        return;
    range->last_reader = graph->nodes.count;
    range->readers += !operand->is_killed;
    resource->is_killed = operand->is_killed;
    array_push(graph->program->scratch, &graph->reads, resource->range - 1);
}

static void write_value(MachineDependencies *graph, MachineNode *node, const MachineDefinition *definition)
{
    write_resource(graph, resource_at(graph, FIRST_VALUE + definition->value));
    if (!definition->is_unused)
        node->born[definition->file] +=
            machine_footprint(machine_value(graph->program, definition->value)->class);

    /* While the old value lives, the new one cannot have its register. */
    MachineValue old = graph->replaced_values[definition->value];
    if (old && resource_at(graph, FIRST_VALUE + old)->is_killed)
        follow_readers(graph, resource_at(graph, FIRST_VALUE + old));
}

static void order_by_classes(MachineDependencies *graph, const MachineInstruction *instruction)
{
    unsigned reads = instruction->reads;
    if (graph->program->target->execution_mask && machine_is_per_invocation(instruction))
        reads |= graph->program->target->execution_mask;
    for (unsigned bits = reads | instruction->writes; bits; bits &= bits - 1) {
        MachineResource *resource = resource_at(graph, FIRST_CLASS + __builtin_ctz(bits));
        if (instruction->writes & bits & -bits) {
            write_resource(graph, resource);
            continue;
        }
        if (resource->writer)
            add_edge(graph, resource->writer - 1, 0, false);
        add_reader(graph, resource);
    }
}

static void order_by_registers(MachineDependencies *graph, MachineNode *node)
{
    const MachineInstruction *instruction = node->instruction;
    bool has_overhead = false;
    for (unsigned i = 0; i < instruction->operand_count; i++) {
        const MachineOperand *operand = &instruction->operands[i];
        if (!machine_is_register(operand))
            continue;
        if (operand->value)
            read_value(graph, instruction, i);
        for (unsigned unit = 0; (!operand->value || operand->is_fixed) && unit < operand->size; unit++)
            read_result(graph, unit_at(graph, operand->file, operand->reg + unit));
        has_overhead |= operand->is_fixed;
    }
    machine_foreach_definition (definition, instruction) {
        if (definition->value)
            write_value(graph, node, definition);
        for (unsigned unit = 0; definition->is_fixed && unit < definition->size; unit++)
            write_resource(graph, unit_at(graph, definition->file, definition->reg + unit));
        has_overhead |= definition->is_unused | definition->is_early | (definition->tie != 0);
    }
    if (!has_overhead)
        return;
    MachineOverhead overhead = machine_overhead(instruction);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        node->extra_before[file] = overhead.before.units[file];
        node->extra_after[file] = overhead.after.units[file];
    }
}

/* Growing in steps would leave more behind than a large block needs. */
static void make_room(MachineDependencies *graph, const MachineBlock *block)
{
    uint32_t count = 0, operands = 0;
    machine_foreach_instruction (instruction, block) {
        count++;
        operands += instruction->operand_count;
    }
    Arena *scratch = graph->program->scratch;
    array_reserve(scratch, &graph->nodes, count);
    array_reserve(scratch, &graph->order, count);
    array_reserve(scratch, &graph->edges, operands + count);
    array_reserve(scratch, &graph->links, operands + count);
}

void machine_find_dependencies(MachineDependencies *graph, MachineBlock *block)
{
    MachineProgram *program = graph->program;
    graph->block = block;
    graph->stamp++;
    graph->nodes.count = graph->edges.count = graph->ranges.count = 0;
    graph->reads.count = graph->links.count = graph->order.count = 0;
    graph->demand = block->entry_demand;
    make_room(graph, block);

    uint32_t fence = 0; /* 1 + the last */
    machine_foreach_instruction (instruction, block) {
        if (instruction->opcode == MACHINE_PHI)
            continue;
        array_push(program->scratch, &graph->nodes,
                   (MachineNode){.instruction = instruction,
                                 .first_edge = graph->edges.count,
                                 .first_read = graph->reads.count});
        MachineNode *node = &graph->nodes.items[graph->nodes.count - 1];
        if (!machine_is_pseudo(instruction))
            node->timing = program->target->timing(instruction);
        order_by_registers(graph, node);
        order_by_classes(graph, instruction);
        if (fence)
            add_edge(graph, fence - 1, 0, false);
        if (machine_is_fence(instruction)) {
            for (; fence < graph->nodes.count; fence++) {
                if (!graph->nodes.items[fence].successors)
                    add_edge(graph, fence, 0, false);
            }
        }
        node->edge_end = graph->edges.count;
        node->read_end = graph->reads.count;
        node->waiting_for = node->edge_end - node->first_edge;
    }
}

MachineDemand machine_append_node(MachineDependencies *graph, uint32_t index)
{
    const MachineNode *node = &graph->nodes.items[index];
    int32_t change[MACHINE_MAX_FILES];
    machine_demand_change(graph, node, change);
    MachineDemand peak;
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        peak.units[file] = machine_peak_at(graph, node, file, change[file]);
    machine_change_demand(graph, node, change);
    array_push(graph->program->scratch, &graph->order, index);
    return peak;
}

void machine_undo_order(MachineDependencies *graph)
{
    while (graph->order.count) {
        MachineNode *node = &graph->nodes.items[array_pop(&graph->order)];
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
            graph->demand.units[file] -= node->born[file];
        for (uint32_t i = node->first_read; i < node->read_end; i++) {
            MachineLiveRange *range = &graph->ranges.items[graph->reads.items[i]];
            graph->demand.units[range->file] += range->readers++ ? 0 : range->units;
        }
        node->waiting_for = node->edge_end - node->first_edge;
    }
}

void machine_apply_order(const MachineDependencies *graph)
{
    uint32_t first = 0;
    while (first < graph->order.count && graph->order.items[first] == first)
        first++;
    if (first == graph->order.count)
        return;
    for (uint32_t i = first; i < graph->order.count; i++) {
        MachineInstruction *instruction = graph->nodes.items[graph->order.items[i]].instruction;
        machine_remove(instruction);
        machine_insert(graph->block, NULL, instruction);
    }
    /* What is live between blocks does not depend on the order within them. */
    machine_measure_block(graph->block, graph->live);
    graph->program->has_liveness = true;
}
