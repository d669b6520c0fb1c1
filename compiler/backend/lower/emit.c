#include "backend/lower/emit.h"

#include "ir/arithmetic.h"

IrValue *emit_folded(IrBuilder *builder, IrOp op, IrValue *const *operands)
{
    if (operands[0]->op == IR_CONSTANT) {
        if (op == IR_BCSEL)
            return operands[operands[0]->bits ? 1 : 2];
        IrValue *folded =
            ir_fold(builder->shader, op, ir_arithmetic_type(builder->shader, op, operands), operands);
        if (folded)
            return folded;
    }
    if (op == IR_BCSEL && operands[1] == operands[2])
        return operands[1];
    if ((op == IR_LOW32 || op == IR_HIGH32) && operands[0]->op == IR_PACK64)
        return ir_operand(operands[0], op == IR_HIGH32);
    return ir_build_arithmetic(builder, op, operands);
}

IrValue *emit_convert(IrBuilder *builder, IrOp op, unsigned bit_size, IrValue *value)
{
    if ((op == IR_FLOAT_BITS && value->op == IR_BITS_FLOAT) ||
        (op == IR_BITS_FLOAT && value->op == IR_FLOAT_BITS))
        return ir_operand(value, 0);
    IrValue *converted = ir_convert(builder, op, bit_size, value);
    if (converted == value || value->op != IR_CONSTANT)
        return converted;
    IrValue *folded = ir_fold(builder->shader, op, converted->type, &value);
    if (!folded)
        return converted;
    ir_remove(converted);
    return folded;
}

static bool is_shift(IrOp op)
{
    return op == IR_ISHL || op == IR_ISHR || op == IR_USHR;
}

IrValue *emit_int(IrBuilder *builder, IrOp op, IrValue *value, uint64_t immediate)
{
    if (op == IR_IMUL ? immediate == 1 : immediate == 0 && (is_shift(op) || op == IR_IADD || op == IR_IOR))
        return value;
    const IrType *type = is_shift(op) ? ir_int_type(builder->shader, 32) : value->type;
    return emit(builder, op, value, ir_constant(builder->shader, type, immediate));
}

IrValue *emit_float(IrBuilder *builder, IrOp op, IrValue *value, double immediate)
{
    return emit(builder, op, value, ir_float_constant(builder->shader, value->type, immediate));
}

IrValue *emit_to_bits(IrBuilder *builder, IrValue *value)
{
    if (value->type->kind == IR_TYPE_BOOL)
        return emit_bool_to_word(builder, value);
    if (value->type->kind == IR_TYPE_FLOAT)
        return emit_convert(builder, IR_FLOAT_BITS, value->type->bit_size, value);
    return value;
}

IrValue *emit_from_bits(IrBuilder *builder, IrValue *bits, const IrType *type)
{
    if (type->kind == IR_TYPE_BOOL)
        return emit_int(builder, IR_INE, bits, 0);
    bits = emit_convert(builder, IR_U2U, type->bit_size, bits);
    return type->kind == IR_TYPE_FLOAT ? emit_convert(builder, IR_BITS_FLOAT, type->bit_size, bits) : bits;
}

unsigned emit_to_words(IrBuilder *builder, IrValue *value, IrValue **words)
{
    IrValue *bits = emit_to_bits(builder, value);
    if (bits->type->bit_size < 64) {
        words[0] = emit_convert(builder, IR_U2U, 32, bits);
        return 1;
    }
    words[0] = emit(builder, IR_LOW32, bits);
    words[1] = emit(builder, IR_HIGH32, bits);
    return 2;
}

IrValue *emit_from_words(IrBuilder *builder, IrValue *const *words, const IrType *type)
{
    return emit_from_bits(
        builder, type->bit_size == 64 ? emit(builder, IR_PACK64, words[0], words[1]) : words[0], type);
}

/* Both chips' drivers allow 65535 workgroups in y and z. RADV allows more in x. */
static uint32_t bound_of(LowerSystemValue value, unsigned component)
{
    switch (value) {
    case LOWER_WORKGROUP_ID:
    case LOWER_WORKGROUP_COUNT: return component ? 1 << 16 : 0;
    case LOWER_SUBGROUP_LANE: return LOWER_MAX_SUBGROUP_SIZE;
    case LOWER_SUBGROUP_SIZE: return LOWER_MAX_SUBGROUP_SIZE + 1;
    case LOWER_SUBGROUP_ID: return 1 << 10;
    case LOWER_SAMPLE_ID: return 16;
    case LOWER_VIEW_INDEX: return 32;
    default: return 0;
    }
}

IrValue *emit_system_value(IrBuilder *builder, LowerSystemValue which, unsigned component)
{
    const IrType *type = ir_int_type(builder->shader, 32);
    if (which == LOWER_FRONT_FACING)
        type = ir_bool_type(builder->shader);
    else if (which == LOWER_FRAG_COORD || which == LOWER_TESS_COORD ||
             (which >= LOWER_PERSPECTIVE_CENTER && which <= LOWER_LINEAR_SAMPLE))
        type = ir_float_type(builder->shader, 32);
    return lower_build(builder, LOWER_SYSTEM_VALUE, type,
                       (LowerArguments){.literals = {which, component}, .bound = bound_of(which, component)});
}
