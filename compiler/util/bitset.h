/* A set of small integers with a fixed range. */
#pragma once

#include "util/arena.h"

typedef struct {
    uint64_t *words;
    uint32_t size;
} Bitset;

static inline uint32_t bitset_word_count(const Bitset *set)
{
    return (set->size + 63) / 64;
}

static inline Bitset bitset_new(Arena *arena, uint32_t size)
{
    return (Bitset){arena_array(arena, uint64_t, (size + 63) / 64), size};
}

static inline bool bitset_has(const Bitset *set, uint32_t member)
{
    return set->words[member / 64] >> member % 64 & 1;
}

/* Returns whether `member` is new. */
static inline bool bitset_add(Bitset *set, uint32_t member)
{
    bool is_new = !bitset_has(set, member);
    set->words[member / 64] |= UINT64_C(1) << member % 64;
    return is_new;
}

static inline void bitset_remove(Bitset *set, uint32_t member)
{
    set->words[member / 64] &= ~(UINT64_C(1) << member % 64);
}

/* The least member that is at least `from`, or the set's size. */
static inline uint32_t bitset_next(const Bitset *set, uint32_t from)
{
    for (; from < set->size; from = (from | 63) + 1) {
        uint64_t rest = set->words[from / 64] >> from % 64;
        if (rest)
            return from + __builtin_ctzll(rest);
    }
    return set->size;
}

#define bitset_foreach(member, set)                                                                          \
    for (uint32_t member = bitset_next(set, 0); member < (set)->size; member = bitset_next(set, member + 1))
