/* Brings together the things of two logs that have equal keys. */
#pragma once

#include "util/arena.h"

typedef enum { BEFORE, AFTER } Side;

typedef struct {
    uint64_t key;
    Side side;
    uint64_t rank; /* orders a group's side; equal ranks stay as they were added */
    void *item;
    uint32_t index;
} Member;

typedef ARRAY(Member) Members;

typedef struct {
    struct {
        const Member *items;
        size_t count;
    } sides[2];
} Group;

void groups_add(Arena *arena, Members *members, Member member);
/* Finds the next group that has both sides. `group` starts zeroed, and the first call sorts `members`. */
bool groups_next(Members *members, Group *group);

static inline bool group_is_pair(const Group *group)
{
    return group->sides[BEFORE].count == 1 && group->sides[AFTER].count == 1;
}

static inline void *group_item(const Group *group, Side side, size_t index)
{
    return group->sides[side].items[index].item;
}

/* These fold one more field into a key. `text` may be NULL. */
uint64_t key_number(uint64_t key, uint64_t number);
uint64_t key_text(uint64_t key, const char *text);
