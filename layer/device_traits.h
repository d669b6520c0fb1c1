/* What a device's version, extensions and enabled features mean to the compiler. */
#pragma once

#include "dispatch.h"

VkrefitDevice device_traits(const Instance *instance, VkPhysicalDevice physical,
                            const VkDeviceCreateInfo *info);
/* The log's `device` event, which names the GPU and its driver. */
json_object *device_event(const Instance *instance, VkPhysicalDevice physical);
bool device_enables_extension(const VkDeviceCreateInfo *info, const char *name);
