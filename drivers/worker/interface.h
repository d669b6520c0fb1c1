/* The layout, attributes and attachments that modules need, where no game has given any. */
#pragma once

#include "util/arena.h"

#include <vulkan/vulkan_core.h>

/* Empty when zeroed. Attributes and attachments are 32-bit RGBA. */
typedef struct {
    ARRAY(VkrefitBinding) bindings;
    ARRAY(VkrefitAttribute) attributes;
    uint32_t color_formats[VKREFIT_MAX_COLOR_ATTACHMENTS];
    uint32_t input_attachment_count;
    bool has_topology; /* a geometry shader demands one */
    VkPrimitiveTopology topology;
} Interface;

/* Adds what a stage's module declares, and returns its specialization. The module must be aligned, and the
 * arena have a Failure. */
const VkSpecializationInfo *interface_add(Arena *arena, Interface *interface, const VkrefitStageInfo *stage);
