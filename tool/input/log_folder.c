#include "input/log_folder.h"

#include "base/arenas.h"
#include "base/messages.h"
#include "base/paths.h"

#include <errno.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define LOG_NAMES "*.[jJ][sS][oO][nN][lL]"

static Strings find_logs(Arena *arena, const char *folder, const char *pattern)
{
    size_t length = strlen(folder);
    char *literal = arena_array(arena, char, 2 * length + 1), *end = literal;
    for (size_t i = 0; i < length && folder[i + strspn(folder + i, "/")]; i++) {
        if (strchr("*?[\\", folder[i]))
            *end++ = '\\';
        *end++ = folder[i];
    }
    Strings paths = {0};
    glob_t found = {0};
    glob(arena_format(arena, "%s/%s", literal, pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        array_push(arena, &paths, arena_text(arena, found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

Strings log_list_folder(Arena *arena, const char *folder)
{
    return find_logs(arena, folder, LOG_NAMES);
}

Strings log_list_subfolders(Arena *arena, const char *folder)
{
    return find_logs(arena, folder, "*/" LOG_NAMES);
}

static bool read_folder(Log *log, const char *folder)
{
    Strings paths = log_list_folder(command_arena(), folder);
    if (!paths.count)
        paths = log_list_subfolders(command_arena(), folder);
    if (!paths.count) {
        command_error("%s: %s", folder,
                      access(folder, R_OK)
                          ? strerror(errno)
                          : "the folder holds no log (*.jsonl); `vkrefit compile` makes one from modules");
        return false;
    }
    paths = runs_choose(command_arena(), paths, log->run, &log->runs);
    size_t most_runs = 0;
    bool is_found = log->run == RUNS_LAST || log->run == RUNS_NEWEST || log->run == RUNS_ALL;
    array_foreach (LogRun, run, &log->runs) {
        most_runs = MAX(most_runs, run->number);
        is_found |= run->chosen;
    }
    if (is_found)
        return log_read_files(log, paths);
    if (log->run == RUNS_PREVIOUS)
        command_error("%s has no previous run: fewer than two made a pipeline", folder);
    else
        command_error("%s has no run %u, only %zu", folder, log->run, most_runs);
    return false;
}

bool log_read(Log *log, const char *path)
{
    log->path = strcmp(path, "-") == 0 ? "standard input" : path;
    if (path_is_folder(path))
        return read_folder(log, path);
    if (log->run == RUNS_PREVIOUS) {
        command_error("%s has no previous run: only a capture folder has runs", log->path);
        return false;
    }
    const char *paths[] = {path, process_finished_log(command_arena(), path)};
    bool is_finished = access(path, F_OK) == 0 && access(paths[1], F_OK) == 0;
    return log_read_files(log, strings_of(paths, is_finished ? 2 : 1));
}
