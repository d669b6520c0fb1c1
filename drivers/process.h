/* A worker process: this program again, with one driver in it and no layer. */
#pragma once

#include "drivers/mesa.h"
#include "drivers/request.h"

#include <sys/types.h>

/* The argument by which a program knows that it is to call driver_worker_main(). */
#define DRIVER_WORKER_COMMAND "driver-worker"

/* How to start one. */
typedef struct {
    char **arguments, **environment;
    unsigned seconds; /* that it may take for a pipeline */
} WorkerLaunch;

/* With no `driver`, for the device at hand. A `chip` with no `shim` is the driver's own null device. The
 * arena must have a Failure. */
typedef struct {
    const MesaDriver *driver;
    MesaPlace place;
    const char *chip;
    bool shim;
    const char *command; /* the vkrefit program; NULL if that is this one */
} WorkerChoice;

bool worker_prepare(Arena *arena, const WorkerChoice *choice, WorkerLaunch *launch, VkrefitError *error);

typedef struct {
    pid_t id; /* 0 once it has ended */
    int socket;
    int output; /* a file of what it has printed */
} Worker;

/* After a failure of these two, the worker has ended, and `error` says how. */
bool worker_start(Arena *arena, const WorkerLaunch *launch, Worker *worker, Greeting *greeting,
                  VkrefitError *error);
typedef enum { WORKER_ANSWERED, WORKER_CRASHED, WORKER_HUNG } WorkerOutcome;
WorkerOutcome worker_ask(Arena *arena, const WorkerLaunch *launch, Worker *worker, Bytes request,
                         Bytes *answer, VkrefitError *error);
void worker_stop(Worker *worker);
