#include "util/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Lets AddressSanitizer see overruns and stale pointers inside a chunk. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#define ZEROED_AHEAD 0
#define MAY_MAP false /* the search for leaks reads no mapping */
#else
#define RED_ZONE 0
#define ZEROED_AHEAD 2048
#define MAY_MAP true
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

enum {
    SMALLEST_CHUNK = 1 << 10, /* the layer keeps an arena for each of a game's libraries */
    LARGEST_SHARED_CHUNK = 1 << 20,
    HUGE_PAGE = 1 << 21,
    MAPPED_CHUNK = 2 * HUGE_PAGE, /* usually, with its header */
    LARGE_ARENA = 1 << 23,        /* below this, malloc() is quicker, since it hands out used pages */
    LARGEST_KEPT_CHUNK = 1 << 26,
    LIMIT_MIB = 1024,
};

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
    _Alignas(8) char bytes[];
};

static bool run_out(Arena *arena)
{
    if (arena->failure)
        failure_raise(arena->failure, VKREFIT_FAILED, "out of memory");
    arena->exhausted = true;
    return false;
}

static void start_using(Arena *arena, ArenaChunk *chunk)
{
    arena->chunks = chunk;
    arena->next = arena->zeroed_end = chunk->bytes;
    arena->end = chunk->bytes + chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

/* Without huge pages, a large shader spends a third of its time on page faults and misses in the TLB. They
 * are asked for in a mapping of our own, so that the game's heap stays as it is. */
static ArenaChunk *map_chunk(size_t bytes)
{
    void *chunk = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (chunk == MAP_FAILED)
        return NULL;
    madvise(chunk, bytes, MADV_HUGEPAGE);
    return chunk;
}

static bool is_mapped(size_t size)
{
    return MAY_MAP && size > MAPPED_CHUNK / 2;
}

static void free_chunks(ArenaChunk *chunk)
{
    for (ArenaChunk *next; chunk; chunk = next) {
        next = chunk->next;
        ASAN_UNPOISON_MEMORY_REGION(chunk->bytes, chunk->size);
        if (is_mapped(chunk->size))
            munmap(chunk, sizeof *chunk + chunk->size);
        else
            free(chunk);
    }
}

static size_t next_size(const Arena *arena, size_t needed)
{
    size_t usual = arena->reserved < LARGE_ARENA
                       ? MIN(SMALLEST_CHUNK + 3 * arena->reserved, (size_t)LARGEST_SHARED_CHUNK)
                       : MAPPED_CHUNK - sizeof(ArenaChunk);
    size_t size = MAX(needed, MAX(usual, arena->chunks ? 0 : arena->expected));
    return is_mapped(size) ? ((sizeof(ArenaChunk) + size - 1) | (HUGE_PAGE - 1)) + 1 - sizeof(ArenaChunk)
                           : size;
}

static bool add_chunk(Arena *arena, size_t needed)
{
    size_t size = next_size(arena, MIN(needed, SIZE_MAX / 2)), bytes = sizeof(ArenaChunk) + size;
    if (arena->failure && !arena->unlimited && size > ((size_t)LIMIT_MIB << 20) - arena->reserved)
        failure_raise(arena->failure, VKREFIT_UNSUPPORTED, "needs more than the limit of %d MiB of memory",
                      LIMIT_MIB);
    ArenaChunk *chunk = size >= SIZE_MAX / 2 ? NULL : is_mapped(size) ? map_chunk(bytes) : malloc(bytes);
    if (!chunk)
        return run_out(arena);
    chunk->next = arena->chunks;
    chunk->size = size;
    arena->reserved += size;
    start_using(arena, chunk);
    return true;
}

bool arena_make_room(Arena *arena, size_t bytes)
{
    return (arena->chunks && bytes <= (size_t)(arena->end - arena->next)) || add_chunk(arena, bytes);
}

static void *take(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX / 2;
    size_t padded = (bytes + RED_ZONE + 7) & ~(size_t)7;
    if (!arena_make_room(arena, padded))
        return NULL;
    char *memory = arena->next;
    arena->next += padded;
    arena->zeroed_end = MAX(arena->zeroed_end, arena->next);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    return memory;
}

void *arena_allocate_slowly(Arena *arena, size_t count, size_t size)
{
    char *memory = take(arena, count, size);
    if (!memory)
        return NULL;
    size_t ahead = MIN(arena->end - arena->next, ZEROED_AHEAD);
    arena->zeroed_end = arena->next + ahead;
    return memset(memory, 0, ahead ? (size_t)(arena->zeroed_end - memory) : count * size);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = take(arena, count, size);
    return copy && count && size ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_text(Arena *arena, const char *text)
{
    return text ? arena_string(arena, text, strlen(text)) : NULL;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take(arena, size, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

bool arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t needed, size_t size)
{
    size_t grown = MAX(needed, MAX((size_t)*capacity * 2, 2));
    void *old, *copy = arena_allocate(arena, grown <= UINT32_MAX ? grown : SIZE_MAX, size);
    if (!copy)
        return false;
    memcpy(&old, items, sizeof old);
    if (*capacity)
        memcpy(copy, old, *capacity * size);
    memcpy(items, &copy, sizeof copy);
    *capacity = grown;
    return true;
}

void arena_adopt(Arena *arena, Arena *other)
{
    ArenaChunk **end = &arena->chunks;
    while (*end)
        end = &(*end)->next;
    *end = other->chunks;
    arena->reserved += other->reserved;
    other->chunks = NULL;
    arena_free(other);
}

void arena_reset(Arena *arena)
{
    ArenaChunk *newest = arena->chunks;
    if (!newest)
        return;
    if (!newest->next) {
        start_using(arena, newest);
        return;
    }
    /* One chunk for all of it next time, or each pass over a large shader would fault in fresh pages. */
    free_chunks(newest);
    arena->expected = MIN(arena->reserved, (size_t)LARGEST_KEPT_CHUNK);
    arena->chunks = NULL;
    arena->next = arena->zeroed_end = arena->end = NULL;
    arena->reserved = 0;
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (Arena){.failure = arena->failure, .unlimited = arena->unlimited};
}
