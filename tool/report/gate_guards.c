#include "report/gate_parts.h"

/* Of the baseline's pipelines. A single one may always go. */
#define MOST_REMOVED_PERCENT 25

/* Whether the user has a condition of their own on this, for all shaders of the target, which may be NULL. */
static bool is_budgeted(const Checker *checker, Topic topic, const char *target)
{
    array_foreach (const Condition, condition, &checker->budgets->sections.items->conditions) {
        if (condition->topic == topic && (topic != TOPIC_STATUS || condition->status == RECORD_PENDING) &&
            !condition->stage && condition_covers_target(condition, target))
            return true;
    }
    return false;
}

static void check_log(Checker *checker, const Log *log)
{
    if (!log)
        return;
    if (log->damaged_lines)
        gate_note(checker, (Finding){FINDING_OBSTACLE, .text = "lines are damaged in", .detail = log->path},
                  NULL, NULL);
    array_foreach (const char *, place, &log->cut_off)
        gate_note(checker, (Finding){FINDING_OBSTACLE, .text = "a log is cut off at", .detail = *place}, NULL,
                  NULL);
}

/* `log_name` is to follow "in". */
static void check_stage(Checker *checker, const Subject *subject, const RecordPipeline *pipeline,
                        const RecordStage *stage, const char *log_name)
{
    static const Condition pending = {.topic = TOPIC_STATUS, .status = RECORD_PENDING};
    Arena *arena = checker->report->arena;
    bool is_pending = stage->result.status == RECORD_PENDING;
    array_foreach (const RecordProgram, program, &stage->result.programs) {
        if (!report_shows_target(checker->report, program->target))
            continue;
        is_pending |= program->status == RECORD_PENDING;
        bool has_figures = program->merged_into ? record_has_stage(pipeline, program->merged_into)
                                                : program->assessment != NULL;
        if (program->status == RECORD_OK && !has_figures)
            gate_note(checker,
                      (Finding){FINDING_OBSTACLE, .target = program->target,
                                .text = arena_format(arena, "it is ok in %s, but has no stats", log_name)},
                      NULL, subject);
    }
    if (!is_pending || is_budgeted(checker, TOPIC_STATUS, NULL))
        return;
    Excuse excuse = gate_find_excuse(checker, &(Check){.condition = &pending}, subject);
    Finding finding = {
        FINDING_OBSTACLE, excuse.waiver ? "pending" : NULL,
        .text =
            arena_format(arena, "it is still pending in %s; `vkrefit compile` finishes a capture", log_name)};
    gate_note_excusable(checker, finding, NULL, excuse);
}

static void check_stages(Checker *checker)
{
    array_foreach (const Subject, subject, &checker->scopes->stages) {
        const ReportStage *pair = subject->pair;
        if (pair->after)
            check_stage(checker, subject, subject->pipeline->after, pair->after,
                        checker->report->before ? "the later log" : "the log");
        if (pair->after && pair->before)
            check_stage(checker, subject, subject->pipeline->before, pair->before, "the baseline");
    }
}

static void check_overlap(Checker *checker)
{
    static const Condition removal = {"the loss of much of the baseline", .topic = TOPIC_REMOVED,
                                      .is_change = true, .is_percent = true,
                                      .threshold = MOST_REMOVED_PERCENT};
    Report *report = checker->report;
    ReportCounts counts = report->counts;
    Finding finding = {FINDING_OBSTACLE, .is_example = true};
    const Subject *example = NULL;
    if (!report->pipelines.count) {
        finding.text = counts.excluded ? "every pipeline is excluded" : "there is no pipeline";
    } else if (report->before && !counts.shared) {
        finding.text = arena_format(
            report->arena, "nothing was compared: the logs have no pipeline in common (%zu removed, %zu new)",
            counts.removed, counts.added);
    } else if (counts.removed > 1 && !is_budgeted(checker, TOPIC_REMOVED, NULL) &&
               !is_budgeted(checker, TOPIC_LOST, NULL)) {
        uint64_t count =
            gate_count(checker, &(Check){.condition = &removal}, checker->scopes->pipelines, &example);
        if (count > 1)
            finding.text = arena_format(report->arena,
                                        "much of the baseline is lost (if that is meant, renew it or give a "
                                        "condition on `removed`): %" PRIu64 " of its %zu pipelines are gone",
                                        count, counts.shared + counts.removed);
    }
    if (finding.text)
        gate_note(checker, finding, NULL, example);
}

static void check_losses(Checker *checker)
{
    static const Condition loss = {"a lost stage", .topic = TOPIC_LOST};
    const Check check = {.condition = &loss};
    const ReportTarget *absent = NULL;
    array_foreach (const Subject, subject, &checker->scopes->shaders) {
        const RecordStage *stage = subject->pair->after;
        const char *target = subject->target->name;
        if (subject->shader->fate != FATE_LOST || (stage && stage->result.status == RECORD_PENDING) ||
            subject->target == absent || is_budgeted(checker, TOPIC_LOST, target))
            continue;
        Excuse excuse = gate_find_excuse(checker, &check, subject);
        Finding finding = {FINDING_BREACH, .text = "it has no figures:",
                           .detail = report_loss_reason(checker->report->arena, subject->shader)};
        if (!excuse.waiver && stage && stage->result.status == RECORD_OK &&
            !strings_contain(checker->report->later_targets, target)) {
            absent = subject->target;
            excuse.subject = NULL;
            finding =
                (Finding){FINDING_BREACH, .target = target,
                          .text = "the later log lacks this target; --targets chooses which are compared"};
        }
        gate_note_excusable(checker, finding, &check, excuse);
    }
}

void gate_check_guards(Checker *checker)
{
    check_log(checker, checker->report->before);
    check_log(checker, checker->report->after);
    check_overlap(checker);
    checker->check_count++;
    check_stages(checker);
    checker->check_count++;
    check_losses(checker);
}
