#include "report/tally.h"

#include "report/redact.h"

#include <stdlib.h>
#include <string.h>

StageTally tally_stages(const Report *report)
{
    StageTally tally = {0};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        tally.pipelines += pipeline->after != NULL;
        array_foreach (ReportStage, pair, &pipeline->stages) {
            const RecordStage *stage = pair->after;
            if (!stage)
                continue;
            tally.stages++;
            tally.with_status[stage->result.status]++;
            tally.tolerated += stage->result.validator_message != NULL;
            tally.substituted += stage->substituted;
            tally.instructions_before += stage->result.instructions_before;
            tally.instructions_after += stage->result.instructions_after;
        }
    }
    return tally;
}

PipelineRefs tally_pipelines(Report *report, PipelineList list)
{
    PipelineRefs pipelines = {0};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        const bool is_in[LIST_COUNT] = {match_is_guess(pipeline->matched_by), !pipeline->before,
                                        !pipeline->after};
        if (is_in[list])
            array_push(report->arena, &pipelines, pipeline);
    }
    return pipelines;
}

typedef struct {
    RuleTally tally;
    const RecordStage *last_stage;
} RuleCount;

/* `later_stage` is NULL for the earlier log. */
static void count_rules(Arena *arena, HashSet *counts, VkrefitCounters rules, const RecordStage *later_stage)
{
    array_foreach (const VkrefitCounter, rule, &rules) {
        HashSlot *slot = hash_set_text_slot(arena, counts, rule->name);
        if (!slot->item)
            slot->item = arena_copy(arena, &(RuleCount){.tally.name = rule->name}, 1, sizeof(RuleCount));
        RuleCount *count = slot->item;
        *(later_stage ? &count->tally.after : &count->tally.before) += rule->value;
        if (later_stage && count->last_stage != later_stage) {
            count->last_stage = later_stage;
            count->tally.stages++;
        }
    }
}

static void count_stage(const Report *report, HashSet *counts, const ReportStage *stage)
{
    if (!stage->after || (report->before && !stage->before))
        return;
    count_rules(report->arena, counts, stage->after->result.rules, stage->after);
    if (stage->before)
        count_rules(report->arena, counts, stage->before->result.rules, NULL);
    array_foreach (const RecordProgram, after, &stage->after->result.programs) {
        const RecordProgram *before =
            stage->before ? record_variant(stage->before, after->target, after->variant) : NULL;
        if (!report_shows_target(report, after->target) || (stage->before && !before))
            continue;
        count_rules(report->arena, counts, after->rules, stage->after);
        if (before)
            count_rules(report->arena, counts, before->rules, NULL);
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
    HashSet counts = {0};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        array_foreach (ReportStage, stage, &pipeline->stages)
            count_stage(report, &counts, stage);
    }
    RuleTallies rules = {0};
    hash_set_foreach (slot, &counts) {
        const RuleCount *count = slot->item;
        if (count->tally.before != count->tally.after)
            array_push(report->arena, &rules, count->tally);
    }
    array_sort(&rules, compare_rules);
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
                        const RecordStage *stage)
{
    static const char no_reason[] = "no reason is logged";
    ReasonTally tally = {.example = pipeline, .stages = 1};
    if (stage->result.status != RECORD_OK && stage->result.status != RECORD_PENDING) {
        tally.status = record_stage_status_name(stage->result.status);
        tally.reason = stage->result.reason ? stage->result.reason : no_reason;
    } else if (stage->result.validator_message) {
        /* What it quotes differs for each module. */
        tally.status = "validator";
        tally.reason = redact_quotes(report->arena, stage->result.validator_message);
        tally.tolerated = true;
    } else {
        tally.status = "not substituted";
        tally.reason = stage->not_substituted;
    }
    if (tally.reason)
        array_push(report->arena, all, tally);
    array_foreach (const RecordProgram, program, &stage->result.programs) {
        if (program->assessment || program->merged_into || !report_shows_target(report, program->target))
            continue;
        const char *reason = program->status == RECORD_OK ? "it has no statistics" : program->reason;
        reason = reason ? reason : no_reason;
        array_push(report->arena, all,
                   (ReasonTally){program->target, record_program_status_name(program->status),
                                 program->variant
                                     ? arena_format(report->arena, "%s: %s", program->variant, reason)
                                     : reason,
                                 .example = pipeline, .stages = 1});
    }
}

ReasonTallies tally_reasons(Report *report)
{
    ReasonTallies reasons = {0};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        array_foreach (ReportStage, stage, &pipeline->stages) {
            if (stage->after)
                add_reasons(report, &reasons, pipeline, stage->after);
        }
    }
    array_sort(&reasons, compare_reasons);
    size_t count = 0;
    array_foreach (ReasonTally, reason, &reasons) {
        if (count && compare_causes(reason, &reasons.items[count - 1]) == 0)
            reasons.items[count - 1].stages++;
        else
            reasons.items[count++] = *reason;
    }
    reasons.count = count;
    array_sort(&reasons, compare_reasons);
    return reasons;
}
