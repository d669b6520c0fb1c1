/* Vulkan's structs as data. The tables are generated from the Vulkan registry. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan_core.h>

typedef enum {
    MEMBER_NUMBER,
    MEMBER_FLOAT,
    MEMBER_HANDLE,
    MEMBER_TEXT,
    MEMBER_BYTES,
    MEMBER_STRUCT,
} MemberKind;

typedef struct {
    const char *key; /* as Fossilize spells it */
    MemberKind kind;
    uint16_t offset, item_size;
    bool is_pointer;
    uint16_t count_offset, count_size; /* of the member that counts an array's items; else zeros */
    const struct Structure *structure;
} Member;

/* The type of a struct that has no sType and no pNext. */
#define STRUCTURE_PLAIN VK_STRUCTURE_TYPE_MAX_ENUM

typedef struct Structure {
    VkStructureType type;
    uint32_t size;
    const Member *members; /* only of structs that pipelines are made from */
    uint32_t member_count;
} Structure;

/* NULL for a struct that this build does not know. */
const Structure *structure_find(VkStructureType type);

/* The first struct of `type` in a pNext chain, or NULL. */
static inline const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;
    while (item && item->sType != type)
        item = item->pNext;
    return item;
}
