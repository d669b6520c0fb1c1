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
bool device_has_extension(const Instance *instance, VkPhysicalDevice physical, const char *name);
/* In our copy of the game's create info. `offset` is that of a VkBool32 in the struct of `type`. They return
 * false when out of memory, or if the struct lies behind one that this build does not know. */
bool device_enable_extension(Arena *arena, VkDeviceCreateInfo *info, const char *name);
bool device_enable_feature(Arena *arena, VkDeviceCreateInfo *info, VkStructureType type, size_t offset);
/* `driver` is left empty if the game could not have asked for it. */
VkPhysicalDeviceProperties device_properties(const Instance *instance, VkPhysicalDevice physical,
                                             VkPhysicalDeviceDriverProperties *driver);
