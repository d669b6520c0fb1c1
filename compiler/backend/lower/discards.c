/* Turns branches to a discard or demotion into its condition. */
#include "backend/lower/passes.h"

static bool hoist_from(IrBlock *block, unsigned side)
{
    IrBlock *arm = block->successors.items[side];
    IrValue *discard = arm->first;
    unsigned id = lower_id(discard);
    if ((id != LOWER_DISCARD && id != LOWER_DEMOTE) || discard->next != arm->last || arm->predecessors.count != 1)
        return false;
    IrBuilder builder = ir_builder_before(block->last);
    IrValue *condition = ir_operand(block->last, 0), *own = ir_operand(discard, 0);
    if (side == 1)
        condition = emit(&builder, IR_INOT, condition);
    if (own != emit_bool(&builder, true))
        condition = emit(&builder, IR_IAND, condition, own);
    ir_unlink(discard);
    ir_insert(block, block->last, discard);
    ir_set_operand(discard, 0, condition);
    return true;
}

bool lower_hoist_discards(Lowering *lowering)
{
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        for (unsigned side = 0; side < 2 && block->last->op == IR_BRANCH; side++)
            progress |= hoist_from(block, side);
    }
    return progress;
}
