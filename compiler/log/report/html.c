/* The page is fixed (page/). All that comes from a log goes in as JSON, which its script only ever sets as
 * text. */
#include "log/report/html.h"

#include "log/read/base64.h"
#include "log/report/difference.h"
#include "log/report/escape.h"
#include "log/report/match.h"
#include "log/report/origin.h"
#include "log/report/redact.h"
#include "log/report/tally.h"

#include <string.h>
#include <zlib.h>

static const unsigned char page[] = {
#include "report_page.inc"
    0,
};

#define DATA_MARK "<!-- data -->"

const char *html_pack(LogPool *pool, json_object *details)
{
    size_t length;
    const char *json = pool_require((void *)log_line(details, &length));
    uLongf size = compressBound(length);
    uint8_t *deflated = pool_array(pool, uint8_t, size);
    if (compress(deflated, &size, (const uint8_t *)json, length) != Z_OK)
        pool_require(NULL);
    return base64_encode(pool, deflated, size);
}

static void set_number(json_object *object, const char *key, uint64_t number)
{
    log_json_set(object, key, json_object_new_uint64(number));
}

void html_set_text(json_object *object, const char *key, const char *text)
{
    LogPool pool = {0};
    log_json_set(object, key,
                 text ? json_object_new_string(escape_line(&pool, redact_text(&pool, text))) : NULL);
    log_pool_release(&pool);
}

void html_set_reason(json_object *object, const char *key, const char *reason)
{
    LogPool pool = {0};
    html_set_text(object, key, redact_quotes(&pool, reason));
    log_pool_release(&pool);
}

/* The page gets one small object at a time, so that memory does not grow with the log. Releases `object`. */
static void print_item(FILE *stream, const char *type, json_object *object)
{
    size_t length;
    html_set_text(object, "type", type);
    escape_print_script(stream, pool_require((void *)log_line(object, &length)));
    fputs(",\n", stream);
    json_object_put(object);
}

static void print_overview(Report *report, FILE *stream)
{
    StageTally tally = tally_stages(report);
    json_object *overview = json_object_new_object();
    html_set_text(overview, "version", VKREFIT_VERSION);
    LogPool *pool = &report->pool;
    const char *after = redact_path(pool, report->after->path);
    html_set_text(overview, "before", report->before ? redact_path(pool, report->before->path) : NULL);
    html_set_text(overview, "beforeOrigin", report->before ? origin_describe(pool, report->before) : NULL);
    html_set_text(overview, "after", after);
    html_set_text(overview, "afterOrigin", origin_describe(pool, report->after));
    html_set_text(
        overview, "argument",
        pool_format(pool, "%s%s", escape_word(pool, after), report_run_option(pool, report->after)));
    set_number(overview, "pipelines", tally.pipelines);
    set_number(overview, "stages", tally.stages);
    set_number(overview, "optimized", tally.optimized);
    set_number(overview, "tolerated", tally.tolerated);
    set_number(overview, "pending", tally.pending);
    set_number(overview, "substituted", tally.substituted);
    set_number(overview, "spirvBefore", tally.instructions_before);
    set_number(overview, "spirvAfter", tally.instructions_after);
    json_object *limits = json_object_new_array();
    for (Limit limit = 0; limit < VKREFIT_LIMIT_COUNT; limit++)
        log_json_append(limits, json_object_new_string(family_limit_text(limit)));
    log_json_set(overview, "limits", limits);
    print_item(stream, "overview", overview);
}

static void print_tallies(Report *report, FILE *stream)
{
    RuleTallies rules = tally_rules(report);
    list_foreach (RuleTally, rule, &rules) {
        json_object *object = json_object_new_object();
        html_set_text(object, "name", rule->name);
        set_number(object, "before", rule->before);
        set_number(object, "after", rule->after);
        set_number(object, "stages", rule->stages);
        print_item(stream, "rule", object);
    }
    ReasonTallies reasons = tally_reasons(report);
    list_foreach (ReasonTally, reason, &reasons) {
        json_object *object = json_object_new_object();
        html_set_text(object, "target", reason->target);
        html_set_text(object, "status", reason->status);
        html_set_reason(object, "reason", reason->reason);
        set_number(object, "stages", reason->stages);
        set_number(object, "example", reason->example - report->pipelines.items);
        print_item(stream, "reason", object);
    }
}

static json_object *stage_json(const ReportPipeline *pipeline, const ReportStage *pair)
{
    const LoggedStage *stage = pair->after ? pair->after : pair->before;
    json_object *object = json_object_new_object();
    html_set_text(object, "stage", stage->stage);
    html_set_text(object, "module", stage->module);
    html_set_text(object, "name", stage->name);
    html_set_text(object, "status", stage->status);
    html_set_reason(object, "reason", stage->reason);
    html_set_reason(object, "validatorMessage", stage->validator_message);
    /* Its places in the details. */
    if (pair->before)
        set_number(object, "before", pair->before - pipeline->before->stages.items);
    if (pair->after)
        set_number(object, "after", pair->after - pipeline->after->stages.items);
    return object;
}

/* A title that is an absolute path keeps what lies below its log's common folder, which tells equal names
 * apart. Where that folder is as high as /home, the rest would still tell too much. */
static const char *short_title(LogPool *pool, const ReportPipeline *pipeline, size_t folder_length)
{
    const char *title = pipeline->title, *source = pipeline->latest->source;
    if (!source || strcmp(title, source) != 0 || !redact_is_absolute(title))
        return title;
    bool is_deep = folder_length > 2 && memchr(title + 1, '/', folder_length - 2);
    return is_deep ? title + folder_length : redact_path(pool, title);
}

static void print_pipeline(FILE *stream, const ReportPipeline *pipeline, const char *title)
{
    json_object *object = json_object_new_object(), *stages = json_object_new_array();
    html_set_text(object, "id", pipeline->latest->id);
    html_set_text(object, "title", title);
    list_foreach (ReportStage, stage, &pipeline->stages)
        log_json_append(stages, stage_json(pipeline, stage));
    log_json_set(object, "stages", stages);
    print_item(stream, "pipeline", object);
}

static json_object *program_json(const Report *report, const Family *family, const LoggedProgram *program)
{
    if (!program)
        return NULL;
    Assessment assessment = family_assess(report->names, program);
    json_object *object = json_object_new_object(), *values = json_object_new_array();
    set_number(object, "cost", assessment.cost);
    set_number(object, "limit", assessment.limit);
    html_set_text(object, "evidence", assessment.evidence);
    for (size_t i = 0; i < family->statistic_count; i++) {
        int32_t name = log_names_find(report->names, family->statistics[i].name);
        const LoggedCounter *counter = log_counter(program->statistics, name);
        json_object_array_add(values, counter ? json_object_new_uint64(counter->value) : NULL);
    }
    log_json_set(object, "values", values);
    return object;
}

static void print_target(const Report *report, FILE *stream, const ReportTarget *target)
{
    const Family *family = target->family;
    json_object *object = json_object_new_object(), *statistics = json_object_new_array();
    html_set_text(object, "name", target->name);
    html_set_text(object, "costMeaning", family->cost_meaning);
    for (size_t i = 0; i < family->statistic_count; i++) {
        json_object *statistic = json_object_new_object();
        html_set_text(statistic, "name", family->statistics[i].name);
        log_json_set(statistic, "moreIsBetter",
                     json_object_new_boolean(family->statistics[i].more_is_better));
        log_json_append(statistics, statistic);
    }
    log_json_set(object, "statistics", statistics);
    set_number(object, "instructions", family->instructions - family->statistics);
    set_number(object, "registers", family->registers - family->statistics);
    set_number(object, "waves", family->waves - family->statistics);
    print_item(stream, "target", object);

    const ReportStage *stage = NULL;
    list_foreach (ReportShader, shader, &target->shaders) {
        if (!stage || shader[-1].pipeline != shader->pipeline)
            stage = shader->pipeline->stages.items;
        while (stage->after != shader->stage && stage->before != shader->stage)
            stage++;
        object = json_object_new_object();
        set_number(object, "pipeline", shader->pipeline - report->pipelines.items);
        set_number(object, "stage", stage - shader->pipeline->stages.items);
        log_json_set(object, "affected", difference_affects(shader) ? json_object_new_boolean(true) : NULL);
        log_json_set(object, "before", program_json(report, family, shader->before));
        log_json_set(object, "after", program_json(report, family, shader->after));
        print_item(stream, "shader", object);
    }
}

void html_print(Report *report, const char **details, FILE *stream)
{
    const char *start = (const char *)page, *mark = strstr(start, DATA_MARK);
    fwrite(start, 1, mark - start, stream);

    fputs("<script type=\"application/json\" id=\"data\">[\n", stream);
    print_overview(report, stream);
    size_t before_folder = report->before ? match_common_folder_length(report->before) : 0;
    size_t after_folder = match_common_folder_length(report->after);
    list_foreach (ReportPipeline, pipeline, &report->pipelines)
        print_pipeline(stream, pipeline,
                       short_title(&report->pool, pipeline, pipeline->after ? after_folder : before_folder));
    list_foreach (ReportTarget, target, &report->targets)
        print_target(report, stream, target);
    print_tallies(report, stream);
    fputs("{\"type\":\"end\"}]</script>\n", stream);

    for (size_t i = 0; i < report->pipelines.count; i++) {
        if (details[i])
            fprintf(stream, "<script type=\"text/plain\" id=\"details-%zu\">%s</script>\n", i, details[i]);
    }
    fputs(mark + strlen(DATA_MARK), stream);
}
