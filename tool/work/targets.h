/* Targets by name, whether they are our generators or real drivers. A driver is opened when it is first
 * named, and stays open until the command ends. Any thread may call these. */
#pragma once

#include "record/setup.h"

/* What is known of a real driver; or NULL, and `error` says how to get it. */
const RecordDriver *targets_open_driver(const char *target, VkrefitError *error);

/* Adds one target's programs to the stages of `pipeline`, after record_note_optimized(). A generator starts
 * from `optimized`. A driver gets the pipeline's own modules or, with `substitute`, those of `optimized`, in
 * the same layout and state. */
void targets_compile(Arena *arena, const char *target, RecordExtras extras, bool substitute,
                     const VkrefitPipeline *optimized, RecordPipeline *pipeline);

/* record_finish(), and then the setup's drivers. */
bool targets_finish(Arena *arena, const RecordSetup *setup, const VkrefitPipeline *optimized,
                    RecordPipeline *pipeline);

/* record_tune(), for a generator or a driver. */
VkrefitPipeline *targets_tune(Arena *arena, const RecordSetup *setup, const char *target,
                              RecordPipeline *pipeline, unsigned flags);
