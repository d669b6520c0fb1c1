/* A pass's counts are how far the counters have moved since their last snapshot. Counters are never cleared,
 * so queues that run one pipeline at once lose nothing: each increment is in exactly one difference. */
#include "../recorder.h"
#include "submission.h"

#include <stdlib.h>

typedef struct {
    Counters *counters;
    const VkrefitCounterMemory *memory;
    uint32_t sequence;
    const Reading *reading; /* NULL if the difference is of work that is not counted */
    Submission *submission;
    uint32_t pass, first_work; /* in its record */
} Snapshot;

typedef struct {
    Arena arena;
    ARRAY(Snapshot) snapshots;
} Tally;

/* ---- The record, without its counts ---- */

static const char *whole_label(Arena *arena, const Submitted *submitted, const Label *label)
{
    LabelStack outer = submitted->labels;
    for (uint32_t i = 0; i < label->closed; i++)
        labels_pop(&outer);
    return labels_join(arena, submitted->queue_label, labels_join(arena, outer.path, label->path));
}

static RecordWork describe_use(Arena *arena, const Submitted *submitted, const Use *use)
{
    ARRAY(const char *) labels = {0};
    array_foreach (const Label *const, label, &use->labels) {
        const char *path = whole_label(arena, submitted, *label);
        if (path)
            array_push(arena, &labels, path);
    }
    return (RecordWork){use->object->hash,
                        {labels.items, labels.count},
                        use->draws * submitted->repeats,
                        .dispatches = use->dispatches * submitted->repeats};
}

static void add_snapshot(Tally *tally, Submission *submission, size_t offset, Snapshot snapshot)
{
    snapshot.memory = (const VkrefitCounterMemory *)(submission->results->bytes + offset);
    snapshot.sequence = tally->snapshots.count;
    snapshot.submission = submission;
    array_push(&tally->arena, &tally->snapshots, snapshot);
}

static void describe_submission(Tally *tally, Submission *submission)
{
    Arena *arena = &tally->arena;
    RecordSubmission *record = &submission->record;
    array_foreach (const Baseline, baseline, &submission->baselines)
        add_snapshot(tally, submission, baseline->offset, (Snapshot){.counters = baseline->counters});
    bool is_suspended = false;
    array_foreach (Submitted *const, submitted, &submission->recordings) {
        size_t offset = (*submitted)->offset;
        array_foreach (Pass *const, item, &(*submitted)->recording->passes) {
            const Pass *pass = *item;
            RecordPass next = {whole_label(arena, *submitted, pass->label), pass->extent.width,
                               .height = pass->extent.height};
            if (!(is_suspended && pass->resumes) && !array_push(arena, &record->passes, next))
                return;
            is_suspended = !pass->snapshot;
            RecordPass *whole = &record->passes.items[record->passes.count - 1];
            array_foreach (Reading *const, reading, &pass->readings)
                add_snapshot(tally, submission, offset + (*reading)->offset,
                             (Snapshot){(*reading)->counters, .reading = *reading,
                                        .pass = record->passes.count - 1, .first_work = whole->work.count});
            array_foreach (Use *const, use, &pass->uses)
                array_push(arena, &whole->work, describe_use(arena, *submitted, *use));
            offset += pass->size;
        }
    }
}

/* ---- Counts ---- */

/* The order in which the GPU took them, which on several queues is not that of their submission. */
static int compare_snapshots(const void *first, const void *second)
{
    const Snapshot *a = first, *b = second;
    int order = ORDER(a->memory->counters[a->counters->layout.invocations],
                      b->memory->counters[b->counters->layout.invocations]);
    return order ? order : ORDER(a->sequence, b->sequence);
}

/* The values of the stage's layout; NULL when out of memory. */
static const uint64_t *take_difference(Arena *arena, const Snapshot *snapshot)
{
    Counters *counters = snapshot->counters;
    const VkrefitCounterLayout *layout = &counters->layout;
    uint64_t *values = arena_array(arena, uint64_t, layout->counter_count + layout->derived_count);
    for (uint32_t i = 0; values && i < layout->counter_count; i++) {
        uint64_t now = MAX(snapshot->memory->counters[i], counters->seen[i]);
        values[i] = now - counters->seen[i];
        counters->seen[i] = now;
    }
    for (uint32_t i = 0; values && i < layout->derived_count; i++) {
        const VkrefitDerivedValue *derived = &counters->derived[i];
        uint64_t left = values[derived->left], right = values[derived->right];
        values[layout->counter_count + i] = derived->is_subtracted ? left - MIN(left, right) : left + right;
    }
    return values;
}

/* The stretch from `start` to `end` of `whole`. Shares that tile the whole add up exactly. */
typedef struct {
    uint64_t start, end, whole;
} Share;

static uint64_t scale(uint64_t count, uint64_t part, uint64_t whole)
{
    return part == whole ? count : (uint64_t)((long double)count * part / whole);
}

static uint64_t share_of(const uint64_t *values, uint32_t value, Share share)
{
    uint64_t count = value == VKREFIT_NO_VALUE ? 0 : values[value];
    return scale(count, share.end, share.whole) - scale(count, share.start, share.whole);
}

static VkrefitCounts counts_of(Arena *arena, const Snapshot *snapshot, const uint64_t *values, Share share)
{
    const VkrefitCounterLayout *layout = &snapshot->counters->layout;
    VkrefitBlockCount *blocks = arena_array(arena, VkrefitBlockCount, layout->block_count);
    VkrefitCounts counts = {
        .invocations = share_of(values, layout->invocations, share),
        .waves = share_of(values, layout->waves, share),
        .helpers = share_of(values, layout->helpers, share),
        .subgroup_size = snapshot->memory->subgroup_size,
        .blocks = blocks,
    };
    for (uint32_t i = 0; blocks && i < layout->block_count; i++) {
        const VkrefitBlockValues *block = &snapshot->counters->blocks[i];
        VkrefitBlockCount count = {block->id, share_of(values, block->invocations, share),
                                   share_of(values, block->waves, share)};
        if (count.invocations || count.waves)
            blocks[counts.block_count++] = count;
    }
    return counts;
}

/* Nothing can be copied inside a render pass, so pipelines that share a library there share its counts out:
 * by their vertices, or by their draws if some are indirect. */
static void give_counts(Arena *arena, const Snapshot *snapshot, const uint64_t *values)
{
    const Reading *reading = snapshot->reading;
    uint64_t vertices = 0, draws = 0;
    bool by_draws = false;
    array_foreach (const Use *const, user, &reading->users) {
        vertices += (*user)->vertices;
        draws += (*user)->draws;
        by_draws |= (*user)->has_unknown_vertices;
    }
    Share share = {.whole = by_draws ? draws : vertices};
    bool is_even = share.whole == 0;
    if (is_even)
        share.whole = reading->users.count;

    RecordPass *pass = &snapshot->submission->record.passes.items[snapshot->pass];
    array_foreach (const Use *const, item, &reading->users) {
        const Use *user = *item;
        share.start = share.end;
        share.end += is_even ? 1 : by_draws ? user->draws : user->vertices;
        RecordStageCounts stage = {
            .stage = snapshot->counters->stage,
            .counts = counts_of(arena, snapshot, values, share),
            .upper_bound = snapshot->counters->stage == VKREFIT_STAGE_FRAGMENT ? user->upper_bound : NULL,
            .is_estimate = reading->users.count > 1,
        };
        array_push(arena, &pass->work.items[snapshot->first_work + user->index].stages, stage);
    }
}

static int compare_stages(const void *first, const void *second)
{
    return ORDER(((const RecordStageCounts *)first)->stage, ((const RecordStageCounts *)second)->stage);
}

static void log_submission(Session *session, RecordSubmission *record)
{
    array_foreach (RecordPass, pass, &record->passes) {
        array_foreach (RecordWork, work, &pass->work)
            array_sort(&work->stages, compare_stages);
    }
    recorder_add_submission(session, record);
}

void tally_and_log(Profiler *profiler, Submission *first)
{
    Tally tally = {0};
    for (Submission *submission = first; submission; submission = submission->next) {
        if (!submission->is_refused)
            describe_submission(&tally, submission);
    }
    array_sort(&tally.snapshots, compare_snapshots);
    array_foreach (const Snapshot, snapshot, &tally.snapshots) {
        const uint64_t *values = take_difference(&tally.arena, snapshot);
        if (snapshot->reading && !tally.arena.exhausted)
            give_counts(&tally.arena, snapshot, values);
    }
    if (tally.arena.exhausted)
        profiler_fail(profiler, "out of memory");
    for (Submission *submission = first; submission && !tally.arena.exhausted;
         submission = submission->next) {
        if (!submission->is_refused)
            log_submission(profiler->device->session, &submission->record);
    }
    arena_free(&tally.arena);
}
