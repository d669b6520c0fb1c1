/* Gives each member of a small struct or array its own phi, so that copies and dead code are seen through it.
 */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/passes.h"

enum { MOST_MEMBERS = 16, MOST_SCALARS = 64 };

static bool should_split(const IrType *type)
{
    return (type->kind == IR_TYPE_STRUCT || type->kind == IR_TYPE_ARRAY) && type->length &&
           type->length <= MOST_MEMBERS && type->scalar_count <= MOST_SCALARS &&
           !(type->contents & (IR_HOLDS_NON_DATA | IR_HOLDS_ADDRESS));
}

/* Builds the aggregate from new phis. Recurses as deep as the type is. */
static IrValue *merge_members(IrBuilder *after_phis, const IrValue *phi, const IrType *type,
                              IrValue *const *incoming)
{
    IrBlock *block = phi->block;
    if (!should_split(type)) {
        IrValue *part = ir_phi(block, type);
        part->flags = phi->flags;
        part->declared_type = type;
        for (uint32_t i = 0; i < phi->operand_count; i++)
            ir_set_operand(part, i, incoming[i]);
        return part;
    }

    IrValue *members[MOST_MEMBERS];
    IrValue **parts = arena_array(after_phis->shader->scratch, IrValue *, phi->operand_count);
    for (uint32_t member = 0; member < type->length; member++) {
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            IrBuilder builder = ir_builder_at_end(block->predecessors.items[i]);
            parts[i] = ir_extract(&builder, incoming[i], member);
        }
        members[member] = merge_members(after_phis, phi, ir_member_type(type, member), parts);
    }
    return ir_construct(after_phis, type, members);
}

/* A phi that only passes whole values on gains nothing. */
static bool has_visible_members(const IrValue *phi)
{
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        if (ir_operand(phi, i)->op == IR_CONSTRUCT || ir_operand(phi, i)->op == IR_INSERT)
            return true;
    }
    ir_foreach_use (use, phi) {
        if (use->user->op == IR_EXTRACT)
            return true;
    }
    return false;
}

bool opt_split_phis(IrFunction *function, Optimizer *optimizer)
{
    (void)optimizer;
    bool progress = false;
    ir_foreach_block (block, function) {
        IrBuilder after_phis = {0};
        ir_foreach_phi (phi, block) {
            if (phi->type->lanes || !should_split(phi->type) || !has_visible_members(phi))
                continue;
            if (!after_phis.block)
                after_phis = ir_builder_before(ir_first_non_phi(block));
            IrValue **incoming = arena_array(function->shader->scratch, IrValue *, phi->operand_count);
            for (uint32_t i = 0; i < phi->operand_count; i++)
                incoming[i] = ir_operand(phi, i);
            ir_replace(phi, merge_members(&after_phis, phi, phi->type, incoming));
            progress = true;
        }
    }
    return progress;
}
