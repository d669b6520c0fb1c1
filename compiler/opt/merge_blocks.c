/* Joins a block with its only successor, and skips the empty arms of ifs. */
#include "opt/control_flow.h"
#include "opt/passes.h"

static bool can_absorb(const IrBlock *block, const Bitset *targets)
{
    if (block->last->op != IR_JUMP)
        return false;
    const IrBlock *next = block->successors.items[0];
    if (next->predecessors.count > 1 || bitset_has(targets, next->index) || next->construct == IR_LOOP)
        return false;
    /* A loop's header heads nothing else, and ends in a jump or a branch. */
    return !block->construct || (!next->construct && next->successors.count);
}

static void absorb_successor(IrBlock *block)
{
    IrBlock *next = block->successors.items[0];
    ir_foreach_phi (phi, next)
        opt_replace(phi, ir_operand(phi, 0));
    ir_remove_terminator(block);
    ir_move_tail(next->first, block);
    if (next->construct) {
        block->construct = next->construct;
        block->merge = next->merge;
        block->control = next->control;
    }
}

/* Lets an if go straight to its merge block in place of an arm that only jumps there. */
static bool skip_empty_arm(IrBlock *header)
{
    IrBlock *merge = header->merge;
    if (header->construct != IR_SELECTION || header->last->op != IR_BRANCH || !merge ||
        header->successors.items[0] == merge || header->successors.items[1] == merge)
        return false;
    for (uint32_t i = 2; i-- > 0;) {
        IrBlock *arm = header->successors.items[i];
        if (arm->header != header || arm->construct || arm->first->op != IR_JUMP ||
            arm->predecessors.count > 1 || arm->successors.items[0] != merge)
            continue;
        IrShader *shader = header->function->shader;
        header->last->origin =
            ir_origin_with_arm(shader->arena, &shader->source, header->last->origin, i, arm->origin);
        merge->predecessors.items[ir_predecessor_index(merge, arm)] = header;
        header->successors.items[i] = merge;
        arm->predecessors.count = arm->successors.count = 0;
        ir_remove(arm->first);
        header->function->is_ordered = false;
        return true;
    }
    return false;
}

bool opt_merge_blocks(IrFunction *function, Optimizer *optimizer)
{
    bool progress = opt_is_for_machine(optimizer) && cfg_supply_merges(function);
    Bitset targets = cfg_construct_targets(function);
    ir_foreach_block (block, function) {
        while (block->last && can_absorb(block, &targets)) {
            absorb_successor(block);
            progress = true;
        }
    }
    ir_order_blocks(function);
    ir_foreach_block (block, function)
        progress |= block->last && skip_empty_arm(block);
    return progress;
}
