#include "log/report/report.h"

#include "log/report/escape.h"
#include "log/report/match.h"

#include <string.h>
#include <sys/param.h>

/* The modules' hashes show which pipelines share a shader, and name its file in a capture folder. */
static const char *describe_modules(LogPool *pool, const LoggedPipeline *pipeline)
{
    Strings parts = {0};
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        if (parts.count < MOST_STAGES_IN_NAME)
            list_add(pool, &parts,
                     pool_format(pool, "%s %.8s", stage->stage, stage->module ? stage->module : "?"));
    }
    const char *modules = parts.count ? strings_join(pool, parts, " + ") : "no shaders";
    const char *extension = pipeline->source ? strrchr(pipeline->source, '.') : NULL;
    bool in_archive = extension && strcasecmp(extension, ".foz") == 0;
    return in_archive ? pool_format(pool, "%s: %s", basename(pipeline->source), modules) : modules;
}

const char *report_title(LogPool *pool, const LoggedPipeline *pipeline)
{
    LogPool parts = {0};
    const char *name = match_name(&parts, pipeline);
    const char *title = pool_format(pool, "%s%s", name ? name : describe_modules(&parts, pipeline),
                                    pipeline->library ? " (library)" : "");
    log_pool_release(&parts);
    return title;
}

static bool holds(const char *text, const char *part)
{
    return text && strcasestr(text, part);
}

bool report_matches(const LoggedPipeline *pipeline, const char *part)
{
    if (!pipeline)
        return false;
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        if (holds(stage->name, part) || holds(stage->module, part))
            return true;
    }
    return holds(pipeline->id, part) || holds(pipeline->name, part) || holds(pipeline->source, part);
}

const char *report_shader_name(LogPool *pool, const ReportShader *shader)
{
    const ReportPipeline *pipeline = shader->pipeline;
    return escape_line(
        pool, pool_format(pool, "%s (%s) %s", pipeline->title, pipeline->latest->id, shader->stage->stage));
}

const char *report_run_option(LogPool *pool, const Log *log)
{
    if (log->run == RUNS_LAST)
        return "";
    return log->run == RUNS_ALL ? " --run all" : pool_format(pool, " --run %u", log->run);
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
    const char *name = (stage.after ? stage.after : stage.before)->stage;
    if (!report->options.stage || strcmp(name, report->options.stage) == 0)
        list_add(&report->pool, &pipeline->stages, stage);
}

/* The nth stage of a kind meets the nth of that kind. */
static void pair_stages(Report *report, ReportPipeline *pipeline)
{
    size_t count = pipeline->before ? pipeline->before->stages.count : 0;
    const LoggedStage *before = count ? pipeline->before->stages.items : NULL;
    bool *taken = pool_require(calloc(count + 1, sizeof *taken));
    size_t next[VKREFIT_STAGE_COUNT] = {0};
    for (size_t i = 0; pipeline->after && i < pipeline->after->stages.count; i++) {
        ReportStage stage = {.after = &pipeline->after->stages.items[i]};
        size_t *at = &next[log_stage_from_name(stage.after->stage)];
        while (*at < count && before[*at].stage != stage.after->stage)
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
    free(taken);
}

static void add_pipeline(Report *report, const LoggedPipeline *before, const LoggedPipeline *after)
{
    const char *part = report->options.match;
    if (part && !report_matches(before, part) && !report_matches(after, part))
        return;
    ReportPipeline pipeline = {before, after, .latest = after ? after : before};
    pipeline.title = report_title(&report->pool, pipeline.latest);
    pair_stages(report, &pipeline);
    if (pipeline.stages.count || !report->options.stage)
        list_add(&report->pool, &report->pipelines, pipeline);
}

/* ---- Targets ---- */

static void note_targets(LogPool *pool, const Log *log, Strings *names)
{
    enum { MOST_TARGETS = 64 };
    for (size_t i = 0; log && i < log->pipelines.count; i++) {
        list_foreach (LoggedStage, stage, &log->pipelines.items[i]->stages) {
            list_foreach (LoggedProgram, program, &stage->programs) {
                if (names->count < MOST_TARGETS && !strings_contain(*names, program->target))
                    list_add(pool, names, program->target);
            }
        }
    }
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

static const LoggedProgram *compiled_program(const LoggedStage *stage, const char *target)
{
    const LoggedProgram *program = stage ? log_program(stage, target) : NULL;
    return program && program->ok ? program : NULL;
}

static void add_target(Report *report, const char *name)
{
    ReportTarget target = {.name = name};
    const char *limit = report->options.limited_by;
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        list_foreach (ReportStage, stage, &pipeline->stages) {
            ReportShader shader = {compiled_program(stage->before, name),
                                   compiled_program(stage->after, name), pipeline,
                                   stage->after ? stage->after : stage->before};
            const LoggedProgram *program = shader.after ? shader.after : shader.before;
            if (!program ||
                (limit && strcmp(limit, family_limit_name(family_assess(report->names, program).limit)) != 0))
                continue;
            if (!target.family)
                target.family = family_of(report->names, program);
            list_add(&report->pool, &target.shaders, shader);
        }
    }
    if (target.shaders.count)
        list_add(&report->pool, &report->targets, target);
}

bool report_find_statistic(const Report *report, const ReportTarget *target, const char *name,
                           Statistic *statistic)
{
    if (!family_find_statistic(target->family, report->names, name, statistic))
        return false;
    int32_t index = log_names_find(report->names, statistic->name);
    list_foreach (ReportShader, shader, &target->shaders) {
        if (log_counter((shader->after ? shader->after : shader->before)->statistics, index))
            return true;
    }
    return false;
}

static bool check_sort(const Report *report, VkrefitError *error)
{
    const char *sort = report->options.sort;
    if (!sort || strcasecmp(sort, "cost") == 0 || strcasecmp(sort, "name") == 0 || !report->targets.count)
        return true;
    Statistic statistic;
    list_foreach (ReportTarget, target, &report->targets) {
        if (report_find_statistic(report, target, sort, &statistic))
            return true;
    }
    return log_fail(error, "cannot sort by '%s': choose cost, name or a statistic that the log has", sort);
}

static bool check_limit(const char *name, VkrefitError *error)
{
    for (Limit limit = 0; limit < VKREFIT_LIMIT_COUNT; limit++) {
        if (!name || strcmp(name, family_limit_name(limit)) == 0)
            return true;
    }
    return log_fail(
        error,
        "unknown limit '%s' (choose from spills, registers, shared-memory, texture, memory, arithmetic)",
        name);
}

bool report_create(Report *report, const Log *before, const Log *after, ReportOptions options,
                   VkrefitError *error)
{
    *report = (Report){.names = after->names, .before = before, .after = after, .options = options};
    Strings logged = {0};
    note_targets(&report->pool, after, &logged);
    note_targets(&report->pool, before, &logged);
    list_sort(&logged, compare_targets);
    for (size_t i = 0; i < options.targets.count; i++) {
        if (!strings_contain(logged, options.targets.items[i]))
            return log_fail(error, "%s has nothing for target '%s' (it has: %s)", after->path,
                            options.targets.items[i],
                            logged.count ? strings_join(&report->pool, logged, ", ") : "none");
    }
    if (!check_limit(options.limited_by, error))
        return false;

    Matching matching = match_logs(&report->pool, before, after);
    report->matched_by_name = matching.by_name;
    list_foreach (Match, match, &matching.matches)
        add_pipeline(report, match->before, match->after);
    for (size_t i = 0; i < logged.count; i++) {
        if (!options.targets.count || strings_contain(options.targets, logged.items[i]))
            add_target(report, logged.items[i]);
    }
    return check_sort(report, error);
}
