/* Hooks for queues: submissions, labels and presents. */
#include "submission.h"

#include <stdlib.h>

static void add_queue(Profiler *profiler, VkQueue handle, uint32_t family)
{
    Queue *queue = profiler->obstacle ? NULL : calloc(1, sizeof *queue);
    if (!queue)
        return;
    queue->family = family;
    objects_add(profiler->device, OBJECT_QUEUE, (uintptr_t)handle, &queue->object);
}

VKAPI_ATTR void VKAPI_CALL hook_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index,
                                               VkQueue *queue)
{
    Profiler *profiler = profiler_of(device);
    profiler->next.GetDeviceQueue(device, family, index, queue);
    add_queue(profiler, *queue, family);
}

VKAPI_ATTR void VKAPI_CALL hook_GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info,
                                                VkQueue *queue)
{
    Profiler *profiler = profiler_of(device);
    profiler->next.GetDeviceQueue2(device, info, queue);
    add_queue(profiler, *queue, info->queueFamilyIndex);
}

/* ---- Submissions ---- */

VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                                VkFence fence)
{
    Profiler *profiler = profiler_of(queue);
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += infos[i].commandBufferCount;
    VkCommandBuffer *handles = total ? calloc(total, sizeof(VkCommandBuffer)) : NULL, *next = handles;
    for (uint32_t i = 0; handles && i < count; i++) {
        for (uint32_t j = 0; j < infos[i].commandBufferCount; j++)
            *next++ = infos[i].pCommandBuffers[j];
    }
    Submission *submission = submission_begin(profiler, queue, handles, total);
    free(handles);
    VkResult result = profiler->next.QueueSubmit(queue, count, infos, fence);
    submission_end(submission, queue, result);
    return result;
}

static VkResult submit_2(Profiler *profiler, PFN_vkQueueSubmit2 submit, VkQueue queue, uint32_t count,
                         const VkSubmitInfo2 *infos, VkFence fence)
{
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += infos[i].commandBufferInfoCount;
    VkCommandBuffer *handles = total ? calloc(total, sizeof(VkCommandBuffer)) : NULL, *next = handles;
    for (uint32_t i = 0; handles && i < count; i++) {
        for (uint32_t j = 0; j < infos[i].commandBufferInfoCount; j++)
            *next++ = infos[i].pCommandBufferInfos[j].commandBuffer;
    }
    Submission *submission = submission_begin(profiler, queue, handles, total);
    free(handles);
    VkResult result = submit(queue, count, infos, fence);
    submission_end(submission, queue, result);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                                                 VkFence fence)
{
    Profiler *profiler = profiler_of(queue);
    return submit_2(profiler, profiler->next.QueueSubmit2, queue, count, infos, fence);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_QueueSubmit2KHR(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                                                    VkFence fence)
{
    Profiler *profiler = profiler_of(queue);
    return submit_2(profiler, profiler->next.QueueSubmit2KHR, queue, count, infos, fence);
}

/* ---- Labels ---- */

/* NULL ends the last one. */
static void change_label(Profiler *profiler, VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    Queue *queue = objects_find(profiler->device, OBJECT_QUEUE, (uintptr_t)handle);
    if (!queue)
        return;
    profiler_lock(profiler);
    if (label)
        labels_push(&queue->own_labels, label->pLabelName);
    else
        labels_pop(&queue->own_labels);
    profiler_unlock(profiler);
}

VKAPI_ATTR void VKAPI_CALL hook_QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
    Profiler *profiler = profiler_of(queue);
    change_label(profiler, queue, label);
    profiler->next.QueueBeginDebugUtilsLabelEXT(queue, label);
}

VKAPI_ATTR void VKAPI_CALL hook_QueueEndDebugUtilsLabelEXT(VkQueue queue)
{
    Profiler *profiler = profiler_of(queue);
    change_label(profiler, queue, NULL);
    profiler->next.QueueEndDebugUtilsLabelEXT(queue);
}

/* ---- Frames ---- */

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkSwapchainKHR *swapchain)
{
    frames_note_swapchain();
    return profiler_of(device)->next.CreateSwapchainKHR(device, info, allocator, swapchain);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
    Profiler *profiler = profiler_of(queue);
    frames_present(profiler->device->session);
    return profiler->next.QueuePresentKHR(queue, info);
}
