/* SPIR-V 2.16.1: an OpSampledImage, and a load of an image or a sampler, must be in the block that consumes
 * its result. Passes move and merge these like any value, so here each block gets its own again. A handle's
 * note is its latest copy. */
#include "spirv/selection.h"

static bool is_bound_to_its_block(const IrValue *value)
{
    if (!value->block || !ir_type_is_handle(value->type))
        return false;
    while (value->op == IR_COPY || value->op == IR_EXTRACT)
        value = ir_operand(value, 0);
    /* From memory that can change, a second load might give another handle. */
    return ir_is_spirv(value, SpvOpSampledImage) ||
           (value->op == IR_LOAD && !(ir_effects(value) & IR_EFFECT_READS));
}

/* Makes the user's handles its block's own, up to the first that needs a new copy, which it returns. */
static IrValue *copy_next_handle(IrValue *user)
{
    for (uint32_t i = 0; user->op != IR_PHI && i < user->operand_count; i++) {
        IrValue *handle = ir_operand(user, i);
        if (handle->block == user->block || !is_bound_to_its_block(handle))
            continue;
        bool is_new = !handle->note.value || handle->note.value->block != user->block;
        if (is_new) {
            handle->note.value = ir_clone_value(user->block->function->shader, handle);
            ir_insert(user->block, user, handle->note.value);
        }
        ir_set_operand(user, i, handle->note.value);
        if (is_new)
            return handle->note.value;
    }
    return NULL;
}

void spirv_bring_handles_to_users(IrFunction *function)
{
    IrValues handles = {0};
    ir_foreach_block (block, function) {
        for (IrValue *instruction = block->first; instruction;) {
            IrValue *copy = copy_next_handle(instruction);
            if (!copy && instruction->uses && is_bound_to_its_block(instruction)) {
                instruction->note.value = NULL;
                array_push(function->shader->scratch, &handles, instruction);
            }
            instruction = copy ? copy : instruction->next;
        }
    }
    while (handles.count) {
        IrValue *handle = array_pop(&handles);
        if (!handle->uses)
            ir_remove(handle);
    }
}
