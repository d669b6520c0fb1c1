/* What a log says of the process that wrote it, read from its two ends alone. */
#pragma once

#include "record/model.h"

typedef struct {
    const char *path;
    bool is_readable;   /* its first line is JSON */
    bool is_from_layer; /* that line is `event` */
    bool has_pipeline;
    RecordProcess event;
    const char *ended; /* NULL if it has no summary */
} LogProcess;

LogProcess process_of_log(Arena *arena, const char *path);

/* The log in which `vkrefit run` finishes what the log at `path` left pending. */
char *process_finished_log(Arena *arena, const char *path);
