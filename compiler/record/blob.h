/* Bytes that threads share by counting references. They do not change once shared. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    atomic_uint references;
    size_t size;
    uint32_t words[];
} Blob;

/* Copies `data`, unless it is NULL. Returns NULL when out of memory. */
Blob *blob_create(const void *data, size_t size);
/* Both accept NULL. */
Blob *blob_keep(Blob *blob);
void blob_release(Blob *blob);
