/* Runs z3. */
#pragma once

#include "util/arena.h"

/* Returns z3's output for an SMT-LIB script. Returns NULL with errno set if z3
 * could not be run, and with ETIMEDOUT if it took too long. Any thread may call this. */
char *solver_run(Arena *arena, const char *script, uint32_t timeout_seconds);
