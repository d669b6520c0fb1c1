/* How one statistic of one target differs between two logs. */
#pragma once

#include "report/report.h"

typedef struct {
    const ReportShader *shader;
    uint64_t before, after;
} Change;

typedef ARRAY(Change) Changes;

typedef struct {
    uint64_t before, after;
} Totals;

typedef struct {
    size_t shared_count; /* the shaders that have the statistic in both logs */
    Totals shared;
    Changes helped, hurt; /* in the log's order */
} Difference;

Difference difference_of(Arena *arena, const ReportTarget *target, const VkrefitStatistic *statistic);
Totals difference_sum(Changes changes);
/* The greatest relative change comes first. */
void difference_sort(Changes *changes);

/* Whether anything about a shader that both logs have is different. */
bool difference_affects(const ReportShader *shader);
