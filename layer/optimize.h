/* Optimizes for a game that is waiting, but only for so long. */
#pragma once

#include "session.h"

/* A deadline for a game that will not wait at all. */
#define OPTIMIZE_ONLY_CACHED 0

/* Returns the unit's stages with their results, in `arena`, and their optimized code, in `code_arena`.
 * Returns NULL, and a reason that lasts, if there are none by `deadline`; the work then goes on in the
 * background, for the cache.
 */
const RecordStage *optimize_unit(Session *session, RecordPipeline unit, uint64_t deadline, Arena *arena,
                                 Arena *code_arena, const char **reason);

/* The same from a value of the cache; NULL if that is damaged or memory runs out. */
const RecordStage *optimize_unpack(const Blob *value, size_t count, bool is_cached, Arena *arena,
                                   Arena *code_arena);

void optimize_after_fork(void);
