/* From a record's JSON to a LoggedPipeline. */
#pragma once

#include "log/read/log.h"
#include "log/read/scan.h"

/* Returns NULL and fills `error` if the record is malformed. */
LoggedPipeline *logged_pipeline(Log *log, const Token *record, VkrefitError *error);

/* The one copy of `name`; NULL gives NULL. */
const char *logged_name(LogNames *names, const char *name);
