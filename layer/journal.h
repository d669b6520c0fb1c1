/* A process's log in one capture folder, opened when there is something to write. */
#pragma once

#include "record/capture.h"
#include "record/description.h"
#include "settings.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct Journal {
    struct Journal *next;
    const Settings *settings; /* of the first session to use it; they name its folder and its program */

    pthread_mutex_t lock; /* for the file; never taken by the game's threads */
    Capture *capture;
    const Settings *announced; /* the settings that the last `process` event was for */
    atomic_bool broken;        /* writing has failed, and the user has been told */

    atomic_size_t pipelines, stages, substituted, pending;
} Journal;

/* These return false if the journal is broken. */
bool journal_store(Journal *journal, const Description *pipeline);
/* `line` was made under `settings`. NULL means that memory ran out. */
bool journal_append(Journal *journal, const Settings *settings, const char *line);
bool journal_append_record(Journal *journal, const Settings *settings, const RecordPipeline *pipeline);

/* Text with its NUL, or NULL. */
Blob *journal_line_of(const RecordEvent *event);

/* Writes the `summary` event, and the same on standard error. */
void journal_summarize(Journal *journal, bool quiet);
void journal_after_fork(Journal *journal);
