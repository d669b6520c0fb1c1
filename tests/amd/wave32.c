/* navi21 in wave32, which no target offers. */
#include "wave.h"

#include "compiler.h"
#include "program.h"
#include "support/support.h"

#include <stdio.h>

const Target *navi21_target(void)
{
    return compiler_find_target("navi21");
}

const Target *wave32_target(void)
{
    static AmdChip chip;
    static Target target;
    chip = *(const AmdChip *)navi21_target()->chip;
    chip.wave_size = 32;
    target = *navi21_target();
    target.chip = &chip;
    return &target;
}

SimulatorResult wave32_check_module(const SimulatorSetup *setup, SpirvModule module)
{
    VkrefitStageInfo stage = test_stage(module);
    VkrefitPipeline *pipeline = vkrefit_optimize(setup->compiler ? setup->compiler : test_compiler(NULL),
                                                 &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
    VkrefitProgram *program = program_generate(
        pipeline, wave32_target(), &(VkrefitGenerateInfo){.register_limit = setup->register_limit});
    SimulatorResult result = {.verdict =
                                  program->status == VKREFIT_FAILED ? SIMULATOR_WRONG : SIMULATOR_NOT_RUN};
    if (program->status == VKREFIT_OK)
        result = simulator_check(setup, module, program_job(program), program->subgroup_size);
    else
        snprintf(result.detail, sizeof result.detail, "not compiled: %.900s", program->reason);
    vkrefit_program_destroy(program);
    vkrefit_pipeline_destroy(pipeline);
    return result;
}
