/* How the command complains, and how it ends. */
#pragma once

#include "util/failure.h"

#include <stdlib.h>

enum {
    EXIT_BAD_INPUT = 1, /* the work was done, but an input was bad or a limit was passed */
    EXIT_TROUBLE = 2,   /* the work could not be done as asked */
};

/* How many damaged lines of a log, or entries of an archive, are named one by one. */
#define MOST_COMPLAINTS 20

/* One line on standard error, after "vkrefit: ". Control characters in it are escaped. */
void command_error(const char *format, ...) PRINTF_LIKE(1);
/* The same, then exits with EXIT_TROUBLE. */
_Noreturn void command_fail(const char *format, ...) PRINTF_LIKE(1);
