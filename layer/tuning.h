/* The setting `tune_for`. The game's thread only looks for a finished search in the cache; a worker makes the
 * searches that are missing, for later pipelines and runs. */
#pragma once

#include "record/description.h"
#include "session.h"

/* The game's device, as far as a search for the target `driver` depends on it. */
typedef struct {
    const char *name;
    uint32_t driver_version;
} TuningGpu;

/* Returns what optimize_unit() does, and each stage's `tuning`. Or else NULL: then, if the setting is on,
 * `pipeline` has noted that the unit, which is made of its stages, wants a search. */
const RecordStage *tuning_find(Session *session, TuningGpu gpu, Description *pipeline, RecordPipeline unit,
                               Arena *code_arena);

/* Makes the searches that `pipeline` wants, with the code read back from the capture folder. Returns whether
 * a stage has got its `tuning`. */
bool tuning_search(Session *session, Description *pipeline);

/* Ends the drivers' processes that are idle. */
void tuning_rest(Session *session);
void tuning_after_fork(Session *session);
