/* Keeps a module from the compiler if an earlier process died while compiling it.
 *
 * A death may have had another cause, such as kill -9. So after one, a module is left alone for one launch
 * and then tried again; after a second, it is left alone by this build for good. */
#pragma once

#include "log/record.h"
#include "map.h"

typedef struct {
    const char *folder; /* NULL: no guard */
    uint64_t build;
    Map suspects; /* does not change after guard_open() */
    struct GuardMarker *markers;
    bool closed;
    LogPool pool;
} Guard;

/* A locked file that lists the modules being compiled. Death leaves it behind, unlocked. */
typedef struct GuardMarker {
    struct GuardMarker *next;
    char *path;
    int file;
} GuardMarker;

/* Takes stock of what dead processes have left in the folder `path`. */
void guard_open(Guard *guard, const char *path);

/* NULL, or why the module must not be compiled. */
const char *guard_objection(Guard *guard, uint64_t module);

/* These go around each use of the compiler. */
void guard_enter(Guard *guard, const LogPipeline *pipeline, GuardMarker *marker);
void guard_leave(Guard *guard, const LogPipeline *pipeline, GuardMarker *marker);

/* An orderly exit is no evidence against the modules that it interrupts. */
void guard_close(Guard *guard);
void guard_after_fork(Guard *guard);
