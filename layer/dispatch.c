/* The interface to the Vulkan loader. */
#include "dispatch.h"

#include "chain.h"
#include "describer.h"
#include "device_traits.h"
#include "driver_targets.h"
#include "executables.h"
#include "objects.h"
#include "process.h"
#include "profile/profile.h"
#include "registry.h"
#include "substitute.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* The loader's own struct, which each layer advances. Its instance and device forms start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *info = chain_find(chain, type);
    while (info && info->function != VK_LAYER_LINK_INFO)
        info = chain_find(info->pNext, type);
    return (void *)info;
}

/* Steam gives what Fossilize records to other players, as the game's own. */
static const char *find_fossilize(const VkLayerInstanceLink *below)
{
    for (; below; below = below->pNext) {
        Dl_info library;
        if (dladdr((void *)below->pfnNextGetInstanceProcAddr, &library) && library.dli_fname &&
            strcasestr(basename(library.dli_fname), "fossilize"))
            return "Fossilize's layer is below this one, and would record our modules as the game's";
    }
    return NULL;
}

static const VkApplicationInfo *copy_application(Arena *arena, const VkApplicationInfo *application)
{
    VkApplicationInfo *copy = application ? arena_copy(arena, application, 1, sizeof *copy) : NULL;
    if (copy) {
        copy->pNext = NULL;
        copy->pApplicationName = arena_text(arena, copy->pApplicationName);
        copy->pEngineName = arena_text(arena, copy->pEngineName);
    }
    return copy;
}

static VKAPI_ATTR VkResult VKAPI_CALL hook_CreateInstance(const VkInstanceCreateInfo *info,
                                                          const VkAllocationCallbacks *allocator,
                                                          VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    const char *keep_original = find_fossilize(link->u.pLayerInfo);
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    Instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->session = session_open(info);
    VkApplicationInfo raised = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    VkInstanceCreateInfo passed = *info;
    if (instance->session && instance->session->settings.profile) {
        raised = info->pApplicationInfo ? *info->pApplicationInfo : raised;
        raised.apiVersion = MAX(raised.apiVersion, PROFILE_API_VERSION);
        passed.pApplicationInfo = &raised;
    }
    VkResult result = ((PFN_vkCreateInstance)get(NULL, "vkCreateInstance"))(&passed, allocator, handle);
    if (result != VK_SUCCESS) {
        session_close(instance->session);
        free(instance);
        return result;
    }

    const VkApplicationInfo *application = info->pApplicationInfo;
    instance->api_version =
        application && application->apiVersion ? application->apiVersion : VK_API_VERSION_1_0;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        instance->has_properties_2_extension |=
            strcmp(info->ppEnabledExtensionNames[i],
                   VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME) == 0;
    instance->handle = *handle;
    instance->next.GetInstanceProcAddr = get;
#define LOAD(name, when) instance->next.name = (PFN_vk##name)get(*handle, "vk" #name);
    LOAD(GetPhysicalDeviceProperties, NEVER)
    INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    if (!registry_add_instance(instance)) {
        session_close(instance->session);
        instance->next.DestroyInstance(*handle, allocator);
        free(instance);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    instance->application = copy_application(&instance->arena, application);
    instance->keep_original = keep_original;
    if (keep_original && instance->session && substitute_is_on(instance->session) &&
        session_first_time(instance->session, (uintptr_t)keep_original))
        process_say("substituting nothing: %s. In Steam, switch shader pre-caching off", keep_original);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    Instance *instance = instance_of(handle);
    if (!instance)
        return;
    registry_remove_instance(instance);
    session_close(instance->session);
    instance->next.DestroyInstance(handle, allocator);
    arena_free(&instance->arena);
    free(instance);
}

static void load_device_functions(Device *device, PFN_vkGetDeviceProcAddr get,
                                  PFN_vkGetInstanceProcAddr get_shared, VkInstance instance)
{
    device->next.GetDeviceProcAddr = get;
#define LOAD(name, when) device->next.name = (PFN_vk##name)get(device->handle, "vk" #name);
    LOAD(GetPipelineBinaryDataKHR, NEVER)
    DEVICE_FUNCTIONS(LOAD)
#undef LOAD
    /* Its extension is an instance's, and the loader looks for it there. */
    PFN_vkVoidFunction set_name = get_shared(instance, "vkSetDebugUtilsObjectNameEXT");
    if (set_name)
        device->next.SetDebugUtilsObjectNameEXT = (PFN_vkSetDebugUtilsObjectNameEXT)set_name;
}

static void free_device(Device *device)
{
    objects_destroy_all(device);
    state_entry_release(device->application);
    blob_release(device->event);
    pthread_mutex_destroy(&device->lock);
    free(device);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    Instance *instance = instance_of(physical);
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    if (!instance || !link)
        return VK_ERROR_INITIALIZATION_FAILED;
    VkLayerDeviceLink next = *link->u.pLayerInfo;
    link->u.pLayerInfo = next.pNext;

    Device *device = calloc(1, sizeof *device);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->session = instance->session;
    pthread_mutex_init(&device->lock, NULL);
    if (device->session && device->session->settings.profile && !profile_add_profiler(device)) {
        free_device(device);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    Arena arena = {0};
    VkDeviceCreateInfo passed = *info;
    if (device->session) {
        device->describer = describer_for(device_traits(instance, physical, info));
        device->keep_original = instance->keep_original;
        device->application = state_application_create(instance->application, info);
        device->event = device_event(instance, physical);
        device_note_identity(instance, physical, device);
        executables_prepare_device(instance, physical, device, &passed, &arena);
    }
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next.pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkDeviceCreateInfo asking = passed;
    bool asks_more =
        device->session && driver_targets_prepare_device(instance, physical, device, &asking, &arena);
    if (device->profiler)
        asks_more |= profile_prepare_device(instance, physical, device, &asking, &arena);
    VkResult result = create(physical, &asking, allocator, handle);
    if (result != VK_SUCCESS && asks_more) {
        driver_targets_give_up(device);
        profile_give_up(device);
        link->u.pLayerInfo = next.pNext;
        result = create(physical, &passed, allocator, handle);
    }
    arena_free(&arena);

    if (result == VK_SUCCESS) {
        device->handle = *handle;
        load_device_functions(device, next.pfnNextGetDeviceProcAddr, next.pfnNextGetInstanceProcAddr,
                              instance->handle);
        if (registry_add_device(device)) {
            profile_start(device, instance, info);
            return VK_SUCCESS;
        }
        device->next.DestroyDevice(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free_device(device);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    Device *device = device_of(handle);
    if (!device)
        return;
    profile_end(device);
    registry_remove_device(device);
    device->next.DestroyDevice(handle, allocator);
    free_device(device);
}

/* ---- Finding hooks by name ---- */

typedef enum { HOOK_ALWAYS, HOOK_WHEN_ON, HOOK_WITH_EXECUTABLES } HookCondition;

typedef struct {
    const char *name;
    PFN_vkVoidFunction function;
    HookCondition condition;
} Hook;

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL hook_GetDeviceProcAddr(VkDevice handle, const char *name);

#define HOOK(name, when) {"vk" #name, (PFN_vkVoidFunction)hook_##name, HOOK_##when},
static const Hook instance_hooks[] = {INSTANCE_FUNCTIONS(HOOK)};
static const Hook device_hooks[] = {DEVICE_FUNCTIONS(HOOK) HOOK(GetDeviceProcAddr, ALWAYS)};

static const Hook *find_hook(const Hook *hooks, size_t count, const char *name, bool on, bool executables)
{
    for (const Hook *hook = hooks; hook < hooks + count; hook++) {
        bool active = hook->condition == HOOK_ALWAYS || (hook->condition == HOOK_WHEN_ON ? on : executables);
        if (active && strcmp(hook->name, name) == 0)
            return hook;
    }
    return NULL;
}

/* What the driver lacks, we lack too, except for the extension that we can provide. */
static PFN_vkVoidFunction choose_device_function(const char *name, PFN_vkVoidFunction next, bool on,
                                                 bool executables, bool profile)
{
    PFN_vkVoidFunction counting = profile && next ? profile_find_hook(name) : NULL;
    if (counting)
        return counting;
    const Hook *hook = find_hook(device_hooks, ARRAY_SIZE(device_hooks), name, on, executables);
    return hook && (next || hook->condition == HOOK_WITH_EXECUTABLES) ? hook->function : next;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    const Device *device = device_of(handle);
    if (!device || (device->hides_executables && strstr(name, "vkGetPipelineExecutable")))
        return NULL;
    return choose_device_function(name, device->next.GetDeviceProcAddr(handle, name), device->session,
                                  device->offers_executables, profile_is_counting(device));
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL hook_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)hook_GetInstanceProcAddr;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)hook_CreateInstance;
    /* Some layers ask for this one with no instance. */
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)hook_CreateDevice;
    const Instance *instance = instance_of(handle);
    if (!instance)
        return NULL;

    bool on = instance->session, executables = on && instance->session->settings.executable_properties;
    PFN_vkVoidFunction next = instance->next.GetInstanceProcAddr(handle, name);
    const Hook *hook = find_hook(instance_hooks, ARRAY_SIZE(instance_hooks), name, on, executables);
    return hook && next ? hook->function
                        : choose_device_function(name, next, on, executables,
                                                 on && instance->session->settings.profile);
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    enum { INTERFACE_VERSION = 2 };
    if (pVersionStruct->loaderLayerInterfaceVersion < INTERFACE_VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = INTERFACE_VERSION;
    pVersionStruct->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
