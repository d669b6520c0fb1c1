#include "log/read/runs.h"

#include <json-c/linkhash.h>
#include <string.h>

typedef LIST(LogProcess) Processes;

static int compare_times(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_processes(const void *first, const void *second)
{
    const LogProcess *a = first, *b = second;
    int order = compare_times(a->started, b->started);
    order = order ? order : ORDER(a->is_from_layer, b->is_from_layer);
    return order ? order : strcmp(a->path, b->path);
}

static bool belongs_to(const LogProcess *process, const LogRun *run)
{
    const LogProcess *other = &run->process;
    if (process->run || other->run)
        return process->run && other->run && strcmp(process->run, other->run) == 0;
    if (!process->is_from_layer || !other->is_from_layer)
        return process->is_from_layer == other->is_from_layer;
    return process->started && compare_times(process->started, run->ended) < 0;
}

static LogRun *add_process(LogPool *pool, LogRuns *runs, const LogProcess *process)
{
    size_t index = runs->count;
    while (index && !belongs_to(process, &runs->items[index - 1]))
        index--;
    if (!index) {
        list_add(pool, runs, (LogRun){*process, .number = runs->count + 1});
        index = runs->count;
    }
    LogRun *run = &runs->items[index - 1];
    if (process->has_pipeline && !run->process.has_pipeline)
        run->process = *process;
    if (compare_times(process->ended, run->ended) > 0)
        run->ended = process->ended;
    run->process_count += process->is_from_layer;
    list_add(pool, &run->files, process->path);
    return run;
}

/* A file that cannot be placed goes to `unplaced`, so that reading it names the damage. */
static LogRuns group_files(LogPool *pool, Strings paths, Strings *unplaced)
{
    /* Holds each path, with that of the log which it finishes, if any. */
    struct lh_table *finishes = pool_require(lh_kchar_table_new(64, NULL));
    for (size_t i = 0; i < paths.count; i++)
        lh_table_insert(finishes, paths.items[i], NULL);
    Processes processes = {0};
    for (size_t i = 0; i < paths.count; i++) {
        LogProcess process = process_of_log(pool, paths.items[i]);
        struct lh_entry *finished = lh_table_lookup_entry(finishes, process_finished_log(pool, process.path));
        if (finished && process.is_readable)
            lh_entry_set_val(finished, (void *)process.path);
        list_add(pool, &processes, process);
    }
    list_sort(&processes, compare_processes);

    LogRuns runs = {0};
    list_foreach (LogProcess, process, &processes) {
        void *original = NULL;
        if (lh_table_lookup_ex(finishes, process->path, &original) && original)
            continue;
        Strings *files = process->is_readable ? &add_process(pool, &runs, process)->files : NULL;
        const char *finished = process_finished_log(pool, process->path);
        if (!files)
            list_add(pool, unplaced, process->path);
        else if (lh_table_lookup_ex(finishes, finished, NULL))
            list_add(pool, files, finished);
    }
    lh_table_free(finishes);
    return runs;
}

static size_t last_number(LogRuns runs)
{
    if (!runs.count || !runs.items[runs.count - 1].process.started)
        return RUNS_ALL;
    size_t number = runs.count;
    while (number && !runs.items[number - 1].process.has_pipeline)
        number--;
    return number ? number : runs.count;
}

static bool share_folder(const char *a, const char *b)
{
    size_t length = strlen(a) - strlen(basename(a));
    return strncmp(a, b, length) == 0 && !strchr(b + length, '/');
}

Strings runs_choose(LogPool *pool, Strings paths, uint32_t choice, LogRuns *runs)
{
    Strings files = {0};
    for (size_t start = 0, end = 0; start < paths.count; start = end) {
        while (end < paths.count && share_folder(paths.items[start], paths.items[end]))
            end++;
        LogRuns found = group_files(pool, (Strings){paths.items + start, end - start}, &files);
        size_t number = choice == RUNS_LAST ? last_number(found) : choice;
        list_foreach (LogRun, run, &found) {
            run->chosen = number == RUNS_ALL || number == run->number;
            for (size_t i = 0; run->chosen && i < run->files.count; i++)
                list_add(pool, &files, run->files.items[i]);
            list_add(pool, runs, *run);
        }
    }
    return files;
}

char *runs_describe_one(LogPool *pool, const LogRun *run)
{
    enum { DATE = sizeof "2026-01-31" - 1, TIME = sizeof "18:00:05" - 1 };
    const LogProcess *process = &run->process;
    if (!process->is_from_layer)
        return pool_string(pool, "logs that are not the layer's");
    Strings parts = {0};
    list_add(pool, &parts, process->program ? process->program : "a program");
    if (run->process_count > 1)
        list_add(pool, &parts, pool_format(pool, "%zu processes", run->process_count));
    if (process->started && strlen(process->started) > DATE + TIME)
        list_add(
            pool, &parts,
            pool_format(pool, "%.*s %.*s UTC", DATE, process->started, TIME, process->started + DATE + 1));
    if (process->mode && strcmp(process->mode, "log") != 0)
        list_add(pool, &parts, process->mode);
    if (process->math && strcmp(process->math, "exact") != 0)
        list_add(pool, &parts, pool_format(pool, "%s math", process->math));
    if (!process->has_pipeline)
        list_add(pool, &parts, "no pipeline");
    return strings_join(pool, parts, ", ");
}

char *runs_describe_choice(LogPool *pool, LogRuns runs)
{
    size_t folders = 0, chosen_count = 0;
    const LogRun *chosen = NULL;
    list_foreach (const LogRun, run, &runs) {
        folders += run->number == 1;
        chosen_count += run->chosen;
        chosen = run->chosen ? run : chosen;
    }
    if (folders == runs.count || !chosen)
        return NULL;
    if (chosen_count == runs.count)
        return pool_format(pool, "all %zu runs together", runs.count);
    if (folders > 1)
        return pool_format(pool, "%zu of the %zu runs in %zu folders", chosen_count, runs.count, folders);
    return pool_format(pool, "run %zu of %zu (%s)", chosen->number, runs.count,
                       runs_describe_one(pool, chosen));
}
