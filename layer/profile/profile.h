/* Profiling, as the rest of the layer sees it. docs/profiling.md tells how it works. */
#pragma once

#include "../batch.h"

#define PROFILE_API_VERSION VK_API_VERSION_1_1

/* ---- profiler.c ---- */

/* Returns false when out of memory. */
bool profile_add_profiler(Device *device);
/* Switches on in `info` what counting needs. Returns whether it changed anything. */
bool profile_prepare_device(const Instance *instance, VkPhysicalDevice physical, Device *device,
                            VkDeviceCreateInfo *info, Arena *arena);
/* For when the driver refuses a device with those changes. These three accept a device with no profiler. */
void profile_give_up(Device *device);
void profile_start(Device *device, const Instance *instance, const VkDeviceCreateInfo *info);
/* Reads the last counts back. Call it before the driver destroys the device. */
void profile_end(Device *device);

bool profile_is_counting(const Device *device);
/* NULL if a profile does not hook it. */
PFN_vkVoidFunction profile_find_hook(const char *name);

/* ---- creation.c ---- */

typedef struct Creation Creation;

/* Gives the stages in `info`, our copy of a create info, their counters, and notes in `pipeline` which have
 * none. Returns NULL if nothing is being counted. */
Creation *creation_begin(const Batch *batch, Description *pipeline, void *info, Arena *arena);
bool creation_has_changed_info(const Creation *creation);
/* The caller is going back to the game's own create info. These accept NULL. */
void creation_give_up(Creation *creation);
/* `handle` is 0 unless the driver has made the object already. Returns a reference, or NULL. */
struct Profiled *creation_end(Creation *creation, uint64_t handle);
/* For the reference of the game's object. */
void creation_forget(struct Profiled *object);

/* ---- binaries.c ---- */

/* The create infos to use in place of the game's; NULL when out of memory. */
const VkShaderCreateInfoEXT *binaries_unwrap(Arena *arena, const VkShaderCreateInfoEXT *infos,
                                             uint32_t count);
/* vkGetShaderBinaryDataEXT. Returns false if the driver may answer. */
bool binaries_answer(const Created *shader, size_t *size, void *data, VkResult *result);
