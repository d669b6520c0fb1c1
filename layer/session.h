/* All that follows from one set of settings. Instances with equal settings share a session.
 *
 * The library is linked so that it is never unloaded, and sessions last as long as the process. So a second
 * instance continues the first one's log, and a compile that is too slow to wait for can be left to finish.
 */
#pragma once

#include "cache.h"
#include "guard.h"
#include "journal.h"
#include "settings.h"

#define SESSION_SEEN_SLOTS (1 << 17)

typedef struct TuningDriver TuningDriver;

typedef struct Session {
    struct Session *next;
    SettingTexts texts;
    Settings settings;
    RecordSetup *setup;
    uint64_t hash; /* of the build and all settings that affect results */
    uint64_t started;
    Journal *journal;
    Guard guard;
    Cache cache;
    TuningDriver *_Atomic tuning_driver;
    pthread_mutex_t tuning_lock; /* for opening it; only workers take it */
    /* What has been logged. A slot holds the last key that fell in it, so a repeat is rare and harmless. */
    uint64_t *seen;
    unsigned fork_count; /* part of those keys: a child starts afresh */
} Session;

/* For a new instance. NULL means that the layer is off, and only forwards calls. */
Session *session_open(const VkInstanceCreateInfo *info);
/* After the process's last instance, this finishes the background work. */
void session_close(Session *session);

/* For messages that should not be repeated. */
bool session_first_time(Session *session, uint64_t key);

/* Whether compiling would leave the game enough address space. */
bool session_has_room_for(const RecordPipeline *pipeline);

/* A cache key for what the compiler makes of `pipeline`. `purpose` tells kinds of result apart. */
uint64_t session_key(const Session *session, const RecordPipeline *pipeline, const char *purpose);
