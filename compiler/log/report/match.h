/* Lines up the pipelines of two logs. */
#pragma once

#include "log/read/log.h"

#define MOST_STAGES_IN_NAME 5

/* Either is NULL for a pipeline that only the other log has. */
typedef struct {
    const LoggedPipeline *before, *after;
} Match;

typedef struct {
    LIST(Match) matches; /* those of the later log come first, in its order */
    size_t by_name;      /* how many have different hashes */
} Matching;

/* `before` may be NULL. */
Matching match_logs(LogPool *pool, const Log *before, const Log *after);

/* What the game or a file calls the pipeline; NULL if neither does. */
const char *match_name(LogPool *pool, const LoggedPipeline *pipeline);

/* The length of the folder, with its slash, that all of a log's sources are in. */
size_t match_common_folder_length(const Log *log);
