/* Runs z3. */
#pragma once

#include <stdint.h>

/* Returns z3's output for an SMT-LIB script, to be released with free(). Returns NULL with errno set if z3
 * could not be run, and with ETIMEDOUT if it took too long. Any thread may call this. */
char *solver_run(const char *script, uint32_t timeout_seconds);
