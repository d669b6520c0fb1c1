/* What a log says of the process that wrote it, read from its two ends alone. */
#pragma once

#include "log/read/memory.h"

#include <stdbool.h>

/* A text is NULL where the log has none. Times are UTC in ISO 8601, and so compare as text. */
typedef struct {
    const char *path;
    bool is_readable;   /* its first line is JSON */
    bool is_from_layer; /* that line is a "process" event */
    bool has_pipeline;
    const char *run, *program, *mode, *math;
    const char *started, *ended;
} LogProcess;

LogProcess process_of_log(LogPool *pool, const char *path);

/* The log in which `vkrefit run` finishes what the log at `path` left pending. */
char *process_finished_log(LogPool *pool, const char *path);
