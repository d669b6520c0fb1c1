/* The generator's passes in order, and a target for each chip. docs/adreno.md describes the passes. */
#include "adreno/adreno.h"

#include "adreno/assess.h"
#include "adreno/machine.h"
#include "adreno/stages.h"
#include "backend/passes.h"

static const BACKEND_PASS(AdrenoGenerator) passes[] = {
    LOWER_TRANSLATION_PASSES,
    {PASS_REQUIRED("adreno_workgroup"), adreno_describe_workgroup},
    {PASS_REQUIRED("adreno_share_consts"), adreno_share_consts},
    {PASS_REQUIRED("adreno_hold_multiplies"), adreno_hold_multiplies},
    {PASS_OPTIONAL("adreno_relaxed_precision"), IR_STEP(lower_relax_outputs, .changes = BACKEND_RELAXED)},
    {PASS_REQUIRED("adreno_choose_outputs"), adreno_choose_outputs},
    {PASS_REQUIRED("adreno_emissions"), adreno_lower_emissions},
    {PASS_REQUIRED("adreno_mask_views"), adreno_mask_views},
    {PASS_REQUIRED("adreno_views"), adreno_loop_over_views},
    LOWER_LOCALS_TO_SSA,
    LOWER_VARIABLE_PASSES,
    {PASS_REQUIRED("adreno_stage_memory"), adreno_lower_stage_memory},
    LOWER_OPTIMIZE_AGAIN,
    {PASS_OPTIONAL("adreno_arrays"), adreno_choose_arrays},
    LOWER_OPERATION_PASSES,

    /* The chip's terms, while the optimizer can still clean up. */
    {PASS_REQUIRED("adreno_subgroups"), adreno_lower_subgroups},
    {PASS_REQUIRED("adreno_wide_atomics"), adreno_check_wide_atomics},
    {PASS_REQUIRED("lane_loops"), IR_STEP(lower_lane_loops, .looks_for = ADRENO_LANE_LOOPS,
                                          .changes = BACKEND_UNSTRUCTURED | BACKEND_LOCALS)},
    LOWER_RESTRUCTURE,
    LOWER_LOCALS_TO_SSA,
    {PASS_REQUIRED("adreno_descriptors"), adreno_lay_out_descriptors},
    {PASS_REQUIRED("adreno_prepare"), adreno_prepare},
    {PASS_OPTIONAL("adreno_preamble"), adreno_flatten_invariant_branches},
    {PASS_REQUIRED("adreno_release_multiplies"), adreno_release_multiplies},
    {PASS_OPTIONAL("adreno_fuse_again"),
     IR_STEP(lower_apply_rules, .looks_for = BACKEND_UNLOWERED, .changes = BACKEND_UNOPTIMIZED)},
    LOWER_OPTIMIZE_AGAIN,
    {PASS_OPTIONAL("adreno_preamble"), adreno_hide_invariants},
    LOWER_LATE_RULES,
    {PASS_OPTIONAL("adreno_preamble"), adreno_reveal_invariants},
    LOWER_RULES_AGAIN,
    LOWER_OPTIMIZE_AGAIN,
    {PASS_OPTIONAL("adreno_split_zero_tests"), adreno_split_zero_tests},
    LOWER_FINISHING_PASSES,
    {PASS_REQUIRED("adreno_float_modes"), adreno_check_float_modes},

    /* Where each value is computed. */
    {PASS_REQUIRED("adreno_varyings"), adreno_place_varyings},
    {PASS_OPTIONAL("adreno_preamble"), adreno_find_invariants},
    {PASS_OPTIONAL("adreno_promote_uniforms"), adreno_find_uniform_rows},
    {PASS_OPTIONAL("adreno_vectors"), adreno_gather_vectors},
    {PASS_OPTIONAL("adreno_keep_predicates"), adreno_keep_predicates},
    {PASS_REQUIRED("adreno_consts"), adreno_plan_consts},
    {PASS_OPTIONAL("adreno_prefetch"), adreno_choose_prefetches},
    {PASS_OPTIONAL("adreno_modifiers"), adreno_find_folds},

    /* The main program. */
    {PASS_REQUIRED("adreno_select"), adreno_select_main},
    {PASS_REQUIRED("adreno_limit_registers"), adreno_limit_registers},
    MACHINE_NUMBER_VALUES,
    MACHINE_REMOVE_DEAD_CODE,
    {PASS_OPTIONAL("adreno_modifiers"), adreno_fold_relative_consts},
    {PASS_OPTIONAL("adreno_aliases"), adreno_choose_aliases},
    {PASS_OPTIONAL("adreno_scalar_alu"), MACHINE_STEP(adreno_use_scalar_alu)},
    {PASS_OPTIONAL("machine_schedule"), MACHINE_STEP(adreno_schedule)},
    {PASS_OPTIONAL("machine_reduce_demand"), MACHINE_STEP(machine_reduce_demand)},
    {PASS_OPTIONAL("adreno_affinities"), MACHINE_STEP(adreno_find_affinities)},
    MACHINE_ALLOCATE,
    {PASS_REQUIRED("adreno_resolve_arrays"), adreno_resolve_arrays},
    {PASS_OPTIONAL("machine_reschedule"), MACHINE_STEP(adreno_reschedule)},
    {PASS_REQUIRED("adreno_ports"), adreno_record_ports},
    {PASS_REQUIRED("adreno_fixed_functions"), adreno_charge_fixed_functions},
    {PASS_OPTIONAL("adreno_cache_descriptors"), adreno_cache_descriptors},
    {PASS_OPTIONAL("adreno_predication"), adreno_choose_predication},

    /* The preamble, if there is one. */
    {PASS_REQUIRED("adreno_select_preamble"), adreno_select_preamble},
    {PASS_REQUIRED("adreno_limit_registers"), adreno_limit_registers},
    MACHINE_NUMBER_VALUES,
    MACHINE_REMOVE_DEAD_CODE,
    MACHINE_REDUCE_DEMAND,
    {PASS_OPTIONAL("adreno_scalar_alu"), MACHINE_STEP(adreno_use_scalar_alu)},
    MACHINE_ALLOCATE,
    {PASS_OPTIONAL("machine_reschedule"), MACHINE_STEP(adreno_reschedule)},

    /* Both, as straight code. */
    {PASS_REQUIRED("adreno_layout"), adreno_lay_out},
    {PASS_REQUIRED("adreno_expand"), adreno_expand_sequences},
    {PASS_REQUIRED("adreno_end_inputs"), adreno_end_inputs},
    {PASS_REQUIRED("adreno_end_relative_accesses"), adreno_end_relative_accesses},
    {PASS_REQUIRED("adreno_waits"), adreno_insert_waits},
    {PASS_REQUIRED("adreno_end_helpers"), adreno_end_helpers},
    {PASS_REQUIRED("adreno_end_memory_accesses"), adreno_end_memory_accesses},
    {PASS_REQUIRED("adreno_join_points"), adreno_mark_join_points},
    {PASS_OPTIONAL("adreno_repeats"), adreno_fold_repeats},
    {PASS_REQUIRED("adreno_align_aliases"), adreno_align_aliases},
    {PASS_REQUIRED("adreno_assemble"), adreno_assemble},

    /* What the words say. */
    {PASS_REQUIRED("adreno_wave_size"), adreno_choose_wave_size},
    {PASS_REQUIRED("adreno_record_consts"), adreno_record_consts},
    {PASS_REQUIRED("adreno_stalls"), adreno_estimate_stalls},
    {PASS_REQUIRED("adreno_work"), adreno_describe_work},
    {PASS_REQUIRED("adreno_statistics"), adreno_count_statistics},
    {PASS_REQUIRED("adreno_figures"), adreno_count_figures},
    {PASS_REQUIRED("adreno_listing"), adreno_write_listing},
};

static LowerOptions lower_options(const BackendJob *job, const AdrenoChip *chip)
{
    uint32_t size = job->required_subgroup_size;
    return (LowerOptions){
        .subgroup_size = size == chip->wave_size || size == adreno_double_wave_size(chip) ? size : 0,
        .ballot_words = ADRENO_BALLOT_WORDS,
        .has_int16 = true,
        .has_packed_dot = chip->has_packed_dot,
        .lower_wide_atomics = true,
        .relaxed_to_16_bits = !(ir_float_mode(job->shader, 16) & IR_FLOAT_ROUND_TO_ZERO),
        .has_residency = true,
        .has_constant_data = true,
        .uniform_rows = true,
        .heap_unit = ADRENO_DESCRIPTOR_SIZE,
        .rotation_spans = adreno_double_wave_size(chip),
        .further_stages = 1 << VKREFIT_STAGE_TESS_CONTROL | 1 << VKREFIT_STAGE_TESS_EVALUATION |
                          1 << VKREFIT_STAGE_GEOMETRY,
        .wrapping_spaces = 1 << LOWER_SPACE_SHARED | 1 << LOWER_SPACE_SCRATCH | 1 << LOWER_SPACE_STORAGE,
        .habits =
            {
                .speculated_spaces =
                    1 << LOWER_SPACE_PUSH | 1 << LOWER_SPACE_UNIFORM | 1 << LOWER_SPACE_CONSTANT,
                .speculates_descriptors = true,
                .loads_short_tables = true,
                .corrects_offsets = true,
            },
    };
}

static void compile(BackendJob *job)
{
    Arena *arena = job->shader->arena;
    const AdrenoChip *chip = job->target->chip;
    adreno_check_stage(job);
    LowerOptions options = lower_options(job, chip);
    AdrenoLaunch *launch = arena_new(arena, AdrenoLaunch);
    launch->chip = chip;
    job->launch = launch;

    AdrenoGenerator *generator = arena_new(arena, AdrenoGenerator);
    *generator =
        (AdrenoGenerator){job, job->shader, arena, chip, lower_start(job, &options), .launch = launch};
    backend_run_passes(job, passes, generator);
}

/* Each stage is a program of its own. A control shader has to know whether any later one reads the primitive
 * ID. */
static void generate(BackendPipeline *pipeline)
{
    AdrenoPipeline context = {0};
    pipeline->context = &context;
    const BackendStage *vertex = backend_find_stage(pipeline, VKREFIT_STAGE_VERTEX);
    bool has_control = backend_find_stage(pipeline, VKREFIT_STAGE_TESS_CONTROL);
    for (VkrefitStage kind = VKREFIT_STAGE_FRAGMENT; has_control && kind > VKREFIT_STAGE_TESS_CONTROL;
         kind--) {
        const BackendStage *stage = backend_find_stage(pipeline, kind);
        if (stage)
            pipeline->add_program(pipeline, &(BackendProgramInfo){compile, stage, .is_needed = true});
    }
    pipeline->add_later_stages(pipeline, compile, VKREFIT_STAGE_VERTEX);
    if (vertex &&
        pipeline->add_program(pipeline, &(BackendProgramInfo){.compile = compile, .stage = vertex}) &&
        context.has_binning_shader)
        pipeline->add_program(pipeline, &(BackendProgramInfo){compile, vertex, .variant = "binning"});
    pipeline->add_other_stages(pipeline, compile);
    pipeline->context = NULL;
}

static const Target targets[] = {
#define CHIP(chip_name, words, ...)                                                                          \
    {                                                                                                        \
        .name = chip_name,                                                                                   \
        .description = (words),                                                                              \
        .chip = &(const AdrenoChip){__VA_ARGS__},                                                            \
        .options = ADRENO_NEEDED_OPTIONS | ADRENO_DEFAULT_OPTIONS,                                           \
        .passes = PASS_LIST(passes),                                                                         \
        .generate = generate,                                                                                \
        .descriptor_sizes = {ADRENO_DESCRIPTOR_SIZE, ADRENO_DESCRIPTOR_SIZE, ADRENO_DESCRIPTOR_SIZE},        \
        .judge_remark = adreno_judge_remark,                                                                 \
        .explain_refusal = adreno_explain_refusal,                                                           \
        .family = &adreno_family,                                                                            \
        .cost_table = &adreno_cost_table,                                                                    \
        .estimate = adreno_estimate,                                                                         \
    },
#include "adreno/chips.def"
#undef CHIP
};

const Target *adreno_target(size_t index)
{
    return index < ARRAY_SIZE(targets) ? &targets[index] : NULL;
}
