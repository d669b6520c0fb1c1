/* The page is fixed (web/). All that comes from a log goes in as JSON, which its script only ever sets as
 * text. */
#include "page/html.h"

#include "base/arenas.h"
#include "base/escape.h"
#include "page/text.h"
#include "report/difference.h"
#include "report/match.h"
#include "report/names.h"
#include "report/origin.h"
#include "report/redact.h"
#include "report/tally.h"

#include <string.h>

static const unsigned char page[] = {
#include "report_page.inc"
    0,
};

#define DATA_MARK "<!-- data -->"

/* The page gets one small object at a time, so that memory does not grow with the log. */
typedef struct {
    Report *report;
    FILE *stream;
    Arena arena; /* for one object */
    JsonWriter json;
} Printer;

static JsonWriter *begin_item(Printer *printer)
{
    json_begin(&printer->json, &printer->arena);
    json_open_object(&printer->json, NULL);
    return &printer->json;
}

static void end_item(Printer *printer, const char *type)
{
    json_put_text(&printer->json, "type", type);
    json_close_object(&printer->json);
    escape_print_script(printer->stream, json_end(&printer->json, NULL));
    fputs(",\n", printer->stream);
    arena_reset(&printer->arena);
}

static void print_overview(Printer *printer)
{
    const Report *report = printer->report;
    Arena *arena = &printer->arena;
    StageTally tally = tally_stages(report);
    JsonWriter *json = begin_item(printer);
    json_put_text(json, "version", VKREFIT_VERSION);
    if (report->before) {
        page_put_text(json, "before", redact_path(arena, report->before->path));
        page_put_text(json, "beforeOrigin", origin_describe(arena, report->before));
    }
    const char *after = redact_path(arena, report->after->path);
    page_put_text(json, "after", after);
    page_put_text(json, "afterOrigin", origin_describe(arena, report->after));
    page_put_text(
        json, "argument",
        arena_format(arena, "%s%s", escape_word(arena, after), origin_run_option(arena, report->after)));
    json_put_number(json, "pipelines", tally.pipelines);
    json_put_number(json, "stages", tally.stages);
    json_put_number(json, "optimized", tally.with_status[RECORD_OK]);
    json_put_number(json, "tolerated", tally.tolerated);
    json_put_number(json, "pending", tally.with_status[RECORD_PENDING]);
    json_put_number(json, "substituted", tally.substituted);
    json_put_number(json, "spirvBefore", tally.instructions_before);
    json_put_number(json, "spirvAfter", tally.instructions_after);
    json_open_array(json, "limits");
    for (VkrefitLimit limit = 0; limit < VKREFIT_LIMIT_COUNT; limit++)
        json_put_text(json, NULL, report_limit_text(limit));
    json_close_array(json);
    end_item(printer, "overview");
}

static void print_tallies(Printer *printer)
{
    RuleTallies rules = tally_rules(printer->report);
    array_foreach (RuleTally, rule, &rules) {
        JsonWriter *json = begin_item(printer);
        page_put_text(json, "name", rule->name);
        json_put_number(json, "before", rule->before);
        json_put_number(json, "after", rule->after);
        json_put_number(json, "stages", rule->stages);
        end_item(printer, "rule");
    }
    ReasonTallies reasons = tally_reasons(printer->report);
    array_foreach (ReasonTally, reason, &reasons) {
        JsonWriter *json = begin_item(printer);
        page_put_text(json, "target", reason->target);
        json_put_text(json, "status", reason->status);
        page_put_reason(json, "reason", reason->reason);
        json_put_number(json, "stages", reason->stages);
        json_put_number(json, "example", reason->example - printer->report->pipelines.items);
        end_item(printer, "reason");
    }
}

static void put_stage(Printer *printer, const ReportPipeline *pipeline, const ReportStage *pair)
{
    JsonWriter *json = &printer->json;
    const RecordStage *stage = pair->after ? pair->after : pair->before;
    json_open_object(json, NULL);
    json_put_text(json, "stage", report_stage_name(stage));
    json_put_text(json, "module", report_module_name(&printer->arena, stage));
    page_put_text(json, "name", stage->name);
    json_put_text(json, "status", record_stage_status_name(stage->result.status));
    page_put_reason(json, "reason", stage->result.reason);
    page_put_reason(json, "validatorMessage", stage->result.validator_message);
    /* Its places in the details. */
    if (pair->before)
        json_put_number(json, "before", pair->before - pipeline->before->stages.items);
    if (pair->after)
        json_put_number(json, "after", pair->after - pipeline->after->stages.items);
    json_close_object(json);
}

/* A title that is an absolute path keeps what lies below its log's common folder, which tells equal names
 * apart. Where that folder is as high as /home, the rest would still tell too much. */
static const char *short_title(Arena *arena, const ReportPipeline *pipeline, size_t folder_length)
{
    const char *title = pipeline->title, *source = pipeline->latest->source;
    if (!source || strcmp(title, source) != 0 || !redact_is_absolute(title))
        return title;
    bool is_deep = folder_length > 2 && memchr(title + 1, '/', folder_length - 2);
    return is_deep ? title + folder_length : redact_path(arena, title);
}

static void print_pipeline(Printer *printer, const ReportPipeline *pipeline, size_t folder_length)
{
    JsonWriter *json = begin_item(printer);
    page_put_text(json, "id", pipeline->latest->id);
    page_put_text(json, "title", short_title(&printer->arena, pipeline, folder_length));
    json_open_array(json, "stages");
    array_foreach (ReportStage, stage, &pipeline->stages)
        put_stage(printer, pipeline, stage);
    json_close_array(json);
    end_item(printer, "pipeline");
}

static void put_program(JsonWriter *json, const char *key, const VkrefitFamily *family,
                        const RecordProgram *program)
{
    if (!program)
        return;
    json_open_object(json, key);
    json_put_number(json, "cost", program->assessment->cost);
    json_put_number(json, "limit", program->assessment->limit);
    page_put_text(json, "evidence", program->assessment->evidence);
    json_open_array(json, "values");
    for (size_t i = 0; i < family->statistic_count; i++) {
        const VkrefitCounter *counter = record_counter(program->statistics, family->statistics[i].name);
        if (counter)
            json_put_number(json, NULL, counter->value);
        else
            json_put_text(json, NULL, NULL);
    }
    json_close_array(json);
    json_close_object(json);
}

static void print_target(Printer *printer, const ReportTarget *target)
{
    const VkrefitFamily *family = target->family;
    JsonWriter *json = begin_item(printer);
    page_put_text(json, "name", target->name);
    json_put_text(json, "costMeaning", family->cost_meaning);
    json_open_array(json, "statistics");
    for (size_t i = 0; i < family->statistic_count; i++) {
        json_open_object(json, NULL);
        json_put_text(json, "name", family->statistics[i].name);
        json_put_boolean(json, "moreIsBetter", family->statistics[i].more_is_better);
        json_close_object(json);
    }
    json_close_array(json);
    json_put_number(json, "instructions", family->instructions - family->statistics);
    json_put_number(json, "registers", family->registers - family->statistics);
    json_put_number(json, "waves", family->waves - family->statistics);
    end_item(printer, "target");
}

static void print_shaders(Printer *printer, const ReportTarget *target)
{
    const ReportStage *stage = NULL;
    array_foreach (ReportShader, shader, &target->shaders) {
        if (!stage || shader[-1].pipeline != shader->pipeline)
            stage = shader->pipeline->stages.items;
        while (stage->after != shader->stage && stage->before != shader->stage)
            stage++;
        JsonWriter *json = begin_item(printer);
        json_put_number(json, "pipeline", shader->pipeline - printer->report->pipelines.items);
        json_put_number(json, "stage", stage - shader->pipeline->stages.items);
        json_put_flag(json, "affected", difference_affects(shader));
        put_program(json, "before", target->family, shader->before);
        put_program(json, "after", target->family, shader->after);
        end_item(printer, "shader");
    }
}

void html_print(Report *report, const char **details, FILE *stream)
{
    const char *start = (const char *)page, *mark = strstr(start, DATA_MARK);
    fwrite(start, 1, mark - start, stream);

    fputs("<script type=\"application/json\" id=\"data\">[\n", stream);
    Printer printer = {report, stream, .arena = TOOL_ARENA};
    print_overview(&printer);
    size_t before_folder = report->before ? match_common_folder_length(report->before) : 0;
    size_t after_folder = match_common_folder_length(report->after);
    array_foreach (ReportPipeline, pipeline, &report->pipelines)
        print_pipeline(&printer, pipeline, pipeline->after ? after_folder : before_folder);
    array_foreach (ReportTarget, target, &report->targets) {
        print_target(&printer, target);
        print_shaders(&printer, target);
    }
    print_tallies(&printer);
    arena_free(&printer.arena);
    fputs("{\"type\":\"end\"}]</script>\n", stream);

    for (size_t i = 0; i < report->pipelines.count; i++) {
        if (details[i])
            fprintf(stream, "<script type=\"text/plain\" id=\"details-%zu\">%s</script>\n", i, details[i]);
    }
    fputs(mark + strlen(DATA_MARK), stream);
}
