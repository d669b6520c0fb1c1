#include "backend/machine/internal.h"

#include <string.h>

MachineProgram *machine_new_program(BackendJob *job, const MachineTarget *target)
{
    MachineProgram *program = arena_new(job->shader->arena, MachineProgram);
    program->target = target;
    program->job = job;
    program->arena = job->shader->arena;
    program->scratch = job->shader->scratch;
    for (unsigned file = 0; file < MACHINE_MAX_FILES; file++)
        program->limit.units[file] = target->files[file].allocatable;
    machine_new_value(program, (MachineClass){0});
    machine_place_block(machine_new_block(program));
    return program;
}

MachineBlock *machine_new_block(MachineProgram *program)
{
    MachineBlock *block = arena_new(program->arena, MachineBlock);
    block->program = program;
    block->index = UINT32_MAX;
    return block;
}

void machine_place_block(MachineBlock *block)
{
    MachineProgram *program = block->program;
    block->index = program->blocks.count;
    block->runs_with = block->index ? program->blocks.items[block->index - 1]->runs_with : NULL;
    array_push(program->arena, &program->blocks, block);
}

void machine_add_edge(MachineBlock *from, MachineBlock *to, MachineGraph graph)
{
    array_push(from->program->arena, &from->successors[graph], to);
    array_push(from->program->arena, &to->predecessors[graph], from);
}

void machine_add_edges(MachineBlock *from, MachineBlock *to)
{
    machine_add_edge(from, to, MACHINE_LOGICAL);
    machine_add_edge(from, to, MACHINE_LINEAR);
}

MachineValue machine_new_value(MachineProgram *program, MachineClass class)
{
    class.alignment = MAX(class.alignment, 1);
    array_push(program->arena, &program->values,
               (MachineValueInfo){.class = class, .hint = MACHINE_NO_REGISTER});
    return program->values.count - 1;
}

MachineValue machine_add_input(MachineProgram *program, MachineClass class, unsigned reg)
{
    MachineBlock *entry = program->blocks.items[0];
    if (!entry->first || entry->first->opcode != MACHINE_INPUT)
        machine_emit(&(MachineBuilder){program, entry, entry->first, 0}, MACHINE_INPUT, 0, 0);

    MachineInstruction *input = entry->first;
    uint32_t *capacity = &input->fields[0];
    unsigned index = input->definition_count++;
    if (index == *capacity)
        arena_grow(program->arena, &input->definitions, capacity, index + 1, sizeof *input->definitions);

    MachineValue value = machine_define(input, index, class);
    if (reg != MACHINE_NO_REGISTER) {
        input->definitions[index].is_fixed = true;
        input->definitions[index].reg = reg;
    }
    return value;
}

MachineInstruction *machine_emit(MachineBuilder *builder, unsigned opcode, unsigned definition_count,
                                 unsigned operand_count)
{
    if (definition_count > UINT16_MAX || operand_count > UINT16_MAX)
        machine_fail(builder->program, VKREFIT_UNSUPPORTED, "more than %d operands", UINT16_MAX);

    size_t size = sizeof(MachineInstruction) + operand_count * sizeof(MachineOperand) +
                  definition_count * sizeof(MachineDefinition);
    MachineInstruction *instruction = arena_allocate(builder->program->arena, 1, size);
    instruction->opcode = opcode;
    instruction->origin = builder->origin;
    instruction->operand_count = operand_count;
    instruction->definition_count = definition_count;
    instruction->operands = (MachineOperand *)(instruction + 1);
    instruction->definitions = (MachineDefinition *)(instruction->operands + operand_count);
    machine_insert(builder->block, builder->before, instruction);
    return instruction;
}

MachineDefinition *machine_set_definition(MachineInstruction *instruction, unsigned index, MachineValue value)
{
    MachineValueInfo *info = machine_value(instruction->block->program, value);
    if (info->definition && info->definition != instruction && info->definition->block)
        info->is_variable = true;
    info->definition = instruction;
    instruction->definitions[index] =
        (MachineDefinition){.value = value, .file = info->class.file, .size = info->class.size};
    return &instruction->definitions[index];
}

MachineValue machine_define(MachineInstruction *instruction, unsigned index, MachineClass class)
{
    MachineValue value = machine_new_value(instruction->block->program, class);
    machine_set_definition(instruction, index, value);
    return value;
}

MachineValue machine_copy(MachineBuilder *builder, MachineClass class, MachineOperand source)
{
    MachineInstruction *copy = machine_emit(builder, MACHINE_COPY, 1, 1);
    copy->operands[0] = source;
    return machine_define(copy, 0, class);
}

MachineValue machine_collect(MachineBuilder *builder, MachineClass class, const MachineOperand *parts,
                             unsigned count)
{
    MachineInstruction *collect = machine_emit(builder, MACHINE_COLLECT, 1, count);
    memcpy(collect->operands, parts, count * sizeof *parts);
    return machine_define(collect, 0, class);
}

void machine_split(MachineBuilder *builder, MachineValue vector, MachineClass class, MachineValue *parts)
{
    MachineOperand source = machine_use(builder->program, vector);
    unsigned count = source.size / class.size;
    MachineInstruction *split = machine_emit(builder, MACHINE_SPLIT, count, 1);
    split->operands[0] = source;
    for (unsigned i = 0; i < count; i++)
        parts[i] = machine_define(split, i, class);
}

void machine_spill_to(MachineBuilder *builder, MachineValue value, uint32_t slot)
{
    MachineInstruction *store = machine_emit(builder, MACHINE_SPILL, 0, 1);
    store->operands[0] = machine_use(builder->program, value);
    store->fields[0] = slot;
}

void machine_reload_from(MachineBuilder *builder, MachineValue value, uint32_t slot)
{
    MachineInstruction *load = machine_emit(builder, MACHINE_RELOAD, 1, 0);
    machine_set_definition(load, 0, value);
    load->fields[0] = slot;
}

void machine_insert(MachineBlock *block, MachineInstruction *before, MachineInstruction *instruction)
{
    MachineInstruction *previous = before ? before->previous : block->last;
    block->program->has_liveness = false;
    instruction->block = block;
    instruction->previous = previous;
    instruction->next = before;
    *(previous ? &previous->next : &block->first) = instruction;
    *(before ? &before->previous : &block->last) = instruction;
}

void machine_remove(MachineInstruction *instruction)
{
    MachineBlock *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
    instruction->block = NULL;
    block->program->has_liveness = false;
}

/* Whom to charge for code on the block's edges: the block, else the branch that leads there. */
static uint32_t edge_origin(const MachineBlock *block)
{
    while (!block->origin && !block->last && block->predecessors[MACHINE_LINEAR].count &&
           block->predecessors[MACHINE_LINEAR].items[0]->index < block->index) {
        block = block->predecessors[MACHINE_LINEAR].items[0];
        if (block->last)
            return block->last->origin;
    }
    return block->origin || !block->last ? block->origin : block->last->origin;
}

MachineBuilder machine_at_exit(MachineBlock *block, MachineGraph graph)
{
    MachineBuilder builder = {block->program, block, NULL,
                              block->last ? block->last->origin : edge_origin(block)};
    machine_foreach_instruction_reverse (instruction, block) {
        if (instruction->flags & MACHINE_TERMINATOR)
            builder.before = instruction;
        else if (graph == MACHINE_LINEAR)
            break;
        if (graph == MACHINE_LOGICAL && instruction->flags & MACHINE_LOGICAL_END)
            builder.before = instruction;
        if (machine_is_per_invocation(instruction))
            break;
    }
    return builder;
}

MachineBuilder machine_at_entry(MachineBlock *block, MachineGraph graph)
{
    MachineBuilder builder = {block->program, block, block->first, edge_origin(block)};
    machine_foreach_instruction (instruction, block) {
        if (instruction->opcode == MACHINE_PHI || instruction->opcode == MACHINE_INPUT ||
            (graph == MACHINE_LOGICAL && instruction->flags & MACHINE_LOGICAL_START))
            builder.before = instruction->next;
        else if (graph == MACHINE_LINEAR || machine_is_per_invocation(instruction))
            break;
    }
    return builder;
}

bool machine_is_per_invocation(const MachineInstruction *instruction)
{
    const MachineFile *files = instruction->block->program->target->files;
    machine_foreach_definition (definition, instruction) {
        if (!files[definition->file].is_uniform)
            return true;
    }
    machine_foreach_operand (operand, instruction) {
        if (machine_is_register(operand) && !files[operand->file].is_uniform)
            return true;
    }
    return false;
}

bool machine_splits_pending_result(const MachineInstruction *instruction)
{
    if (instruction->opcode != MACHINE_SPLIT || !instruction->operands->value ||
        !instruction->operands->is_killed)
        return false;
    const MachineProgram *program = instruction->block->program;
    const MachineInstruction *producer = machine_value(program, instruction->operands->value)->definition;
    if (machine_is_pseudo(producer))
        return false;
    MachineTiming timing = program->target->timing(producer);
    return timing.queue || timing.latency >= MACHINE_LONG_LATENCY;
}

void machine_find_definitions(MachineProgram *program)
{
    for (MachineValue value = 0; value < program->values.count; value++)
        machine_value(program, value)->definition = NULL;
    machine_foreach_block (block, program) {
        machine_foreach_instruction (instruction, block) {
            machine_foreach_definition (definition, instruction) {
                if (!definition->value)
                    continue;
                MachineValueInfo *info = machine_value(program, definition->value);
                info->is_variable = info->definition != NULL;
                info->definition = instruction;
            }
        }
    }
}
