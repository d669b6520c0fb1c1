/* Specialization constants, and the choice of entry point. */
#include "suites.h"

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

static void given_values_replace_the_defaults(void **state)
{
    (void)state;
    VkrefitSpecialization given[] = {{0, 32}, {1, 5}, {2, 0x100}, {99, 1}};
    const char *text = test_result_text(specialize(sized_source, false, given, ARRAY_SIZE(given)));
    assert_lacks(text, "OpSpecConstant");
    assert_contains(text, "OpTypeArray %uint %uint_10");
    assert_contains(text, "OpConstantComposite %v3uint %uint_32 %uint_1 %uint_1");
    assert_contains(text, "BuiltIn WorkgroupSize");
    assert_contains(text, "%uint_77");
    assert_lacks(text, "OpBranchConditional");
}

static void a_pipeline_takes_the_defaults(void **state)
{
    (void)state;
    const char *text = test_result_text(specialize(sized_source, false, NULL, 0));
    assert_contains(text, "OpTypeArray %uint %uint_6");
    assert_lacks(text, "%uint_77");
}

static void open_constants_are_not_folded(void **state)
{
    (void)state;
    const char *text = test_result_text(specialize(sized_source, true, NULL, 0));
    assert_count(text, "SpecId", 3);
    assert_contains(text, "OpSpecConstantOp %int IMul %count %int_2");
    assert_contains(text, "BuiltIn WorkgroupSize");
    assert_contains(text, "%uint_77");

    text = test_result_text(specialize(sized_source, true, &(VkrefitSpecialization){2, 0}, 1));
    assert_count(text, "SpecId", 2);
    assert_lacks(text, "%uint_77");
}

static void an_undefined_operation_is_left_to_the_driver(void **state)
{
    (void)state;
    const char *source =
        "layout(constant_id = 0) const uint divisor = 2;"
        "layout(binding = 0) buffer B { uint result; }; void main() { result = 6 / divisor; }";
    assert_contains(test_result_text(specialize(source, false, NULL, 0)), "%uint_3");
    assert_contains(test_result_text(specialize(source, false, &(VkrefitSpecialization){0, 0}, 1)),
                    "OpSpecConstantOp %uint UDiv %uint_6 %uint_0");
}

static void an_empty_array_stays_empty_and_a_negative_one_is_refused(void **state)
{
    (void)state;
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

static void one_entry_point_is_chosen_by_stage_and_name(void **state)
{
    (void)state;
    assert_int_equal(choose_entry(VKREFIT_STAGE_ANY, NULL, false)->stage, VKREFIT_STAGE_VERTEX);
    const char *text = test_result_text(choose_entry(VKREFIT_STAGE_FRAGMENT, "paint", false));
    assert_count(text, "OpEntryPoint", 1);
    assert_contains(text, "OpKill");
    assert_lacks(text, "VertexIndex");

    const VkrefitStageResult *missing = choose_entry(VKREFIT_STAGE_VERTEX, "again", false);
    assert_int_equal(missing->status, VKREFIT_INVALID);
    assert_string_equal(missing->reason, "no vertex entry point is named 'again'");
}

static void all_entry_points_can_be_kept(void **state)
{
    (void)state;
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
        cmocka_unit_test(an_empty_array_stays_empty_and_a_negative_one_is_refused),
        cmocka_unit_test(one_entry_point_is_chosen_by_stage_and_name),
        cmocka_unit_test(all_entry_points_can_be_kept),
    };
    return cmocka_run_group_tests(specialization, NULL, NULL);
}
