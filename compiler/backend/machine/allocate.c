/* Register allocation on SSA form, in one walk over the blocks. Spilling has made sure that everything fits,
 * and a plan says where values need no copies. Where a vector or a fixed register finds no room, values move;
 * copies on the edges reconcile the blocks. */
#include "backend/machine/allocator.h"

/* ---- Blocks and edges ---- */

static uint16_t *record_registers(const MachineAllocator *allocator, const Words *values)
{
    uint16_t *registers = arena_array(allocator->program->scratch, uint16_t, values->count);
    for (uint32_t i = 0; i < values->count; i++)
        registers[i] = machine_tenant_of(allocator, values->items[i])->reg;
    return registers;
}

/* Live sets are sorted, so `cursor` only moves on while values are asked for in rising order. */
static unsigned exit_register(const MachineAllocator *allocator, const MachineBlock *from, MachineGraph graph,
                              MachineValue value, uint32_t *cursor)
{
    while (from->live_out.items[*cursor] != value)
        ++*cursor;
    return allocator->blocks[from->index].exits[graph][*cursor];
}

static void locate_phi_operands(MachineAllocator *allocator, MachineBlock *block, MachineGraph graph,
                                uint32_t edge)
{
    if (!block->first || block->first->opcode != MACHINE_PHI)
        return;
    const MachineBlock *from = block->predecessors[graph].items[edge];
    for (uint32_t i = 0; i < from->live_out.count; i++)
        allocator->exit_registers[from->live_out.items[i]] = allocator->blocks[from->index].exits[graph][i];
    machine_foreach_phi (phi, block) {
        MachineOperand *operand = &phi->operands[edge];
        if (machine_phi_graph(phi) == graph && operand->value)
            operand->reg = allocator->exit_registers[operand->value] + operand->offset;
    }
}

/* The first predecessor that has been allocated, or NULL. */
static const MachineBlock *find_origin(const MachineBlock *block, MachineGraph graph)
{
    for (uint32_t i = 0; i < block->predecessors[graph].count; i++) {
        if (block->predecessors[graph].items[i]->index < block->index)
            return block->predecessors[graph].items[i];
    }
    return NULL;
}

/* Live values start where the origin left them. Those that the block before left in the same place stay. */
static void inherit_registers(MachineAllocator *allocator, MachineBlock *block)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineBlock *origins[MACHINE_GRAPHS] = {find_origin(block, MACHINE_LOGICAL),
                                                   find_origin(block, MACHINE_LINEAR)};
    uint32_t cursors[MACHINE_GRAPHS] = {0};
    uint16_t *entry = allocator->blocks[block->index].entry =
        arena_array(allocator->program->scratch, uint16_t, block->live_in.count);
    for (uint32_t i = 0; i < block->live_in.count; i++) {
        MachineValue value = block->live_in.items[i];
        MachineGraph graph = machine_value_graph(allocator->program, value);
        if (!origins[graph])
            machine_internal_error(allocator->program, "only back edges lead to block %u", block->index);
        entry[i] = exit_register(allocator, origins[graph], graph, value, &cursors[graph]);
    }

    const Words *left =
        block->index ? &allocator->program->blocks.items[block->index - 1]->live_out : &(Words){0};
    for (uint32_t i = 0, j = 0; i < left->count; i++) {
        while (j < block->live_in.count && block->live_in.items[j] < left->items[i])
            j++;
        if (j == block->live_in.count || block->live_in.items[j] != left->items[i] ||
            entry[j] != machine_tenant_of(allocator, left->items[i])->reg)
            machine_vacate(registers, left->items[i], MACHINE_THROUGH);
    }
    for (uint32_t i = 0; i < block->live_in.count; i++) {
        MachineTenant *tenant = machine_tenant_of(allocator, block->live_in.items[i]);
        if (!tenant->phases) {
            tenant->phases = MACHINE_THROUGH;
            machine_occupy(registers, block->live_in.items[i], entry[i]);
        }
    }
}

static void try_phi_operands(MachineAllocator *allocator, const MachineInstruction *phi)
{
    const MachineBlocks *predecessors = &phi->block->predecessors[machine_phi_graph(phi)];
    for (unsigned i = 0; i < phi->operand_count; i++) {
        const MachineOperand *operand = &phi->operands[i];
        if (predecessors->items[i]->index < phi->block->index && operand->value &&
            operand->file == phi->definitions->file &&
            machine_try_register(allocator, phi->definitions->value, operand->reg))
            return;
    }
}

static void enter_block(MachineAllocator *allocator, MachineBlock *block)
{
    MachineRegisters *registers = &allocator->registers;
    inherit_registers(allocator, block);
    for (MachineGraph graph = 0; graph < MACHINE_GRAPHS; graph++) {
        for (uint32_t edge = 0; edge < block->predecessors[graph].count; edge++) {
            if (block->predecessors[graph].items[edge]->index < block->index)
                locate_phi_operands(allocator, block, graph, edge);
        }
    }
    machine_foreach_phi (phi, block) {
        machine_reset_tenant(allocator, phi->definitions->value, phi->definitions->value, MACHINE_THROUGH);
        machine_try_register(allocator, phi->definitions->value,
                             machine_planned_register(allocator, phi->definitions->value));
    }
    machine_foreach_phi (phi, block) {
        if (machine_needs_register(allocator, phi->definitions->value))
            try_phi_operands(allocator, phi);
    }
    machine_foreach_phi (phi, block) {
        if (machine_needs_register(allocator, phi->definitions->value))
            machine_choose_register(allocator, phi->definitions->value, phi->definitions->value, NULL);
    }
    /* The edges will make these moves. */
    if (registers->touched.count)
        allocator->blocks[block->index].entry = record_registers(allocator, &block->live_in);
    machine_forget_moves(registers);

    machine_foreach_phi (phi, block) {
        MachineDefinition *definition = phi->definitions;
        definition->reg = machine_tenant_of(allocator, definition->value)->reg;
        machine_note_used(allocator->program, definition);
        machine_begin_group(allocator, definition);
        if (definition->is_unused)
            machine_vacate(registers, definition->value, MACHINE_THROUGH);
    }
}

static void allocate_block(MachineAllocator *allocator, MachineBlock *block)
{
    uint16_t **exits = allocator->blocks[block->index].exits;
    enter_block(allocator, block);
    machine_foreach_instruction (instruction, block) {
        if (instruction->opcode != MACHINE_PHI)
            machine_allocate_instruction(allocator, instruction);
        if (instruction->flags & MACHINE_LOGICAL_END && !exits[MACHINE_LOGICAL])
            exits[MACHINE_LOGICAL] = record_registers(allocator, &block->live_out);
        allocator->registers.position++;
    }
    exits[MACHINE_LINEAR] = record_registers(allocator, &block->live_out);
    if (!exits[MACHINE_LOGICAL])
        exits[MACHINE_LOGICAL] = exits[MACHINE_LINEAR];
}

static void resolve_edge(MachineAllocator *allocator, MachineBlock *block, MachineGraph graph, uint32_t edge)
{
    MachineProgram *program = allocator->program;
    MachineBlock *from = block->predecessors[graph].items[edge];
    bool has_phis = block->first && block->first->opcode == MACHINE_PHI;
    if (!has_phis && from == find_origin(block, graph))
        return;
    for (uint32_t i = 0, cursor = 0; i < block->live_in.count; i++) {
        MachineValue value = block->live_in.items[i];
        if (machine_value_graph(program, value) == graph)
            machine_move_value(allocator, value, allocator->blocks[block->index].entry[i],
                               exit_register(allocator, from, graph, value, &cursor));
    }
    if (from->index >= block->index)
        locate_phi_operands(allocator, block, graph, edge);
    machine_foreach_phi (phi, block) {
        if (machine_phi_graph(phi) == graph)
            machine_add_move(allocator, machine_value(program, phi->definitions->value)->class,
                             phi->definitions->reg, phi->operands[edge]);
    }
    if (!allocator->moves.count)
        return;
    if (from->successors[graph].count > 1)
        machine_internal_error(program, "the critical edge from block %u to %u needs a copy", from->index,
                               block->index);
    machine_emit_moves(allocator, machine_at_exit(from, graph));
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

static void start_allocator(MachineAllocator *allocator, MachineProgram *program)
{
    MachineDemand needed = program->demand;
    MachineDemand named = program->limit;
    unsigned widest = survey(program, &needed, &named);
    Arena *scratch = program->scratch;
    *allocator = (MachineAllocator){
        .program = program,
        .registers =
            {
                .program = program,
                .tenants = arena_array(scratch, MachineTenant, program->values.count + widest),
                .position = 1,
            },
        .intervals = machine_intervals(program),
        .blocks = arena_array(scratch, MachineBlockRegisters, program->blocks.count),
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

    MachineAllocator allocator;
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
