/* One log, or two lined up, filtered and ready to be written in any format. */
#pragma once

#include "input/log.h"

#include <stdio.h>

/* Zero leaves everything in. */
typedef struct {
    Strings targets;
    VkrefitStage stage;
    const char *match;      /* part of a name, a path or a hash */
    const char *limited_by; /* a record_limit_name() */
    const char *sort;       /* "cost", "name" or a statistic */
    uint32_t top;           /* the length of lists */
} ReportOptions;

/* In each of these three, `before` is NULL with one log, and either is NULL for what the other log lacks. */
typedef struct {
    const RecordStage *before, *after;
} ReportStage;

typedef struct {
    const RecordPipeline *before, *after;
    const RecordPipeline *latest;
    const char *title; /* the best name that it has; not escaped */
    ARRAY(ReportStage) stages;
} ReportPipeline;

/* A stage on one target. Only a program with statistics counts. */
typedef struct {
    const RecordProgram *before, *after;
    const ReportPipeline *pipeline;
    const RecordStage *stage;
} ReportShader;

typedef struct {
    const char *name;
    const VkrefitFamily *family;
    ARRAY(ReportShader) shaders; /* those of a pipeline are together */
} ReportTarget;

typedef struct {
    Arena *arena;
    const Log *before, *after;
    ReportOptions options;
    ARRAY(ReportPipeline) pipelines;
    size_t matched_by_name;
    Strings logged_targets;
    ARRAY(ReportTarget) targets; /* those with a shader */
} Report;

/* `before` may be NULL. Returns false and fills `error` if an option names what the logs lack. */
bool report_create(Report *report, Arena *arena, const Log *before, const Log *after, ReportOptions options,
                   VkrefitError *error);

/* Adds the targets of a pipeline that `names` lacks. */
void report_note_targets(Arena *arena, const RecordPipeline *pipeline, Strings *names);
/* Finds a statistic that the target has, from any of its names in any case. */
bool report_find_statistic(const ReportTarget *target, const char *name, VkrefitStatistic *statistic);
/* "TITLE (HASH) STAGE", escaped for a terminal. */
const char *report_shader_name(Arena *arena, const ReportShader *shader);
/* How many of a list's `count` items to print. */
size_t report_list_length(const Report *report, size_t count);
/* Says how many items a list left out, if any. */
void report_print_rest(FILE *stream, size_t count);

static inline const RecordProgram *report_latest(const ReportShader *shader)
{
    return shader->after ? shader->after : shader->before;
}

/* A pipeline on one target. */
typedef struct {
    const ReportShader *shaders;
    size_t shader_count;
    uint64_t cost;
    int64_t key;      /* the greatest comes first */
    uint64_t modules; /* a hash of them */
} RankedPipeline;

typedef ARRAY(RankedPipeline) Ranking;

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
