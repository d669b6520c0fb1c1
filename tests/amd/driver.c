/* Plays the driver: fills a wave's arguments, and makes up the memory that holds descriptors. */
#include "wave.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <vulkan/vulkan_core.h>

/* The high words of the driver's own addresses. That of set 0 is also where RADV keeps its sets. */
static const uint32_t set_addresses = 0xffff8000, table_address = 0xffff8100, push_address = 0xffff8101;

enum { DESCRIPTOR_MARK = 0x5d00, LAST_LEVEL_BIT = 16 };

static uint32_t system_value(const Wave *wave, unsigned lane, LowerSystemValue value, unsigned component)
{
    return simulator_system_value(wave->simulation, wave->first_invocation + lane, value, component);
}

static uint32_t hardware_system_value(const Wave *wave, unsigned lane, LowerSystemValue value,
                                      unsigned component)
{
    uint32_t bits = system_value(wave, lane, value, component);
    switch (value) {
    case LOWER_VERTEX_INDEX: return bits - system_value(wave, lane, LOWER_BASE_VERTEX, 0);
    case LOWER_INSTANCE_INDEX: return bits - system_value(wave, lane, LOWER_BASE_INSTANCE, 0);
    case LOWER_FRAG_COORD:
        return component == 3 ? ir_float_to_bits(1 / ir_float_from_bits(bits, 32), 32) : bits;
    case LOWER_FRONT_FACING: return ir_float_to_bits(bits ? 1 : -1, 32);
    default: return bits;
    }
}

static uint32_t first_corners(const Wave *wave)
{
    uint32_t corners = 0;
    for (unsigned quad = 0; quad < wave->size / 4; quad++)
        corners |= system_value(wave, 4 * quad, LOWER_FIRST_CORNER, 0) << 2 * quad;
    return corners;
}

static uint64_t argument_value(const Wave *wave, const AmdArgument *argument, unsigned lane)
{
    uint32_t rate;
    switch (argument->kind) {
    case AMD_ARGUMENT_TABLE: return (uint64_t)table_address << 32;
    case AMD_ARGUMENT_SET: return (uint64_t)(set_addresses + argument->index) << 32;
    case AMD_ARGUMENT_PUSH_ADDRESS: return (uint64_t)push_address << 32;
    case AMD_ARGUMENT_PUSH_WORD:
        return simulator_load(wave->simulation, SIMULATOR_PUSH_CONSTANTS, 4 * argument->index, 4);
    case AMD_ARGUMENT_SYSTEM_VALUE:
        return hardware_system_value(wave, lane, argument->index, argument->component);
    case AMD_ARGUMENT_WORKGROUP_INFO: return wave->first_invocation / wave->size << 20 | 0x800fffff;
    case AMD_ARGUMENT_PRIMITIVE_MASK: return PRIMITIVE_MASK;
    case AMD_ARGUMENT_FIRST_CORNERS: return first_corners(wave);
    case AMD_ARGUMENT_ANCILLARY:
        rate = system_value(wave, lane, LOWER_SHADING_RATE, 0);
        return system_value(wave, lane, LOWER_SAMPLE_ID, 0) << 8 | (rate & 3) << 4 | (rate & 0xc) |
               0xffff0003;
    default: return 0;
    }
}

/* Helpers get their inputs, but start switched off. */
void driver_start_wave(Wave *wave)
{
    const AmdLaunch *launch = wave->program->launch;
    unsigned lanes = MIN(wave->simulation->invocation_count - wave->first_invocation, wave->size);
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        const AmdArgument *argument = &launch->arguments.items[i];
        for (unsigned lane = 0; lane < (argument->reg >= AMD_VGPR ? lanes : 1); lane++)
            wave_write_wide(wave, argument->reg, argument->size, lane, argument_value(wave, argument, lane));
    }
    bool is_fragment = wave->simulation->stage == VKREFIT_STAGE_FRAGMENT;
    wave->started = ir_mask(lanes) & ~(is_fragment ? wave->simulation->helpers >> wave->first_invocation : 0);
    wave_write_mask(wave, AMD_EXEC, wave->started);
}

/* Size and number of samples are where the hardware has them; an image repeats its first four words. */
static uint32_t descriptor_word(Descriptor descriptor, unsigned index)
{
    SimulatorImageSize size = simulator_image_size(descriptor.resource, 0);
    switch (index % 4) {
    case 0: return descriptor.resource.element;
    case 1: return descriptor.resource.binding;
    case 2: return descriptor.kind == DESCRIPTOR_TEXELS ? size.extent[0] : SIMULATOR_BUFFER_SIZE;
    default:
        return descriptor.resource.set << 24 | __builtin_ctz(size.samples) << LAST_LEVEL_BIT |
               DESCRIPTOR_MARK | descriptor.kind;
    }
}

Descriptor driver_read_descriptor(Wave *wave, unsigned reg, unsigned size)
{
    uint32_t last = wave_read(wave, reg + 3, 0);
    Descriptor descriptor = {last & 0xff, {last >> 24, wave_read(wave, reg + 1, 0), wave_read(wave, reg, 0)}};
    for (unsigned i = 0; i < size; i++) {
        /* In a heap, each 16 bytes have their own offset. */
        Descriptor part = descriptor;
        part.resource.element += lower_is_heap(part.resource.binding) ? i / 4 * 16 : 0;
        if (wave_read(wave, reg + i, 0) != descriptor_word(part, i))
            wave_fail(wave, "s%u holds no descriptor", reg);
    }
    return descriptor;
}

static DescriptorKind descriptor_kind(uint32_t vulkan_type, uint32_t offset)
{
    switch (vulkan_type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return DESCRIPTOR_SAMPLER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
        return offset < AMD_IMAGE_DESCRIPTOR_SIZE ? DESCRIPTOR_IMAGE : DESCRIPTOR_SAMPLER;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return DESCRIPTOR_IMAGE;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return DESCRIPTOR_TEXELS;
    case LOWER_SAMPLER_HEAP: return DESCRIPTOR_SAMPLER;
    case LOWER_RESOURCE_HEAP:
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return DESCRIPTOR_ANY;
    default: return DESCRIPTOR_BUFFER;
    }
}

bool driver_has_descriptor(const Lowering *lowering, LowerDescriptor descriptor)
{
    static const DescriptorKind kinds[] = {
        [LOWER_UNIFORM_BUFFER] = DESCRIPTOR_BUFFER, [LOWER_STORAGE_BUFFER] = DESCRIPTOR_BUFFER,
        [LOWER_SAMPLED_IMAGE] = DESCRIPTOR_IMAGE,   [LOWER_SAMPLER] = DESCRIPTOR_SAMPLER,
        [LOWER_STORAGE_IMAGE] = DESCRIPTOR_IMAGE,   [LOWER_UNIFORM_TEXELS] = DESCRIPTOR_TEXELS,
        [LOWER_STORAGE_TEXELS] = DESCRIPTOR_TEXELS,
    };
    uint32_t offset = descriptor.kind == LOWER_SAMPLER ? AMD_IMAGE_DESCRIPTOR_SIZE : 0;
    DescriptorKind kind = descriptor_kind(lowering->bindings.items[descriptor.binding].type, offset);
    return kind == kinds[descriptor.kind] || kind == DESCRIPTOR_ANY;
}

static uint32_t load_from_set(Wave *wave, uint32_t set, uint32_t offset)
{
    const AmdLaunch *launch = wave->program->launch;
    for (uint32_t i = 0; i < launch->lowering->bindings.count; i++) {
        const LowerBinding *binding = &launch->lowering->bindings.items[i];
        AmdBindingPlace place = launch->bindings[i];
        uint32_t element = (offset - place.offset) / place.stride,
                 within = (offset - place.offset) % place.stride;
        if (binding->set == set && lower_is_heap(binding->type))
            return descriptor_word((Descriptor){descriptor_kind(binding->type, 0),
                                                simulator_descriptor(set, binding->binding, offset / 16, 16)},
                                   offset / 4);
        if (binding->set == set && offset >= place.offset && element < binding->count)
            return descriptor_word(
                (Descriptor){descriptor_kind(binding->type, within), {set, binding->binding, element}},
                within / 4);
    }
    return 0;
}

static uint32_t load_from_table(uint32_t offset)
{
    if (offset >= AMD_TABLE_SETS)
        return offset % 8 ? set_addresses + (offset - AMD_TABLE_SETS) / 8 : 0;
    if (offset >= AMD_TABLE_VERTEX_BUFFERS)
        return descriptor_word(
            (Descriptor){DESCRIPTOR_VERTICES, {.binding = (offset - AMD_TABLE_VERTEX_BUFFERS) / 16}},
            offset / 4);
    if (offset >= AMD_TABLE_SAMPLE_POSITIONS)
        return simulator_sample_position((offset - AMD_TABLE_SAMPLE_POSITIONS) / 8, offset / 4 % 2);
    return descriptor_word((Descriptor){.kind = DESCRIPTOR_CONSTANTS}, offset / 4);
}

uint32_t driver_load(Wave *wave, uint64_t address, unsigned size)
{
    uint32_t high = address >> 32, low = (uint32_t)address;
    if (high - set_addresses < AMD_MAX_SETS)
        return load_from_set(wave, high - set_addresses, low);
    if (high == table_address)
        return load_from_table(low);
    if (high == push_address)
        return simulator_load(wave->simulation, SIMULATOR_PUSH_CONSTANTS, low, size);
    return simulator_load(wave->simulation, SIMULATOR_GLOBAL_MEMORY, address, size);
}
