#include "ir/cfg.h"

IrBlock *ir_new_block(IrFunction *function)
{
    Arena *arena = function->shader->arena;
    IrBlock *block = arena_new(arena, IrBlock);
    block->function = function;
    block->index = function->blocks.count;
    array_push(arena, &function->blocks, block);
    function->is_ordered = false;
    return block;
}

static uint32_t find_block(const IrBlocks *blocks, const IrBlock *block)
{
    uint32_t index = 0;
    while (index < blocks->count && blocks->items[index] != block)
        index++;
    return index;
}

uint32_t ir_predecessor_index(const IrBlock *block, const IrBlock *predecessor)
{
    return find_block(&block->predecessors, predecessor);
}

static bool has_edge(const IrBlock *from, const IrBlock *to)
{
    if (from->successors.count < to->predecessors.count)
        return find_block(&from->successors, to) < from->successors.count;
    return ir_predecessor_index(to, from) < to->predecessors.count;
}

static void add_predecessor(IrBlock *block, IrBlock *predecessor)
{
    IrShader *shader = block->function->shader;
    array_push(shader->arena, &block->predecessors, predecessor);
    ir_foreach_phi (phi, block)
        ir_append_phi_operand(shader, phi, ir_undefined(shader, phi->type));
}

static void remove_predecessor(IrBlock *block, const IrBlock *predecessor)
{
    uint32_t index = ir_predecessor_index(block, predecessor);
    if (index == block->predecessors.count)
        return;
    uint32_t last = --block->predecessors.count;
    block->predecessors.items[index] = block->predecessors.items[last];
    ir_foreach_phi (phi, block) {
        ir_set_operand(phi, index, ir_operand(phi, last));
        ir_set_operand(phi, last, NULL);
        phi->operand_count = last;
    }
}

static void replace_block(IrBlocks *blocks, const IrBlock *old, IrBlock *replacement)
{
    for (uint32_t i = 0; i < blocks->count; i++) {
        if (blocks->items[i] == old)
            blocks->items[i] = replacement;
    }
}

void ir_add_successor(IrBlock *from, IrBlock *to)
{
    if (!has_edge(from, to))
        add_predecessor(to, from);
    array_push(from->function->shader->arena, &from->successors, to);
    from->function->is_ordered = false;
}

void ir_redirect(IrBlock *from, IrBlock *old_target, IrBlock *new_target)
{
    if (old_target == new_target || !has_edge(from, old_target))
        return;
    if (!has_edge(from, new_target))
        add_predecessor(new_target, from);
    remove_predecessor(old_target, from);
    replace_block(&from->successors, old_target, new_target);
    from->function->is_ordered = false;

    IrValue *terminator = from->last;
    if (terminator->op == IR_BRANCH && from->successors.items[0] == from->successors.items[1]) {
        ir_set_operand(terminator, 0, NULL);
        terminator->operand_count = 0;
        terminator->op = IR_JUMP;
        from->successors.count = 1;
    }
}

void ir_remove_terminator(IrBlock *block)
{
    for (uint32_t i = 0; i < block->successors.count; i++)
        remove_predecessor(block->successors.items[i], block);
    block->successors.count = 0;
    if (block->last && ir_op_is_terminator(block->last->op))
        ir_remove(block->last);
    block->function->is_ordered = false;
}

void ir_move_tail(IrValue *first, IrBlock *to)
{
    IrBlock *from = first->block;
    for (IrValue *instruction = first, *next; instruction; instruction = next) {
        next = instruction->next;
        ir_unlink(instruction);
        ir_insert(to, NULL, instruction);
    }
    if (!to->origin)
        to->origin = from->origin;
    to->successors = from->successors;
    from->successors = (IrBlocks){0};
    for (uint32_t i = 0; i < to->successors.count; i++)
        replace_block(&to->successors.items[i]->predecessors, from, to);
    from->function->is_ordered = false;
}

IrBlock *ir_split_edge(IrBlock *from, IrBlock *to)
{
    IrShader *shader = from->function->shader;
    IrBlock *middle = ir_new_block(from->function);
    if (from->successors.count == 1)
        middle->origin = from->origin;
    else if (to->predecessors.count == 1)
        middle->origin = to->origin;
    ir_insert(middle, NULL, ir_new_value(shader, IR_JUMP, NULL, 0));
    middle->last->origin = middle->origin;
    array_push(shader->arena, &middle->predecessors, from);
    array_push(shader->arena, &middle->successors, to);
    replace_block(&from->successors, to, middle);
    replace_block(&to->predecessors, from, middle);
    return middle;
}

IrValue *ir_first_non_phi(const IrBlock *block)
{
    IrValue *instruction = block->first;
    while (instruction && instruction->op == IR_PHI)
        instruction = instruction->next;
    return instruction;
}
