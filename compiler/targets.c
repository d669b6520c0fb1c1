/* The list of targets, and the names that users may give. */
#include "compiler.h"

#include "adreno/adreno.h"
#include "amd/amd.h"

#include <string.h>

static const Target *const targets[] = {&amd_navi21, &adreno_a660, &adreno_a630};

const char *vkrefit_target_name(size_t index)
{
    return index < ARRAY_SIZE(targets) ? targets[index]->name : NULL;
}

const Target *compiler_find_target(const char *name)
{
    for (size_t i = 0; name && vkrefit_target_name(i); i++) {
        if (strcmp(targets[i]->name, name) == 0)
            return targets[i];
    }
    return NULL;
}

const VkrefitFamily *vkrefit_target_family(const char *target)
{
    const Target *found = compiler_find_target(target);
    return found ? found->family : NULL;
}

bool vkrefit_assess(const char *target, VkrefitCounters statistics, uint32_t subgroup_size,
                    VkrefitAssessment *assessment)
{
    const Target *found = compiler_find_target(target);
    if (found)
        *assessment = found->assess(found, statistics, subgroup_size);
    return found != NULL;
}

/* Counts `index` down by the names that it passes. */
static const char *name_at(const char *const *names, size_t *index)
{
    for (; *names; names++, --*index) {
        if (*index == 0)
            return *names;
    }
    return NULL;
}

const char *vkrefit_pass_name(size_t index)
{
    const char *name = name_at(opt_pass_names, &index);
    if (!name)
        name = name_at(backend_pass_names, &index);
    for (size_t i = 0; !name && vkrefit_target_name(i); i++) {
        /* Chips of one family are neighbours, and share their passes. */
        if (i == 0 || targets[i]->pass_names != targets[i - 1]->pass_names)
            name = name_at(targets[i]->pass_names, &index);
    }
    return name;
}

const char *vkrefit_option_name(size_t index)
{
#define NAME(constant, name) #name,
    static const char *const names[] = {OPT_OPTIONS(NAME)};
    /* Users may not pretend that SPIR-V is machine code, or the reverse. */
    index += index >= OPT_MACHINE_CODE;
    return index < ARRAY_SIZE(names) ? names[index] : NULL;
}

const char *vkrefit_stage_name(VkrefitStage stage)
{
    static const char *const names[VKREFIT_STAGE_COUNT] = {
        "unknown", "vertex", "tess_control", "tess_evaluation", "geometry",    "task", "mesh",     "fragment",
        "compute", "raygen", "intersection", "any_hit",         "closest_hit", "miss", "callable",
    };
    return names[(unsigned)stage < VKREFIT_STAGE_COUNT ? stage : VKREFIT_STAGE_ANY];
}
