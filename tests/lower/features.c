#include "lower/features.h"

#include "lower/execute.h"
#include "program.h"

static const char preamble[] = "#version 460\n" EXTENSION("GL_EXT_spirv_intrinsics")
    EXTENSION("GL_EXT_shader_explicit_arithmetic_types") EXTENSION("GL_KHR_shader_subgroup_ballot");

SpirvModule compute_module(const char *declarations, const char *body)
{
    return test_glsl("comp",
                     test_format("%s%s\nlayout(local_size_x = 160) in;"
                                 "layout(binding = 0) readonly buffer I { uvec2 inputs[]; };"
                                 "layout(binding = 1) buffer O { uint outputs[]; };"
                                 "uint i = gl_LocalInvocationIndex, next = 0;"
                                 "void put(uint v) { outputs[i * 128 + next++] = v; }"
                                 "void main() { uint a = inputs[i].x ^ 1, b = inputs[i].y ^ 1;\n%s\n}",
                                 preamble, declarations, body));
}

SpirvModule fragment_module(const char *declarations, const char *body)
{
    return test_glsl("frag",
                     test_format("%s%s\nlayout(location = 0) in vec4 v; layout(location = 0) out vec4 o[4];"
                                 "void main() { uvec2 p = uvec2(gl_FragCoord.xy);\n%s\n}",
                                 preamble, declarations, body));
}

const VkrefitProgram *generate_with(const char *target, VkrefitStageInfo stage, VkrefitState state)
{
    static const VkrefitCompiler *compiler;
    if (!compiler)
        compiler = test_compiler(NULL);
    /* In the arena, where the leak checker sees them. */
    const void **kept = arena_array(test_arena(), const void *, 2);
    kept[0] = vkrefit_optimize(compiler,
                               &(VkrefitPipelineInfo){.stages = &stage, .stage_count = 1, .state = state});
    return kept[1] = vkrefit_generate(kept[0], &(VkrefitGenerateInfo){.target = target, .listing = true});
}

static const VkrefitProgram *generate(const char *target, SpirvModule module, VkrefitState state)
{
    const VkrefitProgram *program = generate_with(target, test_stage(module), state);
    if (program->status != VKREFIT_OK)
        fail_msg("%s: %s", target, program->reason);
    return program;
}

const char *listing_with(const char *target, SpirvModule module, VkrefitState state)
{
    return generate(target, module, state)->listing;
}

const char *listing_on(const char *target, SpirvModule module)
{
    return listing_with(target, module, (VkrefitState){0});
}

void assert_refused_on(const char *target, SpirvModule module, const char *reason)
{
    const VkrefitProgram *program = generate_with(target, test_stage(module), (VkrefitState){0});
    assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
    assert_contains(program->reason, reason);
}

static void assert_verdict(const char *target, SimulatorResult result)
{
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s: %s: %s", target, result.verdict == SIMULATOR_WRONG ? "wrong" : "not run",
                 result.detail);
}

void assert_same_on(Targets targets, SpirvModule module, SpirvModule model)
{
    const SimulatorSetup chips[] = {{.target = "navi21", .run = wave_run_job},
                                    {.target = "a660", .run = adreno_run_job},
                                    {.target = "a630", .run = adreno_run_job}};
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
        if (!(targets & ON_NAVI21 << i))
            continue;
        const VkrefitProgram *program = generate(chips[i].target, module, (VkrefitState){0});
        assert_verdict(chips[i].target,
                       simulator_check(&chips[i], model, program_job(program), program->subgroup_size));
    }
}

void assert_right_on(Targets targets, SpirvModule module)
{
    test_validate(module);
    for (TestChip chip = TEST_CHIP_WIDE; targets & ON_LOWERED && chip < TEST_CHIP_COUNT; chip++) {
        SimulatorSetup setup = test_lowered_setup(chip);
        assert_verdict(setup.target, simulator_check_module(&setup, module));
    }
    assert_same_on(targets, module, module);
}

int main(int argument_count, char **arguments)
{
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    return run_arithmetic_tests() + run_decision_tests() + run_lane_tests() + run_memory_tests() +
               run_state_tests() !=
           0;
}
