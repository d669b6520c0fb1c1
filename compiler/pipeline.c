/* VkrefitPipeline: from each stage's SPIR-V to optimized SPIR-V. */
#include "compiler.h"

#include "ir/check.h"
#include "ir/print.h"
#include "spirv/check.h"

#include <stdlib.h>
#include <string.h>

/* One stage while it is worked on. It fails alone, so it has its own Failure and arenas. */
typedef struct StageWork {
    Failure failure;
    Arena arena, scratch;
    VkrefitPipeline *pipeline;
    const VkrefitPipelineInfo *pipeline_info;
    const VkrefitStageInfo *info;
    BackendStage *stage;
    SpirvModule input;            /* repaired, if the validator rejects it */
    bool is_tolerated;            /* it does, and our own checks have passed */
    bool has_tolerated_neighbour; /* at any distance */
    bool feeds_rasterizer;
    IrShader *shader;
    SpirvModule output; /* for a driver */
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

static void load_and_validate(void *argument)
{
    StageWork *work = argument;
    VkrefitStageResult *result = &work->stage->result;
    work->input = spirv_load(&work->arena, work->info->code, work->info->code_size);
    result->instructions_before = work->input.function_instructions;
    SpirvEntryPoint entry = spirv_find_entry_point(&work->input, work->info);
    if (entry.name) {
        result->stage = entry.stage;
        result->entry = entry.name;
    }

    VkrefitError error;
    if (!validate(work, &work->input, &error))
        result->validator_message = arena_string(&work->arena, error.message, strlen(error.message));
    if (!entry.name)
        refuse_entry_point(work);
    if (result->validator_message) {
        uint64_t start = compiler_time_ns();
        work->input = spirv_repair(&work->arena, &work->scratch, &work->input, entry);
        work->validate_ns += compiler_time_ns() - start;
    }
}

static void read_and_optimize(void *argument)
{
    StageWork *work = argument;
    const VkrefitCompiler *compiler = work->pipeline->compiler;
    bool is_rejected = work->stage->result.validator_message;
    work->shader = spirv_read_for_writing(&work->arena, &work->scratch, &work->input, work->info);
    if (compiler->check || is_rejected)
        ir_check(work->shader, "reading");
    if (is_rejected)
        spirv_check_for_vulkan(work->shader);
    work->is_tolerated = is_rejected;
    work->optimizer = compiler_optimizer(compiler, &work->arena, 0,
                                         compiler->math == VKREFIT_MATH_FAST ? IR_FREEDOM_ALL : 0);
    work->optimizer.feeds_rasterizer = work->feeds_rasterizer;
    opt_prepare(work->shader, &work->optimizer);
    if (is_rejected)
        spirv_check_for_vulkan(work->shader); /* pointers that were arguments now show their variables */
    opt_main(work->shader, &work->optimizer);
}

static void link_with_producer(void *argument)
{
    StageWork *work = argument;
    opt_link(work->producer->shader, &work->producer->optimizer, work->shader, &work->optimizer);
}

static SpirvModule finish_shader(StageWork *work)
{
    VkrefitStageResult *result = &work->stage->result;
    opt_lower(work->shader, &work->optimizer);
    opt_late(work->shader, &work->optimizer);
    if (work->pipeline_info->print_ir)
        result->ir = ir_print(work->shader);
    SpirvModule written = spirv_write(work->shader);
    result->rules = compiler_rule_counters(&work->optimizer, &work->arena);
    result->instructions_after = written.function_instructions;
    return written;
}

static void finish_and_write(void *argument)
{
    StageWork *work = argument;
    work->output = work->stage->optimized = finish_shader(work);
    if (work->is_tolerated)
        return;
    /* A driver may read the neighbour otherwise, so what linking found serves only for the cost. */
    if (work->has_tolerated_neighbour) {
        read_and_optimize(work);
        work->output = finish_shader(work);
    }
    VkrefitError error;
    if (work->pipeline_info->validate_output && !validate(work, &work->output, &error))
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
static bool link_stages(StageWork *works, size_t count)
{
    StageWork *by_stage[VKREFIT_STAGE_FRAGMENT + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        VkrefitStage stage = works[i].stage->result.stage;
        bool has_several = works[i].shader && works[i].shader->entry_points.count > 1;
        if (stage == VKREFIT_STAGE_ANY || stage > VKREFIT_STAGE_FRAGMENT || by_stage[stage] || has_several)
            return false;
        by_stage[stage] = &works[i];
    }
    bool has_tolerated = false;
    for (size_t i = 0; i < count; i++)
        has_tolerated |= works[i].is_tolerated;
    for (size_t i = 0; i < count; i++)
        works[i].has_tolerated_neighbour = has_tolerated;

    StageWork *consumer = NULL;
    for (size_t stage = VKREFIT_STAGE_FRAGMENT; stage > VKREFIT_STAGE_ANY; stage--) {
        if (by_stage[stage] && consumer)
            link_pair(by_stage[stage], consumer);
        if (by_stage[stage])
            consumer = by_stage[stage];
    }
    return true;
}

/* If a rejected module is stopped, the validator has said best what is wrong with it. But a lack of memory is
 * no fault of a module's, nor is a limit that a tolerated one meets, and `check` is on to find faults of
 * ours. */
static bool is_input_at_fault(const StageWork *work)
{
    if (!work->stage->result.validator_message)
        return false;
    if (compiler_is_internal_error(&work->failure))
        return !work->is_tolerated || !work->pipeline->compiler->check;
    return work->failure.status == VKREFIT_INVALID ||
           (work->failure.status == VKREFIT_UNSUPPORTED && !work->is_tolerated);
}

static void keep_failure(VkrefitPipeline *pipeline, const StageWork *work)
{
    VkrefitStageResult *result = &work->stage->result;
    bool is_invalid = is_input_at_fault(work);
    result->status = is_invalid ? VKREFIT_INVALID : work->failure.status;
    result->reason = keep_string(pipeline, is_invalid ? result->validator_message : work->failure.reason);
    result->validator_message = NULL;
    result->rules = (VkrefitCounters){0};
    result->instructions_after = 0;
}

/* Moves a stage's results out of the arenas that are about to be freed. */
static void keep_result(VkrefitPipeline *pipeline, const StageWork *work)
{
    BackendStage *stage = work->stage;
    VkrefitStageResult *result = &stage->result;
    result->entry = keep_string(pipeline, result->entry);
    result->ir = keep_string(pipeline, result->ir);
    result->validate_us = work->validate_ns / 1000;
    result->optimize_us = (work->total_ns - work->validate_ns) / 1000;
    if (work->failure.status != VKREFIT_OK) {
        keep_failure(pipeline, work);
        return;
    }
    const void *code = work->is_tolerated ? work->info->code : work->output.words;
    bool is_optimized_form = code == stage->optimized.words;
    result->code_size =
        work->is_tolerated ? work->info->code_size : work->output.word_count * sizeof(uint32_t);
    stage->optimized = spirv_copy(&pipeline->arena, &stage->optimized);
    result->code =
        is_optimized_form ? stage->optimized.words : arena_copy(&pipeline->arena, code, result->code_size, 1);
    result->validator_message = keep_string(pipeline, result->validator_message);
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
    run_step(stage, load_and_validate);
}

static void finish_stage(const PipelineWork *work, size_t index)
{
    StageWork *stage = &work->works[index];
    run_step(stage, finish_and_write);
    keep_result(work->pipeline, stage);
    arena_free(&stage->arena);
    arena_free(&stage->scratch);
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
        start_stage(work, i);
        if (!links) {
            run_step(&work->works[i], read_and_optimize);
            finish_stage(work, i);
        }
    }
    if (links) {
        for (size_t i = 0; i < pipeline->stage_count; i++) {
            work->works[i].feeds_rasterizer = is_last_before_rasterizer(pipeline, i);
            run_step(&work->works[i], read_and_optimize);
        }
        pipeline->is_linked = link_stages(work->works, pipeline->stage_count);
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
