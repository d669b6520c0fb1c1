/* A driver need not survive a pipeline that uses what it lacks, and figures for one would be of nothing that
 * can run. */
#include "drivers/worker/builder.h"

#include "record/describe.h"
#include "record/state.h"

void needs_require(Builder *builder, const char *what, const char *providers)
{
    if (driver_device_offers(builder->device, providers))
        return;
    Text names = {.arena = builder->arena};
    for (size_t length; (length = strcspn(providers, " ")); providers += length + (providers[length] != 0))
        text_format(&names, "%s%.*s", names.count ? " or " : "", (int)length, providers);
    builder_lacks(builder, "%s for %s, which this device lacks", text_string(&names), what);
}

static void require_item(Builder *builder, RegistryTable table, uint32_t value)
{
    const RegistryItem *item = registry_find(table, value);
    if (item)
        needs_require(builder, item->name, item->providers);
}

void needs_check_module(Builder *builder, Bytes code)
{
    size_t cursor = 0;
    for (const RegistryItem *item; (item = registry_next_capability(code.data, code.size, &cursor));)
        needs_require(builder, arena_format(builder->arena, "the capability %s", item->name),
                      item->providers);
}

static void require_at_most(Builder *builder, uint64_t needed, uint32_t limit, const char *what)
{
    if (needed > limit)
        builder_lacks(builder, "%" PRIu64 " %s, and this device has %u", needed, what, limit);
}

/* ---- Formats ---- */

static VkFormatProperties properties_of(const Builder *builder, VkFormat format)
{
    VkFormatProperties properties = {0};
    const RegistryItem *item = registry_find(registry_formats, format);
    if (item && driver_device_offers(builder->device, item->providers))
        builder->device->vk.GetPhysicalDeviceFormatProperties(builder->device->physical, format, &properties);
    return properties;
}

static bool can_attach(const Builder *builder, VkFormat format)
{
    VkFormatProperties properties = properties_of(builder, format);
    return (properties.optimalTilingFeatures | properties.linearTilingFeatures) &
           (VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT);
}

/* Of each of these pairs, Vulkan promises only one. */
static VkFormat other_depth_format(VkFormat format)
{
    switch (format) {
    case VK_FORMAT_D16_UNORM_S8_UINT:
    case VK_FORMAT_D24_UNORM_S8_UINT: return VK_FORMAT_D32_SFLOAT_S8_UINT;
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return VK_FORMAT_D24_UNORM_S8_UINT;
    case VK_FORMAT_X8_D24_UNORM_PACK32: return VK_FORMAT_D32_SFLOAT;
    case VK_FORMAT_D32_SFLOAT: return VK_FORMAT_X8_D24_UNORM_PACK32;
    default: return format;
    }
}

static void check_attachment(Builder *builder, const VkFormat *place)
{
    VkFormat format = *place, other = other_depth_format(format);
    if (!format || can_attach(builder, format))
        return;
    const char *name = registry_name(registry_formats, format);
    if (!can_attach(builder, other))
        builder_lacks(builder, "attachments of the format %s, which this device lacks", name);
    *(VkFormat *)place = other;
    builder_add_caveat(builder, arena_format(builder->arena, "%s stands for %s, which this device lacks",
                                             registry_name(registry_formats, other), name));
}

static void check_samples(Builder *builder, VkSampleCountFlagBits samples)
{
    const VkPhysicalDeviceLimits *limits = &builder->device->properties.limits;
    if (samples > 1 &&
        !(samples & (limits->framebufferColorSampleCounts | limits->framebufferDepthSampleCounts)))
        builder_lacks(builder, "%u samples for each pixel, which this device lacks", samples);
}

/* ---- Each kind of struct ---- */

static void check_vertex_input(Builder *builder, const VkPipelineVertexInputStateCreateInfo *info)
{
    const VkPhysicalDeviceLimits *limits = &builder->device->properties.limits;
    for (uint32_t i = 0; i < info->vertexAttributeDescriptionCount; i++) {
        const VkVertexInputAttributeDescription *attribute = &info->pVertexAttributeDescriptions[i];
        require_at_most(builder, attribute->location + UINT64_C(1), limits->maxVertexInputAttributes,
                        "vertex attributes");
        require_at_most(builder, attribute->binding + UINT64_C(1), limits->maxVertexInputBindings,
                        "vertex bindings");
        if (!(properties_of(builder, attribute->format).bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
            builder_lacks(builder, "vertices of the format %s, which this device lacks",
                          registry_name(registry_formats, attribute->format));
    }
}

static void check_layout(Builder *builder, const VkPipelineLayoutCreateInfo *info)
{
    const VkPhysicalDeviceLimits *limits = &builder->device->properties.limits;
    require_at_most(builder, info->setLayoutCount, limits->maxBoundDescriptorSets, "descriptor sets");
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++) {
        const VkPushConstantRange *range = &info->pPushConstantRanges[i];
        require_at_most(builder, (uint64_t)range->offset + range->size, limits->maxPushConstantsSize,
                        "bytes of push constants");
    }
}

static void check_subgroup_size(Builder *builder, uint32_t size)
{
    const VkPhysicalDeviceSubgroupSizeControlProperties *sizes = &builder->device->subgroups;
    if (size < sizes->minSubgroupSize || size > sizes->maxSubgroupSize)
        builder_lacks(builder, "subgroups of %u, and this device has %u to %u", size, sizes->minSubgroupSize,
                      sizes->maxSubgroupSize);
}

static void check_rendering(Builder *builder, const VkPipelineRenderingCreateInfo *info)
{
    require_at_most(builder, info->colorAttachmentCount,
                    builder->device->properties.limits.maxColorAttachments, "colour attachments");
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        check_attachment(builder, &info->pColorAttachmentFormats[i]);
    check_attachment(builder, &info->depthAttachmentFormat);
    check_attachment(builder, &info->stencilAttachmentFormat);
}

static void check_structure(void *context, void *structure)
{
    Builder *builder = context;
    const union {
        VkStructureType type;
        VkDescriptorSetLayoutCreateInfo set;
        VkPipelineDynamicStateCreateInfo dynamic;
        VkPipelineMultisampleStateCreateInfo multisample;
        VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup;
        VkRenderPassCreateInfo pass;
        VkAttachmentDescription2 attachment;
        VkSamplerYcbcrConversionCreateInfo conversion;
    } *info = structure;
    require_item(builder, registry_structures, info->type);
    switch (info->type) {
    case VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO:
        check_vertex_input(builder, structure);
        break;
    case VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO: check_layout(builder, structure); break;
    case VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO: check_rendering(builder, structure); break;
    case VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2:
        check_attachment(builder, &info->attachment.format);
        break;
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO:
        for (uint32_t i = 0; i < info->pass.attachmentCount; i++)
            check_attachment(builder, &info->pass.pAttachments[i].format);
        break;
    case VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO:
        for (uint32_t i = 0; i < info->set.bindingCount; i++)
            require_item(builder, registry_descriptor_types, info->set.pBindings[i].descriptorType);
        break;
    case VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO:
        for (uint32_t i = 0; i < info->dynamic.dynamicStateCount; i++)
            require_item(builder, registry_dynamic_states, info->dynamic.pDynamicStates[i]);
        break;
    case VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO:
        check_samples(builder, info->multisample.rasterizationSamples);
        break;
    case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
        check_subgroup_size(builder, info->subgroup.requiredSubgroupSize);
        break;
    case VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO:
        if (!properties_of(builder, info->conversion.format).optimalTilingFeatures)
            builder_lacks(builder, "images of the format %s, which this device lacks",
                          registry_name(registry_formats, info->conversion.format));
        break;
    default: break;
    }
}

void needs_check_info(Builder *builder, void *info)
{
    /* All kinds of pipeline start alike. */
    const VkComputePipelineCreateInfo *start = info;
    if (state_object_type(start->sType) == VK_OBJECT_TYPE_PIPELINE &&
        describe_flags(start->pNext, start->flags) & VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)
        needs_require(builder, "its descriptors", "descriptorBuffer");
    state_visit(info, &(StateVisitor){.structure = check_structure, .context = builder});
}
