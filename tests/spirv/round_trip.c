/* The reader and the writer with no pass in between. */
#include "suites.h"

#define VARYINGS                                                                                             \
    "layout(location = 0) in vec4 a; layout(location = 1) in vec4 b; layout(location = 0) out vec4 o;"

static const char *fragment(const char *body)
{
    return round_trip(test_glsl("frag", test_format(VARYINGS "void main() { %s }", body)));
}

TEST(lifted_instructions_are_formed_again)
{
    assert_count(fragment("o = a * b.x;"), "OpVectorTimesScalar", 1);
    assert_count(fragment("o = a.wzyx;"), "OpVectorShuffle", 1);
    assert_lacks(fragment("o = a.wzyx;"), "OpCompositeExtract");
    assert_count(fragment("o = clamp(a, vec4(-1), vec4(2));"), "FClamp", 1);
    assert_count(fragment("o = vec4(isnan(a));"), "OpIsNan", 1);
    assert_count(fragment("o = fma(a, b, a);"), " Fma ", 1);
}

TEST(a_clamp_is_not_formed_from_bounds_that_may_cross)
{
    assert_lacks(fragment("o = min(max(a, vec4(2)), vec4(1));"), "FClamp");
    assert_lacks(fragment("o = min(max(a, b), vec4(1));"), "FClamp");
}

TEST(unordered_comparisons_stay_unordered)
{
    const char *text = round_trip(compute_module("", "", "%one = OpConstant %float 1",
                                                 "%bits = OpLoad %uint %word\n %x = OpBitcast %float %bits\n"
                                                 "%above = OpFUnordGreaterThan %bool %x %one\n"
                                                 "%result = OpSelect %uint %above %uint_1 %uint_0\n"
                                                 "OpStore %word %result\n OpReturn"));
    assert_contains(text, "OpFUnordLessThan %bool %float_1 %");
    assert_lacks(text, "OpLogicalNot");
}

TEST(signs_are_cast_only_where_demanded)
{
    const char *buffer = "layout(binding = 0) buffer B { int i; uint u; ivec2 iv; uvec2 uv; };";
    assert_lacks(
        round_trip(test_glsl("comp", test_format("%s void main() { u = uint(i + int(u)); }", buffer))),
        "OpBitcast");
    assert_count(round_trip(test_glsl("comp", test_format("%s void main() { u = uint(i) / u; }", buffer))),
                 "OpBitcast", 1);
    assert_count(round_trip(test_glsl("comp", test_format("%s void main() { uv = uvec2(iv).yx; }", buffer))),
                 "OpBitcast", 1);
}

TEST(narrow_signed_literals_keep_their_value)
{
    const char *text = round_trip(compute_module(
        "OpCapability Int16", "", "%short = OpTypeInt 16 1\n %minus_3 = OpConstant %short -3",
        "%x = OpLoad %uint %word\n %s = OpSConvert %short %x\n %sum = OpIAdd %short %s %minus_3\n"
        "OpSelectionMerge %done None\n OpSwitch %sum %done -2 %case\n"
        "%case = OpLabel\n OpBranch %done\n %done = OpLabel\n OpReturn"));
    assert_contains(text, " -2 %");
    assert_contains(text, "OpConstant %short -3");
}

TEST(storage_only_types_get_no_constants)
{
    SpirvModule module =
        test_glsl("comp", "#extension GL_EXT_shader_16bit_storage : require\n"
                          "layout(binding = 0) buffer B { float16_t h; int16_t s; };"
                          "void main() { float f = 2; int i = 3; h = float16_t(f); s = int16_t(i); }");
    const char *text = test_optimized_text(module, NULL);
    assert_contains(text, "OpFConvert %half %float_2");
    assert_contains(text, "OpSConvert %short %int_3");
}

TEST(unreachable_merge_and_continue_blocks_are_made_up)
{
    assert_count(fragment("if (a.x > 0) { o = a; return; } else { discard; }"), "OpUnreachable", 1);
    assert_count(fragment("for (;;) { o = a; if (a.x > 0) break; return; }"), "OpLoopMerge", 1);
}

TEST(a_loop_of_one_block_keeps_its_controls)
{
    const char *text = round_trip(
        compute_module("", "", "",
                       "OpBranch %loop\n %loop = OpLabel\n"
                       "%i = OpPhi %uint %uint_0 %entry %next %loop\n"
                       "%next = OpIAdd %uint %i %uint_1\n %more = OpULessThan %bool %next %uint_2\n"
                       "OpLoopMerge %done %loop DontUnroll|MaxIterations 7\n"
                       "OpBranchConditional %more %loop %done\n"
                       "%done = OpLabel\n OpStore %word %i\n OpReturn"));
    assert_contains(text, "DontUnroll|MaxIterations 7");
}

TEST(pointers_that_lead_to_themselves)
{
    const char *text =
        round_trip(test_glsl("comp", "#extension GL_EXT_buffer_reference : require\n"
                                     "layout(buffer_reference) buffer Node;"
                                     "layout(buffer_reference) buffer Node { Node next; int value; };"
                                     "layout(push_constant) uniform P { Node head; };"
                                     "void main() { head.next.next.value = 1; }"));
    assert_count(text, "OpTypeForwardPointer", 1);
    assert_contains(text, "Aligned 8");
}

TEST(shared_memory_is_zeroed_by_a_null_constant)
{
    const char *text = round_trip(test_glsl("comp", "#extension GL_EXT_null_initializer : require\n"
                                                    "shared int cell = {}; void main() { cell++; }"));
    assert_contains(text, "OpConstantNull %int");
}

TEST(decorations_survive)
{
    const char *text =
        round_trip(test_glsl("frag", "#extension GL_EXT_nonuniform_qualifier : require\n" VARYINGS
                                     "layout(binding = 3) uniform sampler2D images[];"
                                     "layout(location = 2) in mediump float m;"
                                     "void main() { precise float p = a.x * a.y;"
                                     "  o = texture(images[nonuniformEXT(int(b.x))], vec2(p, m * m)); }"));
    assert_count(text, "NoContraction", 1);
    assert_contains(text, "OpDecorate %m RelaxedPrecision");
    assert_contains(text, "OpDecorate %images Binding 3");
    assert_count(text, " NonUniform\n", 3); /* the index, the pointer and the image */
}

TEST(decoration_groups_are_applied)
{
    const char *text =
        round_trip(compute_module("",
                                  "OpDecorate %group Coherent\n %group = OpDecorationGroup\n"
                                  "OpGroupDecorate %group %buffer\n OpGroupMemberDecorate %group %Buffer 0",
                                  "", "OpReturn"));
    assert_count(text, "Coherent", 2);
    assert_lacks(text, "OpDecorationGroup");
}

TEST(source_lines_survive_in_either_form)
{
    const char *source = "#version 460\n" VARYINGS "\nvoid main() {\n\n o = sin(a); /* fifth */\n}";
    const char *const options[] = {"-V -g", "-V -gVS"};
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        const char *text = round_trip(test_glsl_with(options[i], "frag", source));
        assert_contains(text, " 5 0\n");
        assert_count(text, "/* fifth */", 1);
        assert_lacks(text, "DebugLine");
    }
}

TEST(debug_printing_stays)
{
    const char *text =
        test_optimized_text(test_glsl("comp", "#extension GL_EXT_debug_printf : require\n"
                                              "void main() { debugPrintfEXT(\"at %d\", -1); }"),
                            NULL);
    assert_contains(text, "OpString \"at %d\"");
    assert_contains(text, "%int_n1");
}

TEST(every_stage_is_optimized)
{
#define RAYS "#extension GL_EXT_ray_tracing : require\n"
#define MESH "#extension GL_EXT_mesh_shader : require\n"
    static const char *const cases[][4] = {
        {"vert", "vertex", "void main() { gl_Position = vec4(gl_VertexIndex); }", "Position"},
        {"tesc", "tess_control", "layout(vertices = 3) out; void main() { barrier(); }", "OpControlBarrier"},
        {"tese", "tess_evaluation", "layout(quads) in; void main() { gl_Position = gl_TessCoord.xyzz; }",
         "Quads"},
        {"geom", "geometry",
         "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }",
         "OpEmitVertex"},
        {"task", "task", MESH "void main() { EmitMeshTasksEXT(1, 2, 3); }", "OpEmitMeshTasksEXT"},
        {"mesh", "mesh",
         MESH
         "layout(points, max_vertices = 1, max_primitives = 1) out; void main() { SetMeshOutputsEXT(1, 1); }",
         "OpSetMeshOutputsEXT"},
        {"rgen", "raygen",
         RAYS
         "layout(location = 0) callableDataEXT int data; void main() { data = 1; executeCallableEXT(0, 0); }",
         "OpStore %data"},
        {"rint", "intersection", RAYS "void main() { reportIntersectionEXT(1, 0); }", "OpReportIntersection"},
        {"rahit", "any_hit", RAYS "void main() { ignoreIntersectionEXT; }", "OpIgnoreIntersectionKHR"},
        {"rchit", "closest_hit",
         RAYS "layout(location = 0) rayPayloadInEXT float t; void main() { t = gl_HitTEXT; }", "OpStore %t"},
        {"rmiss", "miss", RAYS "layout(location = 0) rayPayloadInEXT float t; void main() { t = 0; }",
         "OpStore %t"},
        {"rcall", "callable", RAYS "layout(location = 0) callableDataInEXT int data; void main() { data++; }",
         "OpStore %data"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const VkrefitStageResult *result =
            vkrefit_stage_result(test_optimize(test_stage(test_glsl(cases[i][0], cases[i][2])), NULL), 0);
        assert_contains(test_result_text(result), cases[i][3]);
        assert_string_equal(vkrefit_stage_name(result->stage), cases[i][1]);
    }
}

int run_round_trip_tests(void)
{
    const struct CMUnitTest round_trips[] = {
        cmocka_unit_test(lifted_instructions_are_formed_again),
        cmocka_unit_test(a_clamp_is_not_formed_from_bounds_that_may_cross),
        cmocka_unit_test(unordered_comparisons_stay_unordered),
        cmocka_unit_test(signs_are_cast_only_where_demanded),
        cmocka_unit_test(narrow_signed_literals_keep_their_value),
        cmocka_unit_test(storage_only_types_get_no_constants),
        cmocka_unit_test(unreachable_merge_and_continue_blocks_are_made_up),
        cmocka_unit_test(a_loop_of_one_block_keeps_its_controls),
        cmocka_unit_test(pointers_that_lead_to_themselves),
        cmocka_unit_test(shared_memory_is_zeroed_by_a_null_constant),
        cmocka_unit_test(decorations_survive),
        cmocka_unit_test(decoration_groups_are_applied),
        cmocka_unit_test(source_lines_survive_in_either_form),
        cmocka_unit_test(debug_printing_stays),
        cmocka_unit_test(every_stage_is_optimized),
    };
    return cmocka_run_group_tests(round_trips, NULL, NULL);
}
