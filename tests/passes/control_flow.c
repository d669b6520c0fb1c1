#include "passes_test.h"

#include "spirv/grammar.h"
#include "util/text.h"

TEST(constant_branches_leave_one_block)
{
    SpirvModule module =
        compute_module("void main() {\n"
                       "    int mode = 2;\n"
                       "    if (mode < 1) b.i[0] = 1; else b.i[1] = 1;\n"
                       "    switch (mode) { case 1: b.i[2] = 1; case 2: b.i[3] = 1; default: b.i[4] = 1; }\n"
                       "    do { b.i[5] = 1; } while (mode < 0);\n"
                       "    while (mode < 0) b.i[6] = 1;\n"
                       "}");
    const char *text = optimized(module);
    assert_count(text, "OpLabel", 1);
    assert_count(text, "OpStore", 4);
    assert_count(optimized_without(module, "dead_branches"), "OpStore", 7);
    assert_lacks(optimized_without(module, "merge_blocks"), "OpBranchConditional");
}

TEST(a_decided_switch_stays_for_its_breaks)
{
    const char *text =
        optimized_compute("void main() {\n"
                          "    int mode = 1;\n"
                          "    switch (mode) {\n"
                          "    case 0: b.i[0] = 1; break;\n"
                          "    case 1: if (u.i > 0) { b.i[1] = 1; if (u.j > 0) break; } b.i[2] = 1;\n"
                          "    }\n"
                          "}");
    assert_count(text, "OpSwitch", 1);
    assert_count(text, "OpStore", 2);
}

TEST(ifs_and_loops_without_effect_go)
{
    const char *text = optimized_compute("void main() {\n"
                                         "    int x = 0;\n"
                                         "    for (int i = 0; i < u.i; i++) { if (b.i[i] > 0) break; x++; }\n"
                                         "    b.i[0] = 1;\n"
                                         "}");
    assert_count(text, "OpLabel", 1);
}

TEST(a_small_if_becomes_a_select)
{
    SpirvModule module = compute_module("void main() {\n"
                                        "    float x = u.f, y = u.g; if (u.i > 0) x *= y; b.f[0] = x;\n"
                                        "}");
    assert_count(optimized(module), "OpSelect ", 1);
    assert_count(optimized(module), "OpLabel", 1);
    assert_count(optimized_without(module, "if_to_select"), "OpPhi", 1);
}

TEST(an_if_keeps_guarding_loads_and_divisions)
{
    const char *text = optimized_compute("void main() {\n"
                                         "    int x = 0, y = 0, i = u.i, j = u.j;\n"
                                         "    if (i < 16) x = b.i[i];\n"
                                         "    if (j != 0) y = i / j;\n"
                                         "    b.i[0] = x + y;\n"
                                         "}");
    assert_count(text, "OpPhi", 2);
}

TEST(a_short_loop_is_unrolled_and_frees_its_array)
{
    SpirvModule module = compute_module("void main() {\n"
                                        "    float table[3];\n"
                                        "    for (int i = 0; i < 3; i++) table[i] = b.f[i];\n"
                                        "    b.f[0] = table[0] + table[2];\n"
                                        "}");
    const char *text = optimized(module);
    assert_count(text, "OpLabel", 1);
    assert_count(text, "OpLoad", 2);
    assert_lacks(text, "OpVariable");
    assert_count(optimized_without(module, "unroll"), "OpLoopMerge", 1);
}

TEST(an_inner_loop_is_left_to_the_driver)
{
    SpirvModule module = compute_module("void main() {\n"
                                        "    for (int i = 0; i < u.i; i++)\n"
                                        "        for (int j = 0; j < 2; j++) b.i[j] += i;\n"
                                        "}");
    assert_count(optimized(module), "OpLoopMerge", 2);
    assert_int_equal(count_loops(optimized_ir(module, OPT_BIT(MACHINE_CODE))), 1);
}

TEST(longer_loops_are_unrolled_for_machine_code_only)
{
    SpirvModule module =
        compute_module("void main() {\n"
                       "    for (int i = 0; i < 12; i++) { if (b.i[i] > 0) break; b.i[i] = 1; }\n"
                       "    for (int i = 0; i < 1000; i++) b.i[i & 15]++;\n"
                       "}");
    assert_int_equal(count_loops(optimized_ir(module, 0)), 2);
    const IrShader *shader = optimized_ir(module, OPT_BIT(MACHINE_CODE));
    assert_int_equal(count_loops(shader), 1);
    assert_int_equal(count_instructions(shader, IR_STORE, 0), 13);
}

TEST(a_target_can_ask_for_longer_straight_loops)
{
    SpirvModule module = compute_module("void main() {\n"
                                        "    float sum = 0.0;\n"
                                        "    for (int i = 0; i < 40; i++) sum += b.f[i & 15];\n"
                                        "    for (int i = 0; i < 40; i++) if (sum > 1.0) b.f[i] = sum;\n"
                                        "    b.f[0] = sum;\n"
                                        "}");
    assert_int_equal(count_loops(optimized_ir(module, OPT_BIT(MACHINE_CODE))), 2);
    assert_int_equal(count_loops(optimized_ir(module, OPT_BIT(MACHINE_CODE) | OPT_BIT(UNROLL_LOADS))), 1);
}

TEST(a_row_of_dependent_branches_is_decided_whole)
{
    Text source = {.arena = test_arena()};
    text_format(&source, "void main() { int k = 0;\n");
    for (int i = 0; i < 100; i++)
        text_format(&source, "if (k == %d) { k++; b.i[0] += k; }\n", i);
    text_format(&source, "}");
    assert_count(optimized_compute(text_string(&source)), "OpLabel", 1);
}

TEST(hints_against_unrolling_and_flattening_hold)
{
    const char *text = optimized_compute("#extension GL_EXT_control_flow_attributes : require\n"
                                         "void main() {\n"
                                         "    [[dont_unroll]] for (int i = 0; i < 2; i++) b.i[i] = 1;\n"
                                         "    int x = 1; [[dont_flatten]] if (u.i > 0) x = 7; b.i[3] = x;\n"
                                         "}");
    assert_count(text, "DontUnroll", 1);
    assert_count(text, "DontFlatten", 1);
}

TEST(a_selection_with_one_target_may_stand_in_a_continue_construct)
{
    SpirvModule module = test_assemble(
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint GLCompute %main \"main\" %flag\n OpExecutionMode %main LocalSize 1 1 1\n"
        "%void = OpTypeVoid\n %procedure = OpTypeFunction %void\n %bool = OpTypeBool\n"
        "%pointer = OpTypePointer Workgroup %bool\n %flag = OpVariable %pointer Workgroup\n"
        "%main = OpFunction %void None %procedure\n %entry = OpLabel\n OpBranch %loop\n"
        "%loop = OpLabel\n %c = OpLoad %bool %flag\n OpLoopMerge %end %continue None\n OpBranch %continue\n"
        "%continue = OpLabel\n OpSelectionMerge %latch None\n OpBranchConditional %c %arm %arm\n"
        "%arm = OpLabel\n OpBranchConditional %c %latch %rest\n"
        "%rest = OpLabel\n OpStore %flag %c\n OpBranch %latch\n"
        "%latch = OpLabel\n OpBranchConditional %c %loop %end\n"
        "%end = OpLabel\n OpReturn\n OpFunctionEnd\n");
    module = test_with_version(module, SPIRV_VERSION_1_5); /* version 1.6 wants two targets */
    assert_contains(optimized(module), "OpStore");
}

int run_control_flow_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_branches_leave_one_block),
        cmocka_unit_test(a_decided_switch_stays_for_its_breaks),
        cmocka_unit_test(ifs_and_loops_without_effect_go),
        cmocka_unit_test(a_small_if_becomes_a_select),
        cmocka_unit_test(an_if_keeps_guarding_loads_and_divisions),
        cmocka_unit_test(a_short_loop_is_unrolled_and_frees_its_array),
        cmocka_unit_test(an_inner_loop_is_left_to_the_driver),
        cmocka_unit_test(longer_loops_are_unrolled_for_machine_code_only),
        cmocka_unit_test(a_target_can_ask_for_longer_straight_loops),
        cmocka_unit_test(a_row_of_dependent_branches_is_decided_whole),
        cmocka_unit_test(hints_against_unrolling_and_flattening_hold),
        cmocka_unit_test(a_selection_with_one_target_may_stand_in_a_continue_construct),
    };
    return cmocka_run_group_tests_name("control flow", tests, NULL, NULL);
}
