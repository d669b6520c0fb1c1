#include "log/report/report.h"

#include "log/report/escape.h"

#include <string.h>
#include <sys/param.h>

#define MOST_STAGE_NAMES 5

/* NULL if neither the game nor a file gave it one. */
static const char *given_name(LogPool *pool, const LoggedPipeline *pipeline)
{
    if (pipeline->name && *pipeline->name)
        return pipeline->name;
    Strings names = {0};
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        if (stage->name && *stage->name && names.count < MOST_STAGE_NAMES &&
            !strings_contain(names, stage->name))
            list_add(pool, &names, stage->name);
    }
    if (names.count)
        return strings_join(pool, names, " + ");
    return pipeline->shares_source ? NULL : pipeline->source;
}

/* The modules' hashes show which pipelines share a shader, and name its file in a capture folder. */
static const char *describe_modules(LogPool *pool, const LoggedPipeline *pipeline)
{
    Strings parts = {0};
    list_foreach (LoggedStage, stage, &pipeline->stages) {
        if (parts.count < MOST_STAGE_NAMES)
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
    const char *name = given_name(&parts, pipeline);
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

size_t report_list_length(const Report *report, size_t count)
{
    return report->options.top ? MIN(count, report->options.top) : count;
}

void report_print_rest(FILE *stream, size_t count)
{
    if (count)
        fprintf(stream, "  and %zu more\n", count);
}

/* ---- Lining up two logs ---- */

typedef enum {
    KEY_HASH,
    KEY_NAME,          /* an edited shader has a new hash */
    KEY_RELATIVE_PATH, /* and may lie in another copy of the tree */
    KEY_COUNT,
} KeyKind;

typedef struct {
    const char *key;
    size_t index;
    bool is_after;
} Key;

typedef LIST(Key) Keys;

static size_t common_folder_length(const Log *log)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < log->pipelines.count; i++) {
        const char *source = log->pipelines.items[i]->source;
        if (source && !first) {
            first = source;
            length = strlen(source);
        }
        while (source && length && (first[length - 1] != '/' || strncmp(first, source, length) != 0))
            length--;
    }
    return length;
}

static void add_keys(LogPool *pool, const Log *log, KeyKind kind, bool is_after, Keys *keys)
{
    size_t folder_length = kind == KEY_RELATIVE_PATH ? common_folder_length(log) : 0;
    for (size_t i = 0; i < log->pipelines.count; i++) {
        const LoggedPipeline *pipeline = log->pipelines.items[i];
        const char *key = kind == KEY_HASH ? pipeline->id : given_name(pool, pipeline);
        if (kind == KEY_RELATIVE_PATH)
            key = key && key == pipeline->source ? key + folder_length : NULL;
        if (key)
            list_add(pool, keys, (Key){key, i, is_after});
    }
}

static int compare_keys(const void *first, const void *second)
{
    const Key *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : ORDER(a->is_after, b->is_after);
}

/* Pairs the pipelines whose key occurs once in each log. Returns how many pairs are new. */
static size_t pair_by_key(const Report *report, KeyKind kind, ReportPipeline *pairs, bool *taken)
{
    LogPool pool = {0};
    Keys keys = {0};
    add_keys(&pool, report->before, kind, false, &keys);
    add_keys(&pool, report->after, kind, true, &keys);
    list_sort(&keys, compare_keys);
    size_t count = 0;
    for (size_t start = 0, end = 0; start < keys.count; start = end) {
        while (end < keys.count && strcmp(keys.items[start].key, keys.items[end].key) == 0)
            end++;
        const Key *before = &keys.items[start], *after = &keys.items[end - 1];
        if (end - start != 2 || before->is_after || !after->is_after || taken[before->index] ||
            pairs[after->index].before)
            continue;
        taken[before->index] = true;
        pairs[after->index].before = report->before->pipelines.items[before->index];
        count++;
    }
    log_pool_release(&pool);
    return count;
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

static void pair_pipelines(Report *report)
{
    size_t before_count = report->before ? report->before->pipelines.count : 0;
    size_t after_count = report->after->pipelines.count;
    ReportPipeline *pairs = pool_array(&report->pool, ReportPipeline, after_count);
    bool *taken = pool_array(&report->pool, bool, before_count);
    size_t paired = 0;
    for (KeyKind kind = 0; kind < KEY_COUNT && paired < MIN(before_count, after_count); kind++) {
        size_t count = pair_by_key(report, kind, pairs, taken);
        paired += count;
        report->matched_by_name += kind == KEY_HASH ? 0 : count;
    }
    for (size_t i = 0; i < after_count; i++)
        add_pipeline(report, pairs[i].before, report->after->pipelines.items[i]);
    for (size_t i = 0; i < before_count; i++) {
        if (!taken[i])
            add_pipeline(report, report->before->pipelines.items[i], NULL);
    }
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
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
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

    pair_pipelines(report);
    for (size_t i = 0; i < logged.count; i++) {
        if (!options.targets.count || strings_contain(options.targets, logged.items[i]))
            add_target(report, logged.items[i]);
    }
    return check_sort(report, error);
}
