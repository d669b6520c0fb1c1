/* Compiler results by key: the recent ones in memory, and all of them on disk, shared between processes. */
#pragma once

#include "record/disk_cache.h"
#include "util/hash_set.h"

#include <pthread.h>

#define CACHE_SLOTS 8192

/* Zeroed but for `disk`, it is ready. */
typedef struct {
    DiskCache disk;
    struct {
        uint64_t key;
        Blob *value;
    } slots[CACHE_SLOTS];
    size_t memory, next_victim;
    HashSet claims; /* the keys being computed */
    Arena arena;
    pthread_cond_t claim_ended;
} Cache;

/* Returns a reference, or NULL. A damaged entry is a miss. */
Blob *cache_find(Cache *cache, uint64_t key);

/* Returns a value, or NULL. Clears `*lasting` if another try might give a better one. */
typedef Blob *CacheCompute(void *user, bool *lasting);

typedef struct {
    Blob *value; /* a reference, or NULL */
    bool is_computed;
    bool is_new; /* the caller should see to saving it */
} CacheResult;

/* Finds the value, or waits for a thread that is computing it, or else computes it. */
CacheResult cache_get(Cache *cache, uint64_t key, CacheCompute *compute, void *user);

/* In memory, and on disk. */
void cache_remember(Cache *cache, uint64_t key, Blob *value);
void cache_save(Cache *cache, uint64_t key, const Blob *value);

void cache_after_fork(Cache *cache);
