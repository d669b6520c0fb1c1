/* What the game learns of the layer from a physical device. */
#include "dispatch.h"
#include "substitute.h"

#include <stdio.h>

static bool changes_code(const Instance *instance)
{
    return (substitute_is_on(instance->session) || instance->session->settings.profile) &&
           !instance->keep_original;
}

static void mark(uint8_t *uuid, uint64_t hash)
{
    for (size_t i = 0; i < sizeof hash; i++)
        uuid[i] ^= (uint8_t)(hash >> 8 * i);
}

/* A game keeps shader binaries and module identifiers only as long as their UUIDs stay the same. Changing
 * those with our settings keeps what stands for one code from being taken for another. */
static void mark_uuids(const Instance *instance, VkPhysicalDeviceProperties2 *properties)
{
    if (!changes_code(instance))
        return;
    VkPhysicalDeviceShaderObjectPropertiesEXT *shaders =
        (void *)chain_find(properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT);
    VkPhysicalDeviceShaderModuleIdentifierPropertiesEXT *identifiers = (void *)chain_find(
        properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT);
    if (shaders)
        mark(shaders->shaderBinaryUUID, substitute_settings_hash(instance->session));
    if (identifiers)
        mark(identifiers->shaderModuleIdentifierAlgorithmUUID, substitute_settings_hash(instance->session));
}

VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                                             VkPhysicalDeviceProperties2 *properties)
{
    const Instance *instance = instance_of(physical);
    instance->next.GetPhysicalDeviceProperties2(physical, properties);
    mark_uuids(instance, properties);
}

VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceProperties2KHR(VkPhysicalDevice physical,
                                                                VkPhysicalDeviceProperties2 *properties)
{
    const Instance *instance = instance_of(physical);
    instance->next.GetPhysicalDeviceProperties2KHR(physical, properties);
    mark_uuids(instance, properties);
}

static void describe_tool(const Instance *instance, VkPhysicalDeviceToolProperties *tool)
{
    bool substitutes = changes_code(instance);
    snprintf(tool->name, sizeof tool->name, "vkrefit");
    snprintf(tool->version, sizeof tool->version, VKREFIT_VERSION);
    snprintf(tool->layer, sizeof tool->layer, LAYER_NAME);
    snprintf(tool->description, sizeof tool->description, "Logs what pipelines cost on other GPUs%s",
             substitutes ? ", and gives the driver other SPIR-V than the program's" : "");
    tool->purposes = VK_TOOL_PURPOSE_PROFILING_BIT | VK_TOOL_PURPOSE_TRACING_BIT;
    if (substitutes)
        tool->purposes |= VK_TOOL_PURPOSE_MODIFYING_FEATURES_BIT;
    if (instance->session->settings.executable_properties)
        tool->purposes |= VK_TOOL_PURPOSE_ADDITIONAL_FEATURES_BIT;
}

/* Ours comes before those below it. */
static VkResult list_tools(const Instance *instance, PFN_vkGetPhysicalDeviceToolProperties next,
                           VkPhysicalDevice physical, uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    if (tools && *count == 0)
        return VK_INCOMPLETE;
    uint32_t below = tools ? *count - 1 : 0;
    VkResult result = next(physical, &below, tools ? tools + 1 : NULL);
    if (result < 0)
        return result;
    *count = below + 1;
    if (tools)
        describe_tool(instance, tools);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL hook_GetPhysicalDeviceToolProperties(VkPhysicalDevice physical,
                                                                    uint32_t *count,
                                                                    VkPhysicalDeviceToolProperties *tools)
{
    const Instance *instance = instance_of(physical);
    return list_tools(instance, instance->next.GetPhysicalDeviceToolProperties, physical, count, tools);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_GetPhysicalDeviceToolPropertiesEXT(VkPhysicalDevice physical,
                                                                       uint32_t *count,
                                                                       VkPhysicalDeviceToolProperties *tools)
{
    const Instance *instance = instance_of(physical);
    return list_tools(instance, instance->next.GetPhysicalDeviceToolPropertiesEXT, physical, count, tools);
}
