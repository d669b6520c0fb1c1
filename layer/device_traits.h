/* What a device's version, extensions and enabled features mean to the compiler. */
#pragma once

#include "dispatch.h"

VkrefitDevice device_traits(const Instance *instance, VkPhysicalDevice physical,
                            const VkDeviceCreateInfo *info);
/* The line of the log's `device` event, which names the GPU and its driver. NULL when out of memory. */
Blob *device_event(const Instance *instance, VkPhysicalDevice physical);
/* Sets the device's `name` and `driver_version`. */
void device_note_identity(const Instance *instance, VkPhysicalDevice physical, Device *device);
bool device_enables_extension(const VkDeviceCreateInfo *info, const char *name);
/* `driver` is left empty if the game could not have asked for it. */
VkPhysicalDeviceProperties device_properties(const Instance *instance, VkPhysicalDevice physical,
                                             VkPhysicalDeviceDriverProperties *driver);
