/* All that differs between the chips. chips.def has a row for each. */
#pragma once

#include "adreno/opcodes.h"

/* In cycles. The chip has no interlocks, so the code has to fill them. */
typedef struct {
    uint8_t alu;         /* between a result of categories 1 to 3 and a reader of the same kind and width */
    uint8_t longest;     /* the same for any other reader, and for predicates and address registers */
    uint8_t late_addend; /* how much later mad and madsh read their third source */
    /* The padding that Turnip gives the second of predt and predf, and prede. */
    uint8_t after_else, after_prede;
} AdrenoDelays;

typedef struct {
    AdrenoGeneration generation;

    /* What the waves of one core share. */
    uint32_t wave_size; /* fibers; a fragment or compute shader may have twice as many */
    uint32_t max_waves;
    uint32_t register_budget; /* vec4 registers for each fiber of one pair of waves */
    uint32_t shared_memory;   /* bytes */
    uint32_t branch_stack;    /* entries */

    /* The vec4 of the const file that the stages of a graphics pipeline share, and a compute shader's. */
    uint32_t graphics_consts, compute_consts;
    uint32_t bindless_bases;
    AdrenoDelays delays;

    bool has_scalar_alu;
    bool has_negated_choices; /* (neg) on the sources of sel, as on a float */
    bool has_shading_rate;
    bool has_scalar_predicates;
    bool has_early_preamble;       /* one that uses only shared registers runs before the draw's first wave */
    bool has_descriptor_prefetch;  /* an access without a result only caches its descriptors */
    bool has_texture_aliases;      /* alias.tex */
    bool has_target_aliases;       /* alias.rt */
    bool has_memory_releases;      /* (eolm) and (eogm) */
    bool needs_invalidation;       /* ccinv, before it sees what other workgroups wrote */
    uint8_t push_constant_copies;  /* how often stsc has to fetch them; 0 if the driver writes them itself */
    bool loads_consts_in_preamble; /* literals and the driver's values too */
    bool has_16_bit_storage;
    bool has_buffer_offsets; /* isam.v, and the offset of ldib and stib */
    bool has_wide_atomics;   /* of 64 bits, outside shared memory and without arithmetic */
    bool has_packed_dot;     /* dp4acc */
    bool has_three_way_add;  /* sad */
    bool has_fiber_id;       /* getfiberid, movs and quad_shuffle */

    /* A control shader reads its vertices with ldl, and they may have come from other waves. */
    bool shares_patch_memory;
    bool has_view_mask;     /* else it runs every view up to the mask's last */
    uint8_t position_views; /* for how many views a vertex can have a position */
} AdrenoChip;

static inline uint32_t adreno_double_wave_size(const AdrenoChip *chip)
{
    return 2 * chip->wave_size;
}

/* What a shader needs of a core. */
typedef struct {
    uint32_t registers; /* vec4 */
    uint32_t wave_size;
    uint32_t branch_stack;
    uint32_t shared_size, workgroup_fibers; /* 0 outside compute shaders */
} AdrenoFootprint;

/* How many waves a core holds: as far as registers decide, and in all. */
uint32_t adreno_waves_for_registers(const AdrenoChip *chip, uint64_t registers, uint32_t wave_size);
uint32_t adreno_max_waves(const AdrenoChip *chip, AdrenoFootprint footprint);
