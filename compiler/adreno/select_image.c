/* Instruction selection: samples, image queries and storage images. */
#include "adreno/select.h"

enum { LARGE_INDEX_LIMIT = 256, A1_INDEX_LIMIT = 1 << 13 };

enum { FLOAT_ONE_256TH = 0x3b800000 };

/* The parts of a source of several registers. */
typedef struct {
    MachineOperand parts[12];
    unsigned count;
} Run;

static void append(Run *run, MachineOperand part)
{
    run->parts[run->count++] = part;
}

static void append_present(Selector *selector, Run *run, IrValue *const *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (values[i])
            append(run, select_operand(selector, values[i]));
    }
}

static void pad(Run *run, unsigned count, uint32_t bits)
{
    while (run->count < count)
        append(run, machine_constant(bits, FULL));
}

static MachineOperand collect(Selector *selector, const Run *run)
{
    return run->count ? select_collect(selector, run->parts, run->count) : select_absent();
}

MachineInstruction *select_emit_texture(Selector *selector, AdrenoInstruction form, const IrValue *texture,
                                        const IrValue *sampler, MachineOperand first, MachineOperand second)
{
    SelectDescriptor image = select_descriptor(selector, texture);
    SelectDescriptor filter = sampler ? select_descriptor(selector, sampler)
                                      : (SelectDescriptor){image.base, false, machine_constant(0, FULL)};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {first, second};
    bool is_one_base = image.base == filter.base;
    /* Of two large indices, the word holds one and a1.x the other. */
    bool has_texture_field = selector->generator->chip->generation >= ADRENO_A7XX;
    MachineOperand in_word = has_texture_field ? image.index : filter.index;
    MachineOperand in_a1 = has_texture_field ? filter.index : image.index;
    form.flags |= FLAG_EXTENDED;
    form.base = image.base;
    if (is_one_base && select_is_constant_below(image.index, SMALL_INDEX_LIMIT) &&
        select_is_constant_below(filter.index, SMALL_INDEX_LIMIT)) {
        form.mode = TEXTURE_IMMEDIATE;
        form.texture = image.index.bits;
        form.sampler = filter.index.bits;
    } else if (select_is_constant_below(in_a1, A1_INDEX_LIMIT) &&
               select_is_constant_below(in_word, LARGE_INDEX_LIMIT)) {
        form.mode = TEXTURE_A1_IMMEDIATE;
        *(has_texture_field ? &form.texture : &form.sampler) = in_word.bits;
        operands[ADDRESS_OPERAND] =
            select_address(selector, REGISTER_A1, machine_constant(in_a1.bits * 8 + filter.base, HALF));
    } else {
        if (image.is_non_uniform || filter.is_non_uniform)
            form.mode = is_one_base ? TEXTURE_NONUNIFORM : TEXTURE_A1_NONUNIFORM;
        else
            form.mode = is_one_base ? TEXTURE_UNIFORM : TEXTURE_A1_UNIFORM;
        operands[SOURCE_DESCRIPTOR] =
            select_collect(selector, (MachineOperand[]){image.index, filter.index}, 2);
        if (!is_one_base)
            operands[ADDRESS_OPERAND] =
                select_address(selector, REGISTER_A1, machine_constant(filter.base, HALF));
    }
    return select_emit(selector, form, 1, ARRAY_SIZE(operands), operands);
}

static AdrenoInstruction texture_form(AdrenoOpcode opcode, const LowerImage *image, AdrenoType type,
                                      unsigned mask)
{
    bool is_3d = lower_coordinate_count(image->dimension) == 3;
    return (AdrenoInstruction){.opcode = opcode,
                               .type = type,
                               .write_mask = mask ? mask : 1,
                               .flags = (is_3d ? FLAG_3D : 0) | (image->is_array ? FLAG_ARRAY : 0),
                               .destination.is_half = adreno_type_is_half(type)};
}

static MachineOperand *define_texel(Selector *selector, MachineInstruction *instruction)
{
    AdrenoInstruction form = adreno_form(instruction);
    return select_define_lanes(selector, instruction, adreno_width(form.destination.is_half),
                               adreno_mask_length(form.write_mask));
}

/* A storage image that nothing writes is read through the texture cache. */
static bool is_fetch(const LowerImage *image)
{
    return image->id == LOWER_FETCH || (image->id == LOWER_IMAGE_LOAD &&
                                        image->flags == LOWER_ACCESS_READ_ONLY && !image->is_multisampled);
}

static AdrenoOpcode sample_opcode(const Selector *selector, const LowerImage *image)
{
    static const AdrenoOpcode gathers[] = {OP_GATHER4R, OP_GATHER4G, OP_GATHER4B, OP_GATHER4A};
    if (is_fetch(image))
        return image->is_multisampled ? OP_ISAMM : adreno_is_absent_or_zero(image->lod) ? OP_ISAM : OP_ISAML;
    if (image->id == LOWER_GATHER)
        return gathers[image->compare ? 0 : image->component];
    if (image->id == LOWER_QUERY_LOD)
        return OP_GETLOD;
    if (image->ddx[0])
        return selector->generator->lowering->stage == VKREFIT_STAGE_FRAGMENT ||
                       selector->generator->lowering->stage == VKREFIT_STAGE_COMPUTE
                   ? OP_SAMGQ
                   : OP_SAMGP0;
    /* The preamble has no quad, and its coordinates have no derivatives. */
    return image->lod || selector->in_preamble ? OP_SAML : image->bias ? OP_SAMB : OP_SAM;
}

/* A 1D image is a 2D one with one row. */
static Run first_source(Selector *selector, const LowerImage *image, AdrenoInstruction *form)
{
    Run run = {0};
    append_present(selector, &run, image->coordinates, 3);
    pad(&run, 2, is_fetch(image) ? 0 : FLOAT_ONE_HALF);
    append_present(selector, &run, (IrValue *[]){image->compare, image->layer}, 2);
    if (image->compare)
        form->flags |= FLAG_SHADOW;
    if (!image->layer)
        form->flags &= ~FLAG_ARRAY;
    if (form->opcode == OP_ISAMM)
        append(&run, image->sample ? select_operand(selector, image->sample) : machine_constant(0, FULL));
    if (image->ddx[0]) {
        while (run.count < 4)
            append(&run, machine_undefined(FULL));
        for (unsigned axis = 0; axis < 2; axis++) {
            unsigned start = run.count;
            append_present(selector, &run, axis ? image->ddy : image->ddx, 3);
            pad(&run, start + 2, 0);
        }
    }
    return run;
}

static Run second_source(Selector *selector, const LowerImage *image, AdrenoInstruction *form)
{
    Run run = {0};
    if (adreno_has_texel_offset(image)) {
        form->flags |= FLAG_OFFSETS;
        append_present(selector, &run, image->offset, 3);
        pad(&run, 2, 0);
    }
    const IrValue *level = image->lod ? image->lod : image->bias;
    if (adreno_source_count(form->opcode) == 2)
        append(&run, level ? select_operand(selector, level) : machine_constant(0, FULL));
    if (image->min_lod) {
        form->flags |= FLAG_CLAMP;
        append(&run, select_operand(selector, image->min_lod));
    }
    return run;
}

static bool is_only_narrowed(const Selector *selector, const IrValue *texel)
{
    for (const IrUse *use = texel->uses; use; use = use->next) {
        const IrValue *lane = use->user;
        if (lane->op != IR_EXTRACT || !select_may_fold(selector, lane, FOLD_READER) ||
            !select_may_fold(selector, lane->uses->user, FOLD_NARROWING))
            return false;
    }
    return texel->uses;
}

static MachineOperand *select_sample(Selector *selector, const IrValue *value, const LowerImage *image)
{
    AdrenoType type = image->flags & LOWER_ACCESS_RESIDENCY ? TYPE_RESIDENCY
                      : image->id == LOWER_QUERY_LOD        ? TYPE_S32
                      : is_only_narrowed(selector, value)   ? TYPE_F16
                                                            : select_type(value, false);
    AdrenoInstruction form =
        texture_form(sample_opcode(selector, image), image, type, lower_used_lanes(value));
    MachineOperand *prefetched = select_prefetch(selector, value, &form);
    if (prefetched)
        return prefetched;

    Run first = first_source(selector, image, &form), second = second_source(selector, image, &form);
    MachineOperand coordinates = collect(selector, &first), extras = collect(selector, &second);
    MachineInstruction *instruction =
        select_emit_texture(selector, form, image->image, image->sampler, coordinates, extras);
    MachineOperand *lanes = define_texel(selector, instruction);
    instruction->definitions[0].is_early = form.opcode == OP_SAMGP0;
    if (adreno_has_trait(form.opcode, TRAIT_HELPERS))
        instruction->reads = ORDER_FIBERS;
    if (image->id == LOWER_IMAGE_LOAD)
        instruction->reads = ORDER_IMAGES;
    /* A level comes with 8 fraction bits. */
    for (unsigned i = 0; i < 2 && form.opcode == OP_GETLOD; i++)
        lanes[i] =
            select_alu(selector, OP_MUL_F, FULL, select_convert(selector, TYPE_S32, TYPE_F32, lanes[i]),
                       machine_constant(FLOAT_ONE_256TH, FULL));
    return lanes;
}

unsigned select_image_order(const Selector *selector, const IrValue *descriptor)
{
    LowerDescriptor parts = lower_descriptor(descriptor);
    bool may_be_buffer = parts.kind == LOWER_STORAGE_TEXELS ||
                         selector->generator->lowering->bindings.items[parts.binding].is_aliased;
    return ORDER_IMAGES | (may_be_buffer ? ORDER_BUFFERS : 0);
}

static bool is_storage(const LowerImage *image)
{
    LowerDescriptorKind kind = lower_descriptor(image->image).kind;
    return kind == LOWER_STORAGE_IMAGE || kind == LOWER_STORAGE_TEXELS;
}

/* The layers of an array are in w, as z shrinks with the level. */
static MachineOperand *select_size(Selector *selector, const IrValue *value, const LowerImage *image)
{
    unsigned mask = lower_used_lanes(value), layers = value->type->lanes - 1;
    if (image->is_array && mask >> layers)
        mask ^= 1U << layers | 1U << 3;
    bool is_buffer = image->dimension == LOWER_BUFFER;
    MachineOperand level = image->lod ? select_operand(selector, image->lod) : machine_constant(0, FULL);
    level = is_buffer ? select_absent() : select_in_register(selector, level);
    AdrenoInstruction form = texture_form(is_buffer ? OP_GETBUF : OP_GETSIZE, image, TYPE_S32, mask);
    MachineOperand *lanes = define_texel(
        selector, select_emit_texture(selector, form, image->image, NULL, level, select_absent()));
    if (image->is_array)
        lanes[layers] = lanes[3];
    return lanes;
}

static MachineOperand select_info(Selector *selector, const LowerImage *image)
{
    unsigned lane = image->id == LOWER_IMAGE_LEVELS ? 2 : 3;
    AdrenoInstruction form = {.opcode = OP_GETINFO, .type = TYPE_S32, .write_mask = 1U << lane};
    MachineInstruction *query =
        select_emit_texture(selector, form, image->image, NULL, select_absent(), select_absent());
    return define_texel(selector, query)[lane];
}

/* A storage cube is an array of faces, so their number is divided by 6. */
static MachineOperand *select_storage_size(Selector *selector, const IrValue *value, const LowerImage *image)
{
    MachineOperand *lanes = select_resource_info(selector, image->image, value->type->lanes);
    if (image->is_array && image->dimension == LOWER_CUBE) {
        MachineOperand product =
            select_alu(selector, OP_MULL_U, FULL, lanes[2], machine_constant(0xaaab, FULL));
        lanes[2] = select_alu(selector, OP_SHR_B, FULL, product, machine_constant(18, FULL));
    }
    return lanes;
}

static void select_storage_access(Selector *selector, const IrValue *value, const LowerImage *image)
{
    if (image->is_multisampled)
        lower_refuse(selector->generator->shader, "StorageImageMultisample");
    Run position = {0}, texel = {0};
    append_present(selector, &position, image->coordinates, 3);
    append_present(selector, &position, &image->layer, 1);
    AdrenoInstruction form = {.flags = FLAG_TYPED, .last_dimension = position.count - 1};
    MachineOperand address = collect(selector, &position);
    if (image->id == LOWER_IMAGE_ATOMIC) {
        selector->operands[value->index] =
            select_buffer_atomic(selector, form, image->atomic, image->image, address, image->data)[0];
        return;
    }

    bool is_load = image->id == LOWER_IMAGE_LOAD;
    append_present(selector, &texel, image->data, image->data_count);
    form.opcode = is_load ? OP_LDIB : OP_STIB;
    form.type = select_type(is_load ? value : image->data[0], image->component);
    form.flags |= image->flags & LOWER_ACCESS_RESIDENCY ? FLAG_RESIDENCY : 0;
    form.destination.is_half = adreno_type_is_half(form.type);
    form.last_component = (is_load ? adreno_mask_length(lower_used_lanes(value) | 1) : texel.count) - 1;
    MachineOperand data = collect(selector, &texel), index = select_bind(selector, &form, image->image);
    MachineInstruction *instruction = select_emit_memory(selector, form, address, data, index);
    unsigned order = select_image_order(selector, image->image);
    instruction->reads = is_load ? order : ORDER_FIBERS;
    instruction->writes = !is_load || image->flags & LOWER_ACCESS_VOLATILE ? order : 0;
    if (is_load)
        select_set_lanes(
            selector, value,
            select_define_lanes(selector, instruction, select_width(value), form.last_component + 1));
}

void select_image(Selector *selector, const IrValue *value)
{
    LowerImage image = lower_image(value);
    switch (is_fetch(&image) ? LOWER_FETCH : image.id) {
    case LOWER_IMAGE_LOAD:
    case LOWER_IMAGE_STORE:
    case LOWER_IMAGE_ATOMIC: select_storage_access(selector, value, &image); break;
    case LOWER_IMAGE_SIZE:
        select_set_lanes(selector, value,
                         is_storage(&image) ? select_storage_size(selector, value, &image)
                                            : select_size(selector, value, &image));
        break;
    case LOWER_IMAGE_LEVELS:
    case LOWER_IMAGE_SAMPLES: selector->operands[value->index] = select_info(selector, &image); break;
    default: select_set_lanes(selector, value, select_sample(selector, value, &image));
    }
}
