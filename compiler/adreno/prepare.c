/* Rewrites the lowered IR into the chip's terms while the optimizer can still clean up after it. */
#include "adreno/generator.h"

#include <math.h>
#include <vulkan/vulkan_core.h>

enum { MAX_DESCRIPTORS = 1 << 24 };

static const IrIntrinsicInfo driver_value_info = {"driver_value", 0, ADRENO_DRIVER_VALUE};
static const IrIntrinsicInfo workgroup_id_info = {"workgroup_id", 0, ADRENO_WORKGROUP_ID};
static const IrIntrinsicInfo raw_input_info = {"raw_input", 0, ADRENO_RAW_INPUT};

static IrValue *build_integer_input(IrBuilder *builder, const IrIntrinsic *intrinsic)
{
    return ir_intrinsic(builder, intrinsic, ir_int_type(builder->shader, 32), 0, NULL);
}

uint32_t adreno_driver_value(AdrenoGenerator *generator, unsigned value, unsigned component)
{
    AdrenoLaunch *launch = generator->launch;
    for (uint32_t i = 0; i < launch->driver_values.count; i++) {
        if (launch->driver_values.items[i].value == value &&
            launch->driver_values.items[i].component == component)
            return i;
    }
    array_push(generator->arena, &launch->driver_values, (AdrenoDriverValue){value, component});
    return launch->driver_values.count - 1;
}

IrValue *adreno_build_driver_value(AdrenoGenerator *generator, IrBuilder *builder, unsigned value,
                                   unsigned component)
{
    return build_integer_input(
        builder, &(IrIntrinsic){&driver_value_info, {adreno_driver_value(generator, value, component)}});
}

IrValue *adreno_build_raw_input(IrBuilder *builder, unsigned value, unsigned component)
{
    return build_integer_input(builder, &(IrIntrinsic){&raw_input_info, {value, component}});
}

/* Fibers fill the waves of a workgroup in this order. */
static IrValue *local_index(const AdrenoGenerator *generator, IrBuilder *builder)
{
    if (generator->lowering->stage != VKREFIT_STAGE_COMPUTE)
        lower_refuse_feature(generator->shader, LOWER_FEATURE_LANE_NUMBERS,
                             "subgroup operations that need a lane's number, outside compute shaders");
    const uint32_t *size = generator->lowering->workgroup_size;
    IrValue *index = emit_system_value(builder, LOWER_LOCAL_ID, 0);
    for (uint32_t axis = 1, stride = size[0]; axis < 3; stride *= size[axis++]) {
        if (size[axis] == 1)
            continue;
        IrValue *step = emit(builder, IR_IMUL, emit_system_value(builder, LOWER_LOCAL_ID, axis),
                             emit_word(builder, stride));
        index = emit(builder, IR_IADD, index, step);
    }
    return index;
}

static IrValue *lane_from_index(AdrenoGenerator *generator, IrBuilder *builder)
{
    IrValue *size = adreno_build_driver_value(generator, builder, LOWER_SUBGROUP_SIZE, 0);
    IrValue *mask = emit_int(builder, IR_IADD, size, UINT32_MAX);
    return emit(builder, IR_IAND, local_index(generator, builder), mask);
}

/* Returns NULL for what the hardware loads as Vulkan defines it. */
static IrValue *prepare_system_value(AdrenoGenerator *generator, IrValue *value)
{
    IrBuilder builder = ir_builder_before(value);
    LowerSystemValue kind = lower_literal(value, 0);
    unsigned component = lower_literal(value, 1);
    switch (kind) {
    case LOWER_BASE_VERTEX:
    case LOWER_BASE_INSTANCE:
    case LOWER_DRAW_INDEX:
    case LOWER_HEAP_ADDRESS:
    case LOWER_WORKGROUP_COUNT:
    case LOWER_SUBGROUP_SIZE: return adreno_build_driver_value(generator, &builder, kind, component);
    case LOWER_SHADING_RATE: {
        if (!generator->chip->has_shading_rate)
            lower_refuse(generator->shader, "FragmentShadingRateKHR");
        IrValue *rate = adreno_build_raw_input(&builder, kind, component);
        return emit(&builder, IR_IOR, emit_int(&builder, IR_IAND, emit_int(&builder, IR_ISHL, rate, 2), 12),
                    emit_int(&builder, IR_USHR, rate, 2));
    }
    case LOWER_FRAG_COORD:
        if (component >= 2)
            return NULL;
        IrValue *sixteenths =
            ir_convert(&builder, IR_U2F, 32, adreno_build_raw_input(&builder, kind, component));
        builder.freedoms = IR_FREEDOM_ALL;
        return emit(&builder, IR_FMUL, sixteenths,
                    ir_float_constant(generator->shader, value->type, 1.0 / 16));
    case LOWER_WORKGROUP_ID: {
        /* The scalar ALU adds the base in place: see layout.c. */
        IrValue *base = adreno_build_driver_value(generator, &builder, kind, component);
        IrValue *id = build_integer_input(&builder, &(IrIntrinsic){&workgroup_id_info, {0, component}});
        return generator->chip->has_scalar_alu ? id : emit(&builder, IR_IADD, id, base);
    }
    case LOWER_SUBGROUP_ID: {
        IrValue *shift = adreno_build_driver_value(generator, &builder, kind, 0);
        return emit(&builder, IR_USHR, local_index(generator, &builder), shift);
    }
    case LOWER_SUBGROUP_LANE:
        if (generator->chip->has_fiber_id && generator->lowering->stage != VKREFIT_STAGE_COMPUTE)
            return NULL;
        return lane_from_index(generator, &builder);
    default: return NULL;
    }
}

void adreno_lay_out_descriptors(AdrenoGenerator *generator)
{
    const Lowering *lowering = generator->lowering;
    uint64_t next = 0;
    for (uint32_t i = 0; i < lowering->bindings.count; i++) {
        const LowerBinding *binding = &lowering->bindings.items[i];
        uint32_t base = MIN(binding->set, generator->chip->bindless_bases - 1);
        if (i && base != generator->launch->bindings.items[i - 1].base)
            next = 0;
        uint32_t stride = binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ? 2 : 1;
        array_push(generator->arena, &generator->launch->bindings,
                   (AdrenoBinding){binding->set, binding->binding, binding->count, base, next, stride});
        /* The count of an inline block is its size in bytes. */
        next +=
            binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : (uint64_t)stride * binding->count;
        if (next > MAX_DESCRIPTORS)
            ir_unsupported(generator->shader, "more than %d descriptors in a set", MAX_DESCRIPTORS);
    }
}

static void prepare_descriptor(AdrenoGenerator *generator, IrValue *value)
{
    LowerDescriptor descriptor = lower_descriptor(value);
    const AdrenoBinding *binding = &generator->launch->bindings.items[descriptor.binding];
    IrBuilder builder = ir_builder_before(value);
    uint32_t first = binding->first + (descriptor.kind == LOWER_SAMPLER ? binding->stride - 1 : 0);
    IrValue *index = descriptor.element;
    if (index->op == IR_CONSTANT) {
        index = emit_word(&builder, first + index->bits * binding->stride);
    } else {
        if (binding->stride == 2)
            index = emit_int(&builder, IR_ISHL, index, 1);
        index = adreno_add_constant(&builder, index, first);
    }
    ir_set_operand(value, 0, index);
}

static IrValue *last_level(IrBuilder *builder, const LowerImage *image)
{
    LowerImage query = {LOWER_IMAGE_LEVELS, image->dimension, image->is_array, .image = image->image};
    IrValue *levels = lower_build_image(builder, &query, ir_int_type(builder->shader, 32));
    return ir_convert(builder, IR_I2F, 32, emit_int(builder, IR_IADD, levels, UINT32_MAX));
}

/* The sampler truncates a layer, where Vulkan rounds it, and gives zero for a least level that the image
 * lacks. */
static bool prepare_sample(IrValue *value)
{
    LowerImage image = lower_image(value);
    if (!image.layer && !image.min_lod)
        return false;
    IrBuilder builder = ir_builder_before(value);
    if (image.layer)
        image.layer =
            emit(&builder, IR_FADD, image.layer, ir_float_constant(builder.shader, image.layer->type, 0.5));
    if (image.min_lod)
        image.min_lod = emit(&builder, IR_FMIN, image.min_lod, last_level(&builder, &image));
    ir_replace(value, lower_build_image(&builder, &image, value->type));
    return true;
}

/* sin and cos are accurate only from -pi to pi. */
static void reduce_angle(IrValue *value)
{
    IrBuilder builder = ir_builder_before(value);
    IrShader *shader = builder.shader;
    IrValue *angle = ir_operand(value, 0);
    IrValue *turns = emit(&builder, IR_FMUL, angle, ir_float_constant(shader, value->type, 0.5 / M_PI));
    turns = emit(&builder, IR_FADD, turns, ir_float_constant(shader, value->type, 0.5));
    IrValue *part = emit(&builder, IR_FSUB, turns, emit(&builder, IR_FFLOOR, turns));
    angle = emit(&builder, IR_FMUL, part, ir_float_constant(shader, value->type, 2 * M_PI));
    ir_set_operand(value, 0, emit(&builder, IR_FADD, angle, ir_float_constant(shader, value->type, -M_PI)));
}

/* One fence serves both of `memoryBarrier(); barrier();`. */
static void join_next_barrier(IrValue *barrier)
{
    IrValue *next = barrier->next;
    if (lower_id(next) != LOWER_BARRIER || lower_literal(barrier, 0) & LOWER_BARRIER_WORKGROUP)
        return;
    IrIntrinsic both = *next->intrinsic;
    for (unsigned i = 0; i < 2; i++)
        both.literals[i] |= lower_literal(barrier, i);
    next->intrinsic = arena_copy(barrier->block->function->shader->arena, &both, 1, sizeof both);
    ir_remove(barrier);
}

/* Returns whether the optimizer may find something to clean up. */
static bool prepare_instruction(AdrenoGenerator *generator, IrValue *value)
{
    if (value->op == IR_FSIN || value->op == IR_FCOS) {
        reduce_angle(value);
        return true;
    }
    switch (lower_id(value)) {
    case LOWER_SYSTEM_VALUE: {
        IrValue *replacement = prepare_system_value(generator, value);
        if (replacement)
            ir_replace(value, replacement);
        return replacement;
    }
    case LOWER_DESCRIPTOR:
        prepare_descriptor(generator, value);
        return ir_operand(value, 0)->op != IR_CONSTANT;
    case LOWER_LOAD:
    case LOWER_STORE:
    case LOWER_ATOMIC: return adreno_prepare_access(generator, value);
    case LOWER_BARRIER: join_next_barrier(value); return false;
    case LOWER_SAMPLE:
    case LOWER_GATHER: return prepare_sample(value);
    case LOWER_READ_LANE: {
        if (generator->chip->has_fiber_id)
            return false;
        IrBuilder builder = ir_builder_before(value);
        ir_set_operand(value, 1,
                       emit(&builder, IR_IEQ, lane_from_index(generator, &builder), ir_operand(value, 1)));
        return true;
    }
    default: return false;
    }
}

void adreno_prepare(AdrenoGenerator *generator)
{
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction_safe (value, block) {
            if (prepare_instruction(generator, value))
                generator->job->changes |= BACKEND_UNOPTIMIZED;
        }
    }
}
