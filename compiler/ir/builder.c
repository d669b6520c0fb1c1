#include "ir/builder.h"

#include "ir/arithmetic.h"
#include "ir/cfg.h"

enum {
    ARITHMETIC_FLAGS = IR_FLAG_NO_CONTRACTION | IR_FLAG_RELAXED | IR_FLAG_PINNED,
    /* Bounds the work for one member of a long chain of insertions, or of a large constructed aggregate. */
    LOOK_THROUGH_LIMIT = 32,
};

IrBuilder ir_builder_before(IrValue *instruction)
{
    return (IrBuilder){
        .shader = instruction->block->function->shader,
        .block = instruction->block,
        .before = instruction,
        .flags = instruction->flags & ARITHMETIC_FLAGS,
        .freedoms = instruction->freedoms,
        .origin = instruction->origin,
    };
}

IrBuilder ir_builder_at_end(IrBlock *block)
{
    IrValue *last = block->last;
    return (IrBuilder){
        .shader = block->function->shader,
        .block = block,
        .before = last && ir_op_is_terminator(last->op) ? last : NULL,
        .origin = block->origin,
    };
}

static IrValue *place(IrBuilder *builder, IrValue *instruction)
{
    instruction->origin = builder->origin;
    ir_insert(builder->block, builder->before, instruction);
    return instruction;
}

IrValue *ir_build(IrBuilder *builder, IrOp op, const IrType *type, uint32_t operand_count,
                  IrValue *const *operands)
{
    IrValue *instruction = ir_new_value(builder->shader, op, type, operand_count);
    for (uint32_t i = 0; i < operand_count; i++)
        ir_set_operand(instruction, i, operands[i]);
    if (ir_op_is_arithmetic(op)) {
        instruction->flags = builder->flags;
        instruction->freedoms = builder->freedoms;
    }
    return place(builder, instruction);
}

IrValue *ir_build_arithmetic(IrBuilder *builder, IrOp op, IrValue *const *operands)
{
    const IrType *type = ir_arithmetic_type(builder->shader, op, operands);
    if (!type)
        ir_internal_error(builder->shader, "%s needs a result size", ir_op_name(op));
    return ir_build(builder, op, type, ir_op_operand_count(op), operands);
}

IrValue *ir_convert(IrBuilder *builder, IrOp op, unsigned bit_size, IrValue *value)
{
    bool to_float = op == IR_F2F || op == IR_I2F || op == IR_U2F || op == IR_BITS_FLOAT;
    const IrType *type =
        ir_vector_type(builder->shader, to_float ? IR_TYPE_FLOAT : IR_TYPE_INT, bit_size, value->type->lanes);
    return type == value->type ? value : ir_build(builder, op, type, 1, &value);
}

/* The composite that `members` were all taken from, in order, or NULL. */
static IrValue *reassembled(const IrType *type, IrValue *const *members)
{
    for (uint32_t i = 0; i < type->length; i++) {
        if (members[i]->op != IR_EXTRACT || members[i]->member != i ||
            ir_operand(members[i], 0) != ir_operand(members[0], 0))
            return NULL;
    }
    IrValue *source = ir_operand(members[0], 0);
    return source->type == type ? source : NULL;
}

IrValue *ir_construct(IrBuilder *builder, const IrType *type, IrValue *const *members)
{
    if (type->lanes == 1)
        return members[0];
    type = type->signless;
    uint32_t constants = 0, undefined = 0;
    for (uint32_t i = 0; i < type->length; i++) {
        constants += ir_is_closed_constant(members[i]);
        undefined += members[i]->op == IR_UNDEFINED;
    }
    if (undefined == type->length)
        return ir_undefined(builder->shader, type);
    if (constants == type->length)
        return ir_composite_constant(builder->shader, type, members);
    IrValue *whole = reassembled(type, members);
    return whole ? whole : ir_build(builder, IR_CONSTRUCT, type, type->length, members);
}

IrValue *ir_extract(IrBuilder *builder, IrValue *composite, uint32_t member)
{
    if (composite->type->lanes == 1)
        return composite;
    for (unsigned steps = 0; composite->op == IR_INSERT && steps < LOOK_THROUGH_LIMIT; steps++) {
        if (composite->member == member)
            return ir_operand(composite, 1);
        composite = ir_operand(composite, 0);
    }

    const IrType *type = ir_member_type(composite->type, member);
    switch (composite->op) {
    case IR_CONSTANT:
    case IR_CONSTRUCT: return ir_operand(composite, member);
    case IR_NULL: return ir_zero(builder->shader, type);
    case IR_UNDEFINED: return ir_undefined(builder->shader, type);
    default: break;
    }
    IrValue *extract = ir_build(builder, IR_EXTRACT, type, 1, &composite);
    extract->member = member;
    return extract;
}

IrValue *ir_insert_member(IrBuilder *builder, IrValue *composite, uint32_t member, IrValue *value)
{
    const IrType *type = composite->type;
    if (type->lanes == 1)
        return value;
    bool members_are_known = composite->op == IR_CONSTRUCT || ir_is_closed_constant(composite);
    if (type->lanes || (members_are_known && member < type->length && type->length <= LOOK_THROUGH_LIMIT)) {
        IrValue *members[LOOK_THROUGH_LIMIT];
        for (uint32_t i = 0; i < type->length; i++)
            members[i] = i == member ? value : ir_extract(builder, composite, i);
        return ir_construct(builder, type, members);
    }
    IrValue *insert = ir_build(builder, IR_INSERT, type, 2, (IrValue *[]){composite, value});
    insert->member = member;
    return insert;
}

IrValue *ir_splat(IrBuilder *builder, IrValue *scalar, unsigned lanes)
{
    const IrType *type =
        ir_vector_type(builder->shader, scalar->type->scalar_kind, scalar->type->bit_size, lanes);
    return ir_construct(builder, type, (IrValue *[IR_MAX_LANES]){scalar, scalar, scalar, scalar});
}

IrValue *ir_local_variable(IrFunction *function, const IrType *type)
{
    IrShader *shader = function->shader;
    IrValue *variable =
        ir_new_value(shader, IR_VARIABLE, ir_pointer_type(shader, SpvStorageClassFunction, type), 0);
    IrBlock *entry = function->blocks.items[0];
    variable->origin = entry->origin;
    ir_insert(entry, entry->first, variable);
    return variable;
}

IrValue *ir_access(IrBuilder *builder, IrValue *pointer, uint32_t index_count, IrValue *const *indices)
{
    if (!index_count)
        return pointer;
    const IrType *pointee = pointer->type->element;
    for (uint32_t i = 0; i < index_count; i++)
        pointee = ir_member_type(pointee, indices[i]->op == IR_CONSTANT ? indices[i]->bits : 0);

    const IrType *type = ir_pointer_type(builder->shader, pointer->type->storage, pointee);
    IrValue *access = ir_new_value(builder->shader, IR_ACCESS, type, index_count + 1);
    ir_set_operand(access, 0, pointer);
    for (uint32_t i = 0; i < index_count; i++)
        ir_set_operand(access, i + 1, indices[i]);
    return place(builder, access);
}

IrValue *ir_load(IrBuilder *builder, IrValue *pointer)
{
    return ir_build(builder, IR_LOAD, pointer->type->element, 1, &pointer);
}

IrValue *ir_store(IrBuilder *builder, IrValue *pointer, IrValue *value)
{
    return ir_build(builder, IR_STORE, NULL, 2, (IrValue *[]){pointer, value});
}

IrValue *ir_pure_spirv(IrBuilder *builder, SpvOp opcode, const char *name, const IrType *type,
                       uint32_t operand_count, IrValue *const *operands)
{
    Arena *arena = builder->shader->arena;
    const IrType **types = arena_array(arena, const IrType *, operand_count);
    for (uint32_t i = 0; i < operand_count; i++)
        types[i] = operands[i]->type;
    IrSpirvForm form = {.opcode = opcode,
                        .name = name,
                        .operand_positions = arena_array(arena, uint16_t, operand_count),
                        .operand_types = types};
    IrValue *instruction = ir_build(builder, IR_SPIRV, type, operand_count, operands);
    instruction->spirv = arena_copy(arena, &form, 1, sizeof form);
    instruction->declared_type = instruction->type;
    instruction->freedoms = IR_FREEDOM_BY_DEFAULT;
    return instruction;
}

IrValue *ir_intrinsic(IrBuilder *builder, const IrIntrinsic *intrinsic, const IrType *type,
                      uint32_t operand_count, IrValue *const *operands)
{
    IrValue *instruction = ir_build(builder, IR_INTRINSIC, type, operand_count, operands);
    instruction->intrinsic = arena_copy(builder->shader->arena, intrinsic, 1, sizeof *intrinsic);
    return instruction;
}

IrValue *ir_phi(IrBlock *block, const IrType *type)
{
    IrShader *shader = block->function->shader;
    IrValue *phi = ir_new_value(shader, IR_PHI, type, block->predecessors.count);
    IrValue *undefined = ir_undefined(shader, type);
    for (uint32_t i = 0; i < phi->operand_count; i++)
        ir_set_operand(phi, i, undefined);
    phi->origin = block->origin;
    ir_insert(block, block->first, phi);
    return phi;
}

void ir_jump(IrBlock *block, IrBlock *target)
{
    IrBuilder builder = ir_builder_at_end(block);
    ir_build(&builder, IR_JUMP, NULL, 0, NULL);
    ir_add_successor(block, target);
}

void ir_branch(IrBlock *block, IrValue *condition, IrBlock *if_true, IrBlock *if_false)
{
    if (if_true == if_false) {
        ir_jump(block, if_true);
        return;
    }
    IrBuilder builder = ir_builder_at_end(block);
    ir_build(&builder, IR_BRANCH, NULL, 1, &condition);
    ir_add_successor(block, if_true);
    ir_add_successor(block, if_false);
}
