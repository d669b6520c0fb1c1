#include "ir/ir.h"

/* A phi's operands have room up to the next power of two, so that adding edges takes linear time. */
static inline IrUse *allocate_operands(IrShader *shader, IrValue *user, uint32_t count)
{
    uint32_t capacity = count;
    if (user->op == IR_PHI)
        capacity = count <= 2 ? 2 : 2U << (31 - __builtin_clz(count - 1));
    IrUse *operands = arena_array(shader->arena, IrUse, capacity);
    for (uint32_t i = 0; i < capacity; i++)
        operands[i].user = user;
    return operands;
}

IrValue *ir_new_value(IrShader *shader, IrOp op, const IrType *type, uint32_t operand_count)
{
    IrValue *value = arena_new(shader->arena, IrValue);
    value->op = op;
    value->index = shader->value_count++;
    value->type = type ? type->signless : ir_void_type(shader);
    value->operand_count = operand_count;
    if (operand_count || op == IR_PHI)
        value->operands = allocate_operands(shader, value, operand_count);
    return value;
}

IrValue *ir_clone_value(IrShader *shader, const IrValue *original)
{
    IrValue *copy = ir_new_value(shader, original->op, original->type, original->operand_count);
    copy->flags = original->flags;
    copy->freedoms = original->freedoms;
    copy->origin = original->origin;
    copy->bits = original->bits; /* the widest member of the union */
    copy->declared_type = original->declared_type;
    copy->annotations = original->annotations;
    for (uint32_t i = 0; i < original->operand_count; i++)
        ir_set_operand(copy, i, ir_operand(original, i));
    return copy;
}

static void set_use(IrUse *use, IrValue *value)
{
    if (use->value) {
        *use->link = use->next;
        if (use->next)
            use->next->link = use->link;
    }
    use->value = value;
    if (value) {
        use->next = value->uses;
        use->link = &value->uses;
        if (use->next)
            use->next->link = &use->next;
        value->uses = use;
    }
}

void ir_set_operand(IrValue *user, uint32_t index, IrValue *value)
{
    set_use(&user->operands[index], value);
}

void ir_append_phi_operand(IrShader *shader, IrValue *phi, IrValue *value)
{
    uint32_t count = phi->operand_count++;
    if (count >= 2 && (count & (count - 1)) == 0) {
        IrUse *old = phi->operands;
        phi->operands = allocate_operands(shader, phi, count + 1);
        for (uint32_t i = 0; i < count; i++) {
            set_use(&phi->operands[i], old[i].value);
            set_use(&old[i], NULL);
        }
    }
    ir_set_operand(phi, count, value);
}

void ir_insert(IrBlock *block, IrValue *before, IrValue *instruction)
{
    instruction->block = block;
    instruction->next = before;
    instruction->previous = before ? before->previous : block->last;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
    *(before ? &before->previous : &block->last) = instruction;
}

void ir_unlink(IrValue *instruction)
{
    IrBlock *block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
    instruction->block = NULL;
}

void ir_remove(IrValue *instruction)
{
    ir_unlink(instruction);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        ir_set_operand(instruction, i, NULL);
}

void ir_replace_uses(IrValue *value, IrValue *replacement)
{
    while (value->uses && value != replacement)
        set_use(value->uses, replacement);
}

void ir_replace(IrValue *instruction, IrValue *replacement)
{
    ir_replace_uses(instruction, replacement);
    ir_remove(instruction);
}

IrValue *ir_pointer_root(IrValue *pointer)
{
    while (pointer->op == IR_ACCESS || pointer->op == IR_COPY)
        pointer = ir_operand(pointer, 0);
    return pointer;
}

IrValue *ir_splat_source(IrValue *value)
{
    if (value->type->kind != IR_TYPE_VECTOR)
        return value->type->lanes ? value : NULL;
    if (value->op != IR_CONSTANT && value->op != IR_CONSTRUCT)
        return NULL;
    for (uint32_t i = 1; i < value->operand_count; i++) {
        if (ir_operand(value, i) != ir_operand(value, 0))
            return NULL;
    }
    return ir_operand(value, 0);
}
