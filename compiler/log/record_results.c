/* Runs the compiler on a pipeline, and turns what it reports into JSON. */
#include "log/record.h"

static json_object *counters_json(VkrefitCounters counters)
{
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < counters.count; i++)
        log_json_set(object, counters.items[i].name, json_object_new_uint64(counters.items[i].value));
    return object;
}

static json_object *status_json(VkrefitStatus status, const char *success, const char *reason)
{
    static const char *const failures[] = {
        [VKREFIT_INVALID] = "invalid",
        [VKREFIT_UNSUPPORTED] = "unsupported",
        [VKREFIT_FAILED] = "failed",
    };
    json_object *object = json_object_new_object();
    log_json_set(object, "status", json_object_new_string(status == VKREFIT_OK ? success : failures[status]));
    log_json_set(object, "reason", log_json_text(reason));
    return object;
}

static json_object *program_json(const VkrefitProgram *program)
{
    if (!program)
        return status_json(VKREFIT_FAILED, NULL, "out of memory");
    json_object *object = status_json(program->status, "ok", program->reason);
    log_json_set(object, "time_us", json_object_new_uint64(program->time_us));
    if (program->status == VKREFIT_OK) {
        log_json_set(object, "subgroup_size", json_object_new_uint64(program->subgroup_size));
        log_json_set(object, "hash", log_json_hash(log_module_hash(program->code, program->code_size)));
        log_json_set(object, "stats", counters_json(program->statistics));
        log_json_set(object, "rules", counters_json(program->rules));
        log_json_set(object, "listing", log_json_text(program->listing));
    }
    return object;
}

static json_object *targets_json(const LogSetup *setup, const VkrefitPipeline *optimized, size_t stage_index)
{
    json_object *targets = json_object_new_object();
    for (size_t i = 0; i < setup->targets.count; i++) {
        VkrefitGenerateInfo info = {
            .target = setup->targets.names[i],
            .stage_index = stage_index,
            .listing = setup->listings,
            .source_lines = setup->source_lines,
        };
        VkrefitProgram *program = vkrefit_generate(optimized, &info);
        log_json_set(targets, info.target, program_json(program));
        if (program)
            vkrefit_program_destroy(program);
    }
    return targets;
}

static json_object *pair_json(const char *first, uint64_t first_value, const char *second,
                              uint64_t second_value)
{
    json_object *object = json_object_new_object();
    log_json_set(object, first, json_object_new_uint64(first_value));
    log_json_set(object, second, json_object_new_uint64(second_value));
    return object;
}

static json_object *stage_json(const LogSetup *setup, const VkrefitPipeline *optimized, size_t index)
{
    const VkrefitStageResult *result = vkrefit_stage_result(optimized, index);
    json_object *object = status_json(result->status, "optimized", result->reason);
    log_json_set(object, "validator_message", log_json_text(result->validator_message));
    log_json_set(object, "stage", json_object_new_string(vkrefit_stage_name(result->stage)));
    log_json_set(object, "entry", log_json_text(result->entry));
    if (result->status == VKREFIT_OK) {
        log_json_set(object, "instructions",
                     pair_json("before", result->instructions_before, "after", result->instructions_after));
        log_json_set(object, "rules", counters_json(result->rules));
    }
    log_json_set(object, "time_us",
                 pair_json("validate", result->validate_us, "optimize", result->optimize_us));
    if (result->status == VKREFIT_OK)
        log_json_set(object, "targets", targets_json(setup, optimized, index));
    return object;
}

VkrefitPipeline *log_optimize(const LogSetup *setup, const LogPipeline *pipeline)
{
    LogPool pool = {0};
    VkrefitPipelineInfo info = pipeline->info;
    VkrefitStageInfo *stages = log_pool_copy(&pool, info.stages, info.stage_count * sizeof *stages);
    if (!stages)
        return NULL;
    info.stages = stages;
    /* An empty module keeps the skipped stage's place, and is refused at once. */
    for (size_t i = 0; i < info.stage_count; i++) {
        if (pipeline->stages[i].skipped) {
            stages[i].code = "";
            stages[i].code_size = 0;
            info.link = false;
        }
    }
    VkrefitPipeline *optimized = vkrefit_optimize(setup->compiler, &info);
    log_pool_release(&pool);
    return optimized;
}

json_object *log_results(const LogSetup *setup, const LogPipeline *pipeline, const VkrefitPipeline *optimized)
{
    VkrefitPipeline *own = optimized ? NULL : log_optimize(setup, pipeline);
    if (!optimized && !own)
        return NULL;
    json_object *results = json_object_new_array();
    for (size_t i = 0; i < pipeline->info.stage_count; i++) {
        const char *skipped = pipeline->stages[i].skipped;
        log_json_append(results, skipped ? status_json(VKREFIT_UNSUPPORTED, NULL, skipped)
                                         : stage_json(setup, own ? own : optimized, i));
    }
    if (own)
        vkrefit_pipeline_destroy(own);
    if (results && json_object_array_length(results) != pipeline->info.stage_count) {
        json_object_put(results);
        return NULL;
    }
    return results;
}
