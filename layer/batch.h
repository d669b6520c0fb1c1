/* One call that creates pipelines or shader objects, of any kind: describe them, substitute their code, call
 * the driver, fall back to the originals if it refuses, and log the outcome. */
#pragma once

#include "objects.h"
#include "substitute.h"

typedef struct Batch Batch;

typedef struct {
    ObjectKind object;
    size_t info_size;
    DescribePipeline *describe;
    /* Gives a copy of a create info its own array of `count` stages, and returns that. NULL for shader
     * objects. */
    VkPipelineShaderStageCreateInfo *(*own_stages)(Arena *arena, void *info, size_t count);
    VkResult (*create)(const Batch *batch, const void *infos);
} BatchKind;

struct Batch {
    const BatchKind *kind;
    Device *device;
    const void *infos;
    uint32_t count;
    void *handles; /* VkPipeline or VkShaderEXT */
    const VkAllocationCallbacks *allocator;
    VkPipelineCache cache;
    VkDeferredOperationKHR operation;
};

VkResult batch_run(Batch batch);

/* Call when the driver says that a deferred operation is complete: its pipelines now have handles. */
void batch_complete_deferred(Device *device, VkDeferredOperationKHR operation);
