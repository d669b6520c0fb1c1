/* An archive's pipelines: their create infos go through the interpreter that the layer uses. */
#include "base/arenas.h"
#include "input/foz.h"
#include "record/base64.h"
#include "record/describe.h"
#include "record/files.h"

#include <string.h>

/* Above what any driver takes. They keep a small entry that names others again and again from costing much.
 */
enum {
    DEEPEST_LIBRARY = 32,
    MOST_SETS = 64,
    MOST_MEBIBYTES = 512, /* of all that one pipeline needs */
};

#define LIBRARY_CYCLE "its libraries contain one another"

/* What an entry has been made into. */
typedef struct {
    FozEntry key;
    bool is_loading;
    void *description; /* a Layout, a RenderPass or a Description; NULL if that failed */
} Loaded;

typedef struct {
    Describer describer;
    Arena *arena;
    const Foz *archive;
    FozTag pipeline_tag;
    HashSet loaded;
    uint64_t bytes;
    unsigned depth;
    VkrefitError error;  /* why the last object could not be loaded */
    const char *lacking; /* why the pipeline's state is not whole */
    const char *refusal; /* why even its stages are not known */
} Loader;

static bool count_bytes(Loader *loader, uint64_t size)
{
    loader->bytes += size;
    return loader->bytes <= (uint64_t)MOST_MEBIBYTES << 20 ||
           error_set(&loader->error, "it needs more than the limit of %d MiB", MOST_MEBIBYTES);
}

/* Moves `archive` on to the one of its ring that has the entry. */
static const FozEntry *find_in_ring(const Foz **archive, FozTag tag, uint64_t hash)
{
    const Foz *first = *archive;
    const FozEntry *entry = foz_find(first, tag, hash);
    while (!entry && (*archive)->next != first) {
        *archive = (*archive)->next;
        entry = foz_find(*archive, tag, hash);
    }
    return entry;
}

/* Returns the entry's object, and the kind under which it is stored. */
static const Json *load_object(Loader *loader, Arena *arena, FozTag tag, uint64_t hash, FozPayload *payload,
                               const FozKind **kind)
{
    *kind = foz_kinds;
    while ((*kind)->tag != tag)
        ++*kind;
    const char *noun = (*kind)->noun;

    const Foz *archive = loader->archive;
    const FozEntry *entry = find_in_ring(&archive, tag, hash);
    if (!entry) {
        error_set(&loader->error, "%s " HASH_FORMAT " is missing from the archive", noun, hash);
        return NULL;
    }
    if (!count_bytes(loader, (uint64_t)entry->stored_size + entry->size) ||
        !foz_read(arena, archive, entry, payload, &loader->error))
        return NULL;

    const char *key = arena_format(arena, HASH_FORMAT, hash);
    for (; (*kind)->tag == tag; ++*kind) {
        const Json *object = json_member(json_member(payload->root, state_group((*kind)->type)), key);
        if (json_is(object, JSON_OBJECT))
            return object;
    }
    error_set(&loader->error, "the entry of %s %s holds something else", noun, key);
    return NULL;
}

/* ---- Modules ---- */

/* Each word is unsigned LEB128. */
static bool decode_words(const uint8_t *bytes, size_t size, uint32_t *words, size_t count)
{
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t shift = 0, more = 1; more; shift += 7) {
            if (at == size || shift > 28)
                return false;
            words[i] |= (uint32_t)(bytes[at] & 0x7f) << shift;
            more = bytes[at++] & 0x80;
        }
    }
    return at == size;
}

static const void *decode_module(Loader *loader, uint64_t hash, const Json *module, const FozPayload *payload,
                                 size_t *code_size)
{
    if (json_text(module, "code"))
        return base64_decode(loader->arena, json_text(module, "code"), code_size);
    uint64_t offset = json_number(module, "varintOffset"), size = json_number(module, "varintSize");
    uint64_t count = json_number(module, "codeSize") / sizeof(uint32_t);
    if (offset > payload->size || size > payload->size - offset || count > size) {
        error_set(&loader->error, "module " HASH_FORMAT " has absurd sizes", hash);
        return NULL;
    }
    *code_size = count * sizeof(uint32_t);
    if (!count_bytes(loader, *code_size))
        return NULL;
    uint32_t *words = arena_array(loader->arena, uint32_t, count);
    if (decode_words(payload->bytes + offset, size, words, count))
        return words;
    error_set(&loader->error, "the code of module " HASH_FORMAT " is damaged", hash);
    return NULL;
}

static void load_code(Loader *loader, RecordStage *stage, uint64_t hash)
{
    Arena scratch = TOOL_ARENA;
    FozPayload payload;
    const FozKind *kind;
    size_t size = 0;
    const Json *module = load_object(loader, &scratch, FOZ_MODULE, hash, &payload, &kind);
    stage->info.code = module ? decode_module(loader, hash, module, &payload, &size) : NULL;
    arena_free(&scratch);
    if (stage->info.code) {
        stage->info.code_size = size;
        stage->module = record_module_hash(stage->info.code, size);
    } else {
        stage->skipped = arena_text(loader->arena, loader->error.message);
    }
}

static const char *check_specialization(Loader *loader, const VkSpecializationInfo *info)
{
    for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->offset > info->dataSize || entry->size > info->dataSize - entry->offset)
            return arena_format(loader->arena, "specialization constant %u lies outside its data",
                                entry->constantID);
    }
    return NULL;
}

static void find_code(Describer *describer, Description *pipeline, const PipelineSource *source)
{
    Loader *loader = (Loader *)describer;
    for (uint32_t i = 0; i < source->stage_count; i++) {
        RecordStage *stage = &pipeline->record.stages.items[i];
        stage->skipped = check_specialization(loader, source->stages[i].pSpecializationInfo);
        if (!stage->skipped)
            load_code(loader, stage, HANDLE_BITS(source->stages[i].module));
    }
}

/* ---- Objects with a create info ---- */

static Layout *describe_pipeline_layout(Loader *loader, const VkPipelineLayoutCreateInfo *info)
{
    if (info->setLayoutCount <= MOST_SETS)
        return require(describe_layout(&loader->describer, info->pSetLayouts, info->setLayoutCount));
    error_set(&loader->error, "its layout has more than the limit of %d sets", MOST_SETS);
    return NULL;
}

static Description *describe_any_pipeline(Loader *loader, DescribePipeline *describe, const void *info)
{
    if (loader->depth == DEEPEST_LIBRARY) {
        error_set(&loader->error, LIBRARY_CYCLE);
        return NULL;
    }
    loader->depth++;
    Description *pipeline = require(describe(&loader->describer, info));
    loader->depth--;
    require(pipeline->arena.exhausted ? NULL : pipeline);
    return pipeline;
}

static void *describe(Loader *loader, const void *info)
{
    switch (*(const VkStructureType *)info) {
    case VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO:
        return require(describe_set_layout(&loader->describer, info));
    case VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO: return describe_sampler(info);
    case VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO: return describe_pipeline_layout(loader, info);
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO: return require(describe_render_pass(info));
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2: return require(describe_render_pass_2(info));
    case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
        return describe_any_pipeline(loader, describe_graphics_pipeline, info);
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return describe_any_pipeline(loader, describe_compute_pipeline, info);
    default: return describe_any_pipeline(loader, describe_ray_tracing_pipeline, info);
    }
}

/* Loads each object once. A failure leaves its cause in `*problem`, unless there is one already. */
static void *load(Loader *loader, FozTag tag, uint64_t hash, const char **problem)
{
    if (!hash || loader->refusal)
        return NULL;
    FozEntry key = {.hash = hash, .tag = tag};
    HashSlot *slot = foz_entry_slot(loader->arena, &loader->loaded, &key);
    Loaded *loaded = slot->item;
    if (loaded && loaded->is_loading)
        loader->refusal = LIBRARY_CYCLE;
    if (loaded)
        return loaded->description;
    slot->item = loaded = arena_new(loader->arena, Loaded);
    *loaded = (Loaded){key, .is_loading = true};

    Arena scratch = TOOL_ARENA;
    FozPayload payload;
    const FozKind *kind;
    const Json *object = load_object(loader, &scratch, tag, hash, &payload, &kind);
    const void *info = object ? state_read(loader->arena, kind->type, object, &loader->error) : NULL;
    arena_free(&scratch);
    loaded->description = info ? describe(loader, info) : NULL;
    loaded->is_loading = false;
    if (!loaded->description && !*problem)
        *problem = arena_text(loader->arena, loader->error.message);
    return loaded->description;
}

/* The pipeline can do without. */
static const VkSamplerCreateInfo *find_sampler(Describer *describer, VkSampler handle)
{
    const char *problem = "";
    return load((Loader *)describer, FOZ_SAMPLER, HANDLE_BITS(handle), &problem);
}

static const Layout *find_set_layout(Describer *describer, VkDescriptorSetLayout handle)
{
    Loader *loader = (Loader *)describer;
    return load(loader, FOZ_SET_LAYOUT, HANDLE_BITS(handle), &loader->lacking);
}

static const Layout *find_layout(Describer *describer, VkPipelineLayout handle)
{
    Loader *loader = (Loader *)describer;
    return load(loader, FOZ_PIPELINE_LAYOUT, HANDLE_BITS(handle), &loader->lacking);
}

static const RenderPass *find_render_pass(Describer *describer, VkRenderPass handle)
{
    Loader *loader = (Loader *)describer;
    return load(loader, FOZ_RENDER_PASS, HANDLE_BITS(handle), &loader->lacking);
}

/* Each use of a library copies it, and so counts. */
static const Description *find_library(Describer *describer, VkPipeline handle)
{
    Loader *loader = (Loader *)describer;
    Description *library = load(loader, loader->pipeline_tag, HANDLE_BITS(handle), &loader->refusal);
    if (!library)
        return NULL;
    library->record.hash = HANDLE_BITS(handle);
    if (count_bytes(loader, description_size(library)))
        return library;
    loader->refusal = arena_text(loader->arena, loader->error.message);
    return NULL;
}

/* ---- The result ---- */

static RecordPipeline load_lone_module(Loader *loader, uint64_t hash)
{
    RecordStage *stage = arena_new(loader->arena, RecordStage);
    load_code(loader, stage, hash);
    return (RecordPipeline){.device = loader->describer.device, .stages = {stage, 1}};
}

/* Takes the record out of its description. */
static RecordPipeline load_record(Loader *loader, const FozEntry *entry)
{
    Description *described = load(loader, entry->tag, entry->hash, &loader->refusal);
    if (!described) {
        loader->refusal = loader->refusal ? loader->refusal : "no object has that hash";
        return (RecordPipeline){0};
    }
    RecordPipeline record = described->record;
    described->record.stages.count = 0;
    arena_adopt(loader->arena, &described->arena);
    array_foreach (RecordStage, stage, &record.stages) {
        /* Figures for a pipeline whose state is not whole would be those of another pipeline. */
        stage->skipped = stage->skipped ? stage->skipped : loader->lacking;
        /* A library's code is compiled once for each use. */
        if (!count_bytes(loader, stage->info.code_size))
            loader->refusal = arena_text(loader->arena, loader->error.message);
    }
    return record;
}

/* The first of the ring that tells of the application, if any does. */
static const Foz *find_application(const Foz *archive)
{
    const Foz *knowing = archive;
    while (!knowing->has_application && knowing->next != archive)
        knowing = knowing->next;
    return knowing;
}

static VkrefitDevice device_of(const Foz *archive)
{
    bool is_robust = find_application(archive)->robust_buffer_access;
    return (VkrefitDevice){.features = is_robust ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0};
}

typedef struct {
    StateStore store;
    FozTag pipeline_tag;
} ArchiveStore;

static const Json *read_state(Arena *arena, const StateStore *store, VkObjectType type, uint64_t hash,
                              VkrefitError *error)
{
    const Foz *archive = store->place;
    const FozEntry *entry = NULL;
    const char *noun = "object";
    if (type == STATE_APPLICATION) {
        archive = find_application(archive);
        entry = archive->entries.items;
    }
    for (const FozKind *kind = foz_kinds; !entry && kind->noun; kind++) {
        if (state_object_type(kind->type) == type &&
            (type != VK_OBJECT_TYPE_PIPELINE || kind->tag == ((const ArchiveStore *)store)->pipeline_tag)) {
            noun = kind->noun;
            entry = find_in_ring(&archive, kind->tag, hash);
        }
    }
    FozPayload payload;
    if (!entry)
        error_set(error, "%s " HASH_FORMAT " is missing from the archive", noun, hash);
    return entry && foz_read(arena, archive, entry, &payload, error) ? payload.root : NULL;
}

bool foz_load_pipeline(Arena *arena, const Foz *archive, const FozEntry *entry, RecordPipeline *pipeline,
                       VkrefitError *error)
{
    Loader loader = {
        {device_of(archive), find_sampler, find_set_layout, find_layout, find_render_pass, find_library,
         find_code, NULL},
        arena,
        archive,
        .pipeline_tag = entry->tag,
    };
    *pipeline =
        entry->tag == FOZ_MODULE ? load_lone_module(&loader, entry->hash) : load_record(&loader, entry);
    pipeline->hash = entry->hash;
    pipeline->source = archive->path;
    ArchiveStore store = {{read_state, archive, entry->tag == FOZ_MODULE ? 0 : entry->hash,
                           find_application(archive)->has_application, NULL},
                          entry->tag};
    pipeline->store = arena_copy(arena, &store, 1, sizeof store);
    hash_set_foreach (slot, &loader.loaded) {
        Loaded *loaded = slot->item;
        if (loaded->key.tag == entry->tag)
            description_destroy(loaded->description);
        else
            free(loaded->description);
    }
    return !loader.refusal || error_set(error, "%s: skipped pipeline " HASH_FORMAT ": %s", archive->path,
                                        entry->hash, loader.refusal);
}
