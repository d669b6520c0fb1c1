/* VkrefitProgram: from a pipeline's optimized SPIR-V to one target's machine code. */
#include "program.h"

#include "backend/lower/lower.h"
#include "compiler.h"

#include <stdlib.h>
#include <string.h>

/* The program that is being compiled. */
typedef struct {
    Failure failure;
    Arena arena, scratch;
    const BackendProgramInfo *info;
    BackendJob *job;
    VkrefitRemarks remarks;
    uint64_t merged_ns; /* spent on the merged stage alone */
} Work;

typedef struct {
    union { /* first, so that one pointer serves for both */
        VkrefitPrograms all;
        VkrefitProgram one;
    };
    Failure failure;
    Arena arena; /* of the results */
    const VkrefitPipeline *optimized;
    VkrefitGenerateInfo request;
    BackendPipeline pipeline;
    VaryingLink link;
    Work work;

    bool wants_one, keeps_jobs;
    size_t first_wanted, wanted_count;
    ARRAY(VkrefitProgram) programs;      /* of the wanted stages, and then variants */
    ARRAY(const BackendJob *) kept_jobs; /* beside `programs` */
} Generation;

static Generation *generation_of(BackendPipeline *pipeline)
{
    return (Generation *)((char *)pipeline - offsetof(Generation, pipeline));
}

/* ---- Compiling one program ---- */

/* Reading the optimized module back gives the target its own copy, of exactly what a driver would get. */
static IrShader *copy_shader(Work *work, const BackendStage *stage, const Target *target)
{
    SpirvModule module = stage->optimized;
    module.words = arena_copy(&work->arena, module.words, module.word_count, sizeof *module.words);
    VkrefitStageInfo info = {.stage = stage->result.stage, .entry = stage->result.entry};
    IrShader *shader =
        spirv_read_for_target(&work->arena, &work->scratch, &module, &info, target->descriptor_sizes);
    /* The reader works out all but those of types that no target computes with. */
    for (uint32_t i = 0; i < shader->open_constants.count; i++) {
        const IrValue *constant = shader->open_constants.items[i];
        if (!constant->uses)
            continue;
        if (ir_is_spirv(constant, SpvOpConstantDataKHR) || ir_is_spirv(constant, SpvOpSpecConstantDataKHR))
            lower_refuse(shader, constant->spirv->name);
        lower_refuse_type(shader, constant->type);
    }
    return shader;
}

static BackendJob *new_job(Generation *generation, const BackendStage *stage)
{
    Work *work = &generation->work;
    const VkrefitPipeline *optimized = generation->optimized;
    const Target *target = generation->pipeline.target;
    Optimizer *optimizer = arena_new(&work->arena, Optimizer);
    *optimizer = compiler_optimizer(optimized->compiler, &work->arena,
                                    target->options | OPT_BIT(MACHINE_CODE), IR_FREEDOM_ALL);
    BackendJob *job = arena_new(&work->arena, BackendJob);
    *job = (BackendJob){
        .target = target,
        .pipeline = &generation->pipeline,
        .shader = copy_shader(work, stage, target),
        .optimizer = optimizer,
        .state = &optimized->state,
        .device = optimized->device,
        .required_subgroup_size = stage->required_subgroup_size,
        .request = &generation->request,
        .variant = work->info->variant,
        .link = &generation->link,
    };
    return job;
}

static void require_optimized(Work *work, const BackendStage *stage)
{
    if (stage->result.status != VKREFIT_OK)
        failure_raise(&work->failure, VKREFIT_UNSUPPORTED,
                      "it runs as one program with the %s stage, which was not compiled",
                      vkrefit_stage_name(stage->result.stage));
}

static void compile(void *argument)
{
    Generation *generation = argument;
    Work *work = &generation->work;
    BackendJob *merged = NULL;
    require_optimized(work, work->info->stage);
    if (work->info->merged) {
        require_optimized(work, work->info->merged);
        uint64_t start = compiler_time_ns();
        merged = new_job(generation, work->info->merged);
        work->merged_ns = compiler_time_ns() - start;
    }
    work->job = new_job(generation, work->info->stage);
    work->job->merged = merged;
    work->info->compile(work->job);
    if (work->job->target->cost_table)
        work->job->cost_model = cost_build_model(work->job);
    work->remarks = remarks_find(work->job, work->info->variant ? NULL : work->job->cost_model);
    if (generation->request.keep_model)
        ir_copy_source_strings(&work->arena, &work->job->shader->source);
}

/* ---- Keeping its results ---- */

/* The passes trust their input, so a module that the validator rejects is the likelier cause of an internal
 * error. But `check` is on to find faults of ours. */
static void keep_failure(Generation *generation, const BackendStage *stage, VkrefitProgram *program)
{
    const Failure *failure = &generation->work.failure;
    bool is_invalid = stage->result.validator_message && compiler_is_internal_error(failure) &&
                      !generation->optimized->compiler->check;
    program->status = is_invalid ? VKREFIT_INVALID : failure->status;
    program->reason =
        arena_text(&generation->arena, is_invalid ? stage->result.validator_message : failure->reason);
    const Target *target = generation->pipeline.target;
    const char *clause = program->status == VKREFIT_UNSUPPORTED && target->explain_refusal
                             ? target->explain_refusal(target, failure->feature)
                             : NULL;
    if (clause)
        program->reason = arena_format(&generation->arena, "%s, %s", failure->reason, clause);
}

static void keep_cost(Generation *generation, const BackendJob *job, VkrefitProgram *program)
{
    program->assessment = program->estimate =
        job->target->estimate(job->target, program->statistics, job->subgroup_size);
    if (!job->cost_model)
        return;
    program->paths = cost_paths(&generation->arena, job->cost_model);
    program->assessment = cost_assess(job->cost_model, &program->paths, &program->estimate);
    program->model = generation->request.keep_model ? job->cost_model : NULL;
}

static void keep_code(Generation *generation, const BackendJob *job, VkrefitProgram *program)
{
    Arena *arena = &generation->arena;
    program->code = arena_copy(arena, job->code.items, job->code.count, sizeof *job->code.items);
    program->code_size = job->code.count * sizeof *job->code.items;
    program->statistics = (VkrefitCounters){
        arena_copy(arena, job->statistics.items, job->statistics.count, sizeof *job->statistics.items),
        job->statistics.count};
    program->figures = (VkrefitCounters){
        arena_copy(arena, job->figures.items, job->figures.count, sizeof *job->figures.items),
        job->figures.count};
    program->caveat = arena_text(arena, job->caveat);
    program->listing = arena_text(arena, job->listing);
    program->remarks = remarks_copy(arena, generation->work.remarks);
    keep_cost(generation, job, program);
}

/* What the work has to say of one of its stages. */
static void keep_result(Generation *generation, const BackendStage *stage, VkrefitProgram *program)
{
    const Work *work = &generation->work;
    *program =
        (VkrefitProgram){.stage_index = stage - generation->pipeline.stages, .variant = work->info->variant};
    if (work->failure.status != VKREFIT_OK) {
        keep_failure(generation, stage, program);
        return;
    }
    bool is_merged = stage == work->info->merged;
    const BackendJob *job = is_merged ? work->job->merged : work->job;
    program->rules = compiler_rule_counters(job->optimizer, &generation->arena);
    program->subgroup_size = work->job->subgroup_size;
    program->ir = (VkrefitRuleInput){arena_text(&generation->arena, job->ir.main),
                                     arena_text(&generation->arena, job->ir.late)};
    if (is_merged)
        program->merged_into = work->info->stage->result.stage;
    else
        keep_code(generation, job, program);
}

/* ---- What a target calls ---- */

/* The reason of a stage that is still to be compiled. */
static const char in_no_program[] = "internal error: the stage is in no program";

/* Where the stage's result goes; NULL if it is not wanted, or is already there. */
static VkrefitProgram *open_result(const Generation *generation, const BackendStage *stage)
{
    size_t index = stage ? stage - generation->pipeline.stages - generation->first_wanted : SIZE_MAX;
    return index < generation->wanted_count && generation->programs.items[index].reason == in_no_program
               ? &generation->programs.items[index]
               : NULL;
}

static VkrefitProgram *open_variant(Generation *generation, const BackendStage *stage)
{
    if (generation->wants_one || stage->result.status != VKREFIT_OK)
        return NULL;
    array_push(&generation->arena, &generation->programs, (VkrefitProgram){0});
    return &generation->programs.items[generation->programs.count - 1];
}

static bool add_program(BackendPipeline *pipeline, const BackendProgramInfo *info)
{
    Generation *generation = generation_of(pipeline);
    VkrefitProgram *own =
        info->variant ? open_variant(generation, info->stage) : open_result(generation, info->stage);
    VkrefitProgram *merged = info->variant ? NULL : open_result(generation, info->merged);
    if (!own && !merged && !info->is_needed)
        return false;

    uint64_t start = compiler_time_ns();
    Work *work = &generation->work;
    work->info = info;
    work->merged_ns = 0;
    bool succeeded = failure_guard(&work->failure, compile, generation);
    if (merged) {
        keep_result(generation, info->merged, merged);
        merged->time_us = work->merged_ns / 1000;
        start += work->merged_ns;
    }
    if (own)
        keep_result(generation, info->stage, own);
    if (own && succeeded && generation->keeps_jobs) {
        while (generation->kept_jobs.count < generation->programs.count)
            array_push(&generation->arena, &generation->kept_jobs, NULL);
        generation->kept_jobs.items[own - generation->programs.items] = work->job;
    }
    if (own && succeeded && (generation->keeps_jobs || own->model))
        arena_adopt(&generation->arena, &work->arena);
    arena_free(&work->arena);
    arena_free(&work->scratch);
    if (own)
        own->time_us = (compiler_time_ns() - start) / 1000;
    return succeeded;
}

/* Whether the stage before this one waits to learn what it reads. */
static bool is_awaited(const Generation *generation, VkrefitStage stage)
{
    const VaryingLink *link = &generation->link;
    if (stage == VKREFIT_STAGE_FRAGMENT
            ? !link->sources || link->is_packed
            : !lower_indexed_rates(stage, LOWER_LOAD_INPUT) || link->stages[stage].state != STAGE_LINK_OPEN)
        return false;
    for (VkrefitStage earlier = VKREFIT_STAGE_VERTEX; earlier < stage; earlier++) {
        if (open_result(generation, backend_find_stage(&generation->pipeline, earlier)))
            return true;
    }
    return false;
}

static void add_later_stages(BackendPipeline *pipeline, BackendCompile *compile_stage, VkrefitStage first)
{
    for (VkrefitStage kind = VKREFIT_STAGE_FRAGMENT; kind > first; kind--) {
        const BackendStage *stage = backend_find_stage(pipeline, kind);
        if (stage)
            add_program(pipeline,
                        &(BackendProgramInfo){.compile = compile_stage,
                                              .stage = stage,
                                              .is_needed = is_awaited(generation_of(pipeline), kind)});
    }
}

static void add_other_stages(BackendPipeline *pipeline, BackendCompile *compile_stage)
{
    const Generation *generation = generation_of(pipeline);
    add_later_stages(pipeline, compile_stage, VKREFIT_STAGE_VERTEX);
    for (size_t i = 0; i < generation->wanted_count; i++) {
        const BackendStage *stage = &pipeline->stages[generation->first_wanted + i];
        add_program(pipeline, &(BackendProgramInfo){.compile = compile_stage, .stage = stage});
    }
}

/* ---- The entry points ---- */

/* What is known of a stage before the target sees it. */
static VkrefitProgram first_result(Generation *generation, size_t index)
{
    Arena *arena = &generation->arena;
    const VkrefitStageResult *result = vkrefit_stage_result(generation->optimized, index);
    VkrefitProgram program = {.status = VKREFIT_FAILED, .reason = in_no_program, .stage_index = index};
    if (!generation->pipeline.target) {
        const char *name = generation->request.target;
        program.status = VKREFIT_UNSUPPORTED;
        program.reason = arena_format(arena, "there is no target '%s'", name ? name : "");
    } else if (!result) {
        program.status = VKREFIT_INVALID;
        program.reason = arena_format(arena, "there is no stage %zu", index);
    } else if (result->status != VKREFIT_OK) {
        program.status = result->status;
        program.reason = arena_text(arena, result->reason);
    }
    return program;
}

/* Without a fragment shader, no varying is read. */
static void start_link(VaryingLink *link, const BackendPipeline *pipeline)
{
    for (VkrefitStage stage = VKREFIT_STAGE_VERTEX; pipeline->is_linked && stage < VKREFIT_STAGE_FRAGMENT;
         stage++) {
        const BackendStage *producer = backend_find_stage(pipeline, stage);
        if (producer)
            *link = (VaryingLink){producer->varyings, stage,
                                  .is_packed = !backend_find_stage(pipeline, VKREFIT_STAGE_FRAGMENT)};
    }
    memset(link->places, VARYING_UNREAD, sizeof link->places);
}

static void run_target(void *argument)
{
    Generation *generation = argument;
    bool has_work = false;
    array_reserve(&generation->arena, &generation->programs, generation->wanted_count);
    for (size_t i = 0; i < generation->wanted_count; i++) {
        VkrefitProgram program = first_result(generation, generation->first_wanted + i);
        has_work |= program.reason == in_no_program;
        array_push(&generation->arena, &generation->programs, program);
    }
    start_link(&generation->link, &generation->pipeline);
    if (has_work)
        generation->pipeline.target->generate(&generation->pipeline);
}

static void destroy(Generation *generation)
{
    if (!generation)
        return;
    arena_free(&generation->work.arena);
    arena_free(&generation->work.scratch);
    arena_free(&generation->arena);
    free(generation);
}

static Generation *generate(const VkrefitPipeline *optimized, const Target *target,
                            const VkrefitGenerateInfo *info, bool wants_one, bool keeps_jobs)
{
    Generation *generation = malloc(sizeof *generation);
    if (!generation)
        return NULL;
    *generation = (Generation){
        .arena = {.failure = &generation->failure, .unlimited = true},
        .optimized = optimized,
        .request = *info,
        .pipeline = {.target = target,
                     .stages = optimized->stages,
                     .stage_count = optimized->stage_count,
                     .is_linked = optimized->is_linked,
                     .state = &optimized->state,
                     .add_program = add_program,
                     .add_other_stages = add_other_stages,
                     .add_later_stages = add_later_stages},
        .work = {.arena.failure = &generation->work.failure, .scratch.failure = &generation->work.failure},
        .wants_one = wants_one,
        .keeps_jobs = keeps_jobs,
        .first_wanted = wants_one ? info->stage_index : 0,
        .wanted_count = wants_one ? 1 : optimized->stage_count,
    };
    if (failure_guard(&generation->failure, run_target, generation))
        return generation;
    destroy(generation);
    return NULL;
}

static VkrefitPrograms *all_programs(Generation *generation)
{
    if (!generation)
        return NULL;
    generation->all = (VkrefitPrograms){generation->programs.items, generation->programs.count};
    return &generation->all;
}

VkrefitPrograms *program_generate_all(const VkrefitPipeline *pipeline, const Target *target,
                                      const VkrefitGenerateInfo *info)
{
    return all_programs(generate(pipeline, target, info, false, false));
}

VkrefitPrograms *program_generate_jobs(const VkrefitPipeline *pipeline, const Target *target,
                                       const VkrefitGenerateInfo *info)
{
    return all_programs(generate(pipeline, target, info, false, true));
}

VkrefitProgram *program_generate(const VkrefitPipeline *pipeline, const Target *target,
                                 const VkrefitGenerateInfo *info)
{
    Generation *generation = generate(pipeline, target, info, true, true);
    if (!generation)
        return NULL;
    generation->one = generation->programs.items[0];
    return &generation->one;
}

const BackendJob *program_job(const VkrefitProgram *program)
{
    return programs_job((const VkrefitPrograms *)program, 0);
}

const BackendJob *programs_job(const VkrefitPrograms *programs, size_t index)
{
    const Generation *generation = (const Generation *)programs;
    return index < generation->kept_jobs.count ? generation->kept_jobs.items[index] : NULL;
}

VkrefitPrograms *vkrefit_generate_all(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info)
{
    return program_generate_all(pipeline, compiler_find_target(info->target), info);
}

VkrefitProgram *vkrefit_generate(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info)
{
    return program_generate(pipeline, compiler_find_target(info->target), info);
}

void vkrefit_programs_destroy(VkrefitPrograms *programs)
{
    destroy((Generation *)programs);
}

void vkrefit_program_destroy(VkrefitProgram *program)
{
    destroy((Generation *)program);
}
