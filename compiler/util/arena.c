#include "util/arena.h"

#include <stdlib.h>
#include <string.h>

/* Lets AddressSanitizer see overruns and stale pointers inside a chunk. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#define ZEROED_AHEAD 0
#else
#define RED_ZONE 0
#define ZEROED_AHEAD 2048
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    SMALLEST_CHUNK = 32 << 10,
    LARGEST_SHARED_CHUNK = 1 << 20,
    LIMIT_MIB = 1024,
};

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
    _Alignas(8) char bytes[];
};

static _Noreturn void refuse(Arena *arena)
{
    failure_raise(arena->failure, VKREFIT_UNSUPPORTED, "needs more than the limit of %d MiB of memory",
                  LIMIT_MIB);
}

static void start_using(Arena *arena, ArenaChunk *chunk)
{
    arena->chunks = chunk;
    arena->next = arena->zeroed_end = chunk->bytes;
    arena->end = chunk->bytes + chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

static void add_chunk(Arena *arena, size_t needed)
{
    size_t size = MAX(needed, MIN(SMALLEST_CHUNK + arena->reserved, (size_t)LARGEST_SHARED_CHUNK));
    if (arena->reserved + size > (size_t)LIMIT_MIB << 20)
        refuse(arena);
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        failure_raise(arena->failure, VKREFIT_FAILED, "out of memory");
    chunk->next = arena->chunks;
    chunk->size = size;
    arena->reserved += size;
    start_using(arena, chunk);
}

static void *take(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)LIMIT_MIB << 20)
        refuse(arena);
    size_t padded = (bytes + RED_ZONE + 7) & ~(size_t)7;
    if (!arena->chunks || padded > (size_t)(arena->end - arena->next))
        add_chunk(arena, padded);
    char *memory = arena->next;
    arena->next += padded;
    arena->zeroed_end = MAX(arena->zeroed_end, arena->next);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_allocate_slowly(Arena *arena, size_t count, size_t size)
{
    char *memory = take(arena, count, size);
    size_t ahead = MIN(arena->end - arena->next, ZEROED_AHEAD);
    arena->zeroed_end = arena->next + ahead;
    return memset(memory, 0, ahead ? (size_t)(arena->zeroed_end - memory) : count * size);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = take(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1, 1), text, length);
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t needed, size_t size)
{
    size_t grown = MAX(needed, MAX((size_t)*capacity * 2, 2));
    void *copy = arena_allocate(arena, grown, size);
    if (*capacity)
        memcpy(copy, items, *capacity * size);
    *capacity = grown;
    return copy;
}

static void free_chunks(ArenaChunk *chunk)
{
    for (ArenaChunk *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
}

void arena_reset(Arena *arena)
{
    ArenaChunk *newest = arena->chunks;
    if (!newest)
        return;
    free_chunks(newest->next);
    newest->next = NULL;
    arena->reserved = newest->size;
    start_using(arena, newest);
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (Arena){.failure = arena->failure};
}
