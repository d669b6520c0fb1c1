#include "log/report/tally.h"

#include "log/report/redact.h"

#include <string.h>
#include <sys/param.h>

StageTally tally_stages(const Report *report)
{
    StageTally tally = {0};
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        tally.pipelines += pipeline->after != NULL;
        list_foreach (ReportStage, pair, &pipeline->stages) {
            const LoggedStage *stage = pair->after;
            if (!stage)
                continue;
            tally.stages++;
            tally.optimized += strcmp(stage->status, "optimized") == 0;
            tally.pending += strcmp(stage->status, "pending") == 0;
            tally.invalid += strcmp(stage->status, "invalid") == 0;
            tally.unsupported += strcmp(stage->status, "unsupported") == 0;
            tally.failed += strcmp(stage->status, "failed") == 0;
            tally.tolerated += stage->validator_message != NULL;
            tally.substituted += stage->substituted;
            tally.instructions_before += stage->instructions_before;
            tally.instructions_after += stage->instructions_after;
        }
    }
    return tally;
}

static bool is_chosen(const Report *report, const LoggedProgram *program)
{
    return !report->options.targets.count || strings_contain(report->options.targets, program->target);
}

typedef struct {
    RuleTally tally;
    const LoggedStage *last_stage;
} RuleCount;

/* `later_stage` is NULL for the earlier log. */
static void count_rules(RuleCount *counts, LoggedCounters rules, const LoggedStage *later_stage)
{
    list_foreach (LoggedCounter, rule, &rules) {
        RuleCount *count = &counts[rule->name];
        *(later_stage ? &count->tally.after : &count->tally.before) += rule->value;
        if (later_stage && count->last_stage != later_stage) {
            count->last_stage = later_stage;
            count->tally.stages++;
        }
    }
}

static void count_stage(const Report *report, RuleCount *counts, const ReportStage *stage)
{
    if (!stage->after || (report->before && !stage->before))
        return;
    count_rules(counts, stage->after->rules, stage->after);
    if (stage->before)
        count_rules(counts, stage->before->rules, NULL);
    list_foreach (LoggedProgram, after, &stage->after->programs) {
        const LoggedProgram *before = stage->before ? log_program(stage->before, after->target) : NULL;
        if (!is_chosen(report, after) || (stage->before && !before))
            continue;
        count_rules(counts, after->rules, stage->after);
        if (before)
            count_rules(counts, before->rules, NULL);
    }
}

static int compare_rules(const void *first, const void *second)
{
    const RuleTally *a = first, *b = second;
    if (!a->before != !b->before)
        return a->before ? 1 : -1;
    uint64_t a_change = MAX(a->before, a->after) - MIN(a->before, a->after);
    uint64_t b_change = MAX(b->before, b->after) - MIN(b->before, b->after);
    return a_change != b_change ? ORDER(b_change, a_change) : strcmp(a->name, b->name);
}

RuleTallies tally_rules(Report *report)
{
    RuleCount *counts = pool_array(&report->pool, RuleCount, report->names->list.count);
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        list_foreach (ReportStage, stage, &pipeline->stages)
            count_stage(report, counts, stage);
    }
    RuleTallies rules = {0};
    for (size_t i = 0; i < report->names->list.count; i++) {
        counts[i].tally.name = report->names->list.items[i];
        if (counts[i].tally.before != counts[i].tally.after)
            list_add(&report->pool, &rules, counts[i].tally);
    }
    list_sort(&rules, compare_rules);
    return rules;
}

static int compare_causes(const ReasonTally *a, const ReasonTally *b)
{
    int order = strcmp(a->target ? a->target : "", b->target ? b->target : "");
    order = order ? order : strcmp(a->status, b->status);
    return order ? order : strcmp(a->reason, b->reason);
}

static int compare_reasons(const void *first, const void *second)
{
    const ReasonTally *a = first, *b = second;
    if (a->stages != b->stages)
        return ORDER(b->stages, a->stages);
    int order = compare_causes(a, b);
    return order ? order : ORDER(a->example, b->example);
}

static void add_reasons(Report *report, ReasonTallies *all, const ReportPipeline *pipeline,
                        const LoggedStage *stage)
{
    static const char no_reason[] = "no reason is logged";
    ReasonTally tally = {.example = pipeline, .stages = 1};
    if (strcmp(stage->status, "optimized") != 0 && strcmp(stage->status, "pending") != 0) {
        tally.status = stage->status;
        tally.reason = stage->reason ? stage->reason : no_reason;
    } else if (stage->validator_message) {
        /* What it quotes differs for each module. */
        tally.status = "validator";
        tally.reason = redact_quotes(&report->pool, stage->validator_message);
        tally.tolerated = true;
    } else {
        tally.status = "not substituted";
        tally.reason = stage->not_substituted;
    }
    if (tally.reason)
        list_add(&report->pool, all, tally);
    list_foreach (LoggedProgram, program, &stage->programs) {
        if (!program->ok && is_chosen(report, program))
            list_add(&report->pool, all,
                     (ReasonTally){program->target, program->status,
                                   program->reason ? program->reason : no_reason, .example = pipeline,
                                   .stages = 1});
    }
}

ReasonTallies tally_reasons(Report *report)
{
    ReasonTallies reasons = {0};
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        list_foreach (ReportStage, stage, &pipeline->stages) {
            if (stage->after)
                add_reasons(report, &reasons, pipeline, stage->after);
        }
    }
    list_sort(&reasons, compare_reasons);
    size_t count = 0;
    list_foreach (ReasonTally, reason, &reasons) {
        if (count && compare_causes(reason, &reasons.items[count - 1]) == 0)
            reasons.items[count - 1].stages++;
        else
            reasons.items[count++] = *reason;
    }
    reasons.count = count;
    list_sort(&reasons, compare_reasons);
    return reasons;
}
