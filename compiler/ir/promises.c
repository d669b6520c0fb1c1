/* Promises flow from declarations along the uses of pointers and handles. Where one goes into memory, into a
 * number or out of a function, its trace is lost; whatever comes from there has all promises that were lost.
 */
#include "ir/promises.h"

enum { PROMISES = IR_FLAG_VOLATILE | IR_FLAG_COHERENT };

typedef struct {
    Arena *scratch;
    uint8_t *promises; /* by value */
    unsigned lost;
    IrValues pending, untraced;
} Spreader;

unsigned ir_declared_promises(const IrAnnotations *annotations, int32_t member)
{
    if (!annotations)
        return 0;
    if (ir_find_decoration(annotations, member, SpvDecorationVolatile))
        return PROMISES;
    return ir_find_decoration(annotations, member, SpvDecorationCoherent) ? IR_FLAG_COHERENT : 0;
}

/* The promises of a type's members. */
static unsigned promises_within(const IrType *type)
{
    if (type->contents & IR_HOLDS_VOLATILE)
        return PROMISES;
    return type->contents & IR_HOLDS_COHERENT ? IR_FLAG_COHERENT : 0;
}

static unsigned promises_behind(const IrValue *value)
{
    const IrType *pointee = value->type->kind == IR_TYPE_POINTER ? value->type->element : NULL;
    return pointee ? promises_within(pointee) : 0;
}

static bool is_reference(const IrValue *value)
{
    return value->type->contents & (IR_HOLDS_POINTER | IR_HOLDS_HANDLE);
}

static void give(Spreader *spreader, IrValue *value, unsigned promises)
{
    if (promises & ~spreader->promises[value->index]) {
        spreader->promises[value->index] |= promises;
        array_push(spreader->scratch, &spreader->pending, value);
    }
}

/* ---- Where promises start ---- */

/* The promises of the members that the indices from `first` on pass through. */
static unsigned follow_indices(const IrValue *access, const IrType *type, uint32_t first)
{
    unsigned promises = 0;
    for (uint32_t i = first; i < access->operand_count && type && type->kind >= IR_TYPE_ARRAY; i++) {
        const IrValue *index = ir_operand(access, i);
        if (type->kind != IR_TYPE_STRUCT) {
            type = type->element;
        } else if (index->op == IR_CONSTANT && index->bits < type->length) {
            promises |= ir_declared_promises(type->annotations, (int32_t)index->bits);
            type = type->members[index->bits];
        } else {
            break;
        }
    }
    /* An untyped pointer forgets the members that lie ahead. */
    if (type && ir_type_is_untyped_pointer(access->type))
        promises |= promises_within(type);
    return promises;
}

static unsigned promises_of_members(const IrValue *value)
{
    if (value->op == IR_ACCESS || ir_is_spirv(value, SpvOpPtrAccessChain) ||
        ir_is_spirv(value, SpvOpInBoundsPtrAccessChain))
        return follow_indices(value, ir_operand(value, 0)->type->element, value->op == IR_ACCESS ? 1 : 2);
    if (value->op != IR_SPIRV)
        return 0;
    /* Any other instruction may give the memory another type. */
    unsigned promises = 0;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (ir_operand(value, i)->type != value->type)
            promises |= promises_behind(ir_operand(value, i));
    }
    if (ir_is_untyped_access(value) && ir_operand(value, 0)->op == IR_NAMED_TYPE) {
        bool has_element = ir_is_spirv(value, SpvOpUntypedPtrAccessChainKHR) ||
                           ir_is_spirv(value, SpvOpUntypedInBoundsPtrAccessChainKHR);
        promises |= follow_indices(value, ir_operand(value, 0)->named_type, 2 + has_element);
    }
    return promises;
}

static bool is_untraced(const IrValue *value)
{
    if (value->op == IR_LOAD)
        return ir_operand(value, 0)->type->storage != SpvStorageClassUniformConstant;
    for (uint32_t i = 0; value->op == IR_SPIRV && i < value->operand_count; i++) {
        if (is_reference(ir_operand(value, i)))
            return false;
    }
    return value->op == IR_SPIRV || value->op == IR_CALL;
}

static void start(Spreader *spreader, IrValue *value)
{
    if (!is_reference(value))
        return;
    unsigned promises = ir_declared_promises(value->annotations, IR_NO_MEMBER) | promises_of_members(value);
    if (value->op == IR_VARIABLE) {
        value->flags |= promises & IR_FLAG_VOLATILE;
        if (ir_type_is_untyped_pointer(value->type))
            promises |= promises_within(ir_variable_type(value));
    }
    give(spreader, value, promises);
    if (is_untraced(value))
        array_push(spreader->scratch, &spreader->untraced, value);
}

/* ---- How they flow ---- */

static void lose(Spreader *spreader, unsigned promises)
{
    for (uint32_t i = 0; promises & ~spreader->lost && i < spreader->untraced.count; i++)
        give(spreader, spreader->untraced.items[i], promises);
    spreader->lost |= promises;
}

static bool makes_number(const IrValue *user)
{
    return ir_is_spirv(user, SpvOpConvertPtrToU) || ir_is_spirv(user, SpvOpBitcast) ||
           ir_is_spirv(user, SpvOpConvertImageToUNV) || ir_is_spirv(user, SpvOpConvertSampledImageToUNV);
}

/* A handle has its variable's promises. A pointer that lies in a buffer has nothing of that buffer's. */
static bool inherits_when_loaded(const IrValue *load)
{
    SpvStorageClass storage = ir_operand(load, 0)->type->storage;
    return load->type->contents & IR_HOLDS_HANDLE || ir_storage_is_private(storage);
}

static void pass_on(Spreader *spreader, const IrUse *use, unsigned promises)
{
    IrValue *user = use->user;
    uint32_t position = use - user->operands;
    if (user->op == IR_CALL) {
        if (position < user->function->parameters.count)
            give(spreader, user->function->parameters.items[position], promises);
    } else if (is_reference(user) && user->op != IR_VARIABLE) {
        if (user->op != IR_LOAD || inherits_when_loaded(user))
            give(spreader, user, promises);
    } else if (user->op == IR_RETURN || user->op == IR_VARIABLE || (user->op == IR_STORE && position == 1) ||
               makes_number(user)) {
        lose(spreader, promises);
    }
}

/* ---- Where they end ---- */

static void mark_access(Spreader *spreader, IrValue *instruction)
{
    if (instruction->op == IR_LOAD || instruction->op == IR_STORE) {
        const IrValue *data = instruction->op == IR_LOAD ? instruction : ir_operand(instruction, 1);
        /* On a handle, the promise is about the texels. */
        if (!(data->type->contents & IR_HOLDS_HANDLE))
            instruction->flags |=
                spreader->promises[ir_operand(instruction, 0)->index] | promises_within(data->type);
    } else if (instruction->op == IR_SPIRV && instruction->spirv->effects && !is_reference(instruction)) {
        for (uint32_t i = 0; i < instruction->operand_count; i++) {
            const IrValue *operand = ir_operand(instruction, i);
            instruction->flags |= spreader->promises[operand->index] | promises_behind(operand);
        }
    }
}

static void visit_values(Spreader *spreader, IrShader *shader, void (*visit)(Spreader *, IrValue *))
{
    for (uint32_t i = 0; i < shader->variables.count; i++)
        visit(spreader, shader->variables.items[i]);
    ir_foreach_function (function, shader) {
        for (uint32_t i = 0; i < function->parameters.count; i++)
            visit(spreader, function->parameters.items[i]);
        ir_foreach_block (block, function) {
            ir_foreach_instruction (instruction, block)
                visit(spreader, instruction);
        }
    }
}

void ir_spread_promises(IrShader *shader)
{
    Spreader spreader = {shader->scratch,
                         .promises = arena_array(shader->scratch, uint8_t, shader->value_count)};
    visit_values(&spreader, shader, start);
    while (spreader.pending.count) {
        const IrValue *value = array_pop(&spreader.pending);
        ir_foreach_use (use, value)
            pass_on(&spreader, use, spreader.promises[value->index]);
    }
    visit_values(&spreader, shader, mark_access);
}
