/* A file is the value, then its checksum seeded with the key. */
#include "record/disk_cache.h"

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

#define DISK_BLOCK 4096

static char *path_of(const DiskCache *cache, uint64_t key)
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

Blob *disk_cache_load(const DiskCache *cache, uint64_t key)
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

void disk_cache_save(DiskCache *cache, uint64_t key, const void *value, size_t value_size)
{
    /* A game asks for the same identifiers in every run. */
    Blob *stored = disk_cache_load(cache, key);
    bool is_there = stored && stored->size == value_size && memcmp(stored->words, value, value_size) == 0;
    blob_release(stored);
    if (is_there)
        return;
    uint64_t checksum = XXH3_64bits_withSeed(value, value_size, key);
    size_t size = value_size + sizeof checksum;
    char *path = size <= cache->limit / 8 ? path_of(cache, key) : NULL;
    char *bytes = path ? malloc(size) : NULL;
    if (bytes) {
        memcpy(mempcpy(bytes, value, value_size), &checksum, sizeof checksum);
        if (!file_replace(path, bytes, size) && errno == ENOENT && file_make_private_folders(cache->folder))
            file_replace(path, bytes, size);
    }
    free(bytes);
    free(path);
    cache->written += disk_size(size);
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
            .used = (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec,
            .size = disk_size((uint64_t)status.st_size),
        };
        if (!file.name || !array_push(arena, &files, file))
            break;
    }
    return files;
}

/* Trims to three quarters of the limit after each eighth of it is written. That leaves room for what is
 * written between trims, without a shared count that processes would have to lock. */
void disk_cache_trim(DiskCache *cache)
{
    uint64_t written = cache->written;
    bool due = written > (cache->trimmed ? cache->limit / 8 : 0) &&
               atomic_compare_exchange_strong(&cache->written, &written, 0);
    if (due)
        cache->trimmed = true;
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
