/* Pools for the command's side of the log. The layer never links this, so running out of memory ends the
 * program with a message and no caller checks. */
#pragma once

#include "log/pool.h"

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FORMAT_AT(index) __attribute__((format(printf, index, index + 1)))

/* Returns `allocation` unless it is NULL. */
void *pool_require(void *allocation) __attribute__((returns_nonnull));

#define pool_array(pool, Type, count) ((Type *)pool_require(log_pool_array(pool, count, sizeof(Type))))
#define pool_new(pool, Type) pool_array(pool, Type, 1)
#define pool_format(pool, ...) ((char *)pool_require(log_pool_format(pool, __VA_ARGS__)))
/* NULL gives NULL. */
char *pool_string(LogPool *pool, const char *text);

/* A growing array, empty when zeroed. */
#define LIST(Type)                                                                                           \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        size_t count;                                                                                        \
    }

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *pool_extend(LogPool *pool, void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* The item's expression must not change the list. */
#define list_add(pool, list, ...)                                                                            \
    ((list)->items = pool_extend(pool, (list)->items, (list)->count, sizeof *(list)->items),                 \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

#define list_foreach(Type, item, list)                                                                       \
    for (Type *item = (list)->items; item && item < (list)->items + (list)->count; item++)

#define list_sort(list, compare)                                                                             \
    ((list)->count ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) : (void)0)

/* -1, 0 or 1, for sorting. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef LIST(const char *) Strings;

bool strings_contain(Strings strings, const char *text);
char *strings_join(LogPool *pool, Strings strings, const char *separator);
