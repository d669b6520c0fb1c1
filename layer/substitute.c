#include "substitute.h"

#include "optimize.h"
#include "process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define SPIRV_MAGIC 0x07230203

/* One pipeline's choice. */
typedef struct {
    Session *session;
    Pipeline *pipeline;
    LogPool *pool;
    uint64_t deadline;
    bool is_complete;
} Choice;

static const Optimized *optimize(Choice *choice, LogPipeline unit, const char **reason)
{
    const Optimized *stages = optimize_unit(choice->session, unit, choice->deadline, choice->pool, reason);
    choice->is_complete &= stages != NULL;
    return stages;
}

/* ---- The user's own modules ---- */

/* NULL, or why the driver must not get `code` as this stage. */
static const char *check_replacement(Choice *choice, size_t index, Substitute code)
{
    if (code.size < sizeof(uint32_t) || code.code[0] != SPIRV_MAGIC)
        return "not binary SPIR-V in this machine's byte order";
    const Pipeline *pipeline = choice->pipeline;
    VkrefitStageInfo info = pipeline->infos[index];
    info.code = code.code;
    info.code_size = code.size;
    LogStage stage = {.module = log_module_hash(code.code, code.size)};
    const char *problem = guard_objection(&choice->session->guard, stage.module);
    if (problem)
        return problem;

    LogPipeline unit = {.info = {.stages = &info, .stage_count = 1, .device = pipeline->log.info.device},
                        .stages = &stage};
    const Optimized *optimized = optimize(choice, unit, &problem);
    return !optimized ? problem : optimized->status == VKREFIT_INVALID ? optimized->reason : NULL;
}

static Substitute find_replacement(Choice *choice, size_t index)
{
    Session *session = choice->session;
    LogPool *pool = choice->pool;
    LogStage *stage = &choice->pipeline->stages[index];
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
        const char *problem =
            replacement.code ? check_replacement(choice, index, replacement) : "out of memory";
        if (!problem) {
            stage->replacement = log_module_hash(replacement.code, replacement.size);
            return replacement;
        }
        log_fail(&error, "%s: %s", path, problem);
    }
    bool will_ask_again = choice->deadline == OPTIMIZE_ONLY_CACHED && !choice->is_complete;
    if (!will_ask_again && session_first_time(session, stage->module))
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
    return !stage->skipped && !stage->substituted && !stage->not_substituted && !stage->replacement;
}

static void choose_for_unit(Choice *choice, LogPipeline unit, Substitute *substitutes)
{
    Pipeline *pipeline = choice->pipeline;
    size_t first = (size_t)(unit.stages - pipeline->stages), end = first + unit.info.stage_count;
    bool wanted = false;
    for (size_t i = first; i < end; i++)
        wanted |= is_candidate(pipeline, i);
    const char *reason = NULL;
    const Optimized *stages = wanted ? optimize(choice, unit, &reason) : NULL;

    for (size_t i = first; i < end; i++) {
        const Optimized *optimized = stages ? &stages[i - first] : NULL;
        if (!is_candidate(pipeline, i))
            continue;
        if (optimized && optimized->status == VKREFIT_OK)
            substitutes[i] = (Substitute){optimized->code, optimized->size};
        else
            pipeline->stages[i].not_substituted =
                pipeline_string(pipeline, optimized ? optimized->reason : reason);
    }
}

static uint64_t deadline_for(const Settings *settings, const Pipeline *pipeline)
{
    if (pipeline->flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)
        return OPTIMIZE_ONLY_CACHED;
    return process_now() + MILLISECONDS(settings->budget_ms ? settings->budget_ms : UINT32_MAX);
}

bool substitute_is_on(const Session *session)
{
    return session->settings.substitute || session->settings.replacement_folder;
}

const Substitute *substitute_choose(Session *session, Pipeline *pipeline, LogPool *pool, bool *is_complete)
{
    const Settings *settings = &session->settings;
    Choice choice = {session, pipeline, pool, deadline_for(settings, pipeline), .is_complete = true};
    *is_complete = true;
    Substitute *substitutes = log_pool_array(pool, pipeline->own_stage_count, sizeof *substitutes);
    if (!substitutes)
        return NULL;

    /* The driver already has the stages of libraries, each as it was substituted alone. */
    LogPipeline own = pipeline->log;
    own.info.link &= pipeline->own_stage_count == own.info.stage_count;
    for (size_t i = 0; i < pipeline->own_stage_count; i++) {
        LogStage *stage = &pipeline->stages[i];
        if (!stage->module || stage->substituted) /* a binary of our code */
            continue;
        stage->not_substituted = objection(settings, pipeline, stage);
        if (settings->replacement_folder && !stage->not_substituted)
            substitutes[i] = find_replacement(&choice, i);
        /* A replacement may read outputs that the original does not. */
        if (stage->replacement)
            own.info.link = false;
    }
    for (size_t i = 0; settings->substitute && i < pipeline->own_stage_count;) {
        LogPipeline unit = pipeline_unit(&own, i);
        choose_for_unit(&choice, unit, substitutes);
        i += unit.info.stage_count;
    }
    *is_complete = choice.is_complete;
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
