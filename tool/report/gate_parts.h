/* What the files of the gate share. */
#pragma once

#include "report/gate.h"
#include "report/pattern.h"

/* A pipeline, a stage or a shader, under the name of one of the files that hold it. */
typedef struct {
    const ReportPipeline *pipeline, *file;
    const ReportStage *pair;
    const ReportTarget *target;
    const ReportShader *shader;
} Subject;

/* Those that differ only in `file` are together, as are those of a target. */
typedef struct {
    Subject *items;
    uint32_t count, capacity;
} Subjects;

/* What one section of the budgets speaks of. */
typedef struct {
    Subjects pipelines, stages, shaders;
    bool *used_waivers;
} Scope;

typedef struct {
    Report *report;
    const Budgets *budgets;
    Arena arena;
    Patterns headings;
    Scope *scopes; /* for each section */
    Gate gate;
    uint32_t check_count;
} Checker;

/* A condition while it is checked. */
typedef struct {
    const Condition *condition;
    size_t section;
    const VkrefitStatistic *statistic; /* of TOPIC_FIGURE, for the target at hand */
} Check;

typedef struct {
    const Condition *waiver; /* NULL if there is none */
    bool *is_used;
    const Subject *subject;
} Excuse;

/* ---- gate_scope.c ---- */

void gate_find_scopes(Checker *checker);
bool gate_covers_stage(const Condition *condition, const Subject *subject);
Excuse gate_find_excuse(Checker *checker, const Check *check, const Subject *subject);
void gate_note_stale_lines(Checker *checker);

/* ---- findings.c ---- */

/* Fills in what `check` and `subject` tell. Either may be NULL. */
void gate_note(Checker *checker, Finding finding, const Check *check, const Subject *subject);
/* Notes the finding as waived if `excuse` has a waiver, and else as it is. */
void gate_note_excusable(Checker *checker, Finding finding, const Check *check, Excuse excuse);
void gate_sort_findings(Gate *gate);

/* ---- gate.c ---- */

/* How many subjects a condition that counts holds for, if it holds; else 0. */
uint64_t gate_count(Checker *checker, const Check *check, Subjects subjects, const Subject **example);

/* ---- gate_guards.c ---- */

/* Checks what no condition need ask for: that the logs are whole and line up, and that no stage is lost. */
void gate_check_guards(Checker *checker);
