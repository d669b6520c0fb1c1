#include "record/describe.h"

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

static void read_specialization(Description *pipeline, const VkSpecializationInfo *info,
                                VkrefitStageInfo *stage)
{
    VkrefitSpecialization *constants =
        info ? arena_allocate(&pipeline->arena, info->mapEntryCount, sizeof *constants) : NULL;
    stage->specializations = constants;
    for (uint32_t i = 0; constants && i < info->mapEntryCount; i++) {
        /* An entry for a constant that the module lacks may have any size. */
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->size == 0 || entry->size > sizeof constants->bits ||
            (uint64_t)entry->offset + entry->size > info->dataSize)
            continue;
        VkrefitSpecialization *constant = &constants[stage->specialization_count++];
        constant->id = entry->constantID;
        constant->bits = structure_load((const char *)info->pData + entry->offset, entry->size);
    }
}

/* The new stage has no code yet. */
static void add_stage(Description *pipeline, VkShaderStageFlagBits bit, const char *entry,
                      const VkSpecializationInfo *specialization, const void *chain)
{
    size_t index = pipeline->record.stages.count++;
    pipeline->own_stage_count++;
    VkrefitStageInfo *info = &pipeline->record.stages.items[index].info;
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; stage < VKREFIT_STAGE_COUNT; stage++) {
        if (stage_bits[stage] == bit)
            info->stage = stage;
    }
    info->entry = arena_text(&pipeline->arena, entry);
    read_specialization(pipeline, specialization, info);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *subgroup =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (subgroup)
        info->required_subgroup_size = subgroup->requiredSubgroupSize;
    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(chain, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    if (name)
        pipeline->record.stages.items[index].name = arena_text(&pipeline->arena, name->pObjectName);
}

/* ---- Pipelines ---- */

static void read_layout(Description *pipeline, const Layout *layout)
{
    VkrefitState *state = &pipeline->record.state;
    if (layout) {
        state->bindings =
            arena_copy(&pipeline->arena, layout->bindings, layout->count, sizeof *layout->bindings);
        state->binding_count = state->bindings ? layout->count : 0;
    }
}

static bool is_robust(VkPipelineRobustnessBufferBehaviorEXT behavior, bool device_default)
{
    if (behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT)
        return device_default;
    return behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
}

static void set_robustness(Description *pipeline, bool robust)
{
    uint32_t *features = &pipeline->record.device.features;
    *features = (*features & ~VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS) |
                (robust ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0);
}

static bool has_robustness(const Description *pipeline)
{
    return pipeline->record.device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
}

/* The compiler has one switch for a pipeline, which is on if any stage's buffers are robust. */
static void read_robustness(Description *pipeline, const PipelineSource *source)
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
        description_salt(pipeline, &robust, sizeof robust);
}

static void add_library(Description *pipeline, const Description *library)
{
    if (library->record.stages.count)
        set_robustness(pipeline, has_robustness(library) ||
                                     (pipeline->record.stages.count && has_robustness(pipeline)));
    description_add_library(pipeline, library);
}

static const char *reason_to_keep_original(VkFlags64 flags)
{
    if (flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR)
        return "the game will keep this pipeline's binaries";
    if (flags & VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR)
        return "the game will replay this pipeline's shader group handles";
    return NULL;
}

Description *describe_common_parts(Describer *describer, const PipelineSource *source)
{
    uint32_t library_count = source->libraries ? source->libraries->libraryCount : 0;
    size_t capacity = source->stage_count;
    for (uint32_t i = 0; i < library_count; i++) {
        const Description *library = describer->find_library(describer, source->libraries->pLibraries[i]);
        capacity += library ? library->record.stages.count : 0;
    }
    Description *pipeline = description_create(source->kind, capacity);
    if (!pipeline)
        return NULL;

    pipeline->flags = describe_flags(source->chain, source->flags);
    pipeline->record.library = pipeline->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    pipeline->keep_original = reason_to_keep_original(pipeline->flags);
    pipeline->record.device = describer->device;
    if (pipeline->record.library)
        description_salt(pipeline, "library", strlen("library"));

    for (uint32_t i = 0; i < source->stage_count; i++) {
        const VkPipelineShaderStageCreateInfo *stage = &source->stages[i];
        add_stage(pipeline, stage->stage, stage->pName, stage->pSpecializationInfo, stage->pNext);
    }
    describer->find_code(describer, pipeline, source);
    for (uint32_t i = 0; i < source->stage_count; i++) {
        if (pipeline->record.stages.items[i].info.stage == VKREFIT_STAGE_ANY)
            pipeline->record.stages.items[i].skipped = "this build does not know the kind of stage";
    }
    read_robustness(pipeline, source);
    if (capacity)
        read_layout(pipeline, describer->find_layout(describer, source->layout));

    for (uint32_t i = 0; i < library_count; i++) {
        const Description *library = describer->find_library(describer, source->libraries->pLibraries[i]);
        if (library && pipeline->record.stages.count + library->record.stages.count <= capacity)
            add_library(pipeline, library);
    }
    return pipeline;
}

VkPipelineShaderStageCreateInfo *describe_hashed_stages(const Describer *describer, Description *pipeline,
                                                        Arena *arena,
                                                        const VkPipelineShaderStageCreateInfo *stages)
{
    if (!pipeline || !describer->find_state)
        return NULL;
    VkPipelineShaderStageCreateInfo *copy =
        arena_copy(arena, stages, pipeline->own_stage_count, sizeof *copy);
    for (size_t i = 0; copy && i < pipeline->own_stage_count; i++)
        copy[i].module = (VkShaderModule)pipeline->record.stages.items[i].module;
    return copy;
}

static bool is_listed(const void *context, const void *owner, const void *pointer)
{
    (void)owner;
    const ValidPointers *valid = context;
    for (size_t i = 0; i < valid->count; i++) {
        if (valid->items[i] == pointer)
            return true;
    }
    return false;
}

void describe_whole_state(Describer *describer, Description *pipeline, VkStructureType type, const void *info,
                          const ValidPointers *valid)
{
    pipeline->create_info =
        state_entry_create(&(StateSource){describer->find_state, is_listed, describer, valid}, type, info);
    pipeline->record.create_info = pipeline->create_info ? pipeline->create_info->hash : 0;
}

/* For a copy of a create info with no pointer that may be ignored. `stages` is its array of them, or else
 * `stage` its only one. */
static Description *describe_simply(Describer *describer, const PipelineSource *source, VkStructureType type,
                                    void *copy, const VkPipelineShaderStageCreateInfo **stages,
                                    VkPipelineShaderStageCreateInfo *stage)
{
    Arena arena = {0};
    Description *pipeline = describe_common_parts(describer, source);
    const VkPipelineShaderStageCreateInfo *hashed =
        describe_hashed_stages(describer, pipeline, &arena, source->stages);
    if (hashed && stages)
        *stages = hashed;
    else if (hashed)
        *stage = *hashed;
    if (hashed)
        describe_whole_state(describer, pipeline, type, copy, &(ValidPointers){.count = 0});
    arena_free(&arena);
    return pipeline;
}

Description *describe_compute_pipeline(Describer *describer, const void *create_info)
{
    VkComputePipelineCreateInfo info = *(const VkComputePipelineCreateInfo *)create_info;
    PipelineSource source = {"compute", info.pNext, info.flags, &info.stage, 1, info.layout, NULL};
    return describe_simply(describer, &source, VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, &info, NULL,
                           &info.stage);
}

Description *describe_ray_tracing_pipeline(Describer *describer, const void *create_info)
{
    VkRayTracingPipelineCreateInfoKHR info = *(const VkRayTracingPipelineCreateInfoKHR *)create_info;
    PipelineSource source = {"ray_tracing",   info.pNext,  info.flags,       info.pStages,
                             info.stageCount, info.layout, info.pLibraryInfo};
    return describe_simply(describer, &source, VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, &info,
                           &info.pStages, NULL);
}

Description *describe_ray_tracing_pipeline_nv(Describer *describer, const void *create_info)
{
    VkRayTracingPipelineCreateInfoNV info = *(const VkRayTracingPipelineCreateInfoNV *)create_info;
    PipelineSource source = {"ray_tracing",   info.pNext,  info.flags, info.pStages,
                             info.stageCount, info.layout, NULL};
    return describe_simply(describer, &source, VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV, &info,
                           &info.pStages, NULL);
}

Description *describe_shader_object(Describer *describer, const VkShaderCreateInfoEXT *info)
{
    Description *pipeline = description_create("shader_object", 1);
    if (!pipeline)
        return NULL;
    pipeline->record.device = describer->device;
    const uint32_t salt[] = {info->sType, info->nextStage};
    description_salt(pipeline, salt, sizeof salt);

    bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    add_stage(pipeline, info->stage, is_spirv ? info->pName : NULL,
              is_spirv ? info->pSpecializationInfo : NULL, info->pNext);
    Layout *layout = describe_layout(describer, info->pSetLayouts, info->setLayoutCount);
    read_layout(pipeline, layout);
    free(layout);

    VkShaderCreateInfoEXT copy = *info;
    copy.codeSize = 0;
    copy.pName = is_spirv ? copy.pName : NULL;
    copy.pSpecializationInfo = is_spirv ? copy.pSpecializationInfo : NULL;
    if (describer->find_state)
        describe_whole_state(describer, pipeline, VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT, &copy,
                             &(ValidPointers){.count = 0});
    return pipeline;
}
