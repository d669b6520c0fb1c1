/* Hooks for debug names. */
#include "objects.h"
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

static void name_module(Device *device, uint64_t handle, const char *name)
{
    Module *module = objects_find(device, OBJECT_MODULE, handle);
    if (!module)
        return;
    char *copy = strdup(name);
    pthread_mutex_lock(&device->lock);
    char *old = module->name;
    module->name = copy;
    bool used = module->used;
    pthread_mutex_unlock(&device->lock);
    free(old);
    /* Otherwise the name goes into the records of the pipelines to come. */
    if (used)
        recorder_add_name(device->session, (RecordName){.module = module->hash, .name = name});
}

static void name_object(Device *device, VkObjectType type, uint64_t handle, const char *name)
{
    if (!name || !*name)
        return;
    if (type == VK_OBJECT_TYPE_SHADER_MODULE) {
        name_module(device, handle, name);
    } else if (type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_EXT) {
        const Created *created =
            objects_find(device, type == VK_OBJECT_TYPE_PIPELINE ? OBJECT_PIPELINE : OBJECT_SHADER, handle);
        if (created && created->logged)
            recorder_add_name(device->session, (RecordName){.pipeline = created->hash, .name = name});
    }
}

VKAPI_ATTR VkResult VKAPI_CALL hook_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                                               const VkDebugUtilsObjectNameInfoEXT *info)
{
    Device *device = device_of(handle);
    name_object(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->next.SetDebugUtilsObjectNameEXT(handle, info);
}

VKAPI_ATTR VkResult VKAPI_CALL hook_DebugMarkerSetObjectNameEXT(VkDevice handle,
                                                                const VkDebugMarkerObjectNameInfoEXT *info)
{
    Device *device = device_of(handle);
    /* The two enumerations agree on Vulkan 1.0's objects. */
    name_object(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
    return device->next.DebugMarkerSetObjectNameEXT(handle, info);
}
