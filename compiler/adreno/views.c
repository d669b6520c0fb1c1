/* What a vertex shader puts out for binning, and for several views. */
#include "adreno/stages.h"

enum { MOST_OUTPUT_SLOTS = 32 };

static bool is_position(const IrValue *instruction)
{
    return lower_id(instruction) == LOWER_OUTPUT && lower_literal(instruction, 0) == LOWER_SLOT_POSITION;
}

/* ---- Which outputs depend on the view ---- */

typedef struct {
    Arena *arena;
    Bitset values;
    IrValues work;
} Dependents;

static void add_dependent(Dependents *dependents, IrValue *value)
{
    if (bitset_add(&dependents->values, value->index))
        array_push(dependents->arena, &dependents->work, value);
}

typedef enum { VIEW_DECIDES_NOTHING, VIEW_DECIDES_POSITION, VIEW_DECIDES_MORE } ViewEffect;

/* Needs the normal form. */
static ViewEffect find_view_effect(const AdrenoGenerator *generator)
{
    Arena *scratch = generator->shader->scratch;
    Dependents dependents = {scratch, .values = bitset_new(scratch, generator->shader->value_count)};
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            if (lower_is_system_value(value, LOWER_VIEW_INDEX))
                add_dependent(&dependents, value);
        }
    }
    ViewEffect effect = dependents.work.count ? VIEW_DECIDES_POSITION : VIEW_DECIDES_NOTHING;
    while (dependents.work.count) {
        IrValue *value = array_pop(&dependents.work);
        if (value->op == IR_BRANCH) {
            if (value->block->loop || generator->lowering->scratch_size)
                return VIEW_DECIDES_MORE;
            ir_foreach_phi (phi, value->block->merge)
                add_dependent(&dependents, phi);
        } else if (ir_effects(value) & IR_EFFECT_WRITES && !is_position(value)) {
            return VIEW_DECIDES_MORE;
        }
        ir_foreach_use (use, value)
            add_dependent(&dependents, use->user);
    }
    return effect;
}

static bool has_room_for_positions(const AdrenoGenerator *generator, uint32_t views)
{
    const LowerUsage *usage = &generator->lowering->usage;
    uint32_t slots = 0;
    for (unsigned slot = 0; slot < LOWER_SLOT_COUNT; slot++) {
        IrValue *const *values = usage->outputs[slot];
        slots += values[0] || values[1] || values[2] || values[3];
    }
    return usage->outputs[LOWER_SLOT_POSITION][0] && views <= generator->chip->position_views &&
           slots + views - 1 <= MOST_OUTPUT_SLOTS;
}

/* ---- The passes ---- */

static bool binning_needs(LowerSlot slot)
{
    return slot >= LOWER_SLOT_POSITION && slot <= LOWER_SLOT_VIEWPORT;
}

/* Turnip compiles a vertex shader only once it knows the views. Where nothing names any, there is one. */
static void assume_one_view(AdrenoGenerator *generator)
{
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction_safe (value, block) {
            if (lower_is_system_value(value, LOWER_VIEW_INDEX))
                ir_replace(value, ir_zero(generator->shader, value->type));
        }
    }
}

void adreno_choose_outputs(AdrenoGenerator *generator)
{
    Lowering *lowering = generator->lowering;
    AdrenoPipeline *pipeline = adreno_pipeline(generator);
    uint32_t views = adreno_mask_length(generator->job->state->view_mask);
    if (lowering->stage != VKREFIT_STAGE_VERTEX)
        return;
    if (!views && lower_feeds_rasterizer(lowering))
        assume_one_view(generator);
    if (generator->job->variant) {
        ir_foreach_instruction_safe (output, adreno_last_block(generator)) {
            if (lower_id(output) == LOWER_OUTPUT && !binning_needs(lower_literal(output, 0)))
                ir_remove(output);
        }
        lower_remove_dead_code(lowering);
    } else if (views && lower_feeds_rasterizer(lowering)) {
        lower_find_usage(lowering);
        pipeline->has_position_per_view = !lowering->usage.writes_memory &&
                                          has_room_for_positions(generator, views) &&
                                          find_view_effect(generator) != VIEW_DECIDES_MORE;
    }
    bool feeds_geometry = lowering->next_stage == VKREFIT_STAGE_GEOMETRY;
    generator->launch->served_views = pipeline->has_position_per_view || feeds_geometry ? views : 0;
    generator->job->views_per_lane = generator->launch->served_views;
    pipeline->has_binning_shader = lower_feeds_rasterizer(lowering) && !lowering->captures.count;
}

void adreno_mask_views(AdrenoGenerator *generator)
{
    uint32_t mask = generator->job->state->view_mask;
    bool runs_all = generator->launch->served_views || !generator->chip->has_view_mask;
    if (!(mask & (mask + 1)) || !runs_all || !lower_feeds_rasterizer(generator->lowering))
        return;
    ir_foreach_instruction (output, adreno_last_block(generator)) {
        if (!is_position(output))
            continue;
        IrBuilder builder = ir_builder_before(output);
        IrValue *value = ir_operand(output, 0), *view = emit_system_value(&builder, LOWER_VIEW_INDEX, 0);
        IrValue *bit =
            emit_int(&builder, IR_IAND, emit(&builder, IR_USHR, emit_word(&builder, mask), view), 1);
        ir_set_operand(output, 0,
                       emit(&builder, IR_BCSEL, emit_int(&builder, IR_INE, bit, 0), value,
                            ir_zero(builder.shader, value->type)));
    }
    generator->job->changes |= BACKEND_UNOPTIMIZED;
}

/* Holds an output of the loop's last block in variables, and writes it after the loop. */
static void defer_output(const AdrenoGenerator *generator, IrValue *output, IrValue *view, IrBuilder *after)
{
    IrBuilder inside = ir_builder_before(output);
    IrValue *value = ir_operand(output, 0);
    bool is_for_geometry = !lower_feeds_rasterizer(generator->lowering);
    uint32_t copies = is_for_geometry || is_position(output) ? generator->launch->served_views : 1;
    after->origin = output->origin;
    for (uint32_t i = 0; i < copies; i++) {
        IrValue *held = ir_local_variable(inside.block->function, value->type);
        ir_store(&inside, held,
                 emit(&inside, IR_BCSEL, emit_int(&inside, IR_IEQ, view, i), value, ir_load(&inside, held)));
        if (i)
            adreno_build_output(after, lower_interface_place(output), i, ir_load(after, held));
        else
            ir_intrinsic(after, output->intrinsic, NULL, 1, &(IrValue *){ir_load(after, held)});
    }
    ir_remove(output);
}

/* The origin of a block that runs once for all the views. */
static uint32_t shared_origin(IrShader *shader, uint32_t origin, uint32_t views)
{
    IrOrigin shared = shader->source.origins.items[origin];
    shared.copies *= views;
    return origin ? ir_add_origin(shader->arena, &shader->source, shared) : 0;
}

/* The optimizer unrolls the loop, and then finds what the views have in common. */
void adreno_loop_over_views(AdrenoGenerator *generator)
{
    IrShader *shader = generator->shader;
    IrFunction *function = generator->lowering->function;
    uint32_t views = generator->launch->served_views;
    if (!views ||
        (lower_feeds_rasterizer(generator->lowering) && find_view_effect(generator) == VIEW_DECIDES_NOTHING))
        return;
    IrBlock *first = function->blocks.items[0], *body = adreno_open_first_block(generator),
            *last = adreno_last_block(generator);
    IrBlock *header = ir_new_block(function), *latch = ir_new_block(function), *exit = ir_new_block(function);
    header->origin = latch->origin = first->origin;
    first->origin = exit->origin = shared_origin(shader, first->origin, views);
    header->construct = IR_LOOP;
    header->merge = exit;
    header->continue_target = latch;
    array_push(shader->arena, &header->control, SpvLoopControlUnrollMask);
    ir_move_tail(last->last, exit);
    ir_jump(first, header);
    ir_jump(last, latch);
    ir_jump(latch, header);

    IrBuilder test = ir_builder_at_end(header), step = ir_builder_at_end(latch),
              after = ir_builder_at_end(exit);
    IrValue *view = ir_phi(header, ir_int_type(shader, 32));
    ir_set_operand(view, 0, emit_word(&test, 0));
    ir_set_operand(view, 1, emit_int(&step, IR_IADD, view, 1));
    ir_branch(header, emit_int(&test, IR_ULT, view, views), body, exit);
    ir_order_blocks(function);
    for (uint32_t i = body->index; i <= last->index; i++) {
        ir_foreach_instruction_safe (value, function->blocks.items[i]) {
            if (lower_is_system_value(value, LOWER_VIEW_INDEX))
                ir_replace(value, view);
            else if (lower_id(value) == LOWER_OUTPUT)
                defer_output(generator, value, view, &after);
        }
    }
    generator->job->changes |= BACKEND_LOCALS;
}
