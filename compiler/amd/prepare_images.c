/* Turns the operands of sampling into what the texture unit takes, while the optimizer can still share and
 * fold the arithmetic. Afterwards a layer is rounded unless the chip does that, offset[0] holds all offsets,
 * and a cube has two coordinates from 1 to 2, two gradients each way, and 8 * layer + face as its layer. A
 * sample's number is the one under which FMASK has it stored. */
#include "amd/program.h"

const IrIntrinsicInfo amd_instruction_intrinsic = {"amd_instruction", 0, AMD_INTRINSIC_INSTRUCTION};

static IrValue *number(IrBuilder *builder, double value)
{
    return ir_float_constant(builder->shader, ir_float_type(builder->shader, 32), value);
}

static IrValue *integer(IrBuilder *builder, uint32_t value)
{
    return ir_constant(builder->shader, ir_int_type(builder->shader, 32), value);
}

static IrValue *cube_instruction(IrBuilder *builder, AmdOpcode opcode, IrValue *const *direction)
{
    return ir_intrinsic(builder, &(IrIntrinsic){&amd_instruction_intrinsic, {opcode}}, direction[0]->type, 3,
                        direction);
}

static IrValue *negate_if(IrBuilder *builder, IrValue *condition, IrValue *value)
{
    return ir_arithmetic(builder, IR_BCSEL, condition, ir_arithmetic(builder, IR_FNEG, value), value);
}

typedef struct {
    IrValue *face, *major; /* twice the major axis, with its sign */
    IrValue *scale;        /* 1 / |major| */
    IrValue *position[2];  /* from -0.5 to 0.5 */
} CubePoint;

/* Vulkan's "Cube Map Derivative Transformation": picks the gradient's axes as the face picked the
 * direction's, then applies the quotient rule. */
static void project_gradient(IrBuilder *builder, const CubePoint *point, IrValue **gradient)
{
    IrValue *is_z = ir_arithmetic(builder, IR_FGE, point->face, number(builder, 4));
    IrValue *is_x = ir_arithmetic(builder, IR_FLT, point->face, number(builder, 2));
    IrValue *is_y = ir_arithmetic(builder, IR_INOT, ir_arithmetic(builder, IR_IOR, is_x, is_z));
    IrValue *is_negative = ir_arithmetic(builder, IR_FLT, point->major, number(builder, 0));
    IrValue *x = gradient[0], *y = gradient[1], *z = gradient[2];

    IrValue *side = ir_arithmetic(builder, IR_BCSEL, is_x, ir_arithmetic(builder, IR_FNEG, z), x);
    IrValue *along[2] = {
        ir_arithmetic(builder, IR_BCSEL, is_y, x, negate_if(builder, is_negative, side)),
        ir_arithmetic(builder, IR_BCSEL, is_y, negate_if(builder, is_negative, z),
                      ir_arithmetic(builder, IR_FNEG, y)),
    };
    IrValue *axis = ir_arithmetic(builder, IR_BCSEL, is_z, z, ir_arithmetic(builder, IR_BCSEL, is_y, y, x));
    IrValue *growth =
        ir_arithmetic(builder, IR_FMUL, negate_if(builder, is_negative, axis), number(builder, 2));
    for (unsigned i = 0; i < 2; i++) {
        IrValue *shrink = ir_arithmetic(builder, IR_FMUL, growth, point->position[i]);
        gradient[i] =
            ir_arithmetic(builder, IR_FMUL, ir_arithmetic(builder, IR_FSUB, along[i], shrink), point->scale);
    }
    gradient[2] = NULL;
}

static void project_cube(IrBuilder *builder, LowerImage *image)
{
    CubePoint point;
    point.face = cube_instruction(builder, AMD_V_CUBEID_F32, image->coordinates);
    point.major = cube_instruction(builder, AMD_V_CUBEMA_F32, image->coordinates);
    point.scale = ir_arithmetic(builder, IR_FRCP, ir_arithmetic(builder, IR_FABS, point.major));
    for (unsigned i = 0; i < 2; i++) {
        IrValue *along =
            cube_instruction(builder, i ? AMD_V_CUBETC_F32 : AMD_V_CUBESC_F32, image->coordinates);
        point.position[i] = ir_arithmetic(builder, IR_FMUL, along, point.scale);
    }
    if (image->ddx[0]) {
        project_gradient(builder, &point, image->ddx);
        project_gradient(builder, &point, image->ddy);
    }
    for (unsigned i = 0; i < 2; i++)
        image->coordinates[i] = ir_arithmetic(builder, IR_FADD, point.position[i], number(builder, 1.5));
    image->coordinates[2] = NULL;
    if (image->layer) {
        IrValue *layer = ir_arithmetic(builder, IR_NMAX, image->layer, number(builder, 0));
        point.face = ir_arithmetic(builder, IR_FADD,
                                   ir_arithmetic(builder, IR_FMUL, layer, number(builder, 8)), point.face);
    }
    image->layer = point.face;
}

/* Six bits for each axis, a byte apart. */
static void pack_offsets(IrBuilder *builder, LowerImage *image)
{
    IrValue *packed = integer(builder, 0);
    for (unsigned i = 0; i < 3 && image->offset[i]; i++) {
        IrValue *field = ir_arithmetic(builder, IR_IAND, image->offset[i], integer(builder, 0x3f));
        packed = ir_arithmetic(builder, IR_IOR, packed,
                               ir_arithmetic(builder, IR_ISHL, field, integer(builder, 8 * i)));
        image->offset[i] = NULL;
    }
    image->offset[0] = packed;
}

static void prepare_sampling(const AmdChip *chip, IrValue *instruction)
{
    LowerImage image = lower_image(instruction);
    if (!image.layer && !image.offset[0] && image.dimension != LOWER_CUBE)
        return;
    IrBuilder builder = ir_builder_before(instruction);
    builder.freedoms = IR_FREEDOM_ALL;
    if (image.layer && (!chip->rounds_layers || image.dimension == LOWER_CUBE))
        image.layer = ir_arithmetic(&builder, IR_FROUND_EVEN, image.layer);
    if (image.dimension == LOWER_CUBE)
        project_cube(&builder, &image);
    if (image.offset[0])
        pack_offsets(&builder, &image);
    ir_replace(instruction, lower_build_image(&builder, &image, instruction->type));
}

/* FMASK has four bits for each sample. Images in a heap have none. */
static void map_sample(const Lowering *lowering, IrValue *instruction)
{
    LowerImage image = lower_image(instruction);
    LowerDescriptor descriptor = lower_descriptor(image.image);
    if (!image.is_multisampled || descriptor.kind != LOWER_SAMPLED_IMAGE ||
        lower_is_heap(lowering->bindings.items[descriptor.binding].type))
        return;
    IrBuilder builder = ir_builder_before(instruction);
    LowerImage map = image;
    descriptor.kind = LOWER_SAMPLE_MAP;
    map.image = lower_build_descriptor(&builder, &descriptor);
    map.is_multisampled = false;
    map.flags &= ~LOWER_ACCESS_RESIDENCY;
    map.sample = map.lod = NULL;
    IrValue *places = lower_build_image(&builder, &map, image.sample->type);
    image.sample = ir_arithmetic(&builder, IR_UBFE, places,
                                 ir_arithmetic(&builder, IR_ISHL, image.sample, integer(&builder, 2)),
                                 integer(&builder, 3));
    ir_replace(instruction, lower_build_image(&builder, &image, instruction->type));
}

void amd_prepare_images(AmdProgram *program)
{
    ir_foreach_block (block, program->lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            unsigned id = lower_id(instruction);
            if (id == LOWER_SAMPLE || id == LOWER_GATHER || id == LOWER_QUERY_LOD)
                prepare_sampling(program->chip, instruction);
            else if (id == LOWER_FETCH && program->chip->has_fmask)
                map_sample(program->lowering, instruction);
        }
    }
}
