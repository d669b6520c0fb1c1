/* The simulator's image instructions and exports. */
#include "wave.h"

#include "ir/float_bits.h"

#include <math.h>

typedef struct {
    Wave *wave;
    const AmdInstruction *instruction;
    unsigned lane, next;
    bool is_in_high_half; /* of packed coordinates */
    bool is_of_neighbour; /* which need not have written them */
} Addresses;

static uint32_t next_integer(Addresses *addresses)
{
    unsigned reg = amd_address_register(addresses->instruction, addresses->next++);
    return addresses->is_of_neighbour ? wave_peek(addresses->wave, reg, addresses->lane)
                                      : wave_read(addresses->wave, reg, addresses->lane);
}

static float next_float(Addresses *addresses)
{
    return ir_float_from_bits(next_integer(addresses), 32);
}

static uint32_t next_coordinate(Addresses *addresses)
{
    uint32_t bits = next_integer(addresses);
    if (!addresses->wave->twist.has_short_addresses)
        return bits;
    addresses->is_in_high_half = !addresses->is_in_high_half;
    addresses->next -= addresses->is_in_high_half;
    return addresses->is_in_high_half ? bits & 0xffff : bits >> 16;
}

static float next_float_coordinate(Addresses *addresses)
{
    return ir_float_from_bits(next_coordinate(addresses),
                              addresses->wave->twist.has_short_addresses ? 16 : 32);
}

static SimulatorResource resource(Wave *wave, unsigned reg, DescriptorKind kind)
{
    Descriptor descriptor = driver_read_descriptor(wave, reg, kind == DESCRIPTOR_IMAGE ? 8 : 4);
    if (descriptor.kind != kind && (descriptor.kind != DESCRIPTOR_ANY || kind == DESCRIPTOR_SAMPLER))
        wave_fail(wave, "s%u holds another kind of descriptor", reg);
    return descriptor.resource;
}

static int32_t whole_layer(float layer)
{
    return layer > 0 ? (int32_t)fminf(layer, 0x1p30F) : 0;
}

/* From a face and a place on it back to a direction: Vulkan's "Cube Map Face Selection". */
static void unfold(unsigned face, float s, float t, float m, float *direction)
{
    const float directions[8][3] = {{m, -t, -s}, {-m, -t, s}, {s, m, t},
                                    {s, -m, -t}, {s, -t, m},  {-s, -t, -m}};
    memcpy(direction, directions[face], sizeof *directions);
}

/* A face goes from 1 to 2. */
static void read_cube_point(Addresses *addresses, SimulatorSample *sample)
{
    float s = 2 * next_float_coordinate(addresses) - 3, t = 2 * next_float_coordinate(addresses) - 3;
    int32_t slice = whole_layer(next_float_coordinate(addresses));
    unfold(slice % 8, s, t, 1, sample->coordinates);
    unfold(slice % 8, 2 * sample->ddx[0], 2 * sample->ddx[1], 0, sample->ddx);
    unfold(slice % 8, 2 * sample->ddy[0], 2 * sample->ddy[1], 0, sample->ddy);
    sample->layer = slice / 8;
}

static void read_coordinates(Addresses *addresses, SimulatorSample *sample, bool has_gradients)
{
    static const LowerDimension dimensions[8] = {LOWER_1D,   LOWER_2D, LOWER_3D,
                                                 LOWER_CUBE, LOWER_1D, LOWER_2D};
    AmdDimension dimension = addresses->instruction->fields.memory.dimension;
    unsigned axes = amd_gradient_count(dimension) / 2;
    sample->dimension = dimensions[dimension];
    for (unsigned i = 0; has_gradients && i < 2 * axes; i++)
        (i < axes ? sample->ddx : sample->ddy)[i % axes] = next_float(addresses);
    if (dimension == AMD_DIM_CUBE) {
        read_cube_point(addresses, sample);
        return;
    }
    for (unsigned i = 0; i < axes; i++)
        sample->coordinates[i] = next_float_coordinate(addresses);
    if (amd_coordinate_count(dimension) > axes) {
        float layer = next_float_coordinate(addresses);
        sample->layer = whole_layer(wave_generation(addresses->wave) > 2 ? nearbyintf(layer) : layer);
    }
}

/* A whole part of the name, as the L of IMAGE_SAMPLE_C_L_O. */
static bool has_suffix(const AmdInstruction *instruction, const char *suffix)
{
    size_t length = strlen(suffix);
    for (const char *part = amd_info(instruction)->name; (part = strchr(part, '_'));) {
        part++;
        if (strcspn(part, "_") == length && strncmp(part, suffix, length) == 0)
            return true;
    }
    return false;
}

/* The quad's other lanes count even if they are switched off. */
static void differentiate(Addresses addresses, SimulatorSample *sample)
{
    float quad[3][3];
    for (unsigned i = 0; i < 3; i++) {
        Addresses neighbour = addresses;
        SimulatorSample point = {0};
        neighbour.lane = addresses.lane / 4 * 4 + i;
        neighbour.is_of_neighbour = true;
        read_coordinates(&neighbour, &point, false);
        memcpy(quad[i], point.coordinates, sizeof *quad);
    }
    simulator_differentiate(addresses.wave->simulation, sample, quad);
}

static void sample_lane(Addresses *addresses, uint32_t *channels)
{
    Wave *wave = addresses->wave;
    const AmdInstruction *instruction = addresses->instruction;
    bool has_bias = has_suffix(instruction, "B"), has_gradients = has_suffix(instruction, "D");
    bool has_level = has_suffix(instruction, "L");
    SimulatorSample sample = {
        .image = resource(wave, instruction->sources[1], DESCRIPTOR_IMAGE),
        .sampler = resource(wave, instruction->sources[2], DESCRIPTOR_SAMPLER),
        .is_lod_query = instruction->opcode == AMD_IMAGE_GET_LOD,
        .is_gather = wave_name_has(instruction, "GATHER"),
    };

    if (instruction->fields.memory.unnormalized)
        wave_fail(wave, "the sampler's coordinates are taken as unnormalized");
    /* A workgroup has no helpers to switch on. */
    bool has_whole_quads = wave->has_whole_quads || wave->simulation->stage == VKREFIT_STAGE_COMPUTE;
    bool is_implicit = !has_gradients && !has_level && !has_suffix(instruction, "LZ");
    if (is_implicit && !has_whole_quads)
        wave_fail(wave, "derivatives without whole quads");
    uint32_t offsets = has_suffix(instruction, "O") ? next_integer(addresses) : 0;
    for (unsigned i = 0; i < 3; i++)
        sample.offset[i] = (int32_t)((offsets >> 8 * i & 0x3f) ^ 0x20) - 0x20;
    sample.bias = has_bias ? next_float_coordinate(addresses) : 0;
    addresses->next += addresses->is_in_high_half;
    addresses->is_in_high_half = false;
    sample.compare = has_suffix(instruction, "C") ? next_float(addresses) : 0;
    Addresses coordinates = *addresses;
    read_coordinates(addresses, &sample, has_gradients);
    if (is_implicit && !sample.is_gather)
        differentiate(coordinates, &sample);
    sample.lod = has_level ? next_float_coordinate(addresses) : 0;
    sample.min_lod = has_suffix(instruction, "CL") ? next_float_coordinate(addresses) : 0;
    sample.component = sample.is_gather ? __builtin_ctz(instruction->fields.memory.mask) : 0;
    for (unsigned i = 0; i < 4; i++)
        channels[i] = simulator_sample(wave->simulation, &sample, i);
}

static void query_size(Addresses *addresses, uint32_t *channels)
{
    const AmdInstruction *instruction = addresses->instruction;
    AmdDimension dimension = instruction->fields.memory.dimension;
    SimulatorImageSize size = simulator_image_size(
        resource(addresses->wave, instruction->sources[1], DESCRIPTOR_IMAGE), next_coordinate(addresses));
    channels[0] = size.extent[0];
    channels[1] = dimension == AMD_DIM_1D_ARRAY ? size.layers : size.extent[1];
    channels[2] = dimension == AMD_DIM_3D     ? size.extent[2]
                  : dimension == AMD_DIM_CUBE ? 6 * size.layers
                                              : size.layers;
    channels[3] = size.levels;
}

static unsigned atomic_words(const AmdInstruction *instruction)
{
    return amd_destination_size(instruction) >> amd_has(instruction->opcode, AMD_COMPARES);
}

static void modify_texel(const Addresses *addresses, const SimulatorTexel *texel, const uint32_t *channels)
{
    Wave *wave = addresses->wave;
    const AmdInstruction *instruction = addresses->instruction;
    unsigned words = atomic_words(instruction);
    uint64_t old = channels[0] | (words == 2 ? (uint64_t)channels[1] << 32 : 0), data[2] = {0};
    for (unsigned i = 0; i <= amd_has(instruction->opcode, AMD_COMPARES); i++)
        data[i] = wave_read_source(wave, instruction, instruction->destination + i * words,
                                   words == 2 ? AMD_B64 : AMD_B32, addresses->lane);
    uint64_t next = simulator_atomic(wave_atomic_kind(wave, instruction), 32 * words, old, data[0], data[1]);
    simulator_store_texel(wave->simulation, texel, 0, next);
    if (words == 2)
        simulator_store_texel(wave->simulation, texel, 1, next >> 32);
}

static void access_texel(Addresses *addresses, uint32_t *channels)
{
    Wave *wave = addresses->wave;
    const AmdInstruction *instruction = addresses->instruction;
    AmdDimension dimension = instruction->fields.memory.dimension;
    bool is_multisampled = dimension == AMD_DIM_2D_MSAA || dimension == AMD_DIM_2D_MSAA_ARRAY;
    Descriptor descriptor = driver_read_descriptor(wave, instruction->sources[1], 8);
    if (descriptor.kind == DESCRIPTOR_FMASK) {
        channels[0] = driver_swaps_samples(wave, descriptor.resource) ? 0x67452301 : 0;
        return;
    }
    SimulatorTexel texel = {.image = resource(wave, instruction->sources[1], DESCRIPTOR_IMAGE)};
    for (unsigned i = 0; i < amd_coordinate_count(dimension) - is_multisampled; i++)
        texel.coordinates[i] = next_coordinate(addresses);
    if (is_multisampled || wave_name_has(instruction, "_MIP"))
        *(is_multisampled ? &texel.sample : &texel.lod) = next_coordinate(addresses);
    texel.sample ^= is_multisampled && driver_swaps_samples(wave, texel.image);

    unsigned mask = instruction->fields.memory.mask;
    if (amd_has(instruction->opcode, AMD_STORES)) {
        wave_store_channels(wave, instruction, &texel, mask, addresses->lane);
        return;
    }
    for (unsigned i = 0; i < 4; i++)
        channels[i] = mask >> i & 1 ? simulator_load_texel(wave->simulation, &texel, i) : 0;
    if (amd_has(instruction->opcode, AMD_ATOMIC))
        modify_texel(addresses, &texel, channels);
}

/* The code follows the channels. The chip need not write those, so each must have a value before. */
static void report_residency(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    unsigned last = instruction->destination + amd_destination_size(instruction) - 1;
    for (unsigned reg = instruction->destination; reg <= last; reg++) {
        if (wave_read(wave, reg, lane))
            wave_fail(wave, "the result of a sparse access does not start as zero");
    }
    wave_write(wave, last, lane,
               simulator_residency(resource(wave, instruction->sources[1], DESCRIPTOR_IMAGE)));
}

void wave_execute_image(Wave *wave, const AmdInstruction *instruction)
{
    const AmdOpcodeInfo *info = amd_info(instruction);
    unsigned mask = instruction->fields.memory.mask;
    if (info->properties & (AMD_STORES | AMD_ATOMIC)) {
        bool returns = info->properties & AMD_ATOMIC && instruction->fields.memory.glc;
        mask = returns ? (1U << atomic_words(instruction)) - 1 : 0;
        if (wave_exec(wave) & ~wave->started)
            wave_fail(wave, "a helper writes memory");
    } else if (wave_name_has(instruction, "GATHER")) {
        mask = 0xf;
    }
    /* A lane also reads its neighbours' addresses, so none writes before all have. */
    uint32_t results[MAX_WAVE_SIZE][4] = {0};
    wave_foreach_active (lane, wave) {
        Addresses addresses = {.wave = wave, .instruction = instruction, .lane = lane};
        uint32_t *channels = results[lane];
        wave_begin_access(wave, instruction, lane);
        if (info->sources[2])
            sample_lane(&addresses, channels);
        else if (instruction->opcode == AMD_IMAGE_GET_RESINFO)
            query_size(&addresses, channels);
        else
            access_texel(&addresses, channels);
    }
    wave_foreach_active (lane, wave) {
        const uint32_t *channels = results[lane];
        if (instruction->fields.memory.residency)
            report_residency(wave, instruction, lane);
        SimulatorNumberKind kind =
            !wave->has_short_data
                ? SIMULATOR_FLOAT
                : simulator_image_kind(wave->simulation,
                                       resource(wave, instruction->sources[1], DESCRIPTOR_IMAGE));
        for (unsigned i = 0, taken = 0; i < 4; i++) {
            if (mask >> i & 1)
                wave_write_channel(wave, instruction->destination, taken++, lane, kind, channels[i]);
        }
    }
}

/* ---- Exports ---- */

static void export_channel(Wave *wave, unsigned target, unsigned channel, unsigned lane, uint32_t bits)
{
    static const LowerSlot depth_channels[4] = {LOWER_SLOT_DEPTH, LOWER_SLOT_STENCIL, LOWER_SLOT_SAMPLE_MASK};
    bool is_depth = target == AMD_EXPORT_DEPTH;
    simulator_output(wave->simulation, wave->first_invocation + lane,
                     is_depth ? depth_channels[channel] : target, is_depth ? 0 : channel, bits);
}

static void export_lane(Wave *wave, const AmdInstruction *instruction, AmdColorExport format, unsigned target,
                        unsigned lane, unsigned source_lane)
{
    bool has_pairs = format != AMD_COLOR_32;
    for (unsigned i = 0; i < 4; i++) {
        if (!(instruction->fields.export.mask >> (has_pairs && wave_generation(wave) > 2 ? i / 2 : i) & 1))
            continue;
        uint32_t bits = wave_read(wave, instruction->sources[has_pairs ? i / 2 : i], source_lane);
        export_channel(wave, target, i, lane,
                       has_pairs ? wave_widen_color(format, bits >> 16 * (i % 2)) : bits);
    }
}

/* RADV numbers its exports without the gaps between attachments. */
static unsigned attachment_of(const Wave *wave, unsigned target)
{
    for (unsigned i = 0, seen = 0; wave->simulation->is_foreign && i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++) {
        if (wave->program->launch->colors[i] && seen++ == target)
            return i;
    }
    return target;
}

void wave_execute_export(Wave *wave, const AmdInstruction *instruction)
{
    const AmdFields *fields = &instruction->fields;
    bool is_interleaved =
        fields->immediate == AMD_EXPORT_DUAL_SOURCE || fields->immediate == AMD_EXPORT_DUAL_SOURCE + 1;
    unsigned target = is_interleaved ? 0 : attachment_of(wave, fields->immediate);
    AmdColorExport format = target < AMD_EXPORT_DEPTH && fields->export.mask
                                ? wave->program->launch->colors[target]
                                : AMD_COLOR_32;
    bool is_plain = wave_generation(wave) > 2, has_pairs = format != AMD_COLOR_32;
    if (is_plain ? target == AMD_EXPORT_NULL : fields->export.compressed != has_pairs)
        wave_fail(wave, "the chip has no such export");
    if (target < AMD_EXPORT_DEPTH && fields->export.mask &&
        is_interleaved != (is_plain && wave->program->launch->lowering->has_dual_source))
        wave_fail(wave, "the blender expects its colours at other targets");
    if (wave->has_final_export)
        wave_fail(wave, "an export after the last");

    wave->has_final_export |= fields->export.done;
    wave_foreach_active (lane, wave) {
        if (!(wave->started >> lane & 1)) /* a helper has no coverage */
            continue;
        if (!is_interleaved) {
            export_lane(wave, instruction, format, target, lane, lane);
        } else if (lane % 2 == (unsigned)fields->immediate - AMD_EXPORT_DUAL_SOURCE) {
            export_lane(wave, instruction, format, 0, lane, lane & ~1U);
            export_lane(wave, instruction, format, 1, lane, lane | 1);
        }
    }
    bool has_valid_mask =
        is_plain ? fields->export.done && target <= AMD_EXPORT_DEPTH : fields->export.valid_mask;
    for (uint64_t lost = has_valid_mask ? wave->started & ~wave_exec(wave) : 0; lost; lost &= lost - 1)
        simulator_discard(wave->simulation, wave->first_invocation + __builtin_ctzll(lost));
}
