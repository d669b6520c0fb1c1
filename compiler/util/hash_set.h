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
 * there before the next call. */
HashSlot *hash_set_slot(Arena *arena, HashSet *set, uint32_t hash, HashEqual *equal, const void *key);

/* Folds one more field into a key's hash. */
static inline uint32_t hash_combine(uint32_t hash, uint64_t field)
{
    uint64_t mixed = (field ^ field >> 29 ^ (uint64_t)hash << 32 ^ hash) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed >> 32;
}
