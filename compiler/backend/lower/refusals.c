/* Says what is unsupported in the words that a game's developer knows it by. */
#include "backend/lower/passes.h"

#include <string.h>

/* The first row whose `part` is in the name counts. */
static const struct {
    const char *part, *words;
    LowerFeature feature;
} features[] = {
    {"Abort", "aborting a shader", LOWER_FEATURE_OTHER},
    {"AtomicFAdd", "atomic addition of floats", LOWER_FEATURE_FLOAT_ATOMICS},
    {"AtomicFM", "atomic minimum and maximum of floats", LOWER_FEATURE_FLOAT_ATOMICS},
    {"AttachmentRead", "tile images", LOWER_FEATURE_OTHER},
    {"BaryCoord", "fragment barycentrics", LOWER_FEATURE_BARYCENTRICS},
    {"BitcastExtract", "floats of fewer than 8 bits", LOWER_FEATURE_OTHER},
    {"ConstantData", "strings for aborting a shader", LOWER_FEATURE_OTHER},
    {"ControlBarrierArrive", "split barriers", LOWER_FEATURE_OTHER},
    {"ControlBarrierWait", "split barriers", LOWER_FEATURE_OTHER},
    {"CooperativeMatri", "cooperative matrices", LOWER_FEATURE_COOPERATIVE_TYPES},
    {"CooperativeVector", "cooperative vectors", LOWER_FEATURE_COOPERATIVE_TYPES},
    {"CopyMemorySized", "copying a run of bytes that is not a constant part of a buffer",
     LOWER_FEATURE_OTHER},
    {"ExplicitInterp", "fragment barycentrics", LOWER_FEATURE_BARYCENTRICS},
    {"FragInvocationCount", "fragment density maps", LOWER_FEATURE_DENSITY_MAPS},
    {"FragSize", "fragment density maps", LOWER_FEATURE_DENSITY_MAPS},
    {"Float64", "64-bit floats", LOWER_FEATURE_FLOAT64},
    {"Footprint", "texture footprint queries", LOWER_FEATURE_OTHER_VENDOR},
    {"FragmentFetch", "reading compressed multisampled images", LOWER_FEATURE_SAMPLE_STORAGE},
    {"FragmentMask", "reading compressed multisampled images", LOWER_FEATURE_SAMPLE_STORAGE},
    {"FullyCovered", "inner coverage of conservative rasterization", LOWER_FEATURE_INNER_COVERAGE},
    {"GroupNonUniformQuad", "quad operations", LOWER_FEATURE_QUAD_OPERATIONS},
    {"ImageGatherBiasLod", "gathers with a bias or a level of detail", LOWER_FEATURE_OTHER_VENDOR},
    {"ImageReadWriteLod", "a level of detail on a storage image", LOWER_FEATURE_OTHER_VENDOR},
    {"ImageSparse", "sparse residency queries", LOWER_FEATURE_OTHER},
    {"Int64Atomics", "64-bit atomics", LOWER_FEATURE_INT64_ATOMICS},
    {"Int64Image", "64-bit images", LOWER_FEATURE_INT64_IMAGES},
    {"Interlock", "fragment shader interlock", LOWER_FEATURE_INTERLOCK},
    {"PerPrimitive", "per-primitive inputs from a mesh shader", LOWER_FEATURE_PRIMITIVE_INPUTS},
    {"PerVertex", "per-vertex fragment inputs", LOWER_FEATURE_BARYCENTRICS},
    {"PerView", "per-view outputs", LOWER_FEATURE_OTHER_VENDOR},
    {"PtrDiff", "variable pointers", LOWER_FEATURE_OTHER},
    {"PtrEqual", "variable pointers", LOWER_FEATURE_OTHER},
    {"PtrNotEqual", "variable pointers", LOWER_FEATURE_OTHER},
    {"RayQuery", "ray queries", LOWER_FEATURE_RAY_QUERIES},
    {"ReadClock", "shader clocks", LOWER_FEATURE_CLOCKS},
    {"Rect", "rectangle textures", LOWER_FEATURE_OTHER},
    {"ShadingRate", "variable-rate shading", LOWER_FEATURE_SHADING_RATE},
    {"StorageImageMultisample", "multisampled storage images", LOWER_FEATURE_SAMPLE_STORAGE},
    {"Tensor", "tensors", LOWER_FEATURE_OTHER_VENDOR},
    {"TileImage", "tile images", LOWER_FEATURE_OTHER},
    {"ViewportMask", "viewport masks", LOWER_FEATURE_OTHER_VENDOR},
    {"AMD", "an extension of AMD's", LOWER_FEATURE_OTHER_VENDOR},
    {"ARM", "an extension of Arm's", LOWER_FEATURE_OTHER_VENDOR},
    {"INTEL", "an extension of Intel's", LOWER_FEATURE_OTHER_VENDOR},
    {"NV", "an extension of NVIDIA's", LOWER_FEATURE_OTHER_VENDOR},
    {"QCOM", "an extension of Qualcomm's", LOWER_FEATURE_OTHER},
};

void lower_refuse_feature(IrShader *shader, LowerFeature feature, const char *words)
{
    shader->arena->failure->feature = feature;
    ir_unsupported(shader, "%s", words);
}

void lower_refuse(IrShader *shader, const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        if (strstr(name, features[i].part))
            lower_refuse_feature(shader, features[i].feature,
                                 arena_format(shader->arena, "%s (%s)", features[i].words, name));
    }
    ir_unsupported(shader, "this use of %s", name);
}

void lower_refuse_type(IrShader *shader, const IrType *type)
{
    const char *name = spirv_type_name(type);
    if (!strncmp(name, "Op", strlen("Op")))
        lower_refuse(shader, name);
    ir_unsupported(shader, "%s", name);
}

void lower_refuse_rays(const BackendJob *job, LowerFeature feature, const char *words)
{
    const Target *target = job->target;
    if (target && target->driver)
        words = arena_format(job->shader->arena, "%s; the target %s:%s has the driver's own figures", words,
                             target->driver, target->name);
    lower_refuse_feature(job->shader, feature, words);
}

/* A name that users know, in place of that of the first type or instruction. */
void lower_refuse_ray_queries(const Lowering *lowering)
{
    if (!ir_has_capability(lowering->shader, SpvCapabilityRayQueryKHR))
        return;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (ir_is_spirv(instruction, SpvOpRayQueryInitializeKHR))
                lower_refuse_rays(lowering->job, LOWER_FEATURE_RAY_QUERIES, "ray queries");
        }
    }
}

bool lower_refuse_float64(Lowering *lowering)
{
    if (lowering->options.has_float64)
        return false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (instruction->type->kind == IR_TYPE_FLOAT && instruction->type->bit_size == 64)
                lower_refuse(lowering->shader, "Float64");
        }
    }
    return false;
}

bool lower_waive_subgroup_size(Lowering *lowering)
{
    uint32_t *required = &lowering->job->required_subgroup_size;
    if (!*required || *required == lowering->options.subgroup_size)
        return false;
    lowering->job->caveat = arena_format(
        lowering->shader->arena,
        "costed at the chip's own subgroup size, as it lacks the required size of %u", *required);
    *required = 0;
    return true;
}
