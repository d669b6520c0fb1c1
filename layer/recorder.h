/* The background work. One thread stores each pipeline's modules and a `pending` record, so that little can
 * be lost. Workers of low priority then compile the pipeline and write its full record. */
#pragma once

#include "log/pipeline.h"
#include "session.h"

/* Takes over `pipeline`. One that the driver has `refused` is logged only if we find an invalid stage in it.
 */
void recorder_add_pipeline(Session *session, Pipeline *pipeline, bool refused);

/* `subject` is "pipeline" or "module". */
void recorder_add_name(Session *session, const char *subject, uint64_t hash, const char *name);

/* Takes over `event`, which describes the GPU and may be NULL. */
void recorder_add_device(Session *session, json_object *event);

/* Saves what the cache has only in memory, so that the game need not wait for the disk. */
void recorder_add_cache_entry(Session *session, uint64_t key, Blob *value);

/* Ends the threads, within a second. What they do not get to stays `pending`. */
void recorder_finish(void);
void recorder_after_fork(void);
