/* Optimizes for a game that is waiting, but only for so long. */
#pragma once

#include "session.h"

/* What became of one stage. */
typedef struct {
    VkrefitStatus status; /* VKREFIT_INVALID if the validator rejects the module, for whatever reason */
    const char *reason;   /* unless VKREFIT_OK */
    const uint32_t *code;
    size_t size;
} Optimized;

/* A deadline for a game that will not wait at all. */
#define OPTIMIZE_ONLY_CACHED 0

/* Returns an item for each of the unit's stages, in `pool`. Returns NULL, and a reason that lasts, if there
 * are none by `deadline`; the work then goes on in the background, for the cache. */
const Optimized *optimize_unit(Session *session, LogPipeline unit, uint64_t deadline, LogPool *pool,
                               const char **reason);

void optimize_after_fork(void);
