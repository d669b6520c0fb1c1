/* The simulator's loads, stores and atomics. */
#include "engine.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <string.h>

/* Where one lane's access goes. */
typedef struct {
    enum { IN_DRIVER, IN_RESOURCE, IN_TEXELS, IN_VERTICES, IN_RING, IN_BYTES } kind;
    SimulatorResource resource;
    uint32_t index; /* of a texel or vertex */
    uint64_t offset;
    uint8_t *bytes; /* outside `size`, reads give zero and writes are dropped */
    uint32_t size;
    unsigned ring;
} Place;

static uint32_t load(Wave *wave, const Place *place, unsigned word, unsigned size)
{
    uint64_t offset = place->offset + 4 * word;
    uint32_t bits = 0;
    if (offset % size)
        wave_fail(wave, "a misaligned access");
    switch (place->kind) {
    case IN_DRIVER: return driver_load(wave, offset, size);
    case IN_RESOURCE: return simulator_load(wave->simulation, place->resource, offset, size);
    case IN_TEXELS:
        return simulator_load_texel(
            wave->simulation, &(SimulatorTexel){.image = place->resource, .coordinates = {place->index}},
            word);
    case IN_RING: return engine_load(wave->group->engine, place->ring, offset, size);
    default:
        if (offset + size <= place->size)
            memcpy(&bits, place->bytes + offset, size);
        return bits;
    }
}

static void store(Wave *wave, const Place *place, unsigned word, unsigned size, uint32_t bits)
{
    uint64_t offset = place->offset + 4 * word;
    if (offset % size)
        wave_fail(wave, "a misaligned access");
    if (place->kind == IN_TEXELS || place->kind == IN_RESOURCE)
        wave->last_world_store = wave->counters[VECTOR_STORES].issued;
    if (place->kind == IN_TEXELS)
        simulator_store_texel(wave->simulation,
                              &(SimulatorTexel){.image = place->resource, .coordinates = {place->index}},
                              word, bits);
    else if (place->kind == IN_RING)
        engine_store(wave->group->engine, place->ring, offset, size, bits & ir_mask(8 * size));
    else if (place->kind == IN_DRIVER)
        driver_store(wave, offset, size, bits & ir_mask(8 * size));
    else if (place->kind != IN_BYTES)
        simulator_store(wave->simulation, place->resource, offset, size, bits & ir_mask(8 * size));
    else if (offset + size <= place->size)
        memcpy(place->bytes + offset, &bits, size);
}

/* The code's address is 0, and its constant data follows it. */
static Place raw_place(Wave *wave, unsigned descriptor_register, uint64_t offset)
{
    const Words *constants = &wave->program->launch->lowering->constant_data;
    uint32_t low = wave_read(wave, descriptor_register, 0),
             size = wave_read(wave, descriptor_register + 2, 0);
    int16_t high = (int16_t)wave_read(wave, descriptor_register + 1, 0);
    if (high)
        return (Place){.kind = offset < size ? IN_DRIVER : IN_BYTES,
                       .offset = ((uint64_t)high << 32 | low) + offset};
    if (wave->simulation->is_foreign && (uint64_t)low + size <= 4 * wave->program->word_count)
        return (Place){
            .kind = IN_BYTES, .offset = offset, .bytes = (uint8_t *)wave->program->code + low, .size = size};
    if (low != 4 * wave->program->word_count || size != 4 * constants->count)
        wave_fail(wave, "the descriptor is not that of the constant data");
    return (Place){.kind = IN_BYTES, .offset = offset, .bytes = (uint8_t *)constants->items, .size = size};
}

static Place buffer_place(Wave *wave, unsigned descriptor_register, bool has_index, uint32_t index,
                          uint64_t offset)
{
    Descriptor descriptor = driver_read_descriptor(wave, descriptor_register, 4);
    Place place = {.resource = descriptor.resource, .index = index, .offset = offset};
    switch (descriptor.kind) {
    case DESCRIPTOR_ANY: place.kind = has_index ? IN_TEXELS : IN_RESOURCE; return place;
    case DESCRIPTOR_BUFFER: place.kind = IN_RESOURCE; return place;
    case DESCRIPTOR_TEXELS: place.kind = IN_TEXELS; return place;
    case DESCRIPTOR_VERTICES: place.kind = IN_VERTICES; return place;
    case DESCRIPTOR_RAW: return raw_place(wave, descriptor_register, offset);
    default: wave_fail(wave, "the descriptor is not a buffer's");
    }
}

static uint64_t source(Wave *wave, const AmdInstruction *instruction, unsigned index, unsigned lane)
{
    unsigned size = amd_source_size(instruction, index);
    return size ? wave_read_source(wave, instruction, instruction->sources[index],
                                   size == 2 ? AMD_B64 : AMD_B32, lane)
                : 0;
}

static Place lane_buffer_place(Wave *wave, const AmdInstruction *instruction, unsigned lane, uint64_t address)
{
    bool has_index = instruction->fields.memory.has_index;
    unsigned reg = instruction->sources[1];
    uint32_t index = has_index ? address : 0,
             offset = (address >> 32 * has_index) + instruction->fields.immediate;
    uint64_t scalar_offset = source(wave, instruction, 2, lane);
    if (driver_read_descriptor(wave, reg, 4).kind != DESCRIPTOR_RING)
        return buffer_place(wave, reg, has_index, index, offset + scalar_offset);
    Place place = {.kind = IN_RING};
    place.offset = engine_ring_offset(wave, reg, lane, index, offset, scalar_offset, &place.ring);
    return place;
}

static Place lane_place(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    const AmdLaunch *launch = wave->program->launch;
    const AmdFields *fields = &instruction->fields;
    uint64_t address = source(wave, instruction, 0, lane);
    switch (instruction->format) {
    case AMD_GLOBAL:
        return (Place){.kind = IN_DRIVER,
                       .offset = address + source(wave, instruction, 1, lane) + fields->immediate};
    case AMD_SCRATCH:
        if (wave->flat_scratch_halves != 3 && wave_generation(wave) == 2)
            wave_fail(wave, "FLAT_SCRATCH is not set");
        return (Place){.kind = IN_BYTES,
                       .offset = (uint32_t)(address + source(wave, instruction, 1, lane) + fields->immediate),
                       .bytes = wave->scratch + lane * launch->scratch_size,
                       .size = launch->scratch_size};
    default: return lane_buffer_place(wave, instruction, lane, address);
    }
}

/* "Cache Controls" in the ISA guides. Every atomic reaches the L2, and before RDNA4 every store. */
static bool stops_at_cache(const Wave *wave, const AmdInstruction *instruction)
{
    const AmdFields *fields = &instruction->fields;
    if (wave_generation(wave) >= 4 && !amd_has(instruction->opcode, AMD_ATOMIC))
        return fields->memory.scope < AMD_SCOPE_DEVICE;
    return !amd_has(instruction->opcode, AMD_STORES | AMD_ATOMIC) &&
           (!fields->memory.glc || (wave_generation(wave) == 2 && !fields->memory.dlc));
}

void wave_begin_access(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    bool is_cached = stops_at_cache(wave, instruction);
    wave->simulation->access = (SimulatorAccess){
        .pending = &wave->pending[lane],
        .is_cached = is_cached,
        .misses_stores = instruction->format == AMD_SMEM && is_cached,
        .returns = !amd_has(instruction->opcode, AMD_ATOMIC) || instruction->fields.memory.glc};
}

static void load_scalars(Wave *wave, const AmdInstruction *instruction)
{
    uint32_t words[16];
    uint64_t offset = source(wave, instruction, 1, 0) + instruction->fields.immediate;
    unsigned count = amd_destination_size(instruction);
    Place place = amd_source_size(instruction, 0) == 4
                      ? buffer_place(wave, instruction->sources[0], false, 0, offset)
                      : (Place){.kind = IN_DRIVER, .offset = source(wave, instruction, 0, 0) + offset};
    if (instruction->destination % (count > 2 ? 4 : count))
        wave_fail(wave, "misaligned SGPRs");
    for (unsigned i = 0; i < count; i++)
        words[i] = load(wave, &place, i,
                        wave_name_has(instruction, "BYTE")    ? 1
                        : wave_name_has(instruction, "SHORT") ? 2
                                                              : 4);
    for (unsigned i = 0; i < count; i++)
        wave_write(wave, instruction->destination + i, 0, words[i]);
}

LowerAtomic wave_atomic_kind(Wave *wave, const AmdInstruction *instruction)
{
    static const struct {
        const char *part;
        LowerAtomic atomic;
    } kinds[] = {
        {"_CMP", LOWER_ATOMIC_COMPARE_EXCHANGE},
        {"_SWAP", LOWER_ATOMIC_EXCHANGE},
        {"_WRXCHG", LOWER_ATOMIC_EXCHANGE},
        {"_ADD", LOWER_ATOMIC_ADD},
        {"_SMIN", LOWER_ATOMIC_IMIN},
        {"_SMAX", LOWER_ATOMIC_IMAX},
        {"_UMIN", LOWER_ATOMIC_UMIN},
        {"_UMAX", LOWER_ATOMIC_UMAX},
        {"_AND", LOWER_ATOMIC_AND},
        {"_OR", LOWER_ATOMIC_OR},
        {"_XOR", LOWER_ATOMIC_XOR},
    };
    bool is_signed = wave_name_has(instruction, "_I");
    if (wave_name_has(instruction, "_F"))
        return wave_name_has(instruction, "MIN")   ? LOWER_ATOMIC_FMIN
               : wave_name_has(instruction, "MAX") ? LOWER_ATOMIC_FMAX
                                                   : LOWER_ATOMIC_FADD;
    for (unsigned i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (wave_name_has(instruction, kinds[i].part))
            return kinds[i].atomic;
    }
    if (wave_name_has(instruction, "_MIN"))
        return is_signed ? LOWER_ATOMIC_IMIN : LOWER_ATOMIC_UMIN;
    if (wave_name_has(instruction, "_MAX"))
        return is_signed ? LOWER_ATOMIC_IMAX : LOWER_ATOMIC_UMAX;
    wave_fail(wave, "the simulator lacks it");
}

static uint64_t run_atomic(Wave *wave, const AmdInstruction *instruction, const Place *place, unsigned words,
                           unsigned data, unsigned comparand, unsigned lane)
{
    AmdType type = words == 2 ? AMD_B64 : AMD_B32;
    LowerAtomic kind = wave_atomic_kind(wave, instruction);
    uint64_t old = load(wave, place, 0, 4) | (words == 2 ? (uint64_t)load(wave, place, 1, 4) << 32 : 0);
    uint64_t expected = kind == LOWER_ATOMIC_COMPARE_EXCHANGE
                            ? wave_read_source(wave, instruction, comparand, type, lane)
                            : 0;
    uint64_t next = simulator_atomic(kind, 32 * words, old,
                                     wave_read_source(wave, instruction, data, type, lane), expected);
    for (unsigned i = 0; i < words; i++)
        store(wave, place, i, 4, next >> 32 * i);
    return old;
}

static void write_half(Wave *wave, unsigned reg, unsigned lane, bool is_high, uint16_t bits)
{
    uint32_t old = wave_peek(wave, reg, lane);
    wave_write(wave, reg, lane, is_high ? (old & 0xffff) | (uint32_t)bits << 16 : (old & 0xffff0000) | bits);
}

static uint32_t read_channel(Wave *wave, unsigned first, unsigned index, unsigned lane,
                             SimulatorNumberKind kind)
{
    if (!wave->has_short_data)
        return wave_read(wave, first + index, lane);
    uint16_t half = wave_read(wave, first + index / 2, lane) >> 16 * (index % 2);
    return kind == SIMULATOR_SINT   ? (uint32_t)(int16_t)half
           : kind == SIMULATOR_UINT ? half
                                    : ir_float_to_bits(ir_float_from_bits(half, 16), 32);
}

void wave_write_channel(Wave *wave, unsigned first, unsigned index, unsigned lane, SimulatorNumberKind kind,
                        uint32_t bits)
{
    if (wave->has_short_data)
        write_half(wave, first + index / 2, lane, index % 2,
                   kind != SIMULATOR_FLOAT ? bits : ir_float_to_bits(ir_float_from_bits(bits, 32), 16));
    else
        wave_write(wave, first + index, lane, bits);
}

void wave_store_channels(Wave *wave, const AmdInstruction *instruction, const SimulatorTexel *texel,
                         unsigned mask, unsigned lane)
{
    SimulatorNumberKind kind = simulator_image_kind(wave->simulation, texel->image);
    wave->last_world_store = wave->counters[VECTOR_STORES].issued;
    for (unsigned i = 0, taken = 0; i < 4; i++) {
        /* As ACO's visit_image_store() has it, the channels left out become 0, and on RDNA4 the first. */
        bool is_named = mask >> i & 1;
        simulator_store_texel(
            wave->simulation, texel, i,
            !is_named && wave_generation(wave) < 4
                ? 0
                : read_channel(wave, instruction->destination, is_named ? taken++ : 0, lane, kind));
    }
}

static void transfer_texel(Wave *wave, const AmdInstruction *instruction, const Place *place, unsigned lane)
{
    unsigned count = amd_destination_size(instruction);
    if (amd_has(instruction->opcode, AMD_STORES)) {
        wave_store_channels(wave, instruction,
                            &(SimulatorTexel){.image = place->resource, .coordinates = {place->index}},
                            ir_mask(count), lane);
        return;
    }
    for (unsigned i = 0; i < count; i++)
        wave_write_channel(wave, instruction->destination, i, lane,
                           simulator_image_kind(wave->simulation, place->resource), load(wave, place, i, 4));
}

/* Moves `count` registers, or part of one if the opcode names a byte or a half. */
static void transfer(Wave *wave, const AmdInstruction *instruction, const Place *place, unsigned reg,
                     unsigned count, unsigned lane)
{
    bool is_byte = wave_name_has(instruction, "BYTE") || wave_name_has(instruction, "_U8") ||
                   wave_name_has(instruction, "_B8");
    bool is_half = wave_name_has(instruction, "SHORT") || wave_name_has(instruction, "16");
    unsigned size = is_byte ? 1 : is_half ? 2 : 4;
    for (unsigned i = 0; i < count; i++) {
        /* A register may be spilled before it is written, or fill up a line of a ring. */
        bool is_scratch = instruction->format == AMD_SCRATCH && place->offset / 4 + i < place->size / 4;
        uint64_t none = 0, *unwritten = is_scratch ? &wave->scratch_unwritten[place->offset / 4 + i] : &none,
                 bit = UINT64_C(1) << lane;
        if (amd_has(instruction->opcode, AMD_STORES)) {
            *unwritten = wave_is_written(wave, reg + i, lane) ? *unwritten & ~bit : *unwritten | bit;
            store(wave, place, i, size,
                  is_scratch || place->kind == IN_RING
                      ? wave_peek(wave, reg + i, lane)
                      : wave_read(wave, reg + i, lane) >> 16 * (wave->twist.half == WAVE_HIGH_HALF));
        } else if (wave->twist.half) {
            write_half(wave, reg, lane, wave->twist.half == WAVE_HIGH_HALF, load(wave, place, i, size));
        } else {
            wave_write(wave, reg + i, lane, load(wave, place, i, size));
            wave->written[reg + i] &= ~(*unwritten & bit);
        }
    }
}

static void access_shared(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    const uint16_t *sources = instruction->sources;
    uint32_t address = source(wave, instruction, 0, lane), immediate = instruction->fields.immediate;
    Place place = {.kind = IN_BYTES,
                   .offset = address + immediate,
                   .bytes = wave->shared,
                   .size = wave->program->launch->lowering->shared_size};
    unsigned results = amd_destination_size(instruction), data = amd_source_size(instruction, 1);
    if (amd_has(instruction->opcode, AMD_ATOMIC)) {
        bool compares_first = amd_source_size(instruction, 2) && wave_generation(wave) == 2;
        uint64_t old = run_atomic(wave, instruction, &place, data, sources[1 + compares_first],
                                  sources[2 - compares_first], lane);
        wave_write_wide(wave, instruction->destination, results, lane, old);
        return;
    }
    unsigned parts = amd_has(instruction->opcode, AMD_TWO_OFFSETS) ? 2 : 1,
             words = results ? results / parts : data;
    for (unsigned part = 0; part < parts; part++) {
        if (parts == 2)
            place.offset = address + (wave_name_has(instruction, "ST64") ? 256 : 4) * words *
                                         (immediate >> 8 * part & 0xff);
        if (words > 1 && place.offset % (words == 2 ? 8 : 16))
            wave_fail(wave, "a misaligned access");
        transfer(wave, instruction, &place,
                 results ? instruction->destination + part * words : sources[1 + part], words, lane);
    }
}

static void access_memory(Wave *wave, const AmdInstruction *instruction, unsigned lane)
{
    wave_begin_access(wave, instruction, lane);
    Place place = lane_place(wave, instruction, lane);
    unsigned size = amd_destination_size(instruction), data = instruction->destination;
    bool is_typed = wave_name_has(instruction, "FORMAT");
    if (place.kind == IN_VERTICES) {
        unsigned format = instruction->format == AMD_MTBUF ? instruction->fields.memory.format : 0;
        SimulatorNumberKind kind =
            amd_decode_buffer_format(wave->program->generation, format).kind == AMD_FLOAT ? SIMULATOR_FLOAT
                                                                                          : SIMULATOR_UINT;
        for (unsigned i = 0; i < size; i++)
            wave_write_channel(
                wave, data, i, lane, kind,
                driver_fetch(wave, lane, place.resource.element, place.index, place.offset, format, i));
        return;
    }
    if (instruction->opcode == AMD_GLOBAL_ATOMIC_ORDERED_ADD_B64) {
        engine_add_in_order(wave, instruction, place.offset, lane);
        return;
    }
    if (!amd_has(instruction->opcode, AMD_ATOMIC)) {
        if (is_typed != (place.kind == IN_TEXELS))
            wave_fail(wave, "the descriptor is of another kind");
        if (is_typed)
            transfer_texel(wave, instruction, &place, lane);
        else
            transfer(wave, instruction, &place, data, size, lane);
        return;
    }
    unsigned words = amd_has(instruction->opcode, AMD_COMPARES) ? size / 2 : size;
    uint64_t old = run_atomic(wave, instruction, &place, words, data, data + words, lane);
    wave_write_wide(wave, data, instruction->fields.memory.glc ? words : 0, lane, old);
}

/* Within each half of the wave. An inactive lane gives 0, and its address may be anything. */
static void permute_lanes(Wave *wave, const AmdInstruction *instruction)
{
    uint32_t results[MAX_WAVE_SIZE];
    wave_foreach_active (lane, wave) {
        unsigned from = (lane & 32) + wave_peek(wave, instruction->sources[0], lane) / 4 % 32;
        results[lane] = wave_exec(wave) >> from & 1 ? wave_peek(wave, instruction->sources[1], from) : 0;
    }
    wave_foreach_active (lane, wave) {
        wave_write(wave, instruction->destination, lane, results[lane]);
    }
}

void wave_execute_memory(Wave *wave, const AmdInstruction *instruction)
{
    if (instruction->opcode == AMD_S_MEMREALTIME)
        simulator_skip(wave->simulation, "shader clocks");
    if (!amd_info(instruction)->sources[0] &&
        instruction->format != AMD_DS) /* there are no caches to invalidate */
        return;
    if (instruction->format == AMD_SMEM) {
        wave_begin_access(wave, instruction, wave_exec(wave) ? __builtin_ctzll(wave_exec(wave)) : 0);
        load_scalars(wave, instruction);
        return;
    }
    if (instruction->opcode == AMD_DS_BPERMUTE_B32) {
        permute_lanes(wave, instruction);
        return;
    }
    if (amd_has(instruction->opcode, AMD_STORES | AMD_ATOMIC) && instruction->format != AMD_SCRATCH &&
        wave_exec(wave) & ~wave->started)
        wave_fail(wave, "a helper writes memory");
    wave_foreach_active (lane, wave) {
        if (instruction->format == AMD_DS && instruction->fields.memory.gds)
            engine_access_gds(wave, instruction, lane);
        else if (instruction->format == AMD_DS)
            access_shared(wave, instruction, lane);
        else
            access_memory(wave, instruction, lane);
    }
}
