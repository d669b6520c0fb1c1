/* The listings that an HTML report holds. */
#pragma once

#include "cli/module.h"
#include "log/report/html.h"

/* Has an item for each of report->pipelines, of which at most `count` are set: the costliest on each target,
 * or in a comparison those that changed most. */
const char **details_collect(Report *report, uint32_t count, uint32_t threads);
