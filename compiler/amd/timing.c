/* The cycle model and the limits on occupancy. Rates and sizes are from AMD's "RDNA Architecture" white
 * paper; the latencies of memory are round figures for a cache hit. */
#include "amd/program.h"

enum {
    MAX_WAVES = 16,
    VGPRS_PER_SIMD = 512, /* of 64 lanes */
    VGPR_GRANULE = 8,
    LDS_PER_UNIT = 64 * 1024,
    LDS_GRANULE = 1024,
    SIMDS_PER_UNIT = 2,
};

enum { CLAUSE_SCALAR = 1, CLAUSE_BUFFER, CLAUSE_SAMPLE, CLAUSE_FLAT };
enum { QUEUE_SCALAR = 1 };

/* A SIMD has 32 lanes, so a wave takes two passes. */
static MachineTiming vector_timing(const AmdOpcodeInfo *info)
{
    enum { PIPELINE = 4 };
    bool is_double = info->result == AMD_F64 || info->sources[0] == AMD_F64;
    unsigned issue = is_double ? 32 : info->properties & AMD_QUARTER_RATE ? 8 : 2;
    return (MachineTiming){.issue = issue, .latency = issue + PIPELINE};
}

MachineTiming amd_timing(AmdOpcode opcode)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    if (amd_is_scalar_alu(info->format))
        return (MachineTiming){.issue = 1, .latency = 2};
    if (amd_is_vector_alu(info->format))
        return vector_timing(info);
    switch (info->format) {
    case AMD_SMEM:
        return (MachineTiming){.issue = 1, .latency = 40, .clause = CLAUSE_SCALAR, .queue = QUEUE_SCALAR};
    case AMD_DS: return (MachineTiming){.issue = 2, .latency = 40};
    case AMD_EXP_FORMAT: return (MachineTiming){.issue = 2, .latency = 16, .is_asynchronous = true};
    default: break;
    }
    MachineTiming timing = {.issue = 2, .latency = 320};
    if (info->result && !(info->properties & (AMD_STORES | AMD_ATOMIC))) {
        bool samples = info->format == AMD_MIMG && info->sources[2];
        timing.clause = info->format >= AMD_GLOBAL ? CLAUSE_FLAT : samples ? CLAUSE_SAMPLE : CLAUSE_BUFFER;
    }
    return timing;
}

static unsigned divide_up(unsigned value, unsigned divisor)
{
    return (value + divisor - 1) / divisor;
}

unsigned amd_allocated_vgprs(unsigned vgpr_count)
{
    return divide_up(MAX(vgpr_count, 1), VGPR_GRANULE) * VGPR_GRANULE;
}

unsigned amd_allocated_lds(const Lowering *lowering)
{
    return divide_up(lowering->shared_size, LDS_GRANULE) * LDS_GRANULE;
}

static unsigned waves_per_workgroup(const Lowering *lowering)
{
    const uint32_t *size = lowering->workgroup_size;
    return lowering->stage == VKREFIT_STAGE_COMPUTE
               ? divide_up(MAX(size[0] * size[1] * size[2], 1), AMD_WAVE_SIZE)
               : 1;
}

unsigned amd_least_waves(const Lowering *lowering)
{
    return divide_up(waves_per_workgroup(lowering), SIMDS_PER_UNIT);
}

unsigned amd_vgprs_for_waves(unsigned waves)
{
    return MIN(VGPRS_PER_SIMD / waves / VGPR_GRANULE * VGPR_GRANULE, AMD_VGPR_COUNT);
}

/* A compute unit holds whole workgroups. */
unsigned amd_waves_per_simd(const Lowering *lowering, unsigned vgpr_count)
{
    unsigned waves = MIN(MAX_WAVES, VGPRS_PER_SIMD / amd_allocated_vgprs(MIN(vgpr_count, AMD_VGPR_COUNT)));
    unsigned workgroups = MAX(waves * SIMDS_PER_UNIT / waves_per_workgroup(lowering), 1);
    if (lowering->shared_size)
        workgroups = MIN(workgroups, LDS_PER_UNIT / amd_allocated_lds(lowering));
    return divide_up(workgroups * waves_per_workgroup(lowering), SIMDS_PER_UNIT);
}
