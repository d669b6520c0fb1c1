/* How a compile gives up: by one jump to the public entry point, which frees the arenas. */
#pragma once

#include "vkrefit.h"

#include <setjmp.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

typedef struct Failure {
    jmp_buf jump;
    void (*on_raise)(const struct Failure *); /* if set, called before the jump; it need not return */
    VkrefitStatus status;
    unsigned feature; /* the LowerFeature that is unsupported, or 0 */
    char reason[1024];
} Failure;

_Noreturn void failure_raise(Failure *failure, VkrefitStatus status, const char *format, ...) PRINTF_LIKE(3);

/* Runs `work` under the default floating-point environment. Returns false if it raised `failure`. */
bool failure_guard(Failure *failure, void (*work)(void *), void *argument);
