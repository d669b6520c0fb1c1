/* What the files of this folder share. */
#pragma once

#include "hooks.h"
#include "profile.h"

/* ---- memory.c: host-visible buffers, handed out in powers of two ---- */

typedef struct Range {
    struct Range *next_free;
    VkBuffer buffer;
    VkDeviceSize offset;
    VkDeviceAddress address;
    char *bytes;
    unsigned size_class;
} Range;

typedef struct {
    bool is_for_shaders;
    struct Chunk *chunks;
    Range *free[32];
} Heap;

/* ---- labels.c ---- */

/* Open debug labels. What does not fit is left out. */
typedef struct {
    char path[512];
    uint16_t ends[32];
    uint32_t depth;
} LabelStack;

void labels_push(LabelStack *stack, const char *name);
/* Returns false if the stack is empty. */
bool labels_pop(LabelStack *stack);
void labels_push_all(LabelStack *stack, const LabelStack *inner);
/* Either path may be NULL or empty; the result is NULL if both are. */
const char *labels_join(Arena *arena, const char *outer, const char *inner);

/* ---- The profiler of a device ---- */

typedef struct {
    VkShaderStageFlags stages_with_stores, stages_with_subgroups;
    bool has_64_bit_atomics, lacks_device_scope;
} Abilities;

typedef struct Profiler {
    Device *device;
    ProfileFunctions next;
    PFN_vkSetDeviceLoaderData set_loader_data;
    const char *obstacle; /* NULL, or why nothing can be counted */
    Abilities abilities;
    VkPhysicalDeviceMemoryProperties memory;
    ARRAY(uint32_t) families; /* of the game's queues */
    atomic_bool has_failed;   /* counts were lost, so that no more are logged */

    /* The rest needs the device's lock, as does the device's arena. */
    Heap counters, snapshots;
    struct Errand *idle_errands;
    struct Collector *collector;
} Profiler;

static inline Profiler *profiler_of(const void *dispatchable)
{
    return device_of((VkDevice)dispatchable)->profiler;
}

static inline void profiler_lock(Profiler *profiler)
{
    pthread_mutex_lock(&profiler->device->lock);
}

static inline void profiler_unlock(Profiler *profiler)
{
    pthread_mutex_unlock(&profiler->device->lock);
}

/* Tells the user once. */
void profiler_fail(Profiler *profiler, const char *cause);

/* features.c: returns NULL, or why the device cannot count. */
const char *features_enable(const Instance *instance, VkPhysicalDevice physical, VkDeviceCreateInfo *info,
                            Arena *arena, Abilities *abilities);

/* NULL when out of memory. The range is not zeroed. */
Range *heap_allocate(Profiler *profiler, Heap *heap, size_t size);
/* Accepts NULL. */
void heap_free(Profiler *profiler, Heap *heap, Range *range);
void heap_destroy(Profiler *profiler, Heap *heap);
