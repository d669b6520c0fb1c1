#include "amd_test.h"

#include "program.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

const char *compute_source(const char *declarations, const char *body)
{
    return test_format("#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                       "#extension GL_EXT_spirv_intrinsics : require\n%s\n"
                       "layout(local_size_x = 64) in;\n"
                       "struct Values { vec4 f; ivec4 i; uvec4 u; };\n"
                       "layout(binding = 0) readonly buffer In { Values inputs[]; };\n"
                       "layout(binding = 1) uniform Constants { vec4 f; ivec4 i; uvec4 u; } c;\n"
                       "layout(binding = 2) buffer Floats { float floats[]; };\n"
                       "layout(binding = 3) buffer Words { uint words[]; };\n"
                       "#define F floats[id]\n#define U words[id]\n"
                       "void main() { uint id = gl_LocalInvocationIndex;\n"
                       "vec4 f = inputs[id].f; ivec4 i = inputs[id].i; uvec4 u = inputs[id].u;\n%s }",
                       declarations, body);
}

static const VkrefitProgram *keep(const VkrefitProgram *program)
{
    if (program->status != VKREFIT_OK)
        fail_msg("%s", program->reason);
    keep_for_llvm((ListedCode){"a test's shader", program->listing, program->code, program->code_size / 4});
    return program;
}

const VkrefitProgram *compile_module(SpirvModule module, const VkrefitCompilerInfo *info,
                                     uint32_t register_limit)
{
    return keep(test_generate(module, info,
                              (VkrefitGenerateInfo){.target = "navi21", .register_limit = register_limit}));
}

/* The copy outlives the program, whose job is gone. */
static const VkrefitProgram *generate_copy(const VkrefitPipelineInfo *info)
{
    Arena *arena = test_arena();
    VkrefitPipeline *pipeline = vkrefit_optimize(test_compiler(NULL), info);
    VkrefitProgram *program =
        vkrefit_generate(pipeline, &(VkrefitGenerateInfo){.target = "navi21", .listing = true});
    VkrefitProgram *copy = arena_new(arena, VkrefitProgram);
    *copy = (VkrefitProgram){.status = program->status, .code_size = program->code_size};
    if (program->status == VKREFIT_OK) {
        copy->code = arena_copy(arena, program->code, program->code_size, 1);
        copy->listing = test_format("%s", program->listing);
    } else {
        copy->reason = test_format("%s", program->reason);
    }
    vkrefit_program_destroy(program);
    vkrefit_pipeline_destroy(pipeline);
    return copy;
}

const VkrefitProgram *compile_pipeline(const VkrefitPipelineInfo *info)
{
    return keep(generate_copy(info));
}

const char *listing_of(const char *stage, const char *source)
{
    return compile_module(test_glsl(stage, source), NULL, 0)->listing;
}

const VkrefitProgram *assert_runs_with(const char *stage, const char *source, uint32_t register_limit)
{
    SpirvModule module = test_glsl(stage, source);
    const VkrefitProgram *program = compile_module(module, NULL, register_limit);
    SimulatorSetup setup = {.target = "navi21", .run = wave_run_job};
    SimulatorResult result = simulator_check(&setup, module, program_job(program), AMD_WAVE_SIZE);
    if (result.verdict != SIMULATOR_RIGHT) {
        fputs(program->listing, stderr);
        fail_msg("%s", result.detail);
    }
    return program;
}

const char *assert_runs(const char *stage, const char *source)
{
    return assert_runs_with(stage, source, 0)->listing;
}

const char *assert_computes(const char *body)
{
    return assert_runs("comp", compute_source("", body));
}

TEST(llvm_agrees_with_the_listings_of_these_tests)
{
    assert_llvm_agrees_with_kept_code();
}

TEST(llvm_agrees_with_the_listings_of_the_corpus)
{
    const char *folder = getenv("VKREFIT_CORPUS");
    if (!folder) {
        print_message("VKREFIT_CORPUS names no folder of folders of .spv files\n");
        skip();
    }
    glob_t found;
    assert_int_equal(glob(test_format("%s/*/*.spv", folder), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        VkrefitStageInfo stage = test_stage(test_load(found.gl_pathv[i]));
        const VkrefitProgram *program =
            generate_copy(&(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1});
        if (program->status == VKREFIT_FAILED)
            fail_msg("%s: %s", found.gl_pathv[i], program->reason);
        if (program->status == VKREFIT_OK)
            keep_for_llvm((ListedCode){test_format("%s", found.gl_pathv[i]), program->listing, program->code,
                                       program->code_size / 4});
    }
    globfree(&found);
    assert_llvm_agrees_with_kept_code();
}

/* An argument is a pattern for the names of the tests to run. */
int main(int argument_count, char **arguments)
{
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest listings[] = {
        cmocka_unit_test(llvm_agrees_with_the_listings_of_these_tests),
        cmocka_unit_test(llvm_agrees_with_the_listings_of_the_corpus),
    };
    int failures = run_encoding_tests();
    failures += run_peephole_tests();
    failures += run_interface_tests();
    failures += run_execution_tests();
    failures += run_extension_tests();
    failures += run_simulator_tests();
    failures += cmocka_run_group_tests(listings, NULL, NULL);
    return failures != 0;
}
