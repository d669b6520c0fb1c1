/* Compiles inputs on all cores. Records and messages come out in the inputs' order. */
#pragma once

#include "input/inputs.h"
#include "record/setup.h"

#include <stdio.h>

/* What is said of a stage with a validator_message. */
#define BATCH_TOLERATED "compiled, though the validator rejects it"

typedef struct {
    const char *text;
    const char *cause; /* the same for each pipeline that one bad module spoils, which is named once */
} BatchMessage;

typedef struct {
    const Input *input;
    Arena *arena;
    ARRAY(BatchMessage) messages;
    bool bad;
    const char *text; /* for standard output */
    const char *line; /* its record */
} BatchJob;

typedef struct Batch Batch;
struct Batch {
    const Inputs *inputs;
    const RecordSetup *setup;
    const RecordSettings *settings; /* what the records say of the setup; may be NULL */
    FILE *log;                      /* where records go; may be NULL */
    const char *label;              /* of the progress bar */
    bool quiet;                     /* say nothing of stages that are invalid or unsupported */
    bool as_captured;               /* the records are to join those of the layer that they complete */
    bool reproducible;              /* as in RecordPipeline */
    const char *tolerated;          /* said instead of BATCH_TOLERATED; may be NULL */
    const char *tune_for;           /* a target; may be NULL */
    unsigned flags;                 /* RecordOptimizeFlag */
    /* May be NULL. Called on any thread with what the optimizer made of a job. */
    void (*use)(const Batch *batch, BatchJob *job, const RecordPipeline *pipeline,
                const VkrefitPipeline *optimized);
    const void *context;

    /* Results. */
    size_t record_count;
    bool has_bad;
};

/* Stops early if the log cannot be written, and leaves the cause in errno. */
void batch_run(Batch *batch);

/* Has `message` printed in the job's turn, and counts the job as bad. */
void batch_complain(BatchJob *job, const char *message);
