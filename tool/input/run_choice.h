/* --run, which chooses among the runs in a capture folder. */
#pragma once

#include "input/log.h"

#define RUN_CHOICE_HELP "which run of a capture folder: last (the default), previous, all, or a number"

/* For Log.run. NULL is the default. Fails if it is malformed. */
uint32_t run_choice_parse(const char *text);
/* Says on standard error which runs were read, if there was a choice. */
void run_choice_announce(const Log *log);
