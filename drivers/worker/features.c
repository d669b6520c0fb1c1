/* A feature may change the code of shaders that do not use it: with smoothLines, RADV adds to each fragment
 * shader. So a capture's device has the game's features. Where those are not all known, it has what is known,
 * and Vulkan 1.3's but for robustness. Either gets what the pipeline itself needs. */
#include "drivers/worker/features.h"

#include "record/structures.h"

/* Each ends with NULL, and holds the starts of names. */
static const char *const always[] = {"pipelineExecutableInfo", "graphicsPipelineLibrary", NULL};
static const char *const usual[] = {"meshShader", "taskShader", "multiviewMeshShader", NULL};
static const char *const never_by_default[] = {"robust", "meshShaderQueries", NULL};
/* These only allow some state, and an archive does not say whether they were on. */
static const char *const for_state[] = {
    "colorWriteEnable",
    "customBorderColor",
    "depthClip",
    "descriptorBuffer",
    "descriptorHeap",
    "dynamicRenderingLocalRead",
    "extendedDynamicState",
    "maintenance5",
    "mutableDescriptorType",
    "pipelineRobustness",
    "provokingVertexLast",
    "vertexAttributeInstanceRate",
    "vertexInputDynamicState",
    NULL,
};

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && strncmp(name, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

/* Recurses as deep as the JSON, which its parser limits. */
static bool has_feature(const Json *features, const char *name)
{
    json_foreach (member, features) {
        bool is_named = features->type == JSON_OBJECT && strcmp(member->key, name) == 0;
        if (is_named ? (json_is_whole(member) || member->type == JSON_BOOLEAN) && member->whole
                     : has_feature(member, name))
            return true;
    }
    return false;
}

static const Json *features_of(const Json *application)
{
    return json_member(application, "physicalDeviceFeatures");
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; at && (at = strstr(at, word)); at++) {
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    }
    return false;
}

static bool is_usual(const char *feature, bool is_core)
{
    return (is_core || starts_with_any(feature, usual)) && !starts_with_any(feature, never_by_default);
}

static bool is_wanted(const DeviceWishes *wishes, const char *feature, bool is_core)
{
    const Json *given = features_of(wishes->application);
    if (starts_with_any(feature, always) || has_feature(given, feature) ||
        has_word(wishes->features, feature))
        return true;
    bool is_whole = json_member(given, "features");
    return !is_whole &&
           (is_usual(feature, is_core) ||
            (wishes->has_state && starts_with_any(feature, for_state) && !strstr(feature, "CaptureReplay")));
}

/* Notes what `features` offers, and leaves on what is wanted. Returns whether anything is. */
static bool filter(DriverDevice *device, const DeviceWishes *wishes, const Structure *structure,
                   void *features, bool is_core)
{
    bool has_any = false;
    for (uint32_t i = 0; i < structure->member_count; i++) {
        const char *name = structure->members[i].key;
        VkBool32 *feature = (VkBool32 *)((char *)features + structure->members[i].offset);
        if (!*feature)
            continue;
        registry_add_name(&device->arena, &device->offers, name);
        if (!is_usual(name, is_core))
            registry_add_name(&device->arena, &device->optional, name);
        has_any |= *feature = is_wanted(wishes, name, is_core);
    }
    return has_any;
}

/* Vulkan forbids a struct beside the one into which a version has gathered its features. */
static bool is_repeated(Arena *arena, HashSet *names, const Structure *structure)
{
    for (uint32_t i = 0; i < structure->member_count; i++) {
        if (hash_set_find_text(names, structure->members[i].key))
            return true;
    }
    for (uint32_t i = 0; i < structure->member_count; i++)
        registry_add_name(arena, names, structure->members[i].key);
    return false;
}

static void add_extension(Arena *arena, Extensions *extensions, const char *name)
{
    array_foreach (const char *, present, extensions) {
        if (strcmp(*present, name) == 0)
            return;
    }
    if (!strstr(name, "VK_VERSION"))
        array_push(arena, extensions, name);
}

static bool is_gathered_by_1_3(VkStructureType type)
{
    return type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES ||
           type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES ||
           type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
}

VkPhysicalDeviceFeatures2 features_choose(DriverDevice *device, const DeviceWishes *wishes,
                                          Extensions *extensions)
{
    array_foreach (const RegistryItem, extension, &registry_pipeline_extensions) {
        if (driver_device_offers(device, extension->name))
            array_push(&device->arena, extensions, extension->name);
    }
    VkPhysicalDeviceFeatures2 chain = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    device->vk.GetPhysicalDeviceFeatures2(device->physical, &chain);
    filter(device, wishes, structure_find(chain.sType)->members->structure, &chain.features, true);

    HashSet names = {0};
    array_foreach (const RegistryItem, item, &registry_feature_structures) {
        const Structure *structure = structure_find(item->value);
        const char *provider = registry_find_provider(&device->offers, item->providers);
        if (!provider || is_repeated(&device->arena, &names, structure))
            continue;
        VkBaseOutStructure *features = arena_allocate(&device->arena, 1, structure->size);
        features->sType = structure->type;
        device->vk.GetPhysicalDeviceFeatures2(
            device->physical, &(VkPhysicalDeviceFeatures2){.sType = chain.sType, .pNext = features});
        if (!filter(device, wishes, structure, features, is_gathered_by_1_3(structure->type)))
            continue;
        features->pNext = chain.pNext;
        chain.pNext = features;
        add_extension(&device->arena, extensions, provider);
    }
    return chain;
}

/* A capture with no entry for its application says at least whether buffers are robust. */
DeviceWishes features_wish(Arena *arena, const DriverDevice *device, const DriverRequest *request)
{
    Text more = {.arena = arena};
    if (!request->application && request->pipeline.device.features & VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS)
        text_format(&more, "robustBufferAccess ");
    for (size_t i = 0; i < request->pipeline.stages.count; i++) {
        const VkrefitStageInfo *stage = &request->pipeline.stages.items[i].info;
        size_t cursor = 0;
        for (const RegistryItem *item;
             (item = registry_next_capability(stage->code, stage->code_size, &cursor));) {
            const char *feature = registry_find_provider(&device->optional, item->providers);
            if (feature && !has_feature(features_of(request->application), feature) &&
                !has_word(more.items, feature))
                text_format(&more, "%s ", feature);
        }
    }
    /* A scene needs it, though no capability names it. */
    if (more.count && strstr(more.items, "ray"))
        text_format(&more, "accelerationStructure");
    return (DeviceWishes){request->application, more.items, request->objects.count > 0};
}
