#include "record/blob.h"

#include <stdlib.h>
#include <string.h>

Blob *blob_create(const void *data, size_t size)
{
    Blob *blob = size < SIZE_MAX / 2 ? malloc(sizeof *blob + size) : NULL;
    if (!blob)
        return NULL;
    atomic_init(&blob->references, 1);
    blob->size = size;
    if (data)
        memcpy(blob->words, data, size);
    return blob;
}

Blob *blob_keep(Blob *blob)
{
    if (blob)
        atomic_fetch_add(&blob->references, 1);
    return blob;
}

void blob_release(Blob *blob)
{
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1)
        free(blob);
}
