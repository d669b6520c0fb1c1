/* Instructions that make pointers: by arithmetic, without a type, and out of descriptor heaps. */
#include "backend/lower/translate.h"

IrValue *translate_dynamic_offset(IrBuilder *builder, const Pointer *pointer)
{
    return pointer->index ? emit_int(builder, IR_IMUL, pointer->index, pointer->stride)
                          : emit_word(builder, 0);
}

IrValue *translate_address(Translator *translator, const Pointer *pointer)
{
    IrBuilder *builder = translator->builder;
    IrValue *address = pointer->address;
    if (pointer->index)
        address = emit(builder, IR_IADD, address,
                       emit_convert(builder, IR_U2U, 64, translate_dynamic_offset(builder, pointer)));
    return emit_int(builder, IR_IADD, address, pointer->constant);
}

static bool is_array(const IrType *type)
{
    return type->kind == IR_TYPE_ARRAY || type->kind == IR_TYPE_RUNTIME_ARRAY;
}

static void reinterpret(Pointer *pointer, const IrType *type)
{
    if (pointer->type->signless == type->signless)
        return;
    pointer->type = type;
    pointer->matrix_stride = 0;
    pointer->is_row_major = false;
    pointer->is_descriptor_array &= is_array(type);
}

static bool is_in_heap(const Pointer *pointer)
{
    return pointer->variable && pointer->variable->kind == VARIABLE_HEAP;
}

static Pointer retyped(Translator *translator, IrValue *value, const IrType *type)
{
    Pointer pointer = *translate_pointer(translator, value);
    if (ir_type_is_untyped_pointer(value->type) && !pointer.texel)
        reinterpret(&pointer, type);
    return pointer;
}

Pointer translate_typed_pointer(Translator *translator, IrValue *value, const IrType *type)
{
    IrBuilder *builder = translator->builder;
    Pointer pointer = retyped(translator, value, type);
    if (!is_in_heap(&pointer))
        return pointer;
    unsigned first = lower_heap_of(pointer.variable->declaration) == LOWER_SAMPLER_HEAP ? 2 : 0;
    IrValue *low = emit_system_value(builder, LOWER_HEAP_ADDRESS, first);
    pointer.address =
        emit(builder, IR_PACK64, low, emit_system_value(builder, LOWER_HEAP_ADDRESS, first + 1));
    pointer.variable = NULL;
    pointer.space = LOWER_SPACE_GLOBAL;
    pointer.flags = LOWER_ACCESS_READ_ONLY;
    return pointer;
}

/* ---- Heaps ---- */

bool translate_is_heap_data(Translator *translator, IrValue *value, const IrType *type)
{
    return is_in_heap(translate_pointer(translator, value)) && type->kind != IR_TYPE_OPAQUE;
}

/* The descriptor that `place` points to. Its index may differ between invocations with no decoration. */
static Pointer take_from_heap(Translator *translator, const Pointer *place, VariableKind kind,
                              const IrType *type)
{
    IrBuilder *builder = translator->builder;
    uint32_t unit = translator->lowering->options.heap_unit;
    Pointer scaled = *place;
    if (place->stride % unit == 0 && place->constant % unit == 0) {
        scaled.stride /= unit;
        scaled.constant /= unit;
        unit = 1;
    }
    IrValue *offset = emit_int(builder, IR_IADD, translate_dynamic_offset(builder, &scaled), scaled.constant);
    Variable variable = {.declaration = place->variable->declaration, .kind = kind};
    return (Pointer){
        .variable = arena_copy(translator->arena, &variable, 1, sizeof variable),
        .type = type,
        .layout = LAYOUT_EXPLICIT,
        .is_non_uniform = true,
        .element = emit_int(builder, IR_USHR, offset, __builtin_ctz(unit)),
    };
}

Pointer translate_handle(Translator *translator, IrValue *value, const IrType *type)
{
    Pointer pointer = retyped(translator, value, type);
    translate_check_type(translator, type);
    return is_in_heap(&pointer) ? take_from_heap(translator, &pointer, VARIABLE_HANDLE, type) : pointer;
}

static void open_buffer(Translator *translator)
{
    const IrValue *instruction = translator->instruction;
    const Pointer *place = translate_pointer(translator, ir_operand(instruction, 0));
    if (!is_in_heap(place))
        translate_refuse(translator);
    Pointer buffer = take_from_heap(translator, place, VARIABLE_MEMORY, instruction->type->element);
    bool is_uniform = instruction->type->storage == SpvStorageClassUniform;
    buffer.space = is_uniform ? LOWER_SPACE_UNIFORM : LOWER_SPACE_STORAGE;
    if (is_uniform || ir_find_decoration(instruction->annotations, IR_NO_MEMBER, SpvDecorationNonWritable))
        buffer.flags = LOWER_ACCESS_READ_ONLY;
    translate_define_pointer(translator, &buffer);
}

/* ---- Chains ---- */

/* The bytes may be negative, so the constant must join the sum that can wrap. */
static void add_bytes(IrBuilder *builder, Pointer *pointer, IrValue *bytes)
{
    if (pointer->index)
        bytes = emit(builder, IR_IADD, bytes, translate_dynamic_offset(builder, pointer));
    pointer->index = emit_int(builder, IR_IADD, bytes, pointer->constant);
    pointer->stride = 1;
    pointer->count = pointer->constant = 0;
}

uint32_t translate_pointer_stride(Translator *translator, const Pointer *pointer, uint32_t operand)
{
    return ir_decoration_literal(translator->instruction->spirv->operand_types[operand]->annotations,
                                 IR_NO_MEMBER, SpvDecorationArrayStride,
                                 translate_layout(translator, pointer->type)->size);
}

/* To a neighbour of the pointee. `base` is the pointer's place among the operands, and the element follows.
 */
static void step_aside(Translator *translator, Pointer *pointer, uint32_t base)
{
    IrBuilder *builder = translator->builder;
    IrValue *element = ir_operand(translator->instruction, base + 1);
    uint32_t stride = translate_pointer_stride(translator, pointer, base);
    if (pointer->address) {
        element = emit_int(builder, IR_IMUL, emit_convert(builder, IR_I2I, 64, element), stride);
        pointer->address = emit(builder, IR_IADD, pointer->address, element);
    } else if (pointer->variable->kind == VARIABLE_MEMORY && !pointer->is_descriptor_array) {
        translator->mixes_shared |= pointer->space == LOWER_SPACE_SHARED;
        add_bytes(builder, pointer,
                  emit_int(builder, IR_IMUL, emit_convert(builder, IR_I2I, 32, element), stride));
    } else {
        translate_refuse(translator);
    }
}

/* The pointer that the present instruction starts from. An untyped form names its type first. */
static Pointer base_pointer(Translator *translator, bool is_untyped)
{
    Pointer pointer = *translate_pointer(translator, ir_operand(translator->instruction, is_untyped));
    if (is_untyped)
        reinterpret(&pointer, ir_operand(translator->instruction, 0)->named_type);
    return pointer;
}

static void follow_chain(Translator *translator, bool is_untyped, bool has_element)
{
    const IrValue *instruction = translator->instruction;
    Pointer pointer = base_pointer(translator, is_untyped);
    if (has_element)
        step_aside(translator, &pointer, is_untyped);
    for (uint32_t i = 1 + is_untyped + has_element; i < instruction->operand_count; i++)
        translate_step(translator, &pointer, ir_operand(instruction, i));
    translate_define_pointer(translator, &pointer);
}

/* Both chips check every access against its descriptor, so the operands about robustness add nothing. */
static void follow_raw_chain(Translator *translator)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    Pointer pointer = base_pointer(translator, false);
    IrValue *start =
        emit_int(builder, IR_IMUL, ir_operand(instruction, 2), translate_constant(translator, 1));
    add_bytes(builder, &pointer, emit(builder, IR_IADD, start, ir_operand(instruction, 3)));
    reinterpret(&pointer, instruction->type->element);
    if (ir_find_decoration(instruction->annotations, IR_NO_MEMBER, SpvDecorationNonWritable))
        pointer.flags |= LOWER_ACCESS_READ_ONLY;
    translate_define_pointer(translator, &pointer);
}

static IrValue *array_length(Translator *translator, bool is_untyped)
{
    IrBuilder *builder = translator->builder;
    Pointer pointer = base_pointer(translator, is_untyped);
    if (pointer.space != LOWER_SPACE_STORAGE)
        translate_refuse(translator);
    translate_step(translator, &pointer, emit_word(builder, translator->instruction->spirv->literals[0]));
    IrValue *descriptor = translate_descriptor(translator, &pointer, LOWER_STORAGE_BUFFER);
    IrValue *size =
        lower_build(builder, LOWER_BUFFER_SIZE, descriptor->type, (LowerArguments){.operands = {descriptor}});
    if (pointer.constant)
        size =
            emit_int(builder, IR_IADD, emit_int(builder, IR_UMAX, size, pointer.constant), -pointer.constant);
    return emit_int(builder, IR_UDIV, size, translate_stride(translator, &pointer));
}

bool translate_pointer_instruction(Translator *translator, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    switch (opcode) {
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: follow_chain(translator, false, true); break;
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR: follow_chain(translator, true, false); break;
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR: follow_chain(translator, true, true); break;
    case SpvOpRawAccessChainNV: follow_raw_chain(translator); break;
    case SpvOpBufferPointerEXT: open_buffer(translator); break;
    case SpvOpUntypedPrefetchKHR: break;
    case SpvOpArrayLength:
    case SpvOpUntypedArrayLengthKHR:
        result[0] = emit_convert(builder, IR_U2U, instruction->type->bit_size,
                                 array_length(translator, opcode != SpvOpArrayLength));
        break;
    case SpvOpConvertUToPtr: result[0] = emit_convert(builder, IR_U2U, 64, ir_operand(instruction, 0)); break;
    case SpvOpConvertPtrToU:
        result[0] =
            emit_convert(builder, IR_U2U, instruction->type->bit_size, translate_operand(translator, 0)[0]);
        break;
    default: return false;
    }
    return true;
}
