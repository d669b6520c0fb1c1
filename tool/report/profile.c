/* A profile's ranking, for a terminal. */
#include "base/escape.h"
#include "report/report.h"

#include <stdlib.h>

typedef struct {
    const ReportPipeline *pipeline;
    const ProfilePipeline *ran;
    uint64_t cycles, invocations;
} Row;

static int compare_rows(const void *first, const void *second)
{
    const Row *a = first, *b = second;
    return a->cycles != b->cycles ? ORDER(b->cycles, a->cycles) : ORDER(a->ran->hash, b->ran->hash);
}

static void print_caveats(Report *report, FILE *stream, const Row *row)
{
    array_foreach (const RecordStage, stage, &row->pipeline->latest->stages) {
        const ProfileStage *counted = &row->ran->stages[stage->info.stage];
        const char *name = vkrefit_stage_name(stage->info.stage);
        if (counted->upper_bound)
            fprintf(stream, "          %s: an upper bound, since %s\n", name,
                    escape_line(report->arena, counted->upper_bound));
        if (counted->is_estimate)
            fprintf(stream, "          %s: its share of a library's counts is an estimate\n", name);
    }
}

static void print_ranking(Report *report, FILE *stream, const ReportTarget *target)
{
    ARRAY(Row) rows = {0};
    double total = 0;
    array_foreach (const ReportShader, shader, &target->shaders) {
        const ProfilePipeline *ran = profile_find(&report->after->profile, shader->pipeline->latest->hash);
        const VkrefitCounter *cycles =
            ran ? record_counter(report_latest(shader)->statistics, "Executed cycles") : NULL;
        if (!cycles)
            continue;
        if (!rows.count || rows.items[rows.count - 1].pipeline != shader->pipeline)
            array_push(report->arena, &rows, (Row){shader->pipeline, .ran = ran});
        rows.items[rows.count - 1].cycles += cycles->value;
        if (!report_latest(shader)->variant)
            rows.items[rows.count - 1].invocations +=
                ran->stages[shader->stage->info.stage].counts.invocations;
        total += (double)cycles->value;
    }
    if (!rows.count)
        return;
    array_sort(&rows, compare_rows);
    fprintf(stream, "\n%s, by executed cycles\n  %6s %15s %13s %7s  %s\n",
            escape_line(report->arena, target->name), "Share", "Cycles", "Invocations", "Calls", "Pipeline");
    size_t shown = report_list_length(report, rows.count);
    for (const Row *row = rows.items; row < rows.items + shown; row++) {
        fprintf(stream, "  %5.1f%% %15" PRIu64 " %13" PRIu64 " %7" PRIu64 "  " HASH_FORMAT " %s%s%s\n",
                total > 0 ? 100 * (double)row->cycles / total : 0, row->cycles, row->invocations,
                row->ran->calls, row->ran->hash, escape_line(report->arena, row->pipeline->title),
                row->ran->label ? ", in " : "",
                row->ran->label ? escape_line(report->arena, row->ran->label) : "");
        print_caveats(report, stream, row);
    }
    report_print_rest(stream, rows.count - shown);
}

static void print_uncounted(Report *report, FILE *stream)
{
    Strings stages = {0};
    size_t idle = 0;
    array_foreach (const ReportPipeline, item, &report->pipelines) {
        const RecordPipeline *pipeline = item->latest;
        bool is_known = true;
        array_foreach (const RecordStage, stage, &pipeline->stages) {
            is_known &= stage->counted;
            if (stage->not_counted && !pipeline->library)
                array_push(report->arena, &stages,
                           arena_format(report->arena, HASH_FORMAT " %s: %s", pipeline->hash,
                                        vkrefit_stage_name(stage->info.stage), stage->not_counted));
        }
        idle += is_known && !pipeline->library && !profile_find(&report->after->profile, pipeline->hash);
    }
    if (idle)
        fprintf(stream, "\nPipelines that never ran in the counted frames: %zu\n", idle);
    if (!stages.count)
        return;
    fputs("\nNot counted, and so missing from the shares\n", stream);
    size_t shown = report_list_length(report, stages.count);
    for (size_t i = 0; i < shown; i++)
        fprintf(stream, "  %s\n", escape_line(report->arena, stages.items[i]));
    report_print_rest(stream, stages.count - shown);
}

void report_print_profile(Report *report, FILE *stream)
{
    fprintf(stream,
            "Submissions counted: %" PRIu64
            ". Cycles are shader cycles by a model, with no bandwidth, cache or "
            "fixed-function time.\n",
            report->after->profile.submissions);
    array_foreach (const ReportTarget, target, &report->targets)
        print_ranking(report, stream, target);
    print_uncounted(report, stream);
    putc('\n', stream);
}
