/* SPV_KHR_float_controls2. */
#include "suites.h"

#define DEFAULT(mode) "OpExecutionModeId %main FPFastMathDefault %float %" mode "\n"

/* `body` computes the float %y from %x. */
static SpirvModule float_module(const char *decorations, const char *body)
{
    return compute_module("OpCapability FloatControls2\n OpExtension \"SPV_KHR_float_controls2\"",
                          decorations,
                          "%zero = OpConstant %float 0\n"
                          "%one = OpConstant %float 1\n"
                          "%none = OpConstant %uint 0\n"
                          "%no_specials = OpConstant %uint 7\n"
                          "%direct3d = OpConstant %uint 0x7000c\n",
                          test_format("%%bits = OpLoad %%uint %%word\n %%x = OpBitcast %%float %%bits\n%s\n"
                                      "%%result = OpBitcast %%uint %%y\n OpStore %%word %%result\n OpReturn",
                                      body));
}

static const char *under(VkrefitMath math, const char *decorations, const char *body)
{
    return test_optimized_text(float_module(decorations, body), &(VkrefitCompilerInfo){.math = math});
}

static const char *times_zero(const char *decorations)
{
    return under(VKREFIT_MATH_FAST, decorations, "%y = OpFMul %float %x %zero");
}

TEST(an_instructions_mode_wins_over_the_default)
{
    assert_lacks(times_zero(DEFAULT("no_specials")), "OpFMul");
    assert_contains(times_zero(DEFAULT("none")), "OpFMul");
    assert_lacks(times_zero(DEFAULT("none") "OpDecorate %y FPFastMathMode NotNaN|NotInf|NSZ"), "OpFMul");
    const char *text = times_zero(DEFAULT("no_specials") "OpDecorate %y FPFastMathMode NSZ");
    assert_contains(text, "OpFMul");
    assert_contains(text, "FPFastMathMode NSZ\n");
}

TEST(exact_math_takes_no_freedom_that_a_mode_offers)
{
    assert_contains(under(VKREFIT_MATH_EXACT, DEFAULT("no_specials"), "%y = OpFMul %float %x %zero"),
                    "OpFMul");
}

/* Vulkan's default is no license to fold OpIsNan, as NotNaN would be. */
TEST(an_instruction_without_a_mode_gets_none)
{
    static const char body[] = "%is_nan = OpIsNan %bool %x\n"
                               "%whole = OpConvertFToS %int %x\n"
                               "%rounded = OpConvertSToF %float %whole\n"
                               "%rest = OpFSub %float %x %rounded\n"
                               "%y = OpSelect %float %is_nan %one %rest\n";
    assert_lacks(under(VKREFIT_MATH_FAST, "", body), "FPFastMathMode");
    assert_lacks(under(VKREFIT_MATH_FAST, DEFAULT("direct3d"), body), "FPFastMathMode");
}

TEST(nor_does_a_select_in_place_of_a_branch)
{
    const char *text = under(VKREFIT_MATH_EXACT, DEFAULT("direct3d"),
                             "%is_two = OpIEqual %bool %bits %uint_2\n OpSelectionMerge %join None\n"
                             "OpBranchConditional %is_two %then %join\n %then = OpLabel\n OpBranch %join\n"
                             "%join = OpLabel\n %chosen = OpPhi %float %one %then %x %entry\n"
                             "%y = OpFMul %float %chosen %x");
    assert_contains(text, "OpSelect");
    assert_lacks(text, "FPFastMathMode");
}

TEST(every_flag_is_written_back)
{
    static const char *const modes[] = {"None",
                                        "AllowReassoc",
                                        "AllowContract",
                                        "NotInf|AllowRecip",
                                        "AllowContract|AllowReassoc",
                                        "AllowContract|AllowReassoc|AllowTransform"};
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        const char *decorations =
            test_format("%sOpDecorate %%y FPFastMathMode %s", DEFAULT("direct3d"), modes[i]);
        const char *written = test_format("FPFastMathMode %s\n", modes[i]);
        assert_count(under(VKREFIT_MATH_EXACT, decorations, "%y = OpFMul %float %x %x"), written, 1);
        assert_count(under(VKREFIT_MATH_EXACT, decorations, "%y = OpQuantizeToF16 %float %x"), written, 1);
    }
}

TEST(merged_instructions_keep_the_stricter_mode)
{
    const char *text =
        under(VKREFIT_MATH_EXACT, DEFAULT("direct3d") "OpDecorate %b FPFastMathMode NSZ",
              "%a = OpFMul %float %x %x\n %b = OpFMul %float %x %x\n %y = OpFMul %float %a %b");
    assert_count(text, "OpFMul", 2);
    assert_count(text, "FPFastMathMode NSZ\n", 1);
}

TEST(a_precise_operation_still_keeps_its_neighbours_from_fusing)
{
    static const char body[] = "%square = OpFMul %float %x %x\n %rounded = OpFMul %float %square %one\n %y = "
                               "OpFAdd %float %rounded %x";
    assert_count(under(VKREFIT_MATH_EXACT, DEFAULT("direct3d"), body), "OpFMul", 1);
    assert_count(
        under(VKREFIT_MATH_EXACT, DEFAULT("direct3d") "OpDecorate %rounded FPFastMathMode None", body),
        "OpFMul", 2);
}

TEST(a_target_finds_the_modes_in_the_output)
{
    SpirvModule module = float_module(DEFAULT("direct3d") "OpDecorate %y FPFastMathMode NSZ",
                                      "%square = OpFMul %float %x %x\n %y = OpFAdd %float %square %one");
    const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(test_stage(module), NULL), 0);
    IrShader *shader = test_read(test_result_module(result));
    uint8_t freedoms[IR_OP_COUNT] = {0};
    ir_foreach_instruction (instruction, shader->functions->blocks.items[0])
        freedoms[instruction->op] = instruction->freedoms;
    assert_int_equal(freedoms[IR_FMUL], IR_FREEDOM_ALL & ~(IR_FREEDOM_NNAN | IR_FREEDOM_NINF));
    assert_int_equal(freedoms[IR_FADD], IR_FREEDOM_NSZ);
}

int run_fast_math_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_instructions_mode_wins_over_the_default),
        cmocka_unit_test(exact_math_takes_no_freedom_that_a_mode_offers),
        cmocka_unit_test(an_instruction_without_a_mode_gets_none),
        cmocka_unit_test(nor_does_a_select_in_place_of_a_branch),
        cmocka_unit_test(every_flag_is_written_back),
        cmocka_unit_test(merged_instructions_keep_the_stricter_mode),
        cmocka_unit_test(a_precise_operation_still_keeps_its_neighbours_from_fusing),
        cmocka_unit_test(a_target_finds_the_modes_in_the_output),
    };
    return cmocka_run_group_tests_name("fast_math", tests, NULL, NULL);
}
