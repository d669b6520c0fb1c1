/* A log, or the logs of a capture folder, in memory: the last record of each pipeline. */
#pragma once

#include "log/read/memory.h"
#include "log/read/runs.h"
#include "log/record.h"

#include <sys/types.h>

/* A statistic, or how often a rule fired. Packed, since a large log holds tens of millions. */
typedef struct {
    uint64_t name : 20; /* an index into LogNames */
    uint64_t value : 44;
} LoggedCounter;

typedef struct {
    LoggedCounter *items;
    uint32_t count;
} LoggedCounters;

typedef struct {
    const char *target, *status, *reason;
    bool ok; /* it has statistics */
    uint32_t subgroup_size;
    uint64_t hash; /* of the code; 0 if unknown */
    uint64_t time_us;
    LoggedCounters statistics, rules;
} LoggedProgram;

typedef struct {
    const char *stage, *status, *reason;
    const char *entry, *module, *name;
    const char *not_substituted, *validator_message;
    bool substituted;
    uint32_t instructions_before, instructions_after;
    LoggedCounters rules;
    LIST(LoggedProgram) programs;
} LoggedStage;

/* Names are NULL where the record has none, but for `id`, `kind`, `stage` and `status`. */
typedef struct {
    const char *id, *kind, *source, *name;
    const char *program;  /* the process that made it */
    const char *settings; /* as JSON: what it was compiled with; NULL for the defaults */
    bool library;
    bool shares_source; /* with other pipelines: it is an archive or a capture folder */
    LIST(LoggedStage) stages;
    const char *file; /* where the record is; `offset` is negative if it cannot be read again */
    off_t offset;
    size_t line;
} LoggedPipeline;

/* The words that recur in logs, stored once. Logs that are to be compared share one. Empty when zeroed. */
typedef struct {
    Strings list;
    struct lh_table *indices;
    LogPool pool;
} LogNames;

/* -1 if no log has used the name. */
int32_t log_names_find(const LogNames *names, const char *name);
void log_names_release(LogNames *names);

/* Starts as (Log){.names = ..., .complain = ...}. */
typedef struct {
    LogNames *names;
    void (*complain)(const char *format, ...) FORMAT_AT(1);
    uint32_t run; /* of a folder: RUNS_LAST, RUNS_ALL or a number */

    const char *path;
    Strings files;
    LogRuns runs;                     /* of a folder, read or not */
    Strings devices;                  /* the GPUs that captured it, with their drivers */
    LIST(LoggedPipeline *) pipelines; /* in the order of their first records */
    LIST(LoggedPipeline *)
    copies;               /* records that were replaced by that of another file with the same module */
    size_t damaged_lines; /* each was complained of, and left out */
    LogPool pool;
} Log;

/* Reads a file ("-" is standard input) with the log that finishes it, or the chosen runs of a folder or else
 * of its folders. Complains of each file that cannot be read, is no log, or has a newer format, and returns
 * false if that leaves nothing. */
bool log_read(Log *log, const char *path);
bool log_read_files(Log *log, Strings paths);
void log_release(Log *log);

/* The paths of a folder's *.jsonl files, in any case, sorted. */
Strings log_list_folder(LogPool *pool, const char *folder);
/* The same for each of its folders. */
Strings log_list_subfolders(LogPool *pool, const char *folder);

/* The whole record, read again from its file; NULL and `error` if that has changed. */
json_object *log_read_record(const LoggedPipeline *pipeline, VkrefitError *error);

/* NULL if it is absent. */
const LoggedCounter *log_counter(LoggedCounters counters, int32_t name);
const LoggedProgram *log_program(const LoggedStage *stage, const char *target);
bool log_is_pending(const LoggedPipeline *pipeline);
