#include "mock_driver.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>
#include <xxhash.h>

#define EXPORT __attribute__((visibility("default")))
#define MAX_OBJECTS 4096

/* A driver ignores most of what it is given. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

EXPORT Mock mock_driver;

typedef struct {
    VK_LOADER_DATA loader;
    VK_LOADER_DATA physical_device;
} MockInstance;

/* A handle is the lowest free slot plus one, so handles repeat at once, and between devices. */
typedef struct {
    VK_LOADER_DATA loader;
    pthread_mutex_t lock;
    bool used[MAX_OBJECTS];
    uint64_t code[MAX_OBJECTS];
    struct {
        const VkRayTracingPipelineCreateInfoKHR *infos;
        uint32_t count;
        VkPipeline *pipelines;
        VkResult result;
    } deferred;
} MockDevice;

static const void *find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;
    while (item && item->sType != type)
        item = item->pNext;
    return item;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const void *allocator,
                                MockInstance **instance)
{
    *instance = calloc(1, sizeof **instance);
    set_loader_magic_value(*instance);
    set_loader_magic_value(&(*instance)->physical_device);
    return VK_SUCCESS;
}

static void destroy_dispatchable(void *object, const void *allocator)
{
    free(object);
}

static VkResult list_nothing(const char *layer, uint32_t *count, void *items)
{
    *count = 0;
    return VK_SUCCESS;
}

static VkResult get_version(uint32_t *version)
{
    *version = VK_API_VERSION_1_3;
    return VK_SUCCESS;
}

static VkResult list_physical_devices(MockInstance *instance, uint32_t *count, void **devices)
{
    *count = 1;
    if (devices)
        *devices = &instance->physical_device;
    return VK_SUCCESS;
}

static VkResult list_device_extensions(void *physical, const char *layer, uint32_t *count,
                                       VkExtensionProperties *extensions)
{
    static const VkExtensionProperties all[] = {
        {VK_EXT_DEBUG_MARKER_EXTENSION_NAME, 1},
        {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1},
    };
    uint32_t available = mock_driver.has_executables ? 2 : 1;
    if (!extensions || *count > available)
        *count = available;
    if (extensions)
        memcpy(extensions, all, *count * sizeof *all);
    return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

static void get_properties(void *physical, VkPhysicalDeviceProperties *properties)
{
    *properties =
        (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_3,
                                     .deviceName = "mock",
                                     .limits = {.maxBoundDescriptorSets = 4, .maxPushConstantsSize = 128}};
}

static void get_properties_2(void *physical, VkPhysicalDeviceProperties2 *properties)
{
    get_properties(physical, &properties->properties);
    VkPhysicalDeviceDriverProperties *driver =
        (void *)find(properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (driver)
        snprintf(driver->driverInfo, sizeof driver->driverInfo, "%s",
                 mock_driver.version ? mock_driver.version : "Mock 1.0");
}

static void get_features_2(void *physical, VkPhysicalDeviceFeatures2 *features)
{
}

static void get_format_properties(void *physical, VkFormat format, VkFormatProperties *properties)
{
    *properties = (VkFormatProperties){~0u, ~0u, ~0u};
}

/* Like Mesa, it refuses a feature that it knows of and lacks. */
static VkResult create_device(void *physical, const VkDeviceCreateInfo *info, const void *allocator,
                              MockDevice **device)
{
    if (!mock_driver.has_executables &&
        find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR))
        return VK_ERROR_FEATURE_NOT_PRESENT;
    *device = calloc(1, sizeof **device);
    set_loader_magic_value(*device);
    pthread_mutex_init(&(*device)->lock, NULL);
    return VK_SUCCESS;
}

static uint64_t make_handle(MockDevice *device, uint64_t code)
{
    pthread_mutex_lock(&device->lock);
    bool *slot = memchr(device->used, false, sizeof device->used);
    if (!slot)
        abort();
    *slot = true;
    device->code[slot - device->used] = code;
    pthread_mutex_unlock(&device->lock);
    mock_driver.live_objects++;
    return (uint64_t)(slot - device->used) + 1;
}

/* Aborts on a handle that is not live. */
static uint64_t use_handle(MockDevice *device, uint64_t handle, bool destroy)
{
    pthread_mutex_lock(&device->lock);
    if (handle > MAX_OBJECTS || !device->used[handle - 1])
        abort();
    uint64_t code = device->code[handle - 1];
    device->used[handle - 1] = !destroy;
    pthread_mutex_unlock(&device->lock);
    mock_driver.live_objects -= destroy;
    return code;
}

static VkResult create_object(MockDevice *device, const void *info, const void *allocator, uint64_t *handle)
{
    *handle = make_handle(device, 0);
    return VK_SUCCESS;
}

static void destroy_object(MockDevice *device, uint64_t handle, const void *allocator)
{
    if (handle)
        use_handle(device, handle, true);
}

static VkResult create_module(MockDevice *device, const VkShaderModuleCreateInfo *info, const void *allocator,
                              uint64_t *handle)
{
    if (mock_driver.refuses_modules)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    *handle = make_handle(device, XXH3_64bits(info->pCode, info->codeSize));
    return VK_SUCCESS;
}

/* Folds one create info's result into that of its batch. */
static void answer(MockDevice *device, const MockRequest *request, void *handles, VkResult *batch)
{
    VkResult result = mock_driver.judge ? mock_driver.judge(request) : VK_SUCCESS;
    uint64_t handle = result == VK_SUCCESS ? make_handle(device, request->code[0]) : 0;
    memcpy((char *)handles + request->index * sizeof handle, &handle, sizeof handle);
    if (result < 0 || *batch == VK_SUCCESS)
        *batch = result;
}

static MockRequest with_stages(MockDevice *device, MockRequest request,
                               const VkPipelineShaderStageCreateInfo *stages, uint32_t count)
{
    request.stage_count = mock_driver.ignores_stages ? 0 : count;
    for (uint32_t i = 0; i < request.stage_count && i < MOCK_MAX_STAGES; i++) {
        const VkShaderModuleCreateInfo *chained =
            find(stages[i].pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
            find(stages[i].pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
        request.stage_chains[i] = stages[i].pNext;
        if (stages[i].module)
            request.code[i] = use_handle(device, (uint64_t)stages[i].module, false);
        else if (chained)
            request.code[i] = XXH3_64bits(chained->pCode, chained->codeSize);
        else if (identifier && identifier->identifierSize == sizeof *request.code)
            memcpy(&request.code[i], identifier->pIdentifier, sizeof *request.code);
    }
    return request;
}

#define REQUEST(infos, i)                                                                                    \
    ((MockRequest){.info = &(infos)[i], .chain = (infos)[i].pNext, .flags = (infos)[i].flags, .index = (i)})

static VkResult create_graphics(MockDevice *device, uint64_t cache, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos, const void *allocator,
                                VkPipeline *pipelines)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        MockRequest request = with_stages(device, REQUEST(infos, i), infos[i].pStages, infos[i].stageCount);
        answer(device, &request, pipelines, &result);
    }
    return result;
}

static VkResult create_compute(MockDevice *device, uint64_t cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos, const void *allocator,
                               VkPipeline *pipelines)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        MockRequest request = with_stages(device, REQUEST(infos, i), &infos[i].stage, 1);
        answer(device, &request, pipelines, &result);
    }
    return result;
}

static VkResult create_ray_tracing(MockDevice *device, uint64_t operation, uint64_t cache, uint32_t count,
                                   const VkRayTracingPipelineCreateInfoKHR *infos, const void *allocator,
                                   VkPipeline *pipelines)
{
    if (operation) {
        device->deferred.infos = infos;
        device->deferred.count = count;
        device->deferred.pipelines = pipelines;
        device->deferred.result = VK_NOT_READY;
        return VK_OPERATION_DEFERRED_KHR;
    }
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        MockRequest request = with_stages(device, REQUEST(infos, i), infos[i].pStages, infos[i].stageCount);
        answer(device, &request, pipelines, &result);
    }
    return result;
}

static VkResult create_operation(MockDevice *device, const void *allocator, uint64_t *handle)
{
    return create_object(device, NULL, allocator, handle);
}

/* Only now does it read the create infos. */
static VkResult join_operation(MockDevice *device, uint64_t operation)
{
    if (device->deferred.result == VK_NOT_READY)
        device->deferred.result = create_ray_tracing(
            device, 0, 0, device->deferred.count, device->deferred.infos, NULL, device->deferred.pipelines);
    return VK_SUCCESS;
}

static VkResult get_operation_result(MockDevice *device, uint64_t operation)
{
    return device->deferred.result;
}

static VkResult create_shaders(MockDevice *device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const void *allocator, VkShaderEXT *shaders)
{
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        MockRequest request = REQUEST(infos, i);
        request.stage_count = 1;
        request.code[0] = XXH3_64bits(infos[i].pCode, infos[i].codeSize);
        answer(device, &request, shaders, &result);
    }
    return result;
}

/* An identifier, a binary and a binary's key are all the hash of the code. */
static void identify(uint64_t hash, VkShaderModuleIdentifierEXT *identifier)
{
    identifier->identifierSize = sizeof hash;
    memcpy(identifier->identifier, &hash, sizeof hash);
}

static void identify_module(MockDevice *device, uint64_t module, VkShaderModuleIdentifierEXT *identifier)
{
    identify(use_handle(device, module, false), identifier);
}

static void identify_code(MockDevice *device, const VkShaderModuleCreateInfo *info,
                          VkShaderModuleIdentifierEXT *identifier)
{
    identify(XXH3_64bits(info->pCode, info->codeSize), identifier);
}

static VkResult get_shader_binary(MockDevice *device, uint64_t shader, size_t *size, uint64_t *data)
{
    *data = use_handle(device, shader, false);
    return VK_SUCCESS;
}

static VkResult create_binaries(MockDevice *device, const VkPipelineBinaryCreateInfoKHR *info,
                                const void *allocator, VkPipelineBinaryHandlesInfoKHR *binaries)
{
    uint64_t hash;
    if (info->pipeline) {
        hash = use_handle(device, (uint64_t)info->pipeline, false);
    } else if (info->pPipelineCreateInfo) {
        const VkComputePipelineCreateInfo *cached = info->pPipelineCreateInfo->pNext;
        hash = use_handle(device, (uint64_t)cached->stage.module, false);
    } else {
        memcpy(&hash, info->pKeysAndDataInfo->pPipelineBinaryKeys->key, sizeof hash);
    }
    *binaries->pPipelineBinaries = (VkPipelineBinaryKHR)make_handle(device, hash);
    return VK_SUCCESS;
}

static VkResult get_binary_key(MockDevice *device, const VkPipelineBinaryDataInfoKHR *info,
                               VkPipelineBinaryKeyKHR *key, size_t *size, void *data)
{
    key->keySize = sizeof(uint64_t);
    memcpy(key->key, &(uint64_t){use_handle(device, (uint64_t)info->pipelineBinary, false)}, key->keySize);
    return VK_SUCCESS;
}

static VkResult list_tools(void *physical, uint32_t *count, VkPhysicalDeviceToolProperties *tools)
{
    if (tools && *count == 0)
        return VK_INCOMPLETE;
    *count = 1;
    if (tools)
        snprintf(tools->name, sizeof tools->name, "the driver's");
    return VK_SUCCESS;
}

static VkResult set_name(MockDevice *device, const void *info)
{
    mock_driver.names_set++;
    return VK_SUCCESS;
}

static VkResult list_executables(MockDevice *device, const void *info, uint32_t *count,
                                 VkPipelineExecutablePropertiesKHR *items)
{
    *count = 1;
    if (items) {
        snprintf(items->name, sizeof items->name, "the driver's");
        items->stages = VK_SHADER_STAGE_COMPUTE_BIT;
    }
    return VK_SUCCESS;
}

static VkResult list_odd_statistics(uint64_t code, uint32_t *count, VkPipelineExecutableStatisticKHR *items)
{
#define STATISTIC(title, type, member, number)                                                               \
    {                                                                                                        \
        .name = title, .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_##type##_KHR,                       \
        .value.member = (number)                                                                             \
    }
    const VkPipelineExecutableStatisticKHR all[] = {
        STATISTIC("Static Instrs", UINT64, u64, 1 + code % 1000),
        STATISTIC("Live Registers", INT64, i64, 12),
        STATISTIC("Is Fast", BOOL32, b32, true),
        STATISTIC("Code Hash", UINT64, u64, UINT64_MAX),
        STATISTIC("Is Fast", BOOL32, b32, false),
        STATISTIC("Pipe Cycles", FLOAT64, f64, 0.25),
        STATISTIC("Whole Cycles", FLOAT64, f64, 2),
        STATISTIC("Slack", INT64, i64, -3),
    };
    *count = sizeof all / sizeof *all;
    if (items)
        memcpy(items, all, sizeof all);
    return VK_SUCCESS;
}

static VkResult list_statistics(MockDevice *device, const VkPipelineExecutableInfoKHR *info, uint32_t *count,
                                VkPipelineExecutableStatisticKHR *items)
{
    if (info->executableIndex != 0)
        abort();
    if (mock_driver.has_odd_statistics)
        return list_odd_statistics(use_handle(device, (uint64_t)info->pipeline, false), count, items);
    *count = 1;
    if (items)
        snprintf(items->name, sizeof items->name, "the driver's");
    return VK_SUCCESS;
}

/* The loader insists on some functions that no test calls. */
static void never_called(void)
{
    abort();
}

static PFN_vkVoidFunction get_function(void *object, const char *name);

#define FUNCTION(name, function)                                                                             \
    {                                                                                                        \
        "vk" #name, (PFN_vkVoidFunction)(function)                                                           \
    }
static const struct {
    const char *name;
    PFN_vkVoidFunction function;
} functions[] = {
    FUNCTION(CreateInstance, create_instance),
    FUNCTION(DestroyInstance, destroy_dispatchable),
    FUNCTION(EnumerateInstanceExtensionProperties, list_nothing),
    FUNCTION(EnumerateInstanceVersion, get_version),
    FUNCTION(EnumeratePhysicalDevices, list_physical_devices),
    FUNCTION(EnumerateDeviceExtensionProperties, list_device_extensions),
    FUNCTION(GetPhysicalDeviceProperties, get_properties),
    FUNCTION(GetPhysicalDeviceProperties2, get_properties_2),
    FUNCTION(GetPhysicalDeviceFeatures2, get_features_2),
    FUNCTION(GetPhysicalDeviceFeatures, never_called),
    FUNCTION(GetPhysicalDeviceFormatProperties, get_format_properties),
    FUNCTION(GetPhysicalDeviceImageFormatProperties, never_called),
    FUNCTION(GetPhysicalDeviceSparseImageFormatProperties, never_called),
    FUNCTION(GetPhysicalDeviceQueueFamilyProperties, never_called),
    FUNCTION(GetPhysicalDeviceMemoryProperties, never_called),
    FUNCTION(GetDeviceProcAddr, get_function),
    FUNCTION(CreateDevice, create_device),
    FUNCTION(DestroyDevice, destroy_dispatchable),
    FUNCTION(CreateShaderModule, create_module),
    FUNCTION(DestroyShaderModule, destroy_object),
    FUNCTION(CreateDescriptorSetLayout, create_object),
    FUNCTION(DestroyDescriptorSetLayout, destroy_object),
    FUNCTION(CreatePipelineLayout, create_object),
    FUNCTION(DestroyPipelineLayout, destroy_object),
    FUNCTION(CreateSamplerYcbcrConversion, create_object),
    FUNCTION(DestroySamplerYcbcrConversion, destroy_object),
    FUNCTION(CreateSampler, create_object),
    FUNCTION(DestroySampler, destroy_object),
    FUNCTION(CreateRenderPass, create_object),
    FUNCTION(CreateRenderPass2, create_object),
    FUNCTION(DestroyRenderPass, destroy_object),
    FUNCTION(CreateGraphicsPipelines, create_graphics),
    FUNCTION(CreateComputePipelines, create_compute),
    FUNCTION(CreateRayTracingPipelinesKHR, create_ray_tracing),
    FUNCTION(DestroyPipeline, destroy_object),
    FUNCTION(CreateDeferredOperationKHR, create_operation),
    FUNCTION(DeferredOperationJoinKHR, join_operation),
    FUNCTION(GetDeferredOperationResultKHR, get_operation_result),
    FUNCTION(DestroyDeferredOperationKHR, destroy_object),
    FUNCTION(CreateShadersEXT, create_shaders),
    FUNCTION(DestroyShaderEXT, destroy_object),
    FUNCTION(SetDebugUtilsObjectNameEXT, set_name),
    FUNCTION(DebugMarkerSetObjectNameEXT, set_name),
    FUNCTION(GetPipelineExecutablePropertiesKHR, list_executables),
    FUNCTION(GetPipelineExecutableStatisticsKHR, list_statistics),
    FUNCTION(GetShaderModuleIdentifierEXT, identify_module),
    FUNCTION(GetShaderModuleCreateInfoIdentifierEXT, identify_code),
    FUNCTION(GetShaderBinaryDataEXT, get_shader_binary),
    FUNCTION(CreatePipelineBinariesKHR, create_binaries),
    FUNCTION(GetPipelineBinaryDataKHR, get_binary_key),
    FUNCTION(GetPhysicalDeviceToolProperties, list_tools),
    FUNCTION(CmdDraw, never_called),
    FUNCTION(CmdBindPipeline, never_called),
    FUNCTION(QueueSubmit, never_called),
};

static PFN_vkVoidFunction get_function(void *object, const char *name)
{
    if (!mock_driver.has_executables && strstr(name, "PipelineExecutable"))
        return NULL;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    }
    return NULL;
}

EXPORT VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance,
                                                                          const char *pName)
{
    return get_function(instance, pName);
}

EXPORT VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *pVersion)
{
    *pVersion = 5;
    return VK_SUCCESS;
}
// NOLINTEND(misc-unused-parameters)
