/* A pipeline's results for its record, from the cache or from the compiler. */
#pragma once

#include "log/pipeline.h"
#include "session.h"

/* As log_results(), with the code read back from the capture folder. NULL if that fails. */
json_object *results_get(Session *session, const LogPipeline *pipeline);

/* Whether a stage, or one of its targets, has this status. */
bool results_have_status(json_object *results, const char *status);
