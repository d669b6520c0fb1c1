/* Keeps a module from the compiler if it has crashed the compiler before.
 *
 * A process that dies while a module is being compiled has most likely been quit. So a compiling thread's
 * signal stack is a mapped file, which also lists the modules. Only a fault in that very thread makes the
 * kernel write there, and it does so whether the handler is the game's or, where the game has none, ours. */
#pragma once

#include "record/model.h"
#include "util/hash_set.h"

typedef struct GuardMarker GuardMarker;

typedef struct {
    const char *folder; /* NULL: no guard */
    uint64_t build;
    HashSet culprits;     /* does not change after guard_open() */
    GuardMarker *markers; /* needs the lock */
    bool closed;
    Arena arena;
} Guard;

/* Takes stock of what dead processes have left in the folder `path`. */
void guard_open(Guard *guard, const char *path);

/* NULL, or why the module must not be compiled. */
const char *guard_objection(Guard *guard, uint64_t module);

/* These go around each use of the compiler, on a thread of our own. The marker may be NULL. */
GuardMarker *guard_enter(Guard *guard, const RecordPipeline *pipeline);
void guard_leave(GuardMarker *marker);

void guard_close(Guard *guard);
void guard_after_fork(Guard *guard);
