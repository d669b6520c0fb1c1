#include "log/read/memory.h"

#include <stdio.h>
#include <string.h>

void *pool_require(void *allocation)
{
    if (!allocation) {
        fputs("vkrefit: out of memory\n", stderr);
        exit(2);
    }
    return allocation;
}

char *pool_string(LogPool *pool, const char *text)
{
    return text ? pool_require(log_pool_string(pool, text)) : NULL;
}

/* The capacity is not stored: it is the least power of two that holds `count`. */
void *pool_extend(LogPool *pool, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = pool_require(log_pool_array(pool, count ? count * 2 : 1, size));
    return count ? memcpy(larger, items, count * size) : larger;
}

bool strings_contain(Strings strings, const char *text)
{
    for (size_t i = 0; i < strings.count; i++) {
        if (strcmp(strings.items[i], text) == 0)
            return true;
    }
    return false;
}

char *strings_join(LogPool *pool, Strings strings, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < strings.count; i++)
        size += strlen(strings.items[i]) + strlen(separator);
    char *joined = pool_array(pool, char, size);
    char *end = joined;
    for (size_t i = 0; i < strings.count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), strings.items[i]);
    return joined;
}
