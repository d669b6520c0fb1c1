/* A pipeline's results for its record, from the cache or from the compiler. */
#pragma once

#include "log/pipeline.h"
#include "session.h"

/* As log_results(), with the code read back from the capture folder. NULL if that fails. */
json_object *results_get(Session *session, const LogPipeline *pipeline);

/* Whether the validator rejects one of the modules. */
bool results_show_rejection(json_object *results);
