/* scripts/plant-faults puts this into its copy of the compiler, to learn whether a fault changes any code. */
#pragma once

#include "vkrefit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Appends a hash of the program's status, code and statistics to the file that the script names. */
static inline void probe_program(const VkrefitProgram *program)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = program->status + 1;
    for (size_t i = 0; i < program->code_size; i++)
        hash = (hash ^ ((const uint8_t *)program->code)[i]) * prime;
    for (size_t i = 0; i < program->statistics.count; i++)
        hash = (hash ^ program->statistics.items[i].value) * prime;
    const char *path = getenv("VKREFIT_FINGERPRINTS");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        fprintf(file, "%" PRIx64 "\n", hash);
        fclose(file);
    }
}
