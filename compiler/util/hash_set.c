#include "util/hash_set.h"

/* `count` is only an upper bound, since a caller need not fill the slot it was given: count again. */
static void make_room(Arena *arena, HashSet *set)
{
    set->count = 0;
    for (uint32_t i = 0; i < set->capacity; i++)
        set->count += set->slots[i].item != NULL;
    if (set->count < set->capacity / 4)
        return;

    uint32_t capacity = MAX(set->capacity * 4, 64);
    HashSlot *slots = arena_array(arena, HashSlot, capacity);
    for (uint32_t i = 0; i < set->capacity; i++) {
        if (!set->slots[i].item)
            continue;
        uint32_t at = set->slots[i].hash;
        while (slots[at & (capacity - 1)].item)
            at++;
        slots[at & (capacity - 1)] = set->slots[i];
    }
    set->slots = slots;
    set->capacity = capacity;
}

HashSlot *hash_set_slot(Arena *arena, HashSet *set, uint32_t hash, HashEqual *equal, const void *key)
{
    if (set->count >= set->capacity / 2)
        make_room(arena, set);
    for (uint32_t at = hash;; at++) {
        HashSlot *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->item) {
            slot->hash = hash;
            set->count++;
            return slot;
        }
        if (slot->hash == hash && equal(slot->item, key))
            return slot;
    }
}
