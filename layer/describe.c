#include "describe.h"

#include "chain.h"
#include "process.h"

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

/* Returns the index of a new stage that has no code yet. */
static size_t add_stage(Pipeline *pipeline, VkShaderStageFlagBits bit, const char *entry,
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
    return index;
}

/* Takes over the reference to `code`. */
static void set_module(Device *device, Pipeline *pipeline, size_t index, Blob *code, uint64_t hash)
{
    LogStage *stage = &pipeline->stages[index];
    if (!code) {
        stage->skipped = "the module is over 256 MiB, or memory ran out";
        return;
    }
    pipeline_set_code(pipeline, index, code);
    stage->module = hash;
    if (pipeline->infos[index].stage == VKREFIT_STAGE_ANY)
        stage->skipped = "this build does not know the kind of stage";
    else
        stage->skipped = guard_objection(&device->session->guard, hash);
}

static void copy_module(Device *device, Pipeline *pipeline, size_t index, const void *code, size_t size)
{
    if (!code)
        size = 0;
    set_module(device, pipeline, index, size <= LOG_MAX_MODULE_SIZE ? blob_create(code, size) : NULL,
               log_module_hash(code, size));
}

static void use_module(Device *device, Pipeline *pipeline, size_t index, Module *module)
{
    set_module(device, pipeline, index, blob_keep(module->code), module->hash);
    if (module->has_unknown_struct)
        pipeline->stages[index].not_substituted =
            "the module was created with a struct that this build does not know";
    process_lock();
    module->used = true;
    pipeline->stages[index].name = pipeline_string(pipeline, module->name);
    process_unlock();
}

static void read_stage(Device *device, Pipeline *pipeline, const VkPipelineShaderStageCreateInfo *info,
                       bool from_binaries)
{
    size_t index = add_stage(pipeline, info->stage, info->pName, info->pSpecializationInfo, info->pNext);
    LogStage *stage = &pipeline->stages[index];
    Module *module = from_binaries ? NULL : objects_find(device, OBJECT_MODULE, HANDLE_BITS(info->module));
    const VkShaderModuleCreateInfo *chained =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);

    if (from_binaries) {
        stage->skipped = "the pipeline was made from binaries";
    } else if (module) {
        use_module(device, pipeline, index, module);
    } else if (!info->module && identifier && identifier->identifierSize) {
        stage->skipped = "the game gave only a module identifier";
        pipeline_salt(pipeline, identifier->pIdentifier, identifier->identifierSize);
        pipeline->keep_original = "the driver must find the pipeline by its module identifiers";
    } else if (!info->module && chained) {
        copy_module(device, pipeline, index, chained->pCode, chained->codeSize);
    } else {
        stage->skipped = "the game gave no SPIR-V for this stage";
    }

    const VkDebugUtilsObjectNameInfoEXT *name =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    if (name && name->pObjectName)
        stage->name = pipeline_string(pipeline, name->pObjectName);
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

/* The compiler has one switch for a pipeline, which is on if any stage's buffers are robust. */
static void read_robustness(Pipeline *pipeline, const PipelineSource *source)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
    uint32_t *features = &pipeline->log.info.device.features;
    bool usual = *features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS, robust = usual && source->stage_count == 0;
    for (uint32_t i = 0; i < source->stage_count; i++) {
        const VkPipelineRobustnessCreateInfoEXT *info = chain_find(source->stages[i].pNext, type);
        if (!info)
            info = chain_find(source->chain, type);
        robust |=
            info ? is_robust(info->storageBuffers, usual) || is_robust(info->uniformBuffers, usual) : usual;
    }
    if (robust != usual) {
        *features ^= VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
        pipeline_salt(pipeline, &robust, sizeof robust);
    }
}

static const Pipeline *find_library(Device *device, const PipelineSource *source, uint32_t index)
{
    const Created *library =
        objects_find(device, OBJECT_PIPELINE, HANDLE_BITS(source->libraries->pLibraries[index]));
    return library ? library->description : NULL;
}

static const char *reason_to_keep_original(VkFlags64 flags)
{
    if (flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR)
        return "the game will keep this pipeline's binaries";
    if (flags & VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR)
        return "the game will replay this pipeline's shader group handles";
    return NULL;
}

Pipeline *describe_pipeline(Device *device, const PipelineSource *source)
{
    uint32_t library_count = source->libraries ? source->libraries->libraryCount : 0;
    size_t capacity = source->stage_count;
    for (uint32_t i = 0; i < library_count; i++) {
        const Pipeline *library = find_library(device, source, i);
        capacity += library ? library->log.info.stage_count : 0;
    }
    Pipeline *pipeline = pipeline_create(source->kind, capacity);
    if (!pipeline)
        return NULL;

    VkFlags64 flags = describe_flags(source->chain, source->flags);
    pipeline->log.library = flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    pipeline->keep_original = reason_to_keep_original(flags);
    pipeline->log.info.device = device->traits;
    if (pipeline->log.library)
        pipeline_salt(pipeline, "library", strlen("library"));

    const VkPipelineBinaryInfoKHR *binaries =
        chain_find(source->chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    for (uint32_t i = 0; i < source->stage_count; i++)
        read_stage(device, pipeline, &source->stages[i], binaries && binaries->binaryCount);
    read_robustness(pipeline, source);
    if (capacity)
        read_layout(pipeline, objects_find(device, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(source->layout)));

    for (uint32_t i = 0; i < library_count; i++) {
        const Pipeline *library = find_library(device, source, i);
        if (library && pipeline->log.info.stage_count + library->log.info.stage_count <= capacity)
            pipeline_add_library(pipeline, library);
    }
    return pipeline;
}

Pipeline *describe_shader_object(Device *device, const VkShaderCreateInfoEXT *info)
{
    Pipeline *pipeline = pipeline_create("shader_object", 1);
    if (!pipeline)
        return NULL;
    pipeline->log.info.device = device->traits;
    const uint32_t salt[] = {info->sType, info->nextStage};
    pipeline_salt(pipeline, salt, sizeof salt);

    bool is_spirv = info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT;
    add_stage(pipeline, info->stage, is_spirv ? info->pName : NULL,
              is_spirv ? info->pSpecializationInfo : NULL, info->pNext);
    if (is_spirv) {
        copy_module(device, pipeline, 0, info->pCode, info->codeSize);
    } else {
        pipeline->stages[0].skipped = "the shader was made from a binary";
        pipeline_salt(pipeline, info->pCode, info->codeSize);
    }
    Layout *layout = layout_combine(device, info->pSetLayouts, info->setLayoutCount);
    read_layout(pipeline, layout);
    free(layout);
    return pipeline;
}
