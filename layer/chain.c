#include "chain.h"

static size_t size_of(VkStructureType type)
{
    if (type == VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO)
        return sizeof(VkLayerDeviceCreateInfo);
    const Structure *structure = structure_find(type);
    return structure ? structure->size : 0;
}

const VkBaseInStructure *chain_find_unknown(const void *chain)
{
    const VkBaseInStructure *item = chain;
    while (item && size_of(item->sType))
        item = item->pNext;
    return item;
}

/* Copies the structs after `head` up to that of `type`, and returns the one before that, or NULL. */
static VkBaseOutStructure *copy_through(Arena *arena, VkBaseOutStructure *head, VkStructureType type)
{
    for (VkBaseOutStructure *last = head; last->pNext; last = last->pNext) {
        size_t size = size_of(last->pNext->sType);
        last->pNext = size ? arena_copy(arena, last->pNext, 1, size) : NULL;
        if (!last->pNext)
            return NULL;
        if (last->pNext->sType == type)
            return last;
    }
    return NULL;
}

void *chain_edit(Arena *arena, const void **chain, VkStructureType type)
{
    VkBaseOutStructure head = {.pNext = (void *)*chain};
    VkBaseOutStructure *before = copy_through(arena, &head, type);
    if (!before)
        return NULL;
    *chain = head.pNext;
    return before->pNext;
}

bool chain_remove(Arena *arena, const void **chain, VkStructureType type)
{
    if (!chain_find(*chain, type))
        return true;
    VkBaseOutStructure head = {.pNext = (void *)*chain};
    VkBaseOutStructure *before = copy_through(arena, &head, type);
    if (!before)
        return false;
    before->pNext = before->pNext->pNext;
    *chain = head.pNext;
    return true;
}

bool chain_change_pipeline_flags(Arena *arena, void *create_info, VkFlags cleared, VkFlags set)
{
    const VkStructureType wide_type = VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR;
    /* All kinds start alike. */
    struct {
        VkStructureType type;
        const void *chain;
        VkPipelineCreateFlags flags;
    } start;
    memcpy(&start, create_info, sizeof start);
    start.flags = (start.flags & ~cleared) | set;
    VkPipelineCreateFlags2CreateInfoKHR *wide = chain_edit(arena, &start.chain, wide_type);
    if (wide)
        wide->flags = (wide->flags & ~(VkFlags64)cleared) | set;
    memcpy(create_info, &start, offsetof(VkComputePipelineCreateInfo, flags) + sizeof start.flags);
    return wide || !chain_find(start.chain, wide_type);
}
