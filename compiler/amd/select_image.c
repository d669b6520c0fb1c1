/* Selects sampling, and the loads, stores, atomics and queries of images and texel buffers. */
#include "amd/select.h"

#include <string.h>

enum { MAX_RESULT_WORDS = 5 }; /* four channels and the residency code */

enum { SAMPLES_IN_ORDER = 0x76543210 }; /* in an image without FMASK */

enum { COMPRESSES_WRITES = 6 * 32 + 20 }; /* a bit of an image's descriptor */

typedef struct {
    AmdSelector *selector;
    const IrValue *value;
    LowerImage image;
    MachineOperand operands[AMD_DATA_OPERAND + AMD_MAX_ADDRESSES + 1];
    MachineOperand addresses[AMD_MAX_ADDRESSES];
    unsigned address_count;
    unsigned mask;            /* of the channels read or written */
    bool has_halves;          /* which are then two to a word */
    const IrValue *residency; /* the value that takes the residency code, or NULL */
} ImageAccess;

static void add_address(ImageAccess *access, MachineOperand address)
{
    access->addresses[access->address_count++] = address;
}

/* Those that the instruction cannot name follow the last that it can. Returns how many operands they take. */
static unsigned place_addresses(ImageAccess *access)
{
    unsigned named = MIN(access->address_count, access->selector->program->chip->generation->named_addresses);
    for (unsigned i = 0; i < named; i++)
        access->operands[i ? AMD_DATA_OPERAND + i : 0] =
            amd_collect(access->selector, AMD_VECTOR_FILE, access->addresses + i,
                        i + 1 < named ? 1 : access->address_count - i);
    return named;
}

static void add_addresses(ImageAccess *access, IrValue *const *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (values[i])
            add_address(access, amd_get(access->selector, values[i]));
    }
}

static bool is_zero(const IrValue *value)
{
    return !value || (value->op == IR_CONSTANT && value->bits == 0);
}

static AmdDimension dimension_of(const LowerImage *image)
{
    if (image->is_multisampled)
        return image->is_array ? AMD_DIM_2D_MSAA_ARRAY : AMD_DIM_2D_MSAA;
    switch (image->dimension) {
    case LOWER_1D: return image->is_array && image->id != LOWER_QUERY_LOD ? AMD_DIM_1D_ARRAY : AMD_DIM_1D;
    case LOWER_2D: return image->is_array && image->id != LOWER_QUERY_LOD ? AMD_DIM_2D_ARRAY : AMD_DIM_2D;
    case LOWER_3D: return AMD_DIM_3D;
    default: return AMD_DIM_CUBE;
    }
}

typedef enum { IMPLICIT, BIASED, GRADIENTS, EXPLICIT, LEVEL_ZERO, LEVEL_MODES } LevelMode;

/* By whether there is a reference to compare with, and whether there is an offset. */
typedef uint16_t Variants[2][2];

#define VARIANTS(name, level)                                                                                \
    {                                                                                                        \
        {AMD_IMAGE_##name##level, AMD_IMAGE_##name##level##_O},                                              \
        {                                                                                                    \
            AMD_IMAGE_##name##_C##level, AMD_IMAGE_##name##_C##level##_O                                     \
        }                                                                                                    \
    }

static const struct {
    Variants sample, clamped_sample, gather;
} sampling_opcodes[LEVEL_MODES] = {
    [IMPLICIT] = {.sample = VARIANTS(SAMPLE, ), .clamped_sample = VARIANTS(SAMPLE, _CL)},
    [BIASED] = {.sample = VARIANTS(SAMPLE, _B), .clamped_sample = VARIANTS(SAMPLE, _B_CL)},
    [GRADIENTS] = {.sample = VARIANTS(SAMPLE, _D), .clamped_sample = VARIANTS(SAMPLE, _D_CL)},
    [EXPLICIT] = {.sample = VARIANTS(SAMPLE, _L), .gather = VARIANTS(GATHER4, _L)},
    [LEVEL_ZERO] = {.sample = VARIANTS(SAMPLE, _LZ), .gather = VARIANTS(GATHER4, _LZ)},
};

static LevelMode level_mode(const LowerImage *image)
{
    if (image->lod || image->id == LOWER_GATHER)
        return is_zero(image->lod) ? LEVEL_ZERO : EXPLICIT;
    return image->ddx[0] ? GRADIENTS : is_zero(image->bias) ? IMPLICIT : BIASED;
}

static AmdOpcode sampling_opcode(const LowerImage *image)
{
    LevelMode mode = level_mode(image);
    bool compares = image->compare, has_offset = !is_zero(image->offset[0]);
    if (image->id == LOWER_QUERY_LOD)
        return AMD_IMAGE_GET_LOD;
    if (image->id == LOWER_GATHER)
        return sampling_opcodes[mode].gather[compares][has_offset];
    if (image->min_lod && !image->lod)
        return sampling_opcodes[mode].clamped_sample[compares][has_offset];
    return sampling_opcodes[mode].sample[compares][has_offset];
}

static MachineOperand without_bit(AmdSelector *selector, MachineOperand descriptor, unsigned position)
{
    MachineOperand words[AMD_IMAGE_DESCRIPTOR_SIZE / 4], *word = &words[position / 32];
    for (unsigned i = 0; i < descriptor.size; i++)
        words[i] = amd_word(descriptor, i);
    *word = amd_compute(&selector->builder, AMD_S_AND_B32, *word, amd_constant(~(1U << position % 32)));
    return amd_collect(selector, AMD_SCALAR_FILE, words, descriptor.size);
}

static AmdOpcode prepare_sample(ImageAccess *access)
{
    const LowerImage *image = &access->image;
    AmdOpcode opcode = sampling_opcode(image);
    add_addresses(access, image->offset, amd_has(opcode, AMD_WITH_OFFSET));
    add_addresses(access, &image->bias, amd_has(opcode, AMD_WITH_BIAS));
    add_addresses(access, &image->compare, 1);
    add_addresses(access, image->ddx, 3);
    add_addresses(access, image->ddy, 3);
    add_addresses(access, image->coordinates, 3);
    add_addresses(access, &image->layer, image->id != LOWER_QUERY_LOD || image->dimension == LOWER_CUBE);
    add_addresses(access, &image->lod, amd_has(opcode, AMD_WITH_LEVEL));
    add_addresses(access, &image->min_lod, amd_has(opcode, AMD_WITH_CLAMP));
    access->operands[2] = amd_get(access->selector, image->sampler);
    if (image->id == LOWER_GATHER) /* which must choose its texels as a linear filter does */
        access->operands[2] = without_bit(access->selector, access->operands[2], AMD_SAMPLER_TRUNCATES);
    return opcode;
}

static void prepare_data(ImageAccess *access)
{
    MachineOperand words[4];
    unsigned count = 0;
    for (; count < 4 && access->image.data[count]; count++)
        words[count] = amd_get(access->selector, access->image.data[count]);
    if (!count)
        return;
    access->mask = (1U << count) - 1;
    access->has_halves = access->image.data[0]->type->bit_size == 16;
    for (unsigned i = 0; access->has_halves && i < count; i += 2)
        words[i / 2] = i + 1 == count ? words[i]
                                      : amd_compute(&access->selector->builder, AMD_V_PERM_B32, words[i + 1],
                                                    words[i], amd_constant(AMD_LOW_HALVES));
    access->operands[AMD_DATA_OPERAND] =
        amd_collect(access->selector, AMD_VECTOR_FILE, words, divide_up(count, 1 + access->has_halves));
}

static AmdOpcode prepare_buffer_texel(ImageAccess *access)
{
    static const uint16_t loads[] = {AMD_BUFFER_LOAD_FORMAT_X, AMD_BUFFER_LOAD_FORMAT_XY,
                                     AMD_BUFFER_LOAD_FORMAT_XYZ, AMD_BUFFER_LOAD_FORMAT_XYZW};
    static const uint16_t stores[] = {AMD_BUFFER_STORE_FORMAT_X, AMD_BUFFER_STORE_FORMAT_XY,
                                      AMD_BUFFER_STORE_FORMAT_XYZ, AMD_BUFFER_STORE_FORMAT_XYZW};
    unsigned last = 31 - __builtin_clz(access->mask);
    access->mask = (2U << last) - 1;
    access->operands[2] = amd_constant(0);
    if (access->image.id == LOWER_IMAGE_ATOMIC)
        return amd_atomic_opcode(AMD_MUBUF, access->image.atomic, 4 * access->value->type->lanes);
    return access->image.id == LOWER_IMAGE_STORE ? stores[last] : loads[last];
}

static AmdOpcode prepare_texel(ImageAccess *access)
{
    const LowerImage *image = &access->image;
    bool has_level = !is_zero(image->lod) && !image->is_multisampled;
    add_addresses(access, image->coordinates, 3);
    add_addresses(access, &image->layer, 1);
    add_addresses(access, &image->sample, 1);
    add_addresses(access, &image->lod, has_level);
    prepare_data(access);
    if (image->dimension == LOWER_BUFFER)
        return prepare_buffer_texel(access);
    if (image->id == LOWER_IMAGE_ATOMIC)
        return amd_atomic_opcode(AMD_MIMG, image->atomic, 4 * access->value->type->lanes);
    if (image->id == LOWER_IMAGE_STORE)
        return has_level ? AMD_IMAGE_STORE_MIP : AMD_IMAGE_STORE;
    if (image->id == LOWER_IMAGE_LOAD &&
        access->selector->program->chip->hazards & AMD_HAZARD_COMPRESSED_LOAD)
        access->operands[1] = without_bit(access->selector, access->operands[1], COMPRESSES_WRITES);
    return has_level ? AMD_IMAGE_LOAD_MIP : AMD_IMAGE_LOAD;
}

/* The chip may leave the registers of a texel that is not resident as they were, so they start as zeros. */
static void prepare_residency(ImageAccess *access, AmdAccess *machine)
{
    MachineOperand zeros[MAX_RESULT_WORDS];
    machine->size++;
    for (unsigned i = 0; i < machine->size; i++)
        zeros[i] = amd_constant(0);
    access->operands[AMD_DATA_OPERAND] = amd_collect(access->selector, AMD_VECTOR_FILE, zeros, machine->size);
}

/* Fills `channels` at the bits of access->mask. */
static void emit_image(ImageAccess *access, AmdOpcode opcode, MachineOperand *channels)
{
    const LowerImage *image = &access->image;
    bool may_change =
        image->id == LOWER_IMAGE_LOAD || image->id == LOWER_IMAGE_STORE || image->id == LOWER_IMAGE_ATOMIC;
    AmdAccess machine = {opcode,
                         access->operands,
                         AMD_DATA_OPERAND + place_addresses(access),
                         divide_up(__builtin_popcount(access->mask), 1 + access->has_halves),
                         AMD_ORDER_MEMORY,
                         may_change ? image->flags : LOWER_ACCESS_READ_ONLY,
                         access->residency};
    if (access->residency)
        prepare_residency(access, &machine);
    MachineInstruction *instruction = amd_emit_access(access->selector, access->value, &machine);
    AmdFields *fields = amd_fields(instruction);
    if (image->dimension == LOWER_BUFFER) {
        fields->memory.has_index = true;
    } else {
        fields->memory.dimension = dimension_of(image);
        fields->memory.mask =
            image->id == LOWER_GATHER ? 1U << (image->compare ? 0 : image->component) : access->mask;
        fields->memory.unnormalized = !image->sampler;
        fields->memory.has_halves = access->has_halves;
    }
    if (image->sampler)
        instruction->flags |= MACHINE_CONVERGENT;
    if (!instruction->definition_count)
        return;
    MachineOperand words[MAX_RESULT_WORDS];
    amd_split(access->selector, amd_result(instruction), words);
    if (access->residency) {
        fields->memory.residency = true;
        instruction->definitions[0].tie = AMD_DATA_OPERAND + 1;
        amd_set(access->selector, access->residency, words[machine.size - 1]);
    }
    for (unsigned i = 0, next = 0; i < 4; i++) {
        if (!(access->mask >> i & 1))
            continue;
        channels[i] = words[next >> access->has_halves];
        if (next++ % 2 && access->has_halves)
            channels[i] =
                amd_compute(&access->selector->builder, AMD_V_LSHRREV_B32, amd_constant(16), channels[i]);
    }
}

static MachineOperand descriptor_field(const ImageAccess *access, unsigned position, unsigned size)
{
    return amd_bit_field(access->selector, amd_word(access->operands[1], position / 32), position % 32, size,
                         false);
}

/* A null descriptor has no format. */
static MachineOperand unless_null(const ImageAccess *access, MachineOperand word, uint32_t otherwise)
{
    AmdSelector *selector = access->selector;
    AmdTest is_null = {AMD_S_CMP_EQ_U32, amd_word(access->operands[1], 1), amd_constant(0), false};
    if (!amd_is_vector(word))
        return amd_choose(selector, is_null, amd_constant(otherwise), word);
    return amd_compute(
        &selector->builder, AMD_V_CNDMASK_B32, amd_constant(otherwise), word,
        amd_choose(selector, is_null, amd_no_lanes(selector->program), amd_all_lanes(selector->program)));
}

/* As in RADV, since image_get_resinfo takes as long as a load. The fields hold one less than the size. */
static void read_size(const ImageAccess *access, MachineOperand *channels)
{
    enum { WIDTH_LOW = 62, WIDTH_HIGH = 64, HEIGHT = 78, DEPTH = 128, FIRST_LAYER = 144 };
    AmdSelector *selector = access->selector;
    const LowerImage *image = &access->image;
    const AmdImageLayout *layout = &selector->program->chip->generation->image;
    unsigned axes = image->dimension == LOWER_CUBE ? 2 : lower_coordinate_count(image->dimension);
    MachineOperand level = descriptor_field(access, layout->first_level, layout->level_bits),
                   one = amd_constant(1);
    if (!is_zero(image->lod))
        level = amd_integer(selector, AMD_V_ADD_NC_U32, level, amd_get(selector, image->lod));
    for (unsigned i = 0; i < axes + image->is_array; i++) {
        MachineOperand size =
            amd_add_constant(selector,
                             i == 0               ? descriptor_field(access, WIDTH_LOW, 2)
                             : i == 1 && axes > 1 ? descriptor_field(access, HEIGHT, 16)
                                                  : descriptor_field(access, DEPTH, layout->depth_bits),
                             1);
        if (i == 0)
            size = amd_compute(&selector->builder, AMD_S_LSHL2_ADD_U32,
                               descriptor_field(access, WIDTH_HIGH, 14), size);
        if (i == axes)
            size = amd_integer(selector, AMD_V_SUB_NC_U32, size,
                               descriptor_field(access, FIRST_LAYER, layout->depth_bits));
        else if (!image->is_multisampled)
            size = amd_integer(selector, AMD_V_MAX_U32, one,
                               amd_integer(selector, AMD_V_LSHRREV_B32, level, size));
        channels[i] = unless_null(access, size, 0);
    }
}

/* image_get_resinfo gives width, height or layers, depth or layers, and levels. */
static void select_query(ImageAccess *access, MachineOperand *channels)
{
    enum { LEVELS_CHANNEL = 3 };
    AmdSelector *selector = access->selector;
    const LowerImage *image = &access->image;
    if (image->dimension == LOWER_BUFFER) {
        channels[0] = amd_buffer_records(selector, image->image);
        return;
    }
    if (image->id == LOWER_IMAGE_SAMPLES) { /* the last level of such an image is their logarithm */
        const AmdImageLayout *layout = &selector->program->chip->generation->image;
        MachineOperand shift = descriptor_field(access, layout->last_level, layout->level_bits);
        channels[0] = amd_compute(&selector->builder, AMD_S_LSHL_B32, amd_constant(1), shift);
        return;
    }
    if (image->id == LOWER_IMAGE_SIZE && !(image->dimension == LOWER_CUBE && image->is_array)) {
        read_size(access, channels);
        return;
    }
    if (image->id == LOWER_IMAGE_LEVELS)
        access->mask = 1 << LEVELS_CHANNEL;
    add_address(access, image->lod ? amd_get(selector, image->lod) : amd_constant(0));
    emit_image(access, AMD_IMAGE_GET_RESINFO, channels);
    if (image->id == LOWER_IMAGE_LEVELS)
        channels[0] = channels[LEVELS_CHANNEL];
    else if (image->dimension == LOWER_CUBE && access->mask & 4) /* faces to cubes */
        channels[2] =
            amd_compute(&selector->builder, AMD_V_MUL_HI_U32, channels[2], amd_constant(UINT32_MAX / 6 + 1));
}

static bool is_residency_of(const IrValue *value, const LowerImage *texel)
{
    if (lower_id(value) != texel->id)
        return false;
    LowerImage image = lower_image(value);
    return image.flags == (texel->flags | LOWER_ACCESS_RESIDENCY) && image.dimension == texel->dimension &&
           image.is_array == texel->is_array && image.is_multisampled == texel->is_multisampled &&
           !memcmp(image.operands, texel->operands, sizeof image.operands);
}

/* One instruction gives both a texel and its residency code, unless a pass has moved them apart. */
static const IrValue *find_residency(const IrValue *value, const LowerImage *image)
{
    enum { MAX_DISTANCE = 16 };
    for (unsigned i = 0; value && i < MAX_DISTANCE; i++, value = value->next) {
        if (is_residency_of(value, image))
            return value;
    }
    return NULL;
}

void amd_select_image(AmdSelector *selector, const IrValue *value)
{
    ImageAccess access = {.selector = selector, .value = value, .image = lower_image(value)};
    MachineOperand channels[4] = {0};
    access.residency = find_residency(value, &access.image);
    if (access.residency == value && amd_get(selector, value).value)
        return; /* came with its texel */
    access.operands[1] = amd_get(selector, access.image.image);
    access.has_halves =
        value->type->bit_size == 16 && !access.residency && access.image.dimension != LOWER_BUFFER;
    access.mask = access.image.id == LOWER_GATHER ? 0xf : amd_loaded_lanes(value);
    if (access.image.id == LOWER_IMAGE_SIZE || access.image.id == LOWER_IMAGE_LEVELS ||
        access.image.id == LOWER_IMAGE_SAMPLES)
        select_query(&access, channels);
    else
        emit_image(&access, access.image.sampler ? prepare_sample(&access) : prepare_texel(&access),
                   channels);
    if (lower_descriptor(access.image.image).kind == LOWER_SAMPLE_MAP)
        channels[0] = unless_null(&access, channels[0], SAMPLES_IN_ORDER);

    for (unsigned i = 0; i < value->type->lanes && access.residency != value; i++) {
        bool narrows = value->type->bit_size == 16 && !access.has_halves && channels[i].value;
        amd_lanes_of(selector, value)[i] =
            narrows ? amd_compute(&selector->builder, AMD_V_CVT_F16_F32, channels[i]) : channels[i];
    }
}
