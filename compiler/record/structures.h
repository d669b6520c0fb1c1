/* Vulkan's structs as data. The tables are generated from the Vulkan registry. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

typedef enum {
    MEMBER_NUMBER,
    MEMBER_SIGNED,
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
    bool has_bit_count;                /* that member counts bits, at most 64, and not items */
    bool is_conditional;               /* other state decides whether the pointer may be followed */
    bool may_be_absent;                /* the array, though its count is not 0 */
    uint16_t fixed_count;              /* of an array inside the struct */
    uint16_t selector_offset;          /* in a union: of the member that must equal `selection` */
    uint32_t selection;
    VkObjectType object_type;
    const struct Structure *structure;
} Member;

/* The type of a struct that has no sType and no pNext. */
#define STRUCTURE_PLAIN VK_STRUCTURE_TYPE_MAX_ENUM

typedef struct Structure {
    VkStructureType type;
    uint32_t size;
    const Member *members; /* only of the structs that hold a pipeline's state */
    uint32_t member_count;
} Structure;

/* NULL for a struct that this build does not know. */
const Structure *structure_find(VkStructureType type);

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a short number is the low bytes");

static inline uint64_t structure_load(const void *place, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, place, size);
    return number;
}

static inline void structure_store(void *place, size_t size, uint64_t number)
{
    memcpy(place, &number, size);
}

/* False for a member of a union that holds another. */
static inline bool structure_selects(const Member *member, const char *owner)
{
    return !member->selector_offset ||
           structure_load(owner + member->selector_offset, sizeof member->selection) == member->selection;
}

/* The first struct of `type` in a pNext chain, or NULL. */
static inline const void *chain_find(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *item = chain;
    while (item && item->sType != type)
        item = item->pNext;
    return item;
}
