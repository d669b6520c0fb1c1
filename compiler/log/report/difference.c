#include "log/report/difference.h"

#include <math.h>

Difference difference_of(LogPool *pool, const Report *report, const ReportTarget *target,
                         const Statistic *statistic)
{
    Difference difference = {0};
    int32_t name = log_names_find(report->names, statistic->name);
    list_foreach (ReportShader, shader, &target->shaders) {
        const LoggedCounter *before = shader->before ? log_counter(shader->before->statistics, name) : NULL;
        const LoggedCounter *after = shader->after ? log_counter(shader->after->statistics, name) : NULL;
        if (!before || !after)
            continue;
        Change change = {shader, before->value, after->value};
        difference.shared_count++;
        difference.shared.before += change.before;
        difference.shared.after += change.after;
        if (change.before == change.after)
            continue;
        Changes *changes = (change.after > change.before) == statistic->more_is_better ? &difference.helped
                                                                                       : &difference.hurt;
        list_add(pool, changes, change);
    }
    return difference;
}

Totals difference_sum(Changes changes)
{
    Totals totals = {0};
    list_foreach (Change, change, &changes) {
        totals.before += change->before;
        totals.after += change->after;
    }
    return totals;
}

static double magnitude(const Change *change)
{
    return change->before ? fabs((double)change->after / (double)change->before - 1) : INFINITY;
}

static int compare_changes(const void *first, const void *second)
{
    const Change *a = first, *b = second;
    int order = ORDER(magnitude(b), magnitude(a));
    order = order ? order : ORDER(b->after, a->after);
    return order ? order : ORDER(a->shader, b->shader);
}

void difference_sort(Changes *changes)
{
    list_sort(changes, compare_changes);
}

bool difference_affects(const ReportShader *shader)
{
    const LoggedProgram *before = shader->before, *after = shader->after;
    if (!before || !after)
        return false;
    if (before->hash && after->hash && before->hash != after->hash)
        return true;
    for (size_t i = 0; i < after->statistics.count; i++) {
        const LoggedCounter *now = &after->statistics.items[i];
        bool in_place = i < before->statistics.count && before->statistics.items[i].name == now->name;
        const LoggedCounter *then =
            in_place ? &before->statistics.items[i] : log_counter(before->statistics, now->name);
        if (then && then->value != now->value)
            return true;
    }
    return false;
}
