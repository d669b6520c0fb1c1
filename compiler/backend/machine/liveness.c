/* Live sets by path exploration: values are followed up from their uses to their definitions, so the work is
 * the size of the result (Brandner et al., "Computing Liveness Sets for SSA-Form Programs"). The 64 values of
 * one word of the sets are followed together. */
#include "backend/machine/internal.h"

typedef enum { NEEDED_AT_START, NEEDED_AT_END, DEFINED } EventKind;

typedef struct {
    uint32_t next; /* of the same value; 0 ends the list */
    uint32_t block : 30;
    uint32_t kind : 2;
} Event;

typedef struct {
    uint32_t events;
    uint32_t seen_in;    /* 1 + the last block that used or defined it */
    uint32_t defined_in; /* 1 + the last block that defined it */
} ValueState;

/* For one block and the word that is being explored. */
typedef struct {
    uint64_t defined, live_in, live_out;
    bool is_visited;
    bool is_pending; /* its predecessors have yet to hear of `live_in` */
} BlockMarks;

typedef struct {
    MachineProgram *program;
    ValueState *values;
    BlockMarks *marks;
    ARRAY(Event) events;
    Words visited;
    uint32_t pending_count;
    uint32_t pending_end; /* no block from here on is pending */
} Liveness;

static void add_event(Liveness *liveness, MachineValue value, uint32_t block, EventKind kind)
{
    uint32_t *head = &liveness->values[value].events;
    array_push(liveness->program->scratch, &liveness->events, (Event){*head, block, kind});
    *head = liveness->events.count - 1;
}

static void note_definition(Liveness *liveness, MachineInstruction *instruction, MachineValue value)
{
    ValueState *state = &liveness->values[value];
    MachineValueInfo *info = machine_value(liveness->program, value);
    uint32_t stamp = instruction->block->index + 1;
    info->is_variable = state->defined_in != 0;
    info->definition = instruction;
    if (state->defined_in && state->defined_in != stamp)
        add_event(liveness, value, state->defined_in - 1, DEFINED);
    state->defined_in = state->seen_in = stamp;
}

static void collect_events(Liveness *liveness, MachineBlock *block)
{
    machine_foreach_instruction (instruction, block) {
        machine_foreach_operand (operand, instruction) {
            if (!operand->value)
                continue;
            if (instruction->opcode == MACHINE_PHI) {
                const MachineBlocks *predecessors = &block->predecessors[machine_phi_graph(instruction)];
                add_event(liveness, operand->value,
                          predecessors->items[operand - instruction->operands]->index, NEEDED_AT_END);
            } else if (liveness->values[operand->value].seen_in != block->index + 1) {
                liveness->values[operand->value].seen_in = block->index + 1;
                add_event(liveness, operand->value, block->index, NEEDED_AT_START);
            }
        }
        machine_foreach_definition (definition, instruction) {
            if (definition->value)
                note_definition(liveness, instruction, definition->value);
        }
    }
}

static inline BlockMarks *visit(Liveness *liveness, uint32_t block)
{
    BlockMarks *marks = &liveness->marks[block];
    if (!marks->is_visited) {
        marks->is_visited = true;
        array_push(liveness->program->scratch, &liveness->visited, block);
    }
    return marks;
}

static inline void mark_live_in(Liveness *liveness, uint32_t block, uint64_t bits)
{
    BlockMarks *marks = &liveness->marks[block];
    if (!(bits & ~marks->live_in))
        return;
    marks->live_in |= bits;
    liveness->pending_count += !marks->is_pending;
    liveness->pending_end = MAX(liveness->pending_end, block + 1);
    marks->is_pending = true;
}

static inline void mark_live_out(Liveness *liveness, uint32_t block, uint64_t bits)
{
    BlockMarks *marks = visit(liveness, block);
    marks->live_out |= bits;
    mark_live_in(liveness, block, bits & ~marks->defined);
}

static BlockMarks *touch(Liveness *liveness, uint32_t block, MachineValue value)
{
    array_push(liveness->program->arena, &liveness->program->blocks.items[block]->touched_values, value);
    return visit(liveness, block);
}

static void mark_events(Liveness *liveness, MachineValue value, uint64_t bit)
{
    const ValueState *state = &liveness->values[value];
    const Event *events = liveness->events.items;
    if (state->defined_in)
        touch(liveness, state->defined_in - 1, value)->defined |= bit;
    for (uint32_t i = state->events; i; i = events[i].next) {
        if (events[i].kind == DEFINED)
            touch(liveness, events[i].block, value)->defined |= bit;
    }
    for (uint32_t i = state->events; i; i = events[i].next) {
        if (events[i].kind == NEEDED_AT_START) {
            touch(liveness, events[i].block, value);
            mark_live_in(liveness, events[i].block, bit);
        } else if (events[i].kind == NEEDED_AT_END) {
            mark_live_out(liveness, events[i].block, bit);
        }
    }
}

/* Takes the last block first, so that only loops make it come back to one. */
static void propagate(Liveness *liveness, const MachineValue *values, const uint64_t *bits_of_graph)
{
    MachineProgram *program = liveness->program;
    while (liveness->pending_count) {
        BlockMarks *marks = &liveness->marks[--liveness->pending_end];
        if (!marks->is_pending)
            continue;
        marks->is_pending = false;
        liveness->pending_count--;
        const MachineBlock *block = program->blocks.items[liveness->pending_end];
        for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
            const MachineBlocks *predecessors = &block->predecessors[graph];
            uint64_t bits = marks->live_in & bits_of_graph[graph];
            if (bits && !predecessors->count)
                machine_internal_error(program, "%%%u is not defined on the way to block %u",
                                       values[__builtin_ctzll(bits)], block->index);
            for (uint32_t i = 0; bits && i < predecessors->count; i++)
                mark_live_out(liveness, predecessors->items[i]->index, bits);
        }
    }
    liveness->pending_end = 0;
}

/* Spares later passes from seeing every value that follows the logical graph leave and come back. */
static void bridge_bypassed_blocks(Liveness *liveness, uint64_t logical_bits)
{
    MachineBlock *const *blocks = liveness->program->blocks.items;
    for (uint32_t i = 0, count = liveness->visited.count; i < count; i++) {
        uint32_t below = liveness->visited.items[i];
        uint64_t bits = liveness->marks[below].live_in & logical_bits;
        if (!bits || blocks[below]->is_bypassed)
            continue;
        uint32_t above = below - 1;
        while (blocks[above]->is_bypassed)
            above--;
        bits &= liveness->marks[above].live_out;
        for (uint32_t between = above + 1; bits && between < below; between++) {
            BlockMarks *marks = visit(liveness, between);
            marks->live_in |= bits;
            marks->live_out |= bits;
        }
    }
}

static void explore(Liveness *liveness, uint32_t word)
{
    MachineProgram *program = liveness->program;
    uint32_t first = word * MACHINE_SET_WORD_BITS;
    const MachineValue *values = &program->crossing_values.items[first];
    uint64_t bits_of_graph[MACHINE_GRAPHS] = {0};
    for (uint32_t i = 0; i < MIN(program->crossing_values.count - first, MACHINE_SET_WORD_BITS); i++) {
        if (!values[i])
            continue;
        bits_of_graph[machine_value_graph(program, values[i])] |= (uint64_t)1 << i;
        mark_events(liveness, values[i], (uint64_t)1 << i);
    }
    propagate(liveness, values, bits_of_graph);
    bridge_bypassed_blocks(liveness, bits_of_graph[MACHINE_LOGICAL]);

    while (liveness->visited.count) {
        MachineBlock *block = program->blocks.items[array_pop(&liveness->visited)];
        BlockMarks *marks = &liveness->marks[block->index];
        if (marks->live_in)
            array_push(program->arena, &block->live_in, (MachineSetWord){word, marks->live_in});
        if (marks->live_out)
            array_push(program->arena, &block->live_out, (MachineSetWord){word, marks->live_out});
        *marks = (BlockMarks){0};
    }
}

static bool is_bypassed(const MachineBlock *block)
{
    if (!block->index || block->predecessors[MACHINE_LOGICAL].count ||
        block->successors[MACHINE_LOGICAL].count)
        return false;
    machine_foreach_instruction (instruction, block) {
        if (machine_is_per_invocation(instruction))
            return false;
    }
    return true;
}

static void number_crossing_values(const Liveness *liveness)
{
    MachineProgram *program = liveness->program;
    program->crossing_values.count = 0;
    array_push(program->arena, &program->crossing_values, 0);
    for (MachineValue value = 1; value < program->values.count; value++) {
        bool is_crossing = liveness->values[value].events;
        machine_value(program, value)->crossing_index = is_crossing ? program->crossing_values.count : 0;
        if (is_crossing)
            array_push(program->arena, &program->crossing_values, value);
    }
}

static void find_loops(MachineProgram *program)
{
    Words ends = {0};
    machine_foreach_block (block, program) {
        while (ends.count && ends.items[ends.count - 1] <= block->index)
            ends.count--;
        block->loop_end = 0;
        for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
            for (uint32_t i = 0; i < block->predecessors[graph].count; i++) {
                uint32_t from = block->predecessors[graph].items[i]->index;
                if (from >= block->index)
                    block->loop_end = MAX(block->loop_end, from + 1);
            }
        }
        if (block->loop_end)
            array_push(program->scratch, &ends, block->loop_end);
        block->loop_depth = ends.count;
    }
}

void machine_compute_liveness(MachineProgram *program)
{
    arena_reset(program->scratch);
    Liveness liveness = {
        .program = program,
        .values = arena_array(program->scratch, ValueState, program->values.count),
        .marks = arena_array(program->scratch, BlockMarks, program->blocks.count),
    };
    array_push(program->scratch, &liveness.events, (Event){0});
    machine_foreach_block (block, program) {
        block->live_in.count = block->live_out.count = block->touched_values.count = 0;
        block->is_bypassed = is_bypassed(block);
        collect_events(&liveness, block);
    }
    number_crossing_values(&liveness);
    for (uint32_t word = 0; word * MACHINE_SET_WORD_BITS < program->crossing_values.count; word++)
        explore(&liveness, word);
    find_loops(program);
    machine_measure_program(program);
    program->has_liveness = true;
}

void machine_need_liveness(MachineProgram *program)
{
    if (!program->has_liveness)
        machine_compute_liveness(program);
    arena_reset(program->scratch);
}

static inline void extend(MachineInterval *interval, uint32_t position)
{
    if (!interval->start)
        interval->start = position;
    interval->end = position;
}

MachineInterval *machine_intervals(const MachineProgram *program)
{
    MachineInterval *intervals = arena_array(program->scratch, MachineInterval, program->values.count);
    uint32_t position = 1;
    machine_foreach_block (block, program) {
        Words arriving = machine_arriving_values(block);
        for (uint32_t i = 0; i < arriving.count; i++)
            extend(&intervals[arriving.items[i]], position);
        machine_foreach_instruction (instruction, block) {
            if (instruction->opcode != MACHINE_PHI) {
                machine_foreach_operand (operand, instruction)
                    extend(&intervals[operand->value], position);
            }
            machine_foreach_definition (definition, instruction)
                extend(&intervals[definition->value], position);
            position++;
        }
        Words departing = machine_departing_values(block);
        for (uint32_t i = 0; i < departing.count; i++)
            extend(&intervals[departing.items[i]], position);
    }
    return intervals;
}
