/* Turns a record back into the pipeline that it was made from. */
#include "log/capture.h"

#include <string.h>

/* Getters give a harmless value for a damaged field, and note the first one. */
typedef struct {
    LogPool *pool;
    const char *damaged;
} Reader;

static void damage(Reader *reader, const char *field)
{
    if (!reader->damaged)
        reader->damaged = field;
}

/* NULL if the field is absent. */
static json_object *get(Reader *reader, json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    if (!value || json_object_is_type(value, type))
        return value;
    damage(reader, key);
    return NULL;
}

static const char *get_text(Reader *reader, json_object *object, const char *key)
{
    return log_pool_string(reader->pool, json_object_get_string(get(reader, object, key, json_type_string)));
}

static bool get_flag(Reader *reader, json_object *object, const char *key)
{
    return json_object_get_boolean(get(reader, object, key, json_type_boolean));
}

static uint64_t get_hash(Reader *reader, json_object *object, const char *key)
{
    uint64_t hash = 0;
    json_object *text = get(reader, object, key, json_type_string);
    if (text && !log_parse_hash(json_object_get_string(text), &hash))
        damage(reader, key);
    return hash;
}

static uint32_t to_number(Reader *reader, json_object *value, const char *field)
{
    int64_t number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;
    if (number >= 0 && number <= UINT32_MAX)
        return (uint32_t)number;
    damage(reader, field);
    return 0;
}

static uint32_t get_number(Reader *reader, json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    return value ? to_number(reader, value, key) : 0;
}

static size_t length_of(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static json_object *item(json_object *array, size_t index)
{
    return index < length_of(array) ? json_object_array_get_idx(array, index) : NULL;
}

static uint32_t cell(Reader *reader, json_object *table, size_t row, size_t column, const char *field)
{
    return to_number(reader, item(item(table, row), column), field);
}

static VkrefitDevice read_device(Reader *reader, json_object *object)
{
    VkrefitDevice device = {.api_version = get_number(reader, object, "api_version")};
    json_object *features = get(reader, object, "features", json_type_array);
    for (size_t i = 0; i < length_of(features); i++) {
        const char *name = json_object_get_string(item(features, i));
        for (unsigned bit = 0; name && log_feature_name(bit); bit++) {
            if (strcmp(name, log_feature_name(bit)) == 0)
                device.features |= 1U << bit;
        }
    }
    return device;
}

static void read_bindings(Reader *reader, json_object *table, VkrefitState *state)
{
    VkrefitBinding *bindings = log_pool_array(reader->pool, length_of(table), sizeof *bindings);
    for (size_t i = 0; bindings && i < length_of(table); i++) {
        bindings[i] = (VkrefitBinding){
            .set = cell(reader, table, i, 0, "bindings"),
            .binding = cell(reader, table, i, 1, "bindings"),
            .type = cell(reader, table, i, 2, "bindings"),
            .count = cell(reader, table, i, 3, "bindings"),
        };
    }
    state->bindings = bindings;
    state->binding_count = length_of(table);
}

static void read_attributes(Reader *reader, json_object *table, VkrefitState *state)
{
    VkrefitAttribute *attributes = log_pool_array(reader->pool, length_of(table), sizeof *attributes);
    for (size_t i = 0; attributes && i < length_of(table); i++) {
        attributes[i] = (VkrefitAttribute){
            .location = cell(reader, table, i, 0, "attributes"),
            .binding = cell(reader, table, i, 1, "attributes"),
            .format = cell(reader, table, i, 2, "attributes"),
            .offset = cell(reader, table, i, 3, "attributes"),
            .stride = cell(reader, table, i, 4, "attributes"),
            .per_instance = cell(reader, table, i, 5, "attributes") != 0,
        };
    }
    state->attributes = attributes;
    state->attribute_count = length_of(table);
}

static void read_state(Reader *reader, json_object *object, VkrefitState *state)
{
    read_bindings(reader, get(reader, object, "bindings", json_type_array), state);
    read_attributes(reader, get(reader, object, "attributes", json_type_array), state);

    state->samples = get_number(reader, object, "samples");
    state->alpha_to_coverage = get_flag(reader, object, "alpha_to_coverage");
    state->sample_shading = get_flag(reader, object, "sample_shading");
    state->single_view = get_flag(reader, object, "single_view");
    json_object *unused = get(reader, object, "unused_channels", json_type_array);
    for (size_t i = 0; i < length_of(unused) && i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++)
        state->unused_channels[i] = to_number(reader, item(unused, i), "unused_channels");

    json_object *formats = get(reader, object, "color_formats", json_type_array);
    state->has_color_formats = formats != NULL;
    if (length_of(formats) > VKREFIT_MAX_COLOR_ATTACHMENTS) {
        damage(reader, "color_formats");
        return;
    }
    for (size_t i = 0; i < length_of(formats); i++)
        state->color_formats[i] = to_number(reader, item(formats, i), "color_formats");
}

static void read_specialization(Reader *reader, json_object *table, VkrefitStageInfo *info)
{
    VkrefitSpecialization *constants = log_pool_array(reader->pool, length_of(table), sizeof *constants);
    for (size_t i = 0; constants && i < length_of(table); i++) {
        constants[i].id = cell(reader, table, i, 0, "specialization");
        json_object *bits = item(item(table, i), 1);
        if (!json_object_is_type(bits, json_type_string) ||
            !log_parse_hash(json_object_get_string(bits), &constants[i].bits))
            damage(reader, "specialization");
    }
    info->specializations = constants;
    info->specialization_count = length_of(table);
}

static const char *read_entry(Reader *reader, json_object *object)
{
    json_object *bytes = get(reader, object, "entry_bytes", json_type_array);
    if (!bytes)
        return get_text(reader, object, "entry");
    char *entry = log_pool_array(reader->pool, length_of(bytes) + 1, 1);
    for (size_t i = 0; entry && i < length_of(bytes); i++)
        entry[i] = (char)to_number(reader, item(bytes, i), "entry_bytes");
    return entry;
}

static void read_stage(Reader *reader, json_object *object, VkrefitStageInfo *info, LogStage *stage)
{
    if (!json_object_is_type(object, json_type_object))
        damage(reader, "stages");
    info->stage = log_stage_from_name(get_text(reader, object, "stage"));
    info->entry = read_entry(reader, object);
    info->required_subgroup_size = get_number(reader, object, "required_subgroup_size");
    info->keep_specialization = get_flag(reader, object, "keep_specialization");
    read_specialization(reader, get(reader, object, "specialization", json_type_array), info);

    stage->module = get_hash(reader, object, "module");
    stage->name = get_text(reader, object, "name");
    stage->library = get_hash(reader, object, "library");
    if (!stage->module) {
        const char *reason = get_text(reader, object, "reason");
        stage->skipped = reason ? reason : "the game gave no SPIR-V for this stage";
    }
}

bool log_pipeline_from_record(LogPool *pool, json_object *record, const char *folder, LogPipeline *pipeline,
                              VkrefitError *error)
{
    Reader reader = {.pool = pool};
    json_object *list = get(&reader, record, "stages", json_type_array);
    VkrefitStageInfo *infos = log_pool_array(pool, length_of(list), sizeof *infos);
    LogStage *stages = log_pool_array(pool, length_of(list), sizeof *stages);
    *pipeline = (LogPipeline){
        .hash = get_hash(&reader, record, "pipeline"),
        .kind = get_text(&reader, record, "kind"),
        .source = get_text(&reader, record, "source"),
        .name = get_text(&reader, record, "name"),
        .library = get_flag(&reader, record, "library"),
        .info.stages = infos,
        .info.stage_count = length_of(list),
        .info.link = get_flag(&reader, record, "link"),
        .info.device = read_device(&reader, get(&reader, record, "device", json_type_object)),
        .stages = stages,
    };
    read_state(&reader, get(&reader, record, "state", json_type_object), &pipeline->info.state);
    for (size_t i = 0; infos && stages && i < length_of(list); i++)
        read_stage(&reader, item(list, i), &infos[i], &stages[i]);
    if (pool->exhausted)
        return log_fail(error, "out of memory");
    if (reader.damaged)
        return log_fail(error, "the record's \"%s\" is damaged", reader.damaged);

    for (size_t i = 0; folder && i < length_of(list); i++) {
        if (stages[i].skipped)
            continue;
        infos[i].code = log_capture_read_module(pool, folder, stages[i].module, &infos[i].code_size, error);
        if (!infos[i].code)
            return false;
    }
    return true;
}
