/* scripts/plant-faults puts this into its copy of the compiler, to learn whether a fault changes any code. */
#pragma once

#include "adreno/launch.h"
#include "amd/launch.h"
#include "backend/target.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static inline uint64_t probe_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

#define PROBE(hash, member) probe_bytes(hash, &(member), sizeof(member))

/* What a driver would put in registers counts as code. */
static inline uint64_t probe_launch(uint64_t hash, const BackendJob *job)
{
    if (isdigit(job->target->name[1])) {
        const AdrenoLaunch *launch = job->launch;
        return PROBE(PROBE(hash, launch->footprint), launch->private_size);
    }
    const AmdLaunch *launch = job->launch;
    hash = PROBE(PROBE(PROBE(hash, launch->colors), launch->float_modes), launch->parameters);
    return PROBE(PROBE(hash, launch->vgpr_count), launch->scratch_size);
}

/* Appends a hash of the program to the file that the script names. `job` is NULL if it failed. */
static inline void probe_program(const VkrefitProgram *program, const BackendJob *job)
{
    uint64_t hash = probe_bytes(program->status + 1, program->code, program->code_size);
    for (size_t i = 0; i < program->statistics.count; i++)
        hash = PROBE(hash, program->statistics.items[i].value);
    const char *path = getenv("VKREFIT_FINGERPRINTS");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%" PRIx64 "\n", job && job->launch ? probe_launch(hash, job) : hash);
        fclose(file);
    }
}
