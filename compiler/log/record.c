#include "log/record.h"

#include <string.h>
#include <xxhash.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

const char *log_feature_name(unsigned bit)
{
    static const char *const names[] = {
        "relaxed_block_layout",    "uniform_standard_layout", "scalar_block_layout",
        "workgroup_scalar_layout", "maintenance_4",           "spirv_1_4",
        "robust_buffer_access",    "maintenance_8",           "maintenance_9",
    };
    return bit < LENGTH(names) ? names[bit] : NULL;
}

const char *log_kind_of_stage(VkrefitStage stage)
{
    if (stage == VKREFIT_STAGE_COMPUTE)
        return "compute";
    return stage >= VKREFIT_STAGE_RAYGEN ? "ray_tracing" : "graphics";
}

/* ---- Hashes. Numbers go in one by one, so that 32-bit and 64-bit processes agree. ---- */

uint64_t log_module_hash(const void *code, size_t size)
{
    return XXH3_64bits(code, size);
}

static uint64_t mix(uint64_t hash, uint64_t first, uint64_t second)
{
    const uint64_t numbers[] = {hash, first, second};
    return XXH3_64bits(numbers, sizeof numbers);
}

static uint64_t hash_stage(uint64_t hash, const VkrefitStageInfo *stage, uint64_t module)
{
    hash = mix(hash, module, stage->entry ? XXH3_64bits(stage->entry, strlen(stage->entry)) : 0);
    hash = mix(hash, stage->stage, stage->required_subgroup_size);
    hash = mix(hash, stage->specialization_count, stage->keep_specialization);
    for (size_t i = 0; i < stage->specialization_count; i++)
        hash = mix(hash, stage->specializations[i].id, stage->specializations[i].bits);
    return hash;
}

static uint64_t hash_state(uint64_t hash, const VkrefitState *state)
{
    hash = mix(hash, state->binding_count, state->attribute_count);
    for (size_t i = 0; i < state->binding_count; i++) {
        const VkrefitBinding *binding = &state->bindings[i];
        hash = mix(hash, (uint64_t)binding->set << 32 | binding->binding,
                   (uint64_t)binding->type << 32 | binding->count);
    }
    for (size_t i = 0; i < state->attribute_count; i++) {
        const VkrefitAttribute *attribute = &state->attributes[i];
        hash = mix(hash, attribute->location, attribute->binding);
        hash = mix(hash, attribute->format, attribute->offset);
        hash = mix(hash, attribute->stride, attribute->per_instance);
    }
    if (state->has_color_formats)
        hash = XXH3_64bits_withSeed(state->color_formats, sizeof state->color_formats, hash);
    return hash;
}

uint64_t log_pipeline_hash(const LogPipeline *pipeline, uint64_t salt)
{
    const VkrefitPipelineInfo *info = &pipeline->info;
    uint64_t hash = mix(salt, info->stage_count, info->link);
    for (size_t i = 0; i < info->stage_count; i++)
        hash = hash_stage(hash, &info->stages[i], pipeline->stages[i].module);
    return hash_state(hash, &info->state);
}

uint64_t log_pipeline_key(const LogPipeline *pipeline, uint64_t salt)
{
    const VkrefitState *state = &pipeline->info.state;
    salt = XXH3_64bits_withSeed(state->unused_channels, sizeof state->unused_channels, salt);
    salt = mix(salt, state->samples,
               state->alpha_to_coverage | state->sample_shading << 1 | state->single_view << 2);
    salt = mix(salt, pipeline->info.device.api_version, pipeline->info.device.features);
    for (size_t i = 0; i < pipeline->info.stage_count; i++) {
        const char *skipped = pipeline->stages[i].skipped;
        salt = XXH3_64bits_withSeed(skipped, skipped ? strlen(skipped) : 0, salt);
    }
    return log_pipeline_hash(pipeline, salt);
}

/* ---- What recompiling needs ---- */

static json_object *optional_flag(bool flag)
{
    return flag ? json_object_new_boolean(true) : NULL;
}

static json_object *numbers_json(const uint32_t *numbers, size_t count)
{
    json_object *array = json_object_new_array_ext(count ? (int)count : 1);
    for (size_t i = 0; i < count; i++)
        log_json_append(array, json_object_new_uint64(numbers[i]));
    return array;
}

static json_object *device_json(VkrefitDevice device)
{
    json_object *features = json_object_new_array();
    for (unsigned bit = 0; log_feature_name(bit); bit++) {
        if (device.features >> bit & 1)
            log_json_append(features, json_object_new_string(log_feature_name(bit)));
    }
    json_object *object = json_object_new_object();
    log_json_set(object, "api_version", json_object_new_uint64(device.api_version));
    log_json_set(object, "features", features);
    return object;
}

static json_object *state_json(const VkrefitState *state)
{
    json_object *bindings = json_object_new_array();
    for (size_t i = 0; i < state->binding_count; i++) {
        const VkrefitBinding *binding = &state->bindings[i];
        const uint32_t row[] = {binding->set, binding->binding, binding->type, binding->count};
        log_json_append(bindings, numbers_json(row, LENGTH(row)));
    }
    json_object *attributes = json_object_new_array();
    for (size_t i = 0; i < state->attribute_count; i++) {
        const VkrefitAttribute *attribute = &state->attributes[i];
        const uint32_t row[] = {attribute->location, attribute->binding, attribute->format,
                                attribute->offset,   attribute->stride,  attribute->per_instance};
        log_json_append(attributes, numbers_json(row, LENGTH(row)));
    }
    json_object *object = json_object_new_object();
    log_json_set(object, "bindings", bindings);
    log_json_set(object, "attributes", attributes);
    if (state->has_color_formats) {
        size_t count = VKREFIT_MAX_COLOR_ATTACHMENTS;
        while (count > 0 && state->color_formats[count - 1] == 0)
            count--;
        log_json_set(object, "color_formats", numbers_json(state->color_formats, count));
    }
    uint32_t unused[VKREFIT_MAX_COLOR_ATTACHMENTS], unused_count = 0;
    for (uint32_t i = 0; i < VKREFIT_MAX_COLOR_ATTACHMENTS; i++) {
        unused[i] = state->unused_channels[i];
        unused_count = unused[i] ? i + 1 : unused_count;
    }
    if (unused_count)
        log_json_set(object, "unused_channels", numbers_json(unused, unused_count));
    if (state->samples)
        log_json_set(object, "samples", json_object_new_uint64(state->samples));
    log_json_set(object, "alpha_to_coverage", optional_flag(state->alpha_to_coverage));
    log_json_set(object, "sample_shading", optional_flag(state->sample_shading));
    log_json_set(object, "single_view", optional_flag(state->single_view));
    return object;
}

/* The bits are text, because many JSON readers round integers above 2^53. */
static json_object *specialization_json(const VkrefitStageInfo *stage)
{
    json_object *constants = json_object_new_array();
    for (size_t i = 0; i < stage->specialization_count; i++) {
        json_object *constant = json_object_new_array_ext(2);
        log_json_append(constant, json_object_new_uint64(stage->specializations[i].id));
        log_json_append(constant, log_json_hash(stage->specializations[i].bits));
        log_json_append(constants, constant);
    }
    return constants;
}

/* The exact bytes of an entry point's name, if "entry" could not hold them. */
static json_object *entry_bytes_json(const char *entry, json_object *text)
{
    if (!entry || !text || strcmp(entry, json_object_get_string(text)) == 0)
        return NULL;
    json_object *bytes = json_object_new_array();
    for (; *entry; entry++)
        log_json_append(bytes, json_object_new_int((unsigned char)*entry));
    return bytes;
}

/* ---- The record ---- */

static json_object *optional_hash(uint64_t hash)
{
    return hash ? log_json_hash(hash) : NULL;
}

static json_object *stage_json(const VkrefitStageInfo *info, const LogStage *stage, json_object *result)
{
    json_object *object = json_object_new_object();
    if (!object)
        return NULL;
    log_json_set(object, "stage", json_object_new_string(vkrefit_stage_name(info->stage)));
    log_json_set(object, "entry", log_json_text(info->entry));
    log_json_set(object, "entry_bytes",
                 entry_bytes_json(info->entry, json_object_object_get(object, "entry")));
    log_json_set(object, "module", optional_hash(stage->module));
    log_json_set(object, "name", log_json_text(stage->name));
    log_json_set(object, "status", json_object_new_string("pending"));
    log_json_set(object, "substituted", json_object_new_boolean(stage->substituted));
    log_json_set(object, "not_substituted", log_json_text(stage->not_substituted));
    log_json_set(object, "replacement", optional_hash(stage->replacement));
    log_json_set(object, "library", optional_hash(stage->library));
    if (info->specialization_count)
        log_json_set(object, "specialization", specialization_json(info));
    log_json_set(object, "keep_specialization", optional_flag(info->keep_specialization));
    if (info->required_subgroup_size)
        log_json_set(object, "required_subgroup_size", json_object_new_uint64(info->required_subgroup_size));
    if (json_object_is_type(result, json_type_object)) {
        json_object_object_foreach (result, key, value)
            log_json_set(object, key, json_object_get(value));
    }
    return object;
}

static const char *kind_of(const LogPipeline *pipeline, json_object *stages)
{
    if (pipeline->kind)
        return pipeline->kind;
    json_object *first = json_object_array_get_idx(stages, 0);
    return log_kind_of_stage(
        log_stage_from_name(json_object_get_string(json_object_object_get(first, "stage"))));
}

VkrefitStage log_stage_from_name(const char *name)
{
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; name && stage < VKREFIT_STAGE_COUNT; stage++) {
        if (strcmp(name, vkrefit_stage_name(stage)) == 0)
            return stage;
    }
    return VKREFIT_STAGE_ANY;
}

json_object *log_record(const LogPipeline *pipeline, json_object *results)
{
    const VkrefitPipelineInfo *info = &pipeline->info;
    json_object *stages = json_object_new_array();
    for (size_t i = 0; i < info->stage_count; i++) {
        json_object *result = results ? json_object_array_get_idx(results, i) : NULL;
        log_json_append(stages, stage_json(&info->stages[i], &pipeline->stages[i], result));
    }
    json_object_put(results);
    if (!stages)
        return NULL;

    json_object *record = json_object_new_object();
    log_json_set(record, "format", json_object_new_int(LOG_FORMAT));
    log_json_set(record, "pipeline", log_json_hash(pipeline->hash));
    log_json_set(record, "kind", log_json_text(kind_of(pipeline, stages)));
    log_json_set(record, "source", log_json_text(pipeline->source));
    log_json_set(record, "name", log_json_text(pipeline->name));
    log_json_set(record, "library", optional_flag(pipeline->library));
    log_json_set(record, "stages", stages);
    log_json_set(record, "link", optional_flag(info->link));
    if (info->device.api_version || info->device.features)
        log_json_set(record, "device", device_json(info->device));
    if (info->state.binding_count || info->state.attribute_count || info->state.has_color_formats ||
        info->state.sample_shading || info->state.single_view)
        log_json_set(record, "state", state_json(&info->state));
    return record;
}
