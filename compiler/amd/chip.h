/* What sets one chip apart from another. The rows are in chips.def. */
#pragma once

#include "amd/isa.h"

/* What the hardware does not order by itself. docs/amd.md describes each. */
typedef enum {
    AMD_HAZARD_SCATTERED_IMAGE = 1 << 0,
    AMD_HAZARD_PERMUTE_AFTER_COMPARE = 1 << 1,
    AMD_HAZARD_TRANSCENDENTAL_USE = 1 << 2,
    AMD_HAZARD_PARTIAL_FORWARDING = 1 << 3,
    AMD_HAZARD_MASK_WRITE = 1 << 4,
    AMD_HAZARD_SGPR_READ = 1 << 5,
    AMD_HAZARD_COMPRESSED_LOAD = 1 << 6,
} AmdHazard;

typedef struct {
    const char *processor; /* LLVM's name for it */
    const AmdGeneration *generation;
    uint8_t wave_size; /* that programs get unless they need another */

    /* Of one SIMD. VGPRs count 32 lanes each, so a wave of 64 finds half as many, in half the granule. */
    uint8_t max_waves;
    uint8_t vgpr_granule;
    uint16_t vgprs;

    /* Of one compute unit, which holds whole workgroups. Sizes are in bytes. */
    uint8_t simds;
    uint32_t lds_size, lds_granule;
    uint32_t scratch_granule; /* of one wave */

    bool has_sdwa;
    bool has_fmask;           /* compresses multisampled images */
    bool has_shared_vgprs;    /* that both halves of a wave of 64 see; else v_permlane64_b32 */
    bool has_dual_issue;      /* VOPD in wave32, and one pass for simple instructions in wave64 */
    bool interpolates_dually; /* one pass for VINTERP as well */
    bool orders_dual_halves;  /* the second half of VOPD reads late, and has a port for a move */
    bool rounds_layers;       /* of an array that it samples; else it truncates them */
    bool has_17_levels;       /* in a sampler's limits; else 15 */
    bool has_store_clauses;
    bool frees_vgprs_early; /* by a message, while the last stores are under way */
    bool has_scalar_floats;
    bool has_packed_local_id;   /* ten bits for each axis, in v0 */
    bool has_ids_in_trap_sgprs; /* those of the workgroup and the wave */
    bool has_own_flat_scratch;  /* the hardware sets the address up */
    bool has_plain_exports;     /* no compr, no vm and no null target; dual-source colours are interleaved */

    /* Vertex work: see docs/amd-stages.md. */
    uint8_t most_inputs_to_cull;  /* of the fragment shader; 0 if the driver does not cull in shaders */
    uint8_t index_bits;           /* for each vertex of an exported primitive, with its edge flag */
    bool has_attribute_ring;      /* parameters go through memory, and there are no legacy stages */
    bool draws_before_attributes; /* unless the shader waits for its stores */
    bool has_gds;
    bool has_packed_geometry_ids; /* three vertices and the invocation in one VGPR */
    bool numbers_hull_waves;      /* else their threads */
    bool takes_level_messages;
    bool exports_rows; /* a mesh shader's thread may export several vertices */

    uint16_t hazards; /* AmdHazard bits */
} AmdChip;

/* How many waves with so many VGPRs each fit one SIMD, if nothing else limits them. */
static inline unsigned amd_waves_for_vgprs(const AmdChip *chip, unsigned wave_size, uint64_t vgpr_count)
{
    return MIN(chip->max_waves, chip->vgprs / amd_passes(wave_size) / MAX(vgpr_count, 1));
}
