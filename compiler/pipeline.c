/* VkrefitPipeline: takes its stages through their steps, and links them where it may. */
#include "stage.h"

#include <stdlib.h>

/* Links each stage to the one before it, last first, so that what dies can die further up too. */
static bool link_stages(StageWork *works, size_t count)
{
    StageWork *by_stage[VKREFIT_STAGE_FRAGMENT + 1] = {0};
    bool has_tolerated = false;
    for (size_t i = 0; i < count; i++) {
        VkrefitStage stage = works[i].stage->result.stage;
        bool has_several = works[i].shader && works[i].shader->entry_points.count > 1;
        if (stage == VKREFIT_STAGE_ANY || stage > VKREFIT_STAGE_FRAGMENT || by_stage[stage] || has_several)
            return false;
        by_stage[stage] = &works[i];
        has_tolerated |= works[i].is_tolerated;
    }
    for (size_t i = 0; i < count; i++)
        works[i].has_tolerated_neighbour = has_tolerated;

    StageWork *consumer = NULL;
    for (size_t stage = VKREFIT_STAGE_FRAGMENT; stage > VKREFIT_STAGE_ANY; stage--) {
        if (by_stage[stage] && consumer)
            stage_link(by_stage[stage], consumer);
        if (by_stage[stage])
            consumer = by_stage[stage];
    }
    return true;
}

/* A stage that is not known might be one that follows. */
static bool is_last_before_rasterizer(const VkrefitPipeline *pipeline, size_t index)
{
    VkrefitStage own = pipeline->stages[index].result.stage;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        VkrefitStage other = pipeline->stages[i].result.stage;
        if (other == VKREFIT_STAGE_ANY || (other > own && other <= VKREFIT_STAGE_GEOMETRY))
            return false;
    }
    return true;
}

typedef struct {
    VkrefitPipeline *pipeline;
    const VkrefitPipelineInfo *info;
    StageWork *works;
} PipelineWork;

static void optimize_stages(void *argument)
{
    const PipelineWork *work = argument;
    VkrefitPipeline *pipeline = work->pipeline;
    const VkrefitState *state = &work->info->state;
    pipeline->device = work->info->device;
    pipeline->state = *state;
    pipeline->state.bindings =
        arena_copy(&pipeline->arena, state->bindings, state->binding_count, sizeof *state->bindings);
    pipeline->state.attributes =
        arena_copy(&pipeline->arena, state->attributes, state->attribute_count, sizeof *state->attributes);
    pipeline->stage_count = work->info->stage_count;
    pipeline->stages = arena_array(&pipeline->arena, BackendStage, pipeline->stage_count);

    /* Ray-tracing pipelines have thousands of stages: hold them all at once only where they can be linked. */
    bool links = work->info->link && pipeline->stage_count <= VKREFIT_STAGE_FRAGMENT;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        stage_load(&work->works[i], pipeline, work->info, i);
        if (!links) {
            stage_optimize(&work->works[i]);
            stage_finish(&work->works[i]);
        }
    }
    if (links) {
        for (size_t i = 0; i < pipeline->stage_count; i++) {
            work->works[i].feeds_rasterizer = is_last_before_rasterizer(pipeline, i);
            stage_optimize(&work->works[i]);
        }
        pipeline->is_linked = link_stages(work->works, pipeline->stage_count);
        for (size_t i = 0; i < pipeline->stage_count; i++)
            stage_finish(&work->works[i]);
    }
}

VkrefitPipeline *vkrefit_optimize(const VkrefitCompiler *compiler, const VkrefitPipelineInfo *info)
{
    VkrefitPipeline *pipeline = calloc(1, sizeof *pipeline);
    StageWork *works = calloc(MAX(info->stage_count, 1), sizeof *works);
    bool succeeded = pipeline && works;
    if (succeeded) {
        pipeline->compiler = compiler;
        pipeline->arena.failure = &pipeline->failure;
        succeeded =
            failure_guard(&pipeline->failure, optimize_stages, &(PipelineWork){pipeline, info, works});
        for (size_t i = 0; i < info->stage_count; i++)
            stage_free(&works[i]);
    }
    free(works);
    if (succeeded)
        return pipeline;
    vkrefit_pipeline_destroy(pipeline);
    return NULL;
}

const VkrefitStageResult *vkrefit_stage_result(const VkrefitPipeline *pipeline, size_t stage_index)
{
    return stage_index < pipeline->stage_count ? &pipeline->stages[stage_index].result : NULL;
}

void vkrefit_pipeline_destroy(VkrefitPipeline *pipeline)
{
    if (pipeline)
        arena_free(&pipeline->arena);
    free(pipeline);
}
