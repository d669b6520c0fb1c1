/* Runs a toy program as a wave would: both sides of a divergent branch, with the other lanes switched off. */
#include "toy.h"

enum { LARGEST_VALUE = 16, MOST_UNITS = 32, DEEPEST = 32, ALL_LANES = (1 << TOY_LANES) - 1 };

typedef struct {
    uint16_t lanes[TOY_LANES];
} Unit;

typedef struct {
    unsigned active,
        other; /* the condition of an if; for a loop, the lanes that had left the one around it */
} Frame;

typedef struct {
    const MachineProgram *program;
    Unit *values, *phi_values; /* LARGEST_VALUE units each */
    Unit *registers[TOY_FILES], *spill_areas[TOY_FILES];
    uint32_t stored[TOY_LANES];
    unsigned active, broken;
    Frame frames[DEEPEST];
    unsigned depth;
} Wave;

static Unit *place(const Wave *wave, MachineValue value, unsigned offset, unsigned file, unsigned reg)
{
    if (value && !wave->program->is_allocated)
        return &wave->values[value * LARGEST_VALUE + offset];
    return &wave->registers[file][reg];
}

static Unit *place_of(const Wave *wave, const MachineDefinition *definition)
{
    return place(wave, definition->value, 0, definition->file, definition->reg);
}

static Unit read_unit(const Wave *wave, const MachineOperand *operand, unsigned index)
{
    if (machine_is_register(operand))
        return place(wave, operand->value, operand->offset, operand->file, operand->reg)[index];
    Unit unit;
    for (unsigned lane = 0; lane < TOY_LANES; lane++)
        unit.lanes[lane] = index < 4 ? operand->bits >> 16 * index : 0;
    return unit;
}

static void write_units(const Wave *wave, Unit *to, const Unit *from, unsigned file, unsigned size)
{
    for (unsigned i = 0; i < size * TOY_LANES; i++) {
        if (file == TOY_SCALAR || wave->active >> i % TOY_LANES & 1)
            to[i / TOY_LANES].lanes[i % TOY_LANES] = from[i / TOY_LANES].lanes[i % TOY_LANES];
    }
}

/* Returns the number of units in all operands. */
static unsigned read_operands(const Wave *wave, const MachineInstruction *instruction, Unit *units)
{
    unsigned count = 0;
    machine_foreach_operand (operand, instruction) {
        for (unsigned i = 0; i < operand->size; i++)
            units[count++] = read_unit(wave, operand, i);
    }
    return count;
}

static void write_definitions(const Wave *wave, const MachineInstruction *instruction, const Unit *units)
{
    machine_foreach_definition (definition, instruction) {
        write_units(wave, place_of(wave, definition), units, definition->file, definition->size);
        units += definition->size;
    }
}

static void run_hash(Wave *wave, const MachineInstruction *instruction)
{
    static const Unit garbage[LARGEST_VALUE];
    machine_foreach_definition (definition, instruction) {
        if (wave->program->is_allocated && definition->is_early)
            write_units(wave, place_of(wave, definition), garbage, definition->file, definition->size);
    }
    Unit operands[MOST_UNITS];
    Unit results[4 * LARGEST_VALUE];
    unsigned count = read_operands(wave, instruction, operands);
    for (unsigned lane = 0; lane < TOY_LANES; lane++) {
        uint32_t hash =
            hash_combine(instruction->fields[0], instruction->reads & TOY_MEMORY ? wave->stored[lane] : 0);
        for (unsigned i = 0; i < count; i++)
            hash = hash_combine(hash, operands[i].lanes[lane]);
        if (instruction->opcode == TOY_STORE && wave->active >> lane & 1)
            wave->stored[lane] = hash_combine(wave->stored[lane], hash);
        for (unsigned i = 0; i < ARRAY_SIZE(results); i++)
            results[i].lanes[lane] = (hash + i) * 0x9e3779b1 >> 16;
    }
    write_definitions(wave, instruction, results);
}

static void run_inputs(const Wave *wave, const MachineInstruction *input)
{
    Unit units[LARGEST_VALUE] = {0};
    machine_foreach_definition (definition, input) {
        for (unsigned i = 0; i < definition->size * TOY_LANES; i++) {
            unsigned lane = definition->file == TOY_VECTOR ? i % TOY_LANES : 0;
            units[i / TOY_LANES].lanes[i % TOY_LANES] =
                hash_combine(hash_combine(definition->value, lane), i / TOY_LANES);
        }
        write_units(wave, place_of(wave, definition), units, definition->file, definition->size);
    }
}

static void change_mask(Wave *wave, ToyOpcode opcode, unsigned condition)
{
    if (opcode == TOY_IF || opcode == TOY_LOOP)
        wave->frames[++wave->depth] = (Frame){wave->active, opcode == TOY_IF ? condition : wave->broken};
    const Frame *frame = &wave->frames[wave->depth];
    switch (opcode) {
    case TOY_IF: wave->active &= condition; break;
    case TOY_ELSE: wave->active = frame->active & ~frame->other & ~wave->broken; break;
    case TOY_LOOP: wave->broken = 0; break;
    case TOY_BREAK: wave->broken |= wave->active; break;
    default:
        if (opcode == TOY_END_LOOP)
            wave->broken = frame->other;
        wave->active = frame->active & ~wave->broken;
        wave->depth--;
    }
    if (opcode == TOY_BREAK)
        wave->active = 0;
}

static Unit *spill_slot(const Wave *wave, unsigned file, unsigned slot, unsigned size)
{
    assert_true(slot + size <= wave->program->spill_area.units[file]);
    return &wave->spill_areas[file][slot];
}

static void run_instruction(Wave *wave, const MachineInstruction *instruction)
{
    Unit units[MOST_UNITS] = {0};
    read_operands(wave, instruction, units);
    const MachineOperand *operand = instruction->operands;
    const MachineDefinition *definition = instruction->definitions;
    unsigned mask = 0;
    switch (instruction->opcode) {
    case MACHINE_INPUT: run_inputs(wave, instruction); return;
    case TOY_MIX:
    case TOY_SAMPLE:
    case TOY_LOAD:
    case TOY_STORE: run_hash(wave, instruction); return;
    case TOY_IF:
    case TOY_ELSE:
    case TOY_END_IF:
    case TOY_LOOP:
    case TOY_BREAK:
    case TOY_END_LOOP: change_mask(wave, instruction->opcode, units[0].lanes[0]); return;
    case TOY_SPILL:
        write_units(wave, spill_slot(wave, operand->file, instruction->fields[0], operand->size), units,
                    operand->file, operand->size);
        return;
    case TOY_RELOAD:
        write_definitions(wave, instruction,
                          spill_slot(wave, definition->file, instruction->fields[0], definition->size));
        return;
    case TOY_DECREMENT:
    case TOY_BALLOT:
        for (unsigned lane = 0; lane < TOY_LANES; lane++)
            mask |= (units[0].lanes[lane] & 1) << lane;
        for (unsigned lane = 0; lane < TOY_LANES; lane++)
            units[0].lanes[lane] =
                instruction->opcode == TOY_BALLOT ? mask & wave->active : units[0].lanes[lane] - 1U;
        break;
    default: break;
    }
    write_definitions(wave, instruction, units);
}

/* Phis take their operands as the wave, or its active lanes, leave the predecessor. */
static void take_edge(const Wave *wave, const MachineBlock *from, MachineGraph graph)
{
    if (from->successors[graph].count != 1)
        return;
    const MachineBlock *to = from->successors[graph].items[0];
    unsigned edge = 0;
    while (to->predecessors[graph].items[edge] != from)
        edge++;
    machine_foreach_instruction (phi, to) {
        const MachineDefinition *definition = phi->definitions;
        if (phi->opcode != MACHINE_PHI || machine_file_graph(wave->program, definition->file) != graph)
            continue;
        for (unsigned i = 0; i < definition->size; i++) {
            Unit unit = read_unit(wave, &phi->operands[edge], i);
            write_units(wave, &wave->phi_values[definition->value * LARGEST_VALUE + i], &unit,
                        definition->file, 1);
        }
    }
}

/* Returns the block that runs next. */
static const MachineBlock *run_block(Wave *wave, const MachineBlock *block)
{
    const MachineBlock *next = machine_block_at(wave->program, block->index + 1);
    bool has_ended = false;
    machine_foreach_instruction (instruction, block) {
        if (instruction->flags & MACHINE_LOGICAL_END) {
            take_edge(wave, block, MACHINE_LOGICAL);
            has_ended = true;
        }
        if (instruction->opcode == MACHINE_PHI) {
            const MachineDefinition *definition = instruction->definitions;
            for (unsigned i = 0; i < definition->size; i++)
                place_of(wave, definition)[i] = wave->phi_values[definition->value * LARGEST_VALUE + i];
        } else if (!instruction->target) {
            run_instruction(wave, instruction);
        } else if (instruction->opcode == TOY_JUMP ||
                   !(read_unit(wave, instruction->operands, 0).lanes[0] & instruction->fields[0])) {
            next = instruction->target;
        }
    }
    if (!has_ended)
        take_edge(wave, block, MACHINE_LOGICAL);
    take_edge(wave, block, MACHINE_LINEAR);
    return next;
}

uint64_t toy_run(const MachineProgram *program)
{
    Arena *arena = program->arena;
    Wave wave = {
        .program = program,
        .values = arena_array(arena, Unit, program->values.count * LARGEST_VALUE),
        .phi_values = arena_array(arena, Unit, program->values.count * LARGEST_VALUE),
        .active = ALL_LANES,
    };
    for (unsigned file = 0; file < TOY_FILES; file++) {
        wave.registers[file] = arena_array(arena, Unit, MACHINE_MAX_UNITS);
        wave.spill_areas[file] = arena_array(arena, Unit, program->spill_area.units[file]);
    }
    unsigned steps = 0;
    for (const MachineBlock *block = program->blocks.items[0]; block; block = run_block(&wave, block)) {
        if (++steps > 1000000)
            machine_internal_error(program, "the program does not end");
    }
    uint64_t hash = 0;
    for (unsigned lane = 0; lane < TOY_LANES; lane++)
        hash = hash * 1000003 + wave.stored[lane];
    return hash;
}
