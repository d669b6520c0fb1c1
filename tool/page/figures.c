/* A target's columns, with an item for every stage, whether it has figures there or not. */
#include "base/arenas.h"
#include "page/column.h"
#include "page/parts.h"
#include "report/difference.h"
#include "report/names.h"
#include "report/redact.h"

typedef struct {
    const Page *page;
    const ReportTarget *target;
    PageStatistics statistics;
    Arena arena;
    const char *table;
    const ReportShader **shaders; /* for each row; NULL if it has no figures */
    size_t *rows;                 /* for each shader */
} Printer;

static void find_rows(Printer *printer)
{
    const Page *page = printer->page;
    const ReportTarget *target = printer->target;
    printer->shaders = arena_array(&printer->arena, const ReportShader *, page->rows.count);
    printer->rows = arena_array(&printer->arena, size_t, target->shaders.count);
    size_t row = 0;
    array_foreach (ReportShader, shader, &target->shaders) {
        while (page->rows.items[row].pipeline != shader->pipeline ||
               page_row_stage(&page->rows.items[row]) != shader->stage)
            row++;
        printer->shaders[row] = shader;
        printer->rows[shader - target->shaders.items] = row;
    }
}

/* The rows to list, in the order that the command gives to those whose sort keys are equal. */
static void put_order(Printer *printer, Column *column)
{
    const ReportTarget *target = printer->target;
    Report by_cost = *printer->page->report;
    by_cost.options.sort = NULL;
    Ranking ranking = {0};
    if (by_cost.before)
        array_push(&printer->arena, &ranking,
                   (RankedPipeline){target->shaders.items, .shader_count = target->shaders.count});
    else
        ranking = report_rank(&by_cost, target);
    array_foreach (RankedPipeline, ranked, &ranking) {
        for (size_t i = 0; i < ranked->shader_count; i++)
            column_put_number(column, printer->rows[ranked->shaders + i - target->shaders.items]);
    }
    for (size_t row = 0; !by_cost.options.limited_by && row < printer->page->rows.count; row++) {
        if (!printer->shaders[row])
            column_put_number(column, row);
    }
}

static const char *change_of(const ReportShader *shader)
{
    if (!shader)
        return NULL;
    if (shader->before && shader->after)
        return difference_affects(shader) ? "changed" : "same";
    if (shader->before)
        return shader->pipeline->after ? "lost" : "removed";
    return shader->pipeline->before ? "gained" : "new";
}

static void print_shaders(Printer *printer)
{
    enum { LISTED, CHANGE, COUNT };
    Column columns[COUNT];
    columns_begin(columns, (const char *const[COUNT]){"order", "change"}, COUNT);
    put_order(printer, &columns[LISTED]);
    for (size_t row = 0; printer->page->report->before && row < printer->page->rows.count; row++)
        column_put_text(&columns[CHANGE], change_of(printer->shaders[row]));
    columns_print(columns, COUNT, printer->table, printer->page->stream);
}

static const char *with_reason(Arena *arena, const char *status, const char *reason)
{
    return reason ? arena_format(arena, "%s: %s", status, redact_quotes(arena, reason)) : status;
}

static const char *why_no_figures(Arena *arena, const RecordStage *stage, const ReportTarget *target)
{
    if (!stage)
        return "the pipeline lacks this stage";
    if (stage->result.status != RECORD_OK)
        return with_reason(arena, record_stage_status_name(stage->result.status), stage->result.reason);
    const RecordProgram *program = record_program(stage, target->name);
    if (!program)
        return "not compiled for this target";
    if (program->status != RECORD_OK)
        return with_reason(arena, record_program_status_name(program->status), program->reason);
    if (program->merged_into)
        return arena_format(arena, "runs as a part of the %s stage",
                            vkrefit_stage_name(program->merged_into));
    return program->assessment ? "left out of this report" : "no figures are logged";
}

/* The metrics' columns follow these, in the order of the overview, and are named by their places there. */
enum { WHY, LIMIT, EVIDENCE, COST, FIRST_STATISTIC };

static void put_program(const Printer *printer, Column *columns, const RecordProgram *program)
{
    const VkrefitAssessment *assessment = program ? program->assessment : NULL;
    bool has_limit = assessment && assessment->limit != RECORD_LIMIT_UNKNOWN;
    column_put_text(&columns[LIMIT], has_limit ? report_limit_text(assessment->limit) : NULL);
    column_put_text(&columns[EVIDENCE], assessment ? assessment->evidence : NULL);
    column_put_optional(&columns[COST], assessment ? &assessment->cost : NULL);
    for (size_t i = 0; i < printer->statistics.count; i++) {
        const VkrefitCounter *counter =
            program ? record_counter(program->statistics, printer->statistics.items[i].name) : NULL;
        column_put_optional(&columns[FIRST_STATISTIC + i], counter ? &counter->value : NULL);
    }
}

static void print_side(Printer *printer, bool is_after)
{
    Arena *arena = &printer->arena;
    size_t count = FIRST_STATISTIC + printer->statistics.count;
    const char **names = arena_array(arena, const char *, count);
    names[WHY] = "why";
    names[LIMIT] = "limit";
    names[EVIDENCE] = "evidence";
    for (size_t i = COST; i < count; i++)
        names[i] = arena_format(arena, "%zu", i - COST);
    Column *columns = arena_array(arena, Column, count);
    columns_begin(columns, names, count);

    for (size_t i = 0; i < printer->page->rows.count; i++) {
        const PageRow *row = &printer->page->rows.items[i];
        const ReportShader *shader = printer->shaders[i];
        const RecordProgram *program = !shader ? NULL : is_after ? shader->after : shader->before;
        const RecordStage *stage = is_after ? row->pair->after : row->pair->before;
        bool has_pipeline = is_after ? row->pipeline->after : row->pipeline->before;
        column_put_text(&columns[WHY],
                        !program && has_pipeline ? why_no_figures(arena, stage, printer->target) : NULL);
        put_program(printer, columns, program);
    }
    columns_print(columns, count, arena_format(arena, "%s.%s", printer->table, is_after ? "after" : "before"),
                  printer->page->stream);
}

void page_print_figures(const Page *page, size_t index)
{
    Printer printer = {page, &page->targets.items[index], page->statistics[index], .arena = TOOL_ARENA};
    printer.table = arena_format(&printer.arena, "target-%zu", index);
    find_rows(&printer);
    print_shaders(&printer);
    if (page->report->before)
        print_side(&printer, false);
    print_side(&printer, true);
    arena_free(&printer.arena);
}
