/* Fills a report with the pipelines that its options leave in, and lines up their stages. */
#pragma once

#include "report/report.h"

/* Sets `pipelines`, `counts` and `idle_exclusions`. */
void selection_fill(Report *report);
