/* What a report counts over a whole log: statuses, rules, and the reasons for passing stages through. */
#pragma once

#include "report/report.h"

typedef struct {
    size_t pipelines, stages;
    size_t with_status[RECORD_STATUS_COUNT];
    size_t substituted;
    size_t tolerated;                                 /* of the optimized, those that the validator rejects */
    uint64_t instructions_before, instructions_after; /* of the optimized stages' SPIR-V */
} StageTally;

/* Of the later log. */
StageTally tally_stages(const Report *report);

typedef enum { LIST_GUESSED, LIST_NEW, LIST_REMOVED, LIST_COUNT } PipelineList;

typedef ARRAY(const ReportPipeline *) PipelineRefs;

/* Of a comparison, in the logs' order. */
PipelineRefs tally_pipelines(Report *report, PipelineList list);

typedef struct {
    const char *name;
    uint64_t before, after; /* how often it fired, in the optimizer and for all targets together */
    size_t stages;          /* in how many stages of the later log */
} RuleTally;

typedef ARRAY(RuleTally) RuleTallies;

/* With one log, the rules that fired, most often first. With two, those whose count differs in the stages
 * that both have: the new ones, then the others, by the difference. */
RuleTallies tally_rules(Report *report);

typedef struct {
    const char *target; /* NULL if the stage itself was passed through */
    const char *status, *reason;
    bool tolerated; /* the stage has its statistics, and `reason` is the validator's message */
    const ReportPipeline *example;
    size_t stages;
} ReasonTally;

typedef ARRAY(ReasonTally) ReasonTallies;

/* Of the later log; the commonest first. */
ReasonTallies tally_reasons(Report *report);

/* The ending of a noun that follows this count. */
static inline const char *tally_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
