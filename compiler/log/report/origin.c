#include "log/report/origin.h"

#include "log/report/escape.h"

char *origin_describe(LogPool *pool, const Log *log)
{
    Strings parts = {0};
    const char *choice = runs_describe_choice(pool, log->runs);
    if (choice)
        list_add(pool, &parts, choice);
    if (log->devices.count)
        list_add(pool, &parts,
                 pool_format(pool, "captured on %s", strings_join(pool, log->devices, " and ")));
    return parts.count ? strings_join(pool, parts, ", ") : NULL;
}

static void print_runs(Report *report, FILE *stream, LogRuns runs)
{
    /* Each of several folders has numbers of its own. */
    if (runs.count < 2 || runs.items[runs.count - 1].number != runs.count)
        return;
    fputs("For another, give --run with its number, or --run all:\n", stream);
    size_t first = runs.count - report_list_length(report, runs.count);
    if (first)
        fprintf(stream, "  %zu earlier, and\n", first);
    for (const LogRun *run = runs.items + first; run < runs.items + runs.count; run++)
        fprintf(stream, "  %3zu  %s\n", run->number,
                escape_line(&report->pool, runs_describe_one(&report->pool, run)));
}

void origin_print(Report *report, FILE *stream)
{
    LogPool *pool = &report->pool;
    const char *before = report->before ? origin_describe(pool, report->before) : NULL;
    const char *after = origin_describe(pool, report->after);
    if (before)
        fprintf(stream, "Before: %s\n", escape_line(pool, before));
    if (after)
        fprintf(stream, "%s %s\n", report->before ? "After: " : "Shown:", escape_line(pool, after));
    if (!report->before)
        print_runs(report, stream, report->after->runs);
    else if (before || after)
        putc('\n', stream);
}
