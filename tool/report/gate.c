#include "base/arenas.h"
#include "report/gate_parts.h"

/* ---- What a condition sees in one subject ---- */

static bool has_status(const Report *report, const RecordStage *stage, const Condition *condition)
{
    if (!stage)
        return false;
    array_foreach (const RecordProgram, program, &stage->result.programs) {
        if (program->status == condition->status && condition_covers_target(condition, program->target) &&
            report_shows_target(report, program->target))
            return true;
    }
    return stage->result.status == condition->status;
}

/* What is counted adds one to what there was, which makes a percentage one of the baseline. */
static Totals count_one(const Condition *condition, bool was_there, bool counts)
{
    uint64_t before = condition->is_change && was_there;
    return (Totals){before, before + counts};
}

/* Returns whether the condition applies to it. */
static bool measure(const Checker *checker, const Check *check, const Subject *subject, Totals *figures)
{
    const Condition *condition = check->condition;
    const ReportPipeline *pipeline = subject->pipeline;
    const ReportShader *shader = subject->shader;
    switch (condition->topic) {
    case TOPIC_LOST:
        *figures = count_one(condition, shader->before, shader->fate == FATE_LOST || !pipeline->after);
        break;
    case TOPIC_GAINED:
        *figures = count_one(condition, shader->before, shader->fate == FATE_GAINED || !pipeline->before);
        break;
    case TOPIC_REMOVED: *figures = count_one(condition, pipeline->before, !pipeline->after); break;
    case TOPIC_NEW: *figures = count_one(condition, pipeline->before, !pipeline->before); break;
    case TOPIC_STATUS:
        *figures =
            (Totals){condition->is_change && has_status(checker->report, subject->pair->before, condition),
                     has_status(checker->report, subject->pair->after, condition)};
        break;
    default:
        *figures = (Totals){0};
        if (!report_measure(shader->after, check->statistic, &figures->after) ||
            (condition->is_change &&
             (!subject->file->before || !report_measure(shader->before, check->statistic, &figures->before))))
            return false;
    }
    return gate_covers_stage(condition, subject);
}

static const char *describe(Arena *arena, const Condition *condition, Totals figures)
{
    return condition->is_change ? difference_text(arena, figures)
                                : arena_format(arena, "%" PRIu64, figures.after);
}

/* ---- Sums: totals and counts ---- */

typedef struct {
    size_t measured;
    Totals all, unwaived; /* in the second, what is waived counts as unchanged */
    ARRAY(Excuse) excuses;
    const Subject *example;
} Sum;

static bool are_copies(const Subject *a, const Subject *b)
{
    return a->pipeline == b->pipeline && a->pair == b->pair && a->shader == b->shader;
}

/* Files with equal modules count once, unless all are waived. */
static void add_copies(Checker *checker, const Check *check, Subjects copies, Sum *sum)
{
    Totals figures = {0}, own;
    bool applies = false, is_waived = true;
    array_foreach (const Subject, subject, &copies) {
        if (!measure(checker, check, subject, &own))
            continue;
        applies = true;
        figures = own;
        Excuse excuse = own.before != own.after ? gate_find_excuse(checker, check, subject) : (Excuse){0};
        if (excuse.waiver)
            array_push(&checker->arena, &sum->excuses, excuse);
        else if (own.after > own.before && !sum->example)
            sum->example = subject;
        is_waived &= excuse.waiver != NULL;
    }
    sum->measured += applies;
    sum->all = (Totals){sum->all.before + figures.before, sum->all.after + figures.after};
    sum->unwaived =
        (Totals){sum->all.before, sum->unwaived.after + (is_waived ? figures.before : figures.after)};
}

/* Returns whether the condition holds in spite of the waivers. */
static bool add_up(Checker *checker, const Check *check, Subjects subjects, Sum *sum)
{
    *sum = (Sum){0};
    for (uint32_t start = 0, end = 0; start < subjects.count; start = end) {
        while (end < subjects.count && are_copies(&subjects.items[start], &subjects.items[end]))
            end++;
        add_copies(checker, check, (Subjects){subjects.items + start, .count = end - start}, sum);
    }
    if (!sum->measured || !condition_holds(check->condition, sum->all))
        return false;
    array_foreach (Excuse, excuse, &sum->excuses)
        gate_note_excusable(checker, (Finding){.text = "not counted"}, check, *excuse);
    return condition_holds(check->condition, sum->unwaived);
}

uint64_t gate_count(Checker *checker, const Check *check, Subjects subjects, const Subject **example)
{
    Sum sum;
    bool holds = add_up(checker, check, subjects, &sum);
    *example = sum.example;
    return holds ? sum.unwaived.after - sum.unwaived.before : 0;
}

/* Returns how many subjects the condition applies to. */
static size_t check_sum(Checker *checker, const Check *check, Subjects subjects, const char *target)
{
    Arena *arena = checker->report->arena;
    const Condition *condition = check->condition;
    Sum sum;
    if (!add_up(checker, check, subjects, &sum))
        return sum.measured;
    Totals totals = sum.unwaived;
    Finding finding = {FINDING_BREACH, .target = target, .is_example = true};
    if (condition->topic == TOPIC_FIGURE)
        finding.text = arena_format(arena, "in total: %s", describe(arena, condition, totals));
    else if (condition->topic == TOPIC_STATUS)
        finding.text =
            arena_format(arena, "%s stages: %s", condition->name, describe(arena, condition, totals));
    else if (condition->is_percent)
        finding.text = arena_format(arena, "%" PRIu64 " %s, to %" PRIu64 " before",
                                    totals.after - totals.before, condition->name, totals.before);
    else
        finding.text = arena_format(arena, "%" PRIu64 " %s", totals.after - totals.before, condition->name);
    gate_note(checker, finding, check, condition->topic == TOPIC_FIGURE ? NULL : sum.example);
    return sum.measured;
}

/* ---- Conditions ---- */

static size_t check_each(Checker *checker, const Check *check, Subjects subjects)
{
    const Condition *condition = check->condition;
    size_t measured = 0;
    array_foreach (const Subject, subject, &subjects) {
        Totals figures;
        if (!measure(checker, check, subject, &figures))
            continue;
        measured++;
        if (!condition_holds(condition, figures))
            continue;
        double size = condition->is_change ? difference_relative(figures) : (double)figures.after;
        Finding finding = {FINDING_BREACH, .text = describe(checker->report->arena, condition, figures),
                           .weight = condition->below ? -size : size};
        gate_note_excusable(checker, finding, check, gate_find_excuse(checker, check, subject));
    }
    return measured;
}

static void note_missing_figures(Checker *checker, const Check *check, Subjects subjects)
{
    array_foreach (const Subject, subject, &subjects) {
        uint64_t value;
        const ReportShader *shader = subject->shader;
        if (shader->after && !report_measure(shader->after, check->statistic, &value) &&
            report_measure(shader->before, check->statistic, &value) &&
            gate_covers_stage(check->condition, subject))
            gate_note(checker, (Finding){FINDING_OBSTACLE, .text = "it no longer has that statistic"}, check,
                      subject);
    }
}

/* Returns whether the condition applies to any of one target's shaders. */
static bool check_target(Checker *checker, Check check, Subjects subjects)
{
    const Condition *condition = check.condition;
    const ReportTarget *target = subjects.items->target;
    if (condition->topic != TOPIC_FIGURE)
        return check_sum(checker, &check, subjects, target->name);
    VkrefitStatistic statistic;
    if (!report_find_statistic(target, condition->name, &statistic))
        return false;
    check.statistic = &statistic;
    note_missing_figures(checker, &check, subjects);
    if (condition->is_total ? check_sum(checker, &check, subjects, target->name)
                            : check_each(checker, &check, subjects))
        return true;
    /* A heading may name a shader that has just come or gone. */
    for (size_t i = 0; check.section && i < subjects.count; i++) {
        if (subjects.items[i].shader->fate != FATE_SHARED && gate_covers_stage(condition, &subjects.items[i]))
            return true;
    }
    return false;
}

static bool check_condition(Checker *checker, const Check *check)
{
    const Condition *condition = check->condition;
    const Scope *scope = &checker->scopes[check->section];
    if (condition->topic == TOPIC_NEW || condition->topic == TOPIC_REMOVED)
        return check_sum(checker, check, scope->pipelines, NULL);
    if (condition->topic == TOPIC_STATUS)
        return check_sum(checker, check, scope->stages, condition->target);
    bool applies = false;
    Subject *shaders = scope->shaders.items;
    for (uint32_t start = 0, end = 0; start < scope->shaders.count; start = end) {
        while (end < scope->shaders.count && shaders[end].target == shaders[start].target)
            end++;
        if (condition_covers_target(condition, shaders[start].target->name))
            applies |= check_target(checker, *check, (Subjects){shaders + start, .count = end - start});
    }
    return applies;
}

static bool is_filtered(const Report *report)
{
    const ReportOptions *options = &report->options;
    return options->targets.count || options->stage || options->match || options->limited_by;
}

/* Returns whether it applies to anything; if not, `obstacle` says why. */
static bool try_condition(Checker *checker, const Check *check, Finding *obstacle)
{
    const Report *report = checker->report;
    const Condition *condition = check->condition;
    bool has_target = !condition->target;
    array_foreach (const char *, target, &report->logged_targets)
        has_target |= condition_covers_target(condition, *target);
    if (!has_target) {
        obstacle->text = "the log has no target";
        obstacle->detail = condition->target;
    } else if (check->section && !checker->scopes[check->section].pipelines.count) {
        obstacle->text = "no pipeline matches";
        obstacle->detail = checker->budgets->sections.items[check->section].pattern;
    } else if (condition->topic != TOPIC_FIGURE) {
        obstacle->text = "there is no shader to count";
    } else {
        obstacle->text = condition->is_change ? "no shader has, in both logs, the statistic"
                                              : "no shader has the statistic";
        obstacle->detail = condition->name;
    }
    return has_target && check_condition(checker, check);
}

static void check_conditions(Checker *checker)
{
    const Report *report = checker->report;
    bool any_applies = false;
    for (size_t i = 0; i < checker->budgets->sections.count; i++) {
        array_foreach (const Condition, condition, &checker->budgets->sections.items[i].conditions) {
            Check check = {condition, .section = i};
            Finding obstacle = {FINDING_OBSTACLE, .text = "it is about a change, so it needs two logs"};
            bool is_possible = report->before || !condition_needs_two_logs(condition);
            checker->check_count++;
            if (is_possible && try_condition(checker, &check, &obstacle))
                any_applies = true;
            /* A file serves every view of its logs, so a filter may leave some of its lines idle. */
            else if (!is_possible || !condition->place || !is_filtered(report))
                gate_note(checker, obstacle, &check, NULL);
        }
    }
    checker->check_count++;
    if (!any_applies && !checker->gate.counts[FINDING_OBSTACLE])
        gate_note(checker, (Finding){FINDING_OBSTACLE, .text = "no condition applies to any shader"}, NULL,
                  NULL);
}

Gate gate_check(Report *report, const Budgets *budgets)
{
    Checker checker = {report, budgets, .arena = TOOL_ARENA};
    gate_find_scopes(&checker);
    gate_check_guards(&checker);
    /* Each condition would only say the same again. */
    if (report->before ? report->counts.shared : report->pipelines.count) {
        check_conditions(&checker);
        if (!is_filtered(report))
            gate_note_stale_lines(&checker);
    }
    gate_sort_findings(&checker.gate);
    arena_free(&checker.arena);
    return checker.gate;
}
