/* The command's memory. Running out of it ends the program with a message, so no caller checks. */
#pragma once

#include "util/arena.h"

#include <stdlib.h>

extern Failure out_of_memory;

/* How each arena of the command starts. */
#define TOOL_ARENA ((Arena){.failure = &out_of_memory, .unlimited = true})

/* Memory that lasts as long as the program. One thread at a time may use it. */
Arena *command_arena(void);

/* For what a library allocates. Returns `allocation` unless it is NULL. */
void *require(void *allocation) __attribute__((returns_nonnull));
