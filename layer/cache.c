#include "cache.h"

#include "process.h"

#define MEMORY_LIMIT ((size_t)16 << 20)

/* These three need the lock. */

static void evict(Cache *cache, size_t slot)
{
    Blob *value = cache->slots[slot].value;
    cache->memory -= value ? value->size : 0;
    cache->slots[slot].value = NULL;
    blob_release(value);
}

static void remember(Cache *cache, uint64_t key, Blob *value)
{
    if (value->size > MEMORY_LIMIT / 4)
        return;
    size_t slot = key % CACHE_SLOTS;
    evict(cache, slot);
    while (cache->memory + value->size > MEMORY_LIMIT)
        evict(cache, cache->next_victim++ % CACHE_SLOTS);
    cache->slots[slot].key = key;
    cache->slots[slot].value = blob_keep(value);
    cache->memory += value->size;
}

static Blob *recall(Cache *cache, uint64_t key)
{
    size_t slot = key % CACHE_SLOTS;
    return cache->slots[slot].key == key ? blob_keep(cache->slots[slot].value) : NULL;
}

void cache_save(Cache *cache, uint64_t key, const Blob *value)
{
    disk_cache_save(&cache->disk, key, value->words, value->size);
}

void cache_remember(Cache *cache, uint64_t key, Blob *value)
{
    process_lock();
    remember(cache, key, value);
    process_unlock();
}

Blob *cache_find(Cache *cache, uint64_t key)
{
    process_lock();
    Blob *value = recall(cache, key);
    process_unlock();
    if (value)
        return value;
    value = disk_cache_load(&cache->disk, key);
    if (value)
        cache_remember(cache, key, value);
    return value;
}

CacheResult cache_get(Cache *cache, uint64_t key, CacheCompute *compute, void *user)
{
    process_lock();
    while (hash_set_find_number(&cache->claims, key))
        process_wait(&cache->claim_ended);
    HashSlot *claim = hash_set_number_slot(&cache->arena, &cache->claims, key);
    if (claim)
        claim->item = &key;
    process_unlock();

    CacheResult result = {.value = cache_find(cache, key)};
    if (!result.value) {
        bool lasting = true;
        result.value = compute(user, &lasting);
        result.is_computed = true;
        result.is_new = result.value && lasting;
    }

    process_lock();
    if (result.is_new)
        remember(cache, key, result.value);
    if (claim)
        hash_set_remove_number(&cache->claims, &key);
    pthread_cond_broadcast(&cache->claim_ended);
    process_unlock();
    return result;
}

void cache_after_fork(Cache *cache)
{
    cache->claims = (HashSet){0};
    pthread_cond_init(&cache->claim_ended, NULL);
}
