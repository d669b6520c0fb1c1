/* Register allocation on SSA form, in one walk over the blocks. Spilling has made sure that everything fits,
 * and a plan says where values need no copies. Where a vector or a fixed register finds no room, values move;
 * copies on the edges reconcile the blocks. */
#include "backend/machine/plan.h"

typedef struct {
    uint16_t *entry;                 /* the registers of live_in */
    uint16_t *exits[MACHINE_GRAPHS]; /* those of live_out, where each graph's edges leave */
} BlockRegisters;

/* An operand that is read from a copy, since its value is needed later or has to be in two places. */
typedef struct {
    MachineOperand *operand;
    MachineOperand source;
    uint32_t tenant;
} Duplicate;

typedef struct {
    MachineDefinition to;
    MachineOperand from;
} Move;

typedef struct {
    MachineProgram *program;
    MachineRegisters registers;
    const MachineMember *members;
    const MachineInterval *intervals;
    BlockRegisters *blocks;
    uint16_t *exit_registers; /* by value, at the end of one predecessor */

    /* For the current instruction. */
    uint32_t next_tenant;
    uint32_t *definition_tenants; /* 0 for one that needs no register */
    ARRAY(Duplicate) duplicates;
    ARRAY(Move) moves;
} Allocator;

static MachineTenant *tenant_of(const Allocator *allocator, uint32_t id)
{
    return &allocator->registers.tenants[id];
}

static MachineTenant *reset_tenant(Allocator *allocator, uint32_t id, MachineValue value, unsigned phases)
{
    MachineTenant *tenant = tenant_of(allocator, id);
    *tenant = (MachineTenant){
        .class = machine_value(allocator->program, value)->class,
        .reg = MACHINE_NO_REGISTER,
        .phases = phases,
        .end = allocator->intervals[value].end,
    };
    return tenant;
}

static void note_used(MachineProgram *program, const MachineDefinition *definition)
{
    uint32_t end = definition->reg + definition->size;
    if (end <= program->target->files[definition->file].allocatable)
        program->used.units[definition->file] = MAX(program->used.units[definition->file], end);
}

/* ---- Moves ---- */

static void add_move(Allocator *allocator, MachineClass class, unsigned reg, MachineOperand from)
{
    bool is_there = machine_is_register(&from) && from.file == class.file && from.reg == reg;
    if (is_there || from.kind == MACHINE_OPERAND_UNDEFINED)
        return;
    array_push(allocator->program->scratch, &allocator->moves,
               (Move){machine_register_definition(class.file, reg, class.size), from});
}

static void move_value(Allocator *allocator, MachineValue value, unsigned to, unsigned from)
{
    if (to != from)
        add_move(allocator, machine_value(allocator->program, value)->class, to,
                 machine_use_fixed(allocator->program, value, from));
}

static void emit_moves(Allocator *allocator, MachineBuilder builder)
{
    MachineInstruction *copy =
        machine_emit(&builder, MACHINE_COPY, allocator->moves.count, allocator->moves.count);
    copy->fields[MACHINE_FIELD_IS_MOVE] = true;
    for (uint32_t i = 0; i < allocator->moves.count; i++) {
        copy->definitions[i] = allocator->moves.items[i].to;
        copy->operands[i] = allocator->moves.items[i].from;
        note_used(allocator->program, &copy->definitions[i]);
    }
    allocator->moves.count = 0;
}

/* ---- Choosing registers ---- */

static bool try_register(Allocator *allocator, uint32_t id, unsigned reg)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineTenant *tenant = tenant_of(allocator, id);
    if (!machine_is_in_bounds(registers, tenant->class, reg) || !machine_is_free(registers, tenant, reg))
        return false;
    machine_occupy(registers, id, reg);
    return true;
}

static bool try_operand(Allocator *allocator, uint32_t id, const MachineOperand *operand, int offset)
{
    return operand->value && operand->file == tenant_of(allocator, id)->class.file &&
           try_register(allocator, id, tenant_of(allocator, operand->value)->reg + operand->offset + offset);
}

static bool try_hint(Allocator *allocator, uint32_t id, MachineValue value)
{
    unsigned hint = machine_value(allocator->program, value)->hint;
    const MachineTenant *tenant = tenant_of(allocator, id);
    if (hint == MACHINE_NO_REGISTER)
        return false;
    if (hint < allocator->program->target->files[tenant->class.file].allocatable)
        return try_register(allocator, id, hint);
    if (!machine_is_free(&allocator->registers, tenant, hint))
        return false;
    machine_occupy(&allocator->registers, id, hint);
    return true;
}

static MachineGroup *group_of(const Allocator *allocator, MachineValue value)
{
    return allocator->members[allocator->members[value].parent].group;
}

static int planned_register(const Allocator *allocator, MachineValue value)
{
    const MachineGroup *group = group_of(allocator, value);
    return group && group->has_base ? group->base + allocator->members[value].offset : MACHINE_NO_REGISTER;
}

/* A group goes where its first value does, planned or not. */
static void begin_group(const Allocator *allocator, const MachineDefinition *definition)
{
    MachineGroup *group = group_of(allocator, definition->value);
    if (!group || group->has_begun || definition->reg >= allocator->registers.bound.units[definition->file])
        return;
    group->has_begun = true;
    group->base = definition->reg - allocator->members[definition->value].offset;
}

/* An optional tie is worth less than a copy. */
static bool try_tie(Allocator *allocator, uint32_t id, const MachineOperand *tied)
{
    const MachineTenant *tenant = tenant_of(allocator, id);
    unsigned reg = tenant_of(allocator, tied->value)->reg + tied->offset;
    return machine_is_in_bounds(&allocator->registers, tenant->class, reg) &&
           machine_is_harmless(&allocator->registers, tenant, reg) && try_operand(allocator, id, tied, 0);
}

static void choose_register(Allocator *allocator, uint32_t id, MachineValue value, const MachineOperand *tied)
{
    if (!try_hint(allocator, id, value) && !(tied && try_tie(allocator, id, tied)))
        machine_house(&allocator->registers, id);
}

/* The units of a collect's parts that are already where they belong, if the vector is in `reg`. */
static unsigned count_in_place(const Allocator *allocator, const MachineInstruction *collect, unsigned reg)
{
    unsigned units = 0;
    machine_foreach_operand (part, collect) {
        if (part->value && part->file == collect->definitions->file &&
            tenant_of(allocator, part->value)->reg + part->offset == (int)reg)
            units += part->size;
        reg += part->size;
    }
    return units;
}

/* Builds the vector around some of its parts, if that saves more moves than it causes. */
static bool try_around_parts(Allocator *allocator, uint32_t id, const MachineInstruction *collect)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineTenant *tenant = tenant_of(allocator, id);
    unsigned best = MACHINE_NO_REGISTER;
    int64_t best_gain = 0;
    int offset = 0;
    machine_foreach_operand (part, collect) {
        int reg = tenant_of(allocator, part->value)->reg + part->offset - offset;
        offset += part->size;
        if (!part->value || !part->is_killed || part->file != tenant->class.file || reg == (int)best ||
            !machine_is_in_bounds(registers, tenant->class, reg))
            continue;
        int64_t gain =
            (int64_t)count_in_place(allocator, collect, reg) - machine_displacement(registers, tenant, reg);
        if (gain > best_gain) {
            best_gain = gain;
            best = reg;
        }
    }
    if (best == MACHINE_NO_REGISTER)
        return false;
    machine_claim(registers, id, best, false);
    machine_house_displaced(registers);
    return true;
}

/* ---- Instructions ---- */

static void add_duplicate(Allocator *allocator, MachineOperand *operand, uint32_t tenant)
{
    Duplicate duplicate = {operand, *operand, tenant};
    if (operand->value) {
        const MachineTenant *source = tenant_of(allocator, operand->value);
        duplicate.source.reg = (source->is_touched ? source->origin : source->reg) + operand->offset;
    }
    array_push(allocator->program->scratch, &allocator->duplicates, duplicate);
}

/* Whether a definition that is fixed will push a live operand out of its register. */
static bool is_overwritten(const MachineInstruction *instruction, const MachineOperand *operand)
{
    machine_foreach_definition (definition, instruction) {
        if (definition->is_fixed && definition->file == operand->file &&
            definition->reg < operand->reg + operand->size &&
            operand->reg < definition->reg + definition->size)
            return true;
    }
    return false;
}

/* A value that is not in place, or cannot stay there, is copied rather than moved: it need not move back. */
static void fix_operand(Allocator *allocator, const MachineInstruction *instruction, MachineOperand *operand)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineTenant *tenant = tenant_of(allocator, operand->value);
    if (tenant->reg + operand->offset == operand->reg &&
        (operand->is_killed || !is_overwritten(instruction, operand))) {
        machine_claim(registers, operand->value, tenant->reg, true);
        return;
    }
    for (uint32_t i = 0; i < allocator->duplicates.count; i++) {
        const MachineOperand *other = allocator->duplicates.items[i].operand;
        if (other->value == operand->value && other->reg == operand->reg)
            return;
    }
    uint32_t id = allocator->next_tenant++;
    reset_tenant(allocator, id, operand->value, MACHINE_BEFORE)->class.size = operand->size;
    add_duplicate(allocator, operand, id);
    machine_claim(registers, id, operand->reg, true);
}

static void prepare_operands(Allocator *allocator, MachineInstruction *instruction)
{
    bool has_fixed = false;
    machine_foreach_operand (operand, instruction) {
        if (operand->is_killed)
            machine_vacate(&allocator->registers, operand->value, MACHINE_AFTER);
        has_fixed |= operand->is_fixed;
    }
    if (!has_fixed)
        return;
    machine_foreach_operand (operand, instruction) {
        if (operand->is_fixed && operand->value)
            fix_operand(allocator, instruction, operand);
    }
}

/* The tenant that will hold a definition. Only one that takes over its tied operand has a register yet. */
static uint32_t definition_tenant(Allocator *allocator, MachineInstruction *instruction,
                                  const MachineDefinition *definition)
{
    MachineRegisters *registers = &allocator->registers;
    if (definition->is_unused && machine_is_copy(instruction))
        return 0;
    MachineOperand *tied =
        definition->tie && !definition->is_tie_optional ? &instruction->operands[definition->tie - 1] : NULL;
    if (tied && !machine_tie_needs_copy(instruction, definition)) {
        MachineTenant *tenant = tenant_of(allocator, tied->value);
        if (tenant->phases == MACHINE_BEFORE && machine_is_in_bounds(registers, tenant->class, tenant->reg)) {
            tenant->phases = MACHINE_THROUGH;
            machine_occupy(registers, tied->value, tenant->reg);
            return tied->value;
        }
    }

    uint32_t id = allocator->next_tenant++;
    MachineTenant *tenant = reset_tenant(allocator, id, definition->value,
                                         tied || definition->is_early ? MACHINE_THROUGH : MACHINE_AFTER);
    if (!definition->value)
        tenant->class = (MachineClass){definition->file, definition->size, 1, 0};
    if (tied)
        add_duplicate(allocator, tied, id);
    return id;
}

static bool needs_register(const Allocator *allocator, uint32_t id)
{
    return id && tenant_of(allocator, id)->reg == MACHINE_NO_REGISTER;
}

/* What a copy defines is best left where it is. This comes first, before other definitions take the place. */
static void keep_in_place(Allocator *allocator, const MachineInstruction *copy)
{
    unsigned offset = 0;
    for (unsigned i = 0; i < copy->definition_count; offset += copy->definitions[i++].size) {
        uint32_t id = allocator->definition_tenants[i];
        if (!needs_register(allocator, id))
            continue;
        if (copy->opcode == MACHINE_COLLECT)
            try_around_parts(allocator, id, copy);
        else if (copy->opcode == MACHINE_SPLIT)
            try_operand(allocator, id, copy->operands, offset);
        else
            try_operand(allocator, id, &copy->operands[i], 0);
    }
}

static void place_definitions(Allocator *allocator, MachineInstruction *instruction)
{
    uint32_t *ids = allocator->definition_tenants;
    for (unsigned i = 0; i < instruction->definition_count; i++)
        ids[i] = definition_tenant(allocator, instruction, &instruction->definitions[i]);
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (ids[i] && instruction->definitions[i].is_fixed)
            machine_claim(&allocator->registers, ids[i], instruction->definitions[i].reg, true);
    }
    if (allocator->registers.homeless.count)
        machine_house_displaced(&allocator->registers);
    if (machine_is_copy(instruction))
        keep_in_place(allocator, instruction);
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (needs_register(allocator, ids[i]))
            try_register(allocator, ids[i], planned_register(allocator, instruction->definitions[i].value));
    }
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        const MachineDefinition *definition = &instruction->definitions[i];
        if (needs_register(allocator, ids[i]))
            choose_register(allocator, ids[i], definition->value,
                            definition->tie ? &instruction->operands[definition->tie - 1] : NULL);
    }
}

/* Emits the moves that placing the definitions called for, and tells the operands where that left them. */
static void commit_operands(Allocator *allocator, MachineInstruction *instruction)
{
    MachineRegisters *registers = &allocator->registers;
    for (uint32_t i = 0; i < registers->touched.count; i++) {
        uint32_t id = registers->touched.items[i];
        if (id < allocator->program->values.count)
            move_value(allocator, id, registers->tenants[id].reg, registers->tenants[id].origin);
    }
    machine_forget_moves(registers);

    machine_foreach_operand (operand, instruction) {
        if (operand->value && !operand->is_fixed)
            operand->reg = tenant_of(allocator, operand->value)->reg + operand->offset;
    }
    while (allocator->duplicates.count) {
        Duplicate duplicate = array_pop(&allocator->duplicates);
        const MachineTenant *tenant = tenant_of(allocator, duplicate.tenant);
        add_move(allocator, tenant->class, tenant->reg, duplicate.source);
        machine_vacate(registers, duplicate.tenant, MACHINE_BEFORE);
        *duplicate.operand = (MachineOperand){
            .kind = duplicate.source.value ? MACHINE_OPERAND_VALUE : MACHINE_OPERAND_REGISTER,
            .file = tenant->class.file,
            .size = tenant->class.size,
            .offset = duplicate.source.offset,
            .is_killed = duplicate.source.is_killed,
            .reg = tenant->reg,
            .modifiers = duplicate.source.modifiers,
            .value = duplicate.source.value,
        };
    }
    if (allocator->moves.count)
        emit_moves(allocator, machine_before(instruction));
}

static void commit_definitions(Allocator *allocator, MachineInstruction *instruction)
{
    MachineRegisters *registers = &allocator->registers;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        uint32_t id = allocator->definition_tenants[i];
        instruction->definitions[i].reg = id ? tenant_of(allocator, id)->reg : MACHINE_NO_REGISTER;
        if (id) {
            machine_vacate(registers, id, MACHINE_THROUGH);
            note_used(allocator->program, &instruction->definitions[i]);
        }
    }
    machine_foreach_operand (operand, instruction) {
        if (operand->is_killed)
            machine_vacate(registers, operand->value, MACHINE_THROUGH);
    }
    machine_foreach_definition (definition, instruction) {
        if (definition->value && !definition->is_unused) {
            reset_tenant(allocator, definition->value, definition->value, MACHINE_THROUGH);
            machine_occupy(registers, definition->value, definition->reg);
            begin_group(allocator, definition);
        }
    }
}

static void mark_busy(MachineRegisters *registers, unsigned file, unsigned reg, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        registers->units[file][reg + i].busy_until = registers->position + MACHINE_BUSY_DISTANCE;
}

static void allocate_instruction(Allocator *allocator, MachineInstruction *instruction)
{
    allocator->next_tenant = allocator->program->values.count;
    prepare_operands(allocator, instruction);
    place_definitions(allocator, instruction);
    commit_operands(allocator, instruction);
    commit_definitions(allocator, instruction);

    if (machine_splits_pending_result(instruction)) {
        unsigned reg = instruction->operands->reg;
        machine_foreach_definition (part, instruction) {
            if (part->is_unused)
                mark_busy(&allocator->registers, instruction->operands->file, reg, part->size);
            reg += part->size;
        }
    }
    if (machine_is_pseudo(instruction) || !allocator->program->target->timing(instruction).is_asynchronous)
        return;
    machine_foreach_operand (operand, instruction) {
        if (operand->value)
            mark_busy(&allocator->registers, operand->file, operand->reg, operand->size);
    }
}

/* ---- Blocks and edges ---- */

static uint16_t *record_registers(const Allocator *allocator, const Words *values)
{
    uint16_t *registers = arena_array(allocator->program->scratch, uint16_t, values->count);
    for (uint32_t i = 0; i < values->count; i++)
        registers[i] = tenant_of(allocator, values->items[i])->reg;
    return registers;
}

/* Fills `exit_registers`, and tells the phis where their operands are on one incoming edge. */
static void look_at_edge(Allocator *allocator, MachineBlock *block, MachineGraph graph, uint32_t edge)
{
    const MachineBlock *from = block->predecessors[graph].items[edge];
    for (uint32_t i = 0; i < from->live_out.count; i++)
        allocator->exit_registers[from->live_out.items[i]] = allocator->blocks[from->index].exits[graph][i];
    machine_foreach_phi (phi, block) {
        if (machine_phi_graph(phi) == graph && phi->operands[edge].value)
            phi->operands[edge].reg =
                allocator->exit_registers[phi->operands[edge].value] + phi->operands[edge].offset;
    }
}

/* Live values start where the first predecessor left them. */
static void inherit_registers(Allocator *allocator, MachineBlock *block, MachineGraph graph)
{
    const MachineBlocks *predecessors = &block->predecessors[graph];
    bool is_reached = false;
    for (uint32_t i = predecessors->count; i--;) {
        if (predecessors->items[i]->index < block->index) {
            look_at_edge(allocator, block, graph, i);
            is_reached = true;
        }
    }
    for (uint32_t i = 0; i < block->live_in.count; i++) {
        MachineValue value = block->live_in.items[i];
        if (machine_value_graph(allocator->program, value) != graph)
            continue;
        if (!is_reached)
            machine_internal_error(allocator->program, "only back edges lead to block %u", block->index);
        reset_tenant(allocator, value, value, MACHINE_THROUGH);
        machine_occupy(&allocator->registers, value, allocator->exit_registers[value]);
    }
}

static void try_phi_operands(Allocator *allocator, const MachineInstruction *phi)
{
    const MachineBlocks *predecessors = &phi->block->predecessors[machine_phi_graph(phi)];
    for (unsigned i = 0; i < phi->operand_count; i++) {
        const MachineOperand *operand = &phi->operands[i];
        if (predecessors->items[i]->index < phi->block->index && operand->value &&
            operand->file == phi->definitions->file &&
            try_register(allocator, phi->definitions->value, operand->reg))
            return;
    }
}

static void enter_block(Allocator *allocator, MachineBlock *block)
{
    MachineRegisters *registers = &allocator->registers;
    inherit_registers(allocator, block, MACHINE_LOGICAL);
    inherit_registers(allocator, block, MACHINE_LINEAR);
    machine_foreach_phi (phi, block) {
        reset_tenant(allocator, phi->definitions->value, phi->definitions->value, MACHINE_THROUGH);
        try_register(allocator, phi->definitions->value,
                     planned_register(allocator, phi->definitions->value));
    }
    machine_foreach_phi (phi, block) {
        if (needs_register(allocator, phi->definitions->value))
            try_phi_operands(allocator, phi);
    }
    machine_foreach_phi (phi, block) {
        if (needs_register(allocator, phi->definitions->value))
            choose_register(allocator, phi->definitions->value, phi->definitions->value, NULL);
    }
    /* The edges will make these moves. */
    machine_forget_moves(registers);
    allocator->blocks[block->index].entry = record_registers(allocator, &block->live_in);

    machine_foreach_phi (phi, block) {
        MachineDefinition *definition = phi->definitions;
        definition->reg = tenant_of(allocator, definition->value)->reg;
        note_used(allocator->program, definition);
        begin_group(allocator, definition);
        if (definition->is_unused)
            machine_vacate(registers, definition->value, MACHINE_THROUGH);
    }
}

static void allocate_block(Allocator *allocator, MachineBlock *block)
{
    uint16_t **exits = allocator->blocks[block->index].exits;
    enter_block(allocator, block);
    machine_foreach_instruction (instruction, block) {
        if (instruction->opcode != MACHINE_PHI)
            allocate_instruction(allocator, instruction);
        if (instruction->flags & MACHINE_LOGICAL_END && !exits[MACHINE_LOGICAL])
            exits[MACHINE_LOGICAL] = record_registers(allocator, &block->live_out);
        allocator->registers.position++;
    }
    exits[MACHINE_LINEAR] = record_registers(allocator, &block->live_out);
    if (!exits[MACHINE_LOGICAL])
        exits[MACHINE_LOGICAL] = exits[MACHINE_LINEAR];
    for (uint32_t i = 0; i < block->live_out.count; i++)
        machine_vacate(&allocator->registers, block->live_out.items[i], MACHINE_THROUGH);
}

static void resolve_edge(Allocator *allocator, MachineBlock *block, MachineGraph graph, uint32_t edge)
{
    MachineProgram *program = allocator->program;
    look_at_edge(allocator, block, graph, edge);
    for (uint32_t i = 0; i < block->live_in.count; i++) {
        MachineValue value = block->live_in.items[i];
        if (machine_value_graph(program, value) == graph)
            move_value(allocator, value, allocator->blocks[block->index].entry[i],
                       allocator->exit_registers[value]);
    }
    machine_foreach_phi (phi, block) {
        if (machine_phi_graph(phi) == graph)
            add_move(allocator, machine_value(program, phi->definitions->value)->class, phi->definitions->reg,
                     phi->operands[edge]);
    }
    if (!allocator->moves.count)
        return;
    MachineBlock *from = block->predecessors[graph].items[edge];
    if (from->successors[graph].count > 1)
        machine_internal_error(program, "the critical edge from block %u to %u needs a copy", from->index,
                               block->index);
    emit_moves(allocator, machine_at_exit(from, graph));
}

/* ---- The whole program ---- */

/* The edge into a block with one predecessor may have no room for copies, but the block has. */
static void replace_lone_phis(MachineBlock *block)
{
    MachineBuilder builders[MACHINE_GRAPHS] = {0};
    machine_foreach_phi (phi, block) {
        MachineGraph graph = machine_phi_graph(phi);
        if (phi->operand_count != 1 || block->predecessors[graph].items[0]->successors[graph].count == 1)
            continue;
        if (!builders[graph].block)
            builders[graph] = machine_at_entry(block, graph);
        machine_remove(phi);
        machine_insert(block, builders[graph].before, phi);
        phi->opcode = MACHINE_COPY;
    }
}

/* Returns the most operands and definitions that an instruction has. Raises `needed` to the fixed definitions
 * that are allocatable, and `named` to all registers that are fixed or hinted at. */
static unsigned survey(const MachineProgram *program, MachineDemand *needed, MachineDemand *named)
{
    unsigned widest = 0;
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            widest = MAX(widest, (unsigned)instruction->definition_count + instruction->operand_count);
            machine_foreach_operand (operand, instruction) {
                if (operand->is_fixed)
                    named->units[operand->file] =
                        MAX(named->units[operand->file], (uint32_t)operand->reg + operand->size);
            }
            machine_foreach_definition (definition, instruction) {
                uint32_t reg =
                    definition->is_fixed ? definition->reg : machine_value(program, definition->value)->hint;
                uint32_t end = reg + definition->size;
                if (reg != MACHINE_NO_REGISTER)
                    named->units[definition->file] = MAX(named->units[definition->file], end);
                if (definition->is_fixed && end <= program->target->files[definition->file].allocatable)
                    needed->units[definition->file] = MAX(needed->units[definition->file], end);
            }
        }
    }
    return widest;
}

static void start_allocator(Allocator *allocator, MachineProgram *program)
{
    MachineDemand needed = program->demand;
    MachineDemand named = program->limit;
    unsigned widest = survey(program, &needed, &named);
    Arena *scratch = program->scratch;
    *allocator = (Allocator){
        .program = program,
        .registers =
            {
                .program = program,
                .tenants = arena_array(scratch, MachineTenant, program->values.count + widest),
                .position = 1,
            },
        .intervals = machine_intervals(program),
        .blocks = arena_array(scratch, BlockRegisters, program->blocks.count),
        .exit_registers = arena_array(scratch, uint16_t, program->values.count),
        .definition_tenants = arena_array(scratch, uint32_t, widest),
    };
    allocator->members = machine_coalesce(program);
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
        allocator->registers.units[file] = arena_array(scratch, MachineUnit, named.units[file]);
        machine_raise_bound(&allocator->registers, file, needed.units[file]);
    }
    machine_plan_registers(&allocator->registers, allocator->members);
}

void machine_allocate(MachineProgram *program)
{
    machine_foreach_block (block, program)
        replace_lone_phis(block);
    machine_need_liveness(program);
    /* Uniform files first, since spilling them can add to the others' demand. */
    for (MachineGraph graph = MACHINE_GRAPHS; graph--;) {
        for (unsigned file = 0; file < MACHINE_MAX_FILES; file++) {
            if (machine_file_graph(program, file) == graph && machine_must_spill(program, file))
                machine_spill(program, file);
        }
    }

    Allocator allocator;
    start_allocator(&allocator, program);
    machine_foreach_block (block, program)
        allocate_block(&allocator, block);
    for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
        machine_foreach_block (block, program) {
            for (uint32_t edge = 0; edge < block->predecessors[graph].count; edge++)
                resolve_edge(&allocator, block, graph, edge);
        }
    }

    if (program->job->optimizer->check)
        machine_check_allocation(program);
    program->is_allocated = true;
    machine_lower_pseudo_instructions(program);
    machine_check(program, "register allocation");
}
