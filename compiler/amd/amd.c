#include "amd/amd.h"

#include "amd/assess.h"
#include "amd/program.h"

static const LowerOptions lower_options = {
    .subgroup_size = AMD_WAVE_SIZE,
    .ballot_words = 2,
    .has_float64 = true,
    .has_barycentrics = true,
    .has_clock = true,
    .has_fma = true,
    .has_inner_coverage = true,
    .has_primitive_inputs = true,
    .has_quad_vote = true,
    .knows_attachments = true,
    .heap_unit = 1,
    .rotation_spans = 2 + 4 + 16,
    .has_float_atomics = true,
    .has_64_bit_images = true,
    .has_residency = true,
    .has_storage_levels = true,
    .lower_non_uniform = true,
    .has_constant_data = true,
    .wrapping_spaces = 1 << LOWER_SPACE_SHARED | 1 << LOWER_SPACE_STORAGE,
    .select_array_limit = 64,
};

static Lowering *lower(BackendJob *job)
{
    LowerOptions options = lower_options;
    options.lower_shuffles = job->shader->entry_points.items[0].stage != VKREFIT_STAGE_COMPUTE;
    Lowering *lowering = lower_begin(job, &options);
    if (job->required_subgroup_size && job->required_subgroup_size != AMD_WAVE_SIZE)
        lower_waive_subgroup_size(lowering);
    amd_prepare_shuffles(lowering);
    amd_prepare_images(lowering);
    lower_optimize(lowering);
    opt_late(job->shader, job->optimizer);
    lower_finish(lowering);
    return lowering;
}

static void compile(BackendJob *job)
{
    AmdProgram *program = arena_new(job->shader->arena, AmdProgram);
    program->job = job;
    program->lowering = lower(job);
    program->machine = machine_new_program(job, &amd_machine_target);
    program->machine->context = program;

    amd_plan_launch(program);
    amd_select_instructions(program);
    machine_remove_dead_code(program->machine);
    amd_combine_instructions(program);
    amd_legalize_operands(program);
    machine_number_values(program->machine);
    amd_pair_shared_accesses(program);
    machine_remove_dead_code(program->machine);
    amd_schedule(program);
    amd_allocate_registers(program);
    amd_expand_macros(program);
    amd_simplify_branches(program);
    amd_insert_waits(program);
    amd_form_clauses(program);
    amd_assemble(program);
    amd_count_statistics(program);
    if (job->request->listing)
        amd_write_listing(program);

    job->subgroup_size = AMD_WAVE_SIZE;
    job->launch = &program->launch;
}

static void generate(BackendPipeline *pipeline)
{
    pipeline->add_other_stages(pipeline, compile);
}

static const PASS(void) passes[] = {
    {PASS_OPTIONAL("amd_combine")},
    {PASS_OPTIONAL("amd_omod")},
    {PASS_OPTIONAL("amd_clauses")},
};

const Target amd_navi21 = {
    .name = "navi21",
    .options = OPT_BIT(MACHINE_CODE) | OPT_BIT(LOWER_FFMA16) | OPT_BIT(LOWER_FFMA32) | OPT_BIT(FUSE_FFMA16) |
               OPT_BIT(FUSE_FFMA32) | OPT_BIT(FUSE_FFMA64) | OPT_BIT(LOWER_FLRP16) | OPT_BIT(LOWER_FLRP32) |
               OPT_BIT(LOWER_FLRP64) | OPT_BIT(LOWER_FDIV) | OPT_BIT(LOWER_FPOW) | OPT_BIT(HAS_MUL24) |
               OPT_BIT(HAS_LEGACY_MULTIPLY) | OPT_BIT(UNROLL_LOADS),
    .passes = PASS_LIST(passes),
    .generate = generate,
    .descriptor_sizes = {AMD_SAMPLER_DESCRIPTOR_SIZE, AMD_IMAGE_DESCRIPTOR_SIZE, AMD_BUFFER_DESCRIPTOR_SIZE},
    .family = &amd_family,
    .assess = amd_assess,
};
