/* Which shaders the lines of the budgets speak of. */
#include "report/gate_parts.h"

/* A heading holds for a shader that it matches in either log, so that it follows an edit or a move. */
static Words find_sections(Checker *checker, const Subject *subject)
{
    Patterns *headings = &checker->headings;
    const ReportStage *pair = subject->pair;
    headings->found.count = 0;
    array_push(&checker->arena, &headings->found, 0);
    if (subject->file->after && (!pair || pair->after))
        patterns_find(headings, subject->file->after, pair ? pair->after : NULL);
    if (subject->file->before && (!pair || pair->before))
        patterns_find(headings, subject->file->before, pair ? pair->before : NULL);
    return headings->found;
}

static void add_subject(Checker *checker, Subject subject)
{
    for (subject.file = subject.pipeline; subject.file; subject.file = subject.file->copy) {
        Words sections = find_sections(checker, &subject);
        array_foreach (uint32_t, section, &sections) {
            Scope *scope = &checker->scopes[*section];
            Subjects *list = subject.shader ? &scope->shaders
                             : subject.pair ? &scope->stages
                                            : &scope->pipelines;
            array_push(&checker->arena, list, subject);
        }
    }
}

void gate_find_scopes(Checker *checker)
{
    const Budgets *budgets = checker->budgets;
    checker->headings.arena = &checker->arena;
    checker->scopes = arena_array(&checker->arena, Scope, budgets->sections.count);
    for (uint32_t i = 0; i < budgets->sections.count; i++) {
        const BudgetSection *section = &budgets->sections.items[i];
        checker->scopes[i].used_waivers = arena_array(&checker->arena, bool, section->waivers.count);
        if (section->pattern)
            patterns_add(&checker->headings, section->pattern, PATTERN_WHOLE, i);
    }
    array_foreach (ReportPipeline, pipeline, &checker->report->pipelines) {
        add_subject(checker, (Subject){.pipeline = pipeline});
        array_foreach (ReportStage, pair, &pipeline->stages)
            add_subject(checker, (Subject){pipeline, .pair = pair});
    }
    array_foreach (ReportTarget, target, &checker->report->targets) {
        array_foreach (ReportShader, shader, &target->shaders)
            add_subject(checker, (Subject){shader->pipeline, NULL, shader->pair, target, shader});
    }
}

bool gate_covers_stage(const Condition *condition, const Subject *subject)
{
    const ReportStage *pair = subject->pair;
    if (!condition->stage || !pair)
        return !condition->stage;
    return subject->shader ? report_has_stage(subject->shader, condition->stage)
                           : (pair->after ? pair->after : pair->before)->info.stage == condition->stage;
}

static bool excuses_figure(const Condition *waiver, const Check *check, const Subject *subject)
{
    VkrefitStatistic statistic;
    if (!report_find_statistic(subject->target, waiver->name, &statistic) ||
        statistic.name != check->statistic->name)
        return false;
    Totals figures;
    bool is_shared = difference_measure(subject->shader, &statistic, &figures);
    return !waiver->has_threshold || ((is_shared || !waiver->is_change) && condition_holds(waiver, figures));
}

static bool excuses(const Condition *waiver, const Check *check, const Subject *subject)
{
    const Condition *condition = check->condition;
    if (!condition_covers_target(waiver, subject->target ? subject->target->name : condition->target) ||
        !gate_covers_stage(waiver, subject))
        return false;
    if (waiver->topic != condition->topic)
        return waiver->topic == TOPIC_ALL;
    return waiver->topic == TOPIC_FIGURE ? excuses_figure(waiver, check, subject)
                                         : waiver->status == condition->status;
}

/* A waiver leaves the conditions under its own heading in force, so that they can replace the general ones.
 */
Excuse gate_find_excuse(Checker *checker, const Check *check, const Subject *subject)
{
    Words sections = find_sections(checker, subject);
    array_foreach (uint32_t, section, &sections) {
        Conditions waivers = checker->budgets->sections.items[*section].waivers;
        for (size_t i = 0; i < waivers.count && (!*section || *section != check->section); i++) {
            if (excuses(&waivers.items[i], check, subject))
                return (Excuse){&waivers.items[i], &checker->scopes[*section].used_waivers[i], subject};
        }
    }
    return (Excuse){.subject = subject};
}

static const char *explain_staleness(const Checker *checker, const Condition *waiver, const Scope *scope)
{
    if (!scope->pipelines.count)
        return "no pipeline matches its heading";
    bool is_known = waiver->topic != TOPIC_FIGURE;
    VkrefitStatistic statistic;
    array_foreach (ReportTarget, target, &checker->report->targets)
        is_known |= condition_covers_target(waiver, target->name) &&
                    report_find_statistic(target, waiver->name, &statistic);
    return is_known ? "it excuses nothing" : "no shader has such a statistic";
}

void gate_note_stale_lines(Checker *checker)
{
    for (size_t i = 0; i < checker->budgets->sections.count; i++) {
        const BudgetSection *section = &checker->budgets->sections.items[i];
        if (section->pattern && !section->conditions.count && !section->waivers.count)
            gate_note(checker,
                      (Finding){FINDING_STALE, section->pattern, section->place,
                                .text = "the heading has no line under it"},
                      NULL, NULL);
        for (size_t j = 0; j < section->waivers.count; j++) {
            const Condition *waiver = &section->waivers.items[j];
            if (!checker->scopes[i].used_waivers[j])
                gate_note(
                    checker,
                    (Finding){FINDING_STALE, arena_format(checker->report->arena, "waive %s", waiver->text),
                              waiver->place, .text = explain_staleness(checker, waiver, &checker->scopes[i])},
                    NULL, NULL);
        }
    }
}
