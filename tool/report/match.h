/* Lines up the pipelines of two logs. */
#pragma once

#include "input/log.h"

/* Either is NULL for a pipeline that only the other log has. */
typedef struct {
    const RecordPipeline *before, *after;
} Match;

typedef struct {
    ARRAY(Match) matches; /* those of the later log come first, in its order */
    size_t by_name;       /* how many have different hashes */
} Matching;

/* `before` may be NULL. */
Matching match_logs(Arena *arena, const Log *before, const Log *after);

/* The length of the folder, with its slash, that all of a log's sources are in. */
size_t match_common_folder_length(const Log *log);
