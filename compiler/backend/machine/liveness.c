/* Live sets by path exploration: each value is followed up from its uses to its definitions, so the work is
 * the size of the result (Brandner et al., "Computing Liveness Sets for SSA-Form Programs"). */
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

/* The last value that was found to be so, for one block. */
typedef struct {
    MachineValue defined, live_in, live_out;
} BlockMarks;

typedef struct {
    MachineProgram *program;
    ValueState *values;
    BlockMarks *marks;
    ARRAY(Event) events;
    MachineBlocks work;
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

static void mark_live_in(Liveness *liveness, MachineBlock *block, MachineValue value)
{
    if (liveness->marks[block->index].live_in == value)
        return;
    liveness->marks[block->index].live_in = value;
    array_push(liveness->program->arena, &block->live_in, value);
    array_push(liveness->program->scratch, &liveness->work, block);
}

static void mark_live_out(Liveness *liveness, MachineBlock *block, MachineValue value)
{
    BlockMarks *marks = &liveness->marks[block->index];
    if (marks->live_out == value)
        return;
    marks->live_out = value;
    array_push(liveness->program->arena, &block->live_out, value);
    if (marks->defined != value)
        mark_live_in(liveness, block, value);
}

static void explore(Liveness *liveness, MachineValue value)
{
    MachineProgram *program = liveness->program;
    const ValueState *state = &liveness->values[value];
    const Event *events = liveness->events.items;
    if (state->defined_in)
        liveness->marks[state->defined_in - 1].defined = value;
    for (uint32_t i = state->events; i; i = events[i].next) {
        if (events[i].kind == DEFINED)
            liveness->marks[events[i].block].defined = value;
    }
    for (uint32_t i = state->events; i; i = events[i].next) {
        if (events[i].kind == NEEDED_AT_START)
            mark_live_in(liveness, program->blocks.items[events[i].block], value);
        else if (events[i].kind == NEEDED_AT_END)
            mark_live_out(liveness, program->blocks.items[events[i].block], value);
    }

    MachineGraph graph = machine_value_graph(program, value);
    while (liveness->work.count) {
        const MachineBlock *block = array_pop(&liveness->work);
        const MachineBlocks *predecessors = &block->predecessors[graph];
        if (!predecessors->count)
            machine_internal_error(program, "%%%u is not defined on the way to block %u", value,
                                   block->index);
        for (uint32_t i = 0; i < predecessors->count; i++)
            mark_live_out(liveness, predecessors->items[i], value);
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

bool machine_tie_needs_copy(const MachineInstruction *instruction, const MachineDefinition *definition)
{
    const MachineProgram *program = instruction->block->program;
    const MachineOperand *operand = &instruction->operands[definition->tie - 1];
    if (!operand->value || !operand->is_killed || operand->is_fixed || definition->is_fixed)
        return true;
    MachineClass from = machine_value(program, operand->value)->class;
    MachineClass to = machine_value(program, definition->value)->class;
    return from.file != to.file || from.size != to.size || from.alignment < to.alignment ||
           (to.limit && from.limit != to.limit);
}

MachineOverhead machine_overhead(const MachineInstruction *instruction)
{
    const MachineProgram *program = instruction->block->program;
    const MachineFile *files = program->target->files;
    MachineOverhead overhead = {0};
    machine_foreach_definition (definition, instruction) {
        bool is_tied = definition->tie && !definition->is_tie_optional;
        if (!(is_tied | definition->is_early | definition->is_unused) || !definition->value ||
            (definition->is_fixed && definition->reg >= files[definition->file].allocatable))
            continue;
        unsigned units = machine_footprint(machine_value(program, definition->value)->class);
        if (is_tied ? machine_tie_needs_copy(instruction, definition) : definition->is_early)
            overhead.before.units[definition->file] += units;
        if (definition->is_unused && !machine_is_copy(instruction))
            overhead.after.units[definition->file] += units;
    }
    machine_foreach_operand (operand, instruction) {
        if (operand->is_fixed && operand->value && operand->reg < files[operand->file].allocatable)
            overhead.before.units[operand->file] += operand->size;
    }
    return overhead;
}

static inline void set_live(const MachineProgram *program, bool *live, MachineDemand *demand,
                            MachineValue value, bool is_live)
{
    if (!value || live[value] == is_live)
        return;
    live[value] = is_live;
    MachineClass class = machine_value(program, value)->class;
    demand->units[class.file] += is_live ? machine_footprint(class) : -machine_footprint(class);
}

static void raise_peak(MachineDemand *peak, const MachineDemand *demand, const MachineDemand *extra)
{
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        peak->units[file] = MAX(peak->units[file], demand->units[file] + extra->units[file]);
}

/* Steps back over all phis at once. */
static void measure_phis(MachineBlock *block, bool *live, MachineDemand *demand)
{
    MachineDemand unused = {0};
    machine_foreach_phi (phi, block) {
        MachineDefinition *definition = phi->definitions;
        definition->is_unused = !live[definition->value];
        if (definition->is_unused)
            unused.units[definition->file] +=
                machine_footprint(machine_value(block->program, definition->value)->class);
    }
    block->entry_demand = *demand;
    raise_peak(&block->demand, demand, &unused);
    machine_foreach_phi (phi, block)
        set_live(block->program, live, demand, phi->definitions->value, false);
    machine_foreach_phi (phi, block) {
        machine_foreach_operand (operand, phi)
            operand->is_killed = operand->value && !live[operand->value];
    }
}

void machine_measure_block(MachineBlock *block, bool *live)
{
    const MachineProgram *program = block->program;
    MachineDemand demand = {0};
    for (uint32_t i = 0; i < block->live_out.count; i++)
        set_live(program, live, &demand, block->live_out.items[i], true);
    block->demand = demand;

    machine_foreach_instruction_reverse (instruction, block) {
        if (instruction->opcode == MACHINE_PHI)
            break;
        MachineDemand after = demand;
        bool is_constrained = false;
        machine_foreach_definition (definition, instruction) {
            definition->is_unused = definition->value && !live[definition->value];
            is_constrained |= definition->is_unused | definition->is_early | (definition->tie != 0);
            set_live(program, live, &demand, definition->value, false);
        }
        machine_foreach_operand (operand, instruction) {
            operand->is_killed = operand->value && !live[operand->value];
            is_constrained |= operand->is_fixed;
        }
        machine_foreach_operand (operand, instruction)
            set_live(program, live, &demand, operand->value, true);

        MachineOverhead overhead = {0};
        if (is_constrained) {
            overhead = machine_overhead(instruction);
            raise_peak(&block->demand, &after, &overhead.after);
        }
        raise_peak(&block->demand, &demand, &overhead.before);
    }
    measure_phis(block, live, &demand);
    for (uint32_t i = 0; i < block->live_in.count; i++)
        live[block->live_in.items[i]] = false;
}

void machine_sum_up_demand(MachineProgram *program)
{
    program->demand = (MachineDemand){0};
    machine_foreach_block (block, program)
        raise_peak(&program->demand, &block->demand, &(MachineDemand){0});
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
        block->live_in.count = block->live_out.count = 0;
        collect_events(&liveness, block);
    }
    for (MachineValue value = 1; value < program->values.count; value++) {
        if (liveness.values[value].events)
            explore(&liveness, value);
    }
    find_loops(program);

    bool *live = arena_array(program->scratch, bool, program->values.count);
    machine_foreach_block (block, program)
        machine_measure_block(block, live);
    machine_sum_up_demand(program);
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
        for (uint32_t i = 0; i < block->live_in.count; i++)
            extend(&intervals[block->live_in.items[i]], position);
        machine_foreach_instruction (instruction, block) {
            if (instruction->opcode != MACHINE_PHI) {
                machine_foreach_operand (operand, instruction)
                    extend(&intervals[operand->value], position);
            }
            machine_foreach_definition (definition, instruction)
                extend(&intervals[definition->value], position);
            position++;
        }
        for (uint32_t i = 0; i < block->live_out.count; i++)
            extend(&intervals[block->live_out.items[i]], position);
    }
    return intervals;
}
