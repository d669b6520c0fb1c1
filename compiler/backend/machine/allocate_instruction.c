/* Finds registers for one instruction's definitions, and makes the moves that its constraints call for. */
#include "backend/machine/allocator.h"

MachineAssignment *machine_reset_assignment(MachineAllocator *allocator, uint32_t id, MachineValue value,
                                            unsigned phases)
{
    MachineAssignment *assignment = machine_assignment(allocator, id);
    *assignment = (MachineAssignment){
        .class = machine_value(allocator->program, value)->class,
        .reg = MACHINE_NO_REGISTER,
        .phases = phases,
        .end = allocator->intervals[value].end,
    };
    return assignment;
}

void machine_note_used(MachineProgram *program, const MachineDefinition *definition)
{
    uint32_t end = definition->reg + definition->size;
    if (end <= program->target->files[definition->file].allocatable)
        program->used.units[definition->file] = MAX(program->used.units[definition->file], end);
}

/* ---- Moves ---- */

void machine_add_move(MachineAllocator *allocator, MachineClass class, unsigned reg, MachineOperand from)
{
    bool is_there = machine_is_register(&from) && from.file == class.file && from.reg == reg;
    if (is_there || from.kind == MACHINE_OPERAND_UNDEFINED)
        return;
    array_push(allocator->program->scratch, &allocator->moves,
               (MachineMove){machine_register_definition(class.file, reg, class.size), from});
}

void machine_move_value(MachineAllocator *allocator, MachineValue value, unsigned to, unsigned from)
{
    if (to != from)
        machine_add_move(allocator, machine_value(allocator->program, value)->class, to,
                         machine_use_fixed(allocator->program, value, from));
}

void machine_emit_moves(MachineAllocator *allocator, MachineBuilder builder)
{
    MachineInstruction *copy =
        machine_emit(&builder, MACHINE_COPY, allocator->moves.count, allocator->moves.count);
    copy->fields[MACHINE_FIELD_IS_MOVE] = true;
    for (uint32_t i = 0; i < allocator->moves.count; i++) {
        copy->definitions[i] = allocator->moves.items[i].to;
        copy->operands[i] = allocator->moves.items[i].from;
        machine_note_used(allocator->program, &copy->definitions[i]);
    }
    allocator->moves.count = 0;
}

void machine_finish_moves(MachineAllocator *allocator)
{
    MachineRegisters *registers = &allocator->registers;
    for (uint32_t i = 0; i < registers->touched.count; i++) {
        uint32_t id = registers->touched.items[i];
        if (id < allocator->program->values.count)
            machine_record_register(&allocator->history, id, registers->assignments[id].reg);
    }
    machine_forget_moves(registers);
}

/* ---- Choosing registers ---- */

bool machine_try_register(MachineAllocator *allocator, uint32_t id, unsigned reg)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineAssignment *assignment = machine_assignment(allocator, id);
    if (!machine_is_in_bounds(registers, assignment->class, reg) ||
        !machine_is_free(registers, assignment, reg))
        return false;
    machine_occupy(registers, id, reg);
    return true;
}

static bool try_operand(MachineAllocator *allocator, uint32_t id, const MachineOperand *operand, int offset)
{
    return operand->value && operand->file == machine_assignment(allocator, id)->class.file &&
           machine_try_register(
               allocator, id, machine_assignment(allocator, operand->value)->reg + operand->offset + offset);
}

static bool try_hint(MachineAllocator *allocator, uint32_t id, MachineValue value)
{
    unsigned hint = machine_value(allocator->program, value)->hint;
    const MachineAssignment *assignment = machine_assignment(allocator, id);
    if (hint == MACHINE_NO_REGISTER)
        return false;
    if (hint < allocator->program->target->files[assignment->class.file].allocatable)
        return machine_try_register(allocator, id, hint);
    if (!machine_is_free(&allocator->registers, assignment, hint))
        return false;
    machine_occupy(&allocator->registers, id, hint);
    return true;
}

static MachineGroup *group_of(const MachineAllocator *allocator, MachineValue value)
{
    return allocator->members[allocator->members[value].parent].group;
}

int machine_planned_register(const MachineAllocator *allocator, MachineValue value)
{
    const MachineGroup *group = group_of(allocator, value);
    return group && group->has_base ? group->base + allocator->members[value].offset : MACHINE_NO_REGISTER;
}

void machine_begin_group(const MachineAllocator *allocator, const MachineDefinition *definition)
{
    MachineGroup *group = group_of(allocator, definition->value);
    if (group)
        group->placed_count++;
    if (!group || group->has_begun || definition->reg >= allocator->registers.bound.units[definition->file])
        return;
    int base = definition->reg - allocator->members[definition->value].offset;
    if (allocator->program->target->rotates_registers) {
        if (base + group->low < 0 ||
            base + group->high > (int)allocator->registers.bound.units[definition->file])
            return;
        group->has_base = true;
    }
    group->has_begun = true;
    group->base = base;
}

/* An optional tie is worth less than a copy. */
static bool try_tie(MachineAllocator *allocator, uint32_t id, const MachineOperand *tied)
{
    const MachineAssignment *assignment = machine_assignment(allocator, id);
    unsigned reg = machine_assignment(allocator, tied->value)->reg + tied->offset;
    return machine_is_in_bounds(&allocator->registers, assignment->class, reg) &&
           machine_fits_gap(&allocator->registers, assignment, reg) && try_operand(allocator, id, tied, 0);
}

/* Without a plan, a group takes the next run of registers that is free for all of it. One whose place has
 * been taken moves on, unless this is its last value. Mere neighbours yield to a tie. */
static bool try_next_run(MachineAllocator *allocator, uint32_t id, MachineValue value,
                         const MachineOperand *tied)
{
    MachineGroup *group = group_of(allocator, value);
    if (!group || (group->has_base && group->placed_count + 1 >= group->member_count))
        return false;
    group->has_base = group->has_begun = false;
    if (tied && !group->has_copies && try_tie(allocator, id, tied))
        return true;
    MachineAssignment whole = *machine_assignment(allocator, id);
    if (group->high - group->low == whole.class.size || group->high - group->low > UINT8_MAX)
        return false;
    int low = group->low & -group->alignment;
    whole.class = (MachineClass){group->file, group->high - low, group->alignment, whole.class.limit};
    unsigned reg = machine_find_next_free(&allocator->registers, &whole);
    return reg != MACHINE_NO_REGISTER &&
           machine_try_register(allocator, id, reg - low + allocator->members[value].offset);
}

void machine_choose_register(MachineAllocator *allocator, uint32_t id, MachineValue value,
                             const MachineOperand *tied)
{
    if (try_hint(allocator, id, value) ||
        (allocator->program->target->rotates_registers && try_next_run(allocator, id, value, tied)))
        return;
    if (!(tied && try_tie(allocator, id, tied)))
        machine_assign(&allocator->registers, id);
}

/* The units of a collect's parts that are already where they belong, if the vector is in `reg`. */
static unsigned count_in_place(const MachineAllocator *allocator, const MachineInstruction *collect,
                               unsigned reg)
{
    unsigned units = 0;
    machine_foreach_operand (part, collect) {
        if (part->value && part->file == collect->definitions->file &&
            machine_assignment(allocator, part->value)->reg + part->offset == (int)reg)
            units += part->size;
        reg += part->size;
    }
    return units;
}

/* Builds the vector around some of its parts, if that saves more moves than it causes. */
static bool try_around_parts(MachineAllocator *allocator, uint32_t id, const MachineInstruction *collect)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineAssignment *assignment = machine_assignment(allocator, id);
    unsigned best = MACHINE_NO_REGISTER;
    int64_t best_gain = 0;
    int offset = 0;
    machine_foreach_operand (part, collect) {
        int reg = machine_assignment(allocator, part->value)->reg + part->offset - offset;
        offset += part->size;
        if (!part->value || !part->is_killed || part->file != assignment->class.file || reg == (int)best ||
            !machine_is_in_bounds(registers, assignment->class, reg))
            continue;
        int64_t gain = (int64_t)count_in_place(allocator, collect, reg) -
                       machine_eviction_cost(registers, assignment, reg);
        if (gain > best_gain) {
            best_gain = gain;
            best = reg;
        }
    }
    if (best == MACHINE_NO_REGISTER)
        return false;
    machine_claim(registers, id, best, false);
    machine_assign_evicted(registers);
    return true;
}

/* ---- Instructions ---- */

static void add_duplicate(MachineAllocator *allocator, MachineOperand *operand, uint32_t id)
{
    MachineDuplicate duplicate = {operand, *operand, id};
    if (operand->value) {
        const MachineAssignment *source = machine_assignment(allocator, operand->value);
        duplicate.source.reg = (source->is_touched ? source->old_reg : source->reg) + operand->offset;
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
static void fix_operand(MachineAllocator *allocator, const MachineInstruction *instruction,
                        MachineOperand *operand)
{
    MachineRegisters *registers = &allocator->registers;
    const MachineAssignment *assignment = machine_assignment(allocator, operand->value);
    if (assignment->reg + operand->offset == operand->reg &&
        (operand->is_killed || !is_overwritten(instruction, operand))) {
        machine_claim(registers, operand->value, assignment->reg, true);
        return;
    }
    for (uint32_t i = 0; i < allocator->duplicates.count; i++) {
        const MachineOperand *other = allocator->duplicates.items[i].operand;
        if (other->value == operand->value && other->reg == operand->reg)
            return;
    }
    uint32_t id = allocator->next_id++;
    machine_reset_assignment(allocator, id, operand->value, MACHINE_BEFORE)->class.size = operand->size;
    add_duplicate(allocator, operand, id);
    machine_claim(registers, id, operand->reg, true);
}

static void prepare_operands(MachineAllocator *allocator, MachineInstruction *instruction)
{
    bool has_fixed = false;
    machine_foreach_operand (operand, instruction) {
        if (operand->is_killed)
            machine_release(&allocator->registers, operand->value, MACHINE_AFTER);
        has_fixed |= operand->is_fixed;
    }
    if (!has_fixed)
        return;
    machine_foreach_operand (operand, instruction) {
        if (operand->is_fixed && operand->value)
            fix_operand(allocator, instruction, operand);
    }
}

/* A definition's assignment. Only one that takes over its tied operand has a register yet. */
static uint32_t definition_id(MachineAllocator *allocator, MachineInstruction *instruction,
                              const MachineDefinition *definition)
{
    MachineRegisters *registers = &allocator->registers;
    if (definition->is_unused && machine_is_copy(instruction))
        return 0;
    MachineOperand *tied = machine_is_tied(definition) ? &instruction->operands[definition->tie - 1] : NULL;
    if (tied && !machine_tie_needs_copy(instruction, definition)) {
        MachineAssignment *assignment = machine_assignment(allocator, tied->value);
        if (assignment->phases == MACHINE_BEFORE &&
            machine_is_in_bounds(registers, assignment->class, assignment->reg)) {
            assignment->phases = MACHINE_THROUGH;
            machine_occupy(registers, tied->value, assignment->reg);
            return tied->value;
        }
    }

    uint32_t id = allocator->next_id++;
    MachineAssignment *assignment = machine_reset_assignment(
        allocator, id, definition->value, tied || definition->is_early ? MACHINE_THROUGH : MACHINE_AFTER);
    if (!definition->value)
        assignment->class = (MachineClass){definition->file, definition->size, 1, 0};
    if (tied)
        add_duplicate(allocator, tied, id);
    return id;
}

/* What a copy defines is best left where it is. This comes first, before other definitions take the place. */
static void keep_in_place(MachineAllocator *allocator, const MachineInstruction *copy)
{
    unsigned offset = 0;
    for (unsigned i = 0; i < copy->definition_count; offset += copy->definitions[i++].size) {
        uint32_t id = allocator->definition_ids[i];
        if (!machine_needs_register(allocator, id))
            continue;
        if (copy->opcode == MACHINE_COLLECT)
            try_around_parts(allocator, id, copy);
        else if (copy->opcode == MACHINE_SPLIT)
            try_operand(allocator, id, copy->operands, offset);
        else
            try_operand(allocator, id, &copy->operands[i], 0);
    }
}

static void place_definitions(MachineAllocator *allocator, MachineInstruction *instruction)
{
    uint32_t *ids = allocator->definition_ids;
    for (unsigned i = 0; i < instruction->definition_count; i++)
        ids[i] = definition_id(allocator, instruction, &instruction->definitions[i]);
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (ids[i] && instruction->definitions[i].is_fixed)
            machine_claim(&allocator->registers, ids[i], instruction->definitions[i].reg, true);
    }
    if (allocator->registers.evicted.count)
        machine_assign_evicted(&allocator->registers);
    if (machine_is_copy(instruction))
        keep_in_place(allocator, instruction);
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        if (machine_needs_register(allocator, ids[i]))
            machine_try_register(allocator, ids[i],
                                 machine_planned_register(allocator, instruction->definitions[i].value));
    }
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        const MachineDefinition *definition = &instruction->definitions[i];
        if (machine_needs_register(allocator, ids[i]))
            machine_choose_register(allocator, ids[i], definition->value,
                                    definition->tie ? &instruction->operands[definition->tie - 1] : NULL);
    }
}

/* Emits the moves that placing the definitions called for, and tells the operands where that left them. */
static void commit_operands(MachineAllocator *allocator, MachineInstruction *instruction)
{
    MachineRegisters *registers = &allocator->registers;
    for (uint32_t i = 0; i < registers->touched.count; i++) {
        uint32_t id = registers->touched.items[i];
        if (id < allocator->program->values.count)
            machine_move_value(allocator, id, registers->assignments[id].reg,
                               registers->assignments[id].old_reg);
    }
    machine_finish_moves(allocator);

    machine_foreach_operand (operand, instruction) {
        if (operand->value && !operand->is_fixed)
            operand->reg = machine_assignment(allocator, operand->value)->reg + operand->offset;
    }
    while (allocator->duplicates.count) {
        MachineDuplicate duplicate = array_pop(&allocator->duplicates);
        const MachineAssignment *assignment = machine_assignment(allocator, duplicate.id);
        machine_add_move(allocator, assignment->class, assignment->reg, duplicate.source);
        machine_release(registers, duplicate.id, MACHINE_BEFORE);
        *duplicate.operand = (MachineOperand){
            .kind = duplicate.source.value ? MACHINE_OPERAND_VALUE : MACHINE_OPERAND_REGISTER,
            .file = assignment->class.file,
            .size = assignment->class.size,
            .offset = duplicate.source.offset,
            .is_killed = duplicate.source.is_killed,
            .reg = assignment->reg,
            .modifiers = duplicate.source.modifiers,
            .value = duplicate.source.value,
        };
    }
    if (allocator->moves.count)
        machine_emit_moves(allocator, machine_before(instruction));
}

static void commit_definitions(MachineAllocator *allocator, MachineInstruction *instruction)
{
    MachineRegisters *registers = &allocator->registers;
    for (unsigned i = 0; i < instruction->definition_count; i++) {
        uint32_t id = allocator->definition_ids[i];
        instruction->definitions[i].reg = id ? machine_assignment(allocator, id)->reg : MACHINE_NO_REGISTER;
        if (id) {
            machine_release(registers, id, MACHINE_THROUGH);
            machine_note_used(allocator->program, &instruction->definitions[i]);
        }
    }
    machine_foreach_operand (operand, instruction) {
        if (operand->is_killed)
            machine_release(registers, operand->value, MACHINE_THROUGH);
    }
    machine_foreach_definition (definition, instruction) {
        if (definition->value && !definition->is_unused) {
            machine_reset_assignment(allocator, definition->value, definition->value, MACHINE_THROUGH);
            machine_occupy(registers, definition->value, definition->reg);
            machine_record_register(&allocator->history, definition->value, definition->reg);
            machine_begin_group(allocator, definition);
        }
    }
}

static void mark_busy(MachineRegisters *registers, unsigned file, unsigned reg, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        registers->units[file][reg + i].busy_until = registers->position + MACHINE_BUSY_DISTANCE;
}

void machine_allocate_instruction(MachineAllocator *allocator, MachineInstruction *instruction)
{
    allocator->next_id = allocator->program->values.count;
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
