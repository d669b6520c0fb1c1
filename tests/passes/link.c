#include "passes_test.h"

typedef struct {
    const char *vertex, *fragment;
} Linked;

static Linked link_modules(SpirvModule producer, SpirvModule consumer, bool is_whole_pipeline,
                           VkrefitMath math)
{
    VkrefitStageInfo stages[] = {test_stage(producer), test_stage(consumer)};
    VkrefitPipelineInfo info = {stages, ARRAY_SIZE(stages), .link = is_whole_pipeline,
                                .validate_output = true};
    VkrefitPipeline *pipeline = vkrefit_optimize(test_compiler(&(VkrefitCompilerInfo){.math = math}), &info);
    Linked linked = {test_result_text(vkrefit_stage_result(pipeline, 0)),
                     test_result_text(vkrefit_stage_result(pipeline, 1))};
    vkrefit_pipeline_destroy(pipeline);
    return linked;
}

static Linked link_stages(const char *vertex, const char *fragment, bool is_whole_pipeline, VkrefitMath math)
{
    return link_modules(test_glsl("vert", test_format("layout(location = 0) in vec4 p;\n%s", vertex)),
                        test_glsl("frag", test_format("layout(location = 0) out vec4 color;\n%s", fragment)),
                        is_whole_pipeline, math);
}

TEST(an_unread_output_is_not_computed_but_stays_declared)
{
    const char *vertex =
        "layout(location = 1) out float a; layout(location = 1, component = 1) out float c;\n"
        "layout(location = 2) out vec4 wide[2];\n"
        "void main() { a = sin(p.x); c = cos(p.x); wide[0] = wide[1] = exp(p); gl_Position = p; }";
    const char *fragment =
        "layout(location = 1) in float a; layout(location = 1, component = 1) in float c;\n"
        "layout(location = 2) in vec4 wide[2];\n"
        "void main() { color = wide[1] * c; float dead = a; }";
    Linked linked = link_stages(vertex, fragment, true, VKREFIT_MATH_EXACT);
    assert_lacks(linked.vertex, " Sin ");
    assert_contains(linked.vertex, " Cos ");
    assert_contains(linked.vertex, " Exp ");
    assert_count(linked.vertex, "OpStore", 4);
    assert_count(linked.vertex, "Location 1", 2);
    assert_count(linked.fragment, "Location 1", 2);
    assert_contains(link_stages(vertex, fragment, false, VKREFIT_MATH_EXACT).vertex, " Sin ");
}

TEST(transform_feedback_reads_every_output)
{
    Linked linked = link_stages("layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out float a;\n"
                                "void main() { a = sin(p.x); }",
                                "void main() { color = vec4(1); }", true, VKREFIT_MATH_EXACT);
    assert_contains(linked.vertex, " Sin ");
}

TEST(a_constant_varying_reaches_the_next_stage)
{
    const char *vertex =
        "layout(location = 0) out vec2 pair; layout(location = 1) out float varies;\n"
        "layout(location = 2) out float smooth_one;\n"
        "void main() {\n"
        "    pair = vec2(2, 3); smooth_one = 1.0; varies = 1.0; if (p.x > 0.0) varies = 2.0;\n"
        "}";
    const char *fragment =
        "layout(location = 0) flat in vec2 pair; layout(location = 1) flat in float varies;\n"
        "layout(location = 2) in float smooth_one;\n"
        "void main() { color = vec4(pair.x * pair.y, varies, smooth_one, 0); }";
    Linked linked = link_stages(vertex, fragment, true, VKREFIT_MATH_EXACT);
    assert_count(linked.fragment, "OpLoad", 2);
    assert_contains(linked.fragment, "OpConstant %float 6");
    assert_count(linked.vertex, "OpStore", 4);
    assert_count(link_stages(vertex, fragment, true, VKREFIT_MATH_FAST).fragment, "OpLoad", 1);
}

TEST(a_passthrough_geometry_shader_reads_its_inputs)
{
    SpirvModule vertex =
        test_glsl("vert", "layout(location = 0) in float p; layout(location = 0) out float a;\n"
                          "void main() { a = sin(p); }");
    SpirvModule geometry =
        test_glsl("geom", "#extension GL_NV_geometry_shader_passthrough : require\n"
                          "layout(triangles) in; layout(location = 0, passthrough) in float a[];\n"
                          "void main() { gl_Layer = 1; }");
    assert_contains(link_modules(vertex, geometry, true, VKREFIT_MATH_EXACT).vertex, " Sin ");
}

TEST(fast_math_spares_a_varying_that_may_feed_a_later_position)
{
    SpirvModule vertex =
        test_glsl("vert", "layout(location = 0) in vec4 p; layout(location = 0) out float a;\n"
                          "void main() { a = p.x * 0.0 + p.y; gl_Position = p; }");
    SpirvModule geometry = test_glsl("geom", "layout(points) in; layout(points, max_vertices = 1) out;\n"
                                             "layout(location = 0) in float a[];\n"
                                             "void main() { gl_Position = vec4(a[0]); EmitVertex(); }");
    SpirvModule fragment =
        test_glsl("frag", "layout(location = 0) in float a; layout(location = 0) out float color;\n"
                          "void main() { color = a; }");
    assert_contains(link_modules(vertex, geometry, true, VKREFIT_MATH_FAST).vertex, "OpFMul");
    assert_contains(test_optimized_text(vertex, &(VkrefitCompilerInfo){.math = VKREFIT_MATH_FAST}), "OpFMul");
    assert_lacks(link_modules(vertex, fragment, true, VKREFIT_MATH_FAST).vertex, "OpFMul");
}

int run_link_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unread_output_is_not_computed_but_stays_declared),
        cmocka_unit_test(transform_feedback_reads_every_output),
        cmocka_unit_test(a_constant_varying_reaches_the_next_stage),
        cmocka_unit_test(fast_math_spares_a_varying_that_may_feed_a_later_position),
        cmocka_unit_test(a_passthrough_geometry_shader_reads_its_inputs),
    };
    return cmocka_run_group_tests_name("linking", tests, NULL, NULL);
}
