/* Runs compute shaders on lavapipe, Mesa's CPU driver. A Vulkan error fails the running test. */
#pragma once

#include "spirv/spirv.h"

enum { LAVAPIPE_MOST_BUFFERS = 8 };

/* Its binding in set 0 is its place in the list. */
typedef struct {
    void *data; /* copied in before the run, and out after it */
    size_t size;
    bool is_uniform; /* else a storage buffer */
} LavapipeBuffer;

/* Whether the driver is installed. The first call creates the device, with every feature that it has. */
bool lavapipe_is_available(void);

/* Dispatches `group_count` workgroups of the entry point "main", and waits for them. */
void lavapipe_run(SpirvModule module, const LavapipeBuffer *buffers, unsigned buffer_count,
                  unsigned group_count);
