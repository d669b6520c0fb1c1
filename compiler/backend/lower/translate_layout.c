/* Where the members of a type lie, and pointers' steps to them. */
#include "backend/lower/translate.h"

enum { SIZE_LIMIT = 1 << 28 };

static uint32_t scalar_bytes(const IrType *type)
{
    return type->kind == IR_TYPE_POINTER ? 8 : type->bit_size < 8 ? 4 : type->bit_size / 8;
}

/* Sizes saturate at SIZE_LIMIT, which no memory space has room for. */
const TypeLayout *translate_layout(Translator *translator, const IrType *type)
{
    TypeLayout *layout = &translator->layouts[type->index];
    if (layout->alignment)
        return layout;

    if (!ir_type_is_composite(type)) {
        layout->size = layout->alignment = scalar_bytes(type);
    } else if (type->kind != IR_TYPE_STRUCT) {
        const TypeLayout *element = translate_layout(translator, type->element);
        layout->size = MIN((uint64_t)element->size * type->length, SIZE_LIMIT);
        layout->alignment = element->alignment;
    } else {
        layout->offsets = arena_array(translator->arena, uint32_t, type->length);
        layout->scalars = arena_array(translator->arena, uint32_t, type->length);
        layout->alignment = 1;
        for (uint32_t i = 0; i < type->length; i++) {
            const TypeLayout *member = translate_layout(translator, type->members[i]);
            layout->offsets[i] = round_up(layout->size, member->alignment);
            layout->scalars[i] = i ? layout->scalars[i - 1] + type->members[i - 1]->scalar_count : 0;
            layout->size = MIN(layout->offsets[i] + member->size, SIZE_LIMIT);
            layout->alignment = MAX(layout->alignment, member->alignment);
        }
        layout->size = round_up(layout->size, layout->alignment);
    }
    return layout;
}

uint32_t translate_first_scalar(Translator *translator, const IrType *composite, uint32_t member)
{
    if (composite->kind == IR_TYPE_STRUCT)
        return translate_layout(translator, composite)->scalars[member];
    return member * composite->element->scalar_count;
}

uint32_t translate_stride(Translator *translator, const Pointer *pointer)
{
    const IrType *type = pointer->type;
    if (pointer->layout == LAYOUT_SCALARS)
        return type->element->scalar_count;
    if (pointer->layout == LAYOUT_EXPLICIT && pointer->matrix_stride) {
        if (type->kind == IR_TYPE_MATRIX)
            return pointer->is_row_major ? scalar_bytes(type->element) : pointer->matrix_stride;
        if (type->kind == IR_TYPE_VECTOR && pointer->is_row_major)
            return pointer->matrix_stride;
    }
    uint32_t packed = translate_layout(translator, type->element)->size;
    if (pointer->layout == LAYOUT_PACKED)
        return packed;
    return ir_decoration_literal(type->annotations, IR_NO_MEMBER, SpvDecorationArrayStride, packed);
}

static bool holds_matrices(const IrType *type)
{
    return ir_innermost_element(type)->kind == IR_TYPE_MATRIX;
}

/* Nothing else says whether such memory is written, and both drivers take a member's word for it. */
static bool lacks_own_declaration(const Pointer *pointer)
{
    return !pointer->variable || lower_heap_of(pointer->variable->declaration);
}

static void step_to_member(Translator *translator, Pointer *pointer, uint32_t member)
{
    const IrType *type = pointer->type;
    pointer->type = type->members[member];
    if (pointer->layout != LAYOUT_EXPLICIT) {
        const TypeLayout *layout = translate_layout(translator, type);
        pointer->constant += (pointer->layout == LAYOUT_PACKED ? layout->offsets : layout->scalars)[member];
        return;
    }
    pointer->matrix_stride = 0;
    pointer->is_row_major = false;
    bool is_matrix = holds_matrices(pointer->type);
    for (const IrDecoration *decoration = ir_first_decoration(type->annotations, member);
         decoration && decoration->member == (int32_t)member; decoration = decoration->next) {
        if (decoration->kind == SpvDecorationOffset)
            pointer->constant += decoration->literals[0];
        else if (decoration->kind == SpvDecorationMatrixStride && is_matrix)
            pointer->matrix_stride = decoration->literals[0];
        else if (decoration->kind == SpvDecorationRowMajor)
            pointer->is_row_major = true;
        else if (decoration->kind == SpvDecorationNonWritable && lacks_own_declaration(pointer))
            pointer->flags |= LOWER_ACCESS_READ_ONLY;
    }
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void add_index(IrBuilder *builder, Pointer *pointer, IrValue *index, uint32_t stride, uint32_t count)
{
    if (!pointer->index) {
        pointer->index = index;
        pointer->stride = stride;
        pointer->count = count;
        return;
    }
    uint32_t unit = common_divisor(pointer->stride, stride);
    uint32_t outer = pointer->stride / unit, inner = stride / unit;
    pointer->index = emit(builder, IR_IADD, emit_int(builder, IR_IMUL, pointer->index, outer),
                          emit_int(builder, IR_IMUL, index, inner));
    pointer->count = pointer->count && count ? (pointer->count - 1) * outer + (count - 1) * inner + 1 : 0;
    pointer->stride = unit;
}

static void step_to_descriptor(IrBuilder *builder, Pointer *pointer, IrValue *index)
{
    pointer->is_non_uniform |= (index->flags & IR_FLAG_NON_UNIFORM) != 0;
    index = emit_convert(builder, IR_I2I, 32, index);
    if (pointer->element)
        index = emit(builder, IR_IADD, emit_int(builder, IR_IMUL, pointer->element, pointer->type->length),
                     index);
    pointer->element = index;
    pointer->type = pointer->type->element;
    pointer->is_descriptor_array = pointer->type->kind == IR_TYPE_ARRAY;
}

void translate_step(Translator *translator, Pointer *pointer, IrValue *index)
{
    IrBuilder *builder = translator->builder;
    const IrType *type = pointer->type;
    if (pointer->is_descriptor_array) {
        step_to_descriptor(builder, pointer, index);
        return;
    }
    if (pointer->is_arrayed) {
        pointer->element = emit_convert(builder, IR_I2I, 32, index);
        pointer->type = type->element;
        pointer->is_arrayed = false;
        return;
    }
    if (type->kind == IR_TYPE_STRUCT) {
        step_to_member(translator, pointer, index->bits);
        return;
    }

    translate_check_type(translator, type);
    uint32_t stride = translate_stride(translator, pointer);
    bool is_small = index->op == IR_CONSTANT && index->bits < SIZE_LIMIT / MAX(stride, 1);
    if (pointer->address && !type->length && !is_small) {
        /* Such an array may be larger than 4 GiB. */
        IrValue *wide = emit_convert(builder, index->type->bit_size == 32 ? IR_U2U : IR_I2I, 64, index);
        pointer->address = emit(builder, IR_IADD, pointer->address, emit_int(builder, IR_IMUL, wide, stride));
    } else if (index->op == IR_CONSTANT) {
        /* An index that is out of bounds may give anything, but must not leave a list of scalars. */
        bool is_outside = pointer->layout == LAYOUT_SCALARS && index->bits >= type->length;
        pointer->constant += is_outside ? 0 : (uint32_t)index->bits * stride;
    } else if (stride) {
        add_index(builder, pointer, emit_convert(builder, IR_I2I, 32, index), stride, type->length);
    }
    pointer->type = type->element;
}

static Leaf *collect_leaves(Translator *translator, const Pointer *pointer, Leaf *next)
{
    const IrType *type = pointer->type;
    if (!ir_type_is_composite(type)) {
        *next = (Leaf){translate_scalar_type(translator, type), pointer->constant, pointer->flags};
        return next + 1;
    }
    uint32_t stride = type->kind == IR_TYPE_STRUCT ? 0 : translate_stride(translator, pointer);
    for (uint32_t i = 0; i < type->length && type->scalar_count; i++) {
        Pointer member = *pointer;
        if (type->kind == IR_TYPE_STRUCT) {
            step_to_member(translator, &member, i);
        } else {
            member.type = type->element;
            member.constant += i * stride;
        }
        next = collect_leaves(translator, &member, next);
    }
    return next;
}

Leaf *translate_leaves(Translator *translator, const Pointer *pointer)
{
    if (pointer->type->scalar_count > TRANSLATE_SCALAR_LIMIT)
        ir_unsupported(translator->shader, "a value of more than %d scalars", TRANSLATE_SCALAR_LIMIT);
    Leaf *leaves = arena_array(translator->arena, Leaf, pointer->type->scalar_count);
    collect_leaves(translator, pointer, leaves);
    return leaves;
}
