/* Made-up inputs, and the memory that the reference and the machine each see. */
#include "simulator/world.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { WORD_LIMIT = 1 << 20, BASE_VERTEX = 3, BASE_INSTANCE = 1, FIRST_PRIMITIVE = 1 };

_Noreturn static void stop(Simulation *simulation, VkrefitStatus status, const char *format,
                           va_list arguments)
{
    char reason[512];
    vsnprintf(reason, sizeof reason, format, arguments);
    failure_raise(simulation->arena->failure, status, "%s", reason);
}

void simulator_fail(Simulation *simulation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop(simulation, VKREFIT_FAILED, format, arguments);
}

void simulator_skip(Simulation *simulation, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    stop(simulation, VKREFIT_UNSUPPORTED, format, arguments);
}

/* ---- Addresses ---- */

static uint32_t mix(uint32_t hash, uint64_t field)
{
    return hash_combine(hash_combine(hash, field), 0x5bd1e995);
}

static uint32_t hash_resource(uint32_t hash, SimulatorResource resource)
{
    return mix(mix(hash, (uint64_t)resource.set << 32 | resource.binding), resource.element);
}

uint32_t world_hash(uint32_t hash, const Address *address)
{
    hash = mix(hash_resource(hash, address->resource), address->offset);
    hash = mix(hash, (uint64_t)address->coordinates[0] << 32 | address->coordinates[1]);
    return mix(hash, (uint64_t)address->coordinates[2] << 32 | (address->lod << 8 ^ address->sample));
}

bool world_is_among(const Resources *resources, SimulatorResource resource)
{
    for (uint32_t i = 0; i < resources->count; i++) {
        if (!memcmp(&resources->items[i], &resource, sizeof resource))
            return true;
    }
    return false;
}

static bool has_address(const void *word, const void *address)
{
    return !memcmp(&((const Word *)word)->address, address, sizeof(Address));
}

/* What an attribute's format lacks is 0, and 1 in the last channel. */
static void fill_missing_channel(const VkrefitState *state, Word *word)
{
    for (size_t i = 0; word->address.resource.set == SET_ATTRIBUTES && i < state->attribute_count; i++) {
        SimulatorFormat format = simulator_format(state->attributes[i].format);
        unsigned channel = word->address.offset / 4;
        if (state->attributes[i].location != word->address.resource.binding || !format.channels ||
            channel < format.channels)
            continue;
        word->is_made_up = true;
        word->initial = channel < 3                                                      ? 0
                        : format.kind == SIMULATOR_UINT || format.kind == SIMULATOR_SINT ? 1
                                                                                         : bits_of_float(1);
    }
}

Word *world_word(Simulation *simulation, Address address, bool is_texel)
{
    World *world = simulation->world;
    address.offset &= ~UINT64_C(3);
    HashSlot *slot = hash_set_slot(simulation->arena, &world->words_by_address, world_hash(0, &address),
                                   has_address, &address);
    if (!slot->item) {
        if (world->words.count == WORD_LIMIT)
            simulator_skip(simulation, "the run touches too much memory");
        Word word = {.address = address, .index = world->words.count, .is_texel = is_texel};
        fill_missing_channel(world->state, &word);
        slot->item = arena_copy(simulation->arena, &word, 1, sizeof word);
        array_push(simulation->arena, &world->words, slot->item);
    }
    return slot->item;
}

Address world_texel_address(const SimulatorTexel *texel, unsigned channel)
{
    const uint32_t *at = texel->coordinates;
    return (Address){texel->image, texel->lod, texel->sample, {at[0], at[1], at[2]}, 4 * channel};
}

Address world_attribute_address(uint32_t vertex, uint32_t location, unsigned component)
{
    return world_address((SimulatorResource){SET_ATTRIBUTES, location, vertex}, 4 * component);
}

static Address interface_address(uint32_t set, uint32_t element, uint32_t slot, unsigned component)
{
    return world_address((SimulatorResource){set, slot, element}, 4 * component);
}

/* A mesh's first primitive has those that are not of its vertices. */
Address world_varying_address(Simulation *simulation, bool is_actual, uint32_t slot, unsigned component,
                              unsigned corner)
{
    uint32_t corners = simulation->world->corners;
    if (!corners ||
        (slot >= LOWER_LOCATION_COUNT && slot != LOWER_SLOT_DISTANCES0 && slot != LOWER_SLOT_DISTANCES1))
        return interface_address(SET_VARYINGS, corner, slot, component);
    Address of_primitive = interface_address(SET_PRIMITIVE_OUTPUTS, 0, slot, component);
    const Word *word = world_word(simulation, of_primitive, false);
    return (is_actual ? word->actual_bytes : word->expected_bytes)
               ? of_primitive
               : interface_address(SET_OUTPUTS, MIN(corner, corners - 1), slot, component);
}

Address world_output_address(const Simulation *simulation, bool is_primitive, uint32_t element, uint32_t slot,
                             unsigned component)
{
    uint32_t set = is_primitive ? SET_PRIMITIVE_OUTPUTS : SET_OUTPUTS;
    return interface_address(simulation->stage == VKREFIT_STAGE_FRAGMENT ? SET_FRAGMENT_OUTPUTS : set,
                             element, slot, component);
}

Address world_stage_address(VkrefitStage writer, bool is_patch, uint32_t element, uint32_t slot,
                            unsigned component)
{
    return interface_address(SET_BETWEEN_STAGES + writer, element, slot + is_patch * LOWER_SLOT_COUNT,
                             component);
}

/* ---- Inputs ---- */

const WorldStyle world_styles[WORLD_STYLES] = {
    {{1, 8}, {0, 12}, {0, 3}, UINT32_MAX, 4, false, 64},
    {{1, 40}, {70, 200}, {0, 3}, UINT32_MAX, 16, true, 64},
    {{0, 3}, {0, 3}, {0, 2}, 0, 0, false, 64},
    {{1, 4}, {2, 30}, {0, 2}, 0, 0, true, 64},
    {{1, 1}, {2, 1}, {0, 1}, 0x01010101, 0, false, 8},
    {{32, 1}, {64, 1}, {1, 1}, 0x03030303, 2, false, 8},
    {{2, 3}, {300, 200}, {0, 2}, 0xffff, 0, false, 8},
    {{256, 1}, {4, 4}, {0, 1}, 0, 8, false, 16},
};

/* Floats have few digits, so that much arithmetic on them is exact. */
static double make_up_float(const World *world, uint32_t random)
{
    double value = (random % 63 + 1) / 64.0;
    if (random / 64 % 4 == 0)
        value *= 4;
    uint32_t ratio = world->style->negative_ratio;
    return ratio && random / 256 % ratio == 0 ? -value : value;
}

static uint32_t make_up(const World *world, const Word *word, InputUse use)
{
    const WorldStyle *style = world->style;
    uint32_t random = world_hash(world->seed, &word->address);
    switch (use) {
    case USE_FLOAT: return bits_of_float(make_up_float(world, random));
    case USE_HALVES:
        return ir_float_to_bits(make_up_float(world, random), 16) << 16 |
               ir_float_to_bits(make_up_float(world, random >> 16), 16);
    case USE_BOUND: return style->bounds.least + random % style->bounds.count;
    case USE_INDEX: return style->indices.least + random % style->indices.count;
    case USE_ADDRESS: return random & 0xffff00;
    default:
        if (use == USE_BITS && style->bit_mask)
            return random & style->bit_mask;
        return style->numbers.least + random % style->numbers.count;
    }
}

static void settle(Word *word, uint32_t bits)
{
    if (!word->is_made_up)
        word->initial = bits;
    word->is_made_up = true;
}

Scalar world_resolve(World *world, Scalar scalar, InputUse use)
{
    if (!scalar.input)
        return scalar;
    Word *word = world->words.items[scalar.input - 1];
    settle(word, make_up(world, word, use));
    return (Scalar){.bits = word->initial};
}

static uint32_t byte_mask(unsigned bytes)
{
    uint32_t mask = 0;
    for (unsigned i = 0; i < 4; i++)
        mask |= bytes >> i & 1 ? 0xffU << 8 * i : 0;
    return mask;
}

static uint32_t overlay(uint32_t under, uint32_t over, unsigned bytes)
{
    return bytes == 15 ? over : (under & ~byte_mask(bytes)) | (over & byte_mask(bytes));
}

uint32_t world_contents(const World *world, const Word *word, uint32_t bits, unsigned bytes)
{
    return overlay(word->is_made_up ? word->initial : make_up(world, word, USE_FLOAT), bits, bytes);
}

static unsigned bytes_at(uint64_t offset, unsigned size)
{
    return ((1U << size) - 1) << offset % 4;
}

static bool is_out_of_bounds(const World *world, const Address *address, bool is_texel)
{
    return world->is_robust && !is_texel && address->resource.set < SET_BETWEEN_STAGES &&
           address->offset >= SIMULATOR_BUFFER_SIZE;
}

/* ---- The reference's memory ---- */

static Scalar load_double_word(Simulation *simulation, Address address, const IrType *type)
{
    const World *world = simulation->world;
    Word *low = world_word(simulation, address, false);
    address.offset += 4;
    Word *high = world_word(simulation, address, false);
    uint32_t random = world_hash(world->seed, &address);
    uint64_t bits = make_up(world, low, USE_NUMBER) * 16;
    if (type->kind == IR_TYPE_FLOAT)
        bits = ir_float_to_bits(make_up_float(world, random), 64);
    else if (type->kind == IR_TYPE_POINTER) /* just below a carry */
        bits = (uint64_t)(random % 4096 + 1) << 32 | 0xffffff00;
    else if (world->style->bit_mask == UINT32_MAX)
        bits |= (uint64_t)make_up(world, high, USE_BITS) << 32 | (random & ~15U);
    settle(low, bits);
    settle(high, bits >> 32);
    if (low->unknown_bytes || high->unknown_bytes ||
        (low->float_size != 64 && low->errors[0] + high->errors[0] > 0))
        return UNKNOWN_SCALAR;
    bits = (uint64_t)overlay(high->initial, high->expected, high->expected_bytes) << 32 |
           overlay(low->initial, low->expected, low->expected_bytes);
    return (Scalar){.bits = bits, .error = low->errors[0], .float_size = low->float_size == 64 ? 64 : 0};
}

Scalar world_load(Simulation *simulation, Address address, bool is_texel, const IrType *type)
{
    World *world = simulation->world;
    if (is_out_of_bounds(world, &address, is_texel))
        return (Scalar){0};
    if (type->kind == IR_TYPE_POINTER || type->bit_size == 64)
        return load_double_word(simulation, address, type);
    Word *word = world_word(simulation, address, is_texel);
    unsigned size = type->bit_size == 1 ? 4 : type->bit_size / 8, bytes = bytes_at(address.offset, size);
    if (size == 4 && !word->is_made_up && !word->expected_bytes)
        return (Scalar){.input = word->index + 1};

    settle(word, make_up(world, word, type->kind == IR_TYPE_FLOAT ? USE_HALVES : USE_BITS));
    float error = size == 4 ? MAX(word->errors[0], word->errors[1]) : word->errors[address.offset / 2 % 2];
    bool is_inexact = word->errors[0] + word->errors[1] > 0;
    if (word->unknown_bytes & bytes || (is_inexact && (word->float_size > 8 * size || size == 1)))
        return UNKNOWN_SCALAR;
    uint32_t bits = overlay(word->initial, word->expected, word->expected_bytes) >> address.offset % 4 * 8;
    return (Scalar){.bits = bits & ir_mask(8 * size),
                    .error = error,
                    .float_size = word->float_size <= 8 * size ? word->float_size : 0};
}

Scalar world_load_written(Simulation *simulation, Address address, const IrType *type)
{
    return world_word(simulation, address, false)->expected_bytes
               ? world_load(simulation, address, false, type)
               : UNKNOWN_SCALAR;
}

void world_store(Simulation *simulation, Address address, bool is_texel, unsigned size, Scalar value)
{
    if (is_out_of_bounds(simulation->world, &address, is_texel))
        return;
    Word *word = world_word(simulation, address, is_texel);
    unsigned bytes = bytes_at(address.offset, MIN(size, 4));
    bool is_unknown = scalar_is_unknown(value);
    word->expected = overlay(word->expected, (uint32_t)value.bits << address.offset % 4 * 8, bytes);
    word->expected_bytes |= bytes;
    word->unknown_bytes = is_unknown ? word->unknown_bytes | bytes : word->unknown_bytes & ~bytes;
    word->float_size = size >= 4 ? value.float_size : MAX(value.float_size, word->float_size == 16 ? 16 : 0);
    for (unsigned half = 0; half < 2; half++) {
        if (bytes >> 2 * half & 3)
            word->errors[half] = is_unknown ? 0 : value.error;
    }
    if (size == 8) {
        address.offset += 4;
        world_store(simulation, address, false, 4, is_unknown ? value : (Scalar){.bits = value.bits >> 32});
        world_word(simulation, address, false)->is_upper_half = value.float_size == 64;
    } else {
        word->is_upper_half = false;
    }
}

/* ---- The machine's memory ---- */

static uint32_t load(Simulation *simulation, Address address, bool is_texel, unsigned size)
{
    if (address.offset % size)
        simulator_fail(simulation, "a load of %u bytes at offset %#lx", size, (unsigned long)address.offset);
    if (is_out_of_bounds(simulation->world, &address, is_texel))
        return 0;
    const Word *word = world_word(simulation, address, is_texel);
    world_check_order(simulation, word, WORLD_READ);
    uint32_t bits = world_contents(simulation->world, word, word->actual,
                                   simulation->access.misses_stores ? 0 : word->actual_bytes);
    return bits >> address.offset % 4 * 8 & ir_mask(8 * size);
}

static void store(Simulation *simulation, Address address, bool is_texel, unsigned size, uint32_t bits)
{
    if (address.offset % size)
        simulator_fail(simulation, "a store of %u bytes at offset %#lx", size, (unsigned long)address.offset);
    if (is_out_of_bounds(simulation->world, &address, is_texel))
        return;
    Word *word = world_word(simulation, address, is_texel);
    world_check_order(simulation, word, WORLD_WRITE);
    word->actual = overlay(word->actual, bits << address.offset % 4 * 8, bytes_at(address.offset, size));
    word->actual_bytes |= bytes_at(address.offset, size);
}

uint32_t simulator_load(Simulation *simulation, SimulatorResource buffer, uint64_t offset, unsigned size)
{
    return load(simulation, world_address(buffer, offset), false, size);
}

void simulator_store(Simulation *simulation, SimulatorResource buffer, uint64_t offset, unsigned size,
                     uint32_t bits)
{
    store(simulation, world_address(buffer, offset), false, size, bits);
}

SimulatorNumberKind simulator_image_kind(const Simulation *simulation, SimulatorResource image)
{
    return !world_is_among(&simulation->world->integer_images, image) ? SIMULATOR_FLOAT
           : world_is_among(&simulation->world->signed_images, image) ? SIMULATOR_SINT
                                                                      : SIMULATOR_UINT;
}

bool simulator_is_multisampled(const Simulation *simulation, SimulatorResource image)
{
    return world_is_among(&simulation->world->multisampled_images, image);
}

uint32_t simulator_load_texel(Simulation *simulation, const SimulatorTexel *texel, unsigned channel)
{
    return load(simulation, world_texel_address(texel, channel), true, 4);
}

void simulator_store_texel(Simulation *simulation, const SimulatorTexel *texel, unsigned channel,
                           uint32_t bits)
{
    store(simulation, world_texel_address(texel, channel), true, 4, bits);
}

uint32_t simulator_attribute(Simulation *simulation, uint32_t vertex, uint32_t location, unsigned component)
{
    return load(simulation, world_attribute_address(vertex, location, component), false, 4);
}

uint32_t simulator_varying(Simulation *simulation, LowerSlot slot, unsigned component, unsigned corner)
{
    if (slot == LOWER_SLOT_VIEW_INDEX)
        return simulation->view;
    return load(simulation, world_varying_address(simulation, true, slot, component, corner), false, 4);
}

void simulator_output(Simulation *simulation, uint32_t invocation, LowerSlot slot, unsigned component,
                      uint32_t bits)
{
    store(simulation, world_output_address(simulation, false, invocation, slot, component), false, 4, bits);
}

uint32_t simulator_vertex_input(Simulation *simulation, uint32_t vertex, LowerSlot slot, unsigned component)
{
    return load(simulation, world_stage_address(VKREFIT_STAGE_ANY, false, vertex, slot, component), false, 4);
}

uint32_t simulator_patch_input(Simulation *simulation, uint32_t patch, LowerSlot slot, unsigned component)
{
    return load(simulation, world_stage_address(VKREFIT_STAGE_ANY, true, patch, slot, component), false, 4);
}

void simulator_primitive_output(Simulation *simulation, uint32_t primitive, LowerSlot slot,
                                unsigned component, uint32_t bits)
{
    store(simulation, world_output_address(simulation, true, primitive, slot, component), false, 4, bits);
}

bool simulator_expected_output(Simulation *simulation, bool is_primitive, uint32_t element, LowerSlot slot,
                               unsigned component, uint32_t *bits)
{
    const Word *word = world_word(
        simulation, world_output_address(simulation, is_primitive, element, slot, component), false);
    if (!word->expected_bytes || word->unknown_bytes)
        return false;
    *bits = word->expected;
    return true;
}

void simulator_count(Simulation *simulation, unsigned index, uint32_t count)
{
    store(simulation, world_count_address(index), false, 4, count);
}

void simulator_discard(Simulation *simulation, uint32_t invocation)
{
    simulation->world->actual_discards |= UINT64_C(1) << invocation % 64;
}

static uint64_t float_atomic(LowerAtomic atomic, unsigned bit_size, double old, double data)
{
    if (atomic == LOWER_ATOMIC_FADD)
        return ir_float_to_bits(old + data, bit_size);
    return ir_float_to_bits(atomic == LOWER_ATOMIC_FMIN ? fmin(old, data) : fmax(old, data), bit_size);
}

uint64_t simulator_atomic(LowerAtomic atomic, unsigned bit_size, uint64_t old, uint64_t data,
                          uint64_t comparand)
{
    bool is_less = ir_sign_extend(data, bit_size) < ir_sign_extend(old, bit_size);
    switch (atomic) {
    case LOWER_ATOMIC_ADD: return (old + data) & ir_mask(bit_size);
    case LOWER_ATOMIC_IMIN: return is_less ? data : old;
    case LOWER_ATOMIC_IMAX: return is_less ? old : data;
    case LOWER_ATOMIC_UMIN: return MIN(old, data);
    case LOWER_ATOMIC_UMAX: return MAX(old, data);
    case LOWER_ATOMIC_AND: return old & data;
    case LOWER_ATOMIC_OR: return old | data;
    case LOWER_ATOMIC_XOR: return old ^ data;
    case LOWER_ATOMIC_FMIN:
    case LOWER_ATOMIC_FMAX:
    case LOWER_ATOMIC_FADD:
        return float_atomic(atomic, bit_size, ir_float_from_bits(old, bit_size),
                            ir_float_from_bits(data, bit_size));
    case LOWER_ATOMIC_EXCHANGE: return data;
    default: return old == comparand ? data : old;
    }
}

/* ---- System values ---- */

static uint32_t workgroup_id(const World *world, unsigned axis)
{
    return world->style->is_displaced ? (const uint32_t[]){1, 2, world->seed / 2 % 2}[axis] : 0;
}

/* Linear across a quad, and different for each quad and each kind. */
static float barycentric(uint32_t invocation, LowerSystemValue kind, unsigned component)
{
    uint32_t start = mix(mix(kind, component), invocation / 4) % 24;
    uint32_t x = invocation % 2, y = invocation / 2 % 2;
    return (float)(start + (component ? x + 3 * y : 2 * x + y)) / 64;
}

static float fragment_coordinate(uint32_t invocation, unsigned component)
{
    uint32_t quad = invocation / 4;
    uint32_t x = 6 + quad % 4 * 2 + invocation % 2, y = 10 + quad / 4 * 2 + invocation / 2 % 2;
    return (const float[]){x + 0.5F, y + 0.5F, (x + y) / 64.0F, quad % 2 ? 0.5F : 2}[component];
}

uint32_t simulator_system_value(const Simulation *simulation, uint32_t invocation, LowerSystemValue value,
                                unsigned component)
{
    const uint32_t *size = simulation->workgroup_size;
    bool is_displaced = simulation->world->style->is_displaced;
    switch (value) {
    case LOWER_VERTEX_INDEX: return (is_displaced ? BASE_VERTEX : 0) + invocation;
    case LOWER_INSTANCE_INDEX: return BASE_INSTANCE + is_displaced;
    case LOWER_BASE_VERTEX: return is_displaced ? BASE_VERTEX : 0;
    case LOWER_BASE_INSTANCE: return BASE_INSTANCE;
    case LOWER_DRAW_INDEX: return 2;
    case LOWER_HEAP_ADDRESS: return component % 2 ? 0x7700 + component : 0xffffff00;
    case LOWER_LAST_VERTEX: return 2 - simulation->world->seed % 3;
    case LOWER_FIRST_CORNER: return invocation / 4 % 3;
    case LOWER_FRAG_COORD: return bits_of_float(fragment_coordinate(invocation, component));
    case LOWER_FRONT_FACING: return (invocation / 4 + is_displaced) % 2;
    case LOWER_FULLY_COVERED: return invocation % 3 != 0;
    case LOWER_SAMPLE_ID: return 1;
    case LOWER_SAMPLE_MASK_IN: return simulation->helpers >> invocation % 64 & 1 ? 0 : 2;
    case LOWER_VIEW_INDEX: return simulation->view;
    case LOWER_SHADING_RATE: return invocation / 4 % 2 | invocation / 8 % 2 << 2;
    case LOWER_LOCAL_ID:
        return (const uint32_t[]){invocation % size[0], invocation / size[0] % size[1],
                                  invocation / size[0] / size[1]}[component];
    case LOWER_WORKGROUP_ID: return workgroup_id(simulation->world, component);
    case LOWER_WORKGROUP_COUNT: return workgroup_id(simulation->world, component) + 1 + is_displaced;
    case LOWER_SUBGROUP_ID: return invocation / simulation->subgroup_size;
    case LOWER_SUBGROUP_SIZE: return simulation->subgroup_size;
    case LOWER_SUBGROUP_LANE: return invocation % simulation->subgroup_size;
    default: return bits_of_float(barycentric(invocation, value, component));
    }
}

bool simulator_runs_backwards(const Simulation *simulation)
{
    return simulation->stage == VKREFIT_STAGE_COMPUTE && simulation->world->seed % 2;
}

uint32_t simulator_tess_coordinate(uint32_t point, unsigned component)
{
    static const float eighths[SIMULATOR_TESS_POINTS][2] = {{1, 2}, {5, 1}, {2, 3}, {8, 0}, {0, 4}, {3, 4}};
    return bits_of_float(eighths[point % SIMULATOR_TESS_POINTS][component] / 8);
}

uint32_t simulator_primitive_id(uint32_t primitive)
{
    return FIRST_PRIMITIVE + primitive;
}

uint32_t simulator_sample_position(uint32_t sample, unsigned component)
{
    return bits_of_float((float)((sample % 16 * (component ? 7 : 5) + 3) % 16) / 16);
}

/* ---- Textures ---- */

double world_texture(const World *world, const SimulatorSample *sample, unsigned channel)
{
    uint32_t hash = hash_resource(hash_resource(world->seed, sample->image), sample->sampler);
    hash = mix(mix(hash, sample->layer),
               channel + 4 * (sample->is_gather + 2 * sample->is_lod_query + 4 * sample->component));
    for (unsigned i = 0; i < 3; i++)
        hash = mix(hash, (uint32_t)sample->offset[i]);

    const float *at = sample->coordinates;
    unsigned major = fabsf(at[2]) >= fmaxf(fabsf(at[0]), fabsf(at[1])) ? 2 : fabsf(at[1]) >= fabsf(at[0]);
    bool is_cube = sample->dimension == LOWER_CUBE;
    double scale = is_cube ? 1.0 / fabsf(at[major]) : 1, footprint = 0;
    double angle = hash % 1024 / 128.0 + 0.3 * sample->compare + 0.2 * sample->bias + 0.45 * sample->lod +
                   0.15 * fmin(sample->min_lod, simulator_image_size(sample->image, 0).levels - 1.0);
    for (unsigned i = 0; i < 3; i++) {
        /* Vulkan's "Cube Map Derivative Transformation". */
        double share = is_cube ? (double)at[i] / at[major] : 0;
        angle += (1.3 - 0.35 * i) * at[i] * scale;
        footprint += (8 + 1.5 * i) * (sample->ddx[i] - share * sample->ddx[major]) * scale -
                     (4 + 2.5 * i) * (sample->ddy[i] - share * sample->ddy[major]) * scale;
    }
    return 0.5 + 0.45 * sin(angle) + (isfinite(footprint) ? WORLD_GRADIENT_REACH / 2 * sin(footprint) : 0);
}

void simulator_differentiate(const Simulation *simulation, SimulatorSample *sample, float quad[3][3])
{
    for (unsigned i = 0;
         simulation->stage == VKREFIT_STAGE_FRAGMENT && sample->dimension != LOWER_CUBE && i < 3; i++) {
        sample->ddx[i] = quad[1][i] - quad[0][i];
        sample->ddy[i] = quad[2][i] - quad[0][i];
    }
}

uint32_t simulator_sample(Simulation *simulation, const SimulatorSample *sample, unsigned channel)
{
    const World *world = simulation->world;
    double texel = world_texture(world, sample, channel);
    if (!sample->is_lod_query && world_is_among(&world->integer_images, sample->image))
        return isnan(texel) ? 0 : (uint32_t)(texel * WORLD_INTEGER_TEXTURE_SCALE);
    return bits_of_float(texel);
}

SimulatorImageSize simulator_image_size(SimulatorResource image, uint32_t lod)
{
    uint32_t hash = hash_resource(0, image);
    SimulatorImageSize size = {{64 + hash % 4 * 16, 32 + hash / 4 % 4 * 8, 8}, 3 + hash / 16 % 2, 5, 4};
    for (unsigned i = 0; i < 3; i++)
        size.extent[i] = MAX(size.extent[i] >> MIN(lod, 31), 1);
    return size;
}
