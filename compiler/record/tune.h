/* Tuning: optimizes a pipeline in each way that the compiler has, and keeps the one that a target does best
 * with. */
#pragma once

#include "record/setup.h"

/* Adds a real driver's programs to the stages of `pipeline`, for the code of `optimized`. */
typedef void RecordAskDriver(void *user, Arena *arena, const char *target, const VkrefitPipeline *optimized,
                             RecordPipeline *pipeline);

typedef struct {
    const char *target;          /* as record_spell_target() gives it */
    RecordAskDriver *ask_driver; /* if it is a real driver */
    void *user;
} RecordTuner;

/* Stands in for record_optimize(), and gives each stage that it has tuned its `tuning`. Without
 * RECORD_KEEP_UNIMPROVED the modules as they came are no candidates, and the default variant is the one to
 * beat. A pipeline that the target cannot compile gets the plain variant, which risks least. */
VkrefitPipeline *record_tune(Arena *arena, const RecordSetup *setup, const RecordTuner *tuner,
                             RecordPipeline *pipeline, unsigned flags);

/* What a target's statistics say of one stage, with its further programs. */
typedef struct {
    uint64_t instructions, waves, spills;
    uint64_t doubt; /* instructions that the real driver may well need beyond those */
} RecordScore;

/* Below 0 if `challenger` is the better, and 0 if they are level. Each has `count` stages. */
int record_compare_scores(const RecordScore *challenger, const RecordScore *holder, size_t count);
