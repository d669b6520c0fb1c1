#include "profiler.h"

#include <stdlib.h>

enum { SMALLEST_CLASS = 6, CHUNK_SIZE = 4 << 20 };

#define MAPPABLE (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

typedef struct Chunk {
    struct Chunk *next;
    VkDeviceMemory memory;
    Range whole;
    size_t size, used;
} Chunk;

static void destroy_chunk(Profiler *profiler, Chunk *chunk)
{
    profiler->next.DestroyBuffer(profiler->device->handle, chunk->whole.buffer, NULL);
    profiler->next.FreeMemory(profiler->device->handle, chunk->memory, NULL);
    free(chunk);
}

static bool allocate_memory(Profiler *profiler, const Heap *heap, Chunk *chunk, VkMemoryPropertyFlags wanted)
{
    VkMemoryRequirements needs;
    profiler->next.GetBufferMemoryRequirements(profiler->device->handle, chunk->whole.buffer, &needs);
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    /* Of the types that fit, the first has the fewest other properties. */
    for (uint32_t type = 0; type < profiler->memory.memoryTypeCount; type++) {
        if (!(needs.memoryTypeBits >> type & 1) ||
            (profiler->memory.memoryTypes[type].propertyFlags & wanted) != wanted)
            continue;
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     heap->is_for_shaders ? &flags : NULL, needs.size, type};
        VkDeviceMemory memory;
        if (profiler->next.AllocateMemory(profiler->device->handle, &info, NULL, &memory) == VK_SUCCESS)
            chunk->memory = memory;
        break;
    }
    return chunk->memory != VK_NULL_HANDLE;
}

static bool fill_chunk(Profiler *profiler, const Heap *heap, Chunk *chunk)
{
    const ProfileFunctions *next = &profiler->next;
    VkDevice device = profiler->device->handle;
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = chunk->size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                 (heap->is_for_shaders
                      ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
                      : VK_BUFFER_USAGE_TRANSFER_DST_BIT),
        .sharingMode = profiler->families.count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = profiler->families.count,
        .pQueueFamilyIndices = profiler->families.items,
    };
    VkBuffer buffer;
    if (next->CreateBuffer(device, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    chunk->whole.buffer = buffer;
    VkMemoryPropertyFlags fast =
        heap->is_for_shaders ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT : VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    void *bytes;
    if (!(allocate_memory(profiler, heap, chunk, MAPPABLE | fast) ||
          allocate_memory(profiler, heap, chunk, MAPPABLE)) ||
        next->BindBufferMemory(device, buffer, chunk->memory, 0) != VK_SUCCESS ||
        next->MapMemory(device, chunk->memory, 0, VK_WHOLE_SIZE, 0, &bytes) != VK_SUCCESS)
        return false;
    chunk->whole.bytes = bytes;
    if (!heap->is_for_shaders)
        return true;
    PFN_vkGetBufferDeviceAddress get_address =
        next->GetBufferDeviceAddressKHR ? next->GetBufferDeviceAddressKHR : next->GetBufferDeviceAddress;
    chunk->whole.address = get_address(
        device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer});
    return true;
}

/* Needs the lock. */
static Range *take_range(Profiler *profiler, Heap *heap, unsigned size_class)
{
    Range *range = heap->free[size_class];
    if (range) {
        heap->free[size_class] = range->next_free;
        return range;
    }
    Chunk *chunk = heap->chunks;
    size_t size = (size_t)1 << size_class;
    range = chunk && chunk->size - chunk->used >= size ? arena_new(&profiler->device->arena, Range) : NULL;
    if (range) {
        *range = (Range){NULL,
                         chunk->whole.buffer,
                         chunk->used,
                         chunk->whole.address + chunk->used,
                         chunk->whole.bytes + chunk->used,
                         size_class};
        chunk->used += size;
    }
    return range;
}

Range *heap_allocate(Profiler *profiler, Heap *heap, size_t size)
{
    unsigned size_class = SMALLEST_CLASS;
    while ((size_t)1 << size_class < size) {
        if (++size_class == ARRAY_SIZE(heap->free))
            return NULL;
    }
    profiler_lock(profiler);
    Range *range = take_range(profiler, heap, size_class);
    profiler_unlock(profiler);
    Chunk *chunk = range ? NULL : calloc(1, sizeof *chunk);
    if (!chunk)
        return range;
    chunk->size = MAX((size_t)1 << size_class, (size_t)CHUNK_SIZE);
    if (!fill_chunk(profiler, heap, chunk)) {
        destroy_chunk(profiler, chunk);
        return NULL;
    }
    profiler_lock(profiler);
    chunk->next = heap->chunks;
    heap->chunks = chunk;
    range = take_range(profiler, heap, size_class);
    profiler_unlock(profiler);
    return range;
}

void heap_free(Profiler *profiler, Heap *heap, Range *range)
{
    if (!range)
        return;
    profiler_lock(profiler);
    range->next_free = heap->free[range->size_class];
    heap->free[range->size_class] = range;
    profiler_unlock(profiler);
}

void heap_destroy(Profiler *profiler, Heap *heap)
{
    while (heap->chunks) {
        Chunk *chunk = heap->chunks;
        heap->chunks = chunk->next;
        destroy_chunk(profiler, chunk);
    }
}
