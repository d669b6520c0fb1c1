/* All that a gate is to check: the conditions of the command line, and the files that hold more of them, with
 * waivers and exclusions. */
#pragma once

#include "report/condition.h"

typedef ARRAY(Condition) Conditions;

/* The lines under one heading. */
typedef struct {
    const char *pattern, *place; /* NULL for the section of all shaders */
    Conditions conditions, waivers;
} BudgetSection;

typedef struct {
    Arena *arena;
    ARRAY(BudgetSection) sections; /* the first is for all shaders */
    Strings excluded, excluded_logs;
} Budgets;

Budgets budgets_create(Arena *arena);
/* Complains of each mistake with its line, and returns false if there is one. */
bool budgets_read(Budgets *budgets, const char *path);
/* Whether there is no condition and no waiver. */
bool budgets_are_empty(const Budgets *budgets);
