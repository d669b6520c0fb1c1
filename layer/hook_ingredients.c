/* Hooks for what pipelines are made from: modules, layouts and render passes. */
#include "chain.h"
#include "objects.h"

#include <stdlib.h>

/* ---- Modules ---- */

static void release_module(Object *object)
{
    Module *module = (Module *)object;
    blob_release(module->code);
    free(module->name);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkShaderModule *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateShaderModule(handle, info, allocator, created);
    Module *module = result == VK_SUCCESS ? malloc(sizeof *module) : NULL;
    if (!module)
        return result;
    size_t size = info->pCode ? info->codeSize : 0;
    *module = (Module){
        .object.release = release_module,
        .code = size <= LOG_MAX_MODULE_SIZE ? blob_create(info->pCode, size) : NULL,
        .hash = log_module_hash(info->pCode, size),
        .has_unknown_struct = chain_find_unknown(info->pNext) != NULL,
    };
    objects_add(device, OBJECT_MODULE, HANDLE_BITS(*created), &module->object);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                    const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_MODULE, HANDLE_BITS(module));
    device->next.DestroyShaderModule(handle, module, allocator);
}

/* ---- Layouts ---- */

static Layout *allocate_layout(size_t capacity)
{
    return calloc(1, sizeof(Layout) + capacity * sizeof(VkrefitBinding));
}

static int compare_bindings(const void *first, const void *second)
{
    uint32_t a = ((const VkrefitBinding *)first)->binding, b = ((const VkrefitBinding *)second)->binding;
    return (a > b) - (a < b);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDescriptorSetLayout(VkDevice handle,
                                                              const VkDescriptorSetLayoutCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkDescriptorSetLayout *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateDescriptorSetLayout(handle, info, allocator, created);
    Layout *layout = result == VK_SUCCESS ? allocate_layout(info->bindingCount) : NULL;
    if (!layout)
        return result;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        const VkDescriptorSetLayoutBinding *binding = &info->pBindings[i];
        if (binding->descriptorCount) {
            layout->bindings[layout->count++] = (VkrefitBinding){.binding = binding->binding,
                                                                 .type = binding->descriptorType,
                                                                 .count = binding->descriptorCount};
        }
    }
    qsort(layout->bindings, layout->count, sizeof *layout->bindings, compare_bindings);
    objects_add(device, OBJECT_SET_LAYOUT, HANDLE_BITS(*created), &layout->object);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyDescriptorSetLayout(VkDevice handle, VkDescriptorSetLayout layout,
                                                           const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_SET_LAYOUT, HANDLE_BITS(layout));
    device->next.DestroyDescriptorSetLayout(handle, layout, allocator);
}

Layout *layout_combine(Device *device, const VkDescriptorSetLayout *sets, uint32_t set_count)
{
    size_t total = 0;
    for (uint32_t set = 0; set < set_count; set++) {
        const Layout *part = objects_find(device, OBJECT_SET_LAYOUT, HANDLE_BITS(sets[set]));
        total += part ? part->count : 0;
    }
    Layout *layout = allocate_layout(total);
    for (uint32_t set = 0; layout && set < set_count; set++) {
        const Layout *part = objects_find(device, OBJECT_SET_LAYOUT, HANDLE_BITS(sets[set]));
        for (size_t i = 0; part && i < part->count && layout->count < total; i++) {
            layout->bindings[layout->count] = part->bindings[i];
            layout->bindings[layout->count++].set = set;
        }
    }
    return layout;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreatePipelineLayout(VkDevice handle,
                                                         const VkPipelineLayoutCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator,
                                                         VkPipelineLayout *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreatePipelineLayout(handle, info, allocator, created);
    if (result == VK_SUCCESS) {
        Layout *layout = layout_combine(device, info->pSetLayouts, info->setLayoutCount);
        objects_add(device, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(*created), (Object *)layout);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout,
                                                      const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(layout));
    device->next.DestroyPipelineLayout(handle, layout, allocator);
}

/* ---- Render passes ---- */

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

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkRenderPass *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateRenderPass(handle, info, allocator, created);
    RenderPass *pass = result == VK_SUCCESS ? allocate_render_pass(info->subpassCount) : NULL;
    if (!pass)
        return result;
    const VkRenderPassMultiviewCreateInfo *views =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; i < pass->count; i++) {
        const VkSubpassDescription *subpass = &info->pSubpasses[i];
        for (uint32_t j = 0; j < subpass->colorAttachmentCount && j < VKREFIT_MAX_COLOR_ATTACHMENTS; j++)
            pass->subpasses[i].color_formats[j] = FORMAT_OF(info, subpass->pColorAttachments[j]);
        if (subpass->pDepthStencilAttachment)
            pass->subpasses[i].depth_format = FORMAT_OF(info, *subpass->pDepthStencilAttachment);
        if (views && i < views->subpassCount)
            pass->subpasses[i].view_mask = views->pViewMasks[i];
    }
    objects_add(device, OBJECT_RENDER_PASS, HANDLE_BITS(*created), &pass->object);
    return result;
}

static VkResult create_render_pass_2(Device *device, PFN_vkCreateRenderPass2 create,
                                     const VkRenderPassCreateInfo2 *info,
                                     const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    VkResult result = create(device->handle, info, allocator, created);
    RenderPass *pass = result == VK_SUCCESS ? allocate_render_pass(info->subpassCount) : NULL;
    if (!pass)
        return result;
    for (uint32_t i = 0; i < pass->count; i++) {
        const VkSubpassDescription2 *subpass = &info->pSubpasses[i];
        for (uint32_t j = 0; j < subpass->colorAttachmentCount && j < VKREFIT_MAX_COLOR_ATTACHMENTS; j++)
            pass->subpasses[i].color_formats[j] = FORMAT_OF(info, subpass->pColorAttachments[j]);
        if (subpass->pDepthStencilAttachment)
            pass->subpasses[i].depth_format = FORMAT_OF(info, *subpass->pDepthStencilAttachment);
        pass->subpasses[i].view_mask = subpass->viewMask;
    }
    objects_add(device, OBJECT_RENDER_PASS, HANDLE_BITS(*created), &pass->object);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkRenderPass *created)
{
    Device *device = device_of(handle);
    return create_render_pass_2(device, device->next.CreateRenderPass2, info, allocator, created);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass2KHR(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                         const VkAllocationCallbacks *allocator,
                                                         VkRenderPass *created)
{
    Device *device = device_of(handle);
    return create_render_pass_2(device, device->next.CreateRenderPass2KHR, info, allocator, created);
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyRenderPass(VkDevice handle, VkRenderPass pass,
                                                  const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_RENDER_PASS, HANDLE_BITS(pass));
    device->next.DestroyRenderPass(handle, pass, allocator);
}
