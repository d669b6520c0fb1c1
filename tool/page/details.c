#include "page/details.h"

#include "base/arenas.h"
#include "base/jobs.h"
#include "base/progress.h"
#include "page/excerpt.h"
#include "report/difference.h"
#include "work/replay.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t index; /* in report->pipelines */
    double interest;
} Candidate;

typedef struct {
    size_t index;
    Replay before, after;
    const char *packed;
    bool has_source;
} Job;

typedef struct {
    Report *report;
    bool keep_source;
    Replayer replayer;
    ARRAY(Candidate) candidates;
    ARRAY(Job) jobs;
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
    array_foreach (RankedPipeline, ranked, &ranking)
        highest = fmax(highest, (double)ranked->cost);
    array_foreach (RankedPipeline, ranked, &ranking) {
        Candidate *candidate =
            &collector->candidates.items[ranked->shaders->pipeline - report->pipelines.items];
        candidate->interest = fmax(candidate->interest, (double)ranked->cost / highest);
        for (const ReportShader *shader = ranked->shaders; shader < ranked->shaders + ranked->shader_count;
             shader++) {
            if (!difference_affects(shader))
                continue;
            double before = (double)shader->before->assessment->cost + 1;
            double after = (double)shader->after->assessment->cost + 1;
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
    array_push(collector->report->arena, &collector->jobs, job);
}

static bool has_listing(const RecordPipeline *record)
{
    array_foreach (const RecordStage, stage, &record->stages) {
        array_foreach (const RecordProgram, program, &stage->result.programs) {
            if (program->listing)
                return true;
        }
    }
    return false;
}

/* From the record itself if `compile --listings` made it, else by compiling it again. */
static ExcerptSide find_listings(const Collector *collector, Arena *arena, const Replay *replay)
{
    const RecordPipeline *logged = replay->input.record;
    if (!logged)
        return (ExcerptSide){0};
    RecordPipeline *record = arena_new(arena, RecordPipeline);
    VkrefitError error;
    if (log_read_whole(arena, logged, record, &error) && has_listing(record))
        return (ExcerptSide){.record = record};
    VkrefitPipeline *optimized = replay_run(arena, &collector->replayer, replay, record, &error);
    if (!optimized)
        return (ExcerptSide){.problem = arena_text(arena, error.message)};
    vkrefit_pipeline_destroy(optimized);
    if (replay_agrees(logged, record))
        return (ExcerptSide){.record = record};
    return (ExcerptSide){.problem = "the compiler or a rule file has changed since the log was made; "
                                    "`vkrefit compile --listings` stores listings in the log"};
}

static void *work(void *context, size_t index, Arena *arena)
{
    const Collector *collector = context;
    Job *job = &collector->jobs.items[index];
    Arena scratch = TOOL_ARENA;
    Excerpt excerpt = {collector->report, find_listings(collector, &scratch, &job->before),
                       find_listings(collector, &scratch, &job->after),
                       .keep_source = collector->keep_source};
    job->packed = arena_text(arena, excerpt_pack(&scratch, &excerpt));
    job->has_source = excerpt.has_source;
    arena_free(&scratch);
    return job;
}

static bool finish(void *context, void *result)
{
    Collector *collector = context;
    const Job *job = result;
    collector->details.has_source |= job->has_source;
    collector->details.packed[job->index] = arena_text(collector->report->arena, job->packed);
    progress_step(&collector->progress);
    return true;
}

Details details_collect(Report *report, DetailsOptions options)
{
    Collector collector = {report, options.keep_source,
                           .details.packed =
                               arena_array(report->arena, const char *, report->pipelines.count)};
    for (size_t i = 0; i < report->pipelines.count; i++)
        array_push(report->arena, &collector.candidates, (Candidate){i, 0});
    array_foreach (ReportTarget, target, &report->targets) {
        array_push(report->arena, &collector.replayer.targets, target->name);
        rate_pipelines(&collector, target);
    }
    array_sort(&collector.candidates, compare_candidates);
    for (size_t i = 0; i < options.count && i < collector.candidates.count; i++)
        add_job(&collector, collector.candidates.items[i].index);

    collector.progress = progress_start("listings", collector.jobs.count);
    jobs_run(&(Jobs){collector.jobs.count, work, finish, &collector, options.threads});
    progress_hide(&collector.progress);
    replay_release(&collector.replayer);
    return collector.details;
}
