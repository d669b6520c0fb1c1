#include "report/difference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Looks at `place` first, and leaves the counter's there: a target's programs list theirs in one order. */
static const VkrefitCounter *find_counter(const RecordProgram *program, const char *name, size_t *place)
{
    VkrefitCounters counters = program->statistics;
    if (*place < counters.count && strcmp(counters.items[*place].name, name) == 0)
        return &counters.items[*place];
    const VkrefitCounter *counter = record_counter(counters, name);
    *place = counter ? (size_t)(counter - counters.items) : *place;
    return counter;
}

Difference difference_of(Arena *arena, const ReportTarget *target, const VkrefitStatistic *statistic)
{
    Difference difference = {0};
    size_t place = 0;
    array_foreach (ReportShader, shader, &target->shaders) {
        if (!shader->before || !shader->after)
            continue;
        const VkrefitCounter *before = find_counter(shader->before, statistic->name, &place);
        const VkrefitCounter *after = find_counter(shader->after, statistic->name, &place);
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
        array_push(arena, changes, change);
    }
    return difference;
}

Totals difference_sum(Changes changes)
{
    Totals totals = {0};
    array_foreach (Change, change, &changes) {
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
    array_sort(changes, compare_changes);
}

bool difference_affects(const ReportShader *shader)
{
    const RecordProgram *before = shader->before, *after = shader->after;
    if (!before || !after)
        return false;
    if (before->hash && after->hash && before->hash != after->hash)
        return true;
    for (size_t i = 0; before->statistics.items != after->statistics.items && i < after->statistics.count;
         i++) {
        const VkrefitCounter *now = &after->statistics.items[i];
        size_t place = i;
        const VkrefitCounter *then = find_counter(before, now->name, &place);
        if (then && then->value != now->value)
            return true;
    }
    return false;
}
