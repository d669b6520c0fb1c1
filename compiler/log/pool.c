#include "log/pool.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct LogPoolBlock {
    struct LogPoolBlock *next;
    max_align_t data[];
} LogPoolBlock;

void *log_pool_array(LogPool *pool, size_t count, size_t item_size)
{
    bool fits = item_size == 0 || count <= (SIZE_MAX - sizeof(LogPoolBlock)) / item_size;
    LogPoolBlock *block = fits ? calloc(1, sizeof(LogPoolBlock) + count * item_size) : NULL;
    if (!block) {
        pool->exhausted = true;
        return NULL;
    }
    block->next = pool->blocks;
    pool->blocks = block;
    return block->data;
}

void *log_pool_copy(LogPool *pool, const void *data, size_t size)
{
    void *copy = log_pool_array(pool, size, 1);
    if (copy && size)
        memcpy(copy, data, size);
    return copy;
}

char *log_pool_string(LogPool *pool, const char *text)
{
    return text ? log_pool_copy(pool, text, strlen(text) + 1) : NULL;
}

char *log_pool_format(LogPool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = log_pool_array(pool, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void log_pool_adopt(LogPool *pool, LogPool *other)
{
    while (other->blocks) {
        LogPoolBlock *block = other->blocks;
        other->blocks = block->next;
        block->next = pool->blocks;
        pool->blocks = block;
    }
}

void log_pool_release(LogPool *pool)
{
    while (pool->blocks) {
        LogPoolBlock *block = pool->blocks;
        pool->blocks = block->next;
        free(block);
    }
    pool->exhausted = false;
}
