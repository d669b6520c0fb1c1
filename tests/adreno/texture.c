/* Category 5, and prefetched samples. */
#include "adreno/wave.h"

#include <math.h>
#include <string.h>

SimulatorResource wave_resource(const Wave *wave, uint32_t base, uint32_t index, LowerDimension *dimension)
{
    const AdrenoLaunch *launch = wave->core->launch;
    /* An index that runs past its array is the shader's fault, and goes to the nearest binding below. */
    const AdrenoBinding *found = NULL;
    for (uint32_t i = 0; i < launch->bindings.count; i++) {
        const AdrenoBinding *binding = &launch->bindings.items[i];
        if (binding->base == base && binding->first <= index)
            found = binding;
    }
    if (!found)
        wave_reject(wave, "base %u has no descriptor %u", base, index);
    const LowerDimension *dimensions = wave->core->program->dimensions;
    if (dimension)
        *dimension = dimensions ? dimensions[found - launch->bindings.items] : WAVE_NO_IMAGE;
    return simulator_descriptor(found->set, found->binding, (index - found->first) / found->stride,
                                ADRENO_DESCRIPTOR_SIZE);
}

static bool is_fetch(AdrenoOpcode opcode)
{
    return opcode == OP_ISAM || opcode == OP_ISAML || opcode == OP_ISAMM;
}

/* Fills in the image, the sampler and the dimension. */
static SimulatorSample find_descriptors(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (!adreno_texture_mode(instruction).is_bindless)
        wave_skip(wave);
    uint32_t texture = instruction->texture, sampler = instruction->sampler, sampler_base = instruction->base;
    if (adreno_texture_mode(instruction).has_index_registers) {
        texture = wave_read_index(wave, lane, 0, adreno_texture_mode(instruction).is_uniform);
        sampler = wave_read_index(wave, lane, 1, adreno_texture_mode(instruction).is_uniform);
    }
    if (adreno_reads_a1(instruction)) {
        uint32_t a1 = wave_read_special(wave, lane, REGISTER_A1);
        sampler_base = a1 % 8;
        if (instruction->mode == TEXTURE_A1_IMMEDIATE)
            *(wave->core->chip->generation == ADRENO_A6XX ? &texture : &sampler) = a1 / 8;
    }
    SimulatorSample sample = {0};
    sample.image = wave_resource(wave, instruction->base, texture, &sample.dimension);
    if (adreno_has_trait(instruction->opcode, TRAIT_SAMPLER) && !is_fetch(instruction->opcode))
        sample.sampler = wave_resource(wave, sampler_base, sampler, NULL);
    return sample;
}

typedef struct {
    Wave *wave;
    unsigned lane, source, next;
} Reader;

static uint32_t next_bits(Reader *reader)
{
    return fiber_read(reader->wave, reader->lane, reader->source, reader->next++);
}

static float next_float(Reader *reader)
{
    return wave_to_float(next_bits(reader), reader->wave->instruction->sources[reader->source].is_half);
}

/* What lies beyond the image's own dimensions is padding. */
static void read_floats(Reader *reader, LowerDimension dimension, float *values)
{
    for (unsigned i = 0; i < (reader->wave->instruction->flags & FLAG_3D ? 3 : 2); i++) {
        float value = next_float(reader);
        values[i] = i < lower_coordinate_count(dimension) ? value : 0;
    }
}

static void differentiate(Wave *wave, unsigned lane, SimulatorSample *sample)
{
    float quad[3][3] = {0};
    for (unsigned axis = 0; axis < lower_coordinate_count(sample->dimension); axis++) {
        AdrenoOperand source = wave_resolve_alias(wave, wave->instruction->sources[SOURCE_ADDRESS], axis);
        for (unsigned i = 0; source.kind == OPERAND_REGISTER && i < 3; i++)
            quad[i][axis] = wave_to_float(fiber_peek(wave, lane / 4 * 4 + i, source, 0), source.is_half);
    }
    simulator_differentiate(wave->core->simulation, sample, quad);
}

static void execute_sample(Wave *wave, unsigned lane, uint32_t *texel)
{
    const AdrenoInstruction *instruction = wave->instruction;
    AdrenoOpcode opcode = instruction->opcode;
    SimulatorSample sample = find_descriptors(wave, lane);
    Reader first = {wave, lane, SOURCE_ADDRESS, 0}, second = {wave, lane, SOURCE_DATA, 0};
    if (instruction->flags & FLAG_PROJECTIVE)
        wave_skip(wave);
    read_floats(&first, sample.dimension, sample.coordinates);
    /* The chip has no images of one dimension, and would filter with the border. */
    if (sample.dimension == LOWER_1D && next_float(&(Reader){wave, lane, SOURCE_ADDRESS, 1}) != 0.5F)
        wave_reject(wave, "the sample misses the middle of the image's only row");
    if (opcode == OP_SAM || opcode == OP_SAMB || opcode == OP_GETLOD)
        differentiate(wave, lane, &sample);
    if (instruction->flags & FLAG_SHADOW)
        sample.compare = next_float(&first);
    if (instruction->flags & FLAG_ARRAY)
        sample.layer = (int32_t)fminf(fmaxf(next_float(&first), 0), 0x1p30F);
    if (adreno_has_trait(opcode, TRAIT_GRADIENTS)) {
        first.next = MAX(first.next, 4);
        read_floats(&first, sample.dimension, sample.ddx);
        read_floats(&first, sample.dimension, sample.ddy);
    }
    for (unsigned i = 0; instruction->flags & FLAG_OFFSETS && i < (instruction->flags & FLAG_3D ? 3 : 2); i++)
        sample.offset[i] = (int32_t)next_bits(&second);
    if (opcode == OP_SAML || opcode == OP_SAMB)
        *(opcode == OP_SAML ? &sample.lod : &sample.bias) = next_float(&second);
    if (instruction->flags & FLAG_CLAMP)
        sample.min_lod = next_float(&second);
    static const AdrenoOpcode gathers[] = {OP_GATHER4R, OP_GATHER4G, OP_GATHER4B, OP_GATHER4A};
    for (unsigned component = 0; component < ARRAY_SIZE(gathers); component++) {
        if (opcode == gathers[component]) {
            sample.is_gather = true;
            sample.component = component;
        }
    }
    sample.is_lod_query = opcode == OP_GETLOD;
    if (instruction->flags & FLAG_CLAMP &&
        sample.min_lod > (float)simulator_image_size(sample.image, 0).levels - 1)
        return;

    for (unsigned channel = 0; channel < 4; channel++) {
        if (instruction->write_mask >> channel & 1)
            texel[channel] = simulator_sample(wave->core->simulation, &sample, channel);
        if (sample.is_lod_query)
            texel[channel] = (uint32_t)lrintf(wave_to_float(texel[channel], false) * 256);
    }
}

static void execute_buffer_fetch(Wave *wave, unsigned lane, SimulatorResource buffer, uint32_t *texel)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (instruction->flags & FLAG_VECTOR)
        wave_require(wave, wave->core->chip->has_buffer_offsets, "isam.v");
    unsigned size = adreno_type_is_half(instruction->type) ? 2 : 4;
    uint32_t element = fiber_read(wave, lane, SOURCE_ADDRESS, 0) + instruction->offset;
    for (unsigned i = 0; instruction->write_mask >> i; i++)
        texel[i] = simulator_load(wave->core->simulation, buffer, (uint64_t)(element + i) * size, size);
}

static void execute_fetch(Wave *wave, unsigned lane, uint32_t *texel)
{
    const AdrenoInstruction *instruction = wave->instruction;
    SimulatorSample descriptors = find_descriptors(wave, lane);
    if (instruction->flags & FLAG_VECTOR || descriptors.dimension == WAVE_NO_IMAGE) {
        execute_buffer_fetch(wave, lane, descriptors.image, texel);
        return;
    }
    Reader first = {wave, lane, SOURCE_ADDRESS, 0}, second = {wave, lane, SOURCE_DATA, 0};
    SimulatorTexel place = {.image = descriptors.image};
    for (unsigned i = 0; i < (instruction->flags & FLAG_3D ? 3 : 2); i++)
        place.coordinates[i] =
            next_bits(&first) + (instruction->flags & FLAG_OFFSETS ? next_bits(&second) : 0);
    if (instruction->flags & FLAG_ARRAY)
        place.coordinates[descriptors.dimension == LOWER_1D ? 1 : 2] = next_bits(&first);
    if (instruction->opcode == OP_ISAMM)
        place.sample = next_bits(&first);
    if (instruction->opcode == OP_ISAML)
        place.lod = next_bits(&second);
    for (unsigned channel = 0; channel < 4; channel++) {
        if (instruction->write_mask >> channel & 1)
            texel[channel] = simulator_load_texel(wave->core->simulation, &place, channel);
    }
}

static void execute_query(Wave *wave, unsigned lane, uint32_t *texel)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    uint32_t level = opcode == OP_GETSIZE ? fiber_read(wave, lane, SOURCE_ADDRESS, 0) : 0;
    SimulatorImageSize size = simulator_image_size(find_descriptors(wave, lane).image, level);
    texel[0] = size.extent[0];
    texel[1] = size.extent[1];
    texel[2] = opcode == OP_GETINFO ? size.levels : size.extent[2];
    texel[3] = opcode == OP_GETINFO ? size.samples : size.layers;
}

static uint32_t read_neighbour(Wave *wave, unsigned lane)
{
    return wave_read_neighbour(wave, lane, 0);
}

static uint32_t execute_in_quad(Wave *wave, unsigned lane)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    if (adreno_format(opcode) == FORMAT_QUAD)
        wave_require(wave, wave->core->chip->has_fiber_id, "quad_shuffle");
    switch (opcode) {
    case OP_QUAD_BRCST:
        return read_neighbour(wave, (lane & ~3U) | fiber_read(wave, lane, SOURCE_DATA, 0) % 4);
    case OP_QUAD_HORIZ: return read_neighbour(wave, lane ^ 1);
    case OP_QUAD_VERT: return read_neighbour(wave, lane ^ 2);
    case OP_QUAD_DIAG: return read_neighbour(wave, lane ^ 3);
    default: break;
    }
    unsigned step = opcode == OP_DSX || opcode == OP_DSXPP ? 1 : 2;
    unsigned origin = lane & ~(opcode == OP_DSX || opcode == OP_DSY ? 3 : step);
    return wave_from_float(wave_to_float(read_neighbour(wave, origin + step), false) -
                               wave_to_float(read_neighbour(wave, origin), false),
                           false);
}

static uint32_t execute_broadcast(Wave *wave, unsigned lane)
{
    wave_require(wave, wave->core->chip->has_fiber_id, "brcst.active");
    fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    unsigned half = 1U << wave->instruction->mode, first = lane & ~(2 * half - 1);
    for (unsigned other = first + half; lane & half && other-- > first;) {
        if (wave->fibers[other].state == FIBER_ACTIVE)
            return wave_read_neighbour(wave, other, 0);
    }
    return fiber_peek(wave, lane, wave->instruction->destination, 0);
}

static void execute_lane(Wave *wave, unsigned lane, uint32_t *texel)
{
    AdrenoOpcode opcode = wave->instruction->opcode;
    VkrefitStage stage = wave->core->simulation->stage;
    if (opcode == OP_SAMGQ && stage != VKREFIT_STAGE_FRAGMENT && stage != VKREFIT_STAGE_COMPUTE)
        wave_reject(wave, "this stage has no quads");
    /* Helpers that have ended keep their registers. */
    for (unsigned axis = 0; wave->has_ended_helpers && adreno_has_trait(opcode, TRAIT_HELPERS) &&
                            adreno_has_trait(opcode, TRAIT_SAMPLER) && axis < 2;
         axis++)
        wave_read_neighbour(wave, lane ^ 1 << axis, axis);

    if (opcode == OP_BRCST) {
        texel[0] = execute_broadcast(wave, lane);
    } else if (wave->instruction->type == TYPE_RESIDENCY) {
        texel[0] = simulator_residency(find_descriptors(wave, lane).image);
    } else if (is_fetch(opcode)) {
        execute_fetch(wave, lane, texel);
    } else if (adreno_has_trait(opcode, TRAIT_SAMPLER)) {
        execute_sample(wave, lane, texel);
    } else if (adreno_has_trait(opcode, TRAIT_TEXTURE)) {
        execute_query(wave, lane, texel);
    } else if (opcode == OP_RGETPOS) {
        for (unsigned i = 0; i < 2; i++) {
            uint32_t position = simulator_sample_position(fiber_read(wave, lane, SOURCE_ADDRESS, 0), i);
            texel[i] = wave_from_float(wave_to_float(position, false) - 0.5F, false);
        }
    } else {
        texel[0] = execute_in_quad(wave, lane);
    }
}

static uint32_t as_type(uint32_t bits, AdrenoType type)
{
    return type == TYPE_F16 ? wave_resize_float(bits, false, true) : bits;
}

/* Each samgp samples for one fiber of four. */
static bool serves(AdrenoOpcode opcode, unsigned lane)
{
    return (opcode != OP_SAMGP0 || lane % 4 == 0) && (opcode != OP_SAMGP1 || lane % 4 == 1) &&
           (opcode != OP_SAMGP2 || lane % 4 == 2) && (opcode != OP_SAMGP3 || lane % 4 == 3);
}

void wave_execute_texture(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (instruction->destination.value == REGISTER_NONE) /* it only brings descriptors into their cache */
        return;
    /* A fine derivative is one operation in two words, the second of which has .p. */
    if (instruction->opcode == OP_DSXPP || instruction->opcode == OP_DSYPP) {
        bool is_second = instruction->flags & FLAG_PROJECTIVE;
        const AdrenoInstruction *other = instruction;
        do
            other += is_second ? -1 : 1;
        while (other->opcode == OP_NOP);
        if (other->opcode != instruction->opcode || !((other->flags ^ instruction->flags) & FLAG_PROJECTIVE))
            wave_reject(wave, "half of a fine derivative");
        if (is_second)
            return;
    }
    uint32_t texels[MAX_FIBERS][4] = {0};
    wave_foreach_active (lane, wave) {
        wave->core->simulation->access = (SimulatorAccess){&wave->fibers[lane].pending, true, true, true};
        if (serves(instruction->opcode, lane))
            execute_lane(wave, lane, texels[lane]);
    }
    wave->core->simulation->access = (SimulatorAccess){0};
    wave_foreach_active (lane, wave) {
        for (unsigned channel = 0; channel < 4; channel++) {
            if (instruction->write_mask >> channel & 1 && serves(instruction->opcode, lane))
                fiber_write(wave, lane, instruction->destination, channel,
                            as_type(texels[lane][channel], instruction->type));
        }
        if (serves(instruction->opcode, lane))
            wave_hold_sources(wave, lane);
    }
}

/* Turnip need not give the barycentrics of its prefetches any register. */
static float prefetch_weight(Wave *wave, unsigned lane, unsigned component)
{
    Simulation *simulation = wave->core->simulation;
    return wave_to_float(simulation->is_foreign
                             ? simulator_system_value(simulation, wave->first_invocation + lane,
                                                      wave->core->launch->prefetch_barycentrics, component)
                             : fiber_peek(wave, lane, adreno_register(0, false), component),
                         false);
}

void wave_prefetch(Wave *wave, unsigned lane, const AdrenoPort *port)
{
    const AdrenoPrefetch *prefetch = &wave->core->launch->prefetches.items[port->index];
    SimulatorSample sample = {.image = wave_resource(wave, prefetch->texture_base, prefetch->texture, NULL),
                              .sampler = wave_resource(wave, prefetch->sampler_base, prefetch->sampler, NULL),
                              .dimension = LOWER_2D};
    float quad[4][3] = {0};
    for (unsigned k = 0; k < 4; k++) {
        float i = prefetch_weight(wave, lane / 4 * 4 + k, 0), j = prefetch_weight(wave, lane / 4 * 4 + k, 1);
        for (unsigned axis = 0; axis < 2; axis++)
            quad[k][axis] = wave_to_float(wave_interpolate(wave, prefetch->varying + axis, i, j), false);
    }
    memcpy(sample.coordinates, quad[lane % 4], sizeof *quad);
    simulator_differentiate(wave->core->simulation, &sample, quad);
    for (unsigned channel = 0; channel < 4; channel++) {
        if (port->mask >> channel & 1)
            wave_preload(wave, lane, adreno_port_register(port), channel,
                         as_type(simulator_sample(wave->core->simulation, &sample, channel), prefetch->type),
                         true);
    }
}
