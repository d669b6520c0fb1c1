/* Image instructions, on the world's texels and texture. */
#include "simulator/reference.h"
#include "spirv/spirv.h"

#include <string.h>

typedef struct {
    Place place;
    SpvDim dimension;
    SpvImageFormat format;
    unsigned coordinate_count;
    bool is_array, gathers_comparisons;
    /* The index of each image operand, by its bit; 0 if it is absent. */
    uint32_t operands[SpvImageOperandsMinLodShift + 1];
    double error;          /* of all float arguments together */
    double gradient_error; /* what they add to the texture's */
} Image;

static bool is_sparse(const Reference *reference)
{
    return reference->instruction->type->kind == IR_TYPE_STRUCT;
}

static const IrType *texel_type(const Reference *reference)
{
    const IrType *type = reference->instruction->type;
    return is_sparse(reference) ? ir_member_type(type, 1) : type;
}

/* Sets the residency code, if there is one, and returns where the texel goes. */
static Scalar *begin_result(Reference *reference, const Image *image)
{
    Scalar *result = reference_result(reference);
    if (is_sparse(reference))
        *result++ = image->place.is_lost ? UNKNOWN_SCALAR
                                         : (Scalar){.bits = simulator_residency(image->place.resource)};
    return result;
}

static void note_among(Reference *reference, Resources *images, SimulatorResource image)
{
    if (!world_is_among(images, image))
        array_push(reference->arena, images, image);
}

static void note_kind(Reference *reference, SimulatorResource image, const IrType *texel)
{
    if (texel->scalar_kind != IR_TYPE_FLOAT)
        note_among(reference, &reference->world->integer_images, image);
    if (texel->scalar_kind != IR_TYPE_FLOAT && texel->is_signed)
        note_among(reference, &reference->world->signed_images, image);
}

static Image find_image(Reference *reference, uint32_t first_optional)
{
    const IrValue *instruction = reference->instruction;
    const IrValue *first = ir_operand(instruction, 0);
    bool is_untyped = first->op == IR_NAMED_TYPE;
    Image image = {.place = is_untyped
                                ? reference_handle(reference, ir_operand(instruction, 1), first->named_type)
                                : reference_place(reference, first)};
    const IrType *type = image.place.type->spirv->opcode == SpvOpTypeSampledImage ? image.place.type->element
                                                                                  : image.place.type;
    image.dimension = type->spirv->literals[0];
    image.is_array = type->spirv->literals[2];
    image.format = type->spirv->literals[5];
    image.coordinate_count = image.dimension == SpvDim1D || image.dimension == SpvDimBuffer ? 1
                             : image.dimension == SpvDim3D || image.dimension == SpvDimCube ? 3
                                                                                            : 2;
    uint32_t mask = instruction->spirv->literal_count ? instruction->spirv->literals[0] : 0;
    for (unsigned bit = 0; bit < ARRAY_SIZE(image.operands); bit++) {
        if (mask >> bit & 1) {
            image.operands[bit] = first_optional;
            first_optional += bit == SpvImageOperandsGradShift ? 2 : 1;
        }
    }
    if (type->spirv->literals[3])
        note_among(reference, &reference->world->multisampled_images, image.place.resource);
    reference->world->is_beyond_lavapipe = true;
    return image;
}

static uint32_t take_integer(Reference *reference, Image *image, uint32_t operand, unsigned member)
{
    int64_t value = 0;
    if (operand && member < ir_operand(reference->instruction, operand)->type->scalar_count)
        image->place.is_lost |= !reference_integer(reference, operand, member, USE_NUMBER, &value);
    return value;
}

static uint32_t take_offset(Reference *reference, Image *image, unsigned axis)
{
    return take_integer(reference, image, image->operands[SpvImageOperandsConstOffsetShift], axis) +
           take_integer(reference, image, image->operands[SpvImageOperandsOffsetShift], axis);
}

/* Turns the image's place into that of the texel's first channel. */
static void find_texel(Reference *reference, Image *image, uint32_t coordinates)
{
    SimulatorTexel *texel = &image->place.texel;
    *texel = (SimulatorTexel){.image = image->place.resource};
    for (unsigned i = 0; i < MIN(image->coordinate_count + image->is_array, 3); i++) {
        texel->coordinates[i] =
            take_integer(reference, image, coordinates, i) + take_offset(reference, image, i);
        if (image->dimension == SpvDimSubpassData) {
            Number center = {
                {.bits = simulator_system_value(reference->simulation, reference->lane, LOWER_FRAG_COORD, i)},
                32};
            texel->coordinates[i] += (uint32_t)number_value(center);
        }
    }
    texel->lod = take_integer(reference, image, image->operands[SpvImageOperandsLodShift], 0);
    texel->sample = take_integer(reference, image, image->operands[SpvImageOperandsSampleShift], 0);
    image->place.is_lost |= (uint32_t)texel->sample >= 8; /* no image has so many */
    image->place.is_texel = true;
}

/* Such a format has one channel, in the words of the first two. */
static void access_wide_texel(Reference *reference, Image *image, bool writes)
{
    image->place.type = ir_int_type(reference->shader, 64);
    if (writes) {
        reference_store(reference, &image->place, reference_operand(reference, 2));
        return;
    }
    Scalar *result = begin_result(reference, image);
    reference_load(reference, &image->place, result);
    for (unsigned i = 1; i < texel_type(reference)->lanes; i++)
        result[i] = (Scalar){.bits = i == 3};
}

/* A format's name has a letter for each, as in "Rgb10A2". */
static unsigned stored_channels(SpvImageFormat format)
{
    const char *name = spirv_enumerant_name("ImageFormat", format);
    return format == SpvImageFormatUnknown || strpbrk(name, "aA") ? 4
           : strpbrk(name, "bB")                                  ? 3
           : strpbrk(name, "gG")                                  ? 2
                                                                  : 1;
}

static void access_texel(Reference *reference, bool writes)
{
    Image image = find_image(reference, writes ? 3 : 2);
    const IrType *type = writes ? reference->instruction->spirv->operand_types[2] : texel_type(reference);
    bool is_float = type->scalar_kind == IR_TYPE_FLOAT;
    find_texel(reference, &image, 1);
    if (type->bit_size == 64) {
        access_wide_texel(reference, &image, writes);
        return;
    }
    note_kind(reference, image.place.resource, type);
    image.place.type = ir_vector_type(reference->shader, type->scalar_kind, 32, 1);
    unsigned count = writes ? MIN(type->lanes, stored_channels(image.format)) : type->lanes;
    for (unsigned i = 0; i < count; i++, image.place.offset += 4) {
        Number channel = writes ? number_operand(reference, 2, i) : (Number){.size = 32};
        if (!writes)
            reference_load(reference, &image.place, &channel.scalar);
        if (type->bit_size != 32)
            channel = convert(reference,
                              is_float          ? IR_F2F
                              : type->is_signed ? IR_I2I
                                                : IR_U2U,
                              writes ? 32 : type->bit_size, channel);
        if (writes)
            reference_store(reference, &image.place, &channel.scalar);
        else
            begin_result(reference, &image)[i] = channel.scalar;
    }
}

static float take_number(Reference *reference, Image *image, Number number)
{
    number = number_as_float(reference, number);
    image->error += number.scalar.error;
    return number_value(number);
}

static float take_float(Reference *reference, Image *image, uint32_t operand, unsigned member)
{
    return operand ? take_number(reference, image, number_operand(reference, operand, member)) : 0;
}

static float take_projected(Reference *reference, Image *image, uint32_t operand, unsigned member,
                            bool projects)
{
    Number number = number_operand(reference, operand, member);
    return take_number(
        reference, image,
        projects ? compute(reference, IR_FDIV, number, number_operand(reference, 1, image->coordinate_count))
                 : number);
}

static void take_layer(Reference *reference, Image *image, SimulatorSample *sample)
{
    Number layer = number_as_float(reference, number_operand(reference, 1, image->coordinate_count));
    double value = number_value(layer);
    image->place.is_lost |=
        !(fabs(value - floor(value) - 0.5) > 2 * layer.scalar.error + 1e-4 && value < 2048);
    sample->layer = image->place.is_lost ? 0 : (int32_t)fmax(round(value), 0);
}

static bool has_whole_quad(const Reference *reference)
{
    unsigned count = 0;
    for (uint32_t i = 0; i < reference->lanes.count; i++)
        count += reference->lanes.items[i] / 4 == reference->lane / 4 &&
                 !reference->is_doubtful[reference->lanes.items[i]];
    return count == 4;
}

/* Both vendors take one pair of gradients for a quad. */
static void take_implicit_gradients(Reference *reference, Image *image, SimulatorSample *sample,
                                    bool projects)
{
    uint32_t own = reference->lane;
    float quad[3][3] = {0};
    Image neighbours = *image;
    neighbours.error = has_whole_quad(reference) ? 0 : INFINITY;
    for (unsigned i = 0; i < 3 && neighbours.error < INFINITY; i++) {
        reference->lane = own / 4 * 4 + i;
        for (unsigned axis = 0; axis < image->coordinate_count; axis++)
            quad[i][axis] = take_projected(reference, &neighbours, 1, axis, projects);
    }
    reference->lane = own;
    simulator_differentiate(reference->simulation, sample, quad);
    image->gradient_error = fmin(WORLD_GRADIENT_REACH, neighbours.error * WORLD_TEXTURE_SLOPE);
}

/* On an edge they may be those of either face. */
static double cube_gradient_error(const Image *image, const SimulatorSample *sample, double largest)
{
    double size = 0;
    unsigned faces = 0;
    for (unsigned i = 0; i < 3; i++) {
        size += (fabsf(sample->ddx[i]) + fabsf(sample->ddy[i])) / largest;
        faces += fabsf(sample->coordinates[i]) >= largest * (1 - image->error);
    }
    return fmin(WORLD_GRADIENT_REACH, faces > 1 ? 1 : image->error * (size + 1 / largest));
}

static SimulatorSample describe_sample(Reference *reference, Image *image, bool compares, bool projects)
{
    static const LowerDimension dimensions[] = {LOWER_1D, LOWER_2D, LOWER_3D, LOWER_CUBE};
    SimulatorSample sample = {.image = image->place.resource,
                              .sampler = image->place.sampler,
                              .dimension = dimensions[image->dimension % 4]};
    sample.is_lod_query = reference->instruction->spirv->opcode == SpvOpImageQueryLod;
    double largest = 0;
    for (unsigned i = 0; i < image->coordinate_count; i++) {
        sample.coordinates[i] = take_projected(reference, image, 1, i, projects);
        sample.offset[i] = take_offset(reference, image, i);
        image->place.is_lost |= sample.offset[i] < -32 || sample.offset[i] > 31;
        largest = fmax(largest, fabsf(sample.coordinates[i]));
    }
    if (image->dimension == SpvDimCube)
        image->error = largest > 4 * image->error ? 4 * image->error / largest + 0x1p-18 : INFINITY;
    if (image->is_array && !sample.is_lod_query)
        take_layer(reference, image, &sample);

    uint32_t gradient = image->operands[SpvImageOperandsGradShift];
    for (unsigned i = 0; gradient && i < image->coordinate_count; i++) {
        sample.ddx[i] = take_float(reference, image, gradient, i);
        sample.ddy[i] = take_float(reference, image, gradient + 1, i);
    }
    if (gradient && image->dimension == SpvDimCube)
        image->gradient_error = cube_gradient_error(image, &sample, largest);
    sample.compare = compares ? take_projected(reference, image, 2, 0, projects) : 0;
    sample.bias = take_float(reference, image, image->operands[SpvImageOperandsBiasShift], 0);
    sample.lod = take_float(reference, image, image->operands[SpvImageOperandsLodShift], 0);
    sample.min_lod = take_float(reference, image, image->operands[SpvImageOperandsMinLodShift], 0);
    return sample;
}

static Scalar sample_channel(Reference *reference, const Image *image, const SimulatorSample *sample,
                             unsigned channel)
{
    World *world = reference->world;
    const IrType *type = texel_type(reference);
    double texel = world_texture(world, sample, channel),
           error = image->error * WORLD_TEXTURE_SLOPE + image->gradient_error;
    /* Vulkan asks for only 4 bits after the point of a level of detail. Both chips have 8. */
    if (sample->is_lod_query)
        error += 1.0 / 256;
    /* A real one is 0 or 1, so RADV takes it in 16 bits. */
    if (image->gathers_comparisons)
        error += 0x1p-11;
    if (type->scalar_kind == IR_TYPE_FLOAT)
        return number_near(reference, texel, image->place.is_lost ? INFINITY : error, type->bit_size).scalar;

    note_among(reference, &reference->world->integer_images, sample->image);
    double least = floor((texel - 2 * error) * WORLD_INTEGER_TEXTURE_SCALE);
    bool is_known =
        !image->place.is_lost && least == floor((texel + 2 * error) * WORLD_INTEGER_TEXTURE_SCALE);
    return is_known ? (Scalar){.bits = least} : UNKNOWN_SCALAR;
}

static void sample_image(Reference *reference, SpvOp opcode)
{
    bool gathers = opcode == SpvOpImageGather || opcode == SpvOpImageDrefGather;
    bool compares = opcode == SpvOpImageDrefGather || opcode == SpvOpImageSampleDrefImplicitLod ||
                    opcode == SpvOpImageSampleDrefExplicitLod ||
                    opcode == SpvOpImageSampleProjDrefImplicitLod ||
                    opcode == SpvOpImageSampleProjDrefExplicitLod;
    bool projects =
        opcode >= SpvOpImageSampleProjImplicitLod && opcode <= SpvOpImageSampleProjDrefExplicitLod;
    Image image = find_image(reference, gathers || compares ? 3 : 2);
    SimulatorSample sample = describe_sample(reference, &image, compares, projects);
    if (!gathers && !image.operands[SpvImageOperandsLodShift] && !image.operands[SpvImageOperandsGradShift] &&
        reference->simulation->stage == VKREFIT_STAGE_FRAGMENT && image.dimension != SpvDimCube)
        take_implicit_gradients(reference, &image, &sample, projects);
    sample.is_gather = gathers;
    image.gathers_comparisons = gathers && compares;
    sample.component = opcode == SpvOpImageGather ? take_integer(reference, &image, 2, 0) : 0;
    uint32_t offsets = image.operands[SpvImageOperandsConstOffsetsShift];
    for (unsigned i = 0; i < texel_type(reference)->lanes; i++) {
        for (unsigned axis = 0; offsets && axis < 2; axis++)
            sample.offset[axis] = take_integer(reference, &image, offsets, 2 * i + axis);
        begin_result(reference, &image)[i] = sample_channel(reference, &image, &sample, offsets ? 3 : i);
    }
}

static void query(Reference *reference, SpvOp opcode)
{
    Image image = find_image(reference, 0);
    uint32_t lod = opcode == SpvOpImageQuerySizeLod ? take_integer(reference, &image, 1, 0) : 0;
    SimulatorImageSize size = simulator_image_size(image.place.resource, lod);
    unsigned lanes = reference->instruction->type->lanes;
    for (unsigned i = 0; i < lanes; i++) {
        uint32_t answer = image.is_array && i == lanes - 1 ? size.layers : size.extent[i];
        if (opcode == SpvOpImageQueryLevels || opcode == SpvOpImageQuerySamples)
            answer = opcode == SpvOpImageQueryLevels ? size.levels : size.samples;
        reference_result(reference)[i] =
            image.place.is_lost || lod >= size.levels ? UNKNOWN_SCALAR : (Scalar){.bits = answer};
    }
}

bool reference_image(Reference *reference)
{
    const IrValue *instruction = reference->instruction;
    SpvOp opcode = instruction->spirv->opcode;
    Image image;
    int64_t code;
    if (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather)
        opcode -= SpvOpImageSparseSampleImplicitLod - SpvOpImageSampleImplicitLod;
    switch (opcode) {
    case SpvOpImageSparseTexelsResident:
        *reference_result(reference) =
            reference_integer(reference, 0, 0, USE_NUMBER, &code) ? (Scalar){.bits = !code} : UNKNOWN_SCALAR;
        return true;
    case SpvOpSampledImage:
    case SpvOpImage:
        image = find_image(reference, 0);
        if (opcode == SpvOpSampledImage)
            image.place.sampler = reference_place(reference, ir_operand(instruction, 1)).resource;
        reference_define_place(reference, &image.place);
        return true;
    case SpvOpImageTexelPointer:
    case SpvOpUntypedImageTexelPointerEXT:
        image = find_image(reference, 0);
        image.operands[SpvImageOperandsSampleShift] = instruction->operand_count - 1;
        find_texel(reference, &image, instruction->operand_count - 2);
        image.place.type = instruction->type->element;
        note_kind(reference, image.place.resource, image.place.type);
        reference_define_place(reference, &image.place);
        return true;
    case SpvOpImageFetch:
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
    case SpvOpImageWrite: access_texel(reference, opcode == SpvOpImageWrite); return true;
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySize:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples: query(reference, opcode); return true;
    default:
        if (opcode != SpvOpImageQueryLod &&
            (opcode < SpvOpImageSampleImplicitLod || opcode > SpvOpImageDrefGather))
            return false;
        sample_image(reference, opcode);
        return true;
    }
}
