/* Chips convert f16 and f64 only by way of f32, and f16 to or from i16. */
#include "backend/lower/passes.h"

bool lower_conversions(Lowering *lowering)
{
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            IrOp op = instruction->op;
            if (op < IR_F2F || op > IR_U2F)
                continue;
            IrValue *source = ir_operand(instruction, 0);
            unsigned from = source->type->bit_size, to = instruction->type->bit_size;
            bool is_direct =
                op == IR_F2F ? from == 32 || to == 32 : (op <= IR_F2U ? from : to) != 16 || from == to;
            if (is_direct)
                continue;
            IrBuilder builder = ir_builder_before(instruction);
            IrValue *middle = emit_convert(&builder, op <= IR_F2U ? IR_F2F : op, 32, source);
            ir_replace(instruction, emit_convert(&builder, op <= IR_F2U ? op : IR_F2F, to, middle));
            progress = true;
        }
    }
    return progress;
}
