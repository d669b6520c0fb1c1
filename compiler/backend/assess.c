#include "backend/assess.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

uint64_t assess_statistic(VkrefitCounters statistics, const char *name)
{
    for (size_t i = 0; i < statistics.count; i++) {
        if (statistics.items[i].name[0] == name[0] && strcmp(statistics.items[i].name, name) == 0)
            return statistics.items[i].value;
    }
    return 0;
}

VkrefitAssessment assess_conclude(uint64_t cost, VkrefitLimit limit, const char *evidence, ...)
{
    VkrefitAssessment assessment = {.cost = cost, .limit = limit};
    va_list arguments;
    va_start(arguments, evidence);
    vsnprintf(assessment.evidence, sizeof assessment.evidence, evidence, arguments);
    va_end(arguments);
    return assessment;
}
