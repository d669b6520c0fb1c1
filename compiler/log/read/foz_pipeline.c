/* An archive's pipelines: their create infos go through the interpreter that the layer uses. */
#include "log/read/foz.h"

#include "log/describe.h"
#include "log/read/base64.h"
#include "log/read/foz_structure.h"
#include "log/read/json.h"

#include <stdio.h>
#include <string.h>

/* Above what any driver takes. They keep a small entry that names others again and again from costing much.
 */
enum {
    DEEPEST_LIBRARY = 32,
    MOST_SETS = 64,
    MOST_MEBIBYTES = 512, /* of all that one pipeline needs */
};

/* What an entry has been made into. */
typedef struct {
    FozTag tag;
    void *description; /* a Layout, a RenderPass or a Pipeline; NULL if that failed */
} Loaded;

typedef struct {
    Describer describer;
    LogPool *pool;
    const Foz *archive;
    FozTag pipeline_tag;
    LIST(Loaded) loaded;
    struct lh_table *positions; /* in `loaded`, by tag and hash as text */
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
           log_fail(&loader->error, "it needs more than the limit of %d MiB", MOST_MEBIBYTES);
}

/* Returns the entry's object, and the kind under which it is stored. The caller releases payload->root. */
static json_object *load_object(Loader *loader, FozTag tag, uint64_t hash, FozPayload *payload,
                                const FozKind **kind)
{
    *payload = (FozPayload){0};
    *kind = foz_kinds;
    while ((*kind)->tag != tag)
        ++*kind;
    const char *noun = (*kind)->noun;

    const Foz *archive = loader->archive;
    const FozEntry *entry = foz_find(archive, tag, hash);
    while (!entry && archive->next != loader->archive) {
        archive = archive->next;
        entry = foz_find(archive, tag, hash);
    }
    if (!entry) {
        log_fail(&loader->error, "%s " LOG_HASH " is missing from the archive", noun, hash);
        return NULL;
    }
    if (!count_bytes(loader, (uint64_t)entry->stored_size + entry->size) ||
        !foz_read(loader->pool, archive, entry, payload, &loader->error))
        return NULL;

    const char *key = pool_format(loader->pool, LOG_HASH, hash);
    for (; (*kind)->group && (*kind)->tag == tag; ++*kind) {
        json_object *object =
            json_member(json_object_object_get(payload->root, (*kind)->group), key, json_type_object);
        if (object)
            return object;
    }
    log_fail(&loader->error, "the entry of %s %s holds something else", noun, key);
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

static Blob *decode_module(Loader *loader, uint64_t hash, json_object *module, const FozPayload *payload)
{
    if (json_text(module, "code")) {
        size_t size;
        const uint8_t *code = base64_decode(loader->pool, json_text(module, "code"), &size);
        return pool_require(blob_create(code, size));
    }
    uint64_t offset = json_number(module, "varintOffset"), size = json_number(module, "varintSize");
    uint64_t count = json_number(module, "codeSize") / sizeof(uint32_t);
    if (offset > payload->size || size > payload->size - offset || count > size) {
        log_fail(&loader->error, "module " LOG_HASH " has absurd sizes", hash);
        return NULL;
    }
    if (!count_bytes(loader, count * sizeof(uint32_t)))
        return NULL;
    Blob *code = pool_require(blob_create(NULL, count * sizeof(uint32_t)));
    if (decode_words(payload->bytes + offset, size, memset(code->words, 0, code->size), count))
        return code;
    blob_release(code);
    log_fail(&loader->error, "the code of module " LOG_HASH " is damaged", hash);
    return NULL;
}

static void load_code(Loader *loader, Pipeline *pipeline, size_t index, uint64_t hash)
{
    FozPayload payload;
    const FozKind *kind;
    json_object *module = load_object(loader, FOZ_MODULE, hash, &payload, &kind);
    Blob *code = module ? decode_module(loader, hash, module, &payload) : NULL;
    json_object_put(payload.root);
    pipeline_set_code(pipeline, index, code);
    if (code)
        pipeline->stages[index].module = log_module_hash(code->words, code->size);
    else
        pipeline->stages[index].skipped = pool_string(loader->pool, loader->error.message);
}

static const char *check_specialization(Loader *loader, const VkSpecializationInfo *info)
{
    for (uint32_t i = 0; info && i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->offset > info->dataSize || entry->size > info->dataSize - entry->offset)
            return pool_format(loader->pool, "specialization constant %u lies outside its data",
                               entry->constantID);
    }
    return NULL;
}

static void find_code(Describer *describer, Pipeline *pipeline, const PipelineSource *source)
{
    Loader *loader = (Loader *)describer;
    for (uint32_t i = 0; i < source->stage_count; i++) {
        pipeline->stages[i].skipped = check_specialization(loader, source->stages[i].pSpecializationInfo);
        if (!pipeline->stages[i].skipped)
            load_code(loader, pipeline, i, HANDLE_BITS(source->stages[i].module));
    }
}

/* ---- Objects with a create info ---- */

static Layout *describe_pipeline_layout(Loader *loader, const VkPipelineLayoutCreateInfo *info)
{
    if (info->setLayoutCount <= MOST_SETS)
        return pool_require(describe_layout(&loader->describer, info->pSetLayouts, info->setLayoutCount));
    log_fail(&loader->error, "its layout has more than the limit of %d sets", MOST_SETS);
    return NULL;
}

static Pipeline *describe_any_pipeline(Loader *loader, DescribePipeline *describe, const void *info)
{
    if (loader->depth == DEEPEST_LIBRARY) {
        log_fail(&loader->error, "its libraries contain one another");
        return NULL;
    }
    loader->depth++;
    Pipeline *pipeline = pool_require(describe(&loader->describer, info));
    loader->depth--;
    pool_require(pipeline->pool.exhausted ? NULL : pipeline);
    return pipeline;
}

static void *describe(Loader *loader, const void *info)
{
    switch (*(const VkStructureType *)info) {
    case VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO: return pool_require(describe_set_layout(info));
    case VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO: return describe_pipeline_layout(loader, info);
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO: return pool_require(describe_render_pass(info));
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2: return pool_require(describe_render_pass_2(info));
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
    char key[32];
    snprintf(key, sizeof key, "%x " LOG_HASH, tag, hash);
    void *position;
    if (lh_table_lookup_ex(loader->positions, key, &position))
        return loader->loaded.items[(size_t)position].description;

    FozPayload payload;
    const FozKind *kind;
    json_object *object = load_object(loader, tag, hash, &payload, &kind);
    const void *info = object ? foz_read_structure(loader->pool, kind->type, object, &loader->error) : NULL;
    json_object_put(payload.root);
    void *description = info ? describe(loader, info) : NULL;
    if (!description && !*problem)
        *problem = pool_string(loader->pool, loader->error.message);
    lh_table_insert(loader->positions, pool_string(loader->pool, key), (void *)loader->loaded.count);
    list_add(loader->pool, &loader->loaded, (Loaded){tag, description});
    return description;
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
static const Pipeline *find_library(Describer *describer, VkPipeline handle)
{
    Loader *loader = (Loader *)describer;
    Pipeline *library = load(loader, loader->pipeline_tag, HANDLE_BITS(handle), &loader->refusal);
    if (!library)
        return NULL;
    library->log.hash = HANDLE_BITS(handle);
    if (count_bytes(loader, library->size))
        return library;
    loader->refusal = pool_string(loader->pool, loader->error.message);
    return NULL;
}

/* ---- The result ---- */

static Pipeline *load_lone_module(Loader *loader, uint64_t hash)
{
    Pipeline *pipeline = pool_require(pipeline_create(NULL, 1));
    pipeline->log.info.stage_count = 1;
    pipeline->log.info.device = loader->describer.device;
    load_code(loader, pipeline, 0, hash);
    list_add(loader->pool, &loader->loaded, (Loaded){FOZ_MODULE, pipeline});
    return pipeline;
}

/* Figures for a pipeline whose state is not whole would be those of another pipeline. */
static LogPipeline keep(Loader *loader, Pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->log.info.stage_count; i++) {
        VkrefitStageInfo *info = &pipeline->infos[i];
        if (loader->lacking && !pipeline->stages[i].skipped)
            pipeline->stages[i].skipped = loader->lacking;
        if (info->code && count_bytes(loader, info->code_size))
            info->code = pool_require(log_pool_copy(loader->pool, info->code, info->code_size));
        else if (info->code)
            loader->refusal = pool_string(loader->pool, loader->error.message);
        blob_release(pipeline->modules[i]);
    }
    LogPipeline kept = pipeline->log;
    pipeline->log.info.stage_count = 0;
    log_pool_adopt(loader->pool, &pipeline->pool);
    return kept;
}

static VkrefitDevice device_of(const Foz *archive)
{
    const Foz *knowing = archive;
    while (!knowing->has_application && knowing->next != archive)
        knowing = knowing->next;
    return (VkrefitDevice){.features =
                               knowing->robust_buffer_access ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0};
}

bool foz_load_pipeline(LogPool *pool, const Foz *archive, const FozEntry *entry, LogPipeline *pipeline,
                       VkrefitError *error)
{
    Loader loader = {
        {device_of(archive), find_set_layout, find_layout, find_render_pass, find_library, find_code},
        pool,
        archive,
        entry->tag,
        .positions = pool_require(lh_kchar_table_new(16, NULL)),
    };
    Pipeline *described = entry->tag == FOZ_MODULE ? load_lone_module(&loader, entry->hash)
                                                   : load(&loader, entry->tag, entry->hash, &loader.refusal);
    if (described) {
        *pipeline = keep(&loader, described);
        pipeline->hash = entry->hash;
        pipeline->source = archive->path;
    }
    list_foreach (Loaded, loaded, &loader.loaded) {
        if (loaded->tag == entry->tag)
            pipeline_destroy(loaded->description);
        else
            free(loaded->description);
    }
    lh_table_free(loader.positions);
    return (described && !loader.refusal) ||
           log_fail(error, "%s: skipped pipeline " LOG_HASH ": %s", archive->path, entry->hash,
                    loader.refusal ? loader.refusal : "no object has that hash");
}
