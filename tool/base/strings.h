/* Lists of strings. */
#pragma once

#include "util/hash_set.h"

typedef ARRAY(const char *) Strings;

/* Shares `items`. */
static inline Strings strings_of(const char **items, size_t count)
{
    return (Strings){items, count, count};
}

bool strings_contain(Strings strings, const char *text);
/* Adds `text` unless it is there. */
void strings_add_once(Arena *arena, Strings *strings, const char *text);
char *strings_join(Arena *arena, Strings strings, const char *separator);

/* Adds `text`, which must last, to a set of strings. Returns whether it is new. */
bool strings_set_add(Arena *arena, HashSet *set, const char *text);
