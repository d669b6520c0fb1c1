#include "report/groups.h"

#include "record/model.h"

#include <stdlib.h>
#include <string.h>

void groups_add(Arena *arena, Members *members, Member member)
{
    member.index = members->count;
    array_push(arena, members, member);
}

static int compare_members(const void *first, const void *second)
{
    const Member *a = first, *b = second;
    if (a->key != b->key)
        return ORDER(a->key, b->key);
    if (a->side != b->side)
        return ORDER(a->side, b->side);
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->index, b->index);
}

bool groups_next(Members *members, Group *group)
{
    size_t at = 0;
    if (group->sides[AFTER].items)
        at = group->sides[AFTER].items + group->sides[AFTER].count - members->items;
    else
        array_sort(members, compare_members);
    while (at < members->count) {
        uint64_t key = members->items[at].key;
        for (Side side = BEFORE; side <= AFTER; side++) {
            size_t start = at;
            while (at < members->count && members->items[at].key == key && members->items[at].side == side)
                at++;
            group->sides[side].items = members->items + start;
            group->sides[side].count = at - start;
        }
        if (group->sides[BEFORE].count && group->sides[AFTER].count)
            return true;
    }
    return false;
}

uint64_t key_number(uint64_t key, uint64_t number)
{
    const uint64_t both[] = {key, number};
    return record_module_hash(both, sizeof both);
}

uint64_t key_text(uint64_t key, const char *text)
{
    return key_number(key, text ? record_module_hash(text, strlen(text)) : 0);
}
