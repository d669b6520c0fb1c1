/* Reads create infos into Pipelines, never following a pointer that Vulkan says is ignored. Each function
 * returns NULL when out of memory. */
#pragma once

#include "objects.h"

/* What the create infos of all kinds of pipeline have in common. */
typedef struct {
    const char *kind;
    const void *chain;
    VkPipelineCreateFlags flags;
    const VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    VkPipelineLayout layout;
    const VkPipelineLibraryCreateInfoKHR *libraries;
} PipelineSource;

Pipeline *describe_pipeline(Device *device, const PipelineSource *source);
Pipeline *describe_graphics_pipeline(Device *device, const VkGraphicsPipelineCreateInfo *info);
Pipeline *describe_shader_object(Device *device, const VkShaderCreateInfoEXT *info);

/* With maintenance5, those in the chain replace the create info's own. */
VkFlags64 describe_flags(const void *chain, VkPipelineCreateFlags flags);
VkShaderStageFlagBits describe_stage_bit(VkrefitStage stage);
