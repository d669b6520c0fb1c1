#include "log/describe.h"

#include <stdlib.h>
#include <string.h>

static const VkShaderStageFlagBits stage_bits[VKREFIT_STAGE_COUNT] = {
    [VKREFIT_STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
    [VKREFIT_STAGE_TESS_CONTROL] = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    [VKREFIT_STAGE_TESS_EVALUATION] = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    [VKREFIT_STAGE_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
    [VKREFIT_STAGE_TASK] = VK_SHADER_STAGE_TASK_BIT_EXT,
    [VKREFIT_STAGE_MESH] = VK_SHADER_STAGE_MESH_BIT_EXT,
    [VKREFIT_STAGE_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT,
    [VKREFIT_STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
    [VKREFIT_STAGE_RAYGEN] = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
    [VKREFIT_STAGE_INTERSECTION] = VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
    [VKREFIT_STAGE_ANY_HIT] = VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
    [VKREFIT_STAGE_CLOSEST_HIT] = VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
    [VKREFIT_STAGE_MISS] = VK_SHADER_STAGE_MISS_BIT_KHR,
    [VKREFIT_STAGE_CALLABLE] = VK_SHADER_STAGE_CALLABLE_BIT_KHR,
};

VkShaderStageFlagBits describe_stage_bit(VkrefitStage stage)
{
    return stage_bits[stage];
}

VkFlags64 describe_flags(const void *chain, VkPipelineCreateFlags flags)
{
    const VkPipelineCreateFlags2CreateInfoKHR *info =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    return info ? info->flags : flags;
}

/* ---- Stages ---- */

static void read_specialization(Pipeline *pipeline, const VkSpecializationInfo *info, VkrefitStageInfo *stage)
{
    VkrefitSpecialization *constants =
        info ? pipeline_allocate(pipeline, info->mapEntryCount, sizeof *constants) : NULL;
    stage->specializations = constants;
    for (uint32_t i = 0; constants && i < info->mapEntryCount; i++) {
        /* An entry for a constant that the module lacks may have any size. */
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->size == 0 || entry->size > sizeof constants->bits ||
            (uint64_t)entry->offset + entry->size > info->dataSize)
            continue;
        VkrefitSpecialization *constant = &constants[stage->specialization_count++];
        constant->id = entry->constantID;
        _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a short constant fills the low bytes");
        memcpy(&constant->bits, (const char *)info->pData + entry->offset, entry->size);
    }
}

/* The new stage has no code yet. */
static void add_stage(Pipeline *pipeline, VkShaderStageFlagBits bit, const char *entry,
                      const VkSpecializationInfo *specialization, const void *chain)
{
    size_t index = pipeline->log.info.stage_count++;
    pipeline->own_stage_count++;
    VkrefitStageInfo *info = &pipeline->infos[index];
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage < VKREFIT_STAGE_COUNT; stage++) {
        if (stage_bits[stage] == bit)
            info->stage = stage;
    }
    info->entry = pipeline_string(pipeline, entry);
    read_specialization(pipeline, specialization, info);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *subgroup =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (subgroup)
        info->required_subgroup_size = subgroup->requiredSubgroupSize;
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(chain, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    if (name)
        pipeline->stages[index].name = pipeline_string(pipeline, name->pObjectName);
}

/* ---- Pipelines ---- */

static void read_layout(Pipeline *pipeline, const Layout *layout)
{
    VkrefitState *state = &pipeline->log.info.state;
    if (layout) {
        state->bindings = pipeline_copy(pipeline, layout->bindings, layout->count, sizeof *layout->bindings);
        state->binding_count = state->bindings ? layout->count : 0;
    }
}

static bool is_robust(VkPipelineRobustnessBufferBehaviorEXT behavior, bool device_default)
{
    if (behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT)
        return device_default;
    return behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
}

static void set_robustness(Pipeline *pipeline, bool robust)
{
    uint32_t *features = &pipeline->log.info.device.features;
    *features = (*features & ~VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS) |
                (robust ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0);
}

static bool has_robustness(const Pipeline *pipeline)
{
    return pipeline->log.info.device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
}

/* The compiler has one switch for a pipeline, which is on if any stage's buffers are robust. */
static void read_robustness(Pipeline *pipeline, const PipelineSource *source)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO;
    bool usual = has_robustness(pipeline), robust = usual && source->stage_count == 0;
    for (uint32_t i = 0; i < source->stage_count; i++) {
        const VkPipelineRobustnessCreateInfo *info = chain_find(source->stages[i].pNext, type);
        if (!info)
            info = chain_find(source->chain, type);
        robust |=
            info ? is_robust(info->storageBuffers, usual) || is_robust(info->uniformBuffers, usual) : usual;
    }
    set_robustness(pipeline, robust);
    if (robust != usual)
        pipeline_salt(pipeline, &robust, sizeof robust);
}

static void add_library(Pipeline *pipeline, const Pipeline *library)
{
    if (library->log.info.stage_count)
        set_robustness(pipeline, has_robustness(library) ||
                                     (pipeline->log.info.stage_count && has_robustness(pipeline)));
    pipeline_add_library(pipeline, library);
}

static const char *reason_to_keep_original(VkFlags64 flags)
{
    if (flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR)
        return "the game will keep this pipeline's binaries";
    if (flags & VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR)
        return "the game will replay this pipeline's shader group handles";
    return NULL;
}

Pipeline *describe_common_parts(Describer *describer, const PipelineSource *source)
{
    uint32_t library_count = source->libraries ? source->libraries->libraryCount : 0;
    size_t capacity = source->stage_count;
    for (uint32_t i = 0; i < library_count; i++) {
        const Pipeline *library = describer->find_library(describer, source->libraries->pLibraries[i]);
        capacity += library ? library->log.info.stage_count : 0;
    }
    Pipeline *pipeline = pipeline_create(source->kind, capacity);
    if (!pipeline)
        return NULL;

    pipeline->flags = describe_flags(source->chain, source->flags);
    pipeline->log.library = pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    pipeline->keep_original = reason_to_keep_original(pipeline->flags);
    pipeline->log.info.device = describer->device;
    if (pipeline->log.library)
        pipeline_salt(pipeline, "library", strlen("library"));

    for (uint32_t i = 0; i < source->stage_count; i++) {
        const VkPipelineShaderStageCreateInfo *stage = &source->stages[i];
        add_stage(pipeline, stage->stage, stage->pName, stage->pSpecializationInfo, stage->pNext);
    }
    describer->find_code(describer, pipeline, source);
    for (uint32_t i = 0; i < source->stage_count; i++) {
        if (pipeline->infos[i].stage == VKREFIT_STAGE_ANY)
            pipeline->stages[i].skipped = "this build does not know the kind of stage";
    }
    read_robustness(pipeline, source);
    if (capacity)
        read_layout(pipeline, describer->find_layout(describer, source->layout));

    for (uint32_t i = 0; i < library_count; i++) {
        const Pipeline *library = describer->find_library(describer, source->libraries->pLibraries[i]);
        if (library && pipeline->log.info.stage_count + library->log.info.stage_count <= capacity)
            add_library(pipeline, library);
    }
    return pipeline;
}

Pipeline *describe_compute_pipeline(Describer *describer, const void *create_info)
{
    const VkComputePipelineCreateInfo *info = create_info;
    PipelineSource source = {"compute", info->pNext, info->flags, &info->stage, 1, info->layout, NULL};
    return describe_common_parts(describer, &source);
}

Pipeline *describe_ray_tracing_pipeline(Describer *describer, const void *create_info)
{
    const VkRayTracingPipelineCreateInfoKHR *info = create_info;
    PipelineSource source = {"ray_tracing",    info->pNext,  info->flags,       info->pStages,
                             info->stageCount, info->layout, info->pLibraryInfo};
    return describe_common_parts(describer, &source);
}

Pipeline *describe_ray_tracing_pipeline_nv(Describer *describer, const void *create_info)
{
    const VkRayTracingPipelineCreateInfoNV *info = create_info;
    PipelineSource source = {"ray_tracing",    info->pNext,  info->flags, info->pStages,
                             info->stageCount, info->layout, NULL};
    return describe_common_parts(describer, &source);
}

Pipeline *describe_shader_object(Describer *describer, const VkShaderCreateInfoEXT *info)
{
    Pipeline *pipeline = pipeline_create("shader_object", 1);
    if (!pipeline)
        return NULL;
    pipeline->log.info.device = describer->device;
    const uint32_t salt[] = {info->sType, info->nextStage};
    pipeline_salt(pipeline, salt, sizeof salt);

    bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    add_stage(pipeline, info->stage, is_spirv ? info->pName : NULL,
              is_spirv ? info->pSpecializationInfo : NULL, info->pNext);
    Layout *layout = describe_layout(describer, info->pSetLayouts, info->setLayoutCount);
    read_layout(pipeline, layout);
    free(layout);
    return pipeline;
}
