/* The start of lowering, and the optimizer's passes in the form of its own. */
#include "backend/lower/passes.h"
#include "ir/print.h"
#include "opt/passes.h"

enum { WORKGROUP_LIMIT = 1 << 16 };

static void read_workgroup_size(Lowering *lowering, const IrEntryPoint *entry)
{
    const IrExecutionMode *literal = ir_find_mode(entry, SpvExecutionModeLocalSize);
    const IrExecutionMode *by_id = ir_find_mode(entry, SpvExecutionModeLocalSizeId);
    const IrValue *built_in = lower_has_workgroup(lowering) ? lowering->shader->workgroup_size : NULL;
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

static StageModes find_modes(const BackendJob *job, VkrefitStage stage)
{
    StageModes modes = modes_find(job->shader);
    if (stage != VKREFIT_STAGE_TESS_CONTROL && stage != VKREFIT_STAGE_TESS_EVALUATION)
        return modes;
    const BackendStage *other =
        (stage == VKREFIT_STAGE_TESS_CONTROL ? backend_stage_after : backend_stage_before)(job->pipeline,
                                                                                           stage);
    bool is_partner = other && (other->result.stage == VKREFIT_STAGE_TESS_CONTROL ||
                                other->result.stage == VKREFIT_STAGE_TESS_EVALUATION);
    return modes_join_tessellation(modes, is_partner ? &other->modes : NULL);
}

Lowering *lower_start(BackendJob *job, const LowerOptions *options)
{
    IrShader *shader = job->shader;
    const IrEntryPoint *entry = &shader->entry_points.items[0];
    uint32_t stages = 1 << VKREFIT_STAGE_VERTEX | 1 << VKREFIT_STAGE_FRAGMENT | 1 << VKREFIT_STAGE_COMPUTE |
                      options->further_stages;
    if (entry->stage >= VKREFIT_STAGE_RAYGEN)
        lower_refuse_rays(
            job, LOWER_FEATURE_RAY_TRACING,
            arena_format(shader->arena, "ray tracing (the %s stage)", vkrefit_stage_name(entry->stage)));
    if (!(stages >> entry->stage & 1))
        ir_unsupported(shader, "the %s stage", vkrefit_stage_name(entry->stage));

    const BackendStage *next = backend_stage_after(job->pipeline, entry->stage);
    Lowering *lowering = arena_new(shader->arena, Lowering);
    *lowering = (Lowering){
        .job = job,
        .shader = shader,
        .function = entry->function,
        .options = *options,
        .stage = entry->stage,
        .next_stage = next ? next->result.stage : VKREFIT_STAGE_ANY,
        .modes = find_modes(job, entry->stage),
        .gathers_outputs =
            entry->stage != VKREFIT_STAGE_GEOMETRY && !lower_indexed_rates(entry->stage, LOWER_STORE_OUTPUT),
        .has_early_fragment_tests = ir_find_mode(entry, SpvExecutionModeEarlyFragmentTests),
        .requires_full_quads = ir_find_mode(entry, SpvExecutionModeRequireFullQuadsKHR),
        .reconverges_maximally = ir_find_mode(entry, SpvExecutionModeMaximallyReconvergesKHR),
    };
    read_workgroup_size(lowering, entry);
    return job->lowering = lowering;
}

static bool bears_on_unrolling(IrValue *instruction)
{
    if (ir_is_spirv(instruction, SpvOpImageFetch))
        return ir_operand(instruction, instruction->operand_count - 1)->op == IR_PHI;
    if (instruction->op != IR_ACCESS)
        return false;
    const IrType *type = ir_operand(instruction, 0)->type->element;
    for (uint32_t i = 1; i < instruction->operand_count && ir_type_is_composite(type); i++) {
        const IrValue *index = ir_operand(instruction, i);
        bool may_count = index->op == IR_PHI || (index->op == IR_IADD && ir_operand(index, 0)->op == IR_PHI);
        if (ir_storage_is_private(instruction->type->storage) ? index->op != IR_CONSTANT
                                                              : type->length && may_count)
            return true;
        type = ir_member_type(type, type->kind == IR_TYPE_STRUCT ? index->bits : 0);
    }
    return false;
}

bool lower_prepare(Lowering *lowering)
{
    opt_prepare(lowering->shader, lowering->job->optimizer);
    lower_refuse_ray_queries(lowering);
    ir_order_blocks(lowering->function);
    ir_foreach_block (block, lowering->function) {
        for (IrValue *value = ir_innermost_loop(block) ? block->first : NULL; value; value = value->next) {
            if (bears_on_unrolling(value))
                return true;
        }
    }
    return false;
}

bool lower_optimize_main(Lowering *lowering)
{
    opt_main(lowering->shader, lowering->job->optimizer);
    return true;
}

/* A phase may run again, on what the passes after it have made. */
static void keep_ir(const Lowering *lowering, const char **text)
{
    if (lowering->job->request->print_ir && !*text)
        *text = ir_print(lowering->shader);
}

bool lower_optimize_late(Lowering *lowering)
{
    keep_ir(lowering, &lowering->job->ir.late);
    opt_late(lowering->shader, lowering->job->optimizer);
    return true;
}

bool lower_apply_rules(Lowering *lowering)
{
    keep_ir(lowering, &lowering->job->ir.main);
    return opt_apply_lowering_rules(lowering->function, lowering->job->optimizer);
}

bool lower_number_values(Lowering *lowering)
{
    return opt_run_pass(lowering->function, lowering->job->optimizer, opt_number_values);
}

/* The lowered form depends on these two, so they run even if they are switched off in the optimizer. */
bool lower_locals_to_ssa(Lowering *lowering)
{
    return opt_require_pass(lowering->function, lowering->job->optimizer, opt_variables_to_ssa);
}

bool lower_remove_dead_code(Lowering *lowering)
{
    return opt_require_pass(lowering->function, lowering->job->optimizer, opt_remove_dead_code);
}
