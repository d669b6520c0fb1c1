/* Takes from a pipeline's results what the page's viewer shows, and nothing else. */
#pragma once

#include "log/report/report.h"

typedef struct {
    const Report *report;
    const ReportPipeline *pipeline;
    bool keep_source;
    bool has_source; /* a result */
} Excerpt;

/* `before` and `after` are each a record's stages with listings, a text that says why there are none, or
 * NULL. Returns a new object with excerpts of them under those names. Any thread may call it. */
json_object *excerpt_details(Excerpt *excerpt, json_object *before, json_object *after);
