/* The generator's passes, and its targets. docs/amd.md explains each pass. */
#include "amd/amd.h"

#include "amd/assess.h"
#include "amd/program.h"

static void lower_first_half(AmdProgram *program);

/* clang-format off */
/* What a shader goes through by itself, before it gets its frame or becomes the first half of a program. */
#define SHADER_PASSES \
    {PASS_REQUIRED("amd_choose_stage"), amd_choose_stage}, \
    LOWER_TRANSLATION_PASSES, \
    {PASS_REQUIRED("amd_vertex_inputs"), amd_lower_vertex_inputs}, \
    {PASS_REQUIRED("amd_prepare_images"), amd_prepare_images}, \
    LOWER_VARIABLE_PASSES, \
    {PASS_REQUIRED("amd_interface"), amd_lower_interface}, \
    LOWER_LOCALS_TO_SSA, \
    LOWER_OPTIMIZE_AGAIN, \
    LOWER_OPERATION_PASSES, \
    {PASS_OPTIONAL("narrow_texels"), IR_STEP(lower_narrow_texels, .changes = BACKEND_UNOPTIMIZED)}, \
    {PASS_REQUIRED("amd_prepare_shuffles"), amd_prepare_shuffles}, \
    LOWER_OPTIMIZE_AGAIN, \
    LOWER_LATE_RULES, \
    LOWER_SHAPING_PASSES
/* clang-format on */

static const BACKEND_PASS(AmdProgram) first_half_passes[] = {SHADER_PASSES};

static const BACKEND_PASS(AmdProgram) passes[] = {
    SHADER_PASSES,
    {PASS_REQUIRED("amd_first_half"), lower_first_half},
    {PASS_REQUIRED("amd_frame"), amd_build_frame},
    {PASS_REQUIRED("remove_dead_code"), IR_STEP(lower_remove_dead_code, .looks_for = AMD_FRAMED)},
    LOWER_ANALYSIS_PASSES,

    {PASS_REQUIRED("amd_plan_launch"), amd_plan_launch},
    {PASS_REQUIRED("amd_select"), amd_select_instructions},
    MACHINE_REMOVE_DEAD_CODE,
    {PASS_OPTIONAL("amd_omod"), amd_form_output_modifiers},
    {PASS_OPTIONAL("amd_combine"), amd_combine_instructions},
    {PASS_REQUIRED("amd_legalize"), amd_legalize_operands},
    MACHINE_NUMBER_VALUES,
    {PASS_OPTIONAL("amd_combine"), amd_pair_shared_accesses},
    {PASS_OPTIONAL("machine_value_numbering"),
     MACHINE_STEP(machine_number_values, .looks_for = AMD_PAIRED_ACCESSES)},
    MACHINE_REMOVE_DEAD_CODE,

    {PASS_REQUIRED("amd_limit_registers"), amd_limit_registers},
    MACHINE_REDUCE_DEMAND,
    {PASS_REQUIRED("amd_budget_for_latency"), amd_budget_for_latency},
    MACHINE_SCHEDULE,
    {PASS_REQUIRED("amd_spill_sgprs"), amd_spill_sgprs},
    MACHINE_ALLOCATE,
    {PASS_REQUIRED("amd_size_launch"), amd_size_launch},

    {PASS_REQUIRED("amd_expand"), amd_expand_macros},
    {PASS_REQUIRED("amd_prologue"), amd_add_prologue},
    {PASS_REQUIRED("amd_branches"), amd_simplify_branches},
    {PASS_REQUIRED("amd_forms"), amd_choose_forms},
    {PASS_OPTIONAL("amd_tidy"), amd_tidy_items},
    {PASS_OPTIONAL("amd_dual_issue"), amd_pair_for_dual_issue},
    {PASS_REQUIRED("amd_waits"), amd_insert_waits},
    {PASS_REQUIRED("amd_hazards"), amd_avoid_hazards},
    {PASS_OPTIONAL("amd_clauses"), amd_form_clauses},
    {PASS_OPTIONAL("amd_delays"), amd_hint_delays},
    {PASS_REQUIRED("amd_assemble"), amd_assemble},
    {PASS_REQUIRED("amd_statistics"), amd_count_statistics},
    {PASS_REQUIRED("amd_listing"), amd_write_listing},
};

static LowerOptions lower_options(void)
{
    return (LowerOptions){
        .further_stages = 1 << VKREFIT_STAGE_TESS_CONTROL | 1 << VKREFIT_STAGE_TESS_EVALUATION |
                          1 << VKREFIT_STAGE_GEOMETRY | 1 << VKREFIT_STAGE_TASK | 1 << VKREFIT_STAGE_MESH,
        .has_float64 = true,
        .has_int16 = true,
        .has_interlock = true,
        .has_barycentrics = true,
        .has_clock = true,
        .has_fma = true,
        .has_inner_coverage = true,
        .has_primitive_inputs = true,
        .has_lane_count = true,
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
        .habits =
            {
                .searches_arrays = true,
                .speculated_spaces =
                    1 << LOWER_SPACE_UNIFORM | 1 << LOWER_SPACE_STORAGE | 1 << LOWER_SPACE_CONSTANT,
                .merges_small_accesses = true,
                .refines_doubles = true,
                .reads_uniform_lanes = true,
                .combines_atomics = true,
                .moves_code = true,
            },
    };
}

/* A `wave_size` of 0 leaves the choice open. */
static AmdProgram *start_program(BackendJob *job, unsigned wave_size)
{
    const AmdChip *chip = job->target->chip;
    AmdProgram *program = arena_new(job->shader->arena, AmdProgram);
    *program = (AmdProgram){.job = job, .chip = chip};
    LowerOptions options = lower_options();
    program->lowering = lower_start(job, &options);
    program->lowering->options.subgroup_size = program->wave_size =
        wave_size ? wave_size : amd_choose_wave_size(chip, program->lowering);
    program->lowering->options.ballot_words = amd_mask_size(program);
    return program;
}

/* It comes second, so that it keeps only the outputs that the second half reads. */
static void lower_first_half(AmdProgram *program)
{
    BackendJob *job = program->job->merged;
    if (!job)
        return;
    AmdProgram *first = start_program(job, program->wave_size);
    backend_run_passes(job, first_half_passes, first);
    program->first_half = first;
}

static void compile(BackendJob *job)
{
    AmdProgram *program = start_program(job, 0);
    backend_run_passes(job, passes, program);
    job->subgroup_size = program->wave_size;
    job->launch = &program->launch;
    job->cost_group = amd_cost_group(&program->launch, job);
}

static void generate(BackendPipeline *pipeline)
{
    amd_add_programs(pipeline, compile);
}

#define OPTIONS                                                                                              \
    (OPT_BIT(MACHINE_CODE) | OPT_BIT(LOWER_FFMA16) | OPT_BIT(LOWER_FFMA32) | OPT_BIT(FUSE_FFMA16) |          \
     OPT_BIT(FUSE_FFMA32) | OPT_BIT(FUSE_FFMA64) | OPT_BIT(LOWER_FLRP16) | OPT_BIT(LOWER_FLRP32) |           \
     OPT_BIT(LOWER_FLRP64) | OPT_BIT(LOWER_FDIV) | OPT_BIT(LOWER_FPOW) | OPT_BIT(HAS_MUL24) |                \
     OPT_BIT(HAS_LEGACY_MULTIPLY) | OPT_BIT(UNROLL_LOADS) | OPT_BIT(FLATTEN_LESS))

static const Target targets[] = {
#define CHIP(target_name, words, own_options, ...)                                                           \
    {                                                                                                        \
        .name = (target_name),                                                                               \
        .description = (words),                                                                              \
        .driver = "radv",                                                                                    \
        .chip = &(const AmdChip){__VA_ARGS__},                                                               \
        .options = OPTIONS | (own_options),                                                                  \
        .passes = PASS_LIST(passes),                                                                         \
        .generate = generate,                                                                                \
        .descriptor_sizes = {AMD_SAMPLER_DESCRIPTOR_SIZE, AMD_IMAGE_DESCRIPTOR_SIZE,                         \
                             AMD_BUFFER_DESCRIPTOR_SIZE},                                                    \
        .judge_remark = amd_judge_remark,                                                                    \
        .family = &amd_family,                                                                               \
        .cost_table = &amd_cost_table,                                                                       \
        .estimate = amd_estimate,                                                                            \
    },
#include "amd/chips.def"
#undef CHIP
};

const Target *amd_target(size_t index)
{
    return index < ARRAY_SIZE(targets) ? &targets[index] : NULL;
}
