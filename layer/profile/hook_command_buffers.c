/* Hooks for the lives of command buffers. A reset needs none: nothing can run before the next begin. */
#include "recording.h"

#include <stdlib.h>

/* The game must not use a pool on two threads at once, so its list needs no lock. */
typedef struct {
    Object object;
    CommandBuffer *first;
} CommandPool;

static CommandBuffer *find(Profiler *profiler, VkCommandBuffer handle)
{
    return objects_find(profiler->device, OBJECT_COMMAND_BUFFER, (uintptr_t)handle);
}

CommandBuffer *command_buffer_of(Profiler *profiler, VkCommandBuffer handle)
{
    CommandBuffer *commands = find(profiler, handle);
    return commands && commands->state.recording ? commands : NULL;
}

static void release_command_buffer(Object *object)
{
    recording_release(((CommandBuffer *)object)->state.recording);
}

static CommandPool *find_or_add_pool(Device *device, uint64_t handle)
{
    CommandPool *pool = objects_find(device, OBJECT_COMMAND_POOL, handle);
    if (pool)
        return pool;
    pool = calloc(1, sizeof *pool);
    objects_add(device, OBJECT_COMMAND_POOL, handle, (Object *)pool);
    return objects_find(device, OBJECT_COMMAND_POOL, handle);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_AllocateCommandBuffers(VkDevice device,
                                                           const VkCommandBufferAllocateInfo *info,
                                                           VkCommandBuffer *handles)
{
    Profiler *profiler = profiler_of(device);
    VkResult result = profiler->next.AllocateCommandBuffers(device, info, handles);
    if (result != VK_SUCCESS || profiler->obstacle)
        return result;
    CommandPool *pool = find_or_add_pool(profiler->device, HANDLE_BITS(info->commandPool));
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
        CommandBuffer *commands = calloc(1, sizeof *commands);
        objects_add(profiler->device, OBJECT_COMMAND_BUFFER, (uintptr_t)handles[i], (Object *)commands);
        commands = find(profiler, handles[i]);
        if (!commands)
            continue;
        commands->object.release = release_command_buffer;
        commands->profiler = profiler;
        commands->is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        commands->next = pool->first;
        if (commands->next)
            commands->next->link = &commands->next;
        commands->link = &pool->first;
        pool->first = commands;
    }
    return result;
}

static void forget(CommandBuffer *commands)
{
    *commands->link = commands->next;
    if (commands->next)
        commands->next->link = commands->link;
    objects_remove(commands->profiler->device, OBJECT_COMMAND_BUFFER, commands->object.handle);
}

VKAPI_ATTR void VKAPI_CALL hook_FreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                                                   const VkCommandBuffer *handles)
{
    Profiler *profiler = profiler_of(device);
    for (uint32_t i = 0; i < count; i++) {
        CommandBuffer *commands = find(profiler, handles[i]);
        if (commands)
            forget(commands);
    }
    profiler->next.FreeCommandBuffers(device, pool, count, handles);
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyCommandPool(VkDevice device, VkCommandPool handle,
                                                   const VkAllocationCallbacks *allocator)
{
    Profiler *profiler = profiler_of(device);
    CommandPool *pool = objects_find(profiler->device, OBJECT_COMMAND_POOL, HANDLE_BITS(handle));
    while (pool && pool->first)
        forget(pool->first);
    objects_remove(profiler->device, OBJECT_COMMAND_POOL, HANDLE_BITS(handle));
    profiler->next.DestroyCommandPool(device, handle, allocator);
}

static void begin_recording(CommandBuffer *commands, const VkCommandBufferBeginInfo *info)
{
    recording_release(commands->state.recording);
    Recording *recording = calloc(1, sizeof *recording);
    commands->state = (CommandState){.recording = recording};
    if (!recording)
        return;
    recording->references = 1;
    recording->profiler = commands->profiler;
    if (!commands->is_secondary)
        return;
    const VkCommandBufferInheritanceInfo *inherited = info->pInheritanceInfo;
    commands->state.is_rendering = info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    commands->state.queries = inherited && (inherited->occlusionQueryEnable || inherited->pipelineStatistics);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_BeginCommandBuffer(VkCommandBuffer handle,
                                                       const VkCommandBufferBeginInfo *info)
{
    Profiler *profiler = profiler_of(handle);
    CommandBuffer *commands = find(profiler, handle);
    if (commands)
        begin_recording(commands, info);
    return profiler->next.BeginCommandBuffer(handle, info);
}
