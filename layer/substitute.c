#include "substitute.h"

#include "process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define SPIRV_MAGIC 0x07230203

/* A cached value has this for each stage, and then `size` bytes, padded to whole words. */
typedef struct {
    uint32_t status;
    uint32_t size; /* of the code or else of the reason, with its NUL */
    uint32_t words[];
} Outcome;

typedef struct {
    Session *session;
    LogPipeline unit;
    uint64_t key;
} Request;

static size_t outcome_size(size_t content_size)
{
    return sizeof(Outcome) + (content_size + 3) / 4 * 4;
}

static const void *content_of(const VkrefitStageResult *result, size_t *size)
{
    const char *reason = result->reason ? result->reason : result->validator_message;
    *size = reason ? strlen(reason) + 1 : result->code_size;
    return reason ? (const void *)reason : result->code;
}

static Blob *pack(const VkrefitPipeline *optimized, size_t stage_count, bool *lasting)
{
    size_t total = 0, size;
    for (size_t i = 0; i < stage_count; i++) {
        content_of(vkrefit_stage_result(optimized, i), &size);
        total += outcome_size(size);
    }
    Blob *value = blob_create(NULL, total);
    char *next = value ? memset(value->words, 0, total) : NULL;
    for (size_t i = 0; next && i < stage_count; i++) {
        const VkrefitStageResult *result = vkrefit_stage_result(optimized, i);
        const void *content = content_of(result, &size);
        Outcome *outcome = (Outcome *)next;
        *outcome = (Outcome){.status = result->validator_message ? VKREFIT_INVALID : result->status,
                             .size = (uint32_t)size};
        memcpy(outcome->words, content, size);
        next += outcome_size(size);
        *lasting &= result->status != VKREFIT_FAILED;
    }
    return value;
}

/* NULL past the end. */
static const Outcome *next_outcome(const Blob *value, size_t *offset)
{
    if (!value || value->size - *offset < sizeof(Outcome))
        return NULL;
    const Outcome *outcome = (const Outcome *)((const char *)value->words + *offset);
    if (outcome->size > value->size || outcome_size(outcome->size) > value->size - *offset)
        return NULL;
    *offset += outcome_size(outcome->size);
    return outcome;
}

static Blob *run_optimizer(void *user, bool *lasting)
{
    Request *request = user;
    GuardMarker marker;
    guard_enter(&request->session->guard, &request->unit, &marker);
    VkrefitPipeline *optimized = log_optimize(request->session->setup, &request->unit);
    guard_leave(&request->session->guard, &request->unit, &marker);
    if (!optimized)
        return NULL;
    Blob *value = pack(optimized, request->unit.info.stage_count, lasting);
    vkrefit_pipeline_destroy(optimized);
    return value;
}

static void *fill_cache(void *argument)
{
    Request *request = argument;
    Blob *value = cache_get(&request->session->cache, request->key, run_optimizer, request);
    /* The workers trim the cache, but without a log there are none. */
    if (request->session->journal->broken || request->session->settings.queue_limit == 0)
        cache_trim(&request->session->cache);
    return value;
}

static Blob *optimize(Session *session, LogPipeline unit)
{
    /* State matters only to code generation, so pipelines that differ in nothing else share an entry. */
    unit.info.state = (VkrefitState){0};
    unit.info.validate_output = true;
    Request request = {.session = session, .unit = unit, .key = session_key(session, &unit, "substitute")};
    Blob *value = cache_find(&session->cache, request.key);
    return value ? value : process_call(fill_cache, &request);
}

/* ---- The user's own modules ---- */

/* NULL, or why the driver must not get `code` as this stage. */
static const char *check_replacement(Session *session, const Pipeline *pipeline, size_t index,
                                     Substitute code, LogPool *pool)
{
    if (code.size < sizeof(uint32_t) || code.code[0] != SPIRV_MAGIC)
        return "not binary SPIR-V in this machine's byte order";
    VkrefitStageInfo info = pipeline->infos[index];
    info.code = code.code;
    info.code_size = code.size;
    LogStage stage = {.module = log_module_hash(code.code, code.size)};
    const char *problem = guard_objection(&session->guard, stage.module);
    if (problem)
        return problem;

    LogPipeline unit = {.info = {.stages = &info, .stage_count = 1, .device = pipeline->log.info.device},
                        .stages = &stage};
    Blob *value = optimize(session, unit);
    const Outcome *outcome = next_outcome(value, &(size_t){0});
    if (outcome && outcome->status == VKREFIT_INVALID)
        problem = log_pool_format(pool, "%.*s", (int)outcome->size, (const char *)outcome->words);
    blob_release(value);
    return outcome && !pool->exhausted ? problem : "out of memory";
}

static Substitute find_replacement(Session *session, Pipeline *pipeline, size_t index, LogPool *pool)
{
    LogStage *stage = &pipeline->stages[index];
    const char *path =
        log_pool_format(pool, "%s/" LOG_HASH ".spv", session->settings.replacement_folder, stage->module);
    if (!path || access(path, F_OK) != 0)
        return (Substitute){0};

    VkrefitError error;
    Substitute replacement = {0};
    void *code = log_read_file(path, LOG_MAX_MODULE_SIZE, &replacement.size, &error);
    if (code) {
        replacement.code = log_pool_copy(pool, code, replacement.size);
        free(code);
        const char *problem = replacement.code
                                  ? check_replacement(session, pipeline, index, replacement, pool)
                                  : "out of memory";
        if (!problem) {
            stage->replacement = log_module_hash(replacement.code, replacement.size);
            return replacement;
        }
        log_fail(&error, "%s: %s", path, problem);
    }
    if (session_first_time(session, stage->module))
        process_say("%s; not replacing the module", error.message);
    return (Substitute){0};
}

/* ---- Choosing ---- */

static bool is_listed(HashList list, const Pipeline *pipeline, const LogStage *stage)
{
    return settings_list_has(list, pipeline->log.hash) || settings_list_has(list, stage->module);
}

static const char *objection(const Settings *settings, const Pipeline *pipeline, const LogStage *stage)
{
    if (pipeline->keep_original)
        return pipeline->keep_original;
    if (is_listed(settings->substitute_skip, pipeline, stage))
        return "listed in substitute_skip";
    if (settings->substitute_only.given && !is_listed(settings->substitute_only, pipeline, stage))
        return "not listed in substitute_only";
    return stage->not_substituted;
}

static bool is_candidate(const Pipeline *pipeline, size_t index)
{
    const LogStage *stage = &pipeline->stages[index];
    return !stage->skipped && !stage->not_substituted && !stage->replacement;
}

static void optimize_unit(Session *session, Pipeline *pipeline, LogPipeline unit, Substitute *substitutes,
                          LogPool *pool)
{
    size_t first = (size_t)(unit.stages - pipeline->stages), end = first + unit.info.stage_count;
    bool wanted = false;
    for (size_t i = first; i < end; i++)
        wanted |= is_candidate(pipeline, i);
    Blob *value = wanted ? optimize(session, unit) : NULL;

    size_t offset = 0;
    for (size_t i = first; i < end; i++) {
        const Outcome *outcome = next_outcome(value, &offset);
        if (!is_candidate(pipeline, i))
            continue;
        if (outcome && outcome->status == VKREFIT_OK) {
            substitutes[i] = (Substitute){log_pool_copy(pool, outcome->words, outcome->size), outcome->size};
        } else {
            const char *reason =
                outcome ? log_pool_format(pool, "%.*s", (int)outcome->size, (const char *)outcome->words)
                        : "out of memory";
            pipeline->stages[i].not_substituted = pipeline_string(pipeline, reason);
        }
    }
    blob_release(value);
}

bool substitute_is_on(const Session *session)
{
    return session->settings.substitute || session->settings.replacement_folder;
}

const Substitute *substitute_choose(Session *session, Pipeline *pipeline, LogPool *pool)
{
    const Settings *settings = &session->settings;
    Substitute *substitutes = log_pool_array(pool, pipeline->own_stage_count, sizeof *substitutes);
    if (!substitutes)
        return NULL;

    LogPipeline own = pipeline->log;
    for (size_t i = 0; i < pipeline->own_stage_count; i++) {
        LogStage *stage = &pipeline->stages[i];
        if (!stage->module)
            continue;
        stage->not_substituted = objection(settings, pipeline, stage);
        if (settings->replacement_folder && !stage->not_substituted)
            substitutes[i] = find_replacement(session, pipeline, i, pool);
        /* A replacement may read outputs that the original does not. */
        if (stage->replacement)
            own.info.link = false;
    }
    for (size_t i = 0; settings->substitute && i < pipeline->own_stage_count;) {
        LogPipeline unit = pipeline_unit(&own, i);
        optimize_unit(session, pipeline, unit, substitutes, pool);
        i += unit.info.stage_count;
    }
    return substitutes;
}

uint64_t substitute_settings_hash(const Session *session)
{
    const Settings *settings = &session->settings;
    uint64_t hash = session->hash + settings->substitute_only.given;
    hash = XXH3_64bits_withSeed(settings->substitute_only.ranges,
                                settings->substitute_only.count * sizeof(HashRange), hash);
    hash = XXH3_64bits_withSeed(settings->substitute_skip.ranges,
                                settings->substitute_skip.count * sizeof(HashRange), hash);
    /* The user may edit replacements between any two runs. */
    return settings->replacement_folder ? hash ^ session->started : hash;
}
