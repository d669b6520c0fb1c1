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

const char *vkrefit_pass_name(size_t index)
{
    PassList lists[2 + ARRAY_SIZE(targets)] = {opt_passes, backend_passes};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        lists[2 + i] = targets[i]->passes;
    return pass_optional_name(lists, ARRAY_SIZE(lists), index);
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
