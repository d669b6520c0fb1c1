/* Memory that is freed all at once, for the command's side of the log. The layer never links this, so
 * running out ends the program with a message and no caller checks. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FORMAT_AT(index) __attribute__((format(printf, index, index + 1)))

typedef struct PoolBlock PoolBlock;

/* Empty when zeroed. Not for two threads at once. */
typedef struct {
    PoolBlock *newest;
} Pool;

/* Returns `pointer`, which came from an allocation, unless it is NULL. */
void *pool_require(void *pointer) __attribute__((returns_nonnull));

/* Zeroed. */
void *pool_allocate(Pool *pool, size_t count, size_t size) __attribute__((returns_nonnull));
/* Adds a NUL after the copy. */
void *pool_copy(Pool *pool, const void *bytes, size_t size);
/* NULL stays NULL. */
char *pool_string(Pool *pool, const char *text);
char *pool_format(Pool *pool, const char *format, ...) FORMAT_AT(2);
void pool_free(Pool *pool);

#define pool_array(pool, Type, count) ((Type *)pool_allocate(pool, count, sizeof(Type)))
#define pool_new(pool, Type) pool_array(pool, Type, 1)

/* A growing array, empty when zeroed. */
#define LIST(Type)                                                                                           \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        size_t count;                                                                                        \
    }

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *pool_extend(Pool *pool, void *items, size_t count, size_t size);

/* The item's expression must not change the list. */
#define list_add(pool, list, ...)                                                                            \
    ((list)->items = pool_extend(pool, (list)->items, (list)->count, sizeof *(list)->items),                 \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

#define list_foreach(Type, item, list)                                                                       \
    for (Type *item = (list)->items; item && item < (list)->items + (list)->count; item++)

typedef LIST(const char *) Strings;
