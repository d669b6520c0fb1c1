/* A Vulkan device that only compiles. */
#pragma once

#include "drivers/executables.h"
#include "drivers/worker/registry.h"
#include "record/json.h"
#include "util/hash_set.h"

#define WORKER_INSTANCE_FUNCTIONS(X)                                                                         \
    X(DestroyInstance)                                                                                       \
    X(EnumeratePhysicalDevices)                                                                              \
    X(EnumerateDeviceExtensionProperties)                                                                    \
    X(GetPhysicalDeviceProperties)                                                                           \
    X(GetPhysicalDeviceProperties2)                                                                          \
    X(GetPhysicalDeviceFeatures2)                                                                            \
    X(GetPhysicalDeviceFormatProperties)                                                                     \
    X(CreateDevice)                                                                                          \
    X(GetDeviceProcAddr)

/* Those that make and end other objects are in a table of builder.c. */
#define WORKER_DEVICE_FUNCTIONS(X)                                                                           \
    X(DestroyDevice)                                                                                         \
    X(CreateGraphicsPipelines)                                                                               \
    X(CreateComputePipelines)                                                                                \
    X(CreateRayTracingPipelinesKHR)                                                                          \
    X(CreateRayTracingPipelinesNV)                                                                           \
    X(GetPipelineExecutablePropertiesKHR)                                                                    \
    X(GetPipelineExecutableStatisticsKHR)                                                                    \
    X(GetPipelineExecutableInternalRepresentationsKHR)

typedef struct {
    PFN_vkGetInstanceProcAddr entry; /* of the loader, or of a driver */
    const char *name;                /* part of the device's name; may be NULL */
    bool needs_statistics;
} DeviceChoice;

/* Which features to enable: see features.c. Zeroed, those for most lone modules. */
typedef struct {
    const Json *application; /* an entry of record/state.h */
    const char *features;    /* more, between blanks */
    bool has_state;          /* the pipelines come with a game's create infos */
} DeviceWishes;

typedef struct {
    Arena arena;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice handle;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceSubgroupSizeControlProperties subgroups;
    HashSet offers;   /* the names of its versions, extensions, features and properties */
    HashSet optional; /* those of the features that are on only by a wish */
    struct {
#define DECLARE(name) PFN_vk##name name;
        WORKER_INSTANCE_FUNCTIONS(DECLARE)
        WORKER_DEVICE_FUNCTIONS(DECLARE)
#undef DECLARE
    } vk;
} DriverDevice;

/* Loads a driver's library with no loader in between, and so with no layer. NULL loads the loader. Returns
 * NULL and fills `error` if it is not there. */
PFN_vkGetInstanceProcAddr driver_load(const char *library, VkrefitError *error);

/* Raises `failure` if there is no such device; close it either way. */
void driver_device_open(DriverDevice *device, Failure *failure, const DeviceChoice *choice,
                        const DeviceWishes *wishes);
void driver_device_close(DriverDevice *device);

/* Whether it offers any of `providers`, which are as in RegistryItem. */
bool driver_device_offers(const DriverDevice *device, const char *providers);
