/* Hooks for what pipelines are made from: modules, samplers, layouts and render passes. */
#include "chain.h"
#include "objects.h"
#include "record/files.h"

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
        .code = size <= FILE_LARGEST_MODULE ? blob_create(info->pCode, size) : NULL,
        .hash = record_module_hash(info->pCode, size),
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

/* ---- Samplers, layouts and render passes ---- */

static void release_ingredient(Object *object)
{
    Ingredient *ingredient = (Ingredient *)object;
    free(ingredient->description);
    state_entry_release(ingredient->state);
}

/* Takes over `description`, which may be NULL. */
static void add_ingredient(Device *device, ObjectKind kind, uint64_t handle, VkStructureType type,
                           const void *info, void *description)
{
    Ingredient *ingredient = malloc(sizeof *ingredient);
    if (ingredient)
        *ingredient = (Ingredient){{.release = release_ingredient},
                                   description,
                                   describe_ingredient_state(&device->describer, type, info)};
    else
        free(description);
    objects_add(device, kind, handle, (Object *)ingredient);
}

static VkResult create_conversion(Device *device, PFN_vkCreateSamplerYcbcrConversion create,
                                  const VkSamplerYcbcrConversionCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkSamplerYcbcrConversion *created)
{
    VkResult result = create(device->handle, info, allocator, created);
    Conversion *conversion = result == VK_SUCCESS ? malloc(sizeof *conversion) : NULL;
    if (conversion) {
        *conversion = (Conversion){.info = *info};
        objects_add(device, OBJECT_CONVERSION, HANDLE_BITS(*created), &conversion->object);
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL
hook_CreateSamplerYcbcrConversion(VkDevice handle, const VkSamplerYcbcrConversionCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkSamplerYcbcrConversion *created)
{
    Device *device = device_of(handle);
    return create_conversion(device, device->next.CreateSamplerYcbcrConversion, info, allocator, created);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateSamplerYcbcrConversionKHR(
    VkDevice handle, const VkSamplerYcbcrConversionCreateInfo *info, const VkAllocationCallbacks *allocator,
    VkSamplerYcbcrConversion *created)
{
    Device *device = device_of(handle);
    return create_conversion(device, device->next.CreateSamplerYcbcrConversionKHR, info, allocator, created);
}

VKAPI_ATTR void VKAPI_CALL hook_DestroySamplerYcbcrConversion(VkDevice handle,
                                                              VkSamplerYcbcrConversion conversion,
                                                              const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_CONVERSION, HANDLE_BITS(conversion));
    device->next.DestroySamplerYcbcrConversion(handle, conversion, allocator);
}

VKAPI_ATTR void VKAPI_CALL hook_DestroySamplerYcbcrConversionKHR(VkDevice handle,
                                                                 VkSamplerYcbcrConversion conversion,
                                                                 const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_CONVERSION, HANDLE_BITS(conversion));
    device->next.DestroySamplerYcbcrConversionKHR(handle, conversion, allocator);
}

/* The state has a conversion's create info where the game has its handle, as Fossilize's has. */
static void add_sampler(Device *device, VkSampler sampler, VkSamplerCreateInfo info)
{
    Arena arena = {0};
    const VkSamplerYcbcrConversionInfo *named =
        chain_find(info.pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
    const Conversion *conversion =
        named ? objects_find(device, OBJECT_CONVERSION, HANDLE_BITS(named->conversion)) : NULL;
    VkSamplerYcbcrConversionCreateInfo inlined;
    if (conversion && chain_remove(&arena, &info.pNext, named->sType)) {
        inlined = conversion->info;
        inlined.pNext = info.pNext;
        info.pNext = &inlined;
    }
    add_ingredient(device, OBJECT_SAMPLER, HANDLE_BITS(sampler), VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, &info,
                   describe_sampler(&info));
    arena_free(&arena);
}

/* A set layout may hold a sampler, which some drivers compile into the shader. */
VKAPI_ATTR VkResult VKAPI_CALL hook_CreateSampler(VkDevice handle, const VkSamplerCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkSampler *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateSampler(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        add_sampler(device, *created, *info);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroySampler(VkDevice handle, VkSampler sampler,
                                               const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_SAMPLER, HANDLE_BITS(sampler));
    device->next.DestroySampler(handle, sampler, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDescriptorSetLayout(VkDevice handle,
                                                              const VkDescriptorSetLayoutCreateInfo *info,
                                                              const VkAllocationCallbacks *allocator,
                                                              VkDescriptorSetLayout *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateDescriptorSetLayout(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        add_ingredient(device, OBJECT_SET_LAYOUT, HANDLE_BITS(*created),
                       VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, info,
                       describe_set_layout(&device->describer, info));
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyDescriptorSetLayout(VkDevice handle, VkDescriptorSetLayout layout,
                                                           const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_SET_LAYOUT, HANDLE_BITS(layout));
    device->next.DestroyDescriptorSetLayout(handle, layout, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreatePipelineLayout(VkDevice handle,
                                                         const VkPipelineLayoutCreateInfo *info,
                                                         const VkAllocationCallbacks *allocator,
                                                         VkPipelineLayout *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreatePipelineLayout(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        add_ingredient(device, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(*created),
                       VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, info,
                       describe_layout(&device->describer, info->pSetLayouts, info->setLayoutCount));
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout,
                                                      const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    objects_remove(device, OBJECT_PIPELINE_LAYOUT, HANDLE_BITS(layout));
    device->next.DestroyPipelineLayout(handle, layout, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkRenderPass *created)
{
    Device *device = device_of(handle);
    VkResult result = device->next.CreateRenderPass(handle, info, allocator, created);
    if (result == VK_SUCCESS)
        add_ingredient(device, OBJECT_RENDER_PASS, HANDLE_BITS(*created),
                       VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, info, describe_render_pass(info));
    return result;
}

static VkResult create_render_pass_2(Device *device, PFN_vkCreateRenderPass2 create,
                                     const VkRenderPassCreateInfo2 *info,
                                     const VkAllocationCallbacks *allocator, VkRenderPass *created)
{
    VkResult result = create(device->handle, info, allocator, created);
    if (result == VK_SUCCESS)
        add_ingredient(device, OBJECT_RENDER_PASS, HANDLE_BITS(*created),
                       VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, info, describe_render_pass_2(info));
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
