#include "cache.h"

#include "process.h"
#include "record/files.h"
#include "record/model.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MEMORY_LIMIT ((size_t)16 << 20)
#define DISK_BLOCK 4096

/* ---- In memory. These need the lock. ---- */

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

/* ---- On disk. A file is the value, then its checksum seeded with the key. ---- */

static char *path_of(const Cache *cache, uint64_t key)
{
    char *path;
    return cache->folder && asprintf(&path, "%s/" HASH_FORMAT, cache->folder, key) >= 0 ? path : NULL;
}

static Blob *read_entry(int file, uint64_t key)
{
    uint64_t checksum;
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size < (off_t)sizeof checksum ||
        status.st_size > (off_t)FILE_LARGEST_MODULE)
        return NULL;
    Blob *value = blob_create(NULL, (size_t)status.st_size);
    if (value && read(file, value->words, value->size) == (ssize_t)value->size) {
        value->size -= sizeof checksum;
        memcpy(&checksum, (char *)value->words + value->size, sizeof checksum);
        if (checksum == XXH3_64bits_withSeed(value->words, value->size, key))
            return value;
    }
    blob_release(value);
    return NULL;
}

static Blob *load(const Cache *cache, uint64_t key)
{
    char *path = path_of(cache, key);
    int file = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (file < 0)
        return NULL;
    Blob *value = read_entry(file, key);
    if (value)
        futimens(file, NULL); /* trimming goes by this time */
    close(file);
    return value;
}

static uint64_t disk_size(uint64_t size)
{
    return (size / DISK_BLOCK + 1) * DISK_BLOCK;
}

/* A cache that cannot be written only costs time, so failure is silent. */
void cache_save(Cache *cache, uint64_t key, const Blob *value)
{
    /* A game asks for the same identifiers in every run. */
    Blob *stored = load(cache, key);
    bool is_there =
        stored && stored->size == value->size && memcmp(stored->words, value->words, value->size) == 0;
    blob_release(stored);
    if (is_there)
        return;
    uint64_t checksum = XXH3_64bits_withSeed(value->words, value->size, key);
    size_t size = value->size + sizeof checksum;
    char *path = size <= cache->limit / 8 ? path_of(cache, key) : NULL;
    char *bytes = path ? malloc(size) : NULL;
    if (bytes) {
        memcpy(mempcpy(bytes, value->words, value->size), &checksum, sizeof checksum);
        if (!file_replace(path, bytes, size) && errno == ENOENT && file_make_private_folders(cache->folder))
            file_replace(path, bytes, size);
    }
    free(bytes);
    free(path);
    process_lock();
    cache->written += disk_size(size);
    process_unlock();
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
    value = load(cache, key);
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

/* ---- Trimming ---- */

typedef struct {
    const char *name;
    uint64_t used, size;
} File;

typedef ARRAY(File) Files;

static int compare_newest_first(const void *first, const void *second)
{
    return ORDER(((const File *)second)->used, ((const File *)first)->used);
}

/* An entry, or the temporary file of a process that died while writing one. */
static bool is_ours(const char *name)
{
    if (strspn(name, "0123456789abcdef") != 16)
        return false;
    int suffix_length = 0;
    sscanf(name + 16, ".%*[0-9]-%*[0-9].tmp%n", &suffix_length);
    return name[16 + suffix_length] == '\0';
}

static Files list_files(Arena *arena, DIR *folder)
{
    Files files = {0};
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!is_ours(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        File file = {
            .name = arena_text(arena, entry->d_name),
            .used = (uint64_t)status.st_mtim.tv_sec * MILLISECONDS(1000) + (uint64_t)status.st_mtim.tv_nsec,
            .size = disk_size((uint64_t)status.st_size),
        };
        if (!file.name || !array_push(arena, &files, file))
            break;
    }
    return files;
}

/* Trims to three quarters of the limit after each eighth of it is written. That leaves room for what is
 * written between trims, without a shared count that processes would have to lock. */
void cache_trim(Cache *cache)
{
    process_lock();
    bool due = cache->written > (cache->trimmed ? cache->limit / 8 : 0);
    if (due) {
        cache->trimmed = true;
        cache->written = 0;
    }
    process_unlock();
    DIR *folder = due && cache->folder ? opendir(cache->folder) : NULL;
    if (!folder)
        return;

    Arena arena = {0};
    Files files = list_files(&arena, folder);
    array_sort(&files, compare_newest_first);
    uint64_t total = 0;
    array_foreach (const File, file, &files) {
        total += file->size;
        if (total > cache->limit / 4 * 3)
            unlinkat(dirfd(folder), file->name, 0);
    }
    arena_free(&arena);
    closedir(folder);
}

void cache_after_fork(Cache *cache)
{
    cache->claims = (HashSet){0};
    pthread_cond_init(&cache->claim_ended, NULL);
}
