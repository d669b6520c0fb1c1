/* Holds a report to its budgets. */
#pragma once

#include "report/budgets.h"

/* The gravest first. */
typedef enum {
    FINDING_OBSTACLE, /* something cannot be checked, and a gate that cannot close protects no one */
    FINDING_BREACH,
    FINDING_WAIVED,
    FINDING_STALE, /* a line of a budgets file that does nothing */
    FINDING_KIND_COUNT,
} FindingKind;

/* Any pointer but `text` may be NULL. Nothing is escaped. */
typedef struct {
    FindingKind kind;
    const char *condition, *place; /* as typed, and where: for FINDING_WAIVED, the waiver's place */
    const char *target;
    const ReportPipeline *pipeline;
    const char *stage;
    bool is_example;    /* the pipeline is one of those that were counted */
    const char *text;   /* our own words and numbers alone */
    const char *detail; /* what a log or a user says, to follow `text` */
    /* For sorting. */
    uint32_t check, index;
    double weight;
} Finding;

typedef ARRAY(Finding) Findings;

typedef struct {
    Findings findings; /* by kind and condition, the worst first */
    size_t counts[FINDING_KIND_COUNT];
} Gate;

Gate gate_check(Report *report, const Budgets *budgets);

/* "passed", "failed" or "unchecked". */
const char *gate_result_name(const Gate *gate);
/* The findings from the one at `start` on that have its kind and condition. */
Findings gate_alike(const Gate *gate, size_t start);
/* One line, not escaped. */
const char *gate_describe(Arena *arena, const Finding *finding);
