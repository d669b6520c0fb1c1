/* Memory that is freed all at once. When it runs out, an arena with a Failure raises that, so no caller
 * checks. One without, as the layer's are, returns NULL or false from whatever allocates, and is `exhausted`.
 */
#pragma once

#include "util/failure.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint32_t divide_up(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint32_t round_up(uint32_t value, uint32_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

typedef struct ArenaChunk ArenaChunk;

/* Starts as (Arena){.failure = ...}, or zeroed. */
typedef struct {
    Failure *failure;
    ArenaChunk *chunks;
    char *next, *zeroed_end, *end; /* in the newest chunk, which is zeroed a stretch at a time */
    size_t reserved;
    size_t expected; /* the size of the first chunk after a reset */
    bool exhausted;
    bool unlimited; /* else one with a Failure is a compile's, and may hold 1 GiB */
} Arena;

void *arena_allocate_slowly(Arena *arena, size_t count, size_t size);

/* Zeroed, and aligned to 8 bytes. */
static inline void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        bytes >= (uintptr_t)arena->zeroed_end - (uintptr_t)arena->next)
        return arena_allocate_slowly(arena, count, size);
    void *memory = arena->next;
    arena->next += (bytes + 7) & ~(size_t)7;
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
char *arena_string(Arena *arena, const char *text, size_t length);
/* NULL gives NULL. */
char *arena_text(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Sees to it that the next allocations cannot fail, up to so many bytes in all. */
bool arena_make_room(Arena *arena, size_t bytes);
/* Moves all of `other`'s allocations to `arena`. */
void arena_adopt(Arena *arena, Arena *other);
/* Forgets all allocations but keeps memory for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define arena_new(arena, Type) ((Type *)arena_allocate(arena, 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))

/* A growing array, empty when zeroed. */
#define ARRAY(Type)                                                                                          \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        uint32_t count, capacity;                                                                            \
    }

/* Moves the items, to which `items` holds a pointer, to where there is room for at least `needed`. */
bool arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t size);

/* Lets a caller ignore the value of the macros below. */
static inline bool array_result(bool succeeded)
{
    return succeeded;
}

#define array_reserve(arena, array, needed)                                                                  \
    array_result((needed) <= (array)->capacity ||                                                            \
                 arena_grow(arena, &(array)->items, &(array)->capacity, needed, sizeof *(array)->items))

/* The item's expression must not change the array. */
#define array_push(arena, array, ...)                                                                        \
    array_result(array_reserve(arena, array, (array)->count + 1) &&                                          \
                 ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* For any struct with `items` and `count`. */
#define array_foreach(Type, item, array)                                                                     \
    for (Type *item = (array)->items; item && item < (array)->items + (array)->count; item++)

#define array_sort(array, compare)                                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) : (void)0)

#define array_pop(array) ((array)->items[--(array)->count])

typedef ARRAY(uint32_t) Words;
