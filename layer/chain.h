/* pNext chains. The game's own are never written to. */
#pragma once

#include "record/structures.h"
#include "util/arena.h"

#include <vulkan/vk_layer.h>

/* The first struct that this build does not know, or NULL. */
const VkBaseInStructure *chain_find_unknown(const void *chain);

/* Replaces `*chain` with one in which the struct of `type` is a copy, which is returned. So are the structs
 * before it; those after it stay the game's. Returns NULL, and changes nothing, if the struct is absent or an
 * unknown one comes before it. */
void *chain_edit(Arena *arena, const void **chain, VkStructureType type);

/* Likewise takes the struct out. Returns false if it is there and must stay. */
bool chain_remove(Arena *arena, const void **chain, VkStructureType type);

/* In our copy of any kind of pipeline create info. Returns false if the flags that count are out of reach. */
bool chain_change_pipeline_flags(Arena *arena, void *create_info, VkFlags cleared, VkFlags set);
