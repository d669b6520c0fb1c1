/* Work on several threads whose results come out in the order of its inputs. */
#pragma once

#include "util/arena.h"

typedef struct {
    size_t count;
    /* Any number of calls at a time. Returns the job's result, for which `arena` lasts. */
    void *(*work)(void *context, size_t index, Arena *arena);
    /* One call at a time, in the order of the indices. After false, no further job is started. */
    bool (*finish)(void *context, void *result);
    void *context;
    uint32_t threads; /* 0: one for each core that the process may use */
} Jobs;

/* Returns when all are finished. Only so many jobs for each thread exist at once. */
void jobs_run(const Jobs *jobs);
