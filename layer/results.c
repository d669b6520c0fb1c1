#include "results.h"

#include <string.h>

typedef struct {
    Session *session;
    LogPipeline unit;
    bool compiled;
} Request;

static bool has_status(json_object *object, const char *status)
{
    const char *actual = json_object_get_string(json_object_object_get(object, "status"));
    return actual && strcmp(actual, status) == 0;
}

/* Whether a stage, or one of its targets, has this status. */
static bool results_have_status(json_object *results, const char *status)
{
    for (size_t i = 0; i < json_object_array_length(results); i++) {
        json_object *stage = json_object_array_get_idx(results, i);
        if (has_status(stage, status))
            return true;
        json_object *targets = json_object_object_get(stage, "targets");
        if (!json_object_is_type(targets, json_type_object))
            continue;
        json_object_object_foreach (targets, name, target) {
            if (name && has_status(target, status))
                return true;
        }
    }
    return false;
}

bool results_show_rejection(json_object *results)
{
    for (size_t i = 0; i < json_object_array_length(results); i++) {
        json_object *stage = json_object_array_get_idx(results, i);
        if (has_status(stage, "invalid") || json_object_object_get(stage, "validator_message"))
            return true;
    }
    return false;
}

static bool load_code(LogPool *pool, const char *folder, LogPipeline *unit)
{
    VkrefitStageInfo *infos = log_pool_copy(pool, unit->info.stages, unit->info.stage_count * sizeof *infos);
    unit->info.stages = infos;
    for (size_t i = 0; infos && i < unit->info.stage_count; i++) {
        if (unit->stages[i].skipped)
            continue;
        VkrefitError error;
        infos[i].code =
            log_capture_read_module(pool, folder, unit->stages[i].module, &infos[i].code_size, &error);
        if (!infos[i].code)
            return false;
    }
    return infos != NULL;
}

/* The value is JSON text, with its NUL. */
static Blob *compile(void *user, bool *lasting)
{
    Request *request = user;
    Session *session = request->session;
    LogPool pool = {0};
    LogPipeline unit = request->unit;
    json_object *results = NULL;
    if (load_code(&pool, session->settings.folder, &unit) && session_has_room_for(&unit)) {
        GuardMarker *marker = guard_enter(&session->guard, &unit);
        results = log_results(session->setup, &unit, NULL);
        guard_leave(marker);
    }
    log_pool_release(&pool);

    size_t length;
    const char *text = log_line(results, &length);
    Blob *value = text ? blob_create(text, length + 1) : NULL;
    *lasting = value && !results_have_status(results, "failed");
    request->compiled = true;
    json_object_put(results);
    return value;
}

/* Returns false unless it adds a result for each stage of the unit. */
static bool add_unit(Session *session, LogPipeline unit, json_object *results)
{
    Request request = {.session = session, .unit = unit};
    uint64_t key = session_key(session, &unit, "results");
    bool is_new;
    Blob *value = cache_get(&session->cache, key, compile, &request, &is_new);
    if (is_new)
        cache_save(&session->cache, key, value);
    bool is_text = value && memchr(value->words, '\0', value->size);
    json_object *part = is_text ? json_tokener_parse((const char *)value->words) : NULL;
    blob_release(value);

    size_t wanted = json_object_array_length(results) + unit.info.stage_count;
    for (size_t i = 0; json_object_is_type(part, json_type_array) && i < json_object_array_length(part);
         i++) {
        json_object *stage = json_object_array_get_idx(part, i);
        if (!json_object_is_type(stage, json_type_object))
            break;
        if (!request.compiled)
            log_json_set(stage, "cached", json_object_new_boolean(true));
        log_json_append(results, json_object_get(stage));
    }
    json_object_put(part);
    return json_object_array_length(results) == wanted;
}

json_object *results_get(Session *session, const LogPipeline *pipeline)
{
    json_object *results = json_object_new_array();
    while (results && json_object_array_length(results) < pipeline->info.stage_count) {
        if (!add_unit(session, pipeline_unit(pipeline, json_object_array_length(results)), results)) {
            json_object_put(results);
            return NULL;
        }
    }
    return results;
}
