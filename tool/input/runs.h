/* Tells apart the runs whose logs share a capture folder, and chooses among them. */
#pragma once

#include "base/strings.h"
#include "input/process.h"

#include <stdint.h>

/* Other choices are the number of a run. */
#define RUNS_LAST 0
#define RUNS_ALL UINT32_MAX
#define RUNS_NEWEST (UINT32_MAX - 1)   /* as RUNS_LAST, even where no log has its time */
#define RUNS_PREVIOUS (UINT32_MAX - 2) /* the last with a pipeline before that */

/* The processes of one `vkrefit run` or, without that command, those whose lives overlap. Logs that no
 * process wrote make one run together. */
typedef struct {
    LogProcess process; /* the first that made a pipeline, if any did */
    Strings files;
    size_t process_count;
    const char *ended;
    size_t number; /* from 1 in each folder, oldest first */
    bool chosen;
} LogRun;

typedef ARRAY(LogRun) LogRuns;

/* Adds the runs of `paths`, in which those of a folder are together, to `runs`. Returns the files to read,
 * oldest first. RUNS_LAST is the last run with a pipeline in each folder, and all where no log has its time.
 */
Strings runs_choose(Arena *arena, Strings paths, uint32_t choice, LogRuns *runs);

/* Such as "vkcube, 2026-01-31 18:00:05 UTC, substitute". Not escaped. */
char *runs_describe_one(Arena *arena, const LogRun *run);
/* Such as "run 2 of 3 (...)"; NULL if no folder has more than one. Not escaped. */
char *runs_describe_choice(Arena *arena, LogRuns runs);
