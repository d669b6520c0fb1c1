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
    json_object *causes; /* its keys have been printed */
} Run;

void batch_complain(BatchJob *job, const char *message)
{
    const char *text = pool_string(&job->pool, message);
    list_add(&job->pool, &job->messages, (BatchMessage){text, text});
    job->bad = true;
}

static void note(BatchJob *job, json_object *record, json_object *stage, const char *what, const char *reason)
{
    const Input *input = job->input;
    const char *module = json_text(stage, "module");
    BatchMessage message;
    message.text = message.cause = pool_format(&job->pool, "%s: %s: %s", input->path, what, reason);
    if (input->archive || input->in_folder) {
        message.text = pool_format(&job->pool, "%s: pipeline %s, %s stage%s%s: %s: %s", input->path,
                                   json_text(record, "pipeline"), json_text(stage, "stage"),
                                   module ? ", module " : "", module ? module : "", what, reason);
        message.cause = module ? pool_format(&job->pool, "%s %s", module, message.cause) : message.text;
    }
    list_add(&job->pool, &job->messages, message);
}

/* `result` is a stage of the record, or one of its targets. */
static bool is_noteworthy(const Batch *batch, json_object *result)
{
    return json_text(result, "reason") &&
           (!batch->quiet || strcmp(json_text(result, "status"), "failed") == 0);
}

static void note_problems(const Batch *batch, BatchJob *job, json_object *record, json_object *stage)
{
    if (is_noteworthy(batch, stage)) {
        note(job, record, stage, json_text(stage, "status"), json_text(stage, "reason"));
        /* A capture may lack a module, and a cut-off archive too, with nothing wrong. */
        job->bad |= json_text(stage, "module") != NULL;
    }
    const char *message = json_text(stage, "validator_message");
    if (message && !batch->quiet)
        note(job, record, stage, batch->tolerated ? batch->tolerated : BATCH_TOLERATED, message);

    for (size_t i = 0; i < batch->setup->targets.count; i++) {
        const char *name = batch->setup->targets.names[i];
        json_object *target = json_object_object_get(json_object_object_get(stage, "targets"), name);
        /* That a target cannot compile a stage is a result, not a problem. */
        if (!is_noteworthy(batch, target) || strcmp(json_text(target, "status"), "unsupported") == 0)
            continue;
        note(job, record, stage, pool_format(&job->pool, "%s: %s", name, json_text(target, "status")),
             json_text(target, "reason"));
        job->bad = true;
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

    json_object *stages = json_object_object_get(record, "stages");
    for (size_t i = 0; i < json_length(stages); i++)
        note_problems(batch, job, record, json_item(stages, i));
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
    list_foreach (BatchMessage, message, &job->messages) {
        if (!json_object_object_get_ex(run->causes, message->cause, NULL))
            command_error("%s", message->text);
        json_object_object_add(run->causes, message->cause, NULL);
    }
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
    Run run = {batch, .progress = progress_start(batch->label, batch->inputs->list.count),
               .causes = pool_require(json_object_new_object())};
    run.progress.enabled &= !(batch->log && isatty(fileno(batch->log)));
    jobs_run(&(Jobs){next_job, work, finish, &run, batch->inputs->threads});
    progress_hide(&run.progress);
    json_object_put(run.causes);
    batch->has_bad |= batch->inputs->has_bad;
    errno = run.write_error;
}
