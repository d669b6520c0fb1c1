/* A report as one web page that needs no network. */
#pragma once

#include "report/report.h"

/* `details` has an item for each of report->pipelines: NULL, or its excerpt_pack(). */
void html_print(Report *report, const char **details, FILE *stream);
