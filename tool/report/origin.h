/* Says where a log's figures come from: which runs, on which GPU, and from which drivers. */
#pragma once

#include "report/report.h"

/* Such as "run 2 of 2 (...), captured on ..."; NULL if there is nothing to say. Not escaped. */
char *origin_describe(Arena *arena, const Log *log);
/* For a terminal. With one log, it also lists the runs that there are to choose from. */
void origin_print(Report *report, FILE *stream);
/* What a suggested command needs to read the same runs: "", or such as " --run 2". */
const char *origin_run_option(Arena *arena, const Log *log);
