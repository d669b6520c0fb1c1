/* Faults that other SPIR-V optimizers have had. */
#include "passes_test.h"

#include "spirv/grammar.h"

#include <string.h>

static SpirvModule vertex_module(const char *source)
{
    return test_glsl("vert", test_format("layout(location = 0) in vec4 p;\n%s", source));
}

static SpirvModule fragment_module(const char *source)
{
    return test_glsl("frag", test_format("#extension GL_EXT_nonuniform_qualifier : require\n"
                                         "#extension GL_KHR_shader_subgroup_ballot : require\n"
                                         "layout(location = 0) in vec4 p;\n"
                                         "layout(location = 0) out vec4 color;\n"
                                         "layout(binding = 0) uniform sampler2D images[4];\n%s",
                                         source));
}

TEST(position_is_pinned_in_emitted_spirv)
{
    SpirvModule module =
        vertex_module("float scale(float x) { return x * p.y; }\n"
                      "void main() { gl_Position = vec4(scale(p.x)); gl_PointSize = p.z * p.w; }");
    const IrShader *shader = optimized_ir(module, 0);
    assert_int_equal(count_instructions(shader, IR_FMUL, 0), 2);
    assert_int_equal(count_instructions(shader, IR_FMUL, IR_FLAG_PINNED), 1);
    assert_int_equal(count_instructions(optimized_ir(module, OPT_BIT(MACHINE_CODE)), IR_FMUL, IR_FLAG_PINNED),
                     0);
}

TEST(a_position_keeps_its_arithmetic_under_fast_math)
{
    static const char source[] = "layout(points) in; layout(points, max_vertices = 1) out;\n"
                                 "layout(location = 0) in vec4 p[]; layout(location = 0) out float other;\n"
                                 "void main() { %s = p[0].x * 0.0 + p[0].y; EmitVertex(); }";
    VkrefitCompilerInfo fast = {.math = VKREFIT_MATH_FAST};
    assert_contains(test_optimized_text(test_glsl("geom", test_format(source, "gl_Position.x")), &fast),
                    "OpFMul");
    assert_lacks(test_optimized_text(test_glsl("geom", test_format(source, "other")), &fast), "OpFMul");
}

TEST(invariance_reaches_through_phis_conditions_and_memory)
{
    SpirvModule module =
        vertex_module("layout(location = 0) out Block { invariant float kept; float other; };\n"
                      "void main() {\n"
                      "    float table[4], x = 0.0;\n"
                      "    table[gl_VertexIndex] = p.x * p.y;\n"
                      "    while (true) { if (x > p.y * p.z) break; x += table[int(x)]; }\n"
                      "    if (p.x * p.w > 1.0) kept = x;\n"
                      "    other = p.z * p.w;\n"
                      "}");
    const IrShader *shader = optimized_ir(module, OPT_BIT(MACHINE_CODE));
    assert_int_equal(count_instructions(shader, IR_FMUL, 0), 4);
    assert_int_equal(count_instructions(shader, IR_FMUL, IR_FLAG_PINNED), 3);
}

TEST(merging_with_a_pinned_value_pins_it)
{
    const IrShader *shader = optimized_ir(
        vertex_module("void main() { gl_PointSize = p.x * p.y; gl_Position = vec4(p.x * p.y); }"), 0);
    assert_int_equal(count_instructions(shader, IR_FMUL, 0), 1);
    assert_int_equal(count_instructions(shader, IR_FMUL, IR_FLAG_PINNED), 1);
}

TEST(decorations_survive_inlining_and_unrolling_and_do_not_spread)
{
    SpirvModule module =
        fragment_module("float exact(float x) { precise float y = x * p.y; return y; }\n"
                        "float rough(mediump float x) { mediump float y = x * x; return y; }\n"
                        "void main() {\n"
                        "    for (int i = 0; i < 2; i++) color[i] = exact(p[i]) + rough(p[i]);\n"
                        "    color.zw = vec2(p.x * p.y, p.x * p.x);\n"
                        "}");
    const IrShader *shader = optimized_ir(module, 0);
    assert_int_equal(count_loops(shader), 0);
    assert_int_equal(count_instructions(shader, IR_FMUL, 0), 6);
    assert_int_equal(count_instructions(shader, IR_FMUL, IR_FLAG_NO_CONTRACTION), 2);
    assert_int_equal(count_instructions(shader, IR_FMUL, IR_FLAG_RELAXED), 2);
}

TEST(non_uniform_survives_variables_and_calls)
{
    SpirvModule module =
        fragment_module("vec4 fetch(int i) { nonuniformEXT int j = i; return texture(images[j], p.xy); }\n"
                        "void main() { color = fetch(int(p.z)) + fetch(int(p.w)); }");
    const IrShader *shader = optimized_ir(module, 0);
    assert_int_equal(count_instructions(shader, IR_COPY, IR_FLAG_NON_UNIFORM), 2);
    assert_int_equal(count_instructions(shader, IR_ACCESS, IR_FLAG_NON_UNIFORM), 2);
    assert_int_equal(count_instructions(shader, IR_LOAD, IR_FLAG_NON_UNIFORM), 2);
    assert_count(test_optimized_text(module, NULL), " NonUniform", 6);
}

TEST(convergent_operations_stay_in_their_control_flow)
{
    const char *text =
        optimized(fragment_module("void main() {\n"
                                  "    vec4 x = vec4(dFdx(p.x), subgroupBallot(p.y > 0.0).x, 0, 0);\n"
                                  "    vec4 y = texture(images[0], p.xy), z = p;\n"
                                  "    if (p.z > 0.0) z.x = dFdx(p.x);\n"
                                  "    if (p.w > 0.0) z.y = subgroupBallot(p.y > 0.0).x;\n"
                                  "    if (p.x > 0.0) z.z = texture(images[0], p.xy).x;\n"
                                  "    color = x + y + z;\n"
                                  "}"));
    assert_count(text, "OpDPdx", 2);
    assert_count(text, "OpGroupNonUniformBallot", 2);
    assert_count(text, "OpImageSampleImplicitLod", 2);
    assert_count(text, "OpSelectionMerge", 3);
}

TEST(an_open_specialization_constant_decides_nothing)
{
    VkrefitStageInfo stage =
        test_stage(test_glsl("comp", "#version 450\n"
                                     "layout(local_size_x_id = 1) in;\n"
                                     "layout(constant_id = 0) const int count = 2;\n"
                                     "layout(binding = 0) buffer B { int i[]; } b;\n"
                                     "void main() { for (int i = 0; i < count; i++) b.i[i] = 1; }"));
    for (unsigned is_open = 0; is_open < 2; is_open++) {
        stage.keep_specialization = is_open;
        const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(stage, NULL), 0);
        assert_int_equal(result->status, VKREFIT_OK);
        const char *text = test_disassemble(test_result_module(result));
        assert_count(text, "OpLoopMerge", is_open);
        assert_count(text, "SpecId", 2 * is_open);
    }
}

TEST(unused_interface_variables_stay)
{
    const char *text = test_optimized_text(vertex_module("layout(location = 3) out vec2 unused;\n"
                                                         "void main() { vec4 dead = p; }"),
                                           NULL);
    assert_contains(text, "Location 0");
    assert_contains(text, "Location 3");
}

TEST(volatile_loads_are_neither_merged_nor_removed)
{
    const char *text = optimized_compute("layout(binding = 2) volatile buffer V { int x; } shaky;\n"
                                         "void main() { int unused = shaky.x; b.i[0] = shaky.x - shaky.x; }");
    assert_count(text, "OpLoad", 3);
}

TEST(a_buffer_block_in_uniform_storage_is_writable)
{
    SpirvModule module =
        test_assemble("OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
                      "OpEntryPoint GLCompute %main \"main\"\n OpExecutionMode %main LocalSize 1 1 1\n"
                      "OpDecorate %block BufferBlock\n OpMemberDecorate %block 0 Offset 0\n"
                      "OpDecorate %a DescriptorSet 0\n OpDecorate %a Binding 0\n"
                      "OpDecorate %b DescriptorSet 0\n OpDecorate %b Binding 1\n"
                      "%void = OpTypeVoid\n %procedure = OpTypeFunction %void\n"
                      "%uint = OpTypeInt 32 0\n %zero = OpConstant %uint 0\n %block = OpTypeStruct %uint\n"
                      "%to_block = OpTypePointer Uniform %block\n %to_uint = OpTypePointer Uniform %uint\n"
                      "%a = OpVariable %to_block Uniform\n %b = OpVariable %to_block Uniform\n"
                      "%main = OpFunction %void None %procedure\n %entry = OpLabel\n"
                      "%in_a = OpAccessChain %to_uint %a %zero\n %in_b = OpAccessChain %to_uint %b %zero\n"
                      "%before = OpLoad %uint %in_a\n OpStore %in_b %zero\n %after = OpLoad %uint %in_a\n"
                      "%sum = OpIAdd %uint %before %after\n OpStore %in_b %sum\n OpReturn\n OpFunctionEnd\n");
    module = test_with_version(module, SPIRV_VERSION_1_0); /* BufferBlock left SPIR-V with version 1.4 */
    assert_count(optimized(module), "OpLoad", 2);
}

TEST(shared_memory_keeps_its_stores_and_its_barriers)
{
    const char *text =
        optimized_compute("shared int written, passed;\n"
                          "void main() {\n"
                          "    written = 1; passed = u.i; barrier();\n"
                          "    int before = passed; barrier(); b.i[0] = before - passed; passed = 2;\n"
                          "}");
    assert_count(text, "OpStore", 4);
    assert_count(text, "OpLoad", 3);
}

TEST(each_emitted_vertex_keeps_its_outputs)
{
    const char *text =
        optimized(test_glsl("geom", "layout(points) in; layout(points, max_vertices = 2) out;\n"
                                    "layout(location = 0) out float x;\n"
                                    "void main() { x = 1.0; EmitVertex(); x = 1.0; EmitVertex(); }"));
    assert_count(text, "OpStore", 2);
}

/* How many results of `definition`, such as "OpIAdd %int", are RelaxedPrecision. */
static unsigned count_relaxed(const char *text, const char *definition)
{
    const char *pattern = test_format(" = %s ", definition);
    unsigned count = 0;
    for (const char *at = strstr(text, pattern); at; at = strstr(at + 1, pattern)) {
        const char *id = at;
        while (*id != '%')
            id--;
        count += test_count(text, test_format("OpDecorate %.*s RelaxedPrecision", (int)(at - id), id));
    }
    return count;
}

static const char *with_mediump(const char *body, VkrefitMath math)
{
    const char *source = test_format("layout(location = 1) flat in mediump int i;\n"
                                     "layout(location = 2) flat in mediump uint u;\n"
                                     "layout(location = 3) in mediump float f;\n"
                                     "layout(location = 1) out highp uvec2 wide;\n"
                                     "void main() { %s }",
                                     body);
    return test_optimized_text(fragment_module(source), &(VkrefitCompilerInfo){.math = math});
}

TEST(a_relaxed_integer_keeps_the_sign_that_widens_it)
{
    const char *text = with_mediump("highp int d = i - 3; wide.x = uint(d);", VKREFIT_MATH_EXACT);
    assert_int_equal(count_relaxed(text, "OpIAdd %int"), 1);
    assert_int_equal(count_relaxed(text, "OpBitcast %uint"), 0);

    text =
        with_mediump("wide.x = uint(i) * u; highp int d = i * int(u); wide.y = uint(d);", VKREFIT_MATH_EXACT);
    assert_int_equal(count_relaxed(text, "OpIMul %uint"), 1);
    assert_int_equal(count_relaxed(text, "OpIMul %int"), 1);
}

TEST(a_rule_gives_a_relaxed_operation_no_constant_that_fails_in_16_bits)
{
    const char *text = with_mediump("wide.x = u >> 8 >> 8; wide.y = u >> 2 >> 3;", VKREFIT_MATH_EXACT);
    assert_count(text, "OpShiftRightLogical", 2);
    assert_int_equal(count_relaxed(text, "OpShiftRightLogical %uint"), 1);

    text = with_mediump("color.x = f * 512.0 * 512.0; color.y = f * 3.0 * 5.0;", VKREFIT_MATH_FAST);
    assert_count(text, "OpFMul", 2);
    assert_int_equal(count_relaxed(text, "OpFMul %float"), 1);
}

TEST(non_uniform_survives_on_a_copy_of_a_parameter)
{
    SpirvModule module =
        fragment_module("vec4 fetch(const int i) { return texture(images[nonuniformEXT(i)], p.xy); }\n"
                        "void main() { color = fetch(int(p.z)); }");
    assert_int_equal(count_instructions(optimized_ir(module, 0), IR_COPY, IR_FLAG_NON_UNIFORM), 1);
}

TEST(a_loop_that_waits_for_another_invocation_stays)
{
    static const char source[] = "layout(binding = 2) coherent buffer C { int flag; } c; shared int s;\n"
                                 "layout(binding = 3, r32i) coherent uniform iimage2D image;\n"
                                 "void main() { while (%s == 0); b.i[0] = 1; }";
    assert_contains(optimized_compute(test_format(source, "c.flag")), "OpLoopMerge");
    assert_contains(optimized_compute(test_format(source, "s")), "OpLoopMerge");
    assert_contains(optimized_compute(test_format(source, "imageLoad(image, ivec2(0)).x")), "OpLoopMerge");
    assert_lacks(optimized_compute(test_format(source, "b.i[1]")), "OpLoopMerge");
}

TEST(reads_of_a_volatile_image_stay)
{
    assert_contains(optimized_compute("layout(binding = 3, r32i) volatile uniform iimage2D image;\n"
                                      "void main() { imageLoad(image, ivec2(0)); }"),
                    "OpImageRead");
}

TEST(the_workgroup_size_is_no_constant_of_another_stage)
{
    SpirvModule module = test_assemble(
        "OpCapability Shader\n OpMemoryModel Logical GLSL450\n"
        "OpEntryPoint Vertex %main \"main\" %out\n OpEntryPoint GLCompute %other \"other\"\n"
        "OpDecorate %size BuiltIn WorkgroupSize\n OpDecorate %out Location 0\n"
        "%void = OpTypeVoid\n %procedure = OpTypeFunction %void\n"
        "%uint = OpTypeInt 32 0\n %uvec3 = OpTypeVector %uint 3\n %one = OpConstant %uint 1\n"
        "%size = OpConstantComposite %uvec3 %one %one %one\n"
        "%ones = OpConstantComposite %uvec3 %one %one %one\n"
        "%pointer = OpTypePointer Output %uvec3\n %out = OpVariable %pointer Output\n"
        "%main = OpFunction %void None %procedure\n %a = OpLabel\n"
        "OpStore %out %ones\n OpReturn\n OpFunctionEnd\n"
        "%other = OpFunction %void None %procedure\n %b = OpLabel\n OpReturn\n OpFunctionEnd\n");
    assert_contains(optimized(module), "OpStore");
}

TEST(types_that_specialization_makes_equal_are_declared_once)
{
    SpirvModule module = compute_module("#extension GL_NV_cooperative_matrix : require\n"
                                        "#extension GL_KHR_memory_scope_semantics : require\n"
                                        "layout(constant_id = 0) const int rows = 16;\n"
                                        "void main() {\n"
                                        "    fcoopmatNV<32, gl_ScopeSubgroup, rows, 16> x;\n"
                                        "    fcoopmatNV<32, gl_ScopeSubgroup, 16, 16> y;\n"
                                        "    coopMatLoadNV(x, b.f, 0, 16, false);\n"
                                        "    coopMatLoadNV(y, b.f, 0, 16, true);\n"
                                        "    coopMatStoreNV(x, b.f, 0, 16, true);\n"
                                        "    coopMatStoreNV(y, b.f, 1, 16, true);\n"
                                        "}");
    assert_count(test_optimized_text(module, NULL), "OpTypeCooperativeMatrixNV", 1);
}

int run_pitfall_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(position_is_pinned_in_emitted_spirv),
        cmocka_unit_test(a_position_keeps_its_arithmetic_under_fast_math),
        cmocka_unit_test(invariance_reaches_through_phis_conditions_and_memory),
        cmocka_unit_test(merging_with_a_pinned_value_pins_it),
        cmocka_unit_test(decorations_survive_inlining_and_unrolling_and_do_not_spread),
        cmocka_unit_test(non_uniform_survives_variables_and_calls),
        cmocka_unit_test(convergent_operations_stay_in_their_control_flow),
        cmocka_unit_test(an_open_specialization_constant_decides_nothing),
        cmocka_unit_test(unused_interface_variables_stay),
        cmocka_unit_test(volatile_loads_are_neither_merged_nor_removed),
        cmocka_unit_test(a_buffer_block_in_uniform_storage_is_writable),
        cmocka_unit_test(shared_memory_keeps_its_stores_and_its_barriers),
        cmocka_unit_test(each_emitted_vertex_keeps_its_outputs),
        cmocka_unit_test(a_relaxed_integer_keeps_the_sign_that_widens_it),
        cmocka_unit_test(a_rule_gives_a_relaxed_operation_no_constant_that_fails_in_16_bits),
        cmocka_unit_test(non_uniform_survives_on_a_copy_of_a_parameter),
        cmocka_unit_test(a_loop_that_waits_for_another_invocation_stays),
        cmocka_unit_test(reads_of_a_volatile_image_stay),
        cmocka_unit_test(the_workgroup_size_is_no_constant_of_another_stage),
        cmocka_unit_test(types_that_specialization_makes_equal_are_declared_once),
    };
    return cmocka_run_group_tests_name("pitfalls", tests, NULL, NULL);
}
