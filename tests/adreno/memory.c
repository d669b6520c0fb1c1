/* Category 6. */
#include "adreno/wave.h"

#include <stdlib.h>
#include <string.h>

/* Where an instruction's component 0 is. */
typedef struct {
    enum { IN_BUFFER, IN_IMAGE, IN_CORE, IN_DRIVER_VALUES } kind;
    SimulatorResource buffer;
    SimulatorTexel texel;
    uint64_t offset;
    uint8_t *bytes; /* of shared or private memory, or of constant data */
    uint32_t byte_count;
} Place;

static SimulatorResource find_resource(Wave *wave, unsigned lane, LowerDimension *dimension)
{
    return wave_resource(wave, wave->instruction->base,
                         wave_read_index(wave, lane, 0, wave->instruction->mode != INDEX_NONUNIFORM),
                         dimension);
}

static unsigned word_size(const AdrenoInstruction *instruction)
{
    return adreno_data_words(instruction) == 2 ? 4 : adreno_type_size(instruction->type);
}

static Place find_descriptor_place(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    const AdrenoLaunch *launch = wave->core->launch;
    uint64_t first = fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    if (instruction->opcode == OP_LDC || instruction->opcode == OP_LDC_K) {
        uint64_t offset = first * 16 + instruction->last_dimension * 4;
        if (instruction->flags & FLAG_BINDLESS)
            return (Place){IN_BUFFER, find_resource(wave, lane, NULL), .offset = offset};
        /* Turnip numbers those that a shader has from 1. */
        int32_t driver_buffer =
            wave->core->simulation->is_foreign ? 1 + !!launch->constant_data.count : ADRENO_DRIVER_BUFFER;
        if (instruction->sources[SOURCE_DESCRIPTOR].value == driver_buffer)
            return (Place){IN_DRIVER_VALUES, .offset = offset};
        return (Place){IN_CORE, .offset = offset, .bytes = (uint8_t *)launch->constant_data.items,
                       .byte_count = launch->constant_data.count * 4};
    }
    if (instruction->flags & FLAG_HAS_OFFSET)
        wave_require(wave, wave->core->chip->has_buffer_offsets, "offset in ldib and stib");
    if (!(instruction->flags & FLAG_TYPED)) {
        if (adreno_type_is_half(instruction->type))
            wave_require(wave, wave->core->chip->has_16_bit_storage, "16-bit storage");
        return (Place){IN_BUFFER, find_resource(wave, lane, NULL),
                       .offset = (uint64_t)(uint32_t)(first + instruction->offset) *
                                 (adreno_data_words(instruction) == 2 ? 2 : word_size(instruction))};
    }
    Place place = {IN_IMAGE, .texel.image = find_resource(wave, lane, NULL)};
    for (unsigned i = 0; i <= instruction->last_dimension; i++)
        place.texel.coordinates[i] = fiber_read(wave, lane, SOURCE_ADDRESS, i);
    return place;
}

static uint64_t read_global_address(Wave *wave, unsigned lane)
{
    return (uint64_t)fiber_read(wave, lane, SOURCE_ADDRESS, 1) << 32 |
           fiber_read(wave, lane, SOURCE_ADDRESS, 0);
}

static Place find_patch_place(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    if (!wave->core->feed)
        wave_skip(wave);
    const StageMemory *memory = wave->core->feed->memory;
    uint64_t offset =
        ((uint64_t)fiber_read(wave, lane, SOURCE_DESCRIPTOR, 0) << instruction->mode) + instruction->offset;
    if (wave->core->chip->generation == ADRENO_A6XX)
        offset *= adreno_type_size(instruction->type);
    offset += read_global_address(wave, lane) - memory->patches_address;
    if (instruction->opcode == OP_STG_A && offset >= 4 * memory->patch_words)
        wave_reject(wave, "a store beyond the patches");
    return (Place){IN_CORE, .offset = offset, .bytes = (uint8_t *)memory->patches,
                   .byte_count = 4 * memory->patch_words};
}

/* ldl and stl reach another memory than ldlw and stlw. */
static Place find_vertex_place(Wave *wave, uint32_t offset)
{
    const Core *core = wave->core;
    AdrenoOpcode opcode = wave->instruction->opcode;
    if ((opcode == OP_LDL || opcode == OP_STL) != core->feed->memory->is_shared)
        wave_reject(wave, "the vertices are in the other memory");
    return (Place){IN_CORE, .offset = offset, .bytes = core->feed->memory->local,
                   .byte_count = core->feed->memory->local_size};
}

static Place find_place(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    const Core *core = wave->core;
    if (instruction->opcode == OP_LDG_A || instruction->opcode == OP_STG_A)
        return find_patch_place(wave, lane);
    if (instruction->sources[SOURCE_DESCRIPTOR].kind != OPERAND_NONE)
        return find_descriptor_place(wave, lane);
    if (adreno_has_trait(instruction->opcode, TRAIT_GLOBAL))
        return (Place){IN_BUFFER, SIMULATOR_GLOBAL_MEMORY,
                       .offset = read_global_address(wave, lane) + instruction->offset};
    uint32_t offset = fiber_read(wave, lane, SOURCE_ADDRESS, 0) + instruction->offset;
    if (core->feed && adreno_has_trait(instruction->opcode, TRAIT_LOCAL))
        return find_vertex_place(wave, offset);
    bool is_private = instruction->opcode == OP_LDP || instruction->opcode == OP_STP;
    return (Place){IN_CORE, .offset = offset,
                   .bytes = is_private ? wave->fibers[lane].private_memory : core->shared_memory,
                   .byte_count =
                       is_private ? core->launch->private_size : core->launch->footprint.shared_size};
}

static int16_t wave_number(const Wave *wave)
{
    return (int16_t)(wave->first_invocation / wave->size + 1);
}

/* As Turnip's emit_intrinsic_barrier() has it: on the a7xx only ccinv drops what other workgroups have
 * changed. */
static void settle_accesses(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t flags =
        instruction->opcode == OP_FENCE && instruction->flags & FLAG_FENCE_GLOBAL ? instruction->flags : 0;
    bool acquires = wave->core->chip->generation == ADRENO_A7XX
                        ? instruction->opcode == OP_CCINV
                        : flags & FLAG_FENCE_READS && flags & FLAG_FENCE_LOCAL;
    wave_foreach_active (lane, wave) {
        SimulatorPending *pending = &wave->fibers[lane].pending;
        if (acquires)
            memset(pending->reads, 0, sizeof pending->reads);
        if (flags & FLAG_FENCE_WRITES)
            *pending = (SimulatorPending){.reads = {pending->reads[0], pending->reads[1]}};
        if (instruction->opcode == OP_BAR && pending->is_awaited)
            wave_reject(wave, "missing fence.g between a store that another wave reads and its barrier");
    }
}

/* Otherwise the waves that have started wait for ever: see Mesa's ir3_get_reg_dependent_max_waves(). */
static void check_residence(const Wave *wave)
{
    const Core *core = wave->core;
    uint32_t registers = MAX(core->launch->footprint.registers, 1) * (wave->size / core->chip->wave_size);
    if (!core->feed && divide_up(core->fiber_count, wave->size) > core->chip->register_budget / registers * 2)
        wave_reject(wave, "the registers do not hold the whole workgroup");
}

void wave_execute_barrier(Wave *wave)
{
    Core *core = wave->core;
    const AdrenoInstruction *instruction = wave->instruction;
    bool is_fence = instruction->opcode == OP_FENCE && instruction->flags & FLAG_FENCE_WRITES;
    /* Turnip means to set them too, but does not where a barrier ends a block. */
    wave->owed_flags = wave->core->simulation->is_foreign ? 0 : FLAG_SS | FLAG_SY;
    settle_accesses(wave);
    if (instruction->opcode == OP_BAR)
        check_residence(wave);
    if (!wave->has_unfenced_stores || (!is_fence && instruction->opcode != OP_BAR))
        return;
    int16_t number = wave_number(wave);
    for (uint32_t i = 0; i < core->launch->footprint.shared_size; i++) {
        if (abs(core->unfenced[i]) == number)
            core->unfenced[i] = (int16_t)(is_fence ? 0 : -number);
    }
    wave->has_unfenced_stores = !is_fence;
}

static uint32_t load(Wave *wave, const Place *place, unsigned component)
{
    AdrenoType type = wave->instruction->type;
    unsigned size = word_size(wave->instruction);
    uint64_t offset = place->offset + component * size;
    uint32_t bits = 0;
    if (place->kind == IN_BUFFER)
        return simulator_load(wave->core->simulation, place->buffer, offset, size);
    if (place->kind == IN_IMAGE) {
        bits = simulator_load_texel(wave->core->simulation, &place->texel, component);
        return type == TYPE_F16 ? wave_resize_float(bits, false, true) : bits;
    }
    if (place->kind == IN_DRIVER_VALUES)
        return wave_driver_value(wave->core, offset / 4);
    if (offset + size > place->byte_count)
        return 0;
    int writer = place->bytes == wave->core->shared_memory ? wave->core->unfenced[offset] : 0;
    if (writer < 0 && -writer != wave_number(wave))
        wave_reject(wave, "missing fence between another wave's store and its barrier");
    memcpy(&bits, place->bytes + offset, size);
    return bits;
}

static void store(Wave *wave, unsigned lane, const Place *place, unsigned component, uint32_t bits)
{
    AdrenoType type = wave->instruction->type;
    unsigned size = word_size(wave->instruction);
    uint64_t offset = place->offset + component * size;
    if (place->kind == IN_CORE) {
        if (offset + size > place->byte_count)
            return;
        memcpy(place->bytes + offset, &bits, size);
        if (wave->instruction->opcode == OP_STL && !wave->core->feed) {
            wave->core->unfenced[offset] = wave_number(wave);
            wave->has_unfenced_stores = true;
        }
    } else if (wave->fibers[lane].is_helper) {
        return;
    } else if (place->kind == IN_BUFFER) {
        simulator_store(wave->core->simulation, place->buffer, offset, size,
                        bits & (UINT32_MAX >> (32 - 8 * size)));
    } else {
        SimulatorNumberKind kind = simulator_image_kind(wave->core->simulation, place->texel.image);
        /* The type is converted to the image's format, with saturation. */
        if (wave->instruction->opcode == OP_STIB && kind != SIMULATOR_FLOAT &&
            (kind == SIMULATOR_SINT) != (type == TYPE_S32 || type == TYPE_S16))
            wave_reject(wave, "the image holds another kind of number");
        bits = type == TYPE_F16   ? wave_resize_float(bits, true, false)
               : type == TYPE_S16 ? (uint32_t)(int16_t)bits
                                  : bits;
        simulator_store_texel(wave->core->simulation, &place->texel, component, bits);
    }
}

typedef struct {
    LowerAtomic if_unsigned, if_signed;
    bool negates;
} Atomic;

static uint64_t read_words(Wave *wave, unsigned lane, unsigned index, unsigned words)
{
    uint64_t low = fiber_read(wave, lane, SOURCE_DATA, index * words);
    return words == 1 ? low : low | (uint64_t)fiber_read(wave, lane, SOURCE_DATA, index * words + 1) << 32;
}

static void execute_atomic(Wave *wave, unsigned lane, uint32_t *results)
{
    static const Atomic atomics[OP_COUNT] = {
#define ATOMIC(name, ...)                                                                                    \
    [OP_BUFFER_ATOMIC_##name] = {__VA_ARGS__}, [OP_SHARED_ATOMIC_##name] = {__VA_ARGS__},                    \
    [OP_GLOBAL_ATOMIC_##name] = {__VA_ARGS__}
        ATOMIC(ADD, LOWER_ATOMIC_ADD, LOWER_ATOMIC_ADD, false),
        ATOMIC(SUB, LOWER_ATOMIC_ADD, LOWER_ATOMIC_ADD, true),
        ATOMIC(XCHG, LOWER_ATOMIC_EXCHANGE, LOWER_ATOMIC_EXCHANGE, false),
        ATOMIC(CMPXCHG, LOWER_ATOMIC_COMPARE_EXCHANGE, LOWER_ATOMIC_COMPARE_EXCHANGE, false),
        ATOMIC(MIN, LOWER_ATOMIC_UMIN, LOWER_ATOMIC_IMIN, false),
        ATOMIC(MAX, LOWER_ATOMIC_UMAX, LOWER_ATOMIC_IMAX, false),
        ATOMIC(AND, LOWER_ATOMIC_AND, LOWER_ATOMIC_AND, false),
        ATOMIC(OR, LOWER_ATOMIC_OR, LOWER_ATOMIC_OR, false),
        ATOMIC(XOR, LOWER_ATOMIC_XOR, LOWER_ATOMIC_XOR, false),
#undef ATOMIC
    };
    const AdrenoInstruction *instruction = wave->instruction;
    unsigned words = adreno_data_words(instruction);
    if (words == 1 && adreno_type_is_half(instruction->type))
        wave_skip(wave);
    const Atomic *row = &atomics[instruction->opcode];
    LowerAtomic atomic = instruction->type == TYPE_S32 ? row->if_signed : row->if_unsigned;
    /* Through a descriptor, the run of operands starts with the result, which counts as a source too. */
    unsigned first = adreno_format(instruction->opcode) == FORMAT_BUFFER_ATOMIC;
    bool is_arithmetic = atomic == LOWER_ATOMIC_ADD || row->if_signed != row->if_unsigned;
    wave_require(wave, words == 1 || (wave->core->chip->has_wide_atomics && !is_arithmetic),
                 "this 64-bit atomic");
    read_words(wave, lane, 0, words);
    uint64_t data = read_words(wave, lane, first, words), old = 0;
    uint64_t comparand =
        atomic == LOWER_ATOMIC_COMPARE_EXCHANGE ? read_words(wave, lane, first + 1, words) : 0;
    Place place = find_place(wave, lane);
    for (unsigned i = 0; i < words; i++) {
        results[i] = load(wave, &place, i);
        old |= (uint64_t)results[i] << 32 * i;
    }
    uint64_t next =
        simulator_atomic(atomic, 32 * words, old, row->negates ? (uint32_t)-data : data, comparand);
    for (unsigned i = 0; i < words; i++)
        store(wave, lane, &place, i, (uint32_t)(next >> 32 * i));
}

static void execute_resinfo(Wave *wave, unsigned lane, uint32_t *results)
{
    LowerDimension dimension;
    SimulatorResource resource = find_resource(wave, lane, &dimension);
    SimulatorImageSize size = simulator_image_size(resource, 0);
    memcpy(results, size.extent, sizeof size.extent);
    if (dimension == WAVE_NO_IMAGE)
        results[0] = SIMULATOR_BUFFER_SIZE / (wave->core->chip->has_16_bit_storage ? 2 : 4);
    else if (dimension != LOWER_3D)
        results[dimension == LOWER_1D ? 1 : 2] = size.layers * (dimension == LOWER_CUBE ? 6 : 1);
}

static uint32_t execute_shuffle(Wave *wave, unsigned lane)
{
    AdrenoShuffle mode = wave->instruction->mode;
    uint32_t distance = fiber_read(wave, lane, SOURCE_DATA, 0);
    fiber_read(wave, lane, SOURCE_ADDRESS, 0);
    unsigned other = mode == SHUFFLE_XOR                               ? lane ^ distance
                     : mode == SHUFFLE_UP || mode == SHUFFLE_ROTATE_UP ? lane - distance
                                                                       : lane + distance;
    return fiber_peek(wave, other % wave->size, wave->instruction->sources[SOURCE_ADDRESS], 0);
}

static void execute_const_write(Wave *wave, unsigned lane)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t first =
        instruction->offset + (adreno_reads_a1(instruction) ? wave_read_special(wave, lane, REGISTER_A1) : 0);
    if (instruction->opcode == OP_STSC) {
        for (unsigned i = 0; i <= instruction->last_component; i++)
            wave_write_const(wave, first + i,
                             simulator_load(wave->core->simulation, SIMULATOR_PUSH_CONSTANTS,
                                            4 * fiber_read(wave, lane, SOURCE_ADDRESS, i), 4));
        return;
    }
    if (instruction->opcode == OP_STC) {
        for (unsigned i = 0; i <= instruction->last_component; i++)
            wave_write_const(wave, first + i, fiber_read(wave, lane, SOURCE_ADDRESS, i));
        return;
    }
    Place place = find_place(wave, lane);
    if (wave->core->chip->generation == ADRENO_A6XX && (first % 16 || place.offset % 64))
        wave_reject(wave, "the offsets are not multiples of 4 vec4");
    for (unsigned i = 0; i < 4 * (instruction->last_component + 1U); i++)
        wave_write_const(wave, first + i, load(wave, &place, i));
}

static void execute_lane(Wave *wave, unsigned lane, uint32_t *results)
{
    const AdrenoInstruction *instruction = wave->instruction;
    switch (adreno_format(instruction->opcode)) {
    case FORMAT_BUFFER_ATOMIC:
    case FORMAT_SHARED_ATOMIC:
    case FORMAT_GLOBAL_ATOMIC: execute_atomic(wave, lane, results); return;
    case FORMAT_RESOURCE_INFO: execute_resinfo(wave, lane, results); return;
    case FORMAT_SHUFFLE: results[0] = execute_shuffle(wave, lane); return;
    case FORMAT_UNIFORM_COPY:
    case FORMAT_CONST_FETCH:
    case FORMAT_CONST_STORE: execute_const_write(wave, lane); return;
    case FORMAT_FIBER_ID:
        wave_require(wave, wave->core->chip->has_fiber_id, "getfiberid");
        results[0] = lane;
        return;
    default: break;
    }
    if (instruction->last_component + (instruction->opcode == OP_LDC ? instruction->last_dimension : 0) >= 4)
        wave_reject(wave, "more than four components");
    Place place = find_place(wave, lane);
    for (unsigned i = 0; i <= instruction->last_component; i++) {
        if (adreno_has_trait(instruction->opcode, TRAIT_STORE))
            store(wave, lane, &place, i, fiber_read(wave, lane, SOURCE_DATA, i));
        else if (instruction->flags & FLAG_RESIDENCY)
            results[i] = simulator_residency(place.texel.image);
        else
            results[i] = load(wave, &place, i);
    }
}

void wave_access_memory(Wave *wave)
{
    const AdrenoInstruction *instruction = wave->instruction;
    uint32_t results[MAX_FIBERS][4] = {0};
    unsigned mask = adreno_written_mask(instruction);
    bool is_uniform = instruction->opcode == OP_LDC || instruction->opcode == OP_LDC_K;
    wave_foreach_active (lane, wave) {
        wave->core->simulation->access =
            (SimulatorAccess){&wave->fibers[lane].pending, is_uniform, is_uniform, true};
        execute_lane(wave, lane, results[lane]);
    }
    wave->core->simulation->access = (SimulatorAccess){0};
    /* Mesa's ir3_legalize.c has it follow at once, whatever reads the result. */
    if (instruction->opcode == OP_RESINFO && instruction->destination.value != REGISTER_NONE)
        wave->owed_flags |= FLAG_SS;
    wave_foreach_active (lane, wave) {
        for (unsigned i = 0; mask >> i; i++)
            fiber_write(wave, lane, instruction->destination, i, results[lane][i]);
        wave_hold_sources(wave, lane);
        if (adreno_is_shared(instruction->destination))
            break;
    }
}
