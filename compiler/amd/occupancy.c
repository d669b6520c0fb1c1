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
    return divide_up(program->launch.workgroup_size, program->wave_size);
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

/* A fragment wave keeps the three vertices of each parameter there. */
static unsigned workgroup_lds(const AmdProgram *program)
{
    enum { PARAMETER_SIZE = 48 };
    if (program->lowering->stage != VKREFIT_STAGE_FRAGMENT)
        return amd_allocated_lds(program);
    return round_up(PARAMETER_SIZE * program->launch.parameter_count, program->chip->lds_granule);
}

static unsigned waves_for_vgprs(const AmdProgram *program, unsigned vgpr_count)
{
    return amd_waves_for_vgprs(program->chip, program->wave_size,
                               amd_allocated_vgprs(program, MIN(vgpr_count, AMD_VGPR_COUNT)));
}

unsigned amd_waves_per_simd(const AmdProgram *program, unsigned vgpr_count)
{
    const AmdChip *chip = program->chip;
    unsigned workgroup = amd_waves_per_workgroup(program), lds = workgroup_lds(program);
    unsigned workgroups = MAX(waves_for_vgprs(program, vgpr_count) * chip->simds / workgroup, 1);
    if (lds)
        workgroups = MIN(workgroups, chip->lds_size / lds);
    return divide_up(workgroups * workgroup, chip->simds);
}

/* RADV fits whole workgroups into the LDS, but not into the VGPRs. It counts a wave of 64 as two. */
unsigned amd_subgroups_per_simd(const AmdProgram *program)
{
    const AmdChip *chip = program->chip;
    unsigned waves = waves_for_vgprs(program, program->launch.vgpr_count), lds = workgroup_lds(program);
    if (lds)
        waves = MIN(waves, divide_up(chip->lds_size / lds * amd_waves_per_workgroup(program), chip->simds));
    return waves * amd_passes(program->wave_size);
}

/* A workgroup that fits half a wave of 64 gets one of 32. */
unsigned amd_choose_wave_size(const AmdChip *chip, const Lowering *lowering)
{
    uint32_t required = lowering->job->required_subgroup_size;
    const uint32_t *size = lowering->workgroup_size;
    if (required == 32 || required == 64)
        return required;
    return lower_has_workgroup(lowering) && (uint64_t)size[0] * size[1] * size[2] <= 32 ? 32
                                                                                        : chip->wave_size;
}
