/* Copies a range of blocks, for inlining and unrolling. */
#include "opt/control_flow.h"

typedef struct {
    IrFunction *into;
    const IrFunction *from;
    uint32_t first, end;
    uint32_t first_copy; /* its index in `into` */
} Copier;

static bool is_copied(const Copier *copier, const IrBlock *block)
{
    return block && block->function == copier->from && block->index >= copier->first &&
           block->index < copier->end;
}

static IrBlock *copy_of_block(const Copier *copier, IrBlock *block)
{
    if (!is_copied(copier, block))
        return block;
    return copier->into->blocks.items[block->index - copier->first + copier->first_copy];
}

static IrValue *copy_of_value(const Copier *copier, IrValue *value)
{
    bool is_argument = value->op == IR_PARAMETER && copier->from != copier->into;
    return is_argument || is_copied(copier, value->block) ? value->note.value : value;
}

static void copy_instructions(const Copier *copier, IrBlock *block)
{
    IrBlock *copy = copy_of_block(copier, block);
    IrValue *start = block->index == copier->first ? ir_first_non_phi(block) : block->first;
    for (IrValue *original = start; original; original = original->next) {
        IrValue *clone = ir_clone_value(copier->into->shader, original);
        for (uint32_t i = 0; original->op != IR_PHI && i < original->operand_count; i++)
            ir_set_operand(clone, i, copy_of_value(copier, ir_operand(original, i)));
        ir_insert(copy, NULL, clone);
        original->note.value = clone;
    }
}

static void copy_leaving_edge(const Copier *copier, IrBlock *block, IrBlock *target)
{
    IrBlock *copy = copy_of_block(copier, block);
    ir_add_successor(copy, target);
    if (target->first->op != IR_PHI)
        return;
    uint32_t edge = ir_predecessor_index(target, block), new_edge = ir_predecessor_index(target, copy);
    ir_foreach_phi (phi, target)
        ir_set_operand(phi, new_edge, copy_of_value(copier, ir_operand(phi, edge)));
}

static void copy_edges(const Copier *copier, IrBlock *block)
{
    Arena *arena = copier->into->shader->arena;
    IrBlock *copy = copy_of_block(copier, block);
    copy->construct = block->construct;
    copy->control = block->control;
    copy->merge = copy_of_block(copier, block->merge);
    copy->continue_target = copy_of_block(copier, block->continue_target);
    for (uint32_t i = 0; i < block->successors.count; i++) {
        IrBlock *target = block->successors.items[i];
        if (is_copied(copier, target) && target->index != copier->first)
            array_push(arena, &copy->successors, copy_of_block(copier, target));
        else
            copy_leaving_edge(copier, block, target);
    }
    if (block->index == copier->first)
        return;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        array_push(arena, &copy->predecessors, copy_of_block(copier, block->predecessors.items[i]));
    ir_foreach_phi (phi, block) {
        for (uint32_t i = 0; i < phi->operand_count; i++)
            ir_set_operand(phi->note.value, i, copy_of_value(copier, ir_operand(phi, i)));
    }
}

IrBlock *cfg_copy_blocks(IrFunction *into, const IrFunction *from, uint32_t first, uint32_t end)
{
    Copier copier = {into, from, first, end, into->blocks.count};
    for (uint32_t i = first; i < end; i++)
        ir_new_block(into)->origin = from->blocks.items[i]->origin;
    for (uint32_t i = first; i < end; i++)
        copy_instructions(&copier, from->blocks.items[i]);
    for (uint32_t i = first; i < end; i++)
        copy_edges(&copier, from->blocks.items[i]);
    return into->blocks.items[copier.first_copy];
}
