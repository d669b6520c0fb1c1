/* Instruction selection: samples, image queries and storage images. */
#include "adreno/select.h"

#include <string.h>

enum { SMALL_INDEX_LIMIT = 16, LARGE_SAMPLER_LIMIT = 256, A1_TEXTURE_LIMIT = 1 << 13, ONE_HALF = 0x3f000000 };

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
    return run->count ? select_collect(selector, run->parts, run->count) : machine_undefined(0);
}

static bool is_constant_below(MachineOperand operand, uint32_t limit)
{
    return operand.kind == MACHINE_OPERAND_CONSTANT && operand.bits < limit;
}

MachineInstruction *select_emit_texture(Selector *selector, AdrenoInstruction form, const IrValue *texture,
                                        const IrValue *sampler, MachineOperand first, MachineOperand second)
{
    SelectDescriptor image = select_descriptor(selector, texture);
    SelectDescriptor filter = sampler ? select_descriptor(selector, sampler)
                                      : (SelectDescriptor){image.base, false, machine_constant(0, FULL)};
    MachineOperand operands[ADDRESS_OPERAND + 1] = {first, second};
    bool is_one_base = image.base == filter.base;
    form.flags |= A6_EXTENDED;
    form.base = image.base;
    if (is_one_base && is_constant_below(image.index, SMALL_INDEX_LIMIT) &&
        is_constant_below(filter.index, SMALL_INDEX_LIMIT)) {
        form.mode = A6_TEXTURE_IMMEDIATE;
        form.texture = image.index.bits;
        form.sampler = filter.index.bits;
    } else if (is_constant_below(image.index, A1_TEXTURE_LIMIT) &&
               is_constant_below(filter.index, LARGE_SAMPLER_LIMIT)) {
        form.mode = A6_TEXTURE_A1_IMMEDIATE;
        form.sampler = filter.index.bits;
        operands[ADDRESS_OPERAND] =
            select_address(selector, FILE_A1, machine_constant(image.index.bits * 8 + filter.base, HALF));
    } else {
        if (image.is_non_uniform || filter.is_non_uniform)
            form.mode = is_one_base ? A6_TEXTURE_NONUNIFORM : A6_TEXTURE_A1_NONUNIFORM;
        else
            form.mode = is_one_base ? A6_TEXTURE_UNIFORM : A6_TEXTURE_A1_UNIFORM;
        operands[SOURCE_DESCRIPTOR] =
            select_collect(selector, (MachineOperand[]){image.index, filter.index}, 2);
        if (!is_one_base)
            operands[ADDRESS_OPERAND] =
                select_address(selector, FILE_A1, machine_constant(filter.base, HALF));
    }
    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, 1, ARRAY_SIZE(operands));
    memcpy(instruction->operands, operands, sizeof operands);
    return instruction;
}

static AdrenoType texel_type(const IrType *type)
{
    AdrenoType full = type->scalar_kind == IR_TYPE_FLOAT ? A6_F32 : A6_U32;
    return type->bit_size == 16 ? full - 1 : full;
}

static AdrenoInstruction texture_form(AdrenoOpcode opcode, const LowerImage *image, AdrenoType type,
                                      unsigned mask)
{
    bool is_3d = lower_coordinate_count(image->dimension) == 3;
    return (AdrenoInstruction){.opcode = opcode,
                               .type = type,
                               .write_mask = mask ? mask : 1,
                               .flags = (is_3d ? A6_3D : 0) | (image->is_array ? A6_ARRAY : 0),
                               .destination.is_half = adreno_type_is_half(type)};
}

static MachineOperand *define_texel(Selector *selector, MachineInstruction *instruction)
{
    AdrenoInstruction form = adreno_form(instruction);
    return select_define_lanes(selector, instruction, form.destination.is_half ? HALF : FULL,
                               adreno_mask_length(form.write_mask));
}

static bool is_zero(const IrValue *value)
{
    return !value || (value->op == IR_CONSTANT && !value->bits);
}

static AdrenoOpcode sample_opcode(const Selector *selector, const LowerImage *image)
{
    if (image->id == LOWER_FETCH)
        return image->is_multisampled ? A6_ISAMM : is_zero(image->lod) ? A6_ISAM : A6_ISAML;
    if (image->id == LOWER_GATHER)
        return A6_GATHER4R + (image->compare ? 0 : image->component);
    if (image->id == LOWER_QUERY_LOD)
        return A6_GETLOD;
    if (image->ddx[0])
        return selector->generator->lowering->stage == VKREFIT_STAGE_VERTEX ? A6_SAMGP0 : A6_SAMGQ;
    return image->lod ? A6_SAML : image->bias ? A6_SAMB : A6_SAM;
}

/* A 1D image is a 2D one with one row. */
static Run first_source(Selector *selector, const LowerImage *image, AdrenoInstruction *form)
{
    Run run = {0};
    append_present(selector, &run, image->coordinates, 3);
    pad(&run, 2, image->id == LOWER_FETCH ? 0 : ONE_HALF);
    append_present(selector, &run, (IrValue *[]){image->compare, image->layer}, 2);
    if (image->compare)
        form->flags |= A6_SHADOW;
    if (!image->layer)
        form->flags &= ~A6_ARRAY;
    if (form->opcode == A6_ISAMM)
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
    if (!is_zero(image->offset[0]) || !is_zero(image->offset[1]) || !is_zero(image->offset[2])) {
        form->flags |= A6_OFFSETS;
        append_present(selector, &run, image->offset, 3);
        pad(&run, 2, 0);
    }
    if (adreno_opcodes[form->opcode].source_count == 2)
        append(&run, select_operand(selector, image->lod ? image->lod : image->bias));
    if (image->min_lod) {
        form->flags |= A6_CLAMP;
        append(&run, select_operand(selector, image->min_lod));
    }
    return run;
}

static bool is_only_narrowed(const Selector *selector, const IrValue *texel)
{
    for (const IrUse *use = texel->uses; use; use = use->next) {
        const IrValue *lane = use->user;
        if (lane->op != IR_EXTRACT || !ir_has_one_use(lane) ||
            !select_is_loose_narrowing(selector, lane->uses->user) ||
            selector->generator->places[lane->index] & PLACE_STORED)
            return false;
    }
    return texel->uses;
}

static MachineOperand *select_sample(Selector *selector, const IrValue *value, const LowerImage *image)
{
    AdrenoType type = image->id == LOWER_QUERY_LOD        ? A6_S32
                      : is_only_narrowed(selector, value) ? A6_F16
                                                          : texel_type(value->type);
    AdrenoInstruction form =
        texture_form(sample_opcode(selector, image), image, type, lower_used_lanes(value));
    Run first = first_source(selector, image, &form), second = second_source(selector, image, &form);
    if (form.opcode == A6_SAM && !form.flags && image->dimension == LOWER_2D) {
        MachineOperand *prefetched = select_prefetch(selector, value, image, &form);
        if (prefetched)
            return prefetched;
    }

    MachineOperand coordinates = collect(selector, &first), extras = collect(selector, &second);
    MachineInstruction *instruction =
        select_emit_texture(selector, form, image->image, image->sampler, coordinates, extras);
    MachineOperand *lanes = define_texel(selector, instruction);
    instruction->definitions[0].is_early = form.opcode == A6_SAMGP0;
    if (adreno_has_trait(form.opcode, TRAIT_HELPERS))
        instruction->reads = ORDER_FIBERS;
    /* A level comes with 8 fraction bits. */
    for (unsigned i = 0; i < 2 && form.opcode == A6_GETLOD; i++)
        lanes[i] = select_alu(selector, A6_MUL_F, FULL, select_convert(selector, A6_S32, A6_F32, lanes[i]),
                              machine_constant(0x3b800000, FULL));
    return lanes;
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
    level = is_buffer ? machine_undefined(0) : select_in_register(selector, level);
    AdrenoInstruction form = texture_form(is_buffer ? A6_GETBUF : A6_GETSIZE, image, A6_S32, mask);
    MachineOperand *lanes = define_texel(
        selector, select_emit_texture(selector, form, image->image, NULL, level, machine_undefined(0)));
    if (image->is_array)
        lanes[layers] = lanes[3];
    return lanes;
}

static MachineOperand select_info(Selector *selector, const LowerImage *image)
{
    unsigned lane = image->id == LOWER_IMAGE_LEVELS ? 2 : 3;
    AdrenoInstruction form = {.opcode = A6_GETINFO, .type = A6_S32, .write_mask = 1U << lane};
    MachineOperand none = machine_undefined(0);
    return define_texel(selector, select_emit_texture(selector, form, image->image, NULL, none, none))[lane];
}

/* A storage cube is an array of faces. */
static MachineOperand *select_storage_size(Selector *selector, const IrValue *value, const LowerImage *image)
{
    AdrenoInstruction form = {.opcode = A6_RESINFO, .type = A6_U32, .last_dimension = value->type->lanes - 1};
    MachineOperand index = select_bind(selector, &form, image->image);
    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, 1, A6_MAX_SOURCES);
    instruction->operands[SOURCE_DESCRIPTOR] = index;
    MachineOperand *lanes = select_define_lanes(selector, instruction, FULL, 3);
    if (image->is_array && image->dimension == LOWER_CUBE) {
        MachineOperand product =
            select_alu(selector, A6_MULL_U, FULL, lanes[2], machine_constant(0xaaab, FULL));
        lanes[2] = select_alu(selector, A6_SHR_B, FULL, product, machine_constant(18, FULL));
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
    AdrenoInstruction form = {.flags = A6_TYPED, .last_dimension = position.count - 1};
    MachineOperand address = collect(selector, &position);
    if (image->id == LOWER_IMAGE_ATOMIC) {
        selector->operands[value->index] =
            select_buffer_atomic(selector, form, image->atomic, image->image, address, image->data);
        return;
    }

    bool is_load = image->id == LOWER_IMAGE_LOAD;
    append_present(selector, &texel, image->data, image->data_count);
    form.opcode = is_load ? A6_LDIB : A6_STIB;
    form.type = texel_type(is_load ? value->type : image->data[0]->type);
    form.destination.is_half = adreno_type_is_half(form.type);
    form.last_component = is_load ? 31 - __builtin_clz(lower_used_lanes(value) | 1) : (int)texel.count - 1;
    MachineOperand data = collect(selector, &texel), index = select_bind(selector, &form, image->image);
    MachineInstruction *instruction = adreno_emit(&selector->builder, &form, is_load, A6_MAX_SOURCES);
    memcpy(instruction->operands, (MachineOperand[]){address, data, index}, A6_MAX_SOURCES * sizeof index);
    instruction->reads = is_load ? ORDER_BUFFERS : ORDER_FIBERS;
    instruction->writes = !is_load || image->flags & LOWER_ACCESS_VOLATILE ? ORDER_BUFFERS : 0;
    if (is_load)
        select_set_lanes(
            selector, value,
            select_define_lanes(selector, instruction, select_width(value), form.last_component + 1));
}

void select_image(Selector *selector, const IrValue *value)
{
    LowerImage image = lower_image(value);
    switch (image.id) {
    case LOWER_IMAGE_LOAD:
    case LOWER_IMAGE_STORE:
    case LOWER_IMAGE_ATOMIC: select_storage_access(selector, value, &image); break;
    case LOWER_IMAGE_SIZE:
        select_set_lanes(selector, value,
                         (is_storage(&image) ? select_storage_size : select_size)(selector, value, &image));
        break;
    case LOWER_IMAGE_LEVELS:
    case LOWER_IMAGE_SAMPLES: selector->operands[value->index] = select_info(selector, &image); break;
    default: select_set_lanes(selector, value, select_sample(selector, value, &image));
    }
}
