/* A log, or the logs of a capture folder, in memory: the last record of each pipeline. For the main thread,
 * since all of it lies in command_arena(). */
#pragma once

#include "input/runs.h"

#include <sys/types.h>

/* A record as reports need it, and where the whole of it is. */
typedef struct {
    RecordPipeline record; /* one of the layer's has the settings of its process */
    const char *program;   /* of that process */
    const char *file;
    off_t offset; /* negative if the file cannot be read again */
    size_t line;
    size_t index; /* in the log's pipelines */
} LogEntry;

/* For a pipeline of a Log. */
static inline const LogEntry *log_entry(const RecordPipeline *pipeline)
{
    return (const LogEntry *)pipeline;
}

typedef ARRAY(RecordPipeline *) LogPipelines;

/* Starts as (Log){.run = ...}. */
typedef struct {
    uint32_t run; /* of a folder: RUNS_LAST, RUNS_ALL or a number */

    const char *path;
    Strings files;
    LogRuns runs;           /* of a folder, read or not */
    Strings devices;        /* the GPUs that captured it, with their drivers */
    LogPipelines pipelines; /* in the order of their first records */
    LogPipelines copies;    /* records that were replaced by that of another file with the same module */
    size_t damaged_lines;   /* each was complained of, and left out */
} Log;

/* Complains of each file that cannot be read, is no log, or has a newer format, and returns false if that
 * leaves nothing. "-" is standard input. */
bool log_read_files(Log *log, Strings paths);

/* Reads the whole record from its file again, with the names that later lines gave. Any thread may call it.
 */
bool log_read_whole(Arena *arena, const RecordPipeline *logged, RecordPipeline *whole, VkrefitError *error);

/* Whether its source holds other pipelines too, being an archive or a capture folder. */
bool log_shares_source(const RecordPipeline *pipeline);
