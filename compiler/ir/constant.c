#include "ir/evaluate.h"
#include "ir/float_bits.h"
#include "ir/ir.h"

typedef struct {
    IrOp op;
    const IrType *type;
    uint64_t bits;
    uint32_t member_count;
    IrValue *const *members;
} ConstantKey;

static bool matches_key(const void *item, const void *wanted)
{
    const IrValue *value = item;
    const ConstantKey *key = wanted;
    if (value->op != key->op || value->type != key->type || value->bits != key->bits)
        return false;
    for (uint32_t i = 0; i < key->member_count; i++) {
        if (ir_operand(value, i) != key->members[i])
            return false;
    }
    return true;
}

static IrValue *intern(IrShader *shader, ConstantKey key)
{
    key.type = key.type->signless;
    uint32_t hash = hash_combine(key.type->index * 4 + key.op, key.bits);
    for (uint32_t i = 0; i < key.member_count; i++)
        hash = hash_combine(hash, key.members[i]->index);
    HashSlot *slot = hash_set_slot(shader->arena, &shader->interned_values, hash, matches_key, &key);
    if (!slot->item) {
        IrValue *value = ir_new_value(shader, key.op, key.type, key.member_count);
        value->bits = key.bits;
        for (uint32_t i = 0; i < key.member_count; i++)
            ir_set_operand(value, i, key.members[i]);
        slot->item = value;
    }
    return slot->item;
}

IrValue *ir_constant(IrShader *shader, const IrType *type, uint64_t bits)
{
    if (type->kind == IR_TYPE_VECTOR) {
        IrValue *lane = ir_constant(shader, type->element, bits);
        return ir_composite_constant(shader, type, (IrValue *[IR_MAX_LANES]){lane, lane, lane, lane});
    }
    return intern(shader,
                  (ConstantKey){.op = IR_CONSTANT, .type = type, .bits = bits & ir_mask(type->bit_size)});
}

IrValue *ir_float_constant(IrShader *shader, const IrType *type, double value)
{
    return ir_constant(shader, type, ir_float_to_bits(value, type->bit_size));
}

IrValue *ir_composite_constant(IrShader *shader, const IrType *type, IrValue *const *members)
{
    IrValue *lanes[IR_MAX_LANES];
    if (type->kind == IR_TYPE_VECTOR) {
        for (unsigned i = 0; i < type->length; i++)
            lanes[i] = members[i]->op == IR_CONSTANT ? members[i] : ir_zero(shader, type->element);
        members = lanes;
    }
    return intern(
        shader,
        (ConstantKey){.op = IR_CONSTANT, .type = type, .member_count = type->length, .members = members});
}

IrValue *ir_zero(IrShader *shader, const IrType *type)
{
    return type->lanes ? ir_constant(shader, type, 0)
                       : intern(shader, (ConstantKey){.op = IR_NULL, .type = type});
}

IrValue *ir_undefined(IrShader *shader, const IrType *type)
{
    return intern(shader, (ConstantKey){.op = IR_UNDEFINED, .type = type});
}
