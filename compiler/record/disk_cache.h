/* Values by key in a folder that processes share. A cache that cannot be written only costs time, so failure
 * is silent. Any thread may use it. */
#pragma once

#include "record/blob.h"

#include <stdbool.h>

/* Zeroed but for `folder` and `limit`, it is ready. */
typedef struct {
    const char *folder;       /* NULL: nothing is kept */
    uint64_t limit;           /* of the folder, in bytes */
    _Atomic uint64_t written; /* since the folder was last trimmed */
    atomic_bool trimmed;
} DiskCache;

/* Returns a reference, or NULL. A damaged entry is a miss. */
Blob *disk_cache_load(const DiskCache *cache, uint64_t key);
void disk_cache_save(DiskCache *cache, uint64_t key, const void *value, size_t value_size);
/* Removes the least recently used files if enough have been written to matter. May be slow. */
void disk_cache_trim(DiskCache *cache);
