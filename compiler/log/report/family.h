/* What the statistics of a family of GPUs mean. A log is read by its statistics' names, which are Mesa's, so
 * reports need no list of targets. */
#pragma once

#include "log/read/log.h"

typedef VkrefitStatistic Statistic;
typedef VkrefitLimit Limit;
typedef VkrefitAssessment Assessment;
typedef VkrefitFamily Family;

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
