/* What counting needs of a device, and switching that on in a copy of the game's create info. */
#include "../chain.h"
#include "../device_traits.h"
#include "profiler.h"

#define TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

#define ALL_BEFORE_RASTERIZATION                                                                             \
    (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT |                                 \
     VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT | VK_SHADER_STAGE_GEOMETRY_BIT)

/* A feature that Vulkan 1.2 took from an extension. */
typedef struct {
    const char *extension;
    VkStructureType type;
    size_t offset, core_offset;
} Feature;

#define FEATURE(extension, type, structure, member)                                                          \
    {                                                                                                        \
        VK_KHR_##extension##_EXTENSION_NAME, TYPE(type), offsetof(VkPhysicalDevice##structure, member),      \
            offsetof(VkPhysicalDeviceVulkan12Features, member)                                               \
    }

static const Feature addresses = FEATURE(BUFFER_DEVICE_ADDRESS, BUFFER_DEVICE_ADDRESS_FEATURES,
                                         BufferDeviceAddressFeatures, bufferDeviceAddress),
                     wide_atomics = FEATURE(SHADER_ATOMIC_INT64, SHADER_ATOMIC_INT64_FEATURES,
                                            ShaderAtomicInt64Features, shaderBufferInt64Atomics),
                     memory_model = FEATURE(VULKAN_MEMORY_MODEL, VULKAN_MEMORY_MODEL_FEATURES,
                                            VulkanMemoryModelFeatures, vulkanMemoryModel),
                     device_scope = FEATURE(VULKAN_MEMORY_MODEL, VULKAN_MEMORY_MODEL_FEATURES,
                                            VulkanMemoryModelFeatures, vulkanMemoryModelDeviceScope);

typedef struct {
    const Instance *instance;
    VkPhysicalDevice physical;
    VkDeviceCreateInfo *info;
    Arena *arena;
    bool is_core;
} Request;

static bool flag_at(const void *structure, size_t offset)
{
    return structure && structure_load((const char *)structure + offset, sizeof(VkBool32));
}

static bool is_enabled(const Request *request, const Feature *feature)
{
    return flag_at(chain_find(request->info->pNext, TYPE(VULKAN_1_2_FEATURES)), feature->core_offset) ||
           flag_at(chain_find(request->info->pNext, feature->type), feature->offset);
}

static bool is_supported(const Request *request, const Feature *feature)
{
    if (!request->is_core && !device_has_extension(request->instance, request->physical, feature->extension))
        return false;
    VkBaseOutStructure *answer = arena_allocate(request->arena, 1, structure_find(feature->type)->size);
    if (!answer)
        return false;
    answer->sType = feature->type;
    request->instance->next.GetPhysicalDeviceFeatures2(
        request->physical, &(VkPhysicalDeviceFeatures2){.sType = TYPE(FEATURES_2), .pNext = answer});
    return flag_at(answer, feature->offset);
}

static bool enable(const Request *request, const Feature *feature)
{
    VkDeviceCreateInfo *info = request->info;
    if (!is_supported(request, feature) ||
        (!request->is_core && !device_enable_extension(request->arena, info, feature->extension)))
        return false;
    /* The extension's struct must not stand beside that of Vulkan 1.2. */
    if (chain_find(info->pNext, TYPE(VULKAN_1_2_FEATURES)))
        return device_enable_feature(request->arena, info, TYPE(VULKAN_1_2_FEATURES), feature->core_offset);
    return device_enable_feature(request->arena, info, feature->type, feature->offset);
}

/* Our copy, wherever the game has them; NULL if they are out of reach. */
static VkPhysicalDeviceFeatures *own_basic_features(const Request *request)
{
    VkDeviceCreateInfo *info = request->info;
    if (chain_find(info->pNext, TYPE(FEATURES_2))) {
        VkPhysicalDeviceFeatures2 *all = chain_edit(request->arena, &info->pNext, TYPE(FEATURES_2));
        return all ? &all->features : NULL;
    }
    VkPhysicalDeviceFeatures *features = arena_new(request->arena, VkPhysicalDeviceFeatures);
    if (features && info->pEnabledFeatures)
        *features = *info->pEnabledFeatures;
    info->pEnabledFeatures = features;
    return features;
}

static const char *find_obstacle_in_request(const VkDeviceCreateInfo *info)
{
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group && group->physicalDeviceCount > 1)
        return "the device is a group of several GPUs";
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        if (info->pQueueCreateInfos[i].flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
            return "the game has a protected queue";
    }
    if (device_enables_extension(info, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME))
        return "the game uses " VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME ", which rules out its successor";
    if (device_enables_extension(info, VK_AMD_NEGATIVE_VIEWPORT_HEIGHT_EXTENSION_NAME))
        return "the game uses " VK_AMD_NEGATIVE_VIEWPORT_HEIGHT_EXTENSION_NAME ", which rules out Vulkan 1.1";
    return NULL;
}

static VkShaderStageFlags stages_with_subgroups(const Instance *instance, VkPhysicalDevice physical)
{
    const VkSubgroupFeatureFlags needed =
        VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
    VkPhysicalDeviceSubgroupProperties subgroups = {.sType = TYPE(SUBGROUP_PROPERTIES)};
    instance->next.GetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){.sType = TYPE(PROPERTIES_2), .pNext = &subgroups});
    bool is_useful = (subgroups.supportedOperations & needed) == needed && subgroups.subgroupSize >= 4;
    return is_useful ? subgroups.supportedStages : 0;
}

const char *features_enable(const Instance *instance, VkPhysicalDevice physical, VkDeviceCreateInfo *info,
                            Arena *arena, Abilities *abilities)
{
    static const char out_of_reach[] =
        "the game's features lie behind a struct that this build does not know";
    VkPhysicalDeviceProperties properties;
    instance->next.GetPhysicalDeviceProperties(physical, &properties);
    if (properties.apiVersion < PROFILE_API_VERSION || !instance->next.GetPhysicalDeviceFeatures2)
        return "the device lacks Vulkan 1.1";
    Request request = {instance, physical, info, arena,
                       .is_core = MIN(properties.apiVersion, instance->api_version) >= VK_API_VERSION_1_2};
    const char *obstacle = find_obstacle_in_request(info);
    if (obstacle)
        return obstacle;
    if (!is_supported(&request, &addresses))
        return "the device lacks bufferDeviceAddress";
    if (!enable(&request, &addresses))
        return out_of_reach;

    VkPhysicalDeviceFeatures2 all = {.sType = TYPE(FEATURES_2)};
    instance->next.GetPhysicalDeviceFeatures2(physical, &all);
    *abilities = (Abilities){
        .stages_with_stores = VK_SHADER_STAGE_ALL &
                              ~(all.features.fragmentStoresAndAtomics ? 0 : VK_SHADER_STAGE_FRAGMENT_BIT) &
                              ~(all.features.vertexPipelineStoresAndAtomics ? 0 : ALL_BEFORE_RASTERIZATION),
        .stages_with_subgroups = stages_with_subgroups(instance, physical),
    };
    abilities->has_64_bit_atomics = all.features.shaderInt64 && enable(&request, &wide_atomics);
    abilities->lacks_device_scope = is_enabled(&request, &memory_model) && !enable(&request, &device_scope);

    VkPhysicalDeviceFeatures *features = own_basic_features(&request);
    if (!features)
        return out_of_reach;
    features->fragmentStoresAndAtomics |= all.features.fragmentStoresAndAtomics;
    features->vertexPipelineStoresAndAtomics |= all.features.vertexPipelineStoresAndAtomics;
    features->shaderInt64 |= abilities->has_64_bit_atomics;
    return NULL;
}
