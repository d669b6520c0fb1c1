/* Constants, and their specialization. */
#include "ir/arithmetic.h"
#include "ir/evaluate.h"
#include "ir/float_bits.h"
#include "spirv/reader.h"

#include <math.h>

/* A replicated composite of more members stays as it is written. */
enum { MOST_REPLICAS = 1 << 14 };

IrValue *reader_open_constant(Reader *reader, const Operation *operation)
{
    IrValue *constant = reader_opaque(reader, IR_SPIRV, operation);
    array_push(reader->shader->arena, &reader->shader->open_constants, constant);
    return constant;
}

/* ---- Scalars ---- */

static IrValue *scalar_of(Reader *reader, const IrType *type, uint64_t bits)
{
    if (!ir_type_is_spirv(type, SpvOpTypeFloat))
        return ir_constant(reader->shader, type, type->kind == IR_TYPE_BOOL ? bits != 0 : bits);
    /* Such bits mean nothing to our folding. */
    uint32_t word = bits & ir_mask(type->spirv->literals[0]);
    return reader_open_constant(reader,
                                &(Operation){SpvOpConstant, type, .operands = &word, .operand_count = 1});
}

static IrValue *read_scalar(Reader *reader, const Operation *operation)
{
    uint64_t bits = operation->opcode == SpvOpConstantTrue || operation->opcode == SpvOpSpecConstantTrue;
    for (uint32_t i = 0; i < MIN(operation->operand_count, 2); i++)
        bits |= (uint64_t)operation->operands[i] << 32 * i;
    return scalar_of(reader, operation->type, bits);
}

static IrValue *read_specialized_scalar(Reader *reader, const Operation *operation)
{
    const IrDecoration *spec_id = reader_decoration(reader, operation->id, SpvDecorationSpecId);
    const VkrefitStageInfo *stage = reader->stage;
    for (size_t i = 0; spec_id && i < stage->specialization_count; i++) {
        if (stage->specializations[i].id == spec_id->literals[0])
            return scalar_of(reader, operation->type, stage->specializations[i].bits);
    }
    return spec_id && stage->keep_specialization ? reader_open_constant(reader, operation)
                                                 : read_scalar(reader, operation);
}

static IrValue *read_descriptor_size(Reader *reader, const Operation *operation)
{
    if (reader->for_writing)
        return reader_open_constant(reader, operation);
    const IrType *descriptor = reader_type(reader, operation->operands[0]);
    uint32_t size = reader->descriptor_sizes.buffer;
    if (ir_type_is_spirv(descriptor, SpvOpTypeSampler))
        size = reader->descriptor_sizes.sampler;
    else if (ir_type_is_handle(descriptor) || ir_type_is_spirv(descriptor, SpvOpTypeTensorARM))
        size = reader->descriptor_sizes.image;
    return scalar_of(reader, operation->type, size);
}

/* ---- Composites ---- */

static IrValue *read_composite(Reader *reader, const Operation *operation)
{
    if (!ir_type_is_composite(operation->type) || operation->operand_count != operation->type->length)
        return reader_open_constant(reader, operation);
    IrValue **members = arena_array(reader->scratch, IrValue *, operation->operand_count);
    for (uint32_t i = 0; i < operation->operand_count; i++) {
        members[i] = reader_value(reader, operation->operands[i]);
        if (!ir_is_closed_constant(members[i]))
            return reader_open_constant(reader, operation);
    }
    return ir_composite_constant(reader->shader, operation->type, members);
}

IrValue *reader_replicate(Reader *reader, const IrType *type, IrValue *member)
{
    if (!ir_type_is_composite(type) || !type->length)
        return NULL;
    if (type->length > MOST_REPLICAS)
        return member == ir_zero(reader->shader, member->type) ? ir_zero(reader->shader, type) : NULL;
    IrValue **members = arena_array(reader->scratch, IrValue *, type->length);
    for (uint32_t i = 0; i < type->length; i++)
        members[i] = member;
    return ir_construct(&reader->builder, type, members);
}

static IrValue *read_replicated(Reader *reader, const Operation *operation)
{
    IrValue *member = reader_value(reader, operation->operands[0]);
    IrValue *composite =
        ir_is_closed_constant(member) ? reader_replicate(reader, operation->type, member) : NULL;
    return composite ? composite : reader_open_constant(reader, operation);
}

/* ---- OpSpecConstantOp ---- */

/* A code generator must have some value, so a lane whose result is undefined gets zero. */
static IrValue *evaluate_lane(Reader *reader, IrOp op, const IrType *type, IrValue *const *operands,
                              unsigned lane)
{
    IrValue *scalars[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        scalars[i] = ir_extract(&reader->builder, operands[i], lane);
        if (scalars[i]->op == IR_UNDEFINED)
            scalars[i] = ir_zero(reader->shader, scalars[i]->type);
    }
    if (op == IR_F2F) /* folding declines where devices may differ, as on a NaN */
        return ir_float_constant(reader->shader, type,
                                 ir_float_from_bits(scalars[0]->bits, scalars[0]->type->bit_size));
    IrValue *result = ir_fold(reader->shader, op, type, scalars);
    return result ? result : ir_zero(reader->shader, type);
}

IrValue *reader_evaluate(Reader *reader, IrOp op, const IrType *type, IrValue *const *operands)
{
    IrValue *folded = ir_fold(reader->shader, op, type->signless, operands);
    if (folded || reader->for_writing)
        return folded;
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        if (!ir_is_closed_constant(operands[i]))
            return NULL;
    }
    const IrType *scalar = ir_vector_type(reader->shader, type->scalar_kind, type->bit_size, 1);
    IrValue *lanes[IR_MAX_LANES];
    for (unsigned lane = 0; lane < type->lanes; lane++)
        lanes[lane] = evaluate_lane(reader, op, scalar, operands, lane);
    return ir_construct(&reader->builder, type, lanes);
}

/* Drivers may round either way and choose a small result's sign, so emitted SPIR-V keeps what is not exact.
 */
static IrValue *quantize(Reader *reader, IrValue *value)
{
    const IrType *type = value->type;
    if (value->op != IR_CONSTANT || type->scalar_kind != IR_TYPE_FLOAT)
        return NULL;
    IrValue *lanes[IR_MAX_LANES];
    for (unsigned lane = 0; lane < type->lanes; lane++) {
        const IrValue *scalar = ir_extract(&reader->builder, value, lane);
        double exact = ir_float_from_bits(scalar->bits, type->bit_size);
        double rounded = ir_float_from_bits(ir_float_flush(ir_float_to_bits(exact, 16), 16), 16);
        if (reader->for_writing && (isnan(exact) || rounded != exact))
            return NULL;
        lanes[lane] = ir_float_constant(reader->shader, scalar->type, rounded);
    }
    return ir_construct(&reader->builder, type, lanes);
}

/* What does not fold, such as a division by zero, is left for the driver to evaluate. */
static IrValue *read_constant_operation(Reader *reader, const Operation *operation)
{
    Operation inner = *operation;
    inner.opcode = operation->operands[0];
    inner.operands++;
    inner.operand_count--;

    IrBlock nowhere = {0};
    reader->builder = (IrBuilder){.shader = reader->shader, .block = &nowhere};
    reader->evaluates_constants = true;
    IrValue *result = inner.opcode == SpvOpQuantizeToF16
                          ? quantize(reader, reader_value(reader, inner.operands[0]))
                          : reader_lift(reader, &inner);
    reader->evaluates_constants = false;
    reader->builder.block = NULL;
    ir_foreach_instruction_reverse (leftover, &nowhere)
        ir_remove(leftover);
    return result && ir_is_closed_constant(result) ? result : reader_open_constant(reader, operation);
}

IrValue *read_constant(Reader *reader, const Operation *operation)
{
    switch (operation->opcode) {
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: return read_scalar(reader, operation);
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: return read_specialized_scalar(reader, operation);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: return read_composite(reader, operation);
    case SpvOpConstantCompositeReplicateEXT:
    case SpvOpSpecConstantCompositeReplicateEXT: return read_replicated(reader, operation);
    case SpvOpSpecConstantOp: return read_constant_operation(reader, operation);
    case SpvOpConstantSizeOfEXT: return read_descriptor_size(reader, operation);
    case SpvOpConstantDataKHR:
    case SpvOpSpecConstantDataKHR: return reader_open_constant(reader, operation);
    case SpvOpConstantNull: return ir_zero(reader->shader, operation->type);
    case SpvOpPoisonKHR:
    case SpvOpUndef: return ir_undefined(reader->shader, operation->type);
    default:
        ir_unsupported(reader->shader, "%s outside a function",
                       spirv_find_instruction(operation->opcode)->name);
    }
}
