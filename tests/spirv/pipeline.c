/* The public header's promises. */
#include "suites.h"

#include "verdicts.h"

#include <fenv.h>

static const char *refusal(VkrefitCompilerInfo info)
{
    VkrefitError error;
    assert_null(vkrefit_compiler_create(&info, &error));
    return test_format("%s", error.message);
}

static VkrefitNames one_name(const char *const *name)
{
    return (VkrefitNames){name, 1};
}

TEST(unknown_switches_are_named)
{
    const char *pass = "no_such_pass", *option = "lower_su=1", *value = "lower_sub=maybe",
               *internal = "machine_code=1";
    assert_contains(refusal((VkrefitCompilerInfo){.disabled_passes = one_name(&pass)}),
                    "no pass 'no_such_pass'");
    assert_contains(refusal((VkrefitCompilerInfo){.options = one_name(&option)}), "no option 'lower_su'");
    assert_contains(refusal((VkrefitCompilerInfo){.options = one_name(&value)}), "as in lower_sub=1");
    assert_contains(refusal((VkrefitCompilerInfo){.options = one_name(&internal)}), "no option");
}

TEST(optional_passes_are_listed_once)
{
    assert_non_null(vkrefit_pass_name(1));
    for (size_t i = 0; vkrefit_pass_name(i); i++) {
        assert_string_not_equal(vkrefit_pass_name(i), "pin_arithmetic");
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(vkrefit_pass_name(i), vkrefit_pass_name(j));
    }
}

TEST(a_stage_fails_alone)
{
    VkrefitStageInfo stages[] = {
        test_stage(
            test_glsl("vert", "layout(location = 0) out float v; void main() { v = gl_VertexIndex; }")),
        {.code = "junk", .code_size = 4, .stage = VKREFIT_STAGE_FRAGMENT, .entry = "main"},
    };
    VkrefitPipeline *pipeline = vkrefit_optimize(
        test_compiler(NULL), &(VkrefitPipelineInfo){.stages = stages, .stage_count = 2, .link = true});
    assert_contains(test_result_text(vkrefit_stage_result(pipeline, 0)), "OpStore %v");
    assert_int_equal(vkrefit_stage_result(pipeline, 1)->status, VKREFIT_INVALID);
    assert_int_equal(vkrefit_stage_result(pipeline, 1)->stage, VKREFIT_STAGE_FRAGMENT);
    assert_null(vkrefit_stage_result(pipeline, 2));

    VkrefitProgram *program = vkrefit_generate(pipeline, &(VkrefitGenerateInfo){.target = "abacus"});
    vkrefit_pipeline_destroy(pipeline);
    assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
    assert_string_equal(program->reason, "there is no target 'abacus'");
    vkrefit_program_destroy(program);
}

TEST(the_callers_rounding_mode_is_ignored_and_kept)
{
    SpirvModule module = test_glsl("comp", "layout(binding = 0) buffer B { float x; };"
                                           "void main() { float one = 1; x = one + 1e-10; }");
    fesetround(FE_UPWARD);
    const VkrefitPipeline *pipeline = test_optimize(test_stage(module), NULL);
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(mode, FE_UPWARD);
    assert_contains(test_result_text(vkrefit_stage_result(pipeline, 0)), "OpConstant %float 1\n");
}

TEST(instructions_are_counted_inside_functions)
{
    SpirvModule module = compute_module(
        "", "%file = OpString \"a\"", "",
        "OpLine %file 1 1\n %sum = OpIAdd %uint %uint_1 %uint_1\n OpStore %word %sum\n OpReturn");
    const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(test_stage(module), NULL), 0);
    assert_int_equal(result->instructions_before, 7);
    assert_int_equal(result->instructions_after, 6);
}

TEST(a_verdict_is_kept_for_its_module_and_device)
{
    Verdicts *verdicts = arena_new(test_arena(), Verdicts);
    SpirvModule module = test_glsl(
        "comp", "#version 450\n#extension GL_EXT_scalar_block_layout : require\n"
                "layout(binding = 0, scalar) buffer B { float a; vec4 b; }; void main() { b.x = a; }");
    VkrefitDevice any = {0}, plain = {.api_version = 1 << 22 | 3 << 12};
    VkrefitError first, again;
    Failure *failure = test_arena()->failure;
    assert_true(verdicts_validate(verdicts, failure, &module, any, &first));
    assert_false(verdicts_validate(verdicts, failure, &module, plain, &first));
    assert_true(verdicts_validate(verdicts, failure, &module, any, &again));
    assert_false(verdicts_validate(verdicts, failure, &module, plain, &again));
    assert_string_equal(again.message, first.message);
    size_t kept = 0;
    for (size_t i = 0; i < ARRAY_SIZE(verdicts->buckets); i++)
        kept += verdicts->buckets[i] != NULL;
    assert_int_equal(kept, 2);
    verdicts_clear(verdicts);
}

int run_pipeline_tests(void)
{
    const struct CMUnitTest pipeline[] = {
        cmocka_unit_test(unknown_switches_are_named),
        cmocka_unit_test(optional_passes_are_listed_once),
        cmocka_unit_test(a_stage_fails_alone),
        cmocka_unit_test(the_callers_rounding_mode_is_ignored_and_kept),
        cmocka_unit_test(a_verdict_is_kept_for_its_module_and_device),
        cmocka_unit_test(instructions_are_counted_inside_functions),
    };
    return cmocka_run_group_tests(pipeline, NULL, NULL);
}
