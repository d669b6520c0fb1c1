#include "report/origin.h"

#include "base/escape.h"
#include "report/drivers.h"

char *origin_describe(Arena *arena, const Log *log)
{
    Strings parts = {0};
    const char *choice = runs_describe_choice(arena, log->runs);
    if (choice)
        array_push(arena, &parts, choice);
    if (log->devices.count)
        array_push(arena, &parts,
                   arena_format(arena, "captured on %s", strings_join(arena, log->devices, " and ")));
    return parts.count ? strings_join(arena, parts, ", ") : NULL;
}

static void print_runs(Report *report, FILE *stream, LogRuns runs)
{
    /* Each of several folders has numbers of its own. */
    if (runs.count < 2 || runs.items[runs.count - 1].number != runs.count)
        return;
    fputs("For another, give --run with its number, or --run all; --run previous,last compares two:\n",
          stream);
    size_t first = runs.count - report_list_length(report, runs.count);
    if (first)
        fprintf(stream, "  %zu earlier, and\n", first);
    for (const LogRun *run = runs.items + first; run < runs.items + runs.count; run++)
        fprintf(stream, "  %3zu  %s\n", run->number,
                escape_line(report->arena, runs_describe_one(report->arena, run)));
}

void origin_print(Report *report, FILE *stream)
{
    Arena *arena = report->arena;
    const char *before = report->before ? origin_describe(arena, report->before) : NULL;
    const char *after = origin_describe(arena, report->after);
    if (before)
        fprintf(stream, "Before: %s\n", escape_line(arena, before));
    if (after)
        fprintf(stream, "%s %s\n", report->before ? "After: " : "Shown:", escape_line(arena, after));
    if (!report->before)
        print_runs(report, stream, report->after->runs);
    Strings notes = drivers_notes(arena, report);
    array_foreach (const char *, note, &notes)
        fprintf(stream, "%s\n", escape_line(arena, *note));
    if (report->before && (before || after || notes.count))
        putc('\n', stream);
}

const char *origin_run_option(Arena *arena, const Log *log)
{
    if (log->run == RUNS_LAST)
        return "";
    if (log->run == RUNS_NEWEST || log->run == RUNS_PREVIOUS)
        return log->run == RUNS_NEWEST ? " --run last" : " --run previous";
    return log->run == RUNS_ALL ? " --run all" : arena_format(arena, " --run %u", log->run);
}
