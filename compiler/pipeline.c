/* VkrefitPipeline: from each stage's SPIR-V to optimized SPIR-V. */
#include "compiler.h"

#include "ir/check.h"
#include "ir/print.h"

#include <stdlib.h>
#include <string.h>

/* One stage while it is worked on. It fails alone, so it has its own Failure and arenas. */
typedef struct StageWork {
    Failure failure;
    Arena arena, scratch;
    VkrefitPipeline *pipeline;
    const VkrefitPipelineInfo *pipeline_info;
    const VkrefitStageInfo *info;
    PipelineStage *stage;
    SpirvModule original;
    IrShader *shader;
    Optimizer optimizer;
    struct StageWork *producer; /* while linking */
    uint64_t validate_ns, total_ns;
} StageWork;

static const char *keep_string(VkrefitPipeline *pipeline, const char *string)
{
    return string ? arena_string(&pipeline->arena, string, strlen(string)) : NULL;
}

static bool validate(StageWork *work, const SpirvModule *module, VkrefitError *error)
{
    uint64_t start = compiler_time_ns();
    bool is_valid = spirv_validate(&work->failure, module, work->pipeline_info->device, error);
    work->validate_ns += compiler_time_ns() - start;
    return is_valid;
}

static _Noreturn void refuse_entry_point(StageWork *work)
{
    const VkrefitStageInfo *info = work->info;
    const char *stage = info->stage ? vkrefit_stage_name(info->stage) : "shader";
    if (info->entry)
        failure_raise(&work->failure, VKREFIT_INVALID, "no %s entry point is named '%s'", stage, info->entry);
    failure_raise(&work->failure, VKREFIT_INVALID, "there is no %s entry point", stage);
}

static void read_and_optimize(void *argument)
{
    StageWork *work = argument;
    const VkrefitCompiler *compiler = work->pipeline->compiler;
    VkrefitStageResult *result = &work->stage->result;
    work->original = spirv_load(&work->arena, work->info->code, work->info->code_size);
    result->instructions_before = work->original.function_instructions;
    SpirvEntryPoint entry = spirv_find_entry_point(&work->original, work->info);
    if (entry.name) {
        result->stage = entry.stage;
        result->entry = entry.name;
    }

    VkrefitError error;
    if (!validate(work, &work->original, &error))
        failure_raise(&work->failure, VKREFIT_INVALID, "%s", error.message);
    if (!entry.name)
        refuse_entry_point(work);

    work->shader = spirv_read_for_writing(&work->arena, &work->scratch, &work->original, work->info);
    if (compiler->check)
        ir_check(work->shader, "reading");
    work->optimizer = compiler_optimizer(compiler, &work->arena, 0,
                                         compiler->math == VKREFIT_MATH_FAST ? IR_FREEDOM_ALL : 0);
    opt_prepare(work->shader, &work->optimizer);
    opt_main(work->shader, &work->optimizer);
}

static void link_with_producer(void *argument)
{
    StageWork *work = argument;
    opt_link(work->producer->shader, &work->producer->optimizer, work->shader, &work->optimizer);
}

static void finish_and_write(void *argument)
{
    StageWork *work = argument;
    opt_lower(work->shader, &work->optimizer);
    opt_late(work->shader, &work->optimizer);
    if (work->pipeline_info->print_ir)
        work->stage->result.ir = ir_print(work->shader);
    work->stage->optimized = spirv_write(work->shader);
    work->stage->result.rules = compiler_rule_counters(&work->optimizer, &work->arena);

    VkrefitError error;
    if (work->pipeline_info->validate_output && !validate(work, &work->stage->optimized, &error))
        failure_raise(&work->failure, VKREFIT_FAILED, "the optimized module is not valid: %s", error.message);
}

static void run_step(StageWork *work, void (*step)(void *))
{
    if (work->failure.status != VKREFIT_OK)
        return;
    uint64_t start = compiler_time_ns();
    failure_guard(&work->failure, step, work);
    work->total_ns += compiler_time_ns() - start;
}

/* A failure can leave either shader half changed, so both then fail. */
static void link_pair(StageWork *producer, StageWork *consumer)
{
    if (producer->failure.status != VKREFIT_OK || consumer->failure.status != VKREFIT_OK)
        return;
    consumer->producer = producer;
    producer->arena.failure = producer->scratch.failure = &consumer->failure;
    run_step(consumer, link_with_producer);
    producer->arena.failure = producer->scratch.failure = &producer->failure;
    if (consumer->failure.status != VKREFIT_OK)
        producer->failure = consumer->failure;
}

/* Links each stage to the one before it, last first, so that what dies can die further up too. */
static void link_stages(StageWork *works, size_t count)
{
    StageWork *by_stage[VKREFIT_STAGE_FRAGMENT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        VkrefitStage stage = works[i].stage->result.stage;
        bool has_several = works[i].shader && works[i].shader->entry_points.count > 1;
        if (stage == VKREFIT_STAGE_ANY || stage > VKREFIT_STAGE_FRAGMENT || by_stage[stage] || has_several)
            return;
        by_stage[stage] = &works[i];
    }
    StageWork *consumer = NULL;
    for (size_t stage = VKREFIT_STAGE_FRAGMENT; stage > VKREFIT_STAGE_ANY; stage--) {
        if (by_stage[stage] && consumer)
            link_pair(by_stage[stage], consumer);
        if (by_stage[stage])
            consumer = by_stage[stage];
    }
}

/* Moves a stage's results out of the arenas that are about to be freed. */
static void keep_result(VkrefitPipeline *pipeline, const StageWork *work)
{
    PipelineStage *stage = work->stage;
    VkrefitStageResult *result = &stage->result;
    result->status = work->failure.status;
    result->entry = keep_string(pipeline, result->entry);
    result->ir = keep_string(pipeline, result->ir);
    result->validate_us = work->validate_ns / 1000;
    result->optimize_us = (work->total_ns - work->validate_ns) / 1000;
    if (result->status != VKREFIT_OK) {
        result->reason = keep_string(pipeline, work->failure.reason);
        result->rules = (VkrefitCounters){0};
        return;
    }
    stage->optimized.words =
        arena_copy(&pipeline->arena, stage->optimized.words, stage->optimized.word_count, sizeof(uint32_t));
    result->code = stage->optimized.words;
    result->code_size = stage->optimized.word_count * sizeof(uint32_t);
    result->instructions_after = stage->optimized.function_instructions;
    result->rules.items =
        arena_copy(&pipeline->arena, result->rules.items, result->rules.count, sizeof(VkrefitCounter));
}

typedef struct {
    VkrefitPipeline *pipeline;
    const VkrefitPipelineInfo *info;
    StageWork *works;
} PipelineWork;

static void start_stage(const PipelineWork *work, size_t index)
{
    StageWork *stage = &work->works[index];
    stage->arena.failure = stage->scratch.failure = &stage->failure;
    stage->pipeline = work->pipeline;
    stage->pipeline_info = work->info;
    stage->info = &work->info->stages[index];
    stage->stage = &work->pipeline->stages[index];
    stage->stage->required_subgroup_size = stage->info->required_subgroup_size;
    stage->stage->result.stage = stage->info->stage;
    stage->stage->result.entry = stage->info->entry;
    run_step(stage, read_and_optimize);
}

static void finish_stage(const PipelineWork *work, size_t index)
{
    StageWork *stage = &work->works[index];
    run_step(stage, finish_and_write);
    keep_result(work->pipeline, stage);
    arena_free(&stage->arena);
    arena_free(&stage->scratch);
}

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
    pipeline->stages = arena_array(&pipeline->arena, PipelineStage, pipeline->stage_count);

    /* Ray-tracing pipelines have thousands of stages: hold them all at once only where they can be linked. */
    bool links = work->info->link && pipeline->stage_count <= VKREFIT_STAGE_FRAGMENT;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        start_stage(work, i);
        if (!links)
            finish_stage(work, i);
    }
    if (links) {
        link_stages(work->works, pipeline->stage_count);
        for (size_t i = 0; i < pipeline->stage_count; i++)
            finish_stage(work, i);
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
        for (size_t i = 0; i < info->stage_count; i++) {
            arena_free(&works[i].arena);
            arena_free(&works[i].scratch);
        }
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
