/* The counts of a profile, summed over its submissions. They lie in command_arena(). */
#pragma once

#include "record/format.h"

typedef struct {
    VkrefitCounts counts;
    ARRAY(VkrefitBlockCount) blocks;
    const char *upper_bound;
    bool is_estimate;
} ProfileStage;

typedef struct {
    uint64_t hash;
    uint64_t calls;    /* draws and dispatches */
    const char *label; /* the first that it ran under, or NULL */
    ProfileStage stages[VKREFIT_STAGE_COUNT];
} ProfilePipeline;

/* Empty when zeroed. */
typedef struct {
    bool is_present; /* a process ran in that mode */
    uint64_t submissions;
    HashSet pipelines;
} Profile;

/* `line` is a `submission` event. */
void profile_add(Profile *profile, const Json *line);

/* NULL if it never ran. */
static inline const ProfilePipeline *profile_find(const Profile *profile, uint64_t hash)
{
    return hash_set_find_number(&profile->pipelines, hash);
}
