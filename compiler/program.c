/* VkrefitProgram: from a stage's optimized SPIR-V to one target's machine code. */
#include "program.h"

#include "backend/lower/lower.h"
#include "compiler.h"

#include <stdlib.h>

typedef struct {
    VkrefitProgram result; /* first, so that one pointer serves for both */
    Failure failure;
    Arena arena, scratch;
    const VkrefitPipeline *pipeline; /* while it is generated */
    VkrefitGenerateInfo request;
    Optimizer optimizer;
    BackendJob job;
} Program;

/* Reading the optimized module back gives the target its own copy, of exactly what a driver would get. */
static IrShader *copy_shader(Program *program, const PipelineStage *stage, const Target *target)
{
    SpirvModule module = stage->optimized;
    module.words = arena_copy(&program->arena, module.words, module.word_count, sizeof *module.words);
    VkrefitStageInfo info = {.stage = stage->result.stage, .entry = stage->result.entry};
    IrShader *shader =
        spirv_read_for_target(&program->arena, &program->scratch, &module, &info, target->descriptor_sizes);
    /* The reader works out all but those of types that no target computes with. */
    for (uint32_t i = 0; i < shader->open_constants.count; i++) {
        const IrValue *constant = shader->open_constants.items[i];
        if (constant->uses && !ir_is_spirv(constant, SpvOpConstantDataKHR) &&
            !ir_is_spirv(constant, SpvOpSpecConstantDataKHR))
            lower_refuse_type(shader, constant->type);
        if (constant->uses)
            lower_refuse(shader, constant->spirv->name);
    }
    return shader;
}

static void generate(void *argument)
{
    Program *program = argument;
    const VkrefitPipeline *pipeline = program->pipeline;
    const Target *target = compiler_find_target(program->request.target);
    if (!target)
        failure_raise(&program->failure, VKREFIT_UNSUPPORTED, "there is no target '%s'",
                      program->request.target ? program->request.target : "");
    const VkrefitStageResult *result = vkrefit_stage_result(pipeline, program->request.stage_index);
    if (!result)
        failure_raise(&program->failure, VKREFIT_INVALID, "there is no stage %zu",
                      program->request.stage_index);
    if (result->status != VKREFIT_OK)
        failure_raise(&program->failure, result->status, "%s", result->reason);

    const PipelineStage *stage = &pipeline->stages[program->request.stage_index];
    program->optimizer = compiler_optimizer(pipeline->compiler, &program->arena,
                                            target->options | OPT_BIT(MACHINE_CODE), IR_FREEDOM_ALL);
    BackendJob *job = &program->job;
    *job = (BackendJob){
        .target = target,
        .shader = copy_shader(program, stage, target),
        .optimizer = &program->optimizer,
        .state = &pipeline->state,
        .device = pipeline->device,
        .required_subgroup_size = stage->required_subgroup_size,
        .request = &program->request,
    };
    target->generate(job);

    program->result = (VkrefitProgram){
        .code = job->code.items,
        .code_size = job->code.count * sizeof *job->code.items,
        .subgroup_size = job->subgroup_size,
        .statistics = {job->statistics.items, job->statistics.count},
        .rules = compiler_rule_counters(&program->optimizer, &program->arena),
        .listing = job->listing,
    };
    program->result.assessment = target->assess(target, program->result.statistics, job->subgroup_size);
}

VkrefitProgram *vkrefit_generate(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info)
{
    uint64_t start = compiler_time_ns();
    Program *program = calloc(1, sizeof *program);
    if (!program)
        return NULL;
    program->arena.failure = program->scratch.failure = &program->failure;
    program->pipeline = pipeline;
    program->request = *info;
    if (!failure_guard(&program->failure, generate, program))
        program->result =
            (VkrefitProgram){.status = program->failure.status, .reason = program->failure.reason};
    arena_free(&program->scratch);
    program->result.stage_index = info->stage_index;
    program->result.time_us = (compiler_time_ns() - start) / 1000;
    return &program->result;
}

const BackendJob *program_job(const VkrefitProgram *program)
{
    return &((const Program *)program)->job;
}

void vkrefit_program_destroy(VkrefitProgram *program)
{
    if (program)
        arena_free(&((Program *)program)->arena);
    free(program);
}

typedef struct {
    VkrefitPrograms result; /* first, so that one pointer serves for both */
    VkrefitProgram **owners;
    VkrefitProgram items[];
} Programs;

VkrefitPrograms *vkrefit_generate_all(const VkrefitPipeline *pipeline, const VkrefitGenerateInfo *info)
{
    Programs *programs = calloc(1, sizeof *programs + pipeline->stage_count * sizeof *programs->items);
    if (!programs)
        return NULL;
    programs->result.items = programs->items;
    programs->owners = calloc(pipeline->stage_count + 1, sizeof *programs->owners);
    VkrefitGenerateInfo one = *info;
    for (one.stage_index = 0; one.stage_index < pipeline->stage_count; one.stage_index++) {
        VkrefitProgram *program = programs->owners ? vkrefit_generate(pipeline, &one) : NULL;
        if (!program) {
            vkrefit_programs_destroy(&programs->result);
            return NULL;
        }
        programs->owners[programs->result.count] = program;
        programs->items[programs->result.count++] = *program;
    }
    return &programs->result;
}

void vkrefit_programs_destroy(VkrefitPrograms *programs)
{
    for (size_t i = 0; programs && i < programs->count; i++)
        vkrefit_program_destroy(((Programs *)programs)->owners[i]);
    if (programs)
        free(((Programs *)programs)->owners);
    free(programs);
}
