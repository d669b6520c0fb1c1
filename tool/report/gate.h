/* Conditions such as "VGPRs>+10%", on which a report fails a build. */
#pragma once

#include "report/report.h"

typedef struct {
    const char *text; /* as typed */
    const char *target, *name;
    bool is_total;  /* of all shaders, not of each */
    bool is_change; /* between two logs, not the value in the later one */
    bool is_percent, below, or_equal;
    double threshold;
} Gate;

bool gate_parse(Arena *arena, const char *text, Gate *gate, VkrefitError *error);

/* Adds a line, not escaped, to `breaches` for each case in which the condition holds. Returns false and fills
 * `error` if the report has nothing that it could apply to: a gate that cannot close protects no one. */
bool gate_check(Report *report, const Gate *gate, Strings *breaches, VkrefitError *error);
