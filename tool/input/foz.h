/* Fossilize archives: an index of their entries, and their pipelines as ours. */
#pragma once

#include "record/json.h"
#include "record/model.h"
#include "util/hash_set.h"

#include <sys/types.h>
#include <vulkan/vulkan_core.h>

typedef enum {
    FOZ_APPLICATION = 0,
    FOZ_SAMPLER = 1,
    FOZ_SET_LAYOUT = 2,
    FOZ_PIPELINE_LAYOUT = 3,
    FOZ_MODULE = 4,
    FOZ_RENDER_PASS = 5,
    FOZ_GRAPHICS_PIPELINE = 6,
    FOZ_COMPUTE_PIPELINE = 7,
    FOZ_RAY_TRACING_PIPELINE = 9,
} FozTag;

/* What an entry may hold. */
typedef struct {
    FozTag tag;
    VkStructureType type;
    const char *noun;
} FozKind;

/* Sorted by tag, and ended by a NULL noun. */
extern const FozKind foz_kinds[];

typedef struct {
    uint64_t hash;
    off_t offset; /* of the payload */
    uint32_t tag, stored_size, size;
    bool compressed;
} FozEntry;

/* Never changes once opened, so threads may share it. */
typedef struct Foz {
    const char *path;
    ARRAY(FozEntry) entries; /* sorted by tag and hash */
    /* What there is to compile, in the file's order: its pipelines or, if it has none, its modules. */
    ARRAY(FozEntry) pipelines;
    bool has_application, robust_buffer_access;
    /* If there is nothing to compile and nothing is wrong: what the file is. Steam keeps several such beside
     * a game's archives. */
    const char *other_purpose;
    size_t damaged_entries; /* each was complained of, and skipped */
    /* A ring of the archives in which to look for what this one lacks: Steam writes only what is new. */
    const struct Foz *next;
} Foz;

bool foz_is_archive(const char *path);

/* Checks and indexes the whole file. Complains and returns NULL if it is no archive that we can read. */
Foz *foz_open(Arena *arena, const char *path, void (*complain)(const char *format, ...));

/* Orders FozEntry by tag and hash. */
int foz_compare_keys(const void *first, const void *second);
const FozEntry *foz_find(const Foz *archive, FozTag tag, uint64_t hash);
/* For a set of structs that start with a FozEntry, by tag and hash. */
HashSlot *foz_entry_slot(Arena *arena, HashSet *set, const FozEntry *entry);

typedef struct {
    const Json *root;
    const uint8_t *bytes; /* what follows the JSON */
    size_t size;
} FozPayload;

bool foz_read(Arena *arena, const Foz *archive, const FozEntry *entry, FozPayload *payload,
              VkrefitError *error);

/* Fills `pipeline` from one of archive->pipelines. A stage whose module or state is missing is skipped. */
bool foz_load_pipeline(Arena *arena, const Foz *archive, const FozEntry *entry, RecordPipeline *pipeline,
                       VkrefitError *error);
