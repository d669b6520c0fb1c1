#include "util/hash_set.h"

#include <string.h>
#include <xxhash.h>

/* `count` is only an upper bound, since a caller need not fill the slot it was given: count again. */
static bool make_room(Arena *arena, HashSet *set)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < set->capacity; i++)
        count += set->slots[i].item != NULL;
    set->count = count;
    if (set->count < set->capacity / 4)
        return true;

    uint32_t capacity = MAX(set->capacity * 4, 64);
    HashSlot *slots = arena_array(arena, HashSlot, capacity);
    if (!slots)
        return false;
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
    return true;
}

HashSlot *hash_set_slot(Arena *arena, HashSet *set, uint32_t hash, HashEqual *equal, const void *key)
{
    if (set->count >= set->capacity / 2 && !make_room(arena, set))
        return NULL;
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

void *hash_set_find(const HashSet *set, uint32_t hash, HashEqual *equal, const void *key)
{
    for (uint32_t at = hash; set->capacity; at++) {
        const HashSlot *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->item || (slot->hash == hash && equal(slot->item, key)))
            return slot->item;
    }
    return NULL;
}

/* Later items move up into the gap unless that would put them before their own place (Knuth's
 * algorithm 6.4R). */
void hash_set_remove(HashSet *set, uint32_t hash, const void *item)
{
    uint32_t mask = set->capacity - 1, gap = hash & mask;
    while (set->slots[gap].item != item)
        gap = (gap + 1) & mask;
    for (uint32_t at = (gap + 1) & mask; set->slots[at].item; at = (at + 1) & mask) {
        if (((at - set->slots[at].hash) & mask) >= ((at - gap) & mask)) {
            set->slots[gap] = set->slots[at];
            gap = at;
        }
    }
    set->slots[gap].item = NULL;
}

static bool starts_with_number(const void *item, const void *key)
{
    return *(const uint64_t *)item == *(const uint64_t *)key;
}

HashSlot *hash_set_number_slot(Arena *arena, HashSet *set, uint64_t key)
{
    return hash_set_slot(arena, set, XXH3_64bits(&key, sizeof key), starts_with_number, &key);
}

void *hash_set_find_number(const HashSet *set, uint64_t key)
{
    return hash_set_find(set, XXH3_64bits(&key, sizeof key), starts_with_number, &key);
}

void hash_set_remove_number(HashSet *set, const void *item)
{
    hash_set_remove(set, XXH3_64bits(item, sizeof(uint64_t)), item);
}

static bool starts_with_text(const void *item, const void *key)
{
    return strcmp(*(const char *const *)item, key) == 0;
}

HashSlot *hash_set_text_slot(Arena *arena, HashSet *set, const char *key)
{
    return hash_set_slot(arena, set, XXH3_64bits(key, strlen(key)), starts_with_text, key);
}

void *hash_set_find_text(const HashSet *set, const char *key)
{
    return hash_set_find(set, XXH3_64bits(key, strlen(key)), starts_with_text, key);
}
