#include "report/selection.h"

#include "base/arenas.h"
#include "report/groups.h"
#include "report/names.h"
#include "report/pattern.h"

typedef struct {
    uint64_t key;
    ReportPipeline *pipeline;
} Listed;

typedef struct {
    Report *report;
    Arena arena;
    Patterns exclusions;
    bool *is_used;            /* for each of them */
    HashSet excluded_modules; /* of hashes */
    HashSet listed;           /* by the hashes of either side, and of both */
    Members stages;
} Selector;

/* ---- Exclusion ---- */

static void exclude_modules(Selector *selector, const Log *log)
{
    array_foreach (RecordPipeline *, pipeline, &log->pipelines) {
        array_foreach (RecordStage, stage, &(*pipeline)->stages) {
            if (stage->module)
                hash_set_number_slot(&selector->arena, &selector->excluded_modules, stage->module)->item =
                    &stage->module;
        }
    }
}

static bool is_excluded(Selector *selector, const RecordPipeline *pipeline)
{
    selector->exclusions.found.count = 0;
    patterns_find(&selector->exclusions, pipeline, NULL);
    array_foreach (uint32_t, tag, &selector->exclusions.found)
        selector->is_used[*tag] = true;
    bool has_only_excluded = pipeline->stages.count;
    array_foreach (const RecordStage, stage, &pipeline->stages)
        has_only_excluded &= hash_set_find_number(&selector->excluded_modules, stage->module) != NULL;
    return has_only_excluded || selector->exclusions.found.count;
}

/* ---- Stages ---- */

typedef enum { BY_MODULE, BY_NAME, BY_KIND } StageKey;

/* Only a ray-tracing pipeline has several stages of a kind. Those that neither module nor name tells apart
 * meet in their order, if there are equally many. */
static void pair_stages_by(Selector *selector, ReportStage *sides[2], const size_t counts[2], StageKey kind)
{
    selector->stages.count = 0;
    for (Side side = BEFORE; side <= AFTER; side++) {
        for (ReportStage *pair = sides[side]; pair < sides[side] + counts[side]; pair++) {
            const RecordStage *stage = side == AFTER ? pair->after : pair->before;
            uint64_t key = kind == BY_MODULE ? key_text(stage->module, stage->info.entry)
                                             : key_text(0, kind == BY_NAME ? stage->name : NULL);
            if (!pair->before || !pair->after)
                groups_add(&selector->arena, &selector->stages,
                           (Member){key_number(key, stage->info.stage), side, .item = pair});
        }
    }
    for (Group group = {0}; groups_next(&selector->stages, &group);) {
        size_t before_count = group.sides[BEFORE].count, after_count = group.sides[AFTER].count;
        if (kind != BY_MODULE && before_count != after_count)
            continue;
        for (size_t i = 0; i < MIN(before_count, after_count); i++) {
            ReportStage *before = group_item(&group, BEFORE, i), *after = group_item(&group, AFTER, i);
            before->after = after->after;
            after->before = before->before;
        }
    }
}

/* 1 << stage for the stage itself, and for those that a target merges it into. */
static uint32_t find_hosts(const RecordPipeline *pipeline, VkrefitStage kind)
{
    uint32_t hosts = 1u << kind;
    for (size_t i = 0; pipeline && i < pipeline->stages.count; i++) {
        const RecordStage *stage = &pipeline->stages.items[i];
        array_foreach (const RecordProgram, program, &stage->result.programs)
            hosts |= stage->info.stage == kind && program->merged_into ? 1u << program->merged_into : 0;
    }
    return hosts;
}

static void add_stages(Selector *selector, ReportPipeline *pipeline)
{
    const size_t counts[2] = {pipeline->before ? pipeline->before->stages.count : 0,
                              pipeline->after ? pipeline->after->stages.count : 0};
    size_t count = counts[BEFORE] + counts[AFTER];
    ReportStage *stages = arena_array(selector->report->arena, ReportStage, count);
    ReportStage *sides[2] = {stages + counts[AFTER], stages};
    for (size_t i = 0; i < counts[BEFORE]; i++)
        sides[BEFORE][i].before = &pipeline->before->stages.items[i];
    for (size_t i = 0; i < counts[AFTER]; i++)
        sides[AFTER][i].after = &pipeline->after->stages.items[i];
    for (StageKey kind = BY_MODULE; counts[BEFORE] && counts[AFTER] && kind <= BY_KIND; kind++)
        pair_stages_by(selector, sides, counts, kind);

    VkrefitStage only = selector->report->options.stage;
    uint32_t kept =
        only ? find_hosts(pipeline->before, only) | find_hosts(pipeline->after, only) : UINT32_MAX;
    pipeline->stages.items = stages;
    pipeline->stages.capacity = count;
    for (const ReportStage *pair = stages; pair < stages + count; pair++) {
        bool is_repeat = pair >= sides[BEFORE] && pair->after;
        if (!is_repeat && kept >> (pair->after ? pair->after : pair->before)->info.stage & 1)
            stages[pipeline->stages.count++] = *pair;
    }
}

/* ---- Pipelines ---- */

static uint64_t pair_key(const RecordPipeline *before, const RecordPipeline *after)
{
    return key_number(before ? key_number(0, before->hash) : 0, after ? key_number(0, after->hash) : 0);
}

static void note_listed(Selector *selector, uint64_t key, ReportPipeline *pipeline)
{
    HashSlot *slot = hash_set_number_slot(&selector->arena, &selector->listed, key);
    if (!slot->item)
        slot->item = arena_copy(&selector->arena, &(Listed){key, pipeline}, 1, sizeof(Listed));
}

static void add_pipeline(Selector *selector, const Match *match)
{
    Report *report = selector->report;
    ReportPipeline pipeline = {match->before, match->after, match->after ? match->after : match->before,
                               .matched_by = match->kind};
    const char *part = report->options.match;
    if (part && !report_matches(match->before, part) && !report_matches(match->after, part))
        return;
    if (is_excluded(selector, pipeline.latest)) {
        report->counts.excluded++;
        return;
    }
    pipeline.title = report_title(report->arena, pipeline.latest);

    /* Files with equal modules are one pipeline, though each has its own budgets and waivers. */
    const Listed *listed = hash_set_find_number(&selector->listed, pair_key(match->before, match->after));
    if (listed) {
        pipeline.copy = listed->pipeline->copy;
        if (match->after || !listed->pipeline->after)
            listed->pipeline->copy = arena_copy(report->arena, &pipeline, 1, sizeof pipeline);
        return;
    }
    add_stages(selector, &pipeline);
    if (!pipeline.stages.count && report->options.stage)
        return;
    array_push(report->arena, &report->pipelines, pipeline);
    ReportPipeline *added = &report->pipelines.items[report->pipelines.count - 1];
    note_listed(selector, pair_key(match->before, match->after), added);
    note_listed(selector, pair_key(match->before, NULL), added);
    note_listed(selector, pair_key(NULL, match->after), added);
    report->counts.matched_by[match->kind]++;
    report->counts.shared += match->before && match->after;
    report->counts.added += !match->before;
    report->counts.removed += !match->after;
}

void selection_fill(Report *report)
{
    Strings excluded = report->options.excluded;
    Selector selector = {report, .arena = TOOL_ARENA};
    selector.exclusions.arena = &selector.arena;
    selector.is_used = arena_array(&selector.arena, bool, excluded.count);
    for (uint32_t i = 0; i < excluded.count; i++)
        patterns_add(&selector.exclusions, excluded.items[i], PATTERN_ANYWHERE, i);
    array_foreach (const Log *, log, &report->options.excluded_logs)
        exclude_modules(&selector, *log);

    Matches matches = match_logs(&selector.arena, report->before, report->after);
    /* So that the pipelines never move. */
    array_reserve(report->arena, &report->pipelines, matches.count);
    array_foreach (Match, match, &matches)
        add_pipeline(&selector, match);
    for (size_t i = 0; i < excluded.count && !report->options.match; i++) {
        if (!selector.is_used[i])
            array_push(report->arena, &report->idle_exclusions, excluded.items[i]);
    }
    arena_free(&selector.arena);
}
