/* What an instruction does besides computing its result. */
#include "ir/evaluate.h"
#include "ir/ir.h"

enum { VOLATILE_EFFECTS = IR_EFFECT_READS | IR_EFFECT_WRITES | IR_EFFECT_GUARDED };

static bool has_constant_indices(const IrValue *pointer)
{
    for (; pointer->op == IR_ACCESS; pointer = ir_operand(pointer, 0)) {
        for (uint32_t i = 1; i < pointer->operand_count; i++) {
            if (ir_operand(pointer, i)->op != IR_CONSTANT)
                return false;
        }
    }
    return pointer->op == IR_VARIABLE;
}

/* Memory behind a descriptor is left out: a game need not bind what its shader never reaches. */
static bool cannot_fault(const IrValue *pointer)
{
    switch (pointer->type->storage) {
    case SpvStorageClassInput:
    case SpvStorageClassPushConstant:
    case SpvStorageClassPrivate:
    case SpvStorageClassFunction: return has_constant_indices(pointer);
    default: return false;
    }
}

static bool is_read_only(const IrValue *root)
{
    /* These never lead into a BufferBlock. */
    if (root->type->storage == SpvStorageClassUniform &&
        (ir_is_untyped_access(root) || ir_is_spirv(root, SpvOpBufferPointerEXT)))
        return true;
    return ir_storage_is_read_only(root->type->storage) || root->flags & IR_FLAG_READ_ONLY;
}

static unsigned load_effects(const IrValue *load)
{
    IrValue *pointer = ir_operand(load, 0);
    if (load->flags & IR_FLAG_VOLATILE)
        return VOLATILE_EFFECTS;
    return (is_read_only(ir_pointer_root(pointer)) ? 0 : IR_EFFECT_READS) |
           (cannot_fault(pointer) ? 0 : IR_EFFECT_GUARDED) | (load->spirv ? load->spirv->effects : 0);
}

/* Dividing by zero, or the least integer by -1, is undefined behaviour and not just an undefined result. */
static unsigned division_effects(const IrValue *divisor)
{
    if (divisor->op != IR_CONSTANT)
        return IR_EFFECT_GUARDED;
    uint64_t minus_one = ir_mask(divisor->type->bit_size);
    for (unsigned lane = 0; lane < divisor->type->lanes; lane++) {
        if (ir_lane_bits(divisor, lane) == 0 || ir_lane_bits(divisor, lane) == minus_one)
            return IR_EFFECT_GUARDED;
    }
    return 0;
}

unsigned ir_effects(const IrValue *instruction)
{
    switch (instruction->op) {
    case IR_LOAD: return load_effects(instruction);
    case IR_SPIRV:
        return instruction->spirv->effects | (instruction->flags & IR_FLAG_VOLATILE ? VOLATILE_EFFECTS : 0);
    case IR_INTRINSIC: return instruction->intrinsic->info->effects;
    case IR_VARIABLE: return IR_EFFECT_GUARDED;
    case IR_CALL: return IR_EFFECT_ANY;
    case IR_UDIV:
    case IR_IDIV:
    case IR_UMOD:
    case IR_IMOD:
    case IR_IREM: return division_effects(ir_operand(instruction, 1));
    default:
        return instruction->op == IR_STORE || ir_op_is_terminator(instruction->op)
                   ? IR_EFFECT_WRITES | IR_EFFECT_GUARDED
                   : 0;
    }
}
