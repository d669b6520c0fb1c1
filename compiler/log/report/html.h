/* A report as one web page that needs no network. */
#pragma once

#include "log/report/report.h"

/* `details` has an item for each of report->pipelines: NULL, or html_pack() of an object whose "before" and
 * "after" are each a record's stages with listings, or a text that says why there are none. */
void html_print(Report *report, const char **details, FILE *stream);

/* Deflated JSON, in base64. */
const char *html_pack(LogPool *pool, json_object *details);
