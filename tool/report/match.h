/* Lines up the pipelines of two logs. */
#pragma once

#include "input/log.h"

/* What shows that two pipelines are one. */
typedef enum {
    MATCH_NONE,
    MATCH_HASH,
    MATCH_PATH, /* the same, or after a move that most files made */
    MATCH_NAME,
    MATCH_SHADERS, /* which the game uses with other state or specialization */
    MATCH_FILE_NAME,
    MATCH_LIKENESS,
    MATCH_KIND_COUNT,
} MatchKind;

/* Either is NULL for a pipeline that only the other log has. */
typedef struct {
    const RecordPipeline *before, *after;
    MatchKind kind;
} Match;

typedef ARRAY(Match) Matches;

/* Has each file of a log, even those that hold equal modules. Pairs come first, then what is new, then what
 * was removed. `before` may be NULL. */
Matches match_logs(Arena *arena, const Log *before, const Log *after);

/* To follow "matched by", such as "file name". */
const char *match_kind_text(MatchKind kind);

/* Such a pair may be unrelated, so every report names it. */
static inline bool match_is_guess(MatchKind kind)
{
    return kind >= MATCH_FILE_NAME;
}

/* The length of the folder, with its slash, that all of a log's sources are in. */
size_t match_common_folder_length(const Log *log);
