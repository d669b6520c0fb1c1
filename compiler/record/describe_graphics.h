/* What the two files that read a graphics pipeline's create info share. */
#pragma once

#include "record/describe.h"

enum {
    VERTEX_INPUT = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
    PRE_RASTERIZATION = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
    FRAGMENT_SHADER = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
    FRAGMENT_OUTPUT = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
    ALL_PARTS = VERTEX_INPUT | PRE_RASTERIZATION | FRAGMENT_SHADER | FRAGMENT_OUTPUT,
    ALL_CHANNELS = 0xf,
    MOST_VERTEX_BINDINGS = 256, /* above what any device has */
};

typedef struct {
    Describer *describer;
    const VkGraphicsPipelineCreateInfo *info;
    Description *pipeline;
    VkFlags parts; /* those that this create info defines */
} Reader;

bool graphics_is_dynamic(const Reader *reader, VkDynamicState state);
/* Returns false if the create info does not tell what the attachments are. It may still tell the views. */
bool graphics_find_subpass(const Reader *reader, Subpass *subpass);
bool graphics_has_color(const Subpass *subpass);

void graphics_keep_whole_state(const Reader *reader);
