#include "amd_test.h"

#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Target *tested_target;
/* Each round takes another part of the corpus, unless one chip is asked for. */
static size_t round_number, corpus_step = 1;

const AmdChip *tested_chip(void)
{
    return tested_target->chip;
}

SimulatorSetup tested_setup(void)
{
    return (SimulatorSetup){.target = tested_target->name,
                            .unlisted = tested_target,
                            .run = wave_run_job,
                            .run_stages = wave_run_stages};
}

const char *for_masks(const char *name)
{
    return test_format("%s_b%u", name, tested_chip()->wave_size);
}

const char *named(AmdOpcode opcode)
{
    Text text = {.arena = test_arena()};
    amd_print_instruction(&text, tested_chip()->generation,
                          &(AmdInstruction){.opcode = opcode, .format = AMD_SOPC, .wave_size = 32}, NULL);
    return test_format("%.*s", (int)strcspn(text.items, " "), text.items);
}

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

static ARRAY(VkrefitProgram *) programs;
static ARRAY(VkrefitPipeline *) pipelines;

const VkrefitProgram *compile_for(const Target *target, const VkrefitPipelineInfo *info,
                                  const VkrefitCompilerInfo *compiler, uint32_t register_limit)
{
    VkrefitPipeline *pipeline = vkrefit_optimize(test_compiler(compiler), info);
    VkrefitProgram *program = program_generate(
        pipeline, target, &(VkrefitGenerateInfo){.register_limit = register_limit, .listing = true});
    array_push(test_arena(), &pipelines, pipeline);
    array_push(test_arena(), &programs, program);
    return program;
}

static void destroy_programs(void)
{
    while (programs.count) {
        vkrefit_program_destroy(array_pop(&programs));
        vkrefit_pipeline_destroy(array_pop(&pipelines));
    }
}

const VkrefitProgram *keep_program(const char *name, const VkrefitProgram *program)
{
    if (program->status != VKREFIT_OK)
        fail_msg("%s: %s", name, program->reason);
    keep_for_llvm((ListedCode){test_format("%s", name), test_format("%s", program->listing),
                               arena_copy(test_arena(), program->code, program->code_size, 1),
                               program->code_size / 4, program->subgroup_size});
    return program;
}

const VkrefitProgram *compile_module(SpirvModule module, const VkrefitCompilerInfo *info,
                                     uint32_t register_limit)
{
    VkrefitStageInfo stage = test_stage(module);
    VkrefitPipelineInfo pipeline = {.stages = &stage, .stage_count = 1, .validate_output = true};
    return keep_program("a test's shader", compile_for(tested_target, &pipeline, info, register_limit));
}

const VkrefitProgram *compile_pipeline(const VkrefitPipelineInfo *info)
{
    return keep_program("a test's pipeline", compile_for(tested_target, info, NULL, 0));
}

const char *listing_of(const char *stage, const char *source)
{
    return compile_module(test_glsl(stage, source), NULL, 0)->listing;
}

const VkrefitProgram *assert_runs_with(const char *stage, const char *source, uint32_t register_limit)
{
    SpirvModule module = test_glsl(stage, source);
    const VkrefitProgram *program = compile_module(module, NULL, register_limit);
    SimulatorSetup setup = tested_setup();
    SimulatorResult result = simulator_check(&setup, module, program_job(program), program->subgroup_size);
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
    TestPaths corpus = test_corpus();
    for (size_t i = round_number % corpus_step; i < corpus.count; i += corpus_step) {
        VkrefitStageInfo stage = test_stage(test_load(corpus.items[i]));
        const VkrefitProgram *program =
            compile_for(tested_target, &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1}, NULL, 0);
        if (program->status == VKREFIT_OK || program->status == VKREFIT_FAILED)
            keep_program(corpus.items[i], program);
        destroy_programs();
    }
    assert_llvm_agrees_with_kept_code();
}

static int run_tests_for(const Target *target)
{
    const struct CMUnitTest listings[] = {
        cmocka_unit_test(llvm_agrees_with_the_listings_of_these_tests),
        cmocka_unit_test(llvm_agrees_with_the_listings_of_the_corpus),
    };
    tested_target = target;
    print_message("On %s in wave%u:\n", target->name, tested_chip()->wave_size);
    int failures = run_encoding_tests();
    failures += run_peephole_tests();
    if (tested_chip()->generation == &amd_rdna2) /* they read listings in its terms */
        failures += run_interface_tests();
    failures += run_execution_tests();
    failures += run_extension_tests();
    failures += run_generation_tests();
    failures += run_habit_tests();
    failures += run_ordering_tests();
    failures += run_stage_tests();
    return failures + cmocka_run_group_tests(listings, NULL, NULL);
}

/* The arguments are a pattern for the names of the tests to run, and a chip to run them for in both sizes. */
int main(int argument_count, char **arguments)
{
    static const struct {
        const char *chip;
        unsigned wave_size;
    } rounds[] = {{"navi21", 64}, {"vangogh", 32}, {"navi31", 64}, {"gfx1201", 32}};
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    tested_target = wave_target("navi21", 64);
    int failures = run_chip_tests();
    failures += run_simulator_tests();
    for (unsigned size = 64; argument_count > 2 && size >= 32; size /= 2) {
        const Target *target = wave_target(arguments[2], size);
        failures += target ? run_tests_for(target) : 1;
    }
    for (; argument_count <= 2 && round_number < ARRAY_SIZE(rounds); round_number++) {
        corpus_step = 20;
        failures += run_tests_for(wave_target(rounds[round_number].chip, rounds[round_number].wave_size));
    }
    destroy_programs();
    return failures != 0;
}
