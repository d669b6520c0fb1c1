/* The create infos of samplers, layouts and render passes. */
#include "record/describe.h"

#include <stdlib.h>
#include <string.h>

static Layout *allocate_layout(size_t capacity)
{
    return calloc(1, sizeof(Layout) + capacity * sizeof(VkrefitBinding));
}

static int compare_bindings(const void *first, const void *second)
{
    uint32_t a = ((const VkrefitBinding *)first)->binding, b = ((const VkrefitBinding *)second)->binding;
    return (a > b) - (a < b);
}

VkSamplerCreateInfo *describe_sampler(const VkSamplerCreateInfo *info)
{
    VkSamplerCreateInfo *copy = info->pNext || info->flags ? NULL : malloc(sizeof *copy);
    if (copy)
        *copy = *info;
    return copy;
}

static bool takes_samplers(const VkDescriptorSetLayoutBinding *binding)
{
    return binding->descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
           binding->descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

static void add_sampler(Describer *describer, const VkDescriptorSetLayoutBinding *given,
                        VkrefitBinding *binding)
{
    if (!takes_samplers(given) || !given->pImmutableSamplers)
        return;
    for (uint32_t i = 1; i < given->descriptorCount; i++) {
        if (given->pImmutableSamplers[i] != given->pImmutableSamplers[0])
            return;
    }
    const VkSamplerCreateInfo *info = describer->find_sampler(describer, given->pImmutableSamplers[0]);
    binding->has_sampler = info;
    if (info)
        memcpy(binding->sampler, (const char *)info + offsetof(VkSamplerCreateInfo, magFilter),
               sizeof binding->sampler);
}

Layout *describe_set_layout(Describer *describer, const VkDescriptorSetLayoutCreateInfo *info)
{
    Layout *layout = allocate_layout(info->bindingCount);
    if (!layout)
        return NULL;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        if (binding->descriptorCount) {
            layout->bindings[layout->count] = (VkrefitBinding){.binding = binding->binding,
                                                               .type = binding->descriptorType,
                                                               .count = binding->descriptorCount};
            add_sampler(describer, binding, &layout->bindings[layout->count++]);
        }
    }
    qsort(layout->bindings, layout->count, sizeof *layout->bindings, compare_bindings);
    return layout;
}

Layout *describe_layout(Describer *describer, const VkDescriptorSetLayout *sets, uint32_t set_count)
{
    size_t total = 0;
    for (uint32_t set = 0; set < set_count; set++) {
        const Layout *part = describer->find_set_layout(describer, sets[set]);
        total += part ? part->count : 0;
    }
    Layout *layout = allocate_layout(total);
    for (uint32_t set = 0; layout && set < set_count; set++) {
        const Layout *part = describer->find_set_layout(describer, sets[set]);
        for (size_t i = 0; part && i < part->count && layout->count < total; i++) {
            layout->bindings[layout->count] = part->bindings[i];
            layout->bindings[layout->count++].set = set;
        }
    }
    return layout;
}

static RenderPass *allocate_render_pass(uint32_t subpass_count)
{
    RenderPass *pass = calloc(1, sizeof *pass + subpass_count * sizeof *pass->subpasses);
    if (pass)
        pass->count = subpass_count;
    return pass;
}

/* For either version of the create info. VK_ATTACHMENT_UNUSED is out of range. */
#define FORMAT_OF(info, reference)                                                                           \
    ((reference).attachment < (info)->attachmentCount ? (info)->pAttachments[(reference).attachment].format  \
                                                      : VK_FORMAT_UNDEFINED)

#define READ_FORMATS(info, given, subpass)                                                                   \
    do {                                                                                                     \
        for (uint32_t j = 0; j < (given)->colorAttachmentCount && j < VKREFIT_MAX_COLOR_ATTACHMENTS; j++)    \
            (subpass)->color_formats[j] = FORMAT_OF(info, (given)->pColorAttachments[j]);                    \
        if ((given)->pDepthStencilAttachment)                                                                \
            (subpass)->depth_format = FORMAT_OF(info, *(given)->pDepthStencilAttachment);                    \
    } while (0)

RenderPass *describe_render_pass(const VkRenderPassCreateInfo *info)
{
    const VkRenderPassMultiviewCreateInfo *views =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    RenderPass *pass = allocate_render_pass(info->subpassCount);
    for (uint32_t i = 0; pass && i < pass->count; i++) {
        READ_FORMATS(info, &info->pSubpasses[i], &pass->subpasses[i]);
        if (views && i < views->subpassCount)
            pass->subpasses[i].view_mask = views->pViewMasks[i];
    }
    return pass;
}

RenderPass *describe_render_pass_2(const VkRenderPassCreateInfo2 *info)
{
    RenderPass *pass = allocate_render_pass(info->subpassCount);
    for (uint32_t i = 0; pass && i < pass->count; i++) {
        READ_FORMATS(info, &info->pSubpasses[i], &pass->subpasses[i]);
        pass->subpasses[i].view_mask = info->pSubpasses[i].viewMask;
    }
    return pass;
}

static bool binding_has_samplers(const void *context, const void *owner, const void *pointer)
{
    const VkDescriptorSetLayoutCreateInfo *info = context;
    const VkDescriptorSetLayoutBinding *binding = owner;
    bool is_binding = (uintptr_t)binding - (uintptr_t)info->pBindings < info->bindingCount * sizeof *binding;
    (void)pointer;
    return is_binding && takes_samplers(binding);
}

StateEntry *describe_ingredient_state(Describer *describer, VkStructureType type, const void *info)
{
    bool is_set_layout = type == VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO;
    StateSource source = {describer->find_state, is_set_layout ? binding_has_samplers : NULL, describer,
                          info};
    return state_entry_create(&source, type, info);
}
