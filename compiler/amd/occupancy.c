/* How many waves share a SIMD, by the chip's limits. */
#include "amd/program.h"

static unsigned vgpr_granule(const AmdProgram *program)
{
    return program->chip->vgpr_granule / amd_passes(program->wave_size);
}

unsigned amd_allocated_vgprs(const AmdProgram *program, unsigned vgpr_count)
{
    return round_up(MAX(vgpr_count, 1), vgpr_granule(program));
}

unsigned amd_allocated_lds(const AmdProgram *program)
{
    return round_up(program->lowering->shared_size, program->chip->lds_granule);
}

uint64_t amd_allocated_scratch(const AmdProgram *program)
{
    uint64_t granule = program->chip->scratch_granule;
    return ((uint64_t)program->launch.scratch_size * program->wave_size + granule - 1) / granule * granule;
}

unsigned amd_waves_per_workgroup(const AmdProgram *program)
{
    const uint32_t *size = program->lowering->workgroup_size;
    if (program->lowering->stage != VKREFIT_STAGE_COMPUTE)
        return 1;
    return divide_up(MAX(size[0] * size[1] * size[2], 1), program->wave_size);
}

unsigned amd_least_waves(const AmdProgram *program)
{
    return divide_up(amd_waves_per_workgroup(program), program->chip->simds);
}

unsigned amd_vgprs_for_waves(const AmdProgram *program, unsigned waves)
{
    unsigned share = program->chip->vgprs / amd_passes(program->wave_size) / waves;
    return MIN(share - share % vgpr_granule(program), AMD_VGPR_COUNT);
}

unsigned amd_waves_per_simd(const AmdProgram *program, unsigned vgpr_count)
{
    const AmdChip *chip = program->chip;
    unsigned allocated = amd_allocated_vgprs(program, MIN(vgpr_count, AMD_VGPR_COUNT));
    unsigned waves = amd_waves_for_vgprs(chip, program->wave_size, allocated);
    unsigned workgroup = amd_waves_per_workgroup(program);
    unsigned workgroups = MAX(waves * chip->simds / workgroup, 1);
    if (program->lowering->shared_size)
        workgroups = MIN(workgroups, chip->lds_size / amd_allocated_lds(program));
    return divide_up(workgroups * workgroup, chip->simds);
}
