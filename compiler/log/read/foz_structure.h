/* Vulkan's structs from Fossilize's JSON, which mirrors them. */
#pragma once

#include "log/record.h"
#include "record/structures.h"

/* A struct of `type` in which handles hold Fossilize's hashes. What the JSON lacks is zero, and no array is
 * shorter than its count. Returns NULL and fills `error` if an array is absurdly long. */
void *foz_read_structure(LogPool *pool, VkStructureType type, json_object *object, VkrefitError *error);
