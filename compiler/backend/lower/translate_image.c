/* Sampling, fetches, storage images and queries. */
#include "backend/lower/translate.h"

/* The opcode that does the same as a sparse one, less the residency code. Any other is returned as it is. */
static SpvOp dense_opcode(const IrValue *instruction)
{
    SpvOp opcode = instruction->spirv->opcode;
    if (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather)
        return opcode - SpvOpImageSparseSampleImplicitLod + SpvOpImageSampleImplicitLod;
    return opcode == SpvOpImageSparseRead ? SpvOpImageRead : opcode;
}

static bool is_sparse(const IrValue *instruction)
{
    return dense_opcode(instruction) != instruction->spirv->opcode;
}

/* Compilers of HLSL make sparse instructions of loads whose status nothing reads. */
static bool reads_residency(const IrValue *instruction)
{
    for (const IrUse *use = instruction->uses; use; use = use->next) {
        if (use->user->op != IR_EXTRACT || use->user->member == 0)
            return true;
    }
    return false;
}

static const uint32_t *image_literals(const Pointer *pointer)
{
    const IrType *type = pointer->type;
    return (type->spirv->opcode == SpvOpTypeSampledImage ? type->element : type)->spirv->literals;
}

static LowerImage begin_image(Translator *translator, const Pointer *pointer, LowerIntrinsic id)
{
    if (pointer->is_descriptor_array)
        translate_refuse(translator);
    const uint32_t *literals = image_literals(pointer);
    LowerImage image = {
        .id = id, .is_array = literals[IMAGE_ARRAYED], .is_multisampled = literals[IMAGE_MULTISAMPLED]};
    switch (literals[IMAGE_DIMENSION]) {
    case SpvDim1D: image.dimension = LOWER_1D; break;
    case SpvDim2D:
    case SpvDimSubpassData: image.dimension = LOWER_2D; break;
    case SpvDim3D: image.dimension = LOWER_3D; break;
    case SpvDimCube: image.dimension = LOWER_CUBE; break;
    case SpvDimBuffer: image.dimension = LOWER_BUFFER; break;
    default: lower_refuse(translator->shader, spirv_enumerant_name("Dim", literals[IMAGE_DIMENSION]));
    }
    image.image = translate_descriptor(
        translator, pointer,
        lower_descriptor_kind(translator->shader, SpvStorageClassUniformConstant, pointer->type));
    if (id == LOWER_SAMPLE || id == LOWER_GATHER || id == LOWER_QUERY_LOD) {
        Pointer sampler = pointer->sampler ? *pointer->sampler : *pointer;
        sampler.is_non_uniform |= pointer->is_non_uniform;
        image.sampler = translate_descriptor(translator, &sampler, LOWER_SAMPLER);
    } else if (id >= LOWER_IMAGE_LOAD && id <= LOWER_IMAGE_ATOMIC) {
        image.flags = pointer->flags | translate_promises(translator);
        if (image.dimension == LOWER_CUBE) {
            image.dimension = LOWER_2D;
            image.is_array = true;
        }
    }
    return image;
}

static IrValue *widen(Translator *translator, IrValue *value, bool is_signed)
{
    IrOp op = value->type->kind == IR_TYPE_FLOAT ? IR_F2F : is_signed ? IR_I2I : IR_U2U;
    return emit_convert(translator->builder, op, 32, value);
}

/* Takes at most `count` lanes, widened to 32 bits. */
static void take_lanes(Translator *translator, IrValue *vector, unsigned count, IrValue **lanes)
{
    IrValue **scalars = translate_scalars(translator, vector);
    for (unsigned i = 0; i < MIN(count, vector->type->scalar_count); i++)
        lanes[i] = widen(translator, scalars[i], true);
}

/* Returns the lane after the coordinates. */
static IrValue *take_coordinates(Translator *translator, LowerImage *image, IrValue *vector)
{
    IrValue *lanes[IR_MAX_LANES] = {0};
    unsigned count = lower_coordinate_count(image->dimension);
    take_lanes(translator, vector, IR_MAX_LANES, lanes);
    for (unsigned i = 0; i < count; i++)
        image->coordinates[i] = lanes[i];
    if (image->is_array && image->id != LOWER_QUERY_LOD)
        image->layer = lanes[count];
    return lanes[count];
}

/* Reads the image operands from `next` on. Returns the four offsets of a gather, if it has them. */
static IrValue *take_operands(Translator *translator, LowerImage *image, uint32_t next)
{
    const IrValue *instruction = translator->instruction;
    unsigned count = lower_coordinate_count(image->dimension);
    IrValue *offsets = NULL;
    for (uint32_t mask = instruction->spirv->literal_count ? instruction->spirv->literals[0] : 0; mask;
         mask &= mask - 1) {
        switch (__builtin_ctz(mask)) {
        case SpvImageOperandsBiasShift:
            take_lanes(translator, ir_operand(instruction, next++), 1, &image->bias);
            break;
        case SpvImageOperandsLodShift:
            take_lanes(translator, ir_operand(instruction, next++), 1, &image->lod);
            break;
        case SpvImageOperandsGradShift:
            take_lanes(translator, ir_operand(instruction, next++), count, image->ddx);
            take_lanes(translator, ir_operand(instruction, next++), count, image->ddy);
            break;
        case SpvImageOperandsConstOffsetShift:
        case SpvImageOperandsOffsetShift:
            take_lanes(translator, ir_operand(instruction, next++), count, image->offset);
            break;
        case SpvImageOperandsConstOffsetsShift:
        case SpvImageOperandsOffsetsShift: offsets = ir_operand(instruction, next++); break;
        case SpvImageOperandsSampleShift:
            take_lanes(translator, ir_operand(instruction, next++), 1, &image->sample);
            break;
        case SpvImageOperandsMinLodShift:
            take_lanes(translator, ir_operand(instruction, next++), 1, &image->min_lod);
            break;
        case SpvImageOperandsMakeTexelAvailableShift:
        case SpvImageOperandsMakeTexelVisibleShift: next++; break;
        case SpvImageOperandsNonPrivateTexelShift: image->flags |= LOWER_ACCESS_COHERENT; break;
        case SpvImageOperandsVolatileTexelShift:
            image->flags |= LOWER_ACCESS_COHERENT | LOWER_ACCESS_VOLATILE;
            break;
        case SpvImageOperandsSignExtendShift:
        case SpvImageOperandsZeroExtendShift:
        case SpvImageOperandsNontemporalShift: break;
        default: lower_refuse(translator->shader, spirv_enumerant_name("ImageOperands", mask & -mask));
        }
    }
    bool lacks_levels = image->id == LOWER_GATHER ||
                        (image->id >= LOWER_IMAGE_LOAD && !translator->lowering->options.has_storage_levels);
    if (lacks_levels && (image->lod || image->bias))
        lower_refuse(translator->shader,
                     image->id == LOWER_GATHER ? "ImageGatherBiasLodAMD" : "ImageReadWriteLodAMD");
    return offsets;
}

/* Drops an offset of zero, and adds any other to integer coordinates. */
static void simplify_offset(IrBuilder *builder, LowerImage *image)
{
    bool is_zero = true;
    for (unsigned i = 0; i < 3 && image->offset[i]; i++) {
        is_zero &= image->offset[i]->op == IR_CONSTANT && !image->offset[i]->bits;
        if (!image->sampler)
            image->coordinates[i] = emit(builder, IR_IADD, image->coordinates[i], image->offset[i]);
    }
    if (is_zero || !image->sampler)
        image->offset[0] = image->offset[1] = image->offset[2] = NULL;
}

static IrValue *build_residency(Translator *translator, LowerImage image)
{
    if (!reads_residency(translator->instruction))
        return emit_word(translator->builder, 0);
    if (!translator->lowering->options.has_residency)
        translate_refuse(translator);
    if (image.dimension == LOWER_BUFFER)
        ir_unsupported(translator->shader, "sparse residency queries on a texel buffer");
    image.flags |= LOWER_ACCESS_RESIDENCY;
    return lower_build_image(translator->builder, &image, ir_int_type(translator->shader, 32));
}

static IrValue *take_channel(IrBuilder *builder, IrValue *texel, const IrType *type, unsigned channel)
{
    if (type->bit_size < 64)
        return emit_convert(builder, type->scalar_kind == IR_TYPE_FLOAT ? IR_F2F : IR_U2U, type->bit_size,
                            ir_extract(builder, texel, channel));
    if (channel) /* the formats of 64 bits have red alone */
        return ir_constant(builder->shader, ir_int_type(builder->shader, 64), channel == 3);
    IrValue *low = ir_extract(builder, texel, 0);
    return emit(builder, IR_PACK64, low, ir_extract(builder, texel, 1));
}

/* A sparse instruction's residency code comes before its texel. */
static void build_result(Translator *translator, LowerImage *image, unsigned lanes, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrType *type = translator->instruction->type;
    if (is_sparse(translator->instruction))
        type = ir_member_type(type, 1);
    bool is_load = image->id == LOWER_FETCH || image->id == LOWER_IMAGE_LOAD;
    if (type->bit_size == 64 && !(is_load && translator->lowering->options.has_64_bit_images))
        lower_refuse(translator->shader, "Int64ImageEXT");
    simplify_offset(builder, image);
    IrValue *texel =
        lower_build_image(builder, image, ir_vector_type(builder->shader, type->scalar_kind, 32, lanes));
    if (is_sparse(translator->instruction))
        *result++ = emit_convert(builder, IR_U2U, ir_member_type(translator->instruction->type, 0)->bit_size,
                                 build_residency(translator, *image));
    for (unsigned i = 0; i < type->lanes; i++)
        result[i] = take_channel(builder, texel, type, i);
}

static void sample(Translator *translator, LowerImage *image, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    const IrValue *instruction = translator->instruction;
    /* The opcodes' order makes these two bits. */
    unsigned form = dense_opcode(instruction) - SpvOpImageSampleImplicitLod;
    bool compares = form & 2, projects = form & 4;
    IrValue *divisor = take_coordinates(translator, image, ir_operand(instruction, 1));
    if (compares)
        take_lanes(translator, ir_operand(instruction, 2), 1, &image->compare);
    take_operands(translator, image, compares ? 3 : 2);
    if (projects) {
        builder->flags &= ~IR_FLAG_RELAXED;
        IrValue *scale = emit(builder, IR_FRCP, divisor);
        for (unsigned i = 0; i < 3 && image->coordinates[i]; i++)
            image->coordinates[i] = emit(builder, IR_FMUL, image->coordinates[i], scale);
        if (compares)
            image->compare = emit(builder, IR_FMUL, image->compare, scale);
    }
    build_result(translator, image, compares ? 1 : 4, result);
}

static void gather(Translator *translator, LowerImage *image, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    take_coordinates(translator, image, ir_operand(instruction, 1));
    if (dense_opcode(instruction) == SpvOpImageDrefGather)
        take_lanes(translator, ir_operand(instruction, 2), 1, &image->compare);
    else
        image->component = translate_constant(translator, 2) % 4;
    IrValue *offsets = take_operands(translator, image, 3);
    if (!offsets) {
        build_result(translator, image, 4, result);
        return;
    }
    /* A gather's last lane is the texel at its offset. */
    unsigned first = is_sparse(instruction);
    for (unsigned i = 0; i < 4; i++) {
        IrValue *lanes[5] = {0};
        for (unsigned axis = 0; axis < 2; axis++)
            image->offset[axis] =
                widen(translator, translate_scalars(translator, offsets)[2 * i + axis], true);
        build_result(translator, image, 4, lanes);
        result[first + i] = lanes[first + 3];
        if (first)
            result[0] = i ? emit(translator->builder, IR_IOR, result[0], lanes[0]) : lanes[0];
    }
}

static void locate_in_attachment(Translator *translator, LowerImage *image)
{
    IrBuilder *builder = translator->builder;
    for (unsigned i = 0; i < 2; i++) {
        IrValue *pixel = emit_convert(builder, IR_F2I, 32, emit_system_value(builder, LOWER_FRAG_COORD, i));
        image->coordinates[i] = emit(builder, IR_IADD, pixel, image->coordinates[i]);
    }
    image->id = LOWER_FETCH;
    image->flags = 0;
    image->is_array = true;
    image->layer = translate_built_in(translator, SpvBuiltInViewIndex, 0);
}

static void read_texel(Translator *translator, const Pointer *pointer, LowerIntrinsic id, IrValue **result)
{
    IrBuilder *builder = translator->builder;
    LowerImage image = begin_image(translator, pointer, id);
    builder->flags &= ~IR_FLAG_RELAXED;
    take_coordinates(translator, &image, ir_operand(translator->instruction, 1));
    take_operands(translator, &image, 2);
    if (image_literals(pointer)[IMAGE_DIMENSION] == SpvDimSubpassData)
        locate_in_attachment(translator, &image);
    if (image.id == LOWER_FETCH && !image.lod && !image.is_multisampled && image.dimension != LOWER_BUFFER)
        image.lod = emit_word(builder, 0);
    build_result(translator, &image, 4, result);
}

/* A store drops the others. */
static unsigned format_channels(SpvImageFormat format)
{
    switch (format) {
    case SpvImageFormatR32f:
    case SpvImageFormatR16f:
    case SpvImageFormatR16:
    case SpvImageFormatR8:
    case SpvImageFormatR16Snorm:
    case SpvImageFormatR8Snorm:
    case SpvImageFormatR32i:
    case SpvImageFormatR16i:
    case SpvImageFormatR8i:
    case SpvImageFormatR32ui:
    case SpvImageFormatR16ui:
    case SpvImageFormatR8ui: return 1;
    case SpvImageFormatRg32f:
    case SpvImageFormatRg16f:
    case SpvImageFormatRg16:
    case SpvImageFormatRg8:
    case SpvImageFormatRg16Snorm:
    case SpvImageFormatRg8Snorm:
    case SpvImageFormatRg32i:
    case SpvImageFormatRg16i:
    case SpvImageFormatRg8i:
    case SpvImageFormatRg32ui:
    case SpvImageFormatRg16ui:
    case SpvImageFormatRg8ui: return 2;
    case SpvImageFormatR11fG11fB10f: return 3;
    default: return 4;
    }
}

static void write_texel(Translator *translator, const Pointer *pointer)
{
    const IrValue *instruction = translator->instruction;
    LowerImage image = begin_image(translator, pointer, LOWER_IMAGE_STORE);
    take_coordinates(translator, &image, ir_operand(instruction, 1));
    take_operands(translator, &image, 3);
    const IrType *type = instruction->spirv->operand_types[2];
    IrValue **channels = translate_operand(translator, 2);
    image.component = type->is_signed;
    if (type->bit_size < 64) {
        unsigned count = MIN(type->lanes, format_channels(image_literals(pointer)[IMAGE_FORMAT]));
        for (; image.data_count < count; image.data_count++)
            image.data[image.data_count] = widen(translator, channels[image.data_count], type->is_signed);
    } else if (translator->lowering->options.has_64_bit_images) {
        image.data_count = emit_to_words(translator->builder, channels[0], image.data);
    } else {
        lower_refuse(translator->shader, "Int64ImageEXT");
    }
    lower_build_image(translator->builder, &image, NULL);
}

LowerImage translate_texel(Translator *translator, const Pointer *pointer)
{
    LowerImage image = begin_image(translator, pointer, LOWER_IMAGE_ATOMIC);
    uint32_t last = pointer->texel->operand_count - 1;
    take_coordinates(translator, &image, ir_operand(pointer->texel, last - 1));
    if (image.is_multisampled)
        take_lanes(translator, ir_operand(pointer->texel, last), 1, &image.sample);
    return image;
}

static void query(Translator *translator, const Pointer *pointer, LowerIntrinsic id, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    LowerImage image = begin_image(translator, pointer, id);
    if (id == LOWER_QUERY_LOD)
        take_coordinates(translator, &image, ir_operand(instruction, 1));
    else if (instruction->operand_count > 1)
        take_lanes(translator, ir_operand(instruction, 1), 1, &image.lod);
    build_result(translator, &image, instruction->type->lanes, result);
}

bool translate_image(Translator *translator, IrValue **result)
{
    const IrValue *instruction = translator->instruction;
    SpvOp opcode = dense_opcode(instruction);

    if (opcode == SpvOpImageSparseTexelsResident) {
        result[0] = emit_int(translator->builder, IR_IEQ, ir_operand(instruction, 0), 0);
        return true;
    }
    if (opcode == SpvOpUntypedImageTexelPointerEXT) {
        Pointer handle =
            translate_handle(translator, ir_operand(instruction, 1), ir_operand(instruction, 0)->named_type);
        handle.texel = instruction;
        translate_define_pointer(translator, &handle);
        return true;
    }
    if (opcode != SpvOpImageTexelPointer && (opcode < SpvOpSampledImage || opcode > SpvOpImageQuerySamples))
        return false;
    Pointer pointer = *translate_pointer(translator, ir_operand(instruction, 0));
    LowerImage image;
    switch (opcode) {
    case SpvOpImageTexelPointer:
        pointer.texel = instruction;
        translate_define_pointer(translator, &pointer);
        break;
    case SpvOpSampledImage:
        pointer.sampler = translate_pointer(translator, ir_operand(instruction, 1)); /* fall through */
    case SpvOpImage: translate_define_pointer(translator, &pointer); break;
    case SpvOpImageFetch: read_texel(translator, &pointer, LOWER_FETCH, result); break;
    case SpvOpImageRead: read_texel(translator, &pointer, LOWER_IMAGE_LOAD, result); break;
    case SpvOpImageWrite: write_texel(translator, &pointer); break;
    case SpvOpImageGather:
    case SpvOpImageDrefGather:
        image = begin_image(translator, &pointer, LOWER_GATHER);
        gather(translator, &image, result);
        break;
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQuerySize: query(translator, &pointer, LOWER_IMAGE_SIZE, result); break;
    case SpvOpImageQueryLod: query(translator, &pointer, LOWER_QUERY_LOD, result); break;
    case SpvOpImageQueryLevels: query(translator, &pointer, LOWER_IMAGE_LEVELS, result); break;
    case SpvOpImageQuerySamples: query(translator, &pointer, LOWER_IMAGE_SAMPLES, result); break;
    case SpvOpImageQueryFormat:
    case SpvOpImageQueryOrder: return false;
    default:
        image = begin_image(translator, &pointer, LOWER_SAMPLE);
        sample(translator, &image, result);
        break;
    }
    return true;
}
