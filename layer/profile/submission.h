/* Counts on their way back. The game's submission goes to the driver untouched. One of ours follows it, which
 * saves the snapshots before the game can submit the same commands again, and signals a fence. */
#pragma once

#include "recording.h"

/* ---- frames.c ---- */

/* Numbers a submission that has work. Returns whether it is to be counted. */
bool frames_place(const Session *session, RecordSubmission *submission);
void frames_note_swapchain(void);
void frames_present(Session *session);

/* ---- submission.c ---- */

/* What our own submissions need. */
typedef struct Errand {
    struct Errand *next;
    uint32_t family;
    VkCommandPool pool;
    VkCommandBuffer before, after;
    VkFence fence;
} Errand;

typedef struct {
    uint64_t key;
    Recording *recording;
    uint32_t repeats;
    const char *queue_label;
    LabelStack labels; /* those that were open before it */
    size_t offset;     /* of its snapshots, one after the other, in the results */
} Submitted;

/* The counters before the submission, where work that is not counted has moved them. */
typedef struct {
    Counters *counters;
    size_t offset;
} Baseline;

typedef struct Submission {
    struct Submission *next;
    Profiler *profiler;
    RecordSubmission record;
    bool is_refused;
    ARRAY(Submitted *) recordings;
    ARRAY(Baseline) baselines;
    size_t size;
    Range *results;
    Errand *errand;
    bool is_reading; /* it is among its counters' readers */
    Arena arena;
} Submission;

typedef struct {
    Object object;
    uint32_t family;
    LabelStack own_labels, labels; /* the queue's and its command buffers'; they need the lock */
} Queue;

/* These go around the game's call. The first returns NULL if nothing is to be read back. */
Submission *submission_begin(Profiler *profiler, VkQueue handle, const VkCommandBuffer *handles,
                             size_t count);
void submission_end(Submission *submission, VkQueue queue, VkResult games_result);
/* The GPU must have finished with it. */
void submission_destroy(Submission *submission);
void errands_destroy(Profiler *profiler);

/* ---- collector.c: a thread that waits for submissions, so that the game never does ---- */

bool collector_start(Profiler *profiler);
void collector_add(Profiler *profiler, Submission *submission);
void collector_end(Profiler *profiler);

/* ---- tally.c ---- */

/* Turns the results of a list of finished submissions into the log's events. */
void tally_and_log(Profiler *profiler, Submission *first);
