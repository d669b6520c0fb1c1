#include "log/report/gate.h"

#include "log/report/difference.h"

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

bool gate_parse(LogPool *pool, const char *text, Gate *gate, VkrefitError *error)
{
    *gate = (Gate){.text = text};
    char *name = pool_string(pool, text);
    char *relation = strpbrk(name, "<>");
    if (relation) {
        gate->below = relation[0] == '<';
        gate->or_equal = relation[1] == '=';
        *relation = '\0';
    }
    if (!relation || !parse_threshold(trim(relation + 1 + gate->or_equal), gate) || !*trim(name))
        return log_fail(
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
        return log_fail(error, "'%s' needs a sign: a fall of more than 10%% is <-10%%", text);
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

static const char *describe(LogPool *pool, const Gate *gate, Totals totals)
{
    if (!gate->is_change)
        return pool_format(pool, "%" PRIu64, totals.after);
    const char *text = pool_format(pool, "%" PRIu64 " -> %" PRIu64, totals.before, totals.after);
    return totals.before ? pool_format(pool, "%s (%+.2f%%)", text,
                                       100 * ((double)totals.after / (double)totals.before - 1))
                         : text;
}

/* `statistic` is NULL for the cost. */
static bool measure(const Report *report, const LoggedProgram *program, const Statistic *statistic,
                    uint64_t *value)
{
    if (!program)
        return false;
    if (!statistic) {
        *value = family_assess(report->names, program).cost;
        return true;
    }
    const LoggedCounter *counter =
        log_counter(program->statistics, log_names_find(report->names, statistic->name));
    *value = counter ? counter->value : 0;
    return counter != NULL;
}

/* Returns whether any shader could be measured. */
static bool check_shaders(Report *report, const ReportTarget *target, const Gate *gate, Strings *breaches)
{
    LogPool *pool = &report->pool;
    Statistic found;
    const Statistic *statistic = strcasecmp(gate->name, "cost") == 0 ? NULL : &found;
    if (statistic && !report_find_statistic(report, target, gate->name, &found))
        return false;

    Totals sum = {0};
    bool measured = false;
    list_foreach (ReportShader, shader, &target->shaders) {
        Totals totals = {0};
        if (!measure(report, shader->after, statistic, &totals.after) ||
            (gate->is_change && !measure(report, shader->before, statistic, &totals.before)))
            continue;
        measured = true;
        sum = (Totals){sum.before + totals.before, sum.after + totals.after};
        if (!gate->is_total && holds(gate, totals))
            list_add(pool, breaches,
                     pool_format(pool, "%s: %s: %s", target->name, report_shader_name(pool, shader),
                                 describe(pool, gate, totals)));
    }
    if (measured && gate->is_total && holds(gate, sum))
        list_add(pool, breaches,
                 pool_format(pool, "%s: in total: %s", target->name, describe(pool, gate, sum)));
    return measured;
}

static void check_unshared(Report *report, const ReportTarget *target, const Gate *gate, bool lost,
                           Strings *breaches)
{
    Totals count = {0};
    list_foreach (ReportShader, shader, &target->shaders)
        count.after += !(lost ? shader->after : shader->before);
    if (holds(gate, count))
        list_add(&report->pool, breaches,
                 pool_format(&report->pool, "%s: %" PRIu64 " %s", target->name, count.after,
                             lost ? "lost" : "gained"));
}

static bool has_status(const LoggedStage *stage, const Gate *gate)
{
    if (!stage)
        return false;
    list_foreach (LoggedProgram, program, &stage->programs) {
        if ((!gate->target || strcasecmp(gate->target, program->target) == 0) &&
            strcasecmp(program->status, gate->name) == 0)
            return true;
    }
    return strcasecmp(stage->status, gate->name) == 0;
}

static void check_status(Report *report, const Gate *gate, Strings *breaches)
{
    Totals count = {0};
    list_foreach (ReportPipeline, pipeline, &report->pipelines) {
        list_foreach (ReportStage, stage, &pipeline->stages) {
            count.before += has_status(stage->before, gate);
            count.after += has_status(stage->after, gate);
        }
    }
    if (holds(gate, count))
        list_add(
            &report->pool, breaches,
            pool_format(&report->pool, "%s stages: %s", gate->name, describe(&report->pool, gate, count)));
}

static bool is_status(const char *name)
{
    static const char *const statuses[] = {"invalid", "unsupported", "failed", "pending"};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (strcasecmp(name, statuses[i]) == 0)
            return true;
    }
    return false;
}

bool gate_check(Report *report, const Gate *gate, Strings *breaches, VkrefitError *error)
{
    bool lost = strcasecmp(gate->name, "lost") == 0, unshared = lost || strcasecmp(gate->name, "gained") == 0;
    if ((gate->is_change || unshared) && !report->before)
        return log_fail(error, "'%s' is about a change, so it needs two logs", gate->text);
    if (!report->pipelines.count)
        return log_fail(error, "'%s' cannot be checked: there is no pipeline", gate->text);
    if (gate->target && log_names_find(report->names, gate->target) < 0)
        return log_fail(error, "'%s' cannot be checked: the log has no target '%s'", gate->text,
                        gate->target);
    if (is_status(gate->name)) {
        check_status(report, gate, breaches);
        return true;
    }

    bool applies = false;
    list_foreach (ReportTarget, target, &report->targets) {
        if (gate->target && strcmp(gate->target, target->name) != 0)
            continue;
        if (unshared)
            check_unshared(report, target, gate, lost, breaches);
        applies |= unshared || check_shaders(report, target, gate, breaches);
    }
    return applies || log_fail(error, "'%s' cannot be checked: no shader has a statistic '%s'%s", gate->text,
                               gate->name, gate->is_change ? " in both logs" : "");
}
