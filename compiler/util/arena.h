/* Memory that is freed all at once. Running out raises the arena's Failure, so no caller checks. */
#pragma once

#include "util/failure.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct ArenaChunk ArenaChunk;

/* Starts as (Arena){.failure = ...}. */
typedef struct {
    Failure *failure;
    ArenaChunk *chunks;
    char *next, *zeroed_end, *end; /* in the newest chunk, which is zeroed a stretch at a time */
    size_t reserved;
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

/* Returns a copy of `items` with room for at least `needed`, and updates `capacity`. */
void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t needed, size_t size);

#define array_reserve(arena, array, needed)                                                                  \
    ((needed) <= (array)->capacity                                                                           \
         ? (void)0                                                                                           \
         : (void)((array)->items = arena_grow(arena, (array)->items, &(array)->capacity, needed,             \
                                              sizeof *(array)->items)))

/* The item's expression must not change the array. */
#define array_push(arena, array, ...)                                                                        \
    (array_reserve(arena, array, (array)->count + 1), (array)->items[(array)->count] = (__VA_ARGS__),        \
     (void)(array)->count++)

#define array_pop(array) ((array)->items[--(array)->count])

typedef ARRAY(uint32_t) Words;
