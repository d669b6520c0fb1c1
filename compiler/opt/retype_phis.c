/* Translators from Direct3D keep integers in float registers. A phi of such values becomes one of integers,
 * so that counters and ranges show. For machine code only: a driver's own values have no such types. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/passes.h"

static bool holds_integers(const IrValue *phi)
{
    bool has_cast = false;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        const IrValue *value = ir_operand(phi, i);
        if (value->op != IR_BITS_FLOAT && value->op != IR_UNDEFINED && value->op != IR_CONSTANT)
            return false;
        has_cast |= value->op == IR_BITS_FLOAT;
    }
    for (const IrUse *use = phi->uses; has_cast && use; use = use->next) {
        if (use->user->op == IR_FLOAT_BITS || use->user->op == IR_PHI)
            return true;
    }
    return false;
}

static void retype(IrValue *phi)
{
    IrBuilder builder = ir_builder_before(ir_first_non_phi(phi->block));
    IrValue *integer = ir_phi(phi->block, ir_int_type(builder.shader, 32));
    integer->flags = phi->flags & IR_FLAG_NON_UNIFORM;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        const IrValue *value = ir_operand(phi, i);
        if (value->op != IR_UNDEFINED)
            ir_set_operand(integer, i,
                           value->op == IR_CONSTANT ? ir_constant(builder.shader, integer->type, value->bits)
                                                    : ir_operand(value, 0));
    }
    ir_replace(phi, ir_convert(&builder, IR_BITS_FLOAT, 32, integer));
}

bool opt_retype_phis(IrFunction *function, Optimizer *optimizer)
{
    if (!opt_is_for_machine(optimizer))
        return false;
    bool progress = false;
    ir_foreach_block (block, function) {
        ir_foreach_phi (phi, block) {
            if (phi->type->kind == IR_TYPE_FLOAT && phi->type->bit_size == 32 && holds_integers(phi)) {
                retype(phi);
                progress = true;
            }
        }
    }
    return progress;
}
