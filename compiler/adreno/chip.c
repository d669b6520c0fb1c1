#include "adreno/chip.h"

#include "util/arena.h"

enum { SHARED_GRANULE = 1024, CORE_BRANCH_STACK = 256 };

static uint32_t divide_up(uint32_t value, uint32_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Waves are given out in pairs. */
uint32_t adreno_max_waves(const AdrenoChip *chip, AdrenoFootprint footprint)
{
    uint32_t waves = ADRENO_MAX_WAVES;
    if (footprint.registers) {
        uint32_t registers = footprint.registers * footprint.wave_size / ADRENO_WAVE_SIZE;
        waves = MIN(waves, 2 * (chip->register_budget / registers));
    }
    if (footprint.branch_stack)
        waves = MIN(waves, CORE_BRANCH_STACK / (2 * divide_up(footprint.branch_stack, 2)));
    if (footprint.shared_size) {
        uint32_t workgroups =
            ADRENO_SHARED_MEMORY / SHARED_GRANULE / divide_up(footprint.shared_size, SHARED_GRANULE);
        waves = MIN(waves, workgroups * 2 * divide_up(footprint.workgroup_fibers, 2 * footprint.wave_size));
    }
    return waves;
}
