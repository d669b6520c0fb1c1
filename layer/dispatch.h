/* Instances and devices, and the functions of theirs that the layer hooks. None runs for each frame or draw:
 * those are in profile/hooks.h. */
#pragma once

#include "record/describe.h"
#include "session.h"
#include "util/hash_set.h"

/* X(name, when it is hooked). */
#define INSTANCE_FUNCTIONS(X)                                                                                \
    X(DestroyInstance, ALWAYS)                                                                               \
    X(CreateDevice, ALWAYS)                                                                                  \
    X(EnumerateDeviceExtensionProperties, WITH_EXECUTABLES)                                                  \
    X(GetPhysicalDeviceFeatures2, WITH_EXECUTABLES)                                                          \
    X(GetPhysicalDeviceFeatures2KHR, WITH_EXECUTABLES)                                                       \
    X(GetPhysicalDeviceToolProperties, WHEN_ON)                                                              \
    X(GetPhysicalDeviceToolPropertiesEXT, WHEN_ON)                                                           \
    X(GetPhysicalDeviceProperties2, WHEN_ON)                                                                 \
    X(GetPhysicalDeviceProperties2KHR, WHEN_ON)

#define DEVICE_FUNCTIONS(X)                                                                                  \
    X(DestroyDevice, ALWAYS)                                                                                 \
    X(CreateShaderModule, WHEN_ON)                                                                           \
    X(DestroyShaderModule, WHEN_ON)                                                                          \
    X(CreateSamplerYcbcrConversion, WHEN_ON)                                                                 \
    X(CreateSamplerYcbcrConversionKHR, WHEN_ON)                                                              \
    X(DestroySamplerYcbcrConversion, WHEN_ON)                                                                \
    X(DestroySamplerYcbcrConversionKHR, WHEN_ON)                                                             \
    X(CreateSampler, WHEN_ON)                                                                                \
    X(DestroySampler, WHEN_ON)                                                                               \
    X(CreateDescriptorSetLayout, WHEN_ON)                                                                    \
    X(DestroyDescriptorSetLayout, WHEN_ON)                                                                   \
    X(CreatePipelineLayout, WHEN_ON)                                                                         \
    X(DestroyPipelineLayout, WHEN_ON)                                                                        \
    X(CreateRenderPass, WHEN_ON)                                                                             \
    X(CreateRenderPass2, WHEN_ON)                                                                            \
    X(CreateRenderPass2KHR, WHEN_ON)                                                                         \
    X(DestroyRenderPass, WHEN_ON)                                                                            \
    X(CreateGraphicsPipelines, WHEN_ON)                                                                      \
    X(CreateComputePipelines, WHEN_ON)                                                                       \
    X(CreateRayTracingPipelinesKHR, WHEN_ON)                                                                 \
    X(CreateRayTracingPipelinesNV, WHEN_ON)                                                                  \
    X(DestroyPipeline, WHEN_ON)                                                                              \
    X(CreateShadersEXT, WHEN_ON)                                                                             \
    X(DestroyShaderEXT, WHEN_ON)                                                                             \
    X(GetShaderModuleIdentifierEXT, WHEN_ON)                                                                 \
    X(GetShaderModuleCreateInfoIdentifierEXT, WHEN_ON)                                                       \
    X(GetShaderBinaryDataEXT, WHEN_ON)                                                                       \
    X(CreatePipelineBinariesKHR, WHEN_ON)                                                                    \
    X(DeferredOperationJoinKHR, WHEN_ON)                                                                     \
    X(GetDeferredOperationResultKHR, WHEN_ON)                                                                \
    X(DestroyDeferredOperationKHR, WHEN_ON)                                                                  \
    X(SetDebugUtilsObjectNameEXT, WHEN_ON)                                                                   \
    X(DebugMarkerSetObjectNameEXT, WHEN_ON)                                                                  \
    X(GetPipelineExecutablePropertiesKHR, WITH_EXECUTABLES)                                                  \
    X(GetPipelineExecutableStatisticsKHR, WITH_EXECUTABLES)                                                  \
    X(GetPipelineExecutableInternalRepresentationsKHR, WITH_EXECUTABLES)

#define DECLARE_POINTER(name, when) PFN_vk##name name;

/* Declares hook_NAME with the type of vkNAME, so that the compiler checks each definition. */
#define DECLARE_HOOK(name, when) extern __typeof__(*(PFN_vk##name)NULL) hook_##name;
INSTANCE_FUNCTIONS(DECLARE_HOOK)
DEVICE_FUNCTIONS(DECLARE_HOOK)

typedef struct {
    VkInstance handle;
    Session *session; /* NULL: the layer is off */
    uint32_t api_version;
    const VkApplicationInfo *application; /* may be NULL */
    Arena arena;
    bool has_properties_2_extension;
    const char *keep_original; /* NULL, or why no module is substituted, whatever the settings */
    struct {
        PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
        PFN_vkGetPhysicalDeviceProperties GetPhysicalDeviceProperties;
        INSTANCE_FUNCTIONS(DECLARE_POINTER)
    } next;
} Instance;

typedef enum {
    OBJECT_MODULE,
    OBJECT_CONVERSION,
    OBJECT_SAMPLER,
    OBJECT_SET_LAYOUT,
    OBJECT_PIPELINE_LAYOUT,
    OBJECT_RENDER_PASS,
    OBJECT_PIPELINE,
    OBJECT_SHADER,
    OBJECT_DEFERRED_OPERATION,
    OBJECT_QUEUE, /* these three only in a profile */
    OBJECT_COMMAND_POOL,
    OBJECT_COMMAND_BUFFER,
    OBJECT_KIND_COUNT,
} ObjectKind;

typedef struct {
    VkDevice handle;
    Session *session;
    Describer describer;
    const char *keep_original; /* as its instance's */
    char name[VK_MAX_PHYSICAL_DEVICE_NAME_SIZE];
    uint32_t driver_version;
    StateEntry *application;
    Blob *_Atomic event;          /* kept until the first pipeline, since a program without any has no log */
    bool offers_executables;      /* we add to VK_KHR_pipeline_executable_properties... */
    bool driver_has_executables;  /* ...or else provide it */
    bool hides_executables;       /* we enabled it, and the game did not */
    const RecordDriver *driver;   /* NULL unless it is a target... */
    const char *lacks_statistics; /* ...and NULL unless it gives none: then why */
    struct Profiler *profiler;    /* NULL in other modes */
    struct {
        PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
        PFN_vkGetPipelineBinaryDataKHR GetPipelineBinaryDataKHR;
        DEVICE_FUNCTIONS(DECLARE_POINTER)
    } next;

    pthread_mutex_t lock; /* for these two, and for what objects.h says needs it */
    HashSet objects[OBJECT_KIND_COUNT];
    Arena arena;
} Device;

/* These take no lock. The first takes a VkInstance or a VkPhysicalDevice. */
Instance *instance_of(const void *handle);
Device *device_of(VkDevice handle);
