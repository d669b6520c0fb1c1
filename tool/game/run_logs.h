/* Finds the logs that one `vkrefit run` made, wherever the layer chose to put them. */
#pragma once

#include "base/strings.h"

typedef struct {
    const char *id;
    const char *list;   /* the file in which the layer names each log; NULL if it could not be made */
    const char *folder; /* the capture folder if we know it, else NULL */
    Strings old_logs;   /* in `folder` */
} RunLogs;

/* Before the game starts. Sets the variables that tell the layer of this run. */
RunLogs run_logs_begin(const char *folder);
/* After it has ended. Those of one folder are together. */
Strings run_logs_end(const RunLogs *run);
