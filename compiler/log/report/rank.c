#include "log/report/report.h"

#include <string.h>
#include <sys/param.h>

static int compare_ids(const RankedPipeline *a, const RankedPipeline *b)
{
    return strcmp(a->shaders->pipeline->latest->id, b->shaders->pipeline->latest->id);
}

/* Pipelines with the same shaders end up side by side. */
static int compare_keys(const void *first, const void *second)
{
    const RankedPipeline *a = first, *b = second;
    if (a->key != b->key)
        return ORDER(b->key, a->key);
    if (a->cost != b->cost)
        return ORDER(b->cost, a->cost);
    return a->modules != b->modules ? ORDER(a->modules, b->modules) : compare_ids(a, b);
}

static int compare_titles(const void *first, const void *second)
{
    const RankedPipeline *a = first, *b = second;
    int order = strcmp(a->shaders->pipeline->title, b->shaders->pipeline->title);
    return order ? order : compare_keys(a, b);
}

/* A pipeline costs what its stages cost together. For a statistic, its worst stage counts. */
static void add_shader(const Report *report, RankedPipeline *ranked, const ReportShader *shader,
                       const Statistic *sort)
{
    const char *module = shader->stage->module ? shader->stage->module : shader->pipeline->latest->id;
    ranked->modules = ranked->modules * 31 + log_module_hash(module, strlen(module));
    ranked->shader_count++;
    if (!shader->after)
        return;
    ranked->cost += family_assess(report->names, shader->after).cost;
    if (sort) {
        int64_t value = (int64_t)family_value(report->names, shader->after, sort->name);
        ranked->key = MAX(ranked->key, sort->more_is_better ? -value : value);
    }
}

Ranking report_rank(Report *report, const ReportTarget *target)
{
    const char *sort = report->options.sort;
    Statistic statistic;
    bool by_statistic = sort && report_find_statistic(report, target, sort, &statistic);
    Ranking ranking = {0};
    list_foreach (ReportShader, shader, &target->shaders) {
        if (!ranking.count || shader[-1].pipeline != shader->pipeline)
            list_add(&report->pool, &ranking, (RankedPipeline){shader, .key = INT64_MIN});
        add_shader(report, &ranking.items[ranking.count - 1], shader, by_statistic ? &statistic : NULL);
    }
    list_sort(&ranking, sort && strcasecmp(sort, "name") == 0 ? compare_titles : compare_keys);
    return ranking;
}
