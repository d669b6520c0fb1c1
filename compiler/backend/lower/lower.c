/* The order of the steps. docs/lowering.md describes them. */
#include "backend/lower/passes.h"
#include "ir/check.h"
#include "opt/passes.h"
#include "opt/rules.h"

enum { WORKGROUP_LIMIT = 1 << 16 };

static bool run(Lowering *lowering, const char *name, LowerPass *pass)
{
    ir_order_blocks(lowering->function);
    bool progress = pass(lowering);
    if (progress && lowering->job->optimizer->check)
        ir_check(lowering->shader, name);
    arena_reset(lowering->shader->scratch);
    return progress;
}

static bool run_optional(Lowering *lowering, const char *name, LowerPass *pass)
{
    return opt_pass_is_enabled(lowering->job->optimizer, name) && run(lowering, name, pass);
}

/* The lowered form depends on these, so they run even if they are switched off. */
static void run_required(Lowering *lowering, OptPass *pass)
{
    opt_require_pass(lowering->function, lowering->job->optimizer, pass);
}

static void read_workgroup_size(Lowering *lowering, const IrEntryPoint *entry)
{
    const IrExecutionMode *literal = ir_find_mode(entry, SpvExecutionModeLocalSize);
    const IrExecutionMode *by_id = ir_find_mode(entry, SpvExecutionModeLocalSizeId);
    const IrValue *built_in =
        lowering->stage == VKREFIT_STAGE_COMPUTE ? lowering->shader->workgroup_size : NULL;
    uint64_t total = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t size = literal ? literal->literals[axis] : 1;
        if (built_in)
            size = ir_lane_bits(built_in, axis);
        else if (by_id)
            size = by_id->operands.items[axis]->bits;
        lowering->workgroup_size[axis] = size;
        total *= size;
        if (!total || total > WORKGROUP_LIMIT)
            ir_unsupported(lowering->shader, "a workgroup of no or more than %d invocations",
                           WORKGROUP_LIMIT);
    }
}

/* A name that users know, in place of that of the first type or instruction. */
static void refuse_ray_queries(const Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (ir_is_spirv(instruction, SpvOpRayQueryInitializeKHR))
                ir_unsupported(lowering->shader, "ray queries");
        }
    }
}

Lowering *lower_begin(BackendJob *job, const LowerOptions *options)
{
    IrShader *shader = job->shader;
    const IrEntryPoint *entry = &shader->entry_points.items[0];
    if (entry->stage != VKREFIT_STAGE_VERTEX && entry->stage != VKREFIT_STAGE_FRAGMENT &&
        entry->stage != VKREFIT_STAGE_COMPUTE)
        ir_unsupported(shader, "the %s stage", vkrefit_stage_name(entry->stage));

    Lowering *lowering = arena_new(shader->arena, Lowering);
    *lowering = (Lowering){
        .job = job,
        .shader = shader,
        .function = entry->function,
        .options = *options,
        .stage = entry->stage,
        .has_early_fragment_tests = ir_find_mode(entry, SpvExecutionModeEarlyFragmentTests),
        .requires_full_quads = ir_find_mode(entry, SpvExecutionModeRequireFullQuadsKHR),
        .reconverges_maximally = ir_find_mode(entry, SpvExecutionModeMaximallyReconvergesKHR),
    };
    read_workgroup_size(lowering, entry);
    opt_prepare(shader, job->optimizer);
    if (ir_has_capability(shader, SpvCapabilityRayQueryKHR))
        refuse_ray_queries(lowering);
    /* Unrolling may leave an array with constant indices, and so keep it out of memory. */
    if (lower_indexes_locals_in_loop(lowering))
        opt_main(shader, job->optimizer);
    lower_find_bindings(lowering);
    run(lowering, "translation", lower_translate);
    run_required(lowering, opt_variables_to_ssa);
    run_required(lowering, opt_remove_dead_code);
    run_optional(lowering, "find_read_only", lower_find_read_only);
    return lowering;
}

static void refuse_float64(const Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (instruction->type->kind == IR_TYPE_FLOAT && instruction->type->bit_size == 64)
                lower_refuse(lowering->shader, "Float64");
        }
    }
}

static bool lower_types(Lowering *lowering)
{
    if (!lowering->options.has_float64)
        refuse_float64(lowering);
    bool progress = lowering->options.relaxed_to_16_bits &&
                    run_optional(lowering, "relaxed_precision", lower_relaxed_precision);
    progress |= run(lowering, "widening", lower_widen_integers);
    progress |= run(lowering, "conversions", lower_conversions);
    progress |= run(lowering, "division", lower_variable_division);
    progress |= run(lowering, "64-bit integers", lower_int64);
    return progress;
}

static bool apply_lowering_rules(Lowering *lowering)
{
    return opt_apply_rules(lowering->function, lowering->job->optimizer, RULE_PHASE_LOWER);
}

void lower_optimize(Lowering *lowering)
{
    Optimizer *optimizer = lowering->job->optimizer;
    opt_main(lowering->shader, optimizer);
    if (run_optional(lowering, "promote_memory", lower_promote_memory)) {
        run_required(lowering, opt_variables_to_ssa);
        opt_main(lowering->shader, optimizer);
    }
    if (run_optional(lowering, "fold_offsets", lower_fold_offsets))
        opt_run_pass(lowering->function, optimizer, opt_number_values);
    run_optional(lowering, "merge_accesses", lower_merge_accesses);

    bool progress = run_optional(lowering, "hoist_discards", lower_hoist_discards);
    progress |= lower_types(lowering);
    /* As opt_lower(), with one clean-up for both. */
    progress |= run(lowering, "the lowering rules", apply_lowering_rules);
    if (progress)
        opt_main(lowering->shader, optimizer);
    if (run(lowering, "division", lower_division))
        opt_lower(lowering->shader, optimizer);
}

/* The checker cannot run in between. */
static bool add_descriptor_loops(Lowering *lowering)
{
    return lower_non_uniform(lowering) && lower_control_flow(lowering);
}

static void rebuild_control_flow(Lowering *lowering)
{
    if (run(lowering, "control flow", lower_control_flow))
        run_required(lowering, opt_variables_to_ssa);
    if (!lowering->options.lower_non_uniform || !lower_has_non_uniform(lowering))
        return;
    run_optional(lowering, "find_uniform_descriptors", lower_find_uniform_descriptors);
    if (run(lowering, "descriptor loops", add_descriptor_loops))
        run_required(lowering, opt_variables_to_ssa);
}

static bool remove_undefined_outputs(Lowering *lowering)
{
    ir_foreach_instruction_safe (instruction,
                                 lowering->function->blocks.items[lowering->function->blocks.count - 1]) {
        if (lower_id(instruction) == LOWER_OUTPUT && ir_operand(instruction, 0)->op == IR_UNDEFINED)
            ir_remove(instruction);
    }
    return false;
}

void lower_finish(Lowering *lowering)
{
    run(lowering, "widening", lower_widen_strays);
    rebuild_control_flow(lowering);
    run(lowering, "outputs", remove_undefined_outputs);
    run_required(lowering, opt_remove_dead_code);
    run_optional(lowering, "hoist_invariants", lower_hoist_invariants);
    run_optional(lowering, "sink", lower_sink);
    run(lowering, "closing loops", lower_close_loops);
    lower_find_divergence(lowering);
    run(lowering, "opening loops", lower_open_uniform_loops);
    lower_find_usage(lowering);
    /* Always, since a target may take what breaks a promise for something else. */
    lower_check(lowering);
}

void lower_analyze(Lowering *lowering)
{
    ir_order_blocks(lowering->function);
    lower_find_usage(lowering);
    lower_find_divergence(lowering);
}
