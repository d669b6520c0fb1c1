/* Specialization constants, and the choice of entry point. */
#include "suites.h"

#include <string.h>

static const char *const sized_source = "layout(local_size_x_id = 0) in;"
                                        "layout(constant_id = 1) const int count = 3;"
                                        "layout(constant_id = 2) const bool doubled = false;"
                                        "shared uint cells[count * 2];"
                                        "layout(binding = 0) buffer B { uint result; };"
                                        "void main() { cells[result] = 1; barrier();"
                                        "  result = cells[1] / uint(count); if (doubled) result += 77; }";

static const VkrefitStageResult *specialize(const char *source, bool keep, const VkrefitSpecialization *given,
                                            size_t count)
{
    VkrefitStageInfo stage = test_stage(test_glsl("comp", source));
    stage.keep_specialization = keep;
    stage.specializations = given;
    stage.specialization_count = count;
    return vkrefit_stage_result(test_optimize(stage, NULL), 0);
}

TEST(given_values_replace_the_defaults)
{
    VkrefitSpecialization given[] = {{0, 32}, {1, 5}, {2, 0x100}, {99, 1}};
    const char *text = test_result_text(specialize(sized_source, false, given, ARRAY_SIZE(given)));
    assert_lacks(text, "OpSpecConstant");
    assert_contains(text, "OpTypeArray %uint %uint_10");
    assert_contains(text, "OpConstantComposite %v3uint %uint_32 %uint_1 %uint_1");
    assert_contains(text, "BuiltIn WorkgroupSize");
    assert_contains(text, "%uint_77");
    assert_lacks(text, "OpBranchConditional");
}

TEST(a_pipeline_takes_the_defaults)
{
    const char *text = test_result_text(specialize(sized_source, false, NULL, 0));
    assert_contains(text, "OpTypeArray %uint %uint_6");
    assert_lacks(text, "%uint_77");
}

TEST(open_constants_are_not_folded)
{
    const char *text = test_result_text(specialize(sized_source, true, NULL, 0));
    assert_count(text, "SpecId", 3);
    assert_contains(text, "OpSpecConstantOp %int IMul %count %int_2");
    assert_contains(text, "BuiltIn WorkgroupSize");
    assert_contains(text, "%uint_77");

    text = test_result_text(specialize(sized_source, true, &(VkrefitSpecialization){2, 0}, 1));
    assert_count(text, "SpecId", 2);
    assert_lacks(text, "%uint_77");
}

TEST(an_undefined_operation_is_left_to_the_driver)
{
    const char *source =
        "layout(constant_id = 0) const uint divisor = 2;"
        "layout(binding = 0) buffer B { uint result; }; void main() { result = 6 / divisor; }";
    assert_contains(test_result_text(specialize(source, false, NULL, 0)), "%uint_3");
    assert_contains(test_result_text(specialize(source, false, &(VkrefitSpecialization){0, 0}, 1)),
                    "OpSpecConstantOp %uint UDiv %uint_6 %uint_0");
}

/* The bits that a code generator finds for %result. */
static uint64_t evaluate(const char *type, const char *operation)
{
    SpirvModule module = compute_module(
        "OpCapability Float16\n OpCapability Int64", "",
        test_format("%s%%result = OpSpecConstantOp %s %s",
                    "%half = OpTypeFloat 16\n"
                    "%long = OpTypeInt 64 1\n"
                    "%uvec2 = OpTypeVector %uint 2\n"
                    "%forty = OpConstant %uint 40\n"
                    "%table = OpTypeArray %uint %forty\n"
                    "%empty = OpConstantNull %table\n"
                    "%seven = OpSpecConstant %uint 7\n"
                    "%minus_two = OpSpecConstant %int -2\n"
                    "%yes = OpSpecConstantTrue %bool\n"
                    "%no = OpSpecConstantFalse %bool\n"
                    "%third = OpSpecConstant %float 0.33333334\n"
                    "%tiny = OpSpecConstant %float 1e-6\n"
                    "%huge = OpSpecConstant %float -1e6\n"
                    "%half_one = OpSpecConstant %half 1\n"
                    "%sevens = OpSpecConstantComposite %uvec2 %seven %seven\n"
                    "%divisors = OpSpecConstantComposite %uvec2 %uint_0 %uint_2\n"
                    "%quotients = OpSpecConstantOp %uvec2 UDiv %sevens %divisors\n"
                    "%mixed = OpSpecConstantOp %uvec2 VectorShuffle %sevens %divisors 3 0\n"
                    "%filled = OpSpecConstantOp %table CompositeInsert %seven %empty 39\n"
                    "%narrow = OpSpecConstantOp %half FConvert %third\n"
                    "%wide = OpSpecConstantOp %long SConvert %minus_two\n",
                    type, operation),
        test_format("%s\n OpStore %%word %%bits\n OpReturn",
                    strcmp(type, "%bool") == 0 ? "%bits = OpSelect %uint %result %uint_1 %uint_0"
                                               : "%bits = OpBitcast %uint %result"));
    const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(test_stage(module), NULL), 0);
    assert_int_equal(result->status, VKREFIT_OK);
    IrShader *shader = test_read(test_result_module(result));
    assert_int_equal(shader->open_constants.count, 0);
    const IrValue *value = ir_operand(shader->functions->blocks.items[0]->last->previous, 1);
    value = value->op == IR_FLOAT_BITS ? ir_operand(value, 0) : value;
    assert_int_equal(value->op, IR_CONSTANT);
    return value->bits;
}

TEST(a_target_gets_the_value_of_every_operation)
{
    static const struct {
        const char *type, *operation;
        uint32_t bits;
    } cases[] = {
        {"%float", "QuantizeToF16 %third", 0x3eaaa000},
        {"%float", "QuantizeToF16 %tiny", 0},
        {"%float", "QuantizeToF16 %huge", 0xff800000},
        {"%float", "FConvert %half_one", 0x3f800000},
        {"%float", "FConvert %narrow", 0x3eaaa000},
        {"%uint", "UConvert %wide", 0xfffffffe},
        {"%int", "SNegate %minus_two", 2},
        {"%uint", "Not %seven", ~7U},
        {"%uint", "IAdd %seven %minus_two", 5},
        {"%uint", "ISub %seven %minus_two", 9},
        {"%uint", "IMul %seven %seven", 49},
        {"%uint", "UDiv %seven %uint_0", 0},
        {"%int", "SDiv %seven %minus_two", -3U},
        {"%uint", "UMod %seven %uint_2", 1},
        {"%int", "SRem %seven %minus_two", 1},
        {"%int", "SMod %seven %minus_two", -1U},
        {"%uint", "ShiftLeftLogical %seven %uint_2", 28},
        {"%uint", "ShiftLeftLogical %seven %forty", 0},
        {"%uint", "ShiftRightLogical %minus_two %uint_1", INT32_MAX},
        {"%int", "ShiftRightArithmetic %minus_two %uint_1", -1U},
        {"%uint", "BitwiseAnd %seven %minus_two", 6},
        {"%uint", "BitwiseOr %seven %forty", 47},
        {"%uint", "BitwiseXor %seven %uint_2", 5},
        {"%uint", "CompositeExtract %quotients 1", 3},
        {"%uint", "CompositeExtract %mixed 0", 2},
        {"%uint", "CompositeExtract %filled 39", 7},
        {"%uint", "Select %no %seven %forty", 40},
        {"%bool", "LogicalOr %yes %no", 1},
        {"%bool", "LogicalAnd %yes %no", 0},
        {"%bool", "LogicalNot %no", 1},
        {"%bool", "LogicalEqual %yes %no", 0},
        {"%bool", "LogicalNotEqual %yes %no", 1},
        {"%bool", "IEqual %seven %seven", 1},
        {"%bool", "INotEqual %seven %seven", 0},
        {"%bool", "ULessThan %seven %minus_two", 1},
        {"%bool", "ULessThanEqual %seven %minus_two", 1},
        {"%bool", "UGreaterThan %seven %minus_two", 0},
        {"%bool", "UGreaterThanEqual %seven %minus_two", 0},
        {"%bool", "SLessThan %seven %minus_two", 0},
        {"%bool", "SLessThanEqual %seven %minus_two", 0},
        {"%bool", "SGreaterThan %seven %minus_two", 1},
        {"%bool", "SGreaterThanEqual %seven %minus_two", 1},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        if (evaluate(cases[i].type, cases[i].operation) != cases[i].bits)
            fail_msg("%s does not give %#x", cases[i].operation, cases[i].bits);
    }
}

TEST(an_empty_array_stays_empty_and_a_negative_one_is_refused)
{
    const VkrefitStageResult *result = specialize(sized_source, false, &(VkrefitSpecialization){1, 0}, 1);
    assert_contains(test_result_text(result), "OpSpecConstantOp %int IAdd %int_0 %int_0");
    assert_lacks(test_result_text(result), "OpTypeArray %uint %uint_");
    result = specialize(sized_source, false, &(VkrefitSpecialization){1, UINT32_MAX}, 1);
    assert_int_equal(result->status, VKREFIT_UNSUPPORTED);
    assert_contains(result->reason, "-2 elements");
}

static const VkrefitStageResult *choose_entry(VkrefitStage wanted, const char *entry, bool keep)
{
    VkrefitStageInfo stage = test_stage(test_assemble(
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Vertex %first \"paint\" %index\n OpEntryPoint Fragment %second \"paint\"\n"
        "OpEntryPoint Fragment %second \"again\"\n OpExecutionMode %second OriginUpperLeft\n"
        "OpDecorate %index BuiltIn VertexIndex\n"
        "%void = OpTypeVoid\n %signature = OpTypeFunction %void\n %int = OpTypeInt 32 1\n"
        "%input = OpTypePointer Input %int\n %index = OpVariable %input Input\n"
        "%first = OpFunction %void None %signature\n %a = OpLabel\n OpReturn\n OpFunctionEnd\n"
        "%second = OpFunction %void None %signature\n %b = OpLabel\n OpKill\n OpFunctionEnd\n"));
    stage.stage = wanted;
    stage.entry = entry;
    stage.keep_entry_points = keep;
    return vkrefit_stage_result(test_optimize(stage, NULL), 0);
}

TEST(one_entry_point_is_chosen_by_stage_and_name)
{
    assert_int_equal(choose_entry(VKREFIT_STAGE_ANY, NULL, false)->stage, VKREFIT_STAGE_VERTEX);
    const char *text = test_result_text(choose_entry(VKREFIT_STAGE_FRAGMENT, "paint", false));
    assert_count(text, "OpEntryPoint", 1);
    assert_contains(text, "OpKill");
    assert_lacks(text, "VertexIndex");

    const VkrefitStageResult *missing = choose_entry(VKREFIT_STAGE_VERTEX, "again", false);
    assert_int_equal(missing->status, VKREFIT_INVALID);
    assert_string_equal(missing->reason, "no vertex entry point is named 'again'");
}

TEST(all_entry_points_can_be_kept)
{
    const char *text = test_result_text(choose_entry(VKREFIT_STAGE_ANY, NULL, true));
    assert_count(text, "OpEntryPoint", 3);
    assert_count(text, "OpExecutionMode", 1);
}

int run_specialization_tests(void)
{
    const struct CMUnitTest specialization[] = {
        cmocka_unit_test(given_values_replace_the_defaults),
        cmocka_unit_test(a_pipeline_takes_the_defaults),
        cmocka_unit_test(open_constants_are_not_folded),
        cmocka_unit_test(an_undefined_operation_is_left_to_the_driver),
        cmocka_unit_test(a_target_gets_the_value_of_every_operation),
        cmocka_unit_test(an_empty_array_stays_empty_and_a_negative_one_is_refused),
        cmocka_unit_test(one_entry_point_is_chosen_by_stage_and_name),
        cmocka_unit_test(all_entry_points_can_be_kept),
    };
    return cmocka_run_group_tests(specialization, NULL, NULL);
}
