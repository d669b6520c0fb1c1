/* Category 6. */
#include "adreno/wave.h"

#include <string.h>

/* Where an instruction's component 0 is. */
typedef struct {
    enum { IN_BUFFER, IN_IMAGE, IN_CORE } kind;
    SimulatorResource buffer;
    SimulatorTexel texel;
    uint64_t offset;
    uint8_t *bytes; /* of shared or private memory, or of constant data */
    uint32_t byte_count;
} Place;

static unsigned type_size(AdrenoType type)
{
    return type >= A6_U8 ? 1 : adreno_type_is_half(type) ? 2 : 4;
}

static SimulatorResource find_resource(Wave *wave, unsigned lane, LowerDimension *dimension)
{
    return wave_resource(wave, wave->instruction->base, fiber_read(wave, lane, SOURCE_DESCRIPTOR, 0),
                         dimension);
}

static Place find_descriptor_place(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    const AdrenoLaunch *launch = wave->core->launch;
    uint64_t first = fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    if (instruction->opcode == A6_LDC || instruction->opcode == A6_LDC_K) {
        uint64_t offset = first * 16 + instruction->last_dimension * 4;
        if (instruction->flags & A6_BINDLESS)
            return (Place){IN_BUFFER, find_resource(wave, lane, NULL), .offset = offset};
        return (Place){IN_CORE, .offset = offset, .bytes = (uint8_t *)launch->constant_data.items,
                       .byte_count = launch->constant_data.count * 4};
    }
    if (instruction->flags & A6_HAS_OFFSET && !launch->chip->has_buffer_offsets)
        wave_reject(wave, "this chip adds no offset");
    if (!(instruction->flags & A6_TYPED)) {
        if (adreno_type_is_half(instruction->type) && !launch->chip->has_16_bit_storage)
            wave_reject(wave, "this chip has no 16-bit storage");
        return (Place){IN_BUFFER, find_resource(wave, lane, NULL),
                       .offset =
                           (uint64_t)(uint32_t)(first + instruction->offset) * type_size(instruction->type)};
    }
    Place place = {IN_IMAGE, .texel.image = find_resource(wave, lane, NULL)};
    for (unsigned i = 0; i <= instruction->last_dimension; i++)
        place.texel.coordinates[i] = fiber_read(wave, lane, SOURCE_ADDRESS, i);
    return place;
}

static Place find_place(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    const Core *core = wave->core;
    if (instruction->sources[SOURCE_DESCRIPTOR].kind != OPERAND_NONE)
        return find_descriptor_place(wave, lane);
    uint64_t address = fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    if (adreno_has_trait(instruction->opcode, TRAIT_GLOBAL)) {
        address |= (uint64_t)fiber_read(wave, lane, SOURCE_ADDRESS, 1) << 32;
        return (Place){IN_BUFFER, SIMULATOR_GLOBAL_MEMORY, .offset = address + instruction->offset};
    }
    bool is_private = instruction->opcode == A6_LDP || instruction->opcode == A6_STP;
    return (Place){IN_CORE, .offset = (uint32_t)(address + instruction->offset),
                   .bytes = is_private ? wave->fibers[lane].private_memory : core->shared_memory,
                   .byte_count =
                       is_private ? core->launch->private_size : core->launch->footprint.shared_size};
}

static uint32_t load(Wave *wave, const Place *place, unsigned component)
{
    AdrenoType type = wave->instruction->type;
    unsigned size = type_size(type);
    uint64_t offset = place->offset + component * size;
    uint32_t bits = 0;
    if (place->kind == IN_BUFFER)
        return simulator_load(wave->core->simulation, place->buffer, offset, size);
    if (place->kind == IN_IMAGE) {
        bits = simulator_load_texel(wave->core->simulation, &place->texel, component);
        return type == A6_F16 ? wave_from_float(wave_to_float(bits, false), true) : bits;
    }
    if (offset + size <= place->byte_count)
        memcpy(&bits, place->bytes + offset, size);
    return bits;
}

static void store(Wave *wave, unsigned lane, const Place *place, unsigned component, uint32_t bits)
{
    AdrenoType type = wave->instruction->type;
    unsigned size = type_size(type);
    uint64_t offset = place->offset + component * size;
    if (place->kind == IN_CORE) {
        if (offset + size <= place->byte_count)
            memcpy(place->bytes + offset, &bits, size);
    } else if (wave->fibers[lane].is_helper) {
        return;
    } else if (place->kind == IN_BUFFER) {
        simulator_store(wave->core->simulation, place->buffer, offset, size,
                        bits & (UINT32_MAX >> (32 - 8 * size)));
    } else {
        bits = type == A6_F16 ? wave_from_float(wave_to_float(bits, true), false) : bits;
        simulator_store_texel(wave->core->simulation, &place->texel, component, bits);
    }
}

static uint32_t execute_atomic(Wave *wave, unsigned lane, AdrenoOpcode family)
{
    const AdrenoInstruction *instruction = wave->instruction;
    bool is_signed = instruction->type == A6_S32;
    if (adreno_type_is_half(instruction->type))
        wave_skip(wave);
    unsigned first = family == A6_BUFFER_ATOMIC_ADD;
    fiber_read(wave, lane, SOURCE_DATA, 0); /* the whole run counts as a source */
    uint32_t data = fiber_read(wave, lane, SOURCE_DATA, first), comparand = 0;
    LowerAtomic atomic = LOWER_ATOMIC_ADD;
    switch (A6_BUFFER_ATOMIC_ADD + instruction->opcode - family) {
    case A6_BUFFER_ATOMIC_SUB: data = -data; break;
    case A6_BUFFER_ATOMIC_XCHG: atomic = LOWER_ATOMIC_EXCHANGE; break;
    case A6_BUFFER_ATOMIC_CMPXCHG:
        atomic = LOWER_ATOMIC_COMPARE_EXCHANGE;
        comparand = fiber_read(wave, lane, SOURCE_DATA, first + 1);
        break;
    case A6_BUFFER_ATOMIC_MIN: atomic = is_signed ? LOWER_ATOMIC_IMIN : LOWER_ATOMIC_UMIN; break;
    case A6_BUFFER_ATOMIC_MAX: atomic = is_signed ? LOWER_ATOMIC_IMAX : LOWER_ATOMIC_UMAX; break;
    case A6_BUFFER_ATOMIC_AND: atomic = LOWER_ATOMIC_AND; break;
    case A6_BUFFER_ATOMIC_OR: atomic = LOWER_ATOMIC_OR; break;
    case A6_BUFFER_ATOMIC_XOR: atomic = LOWER_ATOMIC_XOR; break;
    default: break;
    }
    Place place = find_place(wave, lane);
    uint32_t old = load(wave, &place, 0);
    store(wave, lane, &place, 0, simulator_atomic(atomic, 32, old, data, comparand));
    return old;
}

static void execute_resinfo(Wave *wave, unsigned lane, uint32_t *results)
{
    LowerDimension dimension;
    SimulatorResource resource = find_resource(wave, lane, &dimension);
    SimulatorImageSize size = simulator_image_size(resource, 0);
    memcpy(results, size.extent, sizeof size.extent);
    if (dimension == WAVE_NO_IMAGE)
        results[0] = SIMULATOR_BUFFER_SIZE / (wave->core->launch->chip->has_16_bit_storage ? 2 : 4);
    else if (dimension != LOWER_3D)
        results[dimension == LOWER_1D ? 1 : 2] = size.layers * (dimension == LOWER_CUBE ? 6 : 1);
}

static uint32_t execute_shuffle(Wave *wave, unsigned lane)
{
    AdrenoShuffle mode = wave->instruction->mode;
    uint32_t distance = fiber_read(wave, lane, SOURCE_DATA, 0);
    fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    unsigned other = mode == A6_SHUFFLE_XOR                          ? lane ^ distance
                     : mode == A6_SHUFFLE_UP || mode == A6_ROTATE_UP ? lane - distance
                                                                     : lane + distance;
    return fiber_peek(wave, other % wave->size, wave->instruction->sources[SOURCE_ADDRESS], 0);
}

static void execute_const_write(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t first =
        instruction->offset + (adreno_reads_a1(instruction) ? wave_read_special(wave, lane, A6_A1) : 0);
    if (instruction->opcode == A6_STC) {
        for (unsigned i = 0; i <= instruction->last_component; i++)
            wave_write_const(wave, first + i, fiber_read(wave, lane, SOURCE_ADDRESS, i));
        return;
    }
    Place place = find_place(wave, lane);
    if (first % 16 || place.offset % 64)
        wave_reject(wave, "the offsets are not multiples of 4 vec4");
    for (unsigned i = 0; i < 4 * (instruction->last_component + 1U); i++)
        wave_write_const(wave, first + i, load(wave, &place, i));
}

static void execute_lane(Wave *wave, unsigned lane, uint32_t *results)
{
    const AdrenoInstruction *instruction = wave->instruction;
    switch (adreno_opcodes[instruction->opcode].format) {
    case FORMAT_BUFFER_ATOMIC: results[0] = execute_atomic(wave, lane, A6_BUFFER_ATOMIC_ADD); return;
    case FORMAT_SHARED_ATOMIC: results[0] = execute_atomic(wave, lane, A6_SHARED_ATOMIC_ADD); return;
    case FORMAT_GLOBAL_ATOMIC: results[0] = execute_atomic(wave, lane, A6_GLOBAL_ATOMIC_ADD); return;
    case FORMAT_RESOURCE_INFO: execute_resinfo(wave, lane, results); return;
    case FORMAT_SHUFFLE: results[0] = execute_shuffle(wave, lane); return;
    case FORMAT_UNIFORM_COPY:
    case FORMAT_CONST_STORE: execute_const_write(wave, lane); return;
    case FORMAT_FIBER_ID:
        if (!wave->core->launch->chip->has_fiber_id)
            wave_reject(wave, "this chip has no getfiberid");
        results[0] = lane;
        return;
    default: break;
    }
    if (instruction->last_component + (instruction->opcode == A6_LDC ? instruction->last_dimension : 0) >= 4)
        wave_reject(wave, "more than four components");
    Place place = find_place(wave, lane);
    for (unsigned i = 0; i <= instruction->last_component; i++) {
        if (adreno_has_trait(instruction->opcode, TRAIT_STORE))
            store(wave, lane, &place, i, fiber_read(wave, lane, SOURCE_DATA, i));
        else
            results[i] = load(wave, &place, i);
    }
}

void wave_access_memory(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t results[MAX_FIBERS][4] = {0};
    unsigned mask = adreno_written_mask(instruction);
    wave_foreach_active(lane, wave) execute_lane(wave, lane, results[lane]);
    wave_foreach_active(lane, wave)
    {
        for (unsigned i = 0; mask >> i; i++)
            fiber_write(wave, lane, instruction->destination, i, results[lane][i]);
        wave_hold_sources(wave, lane);
    }
}
