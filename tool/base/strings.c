#include "base/strings.h"

#include <string.h>

bool strings_contain(Strings strings, const char *text)
{
    array_foreach (const char *, item, &strings) {
        if (strcmp(*item, text) == 0)
            return true;
    }
    return false;
}

void strings_add_once(Arena *arena, Strings *strings, const char *text)
{
    if (!strings_contain(*strings, text))
        array_push(arena, strings, text);
}

char *strings_join(Arena *arena, Strings strings, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < strings.count; i++)
        size += strlen(strings.items[i]) + strlen(separator);
    char *joined = arena_array(arena, char, size);
    char *end = joined;
    for (size_t i = 0; i < strings.count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), strings.items[i]);
    return joined;
}

bool strings_set_add(Arena *arena, HashSet *set, const char *text)
{
    HashSlot *slot = hash_set_text_slot(arena, set, text);
    if (slot->item)
        return false;
    slot->item = arena_copy(arena, &text, 1, sizeof text);
    return true;
}
