#include "device_traits.h"

#include "chain.h"
#include "process.h"

#include <string.h>

typedef struct {
    VkStructureType type;
    uint32_t offset; /* of a VkBool32 */
    VkrefitFeature feature;
} FeatureSource;

#define SOURCE(type, structure, member, feature)                                                             \
    {                                                                                                        \
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(VkPhysicalDevice##structure, member),             \
            VKREFIT_FEATURE_##feature                                                                        \
    }

static const FeatureSource sources[] = {
    SOURCE(FEATURES_2, Features2, features.robustBufferAccess, ROBUST_BUFFER_ACCESS),
    SOURCE(VULKAN_1_2_FEATURES, Vulkan12Features, uniformBufferStandardLayout, UNIFORM_STANDARD_LAYOUT),
    SOURCE(VULKAN_1_2_FEATURES, Vulkan12Features, scalarBlockLayout, SCALAR_BLOCK_LAYOUT),
    SOURCE(VULKAN_1_3_FEATURES, Vulkan13Features, maintenance4, MAINTENANCE_4),
    SOURCE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, UniformBufferStandardLayoutFeatures,
           uniformBufferStandardLayout, UNIFORM_STANDARD_LAYOUT),
    SOURCE(SCALAR_BLOCK_LAYOUT_FEATURES, ScalarBlockLayoutFeatures, scalarBlockLayout, SCALAR_BLOCK_LAYOUT),
    SOURCE(MAINTENANCE_4_FEATURES, Maintenance4Features, maintenance4, MAINTENANCE_4),
    SOURCE(MAINTENANCE_8_FEATURES_KHR, Maintenance8FeaturesKHR, maintenance8, MAINTENANCE_8),
    SOURCE(MAINTENANCE_9_FEATURES_KHR, Maintenance9FeaturesKHR, maintenance9, MAINTENANCE_9),
    SOURCE(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, WorkgroupMemoryExplicitLayoutFeaturesKHR,
           workgroupMemoryExplicitLayoutScalarBlockLayout, WORKGROUP_SCALAR_LAYOUT),
};

bool device_enables_extension(const VkDeviceCreateInfo *info, const char *name)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    }
    return false;
}

bool device_has_extension(const Instance *instance, VkPhysicalDevice physical, const char *name)
{
    uint32_t count = 0;
    instance->next.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    Arena arena = {0};
    VkExtensionProperties *extensions = arena_allocate(&arena, count, sizeof *extensions);
    if (!extensions ||
        instance->next.EnumerateDeviceExtensionProperties(physical, NULL, &count, extensions) < 0)
        count = 0;
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(extensions[i].extensionName, name) == 0;
    arena_free(&arena);
    return found;
}

bool device_enable_extension(Arena *arena, VkDeviceCreateInfo *info, const char *name)
{
    if (device_enables_extension(info, name))
        return true;
    const char **names = arena_array(arena, const char *, info->enabledExtensionCount + 1);
    if (!names)
        return false;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        names[i] = info->ppEnabledExtensionNames[i];
    names[info->enabledExtensionCount++] = name;
    info->ppEnabledExtensionNames = names;
    return true;
}

bool device_enable_feature(Arena *arena, VkDeviceCreateInfo *info, VkStructureType type, size_t offset)
{
    char *features = (char *)chain_find(info->pNext, type);
    if (features && structure_load(features + offset, sizeof(VkBool32)))
        return true;
    if (features) {
        features = chain_edit(arena, &info->pNext, type);
    } else if ((features = arena_allocate(arena, 1, structure_find(type)->size))) {
        *(VkBaseInStructure *)features = (VkBaseInStructure){type, info->pNext};
        info->pNext = features;
    }
    if (features)
        structure_store(features + offset, sizeof(VkBool32), VK_TRUE);
    return features;
}

VkrefitDevice device_traits(const Instance *instance, VkPhysicalDevice physical,
                            const VkDeviceCreateInfo *info)
{
    VkPhysicalDeviceProperties properties;
    instance->next.GetPhysicalDeviceProperties(physical, &properties);
    uint32_t version =
        properties.apiVersion < instance->api_version ? properties.apiVersion : instance->api_version;
    VkrefitDevice traits = {
        .api_version =
            VK_MAKE_API_VERSION(0, VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version), 0),
    };

    for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
        const char *features = chain_find(info->pNext, sources[i].type);
        if (features && *(const VkBool32 *)(features + sources[i].offset))
            traits.features |= sources[i].feature;
    }
    if (info->pEnabledFeatures && info->pEnabledFeatures->robustBufferAccess)
        traits.features |= VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS;
    if (version >= VK_API_VERSION_1_1 ||
        device_enables_extension(info, VK_KHR_RELAXED_BLOCK_LAYOUT_EXTENSION_NAME))
        traits.features |= VKREFIT_FEATURE_RELAXED_BLOCK_LAYOUT;
    if (device_enables_extension(info, VK_KHR_SPIRV_1_4_EXTENSION_NAME))
        traits.features |= VKREFIT_FEATURE_SPIRV_1_4;
    return traits;
}

VkPhysicalDeviceProperties device_properties(const Instance *instance, VkPhysicalDevice physical,
                                             VkPhysicalDeviceDriverProperties *driver)
{
    *driver =
        (VkPhysicalDeviceDriverProperties){.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = driver};
    instance->next.GetPhysicalDeviceProperties(physical, &all.properties);
    /* A layer below may object to a call that the game could not have made. */
    if (all.properties.apiVersion >= VK_API_VERSION_1_2 && instance->api_version >= VK_API_VERSION_1_1)
        instance->next.GetPhysicalDeviceProperties2(physical, &all);
    else if (all.properties.apiVersion >= VK_API_VERSION_1_2 && instance->has_properties_2_extension)
        instance->next.GetPhysicalDeviceProperties2KHR(physical, &all);
    return all.properties;
}

Blob *device_event(const Instance *instance, VkPhysicalDevice physical)
{
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceProperties properties = device_properties(instance, physical, &driver);
    RecordGpu gpu = {
        .name = properties.deviceName,
        .driver = *driver.driverName ? driver.driverName : NULL,
        .driver_version = *driver.driverInfo ? driver.driverInfo : NULL,
        .vendor_id = properties.vendorID,
        .device_id = properties.deviceID,
        .driver_number = properties.driverVersion,
    };
    return journal_line_of(&(RecordEvent){EVENT_DEVICE, .device = gpu});
}

void device_note_identity(const Instance *instance, VkPhysicalDevice physical, Device *device)
{
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceProperties properties = device_properties(instance, physical, &driver);
    memcpy(device->name, properties.deviceName, sizeof device->name - 1);
    device->driver_version = properties.driverVersion;
}
