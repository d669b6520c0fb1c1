#include "cli/details.h"

#include "cli/progress.h"
#include "cli/replay.h"
#include "log/read/jobs.h"
#include "log/read/json.h"
#include "log/report/difference.h"
#include "log/report/excerpt.h"

#include <math.h>

typedef struct {
    size_t index; /* in report->pipelines */
    double interest;
} Candidate;

typedef struct {
    size_t index;
    Replay before, after;
    LogPool pool;
    const char *packed;
    bool has_source;
} Job;

typedef struct {
    Report *report;
    bool keep_source;
    Replayer replayer;
    LIST(Candidate) candidates;
    LIST(Job) jobs;
    size_t next;
    Details details;
    Progress progress;
} Collector;

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    return a->interest != b->interest ? ORDER(b->interest, a->interest) : ORDER(a->index, b->index);
}

/* Below 1 for a share of the target's highest cost, above 1 for a change. */
static void rate_pipelines(Collector *collector, const ReportTarget *target)
{
    Report *report = collector->report;
    Ranking ranking = report_rank(report, target);
    double highest = 1;
    list_foreach (RankedPipeline, ranked, &ranking)
        highest = fmax(highest, (double)ranked->cost);
    list_foreach (RankedPipeline, ranked, &ranking) {
        Candidate *candidate =
            &collector->candidates.items[ranked->shaders->pipeline - report->pipelines.items];
        candidate->interest = fmax(candidate->interest, (double)ranked->cost / highest);
        for (const ReportShader *shader = ranked->shaders; shader < ranked->shaders + ranked->shader_count;
             shader++) {
            if (!difference_affects(shader))
                continue;
            double before = (double)family_assess(report->names, shader->before).cost + 1;
            double after = (double)family_assess(report->names, shader->after).cost + 1;
            candidate->interest = fmax(candidate->interest, 2 + fabs(after / before - 1));
        }
    }
}

static void add_job(Collector *collector, size_t index)
{
    const ReportPipeline *pipeline = &collector->report->pipelines.items[index];
    Job job = {.index = index};
    if (pipeline->before)
        job.before = replay_prepare(&collector->replayer, pipeline->before);
    if (pipeline->after)
        job.after = replay_prepare(&collector->replayer, pipeline->after);
    list_add(&collector->report->pool, &collector->jobs, job);
}

static void *next_job(void *context)
{
    Collector *collector = context;
    return collector->next < collector->jobs.count ? &collector->jobs.items[collector->next++] : NULL;
}

/* The record's own stages, if `compile --listings` made it. */
static json_object *stored_stages(const LoggedPipeline *logged)
{
    VkrefitError error;
    json_object *record = log_read_record(logged, &error);
    json_object *stages = json_object_object_get(record, "stages"), *found = NULL;
    for (size_t i = 0; i < logged->stages.count && !found; i++) {
        json_object *targets = json_object_object_get(json_item(stages, i), "targets");
        list_foreach (LoggedProgram, program, &logged->stages.items[i].programs) {
            if (!found && json_text(json_object_object_get(targets, program->target), "listing"))
                found = json_object_get(stages);
        }
    }
    json_object_put(record);
    return found;
}

/* The stages with their listings, or a text that says why there are none. */
static json_object *describe(const Collector *collector, LogPool *pool, const Replay *replay)
{
    const LoggedPipeline *logged = replay->input.record;
    json_object *stages = logged ? stored_stages(logged) : NULL;
    if (stages || !logged)
        return stages;
    ReplayResult result;
    VkrefitError error;
    if (!replay_run(pool, &collector->replayer, replay, &result, &error))
        return log_json_text(error.message);
    vkrefit_pipeline_destroy(result.optimized);
    if (replay_agrees(collector->report->names, logged, result.stages))
        return result.stages;
    json_object_put(result.stages);
    return log_json_text("the compiler or a rule file has changed since the log was made; `vkrefit compile "
                         "--listings` stores listings in the log");
}

static void work(void *context, void *argument)
{
    const Collector *collector = context;
    Job *job = argument;
    LogPool pool = {0};
    json_object *before = describe(collector, &pool, &job->before),
                *after = describe(collector, &pool, &job->after);
    Excerpt excerpt = {collector->report, &collector->report->pipelines.items[job->index],
                       .keep_source = collector->keep_source};
    json_object *details = excerpt_details(&excerpt, before, after);
    json_object_put(before);
    json_object_put(after);
    job->has_source = excerpt.has_source;
    job->packed = pool_string(&job->pool, html_pack(&pool, details));
    json_object_put(details);
    log_pool_release(&pool);
}

static void finish(void *context, void *argument)
{
    Collector *collector = context;
    Job *job = argument;
    collector->details.has_source |= job->has_source;
    collector->details.packed[job->index] = pool_string(&collector->report->pool, job->packed);
    progress_step(&collector->progress);
    log_pool_release(&job->pool);
}

Details details_collect(Report *report, DetailsOptions options)
{
    Collector collector = {report, options.keep_source,
                           .details.packed =
                               pool_array(&report->pool, const char *, report->pipelines.count)};
    for (size_t i = 0; i < report->pipelines.count; i++)
        list_add(&report->pool, &collector.candidates, (Candidate){i, 0});
    list_foreach (ReportTarget, target, &report->targets) {
        list_add(&report->pool, &collector.replayer.targets, target->name);
        rate_pipelines(&collector, target);
    }
    list_sort(&collector.candidates, compare_candidates);
    for (size_t i = 0; i < options.count && i < collector.candidates.count; i++)
        add_job(&collector, collector.candidates.items[i].index);

    collector.progress = progress_start("listings", collector.jobs.count);
    jobs_run(&(Jobs){next_job, work, finish, &collector, options.threads});
    progress_hide(&collector.progress);
    replay_release(&collector.replayer);
    return collector.details;
}
