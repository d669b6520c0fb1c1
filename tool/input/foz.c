/* Finds and reads the entries of an open archive. */
#include "input/foz.h"

#include "record/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

const FozKind foz_kinds[] = {
    {FOZ_SAMPLER, VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, "sampler"},
    {FOZ_SET_LAYOUT, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, "descriptor set layout"},
    {FOZ_PIPELINE_LAYOUT, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, "pipeline layout"},
    {FOZ_MODULE, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, "module"},
    {FOZ_RENDER_PASS, VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, "render pass"},
    {FOZ_RENDER_PASS, VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, "render pass"},
    {FOZ_GRAPHICS_PIPELINE, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, "pipeline"},
    {FOZ_COMPUTE_PIPELINE, VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, "pipeline"},
    {FOZ_RAY_TRACING_PIPELINE, VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR, "pipeline"},
    {0},
};

int foz_compare_keys(const void *first, const void *second)
{
    const FozEntry *a = first, *b = second;
    return a->tag != b->tag ? ORDER(a->tag, b->tag) : ORDER(a->hash, b->hash);
}

const FozEntry *foz_find(const Foz *archive, FozTag tag, uint64_t hash)
{
    FozEntry key = {.hash = hash, .tag = tag};
    if (!archive->entries.count)
        return NULL;
    return bsearch(&key, archive->entries.items, archive->entries.count, sizeof key, foz_compare_keys);
}

static bool has_same_key(const void *first, const void *second)
{
    return foz_compare_keys(first, second) == 0;
}

HashSlot *foz_entry_slot(Arena *arena, HashSet *set, const FozEntry *entry)
{
    return hash_set_slot(arena, set, hash_combine(entry->tag, entry->hash), has_same_key, entry);
}

/* Adds a NUL, which `size` does not count. */
static uint8_t *read_bytes(Arena *arena, const Foz *archive, const FozEntry *entry, size_t *size)
{
    uint8_t *stored = arena_array(arena, uint8_t, entry->stored_size + 1);
    FILE *stream = fopen(archive->path, "rbe");
    bool read = stream && fseeko(stream, entry->offset, SEEK_SET) == 0 &&
                fread(stored, 1, entry->stored_size, stream) == entry->stored_size;
    if (stream)
        fclose(stream);
    *size = entry->stored_size;
    if (!read || !entry->compressed)
        return read ? stored : NULL;

    uint8_t *inflated = arena_array(arena, uint8_t, entry->size + 1);
    uLongf inflated_size = entry->size;
    int result = uncompress(inflated, &inflated_size, stored, entry->stored_size);
    *size = inflated_size;
    return result == Z_OK ? inflated : NULL;
}

bool foz_read(Arena *arena, const Foz *archive, const FozEntry *entry, FozPayload *payload,
              VkrefitError *error)
{
    size_t size;
    uint8_t *bytes = read_bytes(arena, archive, entry, &size);
    if (!bytes)
        return error_set(error, "entry " HASH_FORMAT " cannot be read and inflated", entry->hash);
    size_t length = strlen((char *)bytes), json_size = MIN(length + 1, size);
    *payload =
        (FozPayload){json_parse(arena, (char *)bytes, length, NULL), bytes + json_size, size - json_size};
    return payload->root || error_set(error, "entry " HASH_FORMAT " does not hold JSON", entry->hash);
}
