/* A report as one web page that needs no network. */
#pragma once

#include "log/report/report.h"

/* `details` has an item for each of report->pipelines: NULL, or html_pack() of its excerpt_details(). */
void html_print(Report *report, const char **details, FILE *stream);

/* Set a member to text that is fit for the page: escaped, and with no absolute path. NULL sets nothing. */
void html_set_text(json_object *object, const char *key, const char *text);
void html_set_reason(json_object *object, const char *key, const char *reason);

/* Deflated JSON, in base64. */
const char *html_pack(LogPool *pool, json_object *details);
