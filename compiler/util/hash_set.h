/* A set of pointers, found by a hash and an equality of the caller's choice. */
#pragma once

#include "util/arena.h"

typedef struct {
    void *item;
    uint32_t hash;
} HashSlot;

/* Empty when zeroed. */
typedef struct {
    HashSlot *slots;
    uint32_t count, capacity;
} HashSet;

typedef bool HashEqual(const void *item, const void *key);

/* Returns the slot whose item equals `key`. If its item is NULL there is none, and the caller may store one
 * there before the next call. Returns NULL if the arena is exhausted. */
HashSlot *hash_set_slot(Arena *arena, HashSet *set, uint32_t hash, HashEqual *equal, const void *key);

/* NULL if there is none. It changes nothing, so threads may share the set. */
void *hash_set_find(const HashSet *set, uint32_t hash, HashEqual *equal, const void *key);
/* `item` must be in the set. */
void hash_set_remove(HashSet *set, uint32_t hash, const void *item);

#define hash_set_foreach(slot, set)                                                                          \
    for (HashSlot *slot = (set)->slots; slot && slot < (set)->slots + (set)->capacity; slot++)               \
        if (slot->item)

/* ---- Sets of structs that start with their key: a uint64_t, or a pointer to a string ---- */

HashSlot *hash_set_number_slot(Arena *arena, HashSet *set, uint64_t key);
void *hash_set_find_number(const HashSet *set, uint64_t key);
void hash_set_remove_number(HashSet *set, const void *item);

HashSlot *hash_set_text_slot(Arena *arena, HashSet *set, const char *key);
void *hash_set_find_text(const HashSet *set, const char *key);

/* Folds one more field into a key's hash. */
static inline uint32_t hash_combine(uint32_t hash, uint64_t field)
{
    uint64_t mixed = (field ^ field >> 29 ^ (uint64_t)hash << 32 ^ hash) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed >> 32;
}
