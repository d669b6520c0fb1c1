#include "opt/regroup/regroup.h"

bool regroup_may_change(const Optimizer *optimizer, const IrValue *instruction, unsigned more)
{
    const IrType *type =
        instruction->type->kind == IR_TYPE_MATRIX ? instruction->type->element : instruction->type;
    if (type->bit_size != 32 || instruction->flags & IR_FLAG_NON_UNIFORM)
        return false;
    if (type->scalar_kind == IR_TYPE_INT)
        return optimizer->recipe->regroups_integers && !(instruction->flags & IR_FLAG_RELAXED);
    unsigned needed = IR_FREEDOM_REASSOC | IR_FREEDOM_CONTRACT | IR_FREEDOM_NSZ | more;
    return !(needed & ~(instruction->freedoms & optimizer->freedoms)) &&
           !(instruction->flags & (IR_FLAG_PINNED | IR_FLAG_NO_CONTRACTION));
}

bool regroup_is_uniform(const Bitset *uniform, const IrValue *value)
{
    if (value->block)
        return value->index < uniform->size && bitset_has(uniform, value->index);
    if (value->op != IR_VARIABLE)
        return value->op != IR_PARAMETER;
    SpvStorageClass storage = value->type->storage;
    return storage == SpvStorageClassUniform || storage == SpvStorageClassPushConstant ||
           storage == SpvStorageClassStorageBuffer;
}

Bitset regroup_find_uniform(const IrFunction *function)
{
    Bitset uniform = bitset_new(function->shader->scratch, function->shader->value_count);
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            bool is_uniform = instruction->op != IR_PHI && instruction->operand_count &&
                              !(ir_effects(instruction) & ~IR_EFFECT_GUARDED);
            for (uint32_t i = 0; is_uniform && i < instruction->operand_count; i++)
                is_uniform = regroup_is_uniform(&uniform, ir_operand(instruction, i));
            if (is_uniform)
                bitset_add(&uniform, instruction->index);
        }
    }
    return uniform;
}
