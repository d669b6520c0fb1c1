#include "report/report.h"

#include "base/escape.h"
#include "record/files.h"
#include "report/match.h"
#include "report/names.h"

#include <stdlib.h>
#include <string.h>

const char *report_shader_name(Arena *arena, const ReportShader *shader)
{
    const ReportPipeline *pipeline = shader->pipeline;
    return escape_line(arena, arena_format(arena, "%s (%s) %s", pipeline->title, pipeline->latest->id,
                                           report_stage_name(shader->stage)));
}

size_t report_list_length(const Report *report, size_t count)
{
    return report->options.top ? MIN(count, report->options.top) : count;
}

void report_print_rest(FILE *stream, size_t count)
{
    if (count)
        fprintf(stream, "  and %zu more\n", count);
}

static void add_stage(Report *report, ReportPipeline *pipeline, ReportStage stage)
{
    VkrefitStage kind = (stage.after ? stage.after : stage.before)->info.stage;
    if (!report->options.stage || kind == report->options.stage)
        array_push(report->arena, &pipeline->stages, stage);
}

/* The nth stage of a kind meets the nth of that kind. */
static void pair_stages(Report *report, ReportPipeline *pipeline)
{
    size_t count = pipeline->before ? pipeline->before->stages.count : 0;
    const RecordStage *before = count ? pipeline->before->stages.items : NULL;
    bool *taken = arena_array(report->arena, bool, count);
    size_t next[VKREFIT_STAGE_COUNT] = {0};
    for (size_t i = 0; pipeline->after && i < pipeline->after->stages.count; i++) {
        ReportStage stage = {.after = &pipeline->after->stages.items[i]};
        size_t *at = &next[stage.after->info.stage];
        while (*at < count && before[*at].info.stage != stage.after->info.stage)
            ++*at;
        if (*at < count) {
            taken[*at] = true;
            stage.before = &before[(*at)++];
        }
        add_stage(report, pipeline, stage);
    }
    for (size_t i = 0; i < count; i++) {
        if (!taken[i])
            add_stage(report, pipeline, (ReportStage){.before = &before[i]});
    }
}

static void add_pipeline(Report *report, const RecordPipeline *before, const RecordPipeline *after)
{
    const char *part = report->options.match;
    if (part && !report_matches(before, part) && !report_matches(after, part))
        return;
    ReportPipeline pipeline = {before, after, .latest = after ? after : before};
    pipeline.title = report_title(report->arena, pipeline.latest);
    pair_stages(report, &pipeline);
    if (pipeline.stages.count || !report->options.stage)
        array_push(report->arena, &report->pipelines, pipeline);
}

/* ---- Targets ---- */

void report_note_targets(Arena *arena, const RecordPipeline *pipeline, Strings *names)
{
    enum { MOST_TARGETS = 64 };
    array_foreach (const RecordStage, stage, &pipeline->stages) {
        array_foreach (const RecordProgram, program, &stage->result.programs) {
            if (names->count < MOST_TARGETS)
                strings_add_once(arena, names, program->target);
        }
    }
}

static void note_targets(Arena *arena, const Log *log, Strings *names)
{
    for (size_t i = 0; log && i < log->pipelines.count; i++)
        report_note_targets(arena, log->pipelines.items[i], names);
}

static size_t known_place(const char *target)
{
    size_t place = 0;
    while (vkrefit_target_name(place) && strcmp(vkrefit_target_name(place), target) != 0)
        place++;
    return place;
}

static int compare_targets(const void *first, const void *second)
{
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    return known_place(a) != known_place(b) ? ORDER(known_place(a), known_place(b)) : strcmp(b, a);
}

static const RecordProgram *compiled_program(const RecordStage *stage, const char *target)
{
    const RecordProgram *program = stage ? record_program(stage, target) : NULL;
    return program && program->assessment ? program : NULL;
}

static void add_target(Report *report, const char *name)
{
    ReportTarget target = {.name = name};
    const char *limit = report->options.limited_by;
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        array_foreach (ReportStage, stage, &pipeline->stages) {
            ReportShader shader = {compiled_program(stage->before, name),
                                   compiled_program(stage->after, name), pipeline,
                                   stage->after ? stage->after : stage->before};
            const RecordProgram *program = report_latest(&shader);
            if (!program || (limit && strcmp(limit, record_limit_name(program->assessment->limit)) != 0))
                continue;
            if (!target.family)
                target.family = vkrefit_target_family(record_known_target(program));
            array_push(report->arena, &target.shaders, shader);
        }
    }
    if (target.shaders.count)
        array_push(report->arena, &report->targets, target);
}

static const VkrefitStatistic *find_listed_statistic(const VkrefitFamily *family, const char *name)
{
    for (size_t i = 0; i < family->statistic_count; i++) {
        const VkrefitStatistic *statistic = &family->statistics[i];
        if (strcasecmp(name, statistic->name) == 0 || strcasecmp(name, statistic->fossil_db) == 0 ||
            strcasecmp(name, statistic->shader_db) == 0)
            return statistic;
    }
    return NULL;
}

bool report_find_statistic(const ReportTarget *target, const char *name, VkrefitStatistic *statistic)
{
    const VkrefitStatistic *listed = find_listed_statistic(target->family, name);
    array_foreach (ReportShader, shader, &target->shaders) {
        array_foreach (const VkrefitCounter, counter, &report_latest(shader)->statistics) {
            if ((listed ? strcmp(counter->name, listed->name) : strcasecmp(counter->name, name)) != 0)
                continue;
            *statistic =
                listed ? *listed : (VkrefitStatistic){counter->name, counter->name, counter->name, false};
            return true;
        }
    }
    return false;
}

static bool check_sort(const Report *report, VkrefitError *error)
{
    const char *sort = report->options.sort;
    if (!sort || strcasecmp(sort, "cost") == 0 || strcasecmp(sort, "name") == 0 || !report->targets.count)
        return true;
    VkrefitStatistic statistic;
    array_foreach (ReportTarget, target, &report->targets) {
        if (report_find_statistic(target, sort, &statistic))
            return true;
    }
    return error_set(error, "cannot sort by '%s': choose cost, name or a statistic that the log has", sort);
}

static bool check_limit(const char *name, VkrefitError *error)
{
    for (VkrefitLimit limit = 0; limit < VKREFIT_LIMIT_COUNT; limit++) {
        if (!name || strcmp(name, record_limit_name(limit)) == 0)
            return true;
    }
    return error_set(
        error,
        "unknown limit '%s' (choose from spills, registers, shared-memory, texture, memory, arithmetic)",
        name);
}

bool report_create(Report *report, Arena *arena, const Log *before, const Log *after, ReportOptions options,
                   VkrefitError *error)
{
    *report = (Report){.arena = arena, .before = before, .after = after, .options = options};
    Strings logged = {0};
    note_targets(report->arena, after, &logged);
    note_targets(report->arena, before, &logged);
    array_sort(&logged, compare_targets);
    report->logged_targets = logged;
    for (size_t i = 0; i < options.targets.count; i++) {
        if (!strings_contain(logged, options.targets.items[i]))
            return error_set(error, "%s has nothing for target '%s' (it has: %s)", after->path,
                             options.targets.items[i],
                             logged.count ? strings_join(report->arena, logged, ", ") : "none");
    }
    if (!check_limit(options.limited_by, error))
        return false;

    Matching matching = match_logs(report->arena, before, after);
    report->matched_by_name = matching.by_name;
    array_foreach (Match, match, &matching.matches)
        add_pipeline(report, match->before, match->after);
    for (size_t i = 0; i < logged.count; i++) {
        if (!options.targets.count || strings_contain(options.targets, logged.items[i]))
            add_target(report, logged.items[i]);
    }
    return check_sort(report, error);
}
