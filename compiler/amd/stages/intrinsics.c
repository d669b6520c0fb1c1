#include "amd/stages/intrinsics.h"

#include "backend/lower/emit.h"

#include <string.h>

enum { WRITES = IR_EFFECT_READS | IR_EFFECT_WRITES | IR_EFFECT_GUARDED | IR_EFFECT_CONVERGENT };

static const IrType *words_type(IrBuilder *builder, unsigned count)
{
    return ir_vector_type(builder->shader, IR_TYPE_INT, 32, count);
}

static IrValue *build(IrBuilder *builder, IrIntrinsic intrinsic, const IrType *type, IrValue **operands,
                      unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        operands[i] = operands[i] ? operands[i] : ir_undefined(builder->shader, words_type(builder, 1));
    return ir_intrinsic(builder, &intrinsic, type, count, operands);
}

#define OPERANDS(...) (IrValue *[]){__VA_ARGS__}, ARRAY_SIZE(((IrValue *[]){__VA_ARGS__}))

IrValue *amd_build_argument(IrBuilder *builder, AmdArgumentKind kind, uint32_t index)
{
    static const IrIntrinsicInfo scalar = {"amd_scalar_argument", 0, AMD_INTRINSIC_SCALAR_ARGUMENT},
                                 vector = {"amd_vector_argument", 0, AMD_INTRINSIC_VECTOR_ARGUMENT};
    IrIntrinsic intrinsic = {kind >= AMD_FIRST_VECTOR_ARGUMENT ? &vector : &scalar, {kind, index}};
    if (kind == AMD_ARGUMENT_PATCH_IN_GROUP || kind == AMD_ARGUMENT_THREAD)
        intrinsic.literals[IR_INTRINSIC_LITERALS - 1] = AMD_MAX_THREADS;
    return build(builder, intrinsic, words_type(builder, 1), NULL, 0);
}

IrValue *amd_build_driver_buffer(Lowering *lowering, IrBuilder *builder, AmdArgumentKind kind,
                                 uint32_t element)
{
    LowerBinding binding = {.set = AMD_MAX_SETS, .binding = kind, .type = AMD_DRIVER_BUFFERS, .count = 1};
    return lower_build_descriptor(builder, &(LowerDescriptor){.binding = lower_add_binding(lowering, binding),
                                                              .kind = LOWER_STORAGE_BUFFER,
                                                              .element = emit_word(builder, element)});
}

IrValue *amd_build_ring(IrBuilder *builder, IrValue *descriptor, uint32_t stride, uint32_t records,
                        uint32_t skipped)
{
    static const IrIntrinsicInfo info = {"amd_ring", 0, AMD_INTRINSIC_RING};
    return build(builder, (IrIntrinsic){&info, {stride, records, skipped}}, words_type(builder, 1),
                 OPERANDS(descriptor));
}

void amd_build_ring_store(IrBuilder *builder, AmdRingAddress address, IrValue *const *words, unsigned count)
{
    static const IrIntrinsicInfo info = {"amd_ring_store", WRITES, AMD_INTRINSIC_RING_STORE};
    IrValue *operands[8] = {address.descriptor, address.index, address.offset, address.scalar_offset};
    memcpy(operands + 4, words, count * sizeof *words);
    build(builder, (IrIntrinsic){&info, {address.constant_offset}}, NULL, operands, 4 + count);
}

void amd_build_export(IrBuilder *builder, unsigned target, IrValue *const *channels, IrValue *row,
                      bool is_last)
{
    static const IrIntrinsicInfo info = {"amd_export", WRITES, AMD_INTRINSIC_EXPORT};
    build(builder, (IrIntrinsic){&info, {target, is_last}}, NULL,
          OPERANDS(channels[0], channels[1], channels[2], channels[3], row));
}

void amd_build_message(IrBuilder *builder, unsigned message, IrValue *m0)
{
    static const IrIntrinsicInfo info = {"amd_message", WRITES, AMD_INTRINSIC_MESSAGE};
    build(builder, (IrIntrinsic){&info, {message}}, NULL, OPERANDS(m0));
}

IrValue *amd_build_fetch(IrBuilder *builder, IrValue *descriptor, IrValue *index, AmdBufferFormat format,
                         uint32_t offset)
{
    static const IrIntrinsicInfo info = {"amd_fetch", IR_EFFECT_GUARDED, AMD_INTRINSIC_FETCH};
    return build(builder, (IrIntrinsic){&info, {format.channels, format.bits, format.kind, offset}},
                 words_type(builder, format.channels), OPERANDS(descriptor, index));
}

IrValue *amd_build_first_lanes(IrBuilder *builder, IrValue *word, unsigned bit)
{
    static const IrIntrinsicInfo info = {"amd_first_lanes", 0, AMD_INTRINSIC_FIRST_LANES};
    return build(builder, (IrIntrinsic){&info, {bit}}, ir_bool_type(builder->shader), OPERANDS(word));
}

IrValue *amd_build_gds(IrBuilder *builder, AmdOpcode opcode, IrValue *m0, IrValue *word, uint32_t offset)
{
    static const IrIntrinsicInfo info = {"amd_gds", WRITES, AMD_INTRINSIC_GDS};
    return build(builder, (IrIntrinsic){&info, {opcode, offset}}, words_type(builder, 1), OPERANDS(m0, word));
}

IrValue *amd_build_ordered_add(IrBuilder *builder, IrValue *address, uint32_t offset, IrValue *turn,
                               IrValue *addend)
{
    static const IrIntrinsicInfo info = {"amd_ordered_add", WRITES, AMD_INTRINSIC_ORDERED_ADD};
    return build(builder, (IrIntrinsic){&info, {offset}}, words_type(builder, 2),
                 OPERANDS(address, turn, addend));
}

IrValue *amd_build_byte_sum(IrBuilder *builder, IrValue *word)
{
    IrValue *zero = emit_word(builder, 0);
    return build(builder, (IrIntrinsic){&amd_instruction_intrinsic, {AMD_V_SAD_U8}}, word->type,
                 OPERANDS(word, zero, zero));
}
