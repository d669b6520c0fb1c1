#include "log/report/family.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

uint64_t family_value(const LogNames *names, const LoggedProgram *program, const char *name)
{
    const LoggedCounter *counter = log_counter(program->statistics, log_names_find(names, name));
    return counter ? counter->value : 0;
}

/* A target that this build lacks is read as the one whose statistics it has. */
static const char *known_target(const LogNames *names, const LoggedProgram *program)
{
    if (vkrefit_target_family(program->target))
        return program->target;
    for (size_t i = 0; vkrefit_target_name(i); i++) {
        const char *statistic = vkrefit_target_family(vkrefit_target_name(i))->instructions->name;
        if (log_counter(program->statistics, log_names_find(names, statistic)))
            return vkrefit_target_name(i);
    }
    return vkrefit_target_name(0);
}

const Family *family_of(const LogNames *names, const LoggedProgram *program)
{
    return vkrefit_target_family(known_target(names, program));
}

Assessment family_assess(const LogNames *names, const LoggedProgram *program)
{
    VkrefitCounter counters[64];
    size_t count = MIN(program->statistics.count, COUNT_OF(counters));
    for (size_t i = 0; i < count; i++) {
        const LoggedCounter *counter = &program->statistics.items[i];
        counters[i] = (VkrefitCounter){names->list.items[counter->name], counter->value};
    }
    Assessment assessment;
    vkrefit_assess(known_target(names, program), (VkrefitCounters){counters, count}, program->subgroup_size,
                   &assessment);
    return assessment;
}

bool family_find_statistic(const Family *family, const LogNames *names, const char *name,
                           Statistic *statistic)
{
    for (size_t i = 0; i < family->statistic_count; i++) {
        *statistic = family->statistics[i];
        if (strcasecmp(name, statistic->name) == 0 || strcasecmp(name, statistic->fossil_db) == 0 ||
            strcasecmp(name, statistic->shader_db) == 0)
            return true;
    }
    for (size_t i = 0; i < names->list.count; i++) {
        const char *logged = names->list.items[i];
        *statistic = (Statistic){logged, logged, logged, false};
        if (strcasecmp(name, logged) == 0)
            return true;
    }
    return false;
}

static const char *const limit_words[VKREFIT_LIMIT_COUNT][2] = {
    [VKREFIT_LIMIT_SPILLS] = {"spills", "spills"},
    [VKREFIT_LIMIT_REGISTERS] = {"registers", "occupancy by registers"},
    [VKREFIT_LIMIT_SHARED_MEMORY] = {"shared-memory", "occupancy by shared memory"},
    [VKREFIT_LIMIT_TEXTURE] = {"texture", "texture work"},
    [VKREFIT_LIMIT_MEMORY] = {"memory", "memory work"},
    [VKREFIT_LIMIT_ARITHMETIC] = {"arithmetic", "arithmetic"},
};

const char *family_limit_name(Limit limit)
{
    return limit_words[limit][0];
}

const char *family_limit_text(Limit limit)
{
    return limit_words[limit][1];
}
