/* The list of what a gate finds. */
#include "report/gate_parts.h"
#include "report/names.h"
#include "util/text.h"

#include <stdlib.h>

void gate_note(Checker *checker, Finding finding, const Check *check, const Subject *subject)
{
    Arena *arena = checker->report->arena;
    if (check) {
        finding.condition = check->condition->text;
        finding.place = finding.place ? finding.place : check->condition->place;
    }
    if (subject) {
        const ReportStage *pair = subject->pair;
        finding.pipeline = subject->file;
        finding.target = subject->target ? subject->target->name : finding.target;
        if (subject->shader)
            finding.stage = report_shader_stage(arena, subject->shader);
        else if (pair)
            finding.stage = report_stage_name(pair->after ? pair->after : pair->before);
    }
    finding.check = checker->check_count;
    finding.index = checker->gate.findings.count;
    array_push(arena, &checker->gate.findings, finding);
    checker->gate.counts[finding.kind]++;
}

void gate_note_excusable(Checker *checker, Finding finding, const Check *check, Excuse excuse)
{
    if (excuse.waiver) {
        *excuse.is_used = true;
        finding.kind = FINDING_WAIVED;
        finding.place = excuse.waiver->place;
    }
    gate_note(checker, finding, check, excuse.subject);
}

static int compare_findings(const void *first, const void *second)
{
    const Finding *a = first, *b = second;
    int order = ORDER(a->kind, b->kind);
    order = order ? order : ORDER(a->check, b->check);
    order = order ? order : ORDER(b->weight, a->weight);
    return order ? order : ORDER(a->index, b->index);
}

void gate_sort_findings(Gate *gate)
{
    array_sort(&gate->findings, compare_findings);
}

const char *gate_result_name(const Gate *gate)
{
    return gate->counts[FINDING_OBSTACLE] ? "unchecked" : gate->counts[FINDING_BREACH] ? "failed" : "passed";
}

Findings gate_alike(const Gate *gate, size_t start)
{
    Finding *first = &gate->findings.items[start];
    uint32_t count = 1;
    while (start + count < gate->findings.count && first[count].kind == first->kind &&
           first[count].check == first->check && first[count].condition == first->condition)
        count++;
    return (Findings){first, count, count};
}

static void describe_pipeline(Text *line, const Finding *finding)
{
    const ReportPipeline *pipeline = finding->pipeline;
    text_format(line, "%s (%s)%s%s", pipeline->title, pipeline->latest->id, finding->stage ? " " : "",
                finding->stage ? finding->stage : "");
}

const char *gate_describe(Arena *arena, const Finding *finding)
{
    Text line = {.arena = arena};
    const char *condition = finding->condition;
    if (finding->place)
        text_format(&line, "%s: ", finding->place);
    if (finding->kind == FINDING_OBSTACLE && !condition)
        text_format(&line, "the gate cannot be checked: ");
    else if (finding->kind == FINDING_OBSTACLE || finding->kind == FINDING_STALE)
        text_format(&line, "'%s' %s: ", condition,
                    finding->kind == FINDING_STALE ? "is stale" : "cannot be checked");
    else
        text_format(&line, "%s %s: ", finding->kind == FINDING_BREACH ? "fails on" : "waived", condition);
    if (finding->target)
        text_format(&line, "%s: ", finding->target);
    const ReportPipeline *pipeline = finding->pipeline;
    if (pipeline && !finding->is_example) {
        describe_pipeline(&line, finding);
        text_format(&line, ": ");
    }
    text_format(&line, "%s%s%s", finding->text, finding->detail ? " " : "",
                finding->detail ? finding->detail : "");
    if (pipeline && finding->is_example) {
        text_format(&line, ", such as ");
        describe_pipeline(&line, finding);
    } else if (pipeline && pipeline->matched_by >= MATCH_SHADERS) {
        text_format(&line, "; matched by %s with %s (%s)", match_kind_text(pipeline->matched_by),
                    report_title(arena, pipeline->before), pipeline->before->id);
    }
    return text_string(&line);
}
