/* Hooks for each way of making a pipeline or a shader object. */
#include "batch.h"
#include "describer.h"
#include "profile/profile.h"

static VkPipelineShaderStageCreateInfo *
copy_stages(Arena *arena, const VkPipelineShaderStageCreateInfo **stages, size_t count)
{
    VkPipelineShaderStageCreateInfo *copy = arena_copy(arena, *stages, count, sizeof *copy);
    if (copy)
        *stages = copy;
    return copy;
}

/* ---- Graphics ---- */

static VkPipelineShaderStageCreateInfo *own_graphics_stages(Arena *arena, void *info, size_t count)
{
    return copy_stages(arena, &((VkGraphicsPipelineCreateInfo *)info)->pStages, count);
}

static VkResult create_graphics(const Batch *batch, const void *infos)
{
    return batch->device->next.CreateGraphicsPipelines(batch->device->handle, batch->cache, batch->count,
                                                       infos, batch->allocator, batch->handles);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache,
                                                            uint32_t count,
                                                            const VkGraphicsPipelineCreateInfo *infos,
                                                            const VkAllocationCallbacks *allocator,
                                                            VkPipeline *pipelines)
{
    static const BatchKind kind = {OBJECT_PIPELINE, sizeof *infos, describe_graphics_pipeline,
                                   own_graphics_stages, create_graphics};
    return batch_run((Batch){&kind, device_of(device), infos, count, pipelines, allocator, .cache = cache});
}

/* ---- Compute ---- */

static VkPipelineShaderStageCreateInfo *own_compute_stage(Arena *arena, void *info, size_t count)
{
    (void)arena;
    (void)count;
    return &((VkComputePipelineCreateInfo *)info)->stage;
}

static VkResult create_compute(const Batch *batch, const void *infos)
{
    return batch->device->next.CreateComputePipelines(batch->device->handle, batch->cache, batch->count,
                                                      infos, batch->allocator, batch->handles);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateComputePipelines(VkDevice device, VkPipelineCache cache,
                                                           uint32_t count,
                                                           const VkComputePipelineCreateInfo *infos,
                                                           const VkAllocationCallbacks *allocator,
                                                           VkPipeline *pipelines)
{
    static const BatchKind kind = {OBJECT_PIPELINE, sizeof *infos, describe_compute_pipeline,
                                   own_compute_stage, create_compute};
    return batch_run((Batch){&kind, device_of(device), infos, count, pipelines, allocator, .cache = cache});
}

/* ---- Ray tracing ---- */

static VkPipelineShaderStageCreateInfo *own_ray_tracing_stages(Arena *arena, void *info, size_t count)
{
    return copy_stages(arena, &((VkRayTracingPipelineCreateInfoKHR *)info)->pStages, count);
}

static VkResult create_ray_tracing(const Batch *batch, const void *infos)
{
    return batch->device->next.CreateRayTracingPipelinesKHR(batch->device->handle, batch->operation,
                                                            batch->cache, batch->count, infos,
                                                            batch->allocator, batch->handles);
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache,
                                  uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
                                  const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
    static const BatchKind kind = {OBJECT_PIPELINE, sizeof *infos, describe_ray_tracing_pipeline,
                                   own_ray_tracing_stages, create_ray_tracing};
    return batch_run((Batch){&kind, device_of(device), infos, count, pipelines, allocator, cache, operation});
}

VKAPI_ATTR VkResult VKAPI_CALL hook_DeferredOperationJoinKHR(VkDevice handle,
                                                             VkDeferredOperationKHR operation)
{
    Device *device = device_of(handle);
    VkResult result = device->next.DeferredOperationJoinKHR(handle, operation);
    if (result == VK_SUCCESS)
        batch_complete_deferred(device, operation);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_GetDeferredOperationResultKHR(VkDevice handle,
                                                                  VkDeferredOperationKHR operation)
{
    Device *device = device_of(handle);
    VkResult result = device->next.GetDeferredOperationResultKHR(handle, operation);
    if (result != VK_NOT_READY)
        batch_complete_deferred(device, operation);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyDeferredOperationKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                                            const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_DEFERRED_OPERATION, HANDLE_BITS(operation));
    device->next.DestroyDeferredOperationKHR(handle, operation, allocator);
}

static VkPipelineShaderStageCreateInfo *own_ray_tracing_nv_stages(Arena *arena, void *info, size_t count)
{
    return copy_stages(arena, &((VkRayTracingPipelineCreateInfoNV *)info)->pStages, count);
}

static VkResult create_ray_tracing_nv(const Batch *batch, const void *infos)
{
    return batch->device->next.CreateRayTracingPipelinesNV(batch->device->handle, batch->cache, batch->count,
                                                           infos, batch->allocator, batch->handles);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRayTracingPipelinesNV(VkDevice device, VkPipelineCache cache,
                                                                uint32_t count,
                                                                const VkRayTracingPipelineCreateInfoNV *infos,
                                                                const VkAllocationCallbacks *allocator,
                                                                VkPipeline *pipelines)
{
    static const BatchKind kind = {OBJECT_PIPELINE, sizeof *infos, describe_ray_tracing_pipeline_nv,
                                   own_ray_tracing_nv_stages, create_ray_tracing_nv};
    return batch_run((Batch){&kind, device_of(device), infos, count, pipelines, allocator, .cache = cache});
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                                const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_PIPELINE, HANDLE_BITS(pipeline));
    device->next.DestroyPipeline(handle, pipeline, allocator);
}

/* ---- Shader objects ---- */

static VkResult create_shaders(const Batch *batch, const void *infos)
{
    return batch->device->next.CreateShadersEXT(batch->device->handle, batch->count, infos, batch->allocator,
                                                batch->handles);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShadersEXT(VkDevice device, uint32_t count,
                                                     const VkShaderCreateInfoEXT *infos,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkShaderEXT *shaders)
{
    static const BatchKind kind = {OBJECT_SHADER, sizeof *infos, describer_read_shader, NULL, create_shaders};
    Batch batch = {&kind, device_of(device), infos, count, shaders, allocator, .cache = VK_NULL_HANDLE};
    Arena arena = {0};
    if (profile_is_counting(batch.device))
        batch.infos = binaries_unwrap(&arena, infos, count);
    if (!batch.infos)
        memset(shaders, 0, count * sizeof(VkShaderEXT));
    VkResult result = batch.infos ? batch_run(batch) : VK_ERROR_OUT_OF_HOST_MEMORY;
    arena_free(&arena);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderEXT(VkDevice handle, VkShaderEXT shader,
                                                 const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_SHADER, HANDLE_BITS(shader));
    device->next.DestroyShaderEXT(handle, shader, allocator);
}
