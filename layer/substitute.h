/* Decides what code the driver gets in place of a pipeline's own. */
#pragma once

#include "tuning.h"

typedef struct {
    const uint32_t *code; /* NULL: the stage keeps its own */
    size_t size;
} Substitute;

/* Whether substitute_choose() can have anything to offer. */
bool substitute_is_on(const Session *session);

/* Returns an item for each of the pipeline's own stages, or NULL, and notes in the stages why they have no
 * substitute. The memory comes from `arena`. Unless the cache has the result, this waits for the optimizer,
 * as long as the settings and the create info allow; `*is_complete` tells whether that was enough. */
const Substitute *substitute_choose(Session *session, TuningGpu gpu, Description *pipeline, Arena *arena,
                                    bool *is_complete);

/* Changes with whatever changes the choice. */
uint64_t substitute_settings_hash(const Session *session);
