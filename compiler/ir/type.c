#include "ir/ir.h"

enum { MAX_TYPE_DEPTH = 128 };

const IrDecoration *ir_first_decoration(const IrAnnotations *annotations, int32_t member)
{
    if (annotations && member == IR_NO_MEMBER)
        return annotations->decorations;
    return annotations && (uint32_t)member < annotations->member_count
               ? annotations->member_decorations[member]
               : NULL;
}

const IrDecoration *ir_find_decoration(const IrAnnotations *annotations, int32_t member, SpvDecoration kind)
{
    const IrDecoration *decoration = ir_first_decoration(annotations, member);
    for (; decoration && decoration->member == member; decoration = decoration->next) {
        if (decoration->kind == kind)
            return decoration;
    }
    return NULL;
}

uint32_t ir_decoration_literal(const IrAnnotations *annotations, int32_t member, SpvDecoration kind,
                               uint32_t absent)
{
    const IrDecoration *decoration = ir_find_decoration(annotations, member, kind);
    return decoration && decoration->literal_count ? decoration->literals[0] : absent;
}

static uint32_t count_scalars(const IrType *type)
{
    if (!ir_type_is_composite(type))
        return 1;
    uint64_t count = 0;
    if (type->kind == IR_TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->length; i++)
            count += type->members[i]->scalar_count;
    } else {
        count = type->length ? (uint64_t)type->length * type->element->scalar_count : UINT32_MAX;
    }
    return MIN(count, UINT32_MAX);
}

static unsigned measure_depth(const IrType *type)
{
    unsigned inner = type->element ? type->element->depth : 0;
    for (uint32_t i = 0; type->members && i < type->length; i++)
        inner = MAX(inner, type->members[i]->depth);
    for (uint32_t i = 0; i < type->operand_count; i++) {
        const IrValue *operand = type->operands[i];
        inner = MAX(inner, (operand->op == IR_NAMED_TYPE ? operand->named_type : operand->type)->depth);
    }
    return inner + 1;
}

static unsigned contents_of_decoration(const IrDecoration *decoration)
{
    switch (decoration->kind) {
    case SpvDecorationVolatile: return IR_HOLDS_VOLATILE;
    case SpvDecorationCoherent: return IR_HOLDS_COHERENT;
    case SpvDecorationInvariant: return IR_HOLDS_INVARIANT;
    case SpvDecorationBuiltIn: return decoration->literals[0] == SpvBuiltInPosition ? IR_HOLDS_POSITION : 0;
    default: return 0;
    }
}

static unsigned contents_of_struct(const IrType *type)
{
    unsigned contents = 0;
    for (uint32_t i = 0; i < type->length; i++)
        contents |= type->members[i]->contents;
    const IrDecoration *decoration = type->annotations ? type->annotations->decorations : NULL;
    for (; decoration; decoration = decoration->next)
        contents |= decoration->member == IR_NO_MEMBER ? 0 : contents_of_decoration(decoration);
    return contents;
}

static unsigned contents_of(const IrType *type)
{
    switch (type->kind) {
    case IR_TYPE_VOID: return IR_HOLDS_OBJECT;
    case IR_TYPE_ARRAY: return type->element->contents;
    case IR_TYPE_RUNTIME_ARRAY: return type->element->contents | IR_HOLDS_RUNTIME_ARRAY;
    case IR_TYPE_STRUCT: return contents_of_struct(type);
    case IR_TYPE_POINTER:
        return type->storage == SpvStorageClassPhysicalStorageBuffer ? IR_HOLDS_ADDRESS
                                                                     : IR_HOLDS_LOGICAL_POINTER;
    case IR_TYPE_OPAQUE:
        if (ir_type_is_opaque_number(type))
            return 0;
        return ir_type_is_handle(type) ? IR_HOLDS_HANDLE : IR_HOLDS_OBJECT;
    default: return type->scalar_kind == IR_TYPE_BOOL ? IR_HOLDS_BOOL : 0;
    }
}

IrType *ir_new_type(IrShader *shader, const IrType *declaration)
{
    IrType *type = arena_copy(shader->arena, declaration, 1, sizeof *type);
    type->index = shader->type_count++;
    type->scalar_count = count_scalars(type);
    type->contents = contents_of(type);
    type->depth = measure_depth(type);
    if (type->depth > MAX_TYPE_DEPTH)
        ir_unsupported(shader, "types nest deeper than the limit of %d", MAX_TYPE_DEPTH);
    if (!type->is_signed)
        type->signless = type;
    return type;
}

const IrType *ir_void_type(IrShader *shader)
{
    const IrType **known = &shader->basic_types[IR_TYPE_VOID][0][0];
    if (!*known)
        *known = ir_new_type(shader, &(IrType){.kind = IR_TYPE_VOID});
    return *known;
}

const IrType *ir_vector_type(IrShader *shader, IrTypeKind scalar_kind, unsigned bit_size, unsigned lanes)
{
    if (lanes - 1 >= IR_MAX_LANES)
        ir_unsupported(shader, "a vector of %u components", lanes);
    unsigned size_index = bit_size == 64 ? 3 : bit_size / 16;
    const IrType **known = &shader->basic_types[scalar_kind][size_index][lanes - 1];
    if (!*known) {
        IrType type = {.kind = scalar_kind, .scalar_kind = scalar_kind, .bit_size = bit_size, .lanes = lanes};
        if (lanes > 1) {
            type.kind = IR_TYPE_VECTOR;
            type.length = lanes;
            type.element = ir_vector_type(shader, scalar_kind, bit_size, 1);
        }
        *known = ir_new_type(shader, &type);
    }
    return *known;
}

static bool same_declaration(const void *item, const void *key)
{
    const IrType *a = item, *b = key;
    return a->kind == b->kind && a->element == b->element && a->length == b->length &&
           a->storage == b->storage && a->bit_size == b->bit_size;
}

static const IrType *intern(IrShader *shader, const IrType *declaration)
{
    uint32_t hash = hash_combine(declaration->kind, declaration->element ? declaration->element->index : 0);
    hash = hash_combine(hash, declaration->length + declaration->storage + declaration->bit_size);
    HashSlot *slot =
        hash_set_slot(shader->arena, &shader->interned_types, hash, same_declaration, declaration);
    if (!slot->item)
        slot->item = ir_new_type(shader, declaration);
    return slot->item;
}

const IrType *ir_signed_type(IrShader *shader, const IrType *integers)
{
    IrType declaration = *integers->signless;
    declaration.is_signed = true;
    if (declaration.element)
        declaration.element = ir_signed_type(shader, declaration.element);
    return intern(shader, &declaration);
}

const IrType *ir_pointer_type(IrShader *shader, SpvStorageClass storage, const IrType *pointee)
{
    return intern(shader, &(IrType){.kind = IR_TYPE_POINTER, .storage = storage, .element = pointee});
}
