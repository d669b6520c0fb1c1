#include "report/gate.h"

#include "record/files.h"
#include "report/difference.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t"

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(SPACES, text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, SPACES);
}

static bool parse_threshold(const char *text, Gate *gate)
{
    bool has_sign = *text == '+' || *text == '-';
    const char *digits = text + has_sign;
    char *end;
    gate->threshold = strtod(text, &end);
    if (end == text || (size_t)(end - digits) != strspn(digits, "0123456789."))
        return false;
    end += strspn(end, SPACES);
    gate->is_percent = *end == '%';
    gate->is_change = has_sign || gate->is_percent;
    return end[gate->is_percent] == '\0';
}

bool gate_parse(Arena *arena, const char *text, Gate *gate, VkrefitError *error)
{
    *gate = (Gate){.text = text};
    char *name = arena_text(arena, text);
    char *relation = strpbrk(name, "<>");
    if (relation) {
        gate->below = relation[0] == '<';
        gate->or_equal = relation[1] == '=';
        *relation = '\0';
    }
    if (!relation || !parse_threshold(trim(relation + 1 + gate->or_equal), gate) || !*trim(name))
        return error_set(
            error, "'%s' is not a condition such as 'VGPRs>+10%%', 'waves<8' or 'a660:total:Instrs>+1%%'%s",
            text, relation ? "" : "; does it lack its quotes?");
    for (char *colon; (colon = strchr(name, ':')); name = colon + 1) {
        *colon = '\0';
        if (strcasecmp(trim(name), "total") == 0)
            gate->is_total = true;
        else
            gate->target = trim(name);
    }
    gate->name = trim(name);
    if (gate->is_percent && gate->below && gate->threshold > 0 && !strchr(text, '+'))
        return error_set(error, "'%s' needs a sign: a fall of more than 10%% is <-10%%", text);
    return true;
}

/* A percentage is multiplied out, so that exactly +10% is not more than +10%. */
static bool holds(const Gate *gate, Totals totals)
{
    long double value = (long double)totals.after - (gate->is_change ? (long double)totals.before : 0);
    long double threshold = gate->threshold;
    if (gate->is_percent && (totals.before || totals.after)) {
        value *= 100;
        threshold = (double)(threshold * (long double)totals.before);
    }
    if (value == threshold)
        return gate->or_equal;
    return (value < threshold) == gate->below;
}

static const char *describe(Arena *arena, const Gate *gate, Totals totals)
{
    if (!gate->is_change)
        return arena_format(arena, "%" PRIu64, totals.after);
    const char *text = arena_format(arena, "%" PRIu64 " -> %" PRIu64, totals.before, totals.after);
    return totals.before ? arena_format(arena, "%s (%+.2f%%)", text,
                                        100 * ((double)totals.after / (double)totals.before - 1))
                         : text;
}

/* `statistic` is NULL for the cost. */
static bool measure(const RecordProgram *program, const VkrefitStatistic *statistic, uint64_t *value)
{
    if (!program)
        return false;
    if (!statistic) {
        *value = program->assessment->cost;
        return true;
    }
    const VkrefitCounter *counter = record_counter(program->statistics, statistic->name);
    *value = counter ? counter->value : 0;
    return counter != NULL;
}

/* Returns whether any shader could be measured. */
static bool check_shaders(Report *report, const ReportTarget *target, const Gate *gate, Strings *breaches)
{
    Arena *arena = report->arena;
    VkrefitStatistic found;
    const VkrefitStatistic *statistic = strcasecmp(gate->name, "cost") == 0 ? NULL : &found;
    if (statistic && !report_find_statistic(target, gate->name, &found))
        return false;

    Totals sum = {0};
    bool measured = false;
    array_foreach (ReportShader, shader, &target->shaders) {
        Totals totals = {0};
        if (!measure(shader->after, statistic, &totals.after) ||
            (gate->is_change && !measure(shader->before, statistic, &totals.before)))
            continue;
        measured = true;
        sum = (Totals){sum.before + totals.before, sum.after + totals.after};
        if (!gate->is_total && holds(gate, totals))
            array_push(arena, breaches,
                       arena_format(arena, "%s: %s: %s", target->name, report_shader_name(arena, shader),
                                    describe(arena, gate, totals)));
    }
    if (measured && gate->is_total && holds(gate, sum))
        array_push(arena, breaches,
                   arena_format(arena, "%s: in total: %s", target->name, describe(arena, gate, sum)));
    return measured;
}

static void check_unshared(Report *report, const ReportTarget *target, const Gate *gate, bool lost,
                           Strings *breaches)
{
    Totals count = {0};
    array_foreach (ReportShader, shader, &target->shaders)
        count.after += !(lost ? shader->after : shader->before);
    if (holds(gate, count))
        array_push(report->arena, breaches,
                   arena_format(report->arena, "%s: %" PRIu64 " %s", target->name, count.after,
                                lost ? "lost" : "gained"));
}

static bool has_status(const RecordStage *stage, const Gate *gate, RecordStatus status)
{
    if (!stage)
        return false;
    array_foreach (const RecordProgram, program, &stage->result.programs) {
        if ((!gate->target || strcasecmp(gate->target, program->target) == 0) && program->status == status)
            return true;
    }
    return stage->result.status == status;
}

static void check_status(Report *report, const Gate *gate, RecordStatus status, Strings *breaches)
{
    Totals count = {0};
    array_foreach (ReportPipeline, pipeline, &report->pipelines) {
        array_foreach (ReportStage, stage, &pipeline->stages) {
            count.before += has_status(stage->before, gate, status);
            count.after += has_status(stage->after, gate, status);
        }
    }
    if (holds(gate, count))
        array_push(
            report->arena, breaches,
            arena_format(report->arena, "%s stages: %s", gate->name, describe(report->arena, gate, count)));
}

bool gate_check(Report *report, const Gate *gate, Strings *breaches, VkrefitError *error)
{
    bool lost = strcasecmp(gate->name, "lost") == 0, unshared = lost || strcasecmp(gate->name, "gained") == 0;
    if ((gate->is_change || unshared) && !report->before)
        return error_set(error, "'%s' is about a change, so it needs two logs", gate->text);
    if (!report->pipelines.count)
        return error_set(error, "'%s' cannot be checked: there is no pipeline", gate->text);
    if (gate->target && !strings_contain(report->logged_targets, gate->target))
        return error_set(error, "'%s' cannot be checked: the log has no target '%s'", gate->text,
                         gate->target);
    for (RecordStatus status = 0; status < RECORD_STATUS_COUNT; status++) {
        if (status != RECORD_OK && strcasecmp(gate->name, record_stage_status_name(status)) == 0) {
            check_status(report, gate, status, breaches);
            return true;
        }
    }

    bool applies = false;
    array_foreach (ReportTarget, target, &report->targets) {
        if (gate->target && strcmp(gate->target, target->name) != 0)
            continue;
        if (unshared)
            check_unshared(report, target, gate, lost, breaches);
        applies |= unshared || check_shaders(report, target, gate, breaches);
    }
    return applies || error_set(error, "'%s' cannot be checked: no shader has a statistic '%s'%s", gate->text,
                                gate->name, gate->is_change ? " in both logs" : "");
}
