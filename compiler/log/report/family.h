/* What the statistics of a family of GPUs mean. A log is read by its statistics' names, which are Mesa's, so
 * reports need no list of targets. */
#pragma once

#include "log/read/log.h"

typedef struct {
    const char *name; /* in the log */
    const char *fossil_db, *shader_db;
    bool more_is_better;
} Statistic;

typedef enum {
    LIMIT_SPILLS,
    LIMIT_REGISTERS,
    LIMIT_SHARED_MEMORY,
    LIMIT_TEXTURE,
    LIMIT_MEMORY,
    LIMIT_ARITHMETIC,
    LIMIT_COUNT,
} Limit;

/* A program's cost, and what limits it. */
typedef struct {
    uint64_t cost;
    Limit limit;
    char evidence[96];
} Assessment;

typedef struct {
    const Statistic *statistics; /* those that comparisons list */
    size_t statistic_count;
    const Statistic *instructions, *registers, *waves;
    bool uses_shader_db; /* Mesa reports it in that format, not in fossil-db's */
    const char *cost_meaning;
    void (*assess)(const LogNames *names, const LoggedProgram *program, Assessment *assessment);
} Family;

const Family *family_of(const LogNames *names, const LoggedProgram *program);
Assessment family_assess(const LogNames *names, const LoggedProgram *program);

/* Takes any of a statistic's names, in any case. One that the family does not list is taken from `names`.
 * Returns false if there is none. */
bool family_find_statistic(const Family *family, const LogNames *names, const char *name,
                           Statistic *statistic);

/* 0 if the program lacks it. */
uint64_t family_value(const LogNames *names, const LoggedProgram *program, const char *name);

/* "spills", "registers", "shared-memory", "texture", "memory" or "arithmetic". */
const char *family_limit_name(Limit limit);
/* The same for a sentence, such as "occupancy by registers". */
const char *family_limit_text(Limit limit);
