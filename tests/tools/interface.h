/* The layout, attributes and attachments that a lone, valid module needs. */
#pragma once

#include <stddef.h>
#include <vulkan/vulkan.h>

enum { MAX_SETS = 8, MAX_BINDINGS = 256, MAX_ATTRIBUTES = 32, MAX_COLORS = 8 };

typedef struct {
    const char *entry;           /* the first; NULL if there is none */
    VkShaderStageFlagBits stage; /* 0 unless vertex, fragment or compute */
    VkDescriptorSetLayoutBinding bindings[MAX_SETS][MAX_BINDINGS];
    uint32_t binding_counts[MAX_SETS], set_count;
    VkVertexInputAttributeDescription attributes[MAX_ATTRIBUTES];
    uint32_t attribute_count;
    VkFormat colors[MAX_COLORS];
    uint32_t color_count, input_attachment_count;
} Interface;

/* `interface` starts zeroed. */
void reflect_interface(const uint32_t *code, size_t word_count, Interface *interface);
