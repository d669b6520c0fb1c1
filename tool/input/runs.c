#include "input/runs.h"

#include <stdlib.h>
#include <string.h>

typedef ARRAY(LogProcess) Processes;

static int compare_times(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_processes(const void *first, const void *second)
{
    const LogProcess *a = first, *b = second;
    int order = compare_times(a->event.started, b->event.started);
    order = order ? order : ORDER(a->is_from_layer, b->is_from_layer);
    return order ? order : strcmp(a->path, b->path);
}

static bool belongs_to(const LogProcess *process, const LogRun *run)
{
    const LogProcess *other = &run->process;
    if (process->event.run || other->event.run)
        return process->event.run && other->event.run && strcmp(process->event.run, other->event.run) == 0;
    if (!process->is_from_layer || !other->is_from_layer)
        return process->is_from_layer == other->is_from_layer;
    return process->event.started && compare_times(process->event.started, run->ended) < 0;
}

static LogRun *add_process(Arena *arena, LogRuns *runs, const LogProcess *process)
{
    size_t index = runs->count;
    while (index && !belongs_to(process, &runs->items[index - 1]))
        index--;
    if (!index) {
        array_push(arena, runs, (LogRun){*process, .number = runs->count + 1});
        index = runs->count;
    }
    LogRun *run = &runs->items[index - 1];
    if (process->has_pipeline && !run->process.has_pipeline)
        run->process = *process;
    if (compare_times(process->ended, run->ended) > 0)
        run->ended = process->ended;
    run->process_count += process->is_from_layer;
    array_push(arena, &run->files, process->path);
    return run;
}

/* A file that cannot be placed goes to `unplaced`, so that reading it names the damage. */
static LogRuns group_files(Arena *arena, Strings paths, Strings *unplaced)
{
    HashSet present = {0}, finishing = {0};
    Processes processes = {0};
    array_foreach (const char *, path, &paths) {
        LogProcess process = process_of_log(arena, *path);
        strings_set_add(arena, &present, *path);
        if (process.is_readable)
            strings_set_add(arena, &finishing, process_finished_log(arena, *path));
        array_push(arena, &processes, process);
    }
    array_sort(&processes, compare_processes);

    LogRuns runs = {0};
    array_foreach (LogProcess, process, &processes) {
        if (hash_set_find_text(&finishing, process->path))
            continue;
        if (!process->is_readable) {
            array_push(arena, unplaced, process->path);
            continue;
        }
        LogRun *run = add_process(arena, &runs, process);
        const char *finished = process_finished_log(arena, process->path);
        if (hash_set_find_text(&present, finished))
            array_push(arena, &run->files, finished);
    }
    return runs;
}

/* Of the last run with a pipeline, up to run `number`; 0 if there is none. */
static size_t last_with_pipeline(LogRuns runs, size_t number)
{
    while (number && !runs.items[number - 1].process.has_pipeline)
        number--;
    return number;
}

static size_t resolve_choice(LogRuns runs, uint32_t choice)
{
    size_t last = last_with_pipeline(runs, runs.count);
    if (choice == RUNS_PREVIOUS)
        return last ? last_with_pipeline(runs, last - 1) : 0;
    if (choice == RUNS_LAST && (!runs.count || !runs.items[runs.count - 1].process.event.started))
        return RUNS_ALL;
    if (choice == RUNS_LAST || choice == RUNS_NEWEST)
        return last ? last : runs.count;
    return choice;
}

static bool share_folder(const char *a, const char *b)
{
    size_t length = strlen(a) - strlen(basename(a));
    return strncmp(a, b, length) == 0 && !strchr(b + length, '/');
}

Strings runs_choose(Arena *arena, Strings paths, uint32_t choice, LogRuns *runs)
{
    Strings files = {0};
    for (size_t start = 0, end = 0; start < paths.count; start = end) {
        while (end < paths.count && share_folder(paths.items[start], paths.items[end]))
            end++;
        LogRuns found = group_files(arena, strings_of(paths.items + start, end - start), &files);
        size_t number = resolve_choice(found, choice);
        array_foreach (LogRun, run, &found) {
            run->chosen = number == RUNS_ALL || number == run->number;
            for (size_t i = 0; run->chosen && i < run->files.count; i++)
                array_push(arena, &files, run->files.items[i]);
            array_push(arena, runs, *run);
        }
    }
    return files;
}

char *runs_describe_one(Arena *arena, const LogRun *run)
{
    enum { DATE = sizeof "2026-01-31" - 1, TIME = sizeof "18:00:05" - 1 };
    const LogProcess *process = &run->process;
    if (!process->is_from_layer)
        return arena_text(arena, "logs that are not the layer's");
    Strings parts = {0};
    array_push(arena, &parts, process->event.program ? process->event.program : "a program");
    if (run->process_count > 1)
        array_push(arena, &parts, arena_format(arena, "%zu processes", run->process_count));
    if (process->event.started && strlen(process->event.started) > DATE + TIME)
        array_push(arena, &parts,
                   arena_format(arena, "%.*s %.*s UTC", DATE, process->event.started, TIME,
                                process->event.started + DATE + 1));
    if (process->event.mode && strcmp(process->event.mode, "log") != 0)
        array_push(arena, &parts, process->event.mode);
    if (process->event.settings && process->event.settings->math == VKREFIT_MATH_FAST)
        array_push(arena, &parts, "fast math");
    if (!process->has_pipeline)
        array_push(arena, &parts, "no pipeline");
    return strings_join(arena, parts, ", ");
}

char *runs_describe_choice(Arena *arena, LogRuns runs)
{
    size_t folders = 0, chosen_count = 0;
    const LogRun *chosen = NULL;
    array_foreach (const LogRun, run, &runs) {
        folders += run->number == 1;
        chosen_count += run->chosen;
        chosen = run->chosen ? run : chosen;
    }
    if (folders == runs.count || !chosen)
        return NULL;
    if (chosen_count == runs.count)
        return arena_format(arena, "all %u runs together", runs.count);
    if (folders > 1)
        return arena_format(arena, "%zu of the %u runs in %zu folders", chosen_count, runs.count, folders);
    return arena_format(arena, "run %zu of %u (%s)", chosen->number, runs.count,
                        runs_describe_one(arena, chosen));
}
