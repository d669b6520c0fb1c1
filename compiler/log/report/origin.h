/* Says where a log's figures come from: which runs, and on which GPU. */
#pragma once

#include "log/report/report.h"

/* Such as "run 2 of 2 (...), captured on ..."; NULL if there is nothing to say. Not escaped. */
char *origin_describe(LogPool *pool, const Log *log);
/* For a terminal. With one log, it also lists the runs that there are to choose from. */
void origin_print(Report *report, FILE *stream);
