/* Allocations that are released together. A zeroed pool is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct LogPoolBlock *blocks;
    bool exhausted; /* an allocation has returned NULL */
} LogPool;

/* Zeroed memory for `count` items; NULL only when out of memory. */
void *log_pool_array(LogPool *pool, size_t count, size_t item_size);
void *log_pool_copy(LogPool *pool, const void *data, size_t size);
/* NULL gives NULL. */
char *log_pool_string(LogPool *pool, const char *text);
char *log_pool_format(LogPool *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Moves all of `other`'s allocations to `pool`. */
void log_pool_adopt(LogPool *pool, LogPool *other);
void log_pool_release(LogPool *pool);
