/* The listings that an HTML report holds. */
#pragma once

#include "report/report.h"

typedef struct {
    /* Of pipelines: the costliest on each target, or in a comparison those that changed most. */
    uint32_t count;
    uint32_t threads;
    bool keep_source;
} DetailsOptions;

typedef struct {
    const char **packed; /* for html_print() */
    bool has_source;
} Details;

Details details_collect(Report *report, DetailsOptions options);
