#include "cli/batch.h"

#include "cli/progress.h"
#include "log/read/jobs.h"
#include "log/read/json.h"
#include "log/report/escape.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Batch *batch;
    size_t next;
    Progress progress;
    _Atomic int write_error;
} Run;

void batch_complain(BatchJob *job, const char *message)
{
    list_add(&job->pool, &job->messages, pool_string(&job->pool, message));
    job->bad = true;
}

/* `result` is a stage of the record, or one of its targets. */
static void note_status(const Batch *batch, BatchJob *job, const char *place, json_object *result,
                        bool is_bad)
{
    const char *status = json_text(result, "status"), *reason = json_text(result, "reason");
    if (!reason || (batch->quiet && strcmp(status, "failed") != 0))
        return;
    list_add(&job->pool, &job->messages, pool_format(&job->pool, "%s: %s: %s", place, status, reason));
    job->bad |= is_bad;
}

static void note_problems(const Batch *batch, BatchJob *job, json_object *record)
{
    const Input *input = job->input;
    json_object *stages = json_object_object_get(record, "stages");
    for (size_t i = 0; i < json_length(stages); i++) {
        json_object *stage = json_item(stages, i);
        const char *place = input->path;
        if (input->archive || input->in_folder)
            place = pool_format(&job->pool, "%s: pipeline %s, %s stage", input->path,
                                json_text(record, "pipeline"), json_text(stage, "stage"));
        /* A capture may lack a module, and a cut-off archive too, with nothing wrong. */
        note_status(batch, job, place, stage, json_text(stage, "module") != NULL);
        const char *message = json_text(stage, "validator_message");
        if (message && !batch->quiet)
            list_add(&job->pool, &job->messages,
                     pool_format(&job->pool, "%s: %s: %s", place,
                                 batch->tolerated ? batch->tolerated : BATCH_TOLERATED, message));

        /* That a target cannot compile a stage is a result, not a problem. */
        json_object *targets = json_object_object_get(stage, "targets");
        for (size_t j = 0; targets && j < batch->setup->targets.count; j++) {
            const char *name = batch->setup->targets.names[j];
            json_object *target = json_object_object_get(targets, name);
            if (target && strcmp(json_text(target, "status"), "unsupported") != 0)
                note_status(batch, job, pool_format(&job->pool, "%s: %s", place, name), target, true);
        }
    }
}

static void restore_capture(LogPool *pool, const LoggedPipeline *logged, LogPipeline *pipeline)
{
    LogStage *stages =
        pool_require(log_pool_copy(pool, pipeline->stages, pipeline->info.stage_count * sizeof *stages));
    for (size_t i = 0; i < pipeline->info.stage_count && i < logged->stages.count; i++) {
        stages[i].substituted = logged->stages.items[i].substituted;
        stages[i].not_substituted = logged->stages.items[i].not_substituted;
    }
    pipeline->stages = stages;
    pipeline->source = NULL;
}

static void compile(const Batch *batch, BatchJob *job, LogPipeline *pipeline)
{
    if (batch->as_captured)
        restore_capture(&job->pool, job->input->record, pipeline);
    pipeline->info.validate_output = batch->validate_output;
    pipeline->info.print_ir = batch->print_ir;
    VkrefitPipeline *optimized = log_optimize(batch->setup, pipeline);
    json_object *results = optimized ? log_results(batch->setup, pipeline, optimized) : NULL;
    json_object *record = results ? log_record(pipeline, results) : NULL;
    if (!record) {
        if (optimized)
            vkrefit_pipeline_destroy(optimized);
        batch_complain(job, pool_format(&job->pool, "%s: failed: out of memory", job->input->path));
        return;
    }
    if (batch->settings)
        log_json_set(record, "settings", json_tokener_parse(batch->settings));

    note_problems(batch, job, record);
    if (batch->use)
        batch->use(batch, job, pipeline, optimized);
    size_t length;
    if (batch->log) {
        LogPool pool = {0};
        job->line =
            pool_string(&job->pool, escape_json(&pool, pool_require((void *)log_line(record, &length))));
        log_pool_release(&pool);
    }
    json_object_put(record);
    vkrefit_pipeline_destroy(optimized);
}

static void *next_job(void *context)
{
    Run *run = context;
    const Inputs *inputs = run->batch->inputs;
    if (run->next == inputs->list.count || run->write_error)
        return NULL;
    BatchJob *job = pool_require(calloc(1, sizeof *job));
    job->input = &inputs->list.items[run->next++];
    return job;
}

static void work(void *context, void *argument)
{
    const Batch *batch = ((Run *)context)->batch;
    BatchJob *job = argument;
    LogPool pool = {0};
    LogPipeline pipeline;
    VkrefitError error;
    bool loaded = inputs_load(&pool, batch->inputs, job->input, &pipeline, &error);
    if (!loaded && !batch->quiet)
        batch_complain(job, error.message);
    /* A library may hold nothing but state. */
    if (loaded && pipeline.info.stage_count)
        compile(batch, job, &pipeline);
    log_pool_release(&pool);
}

static void finish(void *context, void *argument)
{
    Run *run = context;
    Batch *batch = run->batch;
    BatchJob *job = argument;
    if (job->messages.count || job->text)
        progress_hide(&run->progress);
    for (size_t i = 0; i < job->messages.count; i++)
        command_error("%s", job->messages.items[i]);
    if (job->text)
        escape_print_lines(stdout, job->text);
    if (job->line) {
        /* Flushed, so that a run that is killed leaves whole lines. */
        if (fprintf(batch->log, "%s\n", job->line) < 0 || fflush(batch->log) != 0)
            run->write_error = errno;
        batch->record_count++;
    }
    batch->has_bad |= job->bad;
    progress_step(&run->progress);
    log_pool_release(&job->pool);
    free(job);
}

void batch_run(Batch *batch)
{
    Run run = {batch, .progress = progress_start(batch->label, batch->inputs->list.count)};
    run.progress.enabled &= !(batch->log && isatty(fileno(batch->log)));
    jobs_run(&(Jobs){next_job, work, finish, &run, batch->inputs->threads});
    progress_hide(&run.progress);
    batch->has_bad |= batch->inputs->has_bad;
    errno = run.write_error;
}
