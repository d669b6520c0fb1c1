#include "drivers/worker/registry.h"

#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <string.h>

const RegistryItem *registry_find(RegistryTable table, uint32_t value)
{
    array_foreach (const RegistryItem, item, &table) {
        if (item->value == value)
            return item;
    }
    return NULL;
}

const char *registry_name(RegistryTable table, uint32_t value)
{
    const RegistryItem *item = registry_find(table, value);
    return item ? item->name : "one that this build does not know";
}

void registry_add_name(Arena *arena, HashSet *set, const char *name)
{
    const char *kept = arena_text(arena, name);
    hash_set_text_slot(arena, set, kept)->item = arena_copy(arena, &kept, 1, sizeof kept);
}

const char *registry_find_provider(const HashSet *set, const char *providers)
{
    const char *const *found = NULL;
    for (size_t length; (length = strcspn(providers, " ")); providers += length + (providers[length] != 0)) {
        char name[VK_MAX_EXTENSION_NAME_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)length, providers);
        const char *const *item = hash_set_find_text(set, name);
        found = item ? item : found;
    }
    return found ? *found : NULL;
}

const RegistryItem *registry_next_capability(const void *code, size_t size, size_t *cursor)
{
    enum { HEADER_WORDS = 5 };
    const uint32_t capability = 2 << SpvWordCountShift | SpvOpCapability;
    const uint32_t *words = code;
    for (;;) {
        size_t at = HEADER_WORDS + 2 * (*cursor)++;
        if (at + 1 >= size / sizeof *words || words[at] != capability)
            return NULL;
        const RegistryItem *item = registry_find(registry_capabilities, words[at + 1]);
        if (item)
            return item;
    }
}
