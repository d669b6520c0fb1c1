/* One log, or two lined up, filtered and ready to be written in any format. */
#pragma once

#include "log/report/family.h"

#include <stdio.h>

/* Zero leaves everything in. */
typedef struct {
    Strings targets;
    const char *stage;      /* as the log spells it */
    const char *match;      /* part of a name, a path or a hash */
    const char *limited_by; /* a family_limit_name() */
    const char *sort;       /* "cost", "name" or a statistic */
    uint32_t top;           /* the length of lists */
} ReportOptions;

/* In each of these three, `before` is NULL with one log, and either is NULL for what the other log lacks. */
typedef struct {
    const LoggedStage *before, *after;
} ReportStage;

typedef struct {
    const LoggedPipeline *before, *after;
    const LoggedPipeline *latest;
    const char *title; /* the best name that it has; not escaped */
    LIST(ReportStage) stages;
} ReportPipeline;

/* A stage on one target. Only a program with statistics counts. */
typedef struct {
    const LoggedProgram *before, *after;
    const ReportPipeline *pipeline;
    const LoggedStage *stage;
} ReportShader;

typedef struct {
    const char *name;
    const Family *family;
    LIST(ReportShader) shaders; /* those of a pipeline are together */
} ReportTarget;

typedef struct {
    LogPool pool;
    const LogNames *names;
    const Log *before, *after;
    ReportOptions options;
    LIST(ReportPipeline) pipelines;
    size_t matched_by_name;
    LIST(ReportTarget) targets; /* those with a shader */
} Report;

/* `before` may be NULL. Returns false and fills `error` if an option names what the logs lack. The caller
 * releases report->pool either way. */
bool report_create(Report *report, const Log *before, const Log *after, ReportOptions options,
                   VkrefitError *error);

const char *report_title(LogPool *pool, const LoggedPipeline *pipeline);
bool report_matches(const LoggedPipeline *pipeline, const char *part);
/* "TITLE (HASH) STAGE", escaped for a terminal. */
const char *report_shader_name(LogPool *pool, const ReportShader *shader);
/* The log's name of a statistic that the target has, from any of its names. */
bool report_find_statistic(const Report *report, const ReportTarget *target, const char *name,
                           Statistic *statistic);
/* What a suggested command needs to read the same runs: "", or such as " --run 2". */
const char *report_run_option(LogPool *pool, const Log *log);
/* How many of a list's `count` items to print. */
size_t report_list_length(const Report *report, size_t count);
/* Says how many items a list left out, if any. */
void report_print_rest(FILE *stream, size_t count);

static inline const char *report_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* A pipeline on one target. */
typedef struct {
    const ReportShader *shaders;
    size_t shader_count;
    uint64_t cost;
    int64_t key;      /* the greatest comes first */
    uint64_t modules; /* a hash of them */
} RankedPipeline;

typedef LIST(RankedPipeline) Ranking;

/* The pipelines of the later log, by options.sort. */
Ranking report_rank(Report *report, const ReportTarget *target);

/* ---- Formats ---- */

void report_print_summary(Report *report, FILE *stream);
void report_print_text(Report *report, FILE *stream);
void report_print_csv(Report *report, FILE *stream);

typedef enum {
    COMPARISON_TEXT, /* each target in the format that Mesa uses for it, and the rules that fired otherwise */
    COMPARISON_SHADER_DB,
    COMPARISON_FOSSIL_DB,
} ComparisonFormat;

void report_print_comparison(Report *report, ComparisonFormat format, FILE *stream);
