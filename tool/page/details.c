#include "page/details.h"

#include "base/arenas.h"
#include "base/jobs.h"
#include "base/progress.h"
#include "page/excerpt.h"
#include "report/outcome.h"
#include "work/replay.h"

#include <stdlib.h>

typedef struct {
    size_t index; /* in report->pipelines */
    size_t place; /* its best in any target's lists */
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
    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->index, b->index);
}

/* The first of each verdict come before the second of any, and what is the same comes last. */
static void place_pipelines(Collector *collector, const ReportTarget *target)
{
    const Report *report = collector->report;
    Arena arena = TOOL_ARENA;
    Outcomes outcomes = outcomes_of(&arena, report, target);
    size_t next_places[VERDICT_COUNT] = {[VERDICT_SAME] = outcomes.count};
    array_foreach (Outcome, outcome, &outcomes) {
        Candidate *candidate =
            &collector->candidates.items[outcome->shader->pipeline - report->pipelines.items];
        size_t place = next_places[outcome->verdict]++;
        candidate->place = MIN(candidate->place, place);
    }
    arena_free(&arena);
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
    Excerpt excerpt = {collector->report, &collector->report->pipelines.items[job->index],
                       find_listings(collector, &scratch, &job->before),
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
        array_push(report->arena, &collector.candidates, (Candidate){i, SIZE_MAX});
    array_foreach (ReportTarget, target, &report->targets) {
        array_push(report->arena, &collector.replayer.targets, target->name);
        place_pipelines(&collector, target);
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
