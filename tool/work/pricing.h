/* Prices a profile, by compiling again the pipelines that ran. */
#pragma once

#include "input/log.h"

/* Adds the statistics "Invocations" and "Executed cycles" to each program of a counted stage. It does nothing
 * for a log that is no profile, and complains of a pipeline whose modules are gone. */
void pricing_add_statistics(Log *log);
