/* Our statistics and listings through VK_KHR_pipeline_executable_properties: an executable for each stage and
 * target, after the driver's own. Where the driver lacks the extension, the layer provides it. */
#pragma once

#include "dispatch.h"

typedef struct Executables Executables;

void executables_destroy(Executables *executables);

bool executables_in_driver(const Instance *instance, VkPhysicalDevice physical);

/* Decides what `device` offers, and keeps from the driver what it does not know. */
void executables_prepare_device(const Instance *instance, VkPhysicalDevice physical, Device *device,
                                VkDeviceCreateInfo *info, Arena *arena);

/* Clears the extension's flags in our copy of any kind of pipeline create info. */
void executables_hide_flags(Arena *arena, void *create_info);

/* Vulkan's way of returning an array: sets `*count` to how many of `available` items to write. */
VkResult executables_fit(uint32_t available, uint32_t *count, const void *items);
