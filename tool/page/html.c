/* The page is fixed (web/). All that comes from a log goes in as JSON, which its script only ever sets as
 * text. */
#include "page/html.h"

#include "page/parts.h"

#include <string.h>

static const unsigned char frame[] = {
#include "report_page.inc"
    0,
};

#define DATA_MARK "<!-- data -->"
#define MOST_STATISTICS 100

static void add_statistic(Arena *arena, PageStatistics *statistics, VkrefitStatistic statistic)
{
    array_foreach (VkrefitStatistic, known, statistics) {
        if (strcmp(known->name, statistic.name) == 0)
            return;
    }
    if (statistics->count < MOST_STATISTICS)
        array_push(arena, statistics, statistic);
}

static PageStatistics list_statistics(Arena *arena, const ReportTarget *target)
{
    PageStatistics statistics = {0};
    for (size_t i = 0; target->family && i < target->family->statistic_count; i++)
        add_statistic(arena, &statistics, target->family->statistics[i]);
    array_foreach (ReportShader, shader, &target->shaders) {
        array_foreach (const VkrefitCounter, counter, &report_latest(shader)->statistics)
            add_statistic(arena, &statistics,
                          (VkrefitStatistic){counter->name, counter->name, counter->name, false});
    }
    return statistics;
}

static Page prepare(Report *report, FILE *stream)
{
    Arena *arena = report->arena;
    Page page = {report, stream, .rows = {0}};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        array_foreach (ReportStage, pair, &pipeline->stages)
            array_push(arena, &page.rows, (PageRow){pipeline, pair});
    }
    array_foreach (ReportTarget, target, &report->targets)
        array_push(arena, &page.targets, *target);
    if (!page.targets.count)
        array_push(arena, &page.targets, (ReportTarget){.name = "none"});
    page.statistics = arena_array(arena, PageStatistics, page.targets.count);
    for (size_t i = 0; i < page.targets.count; i++)
        page.statistics[i] = list_statistics(arena, &page.targets.items[i]);
    return page;
}

void html_print(Report *report, const char **details, FILE *stream)
{
    const char *start = (const char *)frame, *mark = strstr(start, DATA_MARK);
    fwrite(start, 1, mark - start, stream);
    Page page = prepare(report, stream);
    page_print_overview(&page);
    page_print_names(&page);
    for (size_t i = 0; i < page.targets.count; i++)
        page_print_figures(&page, i);
    for (size_t i = 0; i < report->pipelines.count; i++) {
        if (details[i])
            fprintf(stream, "<script type=\"text/plain\" id=\"details-%zu\">%s</script>\n", i, details[i]);
    }
    fputs(mark + strlen(DATA_MARK), stream);
}
