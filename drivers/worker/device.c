#include "drivers/worker/device.h"

#include "drivers/worker/features.h"
#include "record/files.h"
#include "record/structures.h"

#include <dlfcn.h>

#define STATISTICS VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME

PFN_vkGetInstanceProcAddr driver_load(const char *library, VkrefitError *error)
{
    void *handle = dlopen(library ? library : "libvulkan.so.1", RTLD_NOW);
    void *entry =
        handle ? dlsym(handle, library ? "vk_icdGetInstanceProcAddr" : "vkGetInstanceProcAddr") : NULL;
    if (!entry) {
        error_set(error, "%s%s", library ? "" : "there is no Vulkan loader: ", dlerror());
        return NULL;
    }
    /* From version 5, a driver leaves it to its caller to check the API's version. */
    VkResult (*negotiate)(uint32_t *) = dlsym(handle, "vk_icdNegotiateLoaderICDInterfaceVersion");
    if (library && negotiate)
        negotiate(&(uint32_t){5});
    return entry;
}

static void check(DriverDevice *device, VkResult result, const char *what)
{
    if (result < 0)
        failure_raise(device->arena.failure, VKREFIT_FAILED, "%s: %s", what,
                      registry_name(registry_results, result));
}

/* ---- What it offers ---- */

static void offer(DriverDevice *device, const char *name)
{
    registry_add_name(&device->arena, &device->offers, name);
}

bool driver_device_offers(const DriverDevice *device, const char *providers)
{
    return !*providers || registry_find_provider(&device->offers, providers);
}

static void note_extensions(DriverDevice *device)
{
    device->offers = (HashSet){0};
    uint32_t count = 0;
    device->vk.EnumerateDeviceExtensionProperties(device->physical, NULL, &count, NULL);
    VkExtensionProperties *extensions = arena_array(&device->arena, VkExtensionProperties, count);
    check(device, device->vk.EnumerateDeviceExtensionProperties(device->physical, NULL, &count, extensions),
          "cannot list the device's extensions");
    for (uint32_t i = 0; i < count; i++)
        offer(device, extensions[i].extensionName);
    for (uint32_t minor = 0; minor <= VK_API_VERSION_MINOR(device->properties.apiVersion); minor++)
        offer(device, arena_format(&device->arena, "VK_VERSION_1_%u", minor));
}

static void note_properties(DriverDevice *device)
{
    VkPhysicalDeviceVulkan11Properties of_1_1 = {.sType =
                                                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    VkPhysicalDeviceVulkan12Properties of_1_2 = {.sType =
                                                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    device->driver.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES;
    device->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES;
    const struct {
        void *properties;
        const char *providers;
    } parts[] = {
        {&of_1_1, "VK_VERSION_1_2"},
        {&of_1_2, "VK_VERSION_1_2"},
        {&device->driver, "VK_VERSION_1_2 VK_KHR_driver_properties"},
        {&device->subgroups, "VK_VERSION_1_3 VK_EXT_subgroup_size_control"},
    };
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (driver_device_offers(device, parts[i].providers)) {
            ((VkBaseOutStructure *)parts[i].properties)->pNext = all.pNext;
            all.pNext = parts[i].properties;
        }
    }
    device->vk.GetPhysicalDeviceProperties2(device->physical, &all);
    /* What an older device cannot be asked is left for its compiler to refuse. */
    array_foreach (const RegistryItem, property, &registry_properties) {
        const char *answer = chain_find(all.pNext, property->value);
        if (!answer || structure_load(answer + property->offset, sizeof(VkFlags)) & property->mask)
            offer(device, property->name);
    }
    device->driver.pNext = device->subgroups.pNext = NULL;
}

/* ---- Choosing it ---- */

static void create_instance(DriverDevice *device, const DeviceChoice *choice, const Json *application)
{
    /* Drivers choose workarounds by these. */
    const Json *given = json_member(application, "applicationInfo");
    VkApplicationInfo names = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pApplicationName = json_text(given, "applicationName"),
        .applicationVersion = json_number(given, "applicationVersion"),
        .pEngineName = json_text(given, "engineName"),
        .engineVersion = json_number(given, "engineVersion"),
        .apiVersion = VK_API_VERSION_1_4,
    };
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &names};
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)choice->entry(NULL, "vkCreateInstance");
    VkInstance instance;
    check(device, create(&info, NULL, &instance), "there is no Vulkan driver");
    device->instance = instance;
#define LOAD(name) device->vk.name = (PFN_vk##name)choice->entry(device->instance, "vk" #name);
    WORKER_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
}

static void look_at(DriverDevice *device, VkPhysicalDevice physical)
{
    device->physical = physical;
    device->vk.GetPhysicalDeviceProperties(physical, &device->properties);
    note_extensions(device);
}

/* The first that will do, unless a later one is a card of its own and it is not. */
static void choose_physical_device(DriverDevice *device, const DeviceChoice *choice)
{
    uint32_t count = 0;
    device->vk.EnumeratePhysicalDevices(device->instance, &count, NULL);
    VkPhysicalDevice *all = arena_array(&device->arena, VkPhysicalDevice, count), chosen = NULL;
    if (!count || device->vk.EnumeratePhysicalDevices(device->instance, &count, all) < 0)
        failure_raise(device->arena.failure, VKREFIT_FAILED, "there is no Vulkan device");
    Text seen = {.arena = &device->arena};
    bool is_discrete = false;
    for (uint32_t i = 0; i < count && !is_discrete; i++) {
        look_at(device, all[i]);
        text_format(&seen, "%s%s", i ? "; " : "", device->properties.deviceName);
        if ((choice->name && !strcasestr(device->properties.deviceName, choice->name)) ||
            (choice->needs_statistics && !driver_device_offers(device, STATISTICS)))
            continue;
        is_discrete = device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
        chosen = !chosen || is_discrete ? all[i] : chosen;
    }
    if (!chosen)
        failure_raise(device->arena.failure, VKREFIT_FAILED, "no device%s%s%s has %s (found: %s)",
                      choice->name ? " named '" : "", choice->name ? choice->name : "",
                      choice->name ? "'" : "", STATISTICS, text_string(&seen));
    look_at(device, chosen);
}

static void create_device(DriverDevice *device, const DeviceWishes *wishes)
{
    Extensions extensions = {0};
    VkPhysicalDeviceFeatures2 features = features_choose(device, wishes, &extensions);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = extensions.count,
        .ppEnabledExtensionNames = extensions.items,
    };
    VkDevice handle;
    check(device, device->vk.CreateDevice(device->physical, &info, NULL, &handle),
          "the driver makes no device");
    device->handle = handle;
#define LOAD(name) device->vk.name = (PFN_vk##name)device->vk.GetDeviceProcAddr(handle, "vk" #name);
    WORKER_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
}

void driver_device_open(DriverDevice *device, Failure *failure, const DeviceChoice *choice,
                        const DeviceWishes *wishes)
{
    *device = (DriverDevice){.arena.failure = failure};
    create_instance(device, choice, wishes->application);
    choose_physical_device(device, choice);
    note_properties(device);
    create_device(device, wishes);
}

void driver_device_close(DriverDevice *device)
{
    if (device->handle)
        device->vk.DestroyDevice(device->handle, NULL);
    if (device->instance)
        device->vk.DestroyInstance(device->instance, NULL);
    arena_free(&device->arena);
    *device = (DriverDevice){0};
}
