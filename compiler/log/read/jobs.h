/* Work on several threads whose results come out in the order of its inputs. */
#pragma once

#include <stdint.h>

typedef struct {
    /* Returns the next job, or NULL at the end. One call at a time. */
    void *(*next)(void *context);
    /* Any number of calls at a time. */
    void (*work)(void *context, void *job);
    /* One call at a time, in the order of next(). */
    void (*finish)(void *context, void *job);
    void *context;
    uint32_t threads; /* 0: one for each core that the process may use */
} Jobs;

/* Returns when all are finished. Only so many jobs for each thread exist at once. */
void jobs_run(const Jobs *jobs);
