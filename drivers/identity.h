/* Which driver a device has, and the settings that change its code. */
#pragma once

#include "record/model.h"

#include <vulkan/vulkan_core.h>

/* `driver` is zeroed if the device cannot tell. Returns NULL when the arena is exhausted. */
RecordDriver *driver_identify(Arena *arena, const VkPhysicalDeviceProperties *device,
                              const VkPhysicalDeviceDriverProperties *driver);
