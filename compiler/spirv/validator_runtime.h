/* What SPIRV-Tools runs on, in place of a C++ runtime that would end the process when memory runs out. */
#pragma once

#include "util/failure.h"

/* Runs `work`, which calls SPIRV-Tools, and then frees all that it took with `new`. Returns false if that
 * raised `failure`: as an arena does when memory runs out, or with VKREFIT_INVALID for a C++ exception. */
bool validator_run(Failure *failure, void (*work)(void *), void *argument);
