/* The parts of the page's data, which web/data.js reads. */
#pragma once

#include "report/report.h"

/* One stage of one pipeline, or a variant that some target makes of it. */
typedef struct {
    const ReportPipeline *pipeline;
    const ReportStage *pair;
    const char *variant;
} PageRow;

typedef struct {
    const ReportTarget *target;
    ARRAY(size_t) rows; /* of each of its shaders */
} PageTarget;

typedef struct {
    Report *report;
    FILE *stream;
    ARRAY(PageRow) rows;       /* in the report's order */
    ARRAY(PageTarget) targets; /* the report's, or one without shaders so that the stages are still listed */
} Page;

static inline const RecordStage *page_row_stage(const PageRow *row)
{
    return row->pair->after ? row->pair->after : row->pair->before;
}

/* What is said once: totals, tallies, and what each target's figures mean. */
void page_print_overview(const Page *page);
/* The tables "pipelines" and "stages". */
void page_print_names(const Page *page);
/* The tables "target-INDEX", and its ".before" and ".after". */
void page_print_figures(const Page *page, size_t index);
