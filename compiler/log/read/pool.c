#include "log/read/pool.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct PoolBlock {
    PoolBlock *older;
    _Alignas(8) char bytes[];
};

void *pool_require(void *pointer)
{
    if (!pointer) {
        fputs("vkrefit: out of memory\n", stderr);
        exit(2);
    }
    return pointer;
}

void *pool_allocate(Pool *pool, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return pool_require(NULL);
    PoolBlock *block = pool_require(calloc(1, sizeof *block + bytes));
    block->older = pool->newest;
    pool->newest = block;
    return block->bytes;
}

void *pool_copy(Pool *pool, const void *bytes, size_t size)
{
    void *copy = pool_allocate(pool, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *pool_string(Pool *pool, const char *text)
{
    return text ? pool_copy(pool, text, strlen(text)) : NULL;
}

char *pool_format(Pool *pool, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    text = pool_require(length < 0 ? NULL : text);
    char *copy = pool_string(pool, text);
    free(text);
    return copy;
}

/* The capacity is not stored: it is the least power of two that holds `count`. */
void *pool_extend(Pool *pool, void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    void *larger = pool_allocate(pool, count ? count * 2 : 1, size);
    return count ? memcpy(larger, items, count * size) : larger;
}

void pool_free(Pool *pool)
{
    while (pool->newest) {
        PoolBlock *older = pool->newest->older;
        free(pool->newest);
        pool->newest = older;
    }
}
