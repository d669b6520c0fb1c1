/* Register allocation on SSA form, in one walk over the blocks. Spilling has made sure that everything fits,
 * and a plan says where values need no copies. Where a vector or a fixed register finds no room, values move;
 * copies on the edges reconcile the blocks. */
#include "backend/machine/allocator.h"

/* ---- Blocks and edges ---- */

static unsigned exit_register(const MachineAllocator *allocator, const MachineBlock *from, MachineGraph graph,
                              MachineValue value)
{
    return machine_register_at(&allocator->history, value, allocator->blocks[from->index].exits[graph]);
}

static void locate_phi_operands(MachineAllocator *allocator, MachineBlock *block, MachineGraph graph,
                                uint32_t edge)
{
    const MachineBlock *from = block->predecessors[graph].items[edge];
    machine_foreach_phi (phi, block) {
        MachineOperand *operand = &phi->operands[edge];
        if (machine_phi_graph(phi) == graph && operand->value)
            operand->reg = exit_register(allocator, from, graph, operand->value) + operand->offset;
    }
}

/* The predecessor whose registers the block starts with: the first that has been allocated, or NULL. */
static const MachineBlock *find_model(const MachineBlock *block, MachineGraph graph)
{
    for (uint32_t i = 0; i < block->predecessors[graph].count; i++) {
        if (block->predecessors[graph].items[i]->index < block->index)
            return block->predecessors[graph].items[i];
    }
    return NULL;
}

/* Takes the block's live values out of their registers if they have moved since its model in `graph`. */
static void release_moved_values(MachineAllocator *allocator, const MachineBlock *block, MachineGraph graph,
                                 const MachineBlock *model)
{
    MachineHistory *history = &allocator->history;
    Words moved =
        model ? machine_moved_between(history, &block->live_in, allocator->blocks[model->index].exits[graph],
                                      machine_now(history))
              : machine_set_list(allocator->program, &block->live_in, NULL);
    for (uint32_t i = 0; i < moved.count; i++) {
        MachineValue value = moved.items[i];
        const MachineAssignment *assignment = machine_assignment(allocator, value);
        if (!assignment->phases || machine_value_graph(allocator->program, value) != graph ||
            (model && assignment->reg == exit_register(allocator, model, graph, value)))
            continue;
        machine_release(&allocator->registers, value, MACHINE_THROUGH);
        array_push(allocator->program->scratch, &allocator->returning, value);
    }
}

static void return_values(MachineAllocator *allocator, const MachineBlock *block,
                          const MachineBlock *const *models, Words values)
{
    for (uint32_t i = 0; i < values.count; i++) {
        MachineValue value = values.items[i];
        MachineGraph graph = machine_value_graph(allocator->program, value);
        if (!models[graph])
            machine_internal_error(allocator->program, "only back edges lead to block %u", block->index);
        unsigned reg = exit_register(allocator, models[graph], graph, value);
        machine_assignment(allocator, value)->phases = MACHINE_THROUGH;
        machine_occupy(&allocator->registers, value, reg);
        machine_record_register(&allocator->history, value, reg);
    }
}

/* Live values start where the model left them. Those that the block before left in the same place stay. */
static void inherit_registers(MachineAllocator *allocator, const MachineBlock *block)
{
    const MachineBlock *models[MACHINE_GRAPHS] = {find_model(block, MACHINE_LOGICAL),
                                                  find_model(block, MACHINE_LINEAR)};
    allocator->returning.count = 0;
    if (!block->is_bypassed)
        release_moved_values(allocator, block, MACHINE_LOGICAL, models[MACHINE_LOGICAL]);
    release_moved_values(allocator, block, MACHINE_LINEAR, models[MACHINE_LINEAR]);
    return_values(allocator, block, models, allocator->returning);
    return_values(allocator, block, models, machine_arriving_values(block));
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
        machine_reset_assignment(allocator, phi->definitions->value, phi->definitions->value,
                                 MACHINE_THROUGH);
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
    machine_finish_moves(allocator);
    allocator->blocks[block->index].entry = machine_now(&allocator->history);

    machine_foreach_phi (phi, block) {
        MachineDefinition *definition = phi->definitions;
        definition->reg = machine_assignment(allocator, definition->value)->reg;
        machine_record_register(&allocator->history, definition->value, definition->reg);
        machine_note_used(allocator->program, definition);
        machine_begin_group(allocator, definition);
        if (definition->is_unused)
            machine_release(registers, definition->value, MACHINE_THROUGH);
    }
}

static void allocate_block(MachineAllocator *allocator, MachineBlock *block)
{
    uint32_t *exits = allocator->blocks[block->index].exits;
    bool has_logical_end = false;
    enter_block(allocator, block);
    machine_foreach_instruction (instruction, block) {
        if (instruction->opcode != MACHINE_PHI)
            machine_allocate_instruction(allocator, instruction);
        if (instruction->flags & MACHINE_LOGICAL_END && !has_logical_end) {
            has_logical_end = true;
            exits[MACHINE_LOGICAL] = machine_now(&allocator->history);
        }
        allocator->registers.position++;
    }
    exits[MACHINE_LINEAR] = machine_now(&allocator->history);
    if (!has_logical_end)
        exits[MACHINE_LOGICAL] = exits[MACHINE_LINEAR];

    Words departing = machine_departing_values(block);
    for (uint32_t i = 0; i < departing.count; i++)
        machine_release(&allocator->registers, departing.items[i], MACHINE_THROUGH);
}

static void resolve_edge(MachineAllocator *allocator, MachineBlock *block, MachineGraph graph, uint32_t edge)
{
    MachineProgram *program = allocator->program;
    MachineBlock *from = block->predecessors[graph].items[edge];
    bool has_phis = block->first && block->first->opcode == MACHINE_PHI;
    if (!has_phis && from == find_model(block, graph))
        return;
    uint32_t entry = allocator->blocks[block->index].entry;
    Words moved = machine_moved_between(&allocator->history, &block->live_in,
                                        allocator->blocks[from->index].exits[graph], entry);
    for (uint32_t i = 0; i < moved.count; i++) {
        MachineValue value = moved.items[i];
        if (machine_value_graph(program, value) == graph)
            machine_move_value(allocator, value, machine_register_at(&allocator->history, value, entry),
                               exit_register(allocator, from, graph, value));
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
                .assignments = arena_array(scratch, MachineAssignment, program->values.count + widest),
                .position = 1,
            },
        .intervals = machine_intervals(program),
        .blocks = arena_array(scratch, MachineBlockMoments, program->blocks.count),
        .history = machine_start_history(program),
        .definition_ids = arena_array(scratch, uint32_t, widest),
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
        machine_replace_lone_phis(block);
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
}
