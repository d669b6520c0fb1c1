/* Provides VK_KHR_pipeline_executable_properties on a driver that lacks it. */
#include "executables.h"

#include "chain.h"
#include "device_traits.h"
#include "process.h"

#include <string.h>

#define EXTENSION VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME
#define FEATURES VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR

static const VkExtensionProperties our_extension = {EXTENSION,
                                                    VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_SPEC_VERSION};

VkResult executables_fit(uint32_t available, uint32_t *count, const void *items)
{
    if (items && *count < available)
        return VK_INCOMPLETE;
    *count = available;
    return VK_SUCCESS;
}

bool executables_in_driver(const Instance *instance, VkPhysicalDevice physical)
{
    return device_has_extension(instance, physical, EXTENSION);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical,
                                                                       const char *layer, uint32_t *count,
                                                                       VkExtensionProperties *extensions)
{
    const Instance *instance = instance_of(physical);
    uint32_t capacity = extensions ? *count : 0;
    VkResult result = instance->next.EnumerateDeviceExtensionProperties(physical, layer, count, extensions);
    if (result != VK_SUCCESS || (layer && *layer) || executables_in_driver(instance, physical))
        return result;
    if (extensions && *count == capacity)
        return VK_INCOMPLETE;
    if (extensions)
        extensions[*count] = our_extension;
    ++*count;
    return VK_SUCCESS;
}

static void add_feature(VkPhysicalDeviceFeatures2 *features)
{
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR *ours =
        (void *)chain_find(features->pNext, FEATURES);
    if (ours)
        ours->pipelineExecutableInfo = VK_TRUE;
}

VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                                           VkPhysicalDeviceFeatures2 *features)
{
    instance_of(physical)->next.GetPhysicalDeviceFeatures2(physical, features);
    add_feature(features);
}

VKAPI_ATTR void VKAPI_CALL hook_GetPhysicalDeviceFeatures2KHR(VkPhysicalDevice physical,
                                                              VkPhysicalDeviceFeatures2 *features)
{
    instance_of(physical)->next.GetPhysicalDeviceFeatures2KHR(physical, features);
    add_feature(features);
}

void executables_prepare_device(const Instance *instance, VkPhysicalDevice physical, Device *device,
                                VkDeviceCreateInfo *info, Arena *arena)
{
    if (!instance->session->settings.executable_properties)
        return;
    device->offers_executables = device_enables_extension(info, EXTENSION);
    device->driver_has_executables = executables_in_driver(instance, physical);
    if (device->driver_has_executables)
        return;

    const char **names = arena_allocate(arena, info->enabledExtensionCount, sizeof *names);
    if (names) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
            if (strcmp(info->ppEnabledExtensionNames[i], EXTENSION) != 0)
                names[count++] = info->ppEnabledExtensionNames[i];
        }
        info->ppEnabledExtensionNames = names;
        info->enabledExtensionCount = count;
    }
    if (!chain_remove(arena, &info->pNext, FEATURES)) {
        process_say(
            "executable_properties: the game asks for it behind a struct that this build does not know; "
            "if the driver refuses the device, turn the setting off");
    }
}

void executables_hide_flags(Arena *arena, void *create_info)
{
    const VkFlags capture = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                            VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    chain_change_pipeline_flags(arena, create_info, capture, 0);
}
