/* Compiles a logged pipeline again with the settings that it was logged with, to get its listings. */
#pragma once

#include "cli/inputs.h"
#include "cli/settings.h"

typedef struct {
    const char *settings; /* LoggedPipeline.settings */
    LogSetup *setup;
    VkrefitError error; /* if there is no setup */
} ReplaySetup;

/* Starts as (Replayer){.targets = ...}. */
typedef struct {
    Strings targets; /* those that this build lacks are left out */
    Inputs inputs;
    LIST(ReplaySetup *) setups;
} Replayer;

typedef struct {
    Input input;
    const ReplaySetup *setup;
} Replay;

/* Not while any replay runs. */
Replay replay_prepare(Replayer *replayer, const LoggedPipeline *pipeline);
void replay_release(Replayer *replayer);

typedef struct {
    LogPipeline pipeline;
    VkrefitPipeline *optimized;
    json_object *stages; /* as in a record, with listings */
} ReplayResult;

/* Any thread may call it. On success the caller releases `optimized` and `stages`. */
bool replay_run(LogPool *pool, const Replayer *replayer, const Replay *replay, ReplayResult *result,
                VkrefitError *error);

/* Whether `stages` has the very code that the log describes. It does not once a rule file or the compiler has
 * changed. */
bool replay_agrees(const LogNames *names, const LoggedPipeline *logged, json_object *stages);
