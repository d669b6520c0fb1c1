/* Refuses the floating-point modes that the chip lacks. Conversions have a choice of rounding; arithmetic has
 * none. */
#include "adreno/generator.h"

static void check(IrShader *shader, const IrValue *value)
{
    const IrType *type = value->type->kind == IR_TYPE_FLOAT ? value->type : ir_operand(value, 0)->type;
    unsigned mode = ir_float_mode(shader, type->bit_size);
    if (type->bit_size == 32 && mode & IR_FLOAT_KEEP_DENORMALS)
        lower_refuse_feature(shader, LOWER_FEATURE_FLOAT_MODES, "32-bit denormals (DenormPreserve)");
    if (mode & IR_FLOAT_ROUND_TO_ZERO && type == value->type && value->op != IR_F2F)
        lower_refuse_feature(shader, LOWER_FEATURE_FLOAT_MODES,
                             arena_format(shader->arena,
                                          "%u-bit arithmetic that rounds toward zero (RoundingModeRTZ)",
                                          type->bit_size));
}

void adreno_check_float_modes(AdrenoGenerator *generator)
{
    if (!(ir_float_mode(generator->shader, 32) & (IR_FLOAT_KEEP_DENORMALS | IR_FLOAT_ROUND_TO_ZERO)) &&
        !(ir_float_mode(generator->shader, 16) & IR_FLOAT_ROUND_TO_ZERO))
        return;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            if (ir_op_is_arithmetic(value->op) && ir_op_is_float(value->op))
                check(generator->shader, value);
        }
    }
}
