/* Chips convert f16 and f64 only by way of f32, and f16 to or from i16. */
#include "backend/lower/passes.h"

bool lower_conversions(Lowering *lowering)
{
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            IrOp op = instruction->op;
            bool is_from_float = op == IR_F2F || op == IR_F2I || op == IR_F2U;
            if (!is_from_float && op != IR_I2F && op != IR_U2F)
                continue;
            IrValue *source = ir_operand(instruction, 0);
            unsigned from = source->type->bit_size, to = instruction->type->bit_size;
            bool is_direct =
                op == IR_F2F ? from == 32 || to == 32 : (is_from_float ? from : to) != 16 || from == to;
            if (is_direct)
                continue;
            IrBuilder builder = ir_builder_before(instruction);
            IrValue *middle = emit_convert(&builder, is_from_float ? IR_F2F : op, 32, source);
            ir_replace(instruction, emit_convert(&builder, is_from_float ? op : IR_F2F, to, middle));
            progress = true;
        }
    }
    return progress;
}
