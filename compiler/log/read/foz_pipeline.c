/* From Fossilize's JSON, which mirrors Vulkan's create infos, to a pipeline of ours. */
#include "log/read/foz.h"

#include "log/read/base64.h"
#include "log/read/json.h"

#include <string.h>
#include <sys/param.h>
#include <vulkan/vulkan_core.h>

/* Above what any driver takes. They keep a small entry that names others again and again from costing much.
 */
enum {
    MOST_PARTS = 1 << 16, /* a pipeline and its libraries */
    MOST_STAGES = 1 << 16,
    MOST_SETS = 64,
    MOST_MEBIBYTES = 512, /* of all the entries that one pipeline needs */
};

typedef struct {
    uint32_t tag;
    const char *groups[2]; /* the members under which such an object may be stored */
    const char *kind;
} ObjectType;

static const ObjectType object_types[] = {
    {FOZ_SET_LAYOUT, {"setLayouts"}, NULL},
    {FOZ_PIPELINE_LAYOUT, {"pipelineLayouts"}, NULL},
    {FOZ_MODULE, {"shaderModules"}, NULL},
    {FOZ_RENDER_PASS, {"renderPasses", "renderPasses2"}, NULL},
    {FOZ_GRAPHICS_PIPELINE, {"graphicsPipelines"}, "graphics"},
    {FOZ_COMPUTE_PIPELINE, {"computePipelines"}, "compute"},
    {FOZ_RAY_TRACING_PIPELINE, {"raytracingPipelines"}, "ray_tracing"},
};

typedef struct {
    LogPool *pool;
    const Foz *archive;
    json_object *documents; /* an array that owns all JSON read so far */
    uint64_t bytes_read;
    LIST(VkrefitStageInfo) infos;
    LIST(LogStage) stages;
    LIST(VkrefitBinding) bindings;
    LIST(VkrefitAttribute) attributes;
    VkrefitState *state;
    VkrefitError error; /* why the last object could not be loaded */
} Loader;

static const ObjectType *type_of(uint32_t tag)
{
    const ObjectType *type = object_types;
    while (type->tag != tag)
        type++;
    return type;
}

static uint64_t hash_in(json_object *text)
{
    uint64_t hash;
    return log_parse_hash(json_object_get_string(text), &hash) ? hash : 0;
}

static uint64_t hash_at(json_object *object, const char *key)
{
    return hash_in(json_member(object, key, json_type_string));
}

static bool count_bytes(Loader *loader, uint64_t size)
{
    loader->bytes_read += size;
    return loader->bytes_read <= (uint64_t)MOST_MEBIBYTES << 20 ||
           log_fail(&loader->error, "it needs more than the limit of %d MiB", MOST_MEBIBYTES);
}

/* `payload` may be NULL. */
static json_object *load_object(Loader *loader, FozTag tag, uint64_t hash, FozPayload *payload)
{
    const Foz *archive = loader->archive;
    const FozEntry *entry = foz_find(archive, tag, hash);
    while (!entry && archive->next != loader->archive) {
        archive = archive->next;
        entry = foz_find(archive, tag, hash);
    }
    if (!entry) {
        log_fail(&loader->error, "entry " LOG_HASH " is missing from the archive", hash);
        return NULL;
    }
    FozPayload read;
    if (!count_bytes(loader, (uint64_t)entry->stored_size + entry->size) ||
        !foz_read(loader->pool, archive, entry, &read, &loader->error))
        return NULL;
    log_json_append(loader->documents, read.root);
    if (payload)
        *payload = read;

    const ObjectType *type = type_of(tag);
    const char *key = pool_format(loader->pool, LOG_HASH, hash);
    for (size_t i = 0; i < COUNT_OF(type->groups) && type->groups[i]; i++) {
        json_object *object =
            json_member(json_object_object_get(read.root, type->groups[i]), key, json_type_object);
        if (object)
            return object;
    }
    log_fail(&loader->error, "entry %s has no %s.%s", key, type->groups[0], key);
    return NULL;
}

static json_object *find_chained(json_object *object, VkStructureType type)
{
    json_object *chain = json_object_object_get(object, "pNext");
    for (size_t i = 0; i < json_length(chain); i++) {
        if (json_number(json_item(chain, i), "sType") == type)
            return json_item(chain, i);
    }
    return NULL;
}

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

static bool load_code(Loader *loader, uint64_t hash, VkrefitStageInfo *info)
{
    FozPayload payload;
    json_object *module = load_object(loader, FOZ_MODULE, hash, &payload);
    if (!module)
        return false;
    if (json_text(module, "code")) {
        info->code = base64_decode(loader->pool, json_text(module, "code"), &info->code_size);
        return true;
    }

    uint64_t offset = json_number(module, "varintOffset"), size = json_number(module, "varintSize");
    uint64_t count = json_number(module, "codeSize") / sizeof(uint32_t);
    if (offset > payload.size || size > payload.size - offset || count > size)
        return log_fail(&loader->error, "module " LOG_HASH " has absurd sizes", hash);
    if (!count_bytes(loader, count * sizeof(uint32_t)))
        return false;
    uint32_t *words = pool_array(loader->pool, uint32_t, count);
    if (!decode_words(payload.bytes + offset, size, words, count))
        return log_fail(&loader->error, "the code of module " LOG_HASH " is damaged", hash);
    info->code = words;
    info->code_size = count * sizeof(uint32_t);
    return true;
}

static bool load_specialization(Loader *loader, json_object *object, VkrefitStageInfo *info)
{
    const char *text = json_text(object, "data");
    size_t data_size;
    const uint8_t *data = base64_decode(loader->pool, text ? text : "", &data_size);
    json_object *entries = json_object_object_get(object, "mapEntries");
    VkrefitSpecialization *constants = pool_array(loader->pool, VkrefitSpecialization, json_length(entries));
    for (size_t i = 0; i < json_length(entries); i++) {
        json_object *entry = json_item(entries, i);
        uint64_t offset = json_number(entry, "offset"), size = json_number(entry, "size");
        constants[i].id = json_number(entry, "constantID");
        if (offset > data_size || size > data_size - offset)
            return log_fail(&loader->error, "specialization constant %u lies outside its data",
                            constants[i].id);
        for (size_t byte = 0; byte < MIN(size, sizeof constants[i].bits); byte++)
            constants[i].bits |= (uint64_t)data[offset + byte] << 8 * byte;
    }
    info->specializations = constants;
    info->specialization_count = json_length(entries);
    return true;
}

static VkrefitStage stage_of(uint64_t flag)
{
    static const VkShaderStageFlagBits flags[VKREFIT_STAGE_COUNT] = {
        [VKREFIT_STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
        [VKREFIT_STAGE_TESS_CONTROL] = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
        [VKREFIT_STAGE_TESS_EVALUATION] = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
        [VKREFIT_STAGE_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
        [VKREFIT_STAGE_TASK] = VK_SHADER_STAGE_TASK_BIT_NV,
        [VKREFIT_STAGE_MESH] = VK_SHADER_STAGE_MESH_BIT_NV,
        [VKREFIT_STAGE_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT,
        [VKREFIT_STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
        [VKREFIT_STAGE_RAYGEN] = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
        [VKREFIT_STAGE_INTERSECTION] = VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
        [VKREFIT_STAGE_ANY_HIT] = VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
        [VKREFIT_STAGE_CLOSEST_HIT] = VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
        [VKREFIT_STAGE_MISS] = VK_SHADER_STAGE_MISS_BIT_KHR,
        [VKREFIT_STAGE_CALLABLE] = VK_SHADER_STAGE_CALLABLE_BIT_KHR,
    };
    for (VkrefitStage stage = 0; stage < VKREFIT_STAGE_COUNT; stage++) {
        if (flags[stage] == flag)
            return stage;
    }
    return VKREFIT_STAGE_ANY;
}

/* `object` is NULL for a module on its own. */
static void add_stage(Loader *loader, json_object *object, uint64_t module, uint64_t library)
{
    json_object *subgroup =
        find_chained(object, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    VkrefitStageInfo info = {
        .stage = stage_of(json_number(object, "stage")),
        .entry = pool_string(loader->pool, json_text(object, "name")),
        .required_subgroup_size = json_number(subgroup, "requiredSubgroupSize"),
    };
    LogStage stage = {.library = library};
    if (load_specialization(loader, json_object_object_get(object, "specializationInfo"), &info) &&
        load_code(loader, module, &info))
        stage.module = log_module_hash(info.code, info.code_size);
    else
        stage.skipped = pool_string(loader->pool, loader->error.message);
    list_add(loader->pool, &loader->infos, info);
    list_add(loader->pool, &loader->stages, stage);
}

static void load_layout(Loader *loader, json_object *pipeline)
{
    json_object *layout = load_object(loader, FOZ_PIPELINE_LAYOUT, hash_at(pipeline, "layout"), NULL);
    json_object *sets = json_object_object_get(layout, "setLayouts");
    for (uint32_t set = 0; set < MIN(json_length(sets), (size_t)MOST_SETS); set++) {
        json_object *set_layout = load_object(loader, FOZ_SET_LAYOUT, hash_in(json_item(sets, set)), NULL);
        json_object *bindings = json_object_object_get(set_layout, "bindings");
        for (size_t i = 0; i < json_length(bindings); i++) {
            json_object *binding = json_item(bindings, i);
            list_add(loader->pool, &loader->bindings,
                     (VkrefitBinding){set, json_number(binding, "binding"),
                                      json_number(binding, "descriptorType"),
                                      json_number(binding, "descriptorCount")});
        }
    }
}

static void load_vertex_input(Loader *loader, json_object *input)
{
    enum { MOST_VERTEX_BINDINGS = 256 };
    json_object *attributes = json_object_object_get(input, "attributes");
    json_object *bindings = json_object_object_get(input, "bindings");
    for (size_t i = 0; i < json_length(attributes); i++) {
        json_object *object = json_item(attributes, i);
        VkrefitAttribute attribute = {
            .location = json_number(object, "location"),
            .binding = json_number(object, "binding"),
            .format = json_number(object, "format"),
            .offset = json_number(object, "offset"),
        };
        for (size_t j = 0; j < MIN(json_length(bindings), (size_t)MOST_VERTEX_BINDINGS); j++) {
            json_object *binding = json_item(bindings, j);
            if (json_number(binding, "binding") == attribute.binding) {
                attribute.stride = json_number(binding, "stride");
                attribute.per_instance = json_number(binding, "inputRate") == VK_VERTEX_INPUT_RATE_INSTANCE;
            }
        }
        list_add(loader->pool, &loader->attributes, attribute);
    }
}

static bool is_library(json_object *pipeline)
{
    return json_number(pipeline, "flags") & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
}

static void load_color_formats(Loader *loader, json_object *pipeline)
{
    json_object *pass = load_object(loader, FOZ_RENDER_PASS, hash_at(pipeline, "renderPass"), NULL);
    json_object *rendering = find_chained(pipeline, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    json_object *formats = json_object_object_get(rendering, "colorAttachmentFormats");
    /* A library without the fragment output state may have a rendering info that names no formats. */
    if (!pass && (!rendering || (!json_length(formats) && is_library(pipeline))))
        return;

    json_object *attachments = json_object_object_get(pass, "attachments");
    json_object *subpass =
        json_item(json_object_object_get(pass, "subpasses"), json_number(pipeline, "subpass"));
    json_object *colors = json_object_object_get(subpass, "colorAttachments");
    loader->state->has_color_formats = true;
    for (size_t i = 0; i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++) {
        json_object *format = json_item(formats, i);
        if (pass && json_item(colors, i)) {
            json_object *attachment = json_item(attachments, json_number(json_item(colors, i), "attachment"));
            format = json_object_object_get(attachment, "format");
        }
        loader->state->color_formats[i] = json_object_get_uint64(format);
    }
}

static bool load_part(Loader *loader, json_object *part, uint64_t library)
{
    json_object *stages = json_object_object_get(part, "stages");
    json_object *only_stage = json_member(part, "stage", json_type_object);
    if (loader->stages.count + json_length(stages) > MOST_STAGES)
        return log_fail(&loader->error, "it has more than the limit of %d stages", MOST_STAGES);
    if (only_stage)
        add_stage(loader, only_stage, hash_at(only_stage, "module"), library);
    for (size_t i = 0; i < json_length(stages); i++)
        add_stage(loader, json_item(stages, i), hash_at(json_item(stages, i), "module"), library);

    if (!loader->bindings.count)
        load_layout(loader, part);
    if (!loader->attributes.count)
        load_vertex_input(loader, json_object_object_get(part, "vertexInputState"));
    load_color_formats(loader, part);
    return true;
}

/* A pipeline is made of its own state and that of its libraries, and of theirs. */
static bool load_parts(Loader *loader, const FozEntry *entry, bool *library)
{
    LIST(uint64_t) parts = {0};
    list_add(loader->pool, &parts, entry->hash);
    for (size_t i = 0; i < parts.count; i++) {
        json_object *part = load_object(loader, entry->tag, parts.items[i], NULL);
        if (!part || !load_part(loader, part, i ? parts.items[i] : 0))
            return false;
        if (i == 0)
            *library = is_library(part);

        json_object *info = json_object_object_get(part, "libraryInfo");
        if (!info)
            info = find_chained(part, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
        json_object *libraries = json_object_object_get(info, "libraries");
        if (parts.count + json_length(libraries) > MOST_PARTS)
            return log_fail(&loader->error, "its libraries contain one another, or are more than %d",
                            MOST_PARTS);
        for (size_t j = 0; j < json_length(libraries); j++)
            list_add(loader->pool, &parts, hash_in(json_item(libraries, j)));
    }
    return true;
}

bool foz_load_pipeline(LogPool *pool, const Foz *archive, const FozEntry *entry, LogPipeline *pipeline,
                       VkrefitError *error)
{
    *pipeline = (LogPipeline){entry->hash, type_of(entry->tag)->kind, .source = archive->path};
    VkrefitPipelineInfo *info = &pipeline->info;
    Loader loader = {pool, archive, pool_require(json_object_new_array()), .state = &info->state};
    bool loaded = true;
    if (entry->tag == FOZ_MODULE)
        add_stage(&loader, NULL, entry->hash, 0);
    else
        loaded = load_parts(&loader, entry, &pipeline->library);
    json_object_put(loader.documents);
    if (!loaded)
        return log_fail(error, "%s: skipped pipeline " LOG_HASH ": %s", archive->path, entry->hash,
                        loader.error.message);

    pipeline->stages = loader.stages.items;
    info->stages = loader.infos.items;
    info->stage_count = loader.infos.count;
    info->link = entry->tag == FOZ_GRAPHICS_PIPELINE && !pipeline->library;
    info->device.features = archive->robust_buffer_access ? VKREFIT_FEATURE_ROBUST_BUFFER_ACCESS : 0;
    info->state.bindings = loader.bindings.items;
    info->state.binding_count = loader.bindings.count;
    info->state.attributes = loader.attributes.items;
    info->state.attribute_count = loader.attributes.count;
    return true;
}
