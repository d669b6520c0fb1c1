/* VkrefitInstrumented: a module that counts its blocks. */
#include "count/count.h"

#include <stdlib.h>

typedef struct {
    VkrefitInstrumented result;
    const VkrefitInstrumentInfo *info;
    Failure failure;
    Arena arena;
} Work;

static void instrument(void *argument)
{
    Work *work = argument;
    const VkrefitInstrumentInfo *info = work->info;
    SpirvModule loaded = spirv_load(&work->arena, info->stage.code, info->stage.code_size);
    SpirvModule input = count_strip_debug_information(&work->arena, &loaded);
    VkrefitError error;
    if (!spirv_validate(&work->failure, &input, info->device, &error))
        failure_raise(&work->failure, VKREFIT_INVALID, "the validator rejects the module: %s", error.message);
    CountModule module = count_read_module(&work->arena, &input, &info->stage,
                                           count_decide_branches(&work->arena, &input, &info->stage));
    if (module.entry.stage == VKREFIT_STAGE_ANY || module.entry.stage > VKREFIT_STAGE_COMPUTE)
        failure_raise(&work->failure, VKREFIT_UNSUPPORTED, "%s stages cannot be counted",
                      vkrefit_stage_name(module.entry.stage));

    CountPlan plan = count_plan(&module, info->has_subgroups);
    plan.layout.effects = count_find_effects(&module);
    SpirvModule output = count_emit(&module, &plan, info);
    if (!spirv_validate(&work->failure, &output, info->device, &error))
        failure_raise(&work->failure, VKREFIT_FAILED, "the module with counters is not valid: %s",
                      error.message);
    work->result = (VkrefitInstrumented){
        .code = output.words,
        .code_size = output.word_count * sizeof *output.words,
        .layout = plan.layout,
        .derived = plan.derived.items,
        .blocks = plan.blocks.items,
    };
}

VkrefitInstrumented *vkrefit_instrument(const VkrefitInstrumentInfo *info)
{
    Work *work = calloc(1, sizeof *work);
    if (!work)
        return NULL;
    work->info = info;
    work->arena.failure = &work->failure;
    if (!failure_guard(&work->failure, instrument, work))
        work->result = (VkrefitInstrumented){.status = work->failure.status, .reason = work->failure.reason};
    return &work->result;
}

void vkrefit_instrumented_destroy(VkrefitInstrumented *instrumented)
{
    Work *work = (Work *)instrumented;
    if (work)
        arena_free(&work->arena);
    free(work);
}

static void find_effects(void *argument)
{
    Work *work = argument;
    const VkrefitStageInfo *stage = &work->info->stage;
    SpirvModule input = spirv_load(&work->arena, stage->code, stage->code_size);
    CountModule module = count_read_module(&work->arena, &input, stage, NULL);
    work->result.layout.effects = count_find_effects(&module);
}

uint32_t vkrefit_fragment_effects(const VkrefitStageInfo *stage)
{
    Work work = {.result.layout.effects = UINT32_MAX, .info = &(VkrefitInstrumentInfo){.stage = *stage}};
    work.arena.failure = &work.failure;
    failure_guard(&work.failure, find_effects, &work);
    arena_free(&work.arena);
    return work.result.layout.effects;
}
