/* A real driver as a target: a pipeline in, programs out. It runs in worker processes, as many as there are
 * threads that ask, and its answers are kept on disk. Each arena here must have a Failure. */
#pragma once

#include "drivers/request.h"

typedef struct DriverTarget DriverTarget;

/* `name` is as record_setup_create() spells it. Starts a worker, to learn whether there is such a driver; if
 * not, returns NULL, and `error` says what to do. The arena must last as long as the target, and is not used
 * after this call. `command` is the vkrefit program, or NULL if that is this one. */
DriverTarget *driver_target_open(Arena *arena, const char *name, const char *command, VkrefitError *error);
/* Ends the workers that are idle. */
void driver_target_rest(DriverTarget *target);

const RecordDriver *driver_target_identity(const DriverTarget *target);

/* The code of the stages that were optimized. */
const Bytes *driver_substitutes(Arena *arena, const VkrefitPipeline *optimized,
                                const RecordPipeline *pipeline);
/* Adds a program to each stage that a driver can be given. With `substitutes`, the driver gets the code of
 * those that are not NULL. Any thread may call it. */
void driver_target_compile(Arena *arena, DriverTarget *target, RecordPipeline *pipeline,
                           const Bytes *substitutes, bool listings);
