/* Real drivers as targets, inside a game. `driver` is what the game's own driver says of the game's own
 * pipelines, through an extension that the game does not get to see. Mesa's pretend chips need processes,
 * which the layer does not start: their programs stay pending, for the command to finish. */
#pragma once

#include "dispatch.h"

#define DRIVER_TARGETS_OFFLINE "; `vkrefit compile --targets driver` on the capture gives its figures"

/* Adds the extension to `info` if it is wanted and the game has not. Returns whether it changed anything. */
bool driver_targets_prepare_device(const Instance *instance, VkPhysicalDevice physical, Device *device,
                                   VkDeviceCreateInfo *info, Arena *arena);
/* For when the driver refuses a device with those changes. */
void driver_targets_give_up(Device *device);

/* Asks for statistics in our copy of any kind of pipeline create info. Returns NULL, or why it must not. */
const char *driver_targets_ask(Arena *arena, void *create_info);

/* Gives each stage its programs. `obstacle` is NULL if `handle` is a pipeline that has statistics. */
void driver_targets_add_programs(Device *device, Description *pipeline, uint64_t handle,
                                 const char *obstacle);
