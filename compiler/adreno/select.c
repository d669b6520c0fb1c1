/* Instruction selection: the walk over the IR, and the main program's control flow. */
#include "adreno/select.h"

#include <string.h>

static void select_intrinsic(Selector *selector, const IrValue *value)
{
    MachineOperand *result = &selector->operands[value->index];
    switch (lower_id(value)) {
    case LOWER_OUTPUT:
    case ADRENO_OUTPUT: select_output(selector, value); break;
    case ADRENO_LOAD_LOCAL:
    case ADRENO_STORE_LOCAL:
    case ADRENO_LOAD_PATCH:
    case ADRENO_STORE_PATCH:
    case ADRENO_AWAIT_VERTICES: select_stage_memory(selector, value); break;
    case LOWER_DESCRIPTOR: break;
    case LOWER_SYSTEM_VALUE:
    case LOWER_ATTRIBUTE:
    case LOWER_FLAT_INPUT:
    case LOWER_INTERPOLATE:
    case LOWER_INTERPOLATE_AT:
    case LOWER_IS_HELPER:
    case ADRENO_DRIVER_VALUE:
    case ADRENO_WORKGROUP_ID:
    case ADRENO_RAW_INPUT: *result = select_input(selector, value); break;
    case LOWER_LOAD:
    case LOWER_STORE:
    case LOWER_ATOMIC: select_access(selector, value); break;
    case LOWER_BUFFER_SIZE: select_buffer_size(selector, value); break;
    case LOWER_BARRIER: select_barrier(selector, value); break;
    case LOWER_DISCARD:
    case LOWER_DEMOTE: select_kill(selector, value); break;
    default:
        if (lower_is_image(lower_id(value)))
            select_image(selector, value);
        else
            *result = select_fiber_operation(selector, value);
    }
}

/* The scalar ALU may go on with what the instructions after `last` load. */
static void mark_uniform_loads(const Selector *selector, const MachineInstruction *last)
{
    for (MachineInstruction *load = selector->builder.block->last; load != last; load = load->previous) {
        AdrenoOpcode opcode = adreno_opcode_of(load);
        if (load->definition_count && opcode != OP_LDC && adreno_has_trait(opcode, TRAIT_SY | TRAIT_LOCAL))
            load->flags |= ADRENO_UNIFORM;
    }
}

/* The components of a vector can become one (rptN) if their registers are consecutive. */
static void follow_neighbour(Selector *selector, const IrValue *value)
{
    const IrValue *neighbour =
        selector->generator->neighbours ? selector->generator->neighbours[value->index] : NULL;
    MachineValue first = neighbour ? selector->operands[neighbour->index].value : 0;
    MachineValue second = selector->operands[value->index].value;
    MachineProgram *program = selector->program;
    if (!first || !second)
        return;
    const MachineValueInfo *a = machine_value(program, first), *b = machine_value(program, second);
    if (machine_is_pseudo(a->definition) || a->definition->opcode != b->definition->opcode ||
        a->class.size != b->class.size)
        return;
    array_push(program->arena, &program->neighbours, first);
    array_push(program->arena, &program->neighbours, second);
}

void select_instruction(Selector *selector, const IrValue *value)
{
    MachineOperand *result = &selector->operands[value->index];
    selector->builder.origin = value->origin;
    selector->position++;
    if (ir_op_is_arithmetic(value->op)) {
        *result = select_arithmetic(selector, value);
    } else if (value->op == IR_INTRINSIC) {
        const MachineInstruction *last = selector->builder.block->last;
        select_intrinsic(selector, value);
        if ((lower_id(value) == LOWER_LOAD || lower_is_image(lower_id(value))) &&
            !lower_is_divergent(selector->generator->lowering, value))
            mark_uniform_loads(selector, last);
    } else if (value->op == IR_EXTRACT) {
        *result = selector->lanes[ir_operand(value, 0)->index][value->member];
    } else if (value->op == IR_PHI) {
        MachineInstruction *phi = machine_emit(&selector->builder, MACHINE_PHI, 1, value->operand_count);
        phi->flags = lower_is_divergent(selector->generator->lowering, value) ? 0 : ADRENO_UNIFORM;
        *result = select_define(selector, phi, select_width(value));
    } else if (value->op == IR_COPY) {
        *result = select_operand(selector, ir_operand(value, 0));
    } else {
        ir_internal_error(selector->generator->shader, "%s is left after lowering", ir_op_name(value->op));
    }
    follow_neighbour(selector, value);
}

Selector *select_begin(AdrenoGenerator *generator)
{
    Arena *arena = generator->arena, *scratch = generator->shader->scratch;
    Selector *selector = arena_new(scratch, Selector);
    selector->generator = generator;
    selector->program = machine_new_program(generator->job, &adreno_machine);
    selector->program->context =
        arena_copy(arena, &(AdrenoContext){.generator = generator}, 1, sizeof(AdrenoContext));
    selector->builder = (MachineBuilder){selector->program, selector->program->blocks.items[0], NULL, 0};
    selector->operands = arena_array(scratch, MachineOperand, generator->shader->value_count);
    selector->lanes = arena_array(scratch, MachineOperand *, generator->shader->value_count);
    selector->resized = arena_array(scratch, MachineValue, generator->shader->value_count);
    return selector;
}

void select_forget_copies(Selector *selector)
{
    memset(selector->copies, 0, sizeof selector->copies);
    selector->a0 = selector->a1 = selector->far_index = (SelectCopy){0};
    selector->array_index = selector->const_row = (SelectIndex){0};
}

/* ---- The main program ---- */

static void select_block(Selector *selector, const IrBlock *block)
{
    MachineBlock **blocks = selector->program->blocks.items;
    selector->builder.block = blocks[block->index];
    selector->builder.block->origin = block->origin;
    selector->builder.block->runs_with = block;
    select_forget_copies(selector);
    ir_foreach_instruction (value, block) {
        if (value->op == IR_BRANCH)
            select_branch(selector, value);
        else if (value->op == IR_RETURN)
            select_end(selector);
        else if (value->op != IR_JUMP && selector->generator->places[value->index] & PLACE_MAIN)
            select_instruction(selector, value);
    }
}

static void connect_block(Selector *selector, const IrBlock *block)
{
    MachineBlock **blocks = selector->program->blocks.items;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        machine_add_edges(blocks[block->predecessors.items[i]->index], blocks[block->index]);

    MachineInstruction *instruction = blocks[block->index]->first;
    ir_foreach_phi (phi, block) {
        for (uint32_t i = 0; i < phi->operand_count; i++)
            instruction->operands[i] = select_operand(selector, ir_operand(phi, i));
        instruction = instruction->next;
    }
}

void adreno_select_main(AdrenoGenerator *generator)
{
    IrFunction *function = generator->lowering->function;
    Selector *selector = select_begin(generator);
    while (selector->program->blocks.count < function->blocks.count)
        machine_place_block(machine_new_block(selector->program));

    Arena *scratch = generator->shader->scratch;
    selector->predicates = arena_array(scratch, SelectPredicate,
                                       function->blocks.count > 1 ? generator->shader->value_count : 0);
    selector->taken_predicates = arena_array(scratch, uint8_t, function->blocks.count);
    selector->has_other_predicates =
        generator->lowering->observes_subgroups ||
        generator->lowering->usage.intrinsics & (1ULL << LOWER_DISCARD | 1ULL << LOWER_DEMOTE);
    select_find_array_homes(selector);
    select_prologue(selector);
    ir_foreach_block (block, function)
        select_block(selector, block);
    ir_foreach_block (block, function)
        connect_block(selector, block);
    generator->job->machine = generator->body = selector->program;
}
