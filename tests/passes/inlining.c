#include "passes_test.h"

#include "util/text.h"

TEST(calls_and_unused_functions_go)
{
    SpirvModule module = compute_module("void twice(inout int x) { x *= u.i; }\n"
                                        "int both(int x) { twice(x); twice(x); return x; }\n"
                                        "void main() { b.i[0] = both(b.i[1]); }");
    const char *text = optimized(module);
    assert_count(text, "OpFunctionEnd", 1);
    assert_count(text, "OpLabel", 1);
    assert_count(text, "OpIMul", 2);
    assert_lacks(text, "OpVariable");
    assert_count(optimized_without(module, "inline"), "OpFunctionCall", 3);
}

TEST(early_returns_become_ifs)
{
    const char *text = optimized_compute("void f() {\n"
                                         "    if (u.i > 0) return;\n"
                                         "    b.i[0] = 1;\n"
                                         "    if (u.j > 0) { if (b.i[3] > 0) return; b.i[1] = 2; }\n"
                                         "    b.i[2] = 3;\n"
                                         "}\n"
                                         "void main() { f(); b.i[4] = 4; }");
    assert_count(text, "OpReturn", 1);
    assert_count(text, "OpSelectionMerge", 4);
    assert_lacks(text, "OpLoopMerge");
    assert_lacks(text, "OpSwitch");
}

TEST(returns_leave_nested_loops_and_switches)
{
    const char *text =
        optimized_compute("int f() {\n"
                          "    for (int i = 0; i < u.i; i++)\n"
                          "        for (int j = 0; j < u.j; j++)\n"
                          "            switch (b.i[j]) { case 1: return i; case 2: b.i[i]++; }\n"
                          "    switch (u.i) { case 0: return 7; default: return b.i[9]; }\n"
                          "}\n"
                          "void main() { b.i[0] = f(); }");
    assert_count(text, "OpFunctionEnd", 1);
    assert_count(text, "OpLoopMerge", 2);
}

TEST(very_many_returns_do_not_nest)
{
    Text source = {.arena = test_arena()};
    text_format(&source, "int f() {\n");
    for (int i = 0; i < 100; i++)
        text_format(&source, "if (b.i[%d] == %d) return b.i[0]++;\n", i % 16, i);
    text_format(&source, "return 0; }\nvoid main() { b.i[1] = f(); }");
    const char *text = optimized_compute(text_string(&source));
    assert_count(text, "OpFunctionEnd", 1);
    assert_count(text, "OpLoopMerge", 1);
}

TEST(a_kill_stays_out_of_a_continue_construct)
{
    const char *text = optimized(test_glsl("frag", "#version 450\n"
                                                   "layout(location = 0) in float x;\n"
                                                   "layout(location = 0) out float color;\n"
                                                   "void check(float y) { if (y > 9.0) discard; }\n"
                                                   "void step() { color += x; check(color); }\n"
                                                   "void main() {\n"
                                                   "    for (color = 0.0; color < 4.0; step()) check(x);\n"
                                                   "}"));
    assert_count(text, "OpFunctionCall", 1);
    assert_count(text, "OpFunctionEnd", 2);
}

TEST(an_if_that_never_merges_fits_in_a_continue_construct)
{
    const char *text =
        optimized_compute("int next(int i) {\n"
                          "    for (;; i++) { if (b.i[i] > 0) break; else continue; }\n"
                          "    return i + 1;\n"
                          "}\n"
                          "void main() { for (int i = 0; i < u.i; i = next(i)) b.f[i] = 1.0; }");
    assert_count(text, "OpFunctionEnd", 1);
    assert_lacks(text, "OpUnreachable");
}

static SpirvModule fragment_assembly(const char *functions)
{
    return test_assemble(test_format("OpCapability Shader\n"
                                     "OpMemoryModel Logical GLSL450\n"
                                     "OpEntryPoint Fragment %%main \"main\" %%in %%out\n"
                                     "OpExecutionMode %%main OriginUpperLeft\n"
                                     "OpDecorate %%in Location 0\n"
                                     "OpDecorate %%out Location 0\n"
                                     "%%void = OpTypeVoid\n"
                                     "%%bool = OpTypeBool\n"
                                     "%%float = OpTypeFloat 32\n"
                                     "%%vec2 = OpTypeVector %%float 2\n"
                                     "%%int = OpTypeInt 32 1\n"
                                     "%%first = OpConstant %%int 0\n"
                                     "%%one = OpConstant %%float 1\n"
                                     "%%input = OpTypePointer Input %%float\n"
                                     "%%output = OpTypePointer Output %%vec2\n"
                                     "%%lane = OpTypePointer Output %%float\n"
                                     "%%in = OpVariable %%input Input\n"
                                     "%%out = OpVariable %%output Output\n"
                                     "%%procedure = OpTypeFunction %%void\n"
                                     "%%predicate = OpTypeFunction %%bool\n%s",
                                     functions));
}

/* The callee's pointer and sum are made after a return and used after the loop. */
TEST(a_call_in_a_loop_header_of_a_function_in_ssa_form)
{
    const char *text = optimized(fragment_assembly(
        "%f = OpFunction %bool None %predicate\n"
        "%f0 = OpLabel\n %x = OpLoad %float %in\n OpBranch %f1\n"
        "%f1 = OpLabel\n %i = OpPhi %float %x %f0 %sum %f4\n OpLoopMerge %f5 %f4 None\n OpBranch %f2\n"
        "%f2 = OpLabel\n %small = OpFOrdLessThan %bool %i %one\n"
        "    OpSelectionMerge %f3 None\n OpBranchConditional %small %early %f3\n"
        "%early = OpLabel\n OpReturnValue %small\n"
        "%f3 = OpLabel\n %pointer = OpAccessChain %lane %out %first\n %sum = OpFMul %float %i %x\n OpBranch "
        "%f4\n"
        "%f4 = OpLabel\n %again = OpFOrdLessThan %bool %sum %x\n OpBranchConditional %again %f1 %f5\n"
        "%f5 = OpLabel\n OpStore %pointer %sum\n OpReturnValue %again\n"
        "OpFunctionEnd\n"
        "%main = OpFunction %void None %procedure\n"
        "%m0 = OpLabel\n OpBranch %m1\n"
        "%m1 = OpLabel\n %go = OpFunctionCall %bool %f\n OpLoopMerge %m2 %m1 None\n"
        "    OpBranchConditional %go %m1 %m2\n"
        "%m2 = OpLabel\n OpReturn\n"
        "OpFunctionEnd\n"));
    assert_count(text, "OpFunctionEnd", 1);
    assert_count(text, "OpLoopMerge", 2);
}

TEST(a_return_beside_a_break_from_an_if)
{
    const char *text = optimized(fragment_assembly(
        "%f = OpFunction %void None %procedure\n"
        "%f0 = OpLabel\n %x = OpLoad %float %in\n %small = OpFOrdLessThan %bool %x %one\n"
        "    %pointer = OpAccessChain %lane %out %first\n"
        "    OpSelectionMerge %f3 None\n OpBranchConditional %small %f1 %f3\n"
        "%f1 = OpLabel\n %square = OpFMul %float %x %x\n OpStore %pointer %square\n"
        "    %large = OpFOrdLessThan %bool %one %square\n OpBranchConditional %large %f3 %f2\n"
        "%f2 = OpLabel\n OpReturn\n"
        "%f3 = OpLabel\n OpStore %pointer %one\n OpReturn\n"
        "OpFunctionEnd\n"
        "%main = OpFunction %void None %procedure\n"
        "%m0 = OpLabel\n %call = OpFunctionCall %void %f\n OpReturn\n"
        "OpFunctionEnd\n"));
    assert_count(text, "OpFunctionEnd", 1);
    assert_count(text, "OpStore", 2);
}

TEST(growth_past_the_limit_is_refused)
{
    Text source = {.arena = test_arena()};
    text_format(&source, "void f0() { b.i[0]++; }\n");
    for (int i = 1; i <= 40; i++)
        text_format(&source, "void f%d() { f%d(); f%d(); }\n", i, i - 1, i - 1);
    text_format(&source, "void main() { f40(); }");
    const VkrefitStageResult *result =
        vkrefit_stage_result(test_optimize(test_stage(compute_module(text_string(&source))), NULL), 0);
    assert_int_equal(result->status, VKREFIT_UNSUPPORTED);
    assert_contains(result->reason, "inlining would add more than the limit");
}

TEST(a_function_may_return_one_of_several_device_pointers)
{
    const char *text =
        optimized_compute("#extension GL_EXT_buffer_reference : require\n"
                          "layout(buffer_reference) buffer Cell { int x; };\n"
                          "layout(binding = 2) buffer Cells { Cell first, second; };\n"
                          "Cell pick() { if (u.i > 0) return first; b.i[0] = 3; return second; }\n"
                          "void main() { pick().x = 1; }");
    assert_lacks(text, "OpFunctionCall");
}

TEST(a_merge_that_dies_in_a_continue_construct_still_leads_to_the_back_edge)
{
    const char *text =
        optimized_compute("int step(bool always) {\n"
                          "    int x = 1;\n"
                          "    switch (u.i) {\n"
                          "    case 0:\n"
                          "        if (b.i[1] > 0) { x = b.i[2]; break; }\n"
                          "        if (always) { x = b.i[3]; break; }\n"
                          "        break;\n"
                          "    case 1:\n"
                          "        if (b.i[4] > 0) { x = b.i[5]; break; }\n"
                          "        else if (always) { x = b.i[6]; break; }\n"
                          "        x = 7;\n"
                          "    }\n"
                          "    return x;\n"
                          "}\n"
                          "void main() { for (int i = 0; i < u.j; i += step(true)) b.i[0] += i; }");
    assert_lacks(text, "OpFunctionCall");
    assert_lacks(text, "OpUnreachable");
}

int run_inlining_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_and_unused_functions_go),
        cmocka_unit_test(early_returns_become_ifs),
        cmocka_unit_test(returns_leave_nested_loops_and_switches),
        cmocka_unit_test(very_many_returns_do_not_nest),
        cmocka_unit_test(a_kill_stays_out_of_a_continue_construct),
        cmocka_unit_test(an_if_that_never_merges_fits_in_a_continue_construct),
        cmocka_unit_test(a_call_in_a_loop_header_of_a_function_in_ssa_form),
        cmocka_unit_test(a_return_beside_a_break_from_an_if),
        cmocka_unit_test(growth_past_the_limit_is_refused),
        cmocka_unit_test(a_function_may_return_one_of_several_device_pointers),
        cmocka_unit_test(a_merge_that_dies_in_a_continue_construct_still_leads_to_the_back_edge),
    };
    return cmocka_run_group_tests_name("inlining", tests, NULL, NULL);
}
