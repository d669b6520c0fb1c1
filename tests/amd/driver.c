/* Plays the driver: fills a wave's arguments, and makes up the memory that holds descriptors. */
#include "engine.h"

#include "amd/generation.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <vulkan/vulkan_core.h>

/* Behind AMD_ADDRESS_HIGH lie regions: one for each set, and then one for each other kind of argument. */
enum { REGION_BITS = 26 };

static uint32_t region_address(AmdArgumentKind kind, uint32_t index)
{
    return (kind == AMD_ARGUMENT_SET ? index : AMD_MAX_SETS + kind) << REGION_BITS;
}

uint64_t driver_address(AmdArgumentKind kind)
{
    return (uint64_t)AMD_ADDRESS_HIGH << 32 | region_address(kind, 0);
}

enum { DESCRIPTOR_MARK = 0xd00, IMAGE_BINDING_MASK = 0xfffff };

static uint32_t system_value(const Wave *wave, unsigned lane, LowerSystemValue value, unsigned component)
{
    return simulator_system_value(wave->simulation, wave->first_invocation + lane, value, component);
}

static uint32_t hardware_system_value(const Wave *wave, unsigned lane, LowerSystemValue value,
                                      unsigned component)
{
    uint32_t bits = system_value(wave, lane, value, component);
    switch (value) {
    case LOWER_INSTANCE_INDEX: return bits - system_value(wave, lane, LOWER_BASE_INSTANCE, 0);
    case LOWER_FRAG_COORD:
        return component == 3 ? ir_float_to_bits(1 / ir_float_from_bits(bits, 32), 32) : bits;
    case LOWER_LOCAL_ID:
        if (wave_generation(wave) > 2 && wave->program->launch->lowering->usage.system_values[value] > 1)
            bits |= system_value(wave, lane, value, 1) << 10;
        if (wave_generation(wave) > 2 && wave->program->launch->lowering->usage.system_values[value] > 3)
            bits |= system_value(wave, lane, value, 2) << 20;
        return bits;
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

static uint32_t ancillary(const Wave *wave, unsigned lane)
{
    enum { LAYER_BITS = 13 };
    const LowerUsage *usage = &wave->program->launch->lowering->usage;
    uint32_t rate = system_value(wave, lane, LOWER_SHADING_RATE, 0),
             view = system_value(wave, lane, LOWER_VIEW_INDEX, 0),
             layer = usage->inputs[LOWER_SLOT_LAYER]
                         ? simulator_varying(wave->simulation, LOWER_SLOT_LAYER, 0, 0)
                         : view;
    if (layer >> LAYER_BITS || (usage->system_values[LOWER_VIEW_INDEX] && layer != view))
        simulator_skip(wave->simulation, "no draw has such a layer");
    return layer << 16 | system_value(wave, lane, LOWER_SAMPLE_ID, 0) << 8 | (rate & 3) << 4 | (rate & 0xc) |
           (wave_generation(wave) < 4 ? 0xe0000003 : 0xc0000003);
}

static uint32_t pixel(const Wave *wave, unsigned lane, unsigned axis)
{
    return (uint32_t)ir_float_from_bits(system_value(wave, lane, LOWER_FRAG_COORD, axis), 32);
}

static uint64_t argument_value(const Wave *wave, const AmdArgument *argument, unsigned lane)
{
    uint32_t bits;
    if (wave->group && engine_argument(wave, argument, lane, &bits))
        return bits;
    if (argument->kind == WAVE_ARGUMENT_PIXEL)
        return pixel(wave, lane, 0) | pixel(wave, lane, 1) << 16;
    switch (argument->kind) {
    case WAVE_ARGUMENT_CONSTANT: return argument->index;
    case AMD_ARGUMENT_TABLE: return driver_address(argument->kind);
    case AMD_ARGUMENT_FEEDBACK_BUFFERS:
    case AMD_ARGUMENT_FEEDBACK_STATE:
    case AMD_ARGUMENT_QUERIES:
    case AMD_ARGUMENT_SET:
    case AMD_ARGUMENT_SET_TABLE:
    case AMD_ARGUMENT_PUSH_ADDRESS:
    case AMD_ARGUMENT_DYNAMIC_BUFFERS:
    case AMD_ARGUMENT_VERTEX_BUFFERS: return region_address(argument->kind, argument->index);
    case AMD_ARGUMENT_PUSH_WORD:
        return simulator_load(wave->simulation, SIMULATOR_PUSH_CONSTANTS, 4 * argument->index, 4);
    case AMD_ARGUMENT_SYSTEM_VALUE:
        return hardware_system_value(wave, lane, argument->index, argument->component);
    case AMD_ARGUMENT_WORKGROUP_INFO: return wave->first_invocation / wave->size << 20 | 0x800fffff;
    case AMD_ARGUMENT_COLLISION: return 1U << 31 | PACKER << 28 | OVERLAPPED_WAVE << 16 | OWN_WAVE;
    case AMD_ARGUMENT_PRIMITIVE_MASK: return PRIMITIVE_MASK;
    case AMD_ARGUMENT_FIRST_CORNERS: return first_corners(wave);
    case AMD_ARGUMENT_ANCILLARY: return ancillary(wave, lane);
    default: return 0;
    }
}

/* Helpers get their inputs, but start switched off. */
void driver_start_wave(Wave *wave)
{
    const AmdLaunch *launch = wave->program->launch;
    bool sets_own_exec = launch->hardware_stage >= AMD_LEGACY_GEOMETRY;
    uint32_t threads = wave->group ? wave->group->thread_count : wave->simulation->invocation_count;
    unsigned lanes = sets_own_exec ? wave->size : MIN(threads - wave->first_invocation, wave->size);
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        const AmdArgument *argument = &launch->arguments.items[i];
        for (unsigned lane = 0; lane < (argument->reg >= AMD_VGPR ? lanes : 1); lane++)
            wave_write_wide(wave, argument->reg, argument->size, lane, argument_value(wave, argument, lane));
    }
    if (wave_generation(wave) > 3 && launch->hardware_stage == AMD_COMPUTE) {
        wave_write(wave, AMD_TRAP_SGPR + 9, 0, system_value(wave, 0, LOWER_WORKGROUP_ID, 0));
        /* RADV has z loaded only if it reads it. */
        bool has_z =
            !wave->simulation->is_foreign || launch->lowering->usage.system_values[LOWER_WORKGROUP_ID] & 4;
        wave_write(wave, AMD_TRAP_SGPR + 7, 0,
                   system_value(wave, 0, LOWER_WORKGROUP_ID, 1) |
                       (has_z ? system_value(wave, 0, LOWER_WORKGROUP_ID, 2) << 16 : 0));
        wave_write(wave, AMD_TRAP_SGPR + 8, 0, wave->first_invocation / wave->size << 25 | 0xc1ffffff);
    }
    bool is_fragment = wave->simulation->stage == VKREFIT_STAGE_FRAGMENT;
    wave->started = ir_mask(lanes) & ~(is_fragment ? wave->simulation->helpers >> wave->first_invocation : 0);
    wave_write_mask(wave, AMD_EXEC, sets_own_exec ? 0x600 : wave->started);
}

/* Sizes are where the hardware has them. The depth field also gives the last layer. */
static uint32_t descriptor_word(const Wave *wave, Descriptor descriptor, unsigned index)
{
    SimulatorImageSize size = simulator_image_size(descriptor.resource, 0);
    bool is_image = descriptor.kind == DESCRIPTOR_IMAGE;
    /* A view starts at the image's second level, unless the fields of its levels give its samples. */
    bool has_levels = is_image && !simulator_is_multisampled(wave->simulation, descriptor.resource);
    uint32_t first = has_levels, last = has_levels ? size.levels : (uint32_t)__builtin_ctz(size.samples);
    uint32_t width = (size.extent[0] << first) - 1, height = (size.extent[1] << first) - 1,
             depth = (size.extent[2] << first) - 1;
    bool is_rdna4 = wave_generation(wave) >= 4;
    if (is_image && index % 8 == 4)
        return depth | (depth + 1 - size.layers) << 16;
    if (is_image && index % 8 == 6) /* code may switch compression off there */
        return 0;
    switch (index % 4) {
    case 0: return descriptor.resource.element;
    case 1:
        return descriptor.resource.binding |
               (is_image ? width << 30 | (is_rdna4 ? first << 25 : 0) | (IMAGE_BINDING_MASK + 1) : 0);
    case 2:
        return is_image                               ? width >> 2 | height << 14
               : descriptor.kind == DESCRIPTOR_TEXELS ? size.extent[0]
                                                      : SIMULATOR_BUFFER_SIZE;
    default:
        return descriptor.resource.set << 24 | (is_rdna4 ? last << 15 : last << 16 | first << 12) |
               DESCRIPTOR_MARK | descriptor.kind;
    }
}

static const LowerBinding *find_immutable_sampler(Wave *wave, unsigned reg)
{
    const Lowering *lowering = wave->program->launch->lowering;
    const LowerBinding *found = NULL;
    array_foreach (const LowerBinding, binding, &lowering->bindings) {
        if (!binding->sampler || !binding->is_used)
            continue;
        uint32_t words[4], differences = 0;
        amd_encode_sampler(lowering->job->target->chip, binding->sampler, words);
        for (unsigned i = 0; i < 4; i++)
            differences |= (words[i] ^ wave_read(wave, reg + i, 0)) & ~(i ? 0 : 1U << AMD_SAMPLER_TRUNCATES);
        if (!differences && (found || binding->count > 1))
            simulator_skip(wave->simulation, "equal immutable samplers, which the interpreter tells apart");
        found = differences ? found : binding;
    }
    return found;
}

Descriptor driver_read_descriptor(Wave *wave, unsigned reg, unsigned size)
{
    uint32_t last = wave_read(wave, reg + 3, 0);
    if (size == 4 && (last == AMD_RAW_BUFFER || last == AMD_RAW_BUFFER_RDNA2))
        return (Descriptor){.kind = DESCRIPTOR_RAW};
    if (size == 4 && last == RING_DESCRIPTOR)
        return (Descriptor){.kind = DESCRIPTOR_RING};
    const LowerBinding *immutable = size == 4 ? find_immutable_sampler(wave, reg) : NULL;
    if (immutable)
        return (Descriptor){DESCRIPTOR_SAMPLER, {immutable->set, immutable->binding, 0}};
    Descriptor descriptor = {last & 0xff, {last >> 24, wave_read(wave, reg + 1, 0), wave_read(wave, reg, 0)}};
    if (descriptor.kind == DESCRIPTOR_IMAGE)
        descriptor.resource.binding &= IMAGE_BINDING_MASK;
    for (unsigned i = 0; i < size; i++) {
        /* In a heap, each 16 bytes have their own offset. */
        Descriptor part = descriptor;
        part.resource.element += lower_is_heap(part.resource.binding) ? i / 4 * 16 : 0;
        if (wave_read(wave, reg + i, 0) != descriptor_word(wave, part, i))
            wave_fail(wave, "s%u holds no descriptor", reg);
    }
    return descriptor;
}

static DescriptorKind descriptor_kind(uint32_t vulkan_type, bool is_sampler)
{
    switch (vulkan_type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return DESCRIPTOR_SAMPLER;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return is_sampler ? DESCRIPTOR_SAMPLER : DESCRIPTOR_IMAGE;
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

bool driver_has_image_size(const Lowering *lowering, LowerDescriptor descriptor)
{
    return descriptor_kind(lowering->bindings.items[descriptor.binding].type, false) == DESCRIPTOR_IMAGE;
}

bool driver_has_descriptor(const Lowering *lowering, LowerDescriptor descriptor)
{
    static const DescriptorKind kinds[] = {
        [LOWER_UNIFORM_BUFFER] = DESCRIPTOR_BUFFER, [LOWER_STORAGE_BUFFER] = DESCRIPTOR_BUFFER,
        [LOWER_SAMPLED_IMAGE] = DESCRIPTOR_IMAGE,   [LOWER_SAMPLER] = DESCRIPTOR_SAMPLER,
        [LOWER_STORAGE_IMAGE] = DESCRIPTOR_IMAGE,   [LOWER_UNIFORM_TEXELS] = DESCRIPTOR_TEXELS,
        [LOWER_STORAGE_TEXELS] = DESCRIPTOR_TEXELS, [LOWER_SAMPLE_MAP] = DESCRIPTOR_IMAGE,
    };
    DescriptorKind kind =
        descriptor_kind(lowering->bindings.items[descriptor.binding].type, descriptor.kind == LOWER_SAMPLER);
    return kind == kinds[descriptor.kind] || kind == DESCRIPTOR_ANY;
}

static bool has_fmask(const Wave *wave, const LowerBinding *binding)
{
    return wave_generation(wave) == 2 && binding->type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE &&
           !lower_is_heap(binding->type);
}

/* The second word of an FMASK's descriptor is its binding, so that of binding 0 is null. */
bool driver_swaps_samples(const Wave *wave, SimulatorResource image)
{
    const Lowering *lowering = wave->program->launch->lowering;
    for (uint32_t i = 0; i < lowering->bindings.count; i++) {
        const LowerBinding *binding = &lowering->bindings.items[i];
        if (binding->set == image.set && binding->binding == image.binding)
            return image.binding && has_fmask(wave, binding);
    }
    return false;
}

/* From a set, or from the descriptors of the dynamic buffers. */
static uint32_t load_from_bindings(Wave *wave, uint32_t region, uint32_t offset, unsigned size)
{
    const AmdLaunch *launch = wave->program->launch;
    for (uint32_t i = 0; i < launch->lowering->bindings.count; i++) {
        const LowerBinding *binding = &launch->lowering->bindings.items[i];
        AmdBindingPlace place = launch->bindings[i];
        uint32_t element = (offset - place.offset) / place.stride,
                 within = (offset - place.offset) % place.stride;
        if (region_address(place.base, binding->set) != region || offset < place.offset ||
            element >= binding->count)
            continue;
        if (lower_is_heap(binding->type))
            return descriptor_word(
                wave,
                (Descriptor){descriptor_kind(binding->type, false),
                             simulator_descriptor(binding->set, binding->binding, offset / 16, 16)},
                offset / 4);
        if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
            return simulator_load(wave->simulation, (SimulatorResource){binding->set, binding->binding, 0},
                                  element, size);
        if (within / AMD_IMAGE_DESCRIPTOR_SIZE == 1 && has_fmask(wave, binding))
            return descriptor_word(
                wave, (Descriptor){DESCRIPTOR_FMASK, {binding->set, binding->binding, element}}, within / 4);
        bool is_sampler = within >= place.stride - AMD_SAMPLER_DESCRIPTOR_SIZE;
        return descriptor_word(wave,
                               (Descriptor){descriptor_kind(binding->type, is_sampler),
                                            {binding->set, binding->binding, element}},
                               within / 4);
    }
    return 0;
}

static uint32_t load_from_table(Wave *wave, uint32_t offset)
{
    uint32_t position = offset - AMD_BUFFER_DESCRIPTOR_SIZE * AMD_RING_SAMPLE_POSITIONS;
    return position <= offset ? simulator_sample_position(position / 8, position / 4 % 2)
           : wave->group      ? engine_ring_descriptor(wave, offset / 16, offset / 4 % 4)
                              : 0;
}

uint32_t driver_load(Wave *wave, uint64_t address, unsigned size)
{
    if (address >> 32 != AMD_ADDRESS_HIGH)
        return simulator_load(wave->simulation, SIMULATOR_GLOBAL_MEMORY, address, size);
    uint32_t offset = address & ir_mask(REGION_BITS), region = address - offset;
    switch ((region >> REGION_BITS) - AMD_MAX_SETS) {
    case AMD_ARGUMENT_TABLE: return load_from_table(wave, offset);
    case AMD_ARGUMENT_FEEDBACK_BUFFERS:
        return engine_ring_descriptor(wave, FEEDBACK_RINGS + offset / 16 % LOWER_CAPTURE_BUFFERS,
                                      offset / 4 % 4);
    case AMD_ARGUMENT_FEEDBACK_STATE:
    case AMD_ARGUMENT_QUERIES: return *engine_counter(wave, (region >> REGION_BITS) - AMD_MAX_SETS, offset);
    case AMD_ARGUMENT_SET_TABLE: return region_address(AMD_ARGUMENT_SET, offset / 4);
    case AMD_ARGUMENT_PUSH_ADDRESS:
        return simulator_load(wave->simulation, SIMULATOR_PUSH_CONSTANTS, offset, size);
    case AMD_ARGUMENT_VERTEX_BUFFERS:
        return descriptor_word(wave, (Descriptor){DESCRIPTOR_VERTICES, {.element = offset / 16}}, offset / 4);
    default: return load_from_bindings(wave, region, offset, size);
    }
}

void driver_store(Wave *wave, uint64_t address, unsigned size, uint32_t bits)
{
    AmdArgumentKind kind = ((uint32_t)address >> REGION_BITS) - AMD_MAX_SETS;
    if (address >> 32 == AMD_ADDRESS_HIGH &&
        (kind == AMD_ARGUMENT_FEEDBACK_STATE || kind == AMD_ARGUMENT_QUERIES))
        *engine_counter(wave, kind, address - driver_address(kind)) = bits;
    else
        simulator_store(wave->simulation, SIMULATOR_GLOBAL_MEMORY, address, size, bits);
}

/* The bit of AmdLaunch.vertex_buffers that a descriptor stands for. */
static uint32_t vertex_buffer(const AmdLaunch *launch, uint32_t descriptor)
{
    uint32_t bits = launch->vertex_buffers;
    for (; descriptor && bits; descriptor--)
        bits &= bits - 1;
    return bits ? (uint32_t)__builtin_ctz(bits) : UINT32_MAX;
}

static bool is_typed_right(const Wave *wave, const VkrefitAttribute *attribute, unsigned format,
                           uint32_t offset)
{
    static const AmdNumberKind kinds[] = {AMD_UNORM, AMD_SNORM, AMD_USCALED, AMD_SSCALED,
                                          AMD_UINT,  AMD_SINT,  AMD_FLOAT};
    SimulatorFormat known = simulator_format(attribute->format);
    AmdBufferFormat layout = {known.channels, known.bits, kinds[known.kind]},
                    single = {1, layout.bits, layout.kind};
    const AmdGeneration *generation = wave->program->generation;
    if (layout.bits == 32)
        return !format;
    if (format && format == amd_encode_buffer_format(generation, single))
        return true;
    uint32_t size = layout.bits % 8 ? 4 : layout.channels * layout.bits / 8;
    return format && format == amd_encode_buffer_format(generation, layout) && !offset &&
           (attribute->offset | attribute->stride) % size == 0;
}

static uint32_t instance_element(const Wave *wave, const VkrefitAttribute *attribute)
{
    uint32_t base = system_value(wave, 0, LOWER_BASE_INSTANCE, 0),
             divisor = attribute->has_divisor ? attribute->divisor : 1;
    return base + (divisor ? (system_value(wave, 0, LOWER_INSTANCE_INDEX, 0) - base) / divisor : 0);
}

/* The harness has one value for each vertex and location, whatever its rate or format. */
uint32_t driver_fetch(Wave *wave, unsigned lane, uint32_t descriptor, uint32_t index, uint32_t offset,
                      unsigned format, unsigned channel)
{
    const BackendJob *job = wave->group->job;
    uint32_t buffer = vertex_buffer(job->launch, descriptor);
    bool is_robust = job->device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    for (size_t i = 0; i < job->state->attribute_count; i++) {
        const VkrefitAttribute *attribute = &job->state->attributes[i];
        SimulatorFormat known = simulator_format(attribute->format);
        uint32_t skipped = attribute->stride ? attribute->offset / attribute->stride : 0,
                 within = offset + skipped * attribute->stride - attribute->offset, bytes = known.bits / 8;
        if ((is_robust ? attribute->location : attribute->binding) != buffer ||
            within >= bytes * known.channels)
            continue;
        uint32_t component = within / bytes + channel, vertex = index - skipped;
        if (!is_typed_right(wave, attribute, format, within) || component >= known.channels ||
            (attribute->per_instance && vertex != instance_element(wave, attribute)))
            wave_fail(wave, "the attribute at location %u is fetched wrongly", attribute->location);
        if (attribute->per_instance && !wave->group->engine->settings.is_padded)
            vertex = system_value(wave, lane, LOWER_VERTEX_INDEX, 0);
        return simulator_attribute(wave->simulation, vertex, attribute->location,
                                   known.is_bgr && component % 2 == 0 ? 2 - component : component);
    }
    if (job->state->attribute_count ||
        (format && amd_decode_buffer_format(wave->program->generation, format).bits != 32))
        wave_fail(wave, "no attribute lies there");
    return simulator_attribute(wave->simulation, index, offset / 16, offset / 4 % 4 + channel);
}
