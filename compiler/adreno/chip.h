/* What differs between the chips, and how many waves a core holds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ADRENO_WAVE_SIZE = 64, /* or twice that */
    ADRENO_MAX_WAVES = 16,
    ADRENO_SHARED_MEMORY = 32 * 1024,
    ADRENO_BINDLESS_BASES = 5,
    ADRENO_BRANCH_STACK = 64,
};

typedef struct {
    uint32_t register_budget; /* vec4 registers for each fiber of one pair of waves */
    bool has_scalar_alu;
    bool has_16_bit_storage;
    bool has_buffer_offsets; /* isam.v, and the offset of ldib and stib */
    bool has_three_way_add;  /* sad */
    bool has_fiber_id;       /* getfiberid, movs and quad_shuffle */
    /* The cycles of padding that Turnip gives the second of predt and predf, and prede. */
    uint8_t nops_after_else;
    uint8_t nops_after_prede;
} AdrenoChip;

/* What a shader needs of a core. */
typedef struct {
    uint32_t registers; /* vec4 */
    uint32_t wave_size;
    uint32_t branch_stack;
    uint32_t shared_size, workgroup_fibers; /* 0 outside compute shaders */
} AdrenoFootprint;

uint32_t adreno_max_waves(const AdrenoChip *chip, AdrenoFootprint footprint);
