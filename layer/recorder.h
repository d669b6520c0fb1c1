/* The background work. One thread stores each pipeline's modules and a `pending` record, so that little can
 * be lost. Workers of low priority then compile the pipeline and write its full record. */
#pragma once

#include "record/description.h"
#include "session.h"

/* Takes over `pipeline`. One that the driver has `refused` is logged only if we find an invalid stage in it.
 */
void recorder_add_pipeline(Session *session, Description *pipeline, bool refused);

void recorder_add_name(Session *session, RecordName name);
void recorder_add_submission(Session *session, const RecordSubmission *submission);

/* Takes over the line `event`, which describes the GPU and may be NULL. */
void recorder_add_device(Session *session, Blob *event);

/* Saves what the cache has only in memory, so that the game need not wait for the disk. */
void recorder_add_cache_entry(Session *session, uint64_t key, Blob *value);

/* Ends the threads, within a second. What they do not get to stays `pending`. */
void recorder_finish(void);
void recorder_after_fork(void);
