/* Turns a vertex shader's attributes into loads from the vertex buffers, and adds the bases to its indices.
 * Afterwards LOWER_VERTEX_INDEX and LOWER_INSTANCE_INDEX are what the hardware gives. */
#include "amd/stages/intrinsics.h"
#include "backend/lower/emit.h"

#include <vulkan/vulkan_core.h>

typedef struct {
    AmdProgram *program;
    IrBuilder builder;
    IrValue *indices[2]; /* of the vertex and the instance, once built */
    IrValue *channels[LOWER_LOCATION_COUNT][4];
} Fetcher;

static VkrefitAttribute find_attribute(const VkrefitState *state, uint32_t location)
{
    for (size_t i = 0; i < state->attribute_count; i++) {
        if (state->attributes[i].location == location)
            return state->attributes[i];
    }
    return (VkrefitAttribute){
        .location = location, .format = VK_FORMAT_R32G32B32A32_UINT, .offset = 16 * location};
}

static IrValue *index_with_base(Fetcher *fetcher, bool is_instance)
{
    IrBuilder *builder = &fetcher->builder;
    if (!fetcher->indices[is_instance]) {
        IrValue *base = emit_system_value(builder, is_instance ? LOWER_BASE_INSTANCE : LOWER_BASE_VERTEX, 0);
        IrValue *own = emit_system_value(builder, is_instance ? LOWER_INSTANCE_INDEX : LOWER_VERTEX_INDEX, 0);
        fetcher->indices[is_instance] = emit(builder, IR_IADD, base, own);
    }
    return fetcher->indices[is_instance];
}

static IrValue *element_of(Fetcher *fetcher, const VkrefitAttribute *attribute)
{
    IrBuilder *builder = &fetcher->builder;
    if (!attribute->has_divisor)
        return index_with_base(fetcher, attribute->per_instance);
    IrValue *base = emit_system_value(builder, LOWER_BASE_INSTANCE, 0);
    if (!attribute->divisor)
        return base;
    IrValue *instance = emit_system_value(builder, LOWER_INSTANCE_INDEX, 0);
    return emit(builder, IR_IADD, base, emit_int(builder, IR_UDIV, instance, attribute->divisor));
}

/* Robust access needs each attribute's own bounds, and so a descriptor for each. */
static uint32_t buffer_bit(const AmdProgram *program, const VkrefitAttribute *attribute)
{
    if (attribute->binding >= AMD_MAX_VERTEX_BINDINGS)
        ir_unsupported(program->lowering->shader, "vertex binding %u", attribute->binding);
    bool is_robust = program->job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    return 1U << (is_robust ? attribute->location : attribute->binding);
}

/* From `offset` bytes into the attribute. The bounds check wants an offset below the stride. */
static void fetch_channels(Fetcher *fetcher, const VkrefitAttribute *attribute, AmdBufferFormat format,
                           uint32_t offset, IrValue **channels)
{
    AmdProgram *program = fetcher->program;
    IrBuilder *builder = &fetcher->builder;
    uint32_t skipped = attribute->stride ? attribute->offset / attribute->stride : 0;
    IrValue *index = element_of(fetcher, attribute);
    IrValue *descriptor = amd_build_driver_buffer(
        program->lowering, builder, AMD_ARGUMENT_VERTEX_BUFFERS,
        __builtin_popcount(program->launch.vertex_buffers & (buffer_bit(program, attribute) - 1)));
    IrValue *fetch = amd_build_fetch(builder, descriptor, emit_int(builder, IR_IADD, index, skipped), format,
                                     attribute->offset - skipped * attribute->stride + offset);
    for (unsigned i = 0; i < format.channels; i++)
        channels[i] = ir_extract(builder, fetch, i);
}

static void fetch_attribute(Fetcher *fetcher, uint32_t location)
{
    const AmdProgram *program = fetcher->program;
    VkrefitAttribute attribute = find_attribute(program->job->state, location);
    AmdVertexFormat format = amd_vertex_format(attribute.format);
    AmdBufferFormat layout = format.layout, single = {1, layout.bits, layout.kind};
    if (!layout.channels)
        ir_unsupported(program->lowering->shader, "the format of the vertex attribute at location %u",
                       location);

    IrValue *zero = emit_word(&fetcher->builder, 0);
    bool is_integer = layout.kind == AMD_UINT || layout.kind == AMD_SINT;
    IrValue *channels[4] = {zero, zero, zero, emit_word(&fetcher->builder, is_integer ? 1 : AMD_FLOAT_ONE)};
    /* Vulkan aligns an attribute to one channel only, but a typed load needs the whole element aligned. */
    unsigned bytes = layout.bits / 8;
    if (layout.bits == 32 || layout.bits % 8 ||
        ((attribute.offset | attribute.stride) % (bytes * layout.channels) == 0 &&
         amd_encode_buffer_format(program->chip->generation, layout))) {
        fetch_channels(fetcher, &attribute, layout, 0, channels);
    } else {
        for (unsigned i = 0; i < layout.channels; i++)
            fetch_channels(fetcher, &attribute, single, bytes * i, channels + i);
    }
    for (unsigned i = 0; i < 4; i++)
        fetcher->channels[location][i] = channels[format.is_bgr && i % 2 == 0 ? 2 - i : i];
}

static bool reads_index(const IrValue *instruction)
{
    return lower_id(instruction) == LOWER_SYSTEM_VALUE &&
           lower_literal(instruction, 0) <= LOWER_INSTANCE_INDEX;
}

void amd_lower_vertex_inputs(AmdProgram *program)
{
    Lowering *lowering = program->lowering;
    IrShader *shader = lowering->shader;
    if (lowering->stage != VKREFIT_STAGE_VERTEX)
        return;
    IrValues reads = {0};
    uint32_t locations = 0;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == LOWER_ATTRIBUTE)
                locations |= 1U << lower_literal(instruction, 0);
            if (lower_id(instruction) == LOWER_ATTRIBUTE || reads_index(instruction))
                array_push(shader->scratch, &reads, instruction);
        }
    }

    Fetcher fetcher = {.program = program,
                       .builder = ir_builder_before(lowering->function->blocks.items[0]->first)};
    fetcher.builder.origin = ir_driver_origin(shader->arena, &shader->source, "vertex fetch");
    for (uint32_t rest = locations; rest; rest &= rest - 1) {
        VkrefitAttribute attribute = find_attribute(program->job->state, __builtin_ctz(rest));
        program->launch.vertex_buffers |= buffer_bit(program, &attribute);
    }
    for (uint32_t rest = locations; rest; rest &= rest - 1)
        fetch_attribute(&fetcher, __builtin_ctz(rest));
    for (uint32_t i = 0; i < reads.count; i++) {
        IrValue *read = reads.items[i];
        uint32_t which = lower_literal(read, 0);
        IrValue *bits = reads_index(read) ? index_with_base(&fetcher, which == LOWER_INSTANCE_INDEX)
                                          : fetcher.channels[which][lower_literal(read, 1)];
        ir_replace_uses(read, emit_from_bits(&fetcher.builder, bits, read->type));
    }
}
