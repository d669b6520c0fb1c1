/* A libFuzzer target: any bytes, through the reader, the optimizer, the writer and every code generator. */
#include "vkrefit.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A fault of ours is a finding even where it is caught. */
static void require_no_fault(VkrefitStatus status, const char *reason)
{
    if (status == VKREFIT_FAILED) {
        fprintf(stderr, "%s\n", reason);
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static VkrefitCompiler *compiler;
    if (!compiler)
        compiler = vkrefit_compiler_create(&(VkrefitCompilerInfo){.check = true}, &(VkrefitError){{0}});

    VkrefitStageInfo stage = {.code = data, .code_size = size};
    VkrefitPipeline *pipeline = vkrefit_optimize(
        compiler, &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1, .validate_output = true});
    const VkrefitStageResult *result = vkrefit_stage_result(pipeline, 0);
    require_no_fault(result->status, result->reason);
    for (size_t i = 0; result->status == VKREFIT_OK && vkrefit_target_name(i); i++) {
        VkrefitProgram *program = vkrefit_generate(
            pipeline, &(VkrefitGenerateInfo){.target = vkrefit_target_name(i), .listing = true});
        require_no_fault(program->status, program->reason);
        vkrefit_program_destroy(program);
    }
    vkrefit_pipeline_destroy(pipeline);
    return 0;
}
