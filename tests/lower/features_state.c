/* The pipeline's state, and built-ins. The expected code is that of RADV and Turnip 26.1. */
#include "lower/features.h"

#include <vulkan/vulkan_core.h>

#define ATTACHMENT .has_color_formats = true, .color_formats = {VK_FORMAT_R32G32B32A32_SFLOAT}

static SpirvModule four_channels(const char *more)
{
    return test_glsl(
        "frag", test_format("layout(location = 0) in vec4 v; layout(location = 0) out vec4 o;"
                            "layout(binding = 0) buffer B { float b; };"
                            "void main() { o = vec4(sqrt(v.x), log2(v.y), exp2(v.z), inversesqrt(v.w)); %s }",
                            more));
}

static uint64_t instructions(SpirvModule module, VkrefitState state)
{
    return test_counter(generate_with("navi21", test_stage(module), state)->statistics, "Instructions");
}

TEST(colors_that_go_nowhere_die)
{
    assert_int_equal(instructions(four_channels(""), (VkrefitState){ATTACHMENT, .unused_channels = {0xf}}),
                     1);
    assert_int_equal(instructions(four_channels(""), (VkrefitState){.has_color_formats = true}), 1);
    const char *listing =
        listing_with("navi21", four_channels(""), (VkrefitState){ATTACHMENT, .unused_channels = {0xa}});
    assert_count(listing, "v_interp_p1", 2);
    assert_contains(listing, "v_sqrt");
    assert_contains(listing, "v_exp");
}

TEST(alpha_stays_for_the_coverage)
{
    const VkrefitState states[] = {{ATTACHMENT, .unused_channels = {0xf}, .alpha_to_coverage = true},
                                   {.has_color_formats = true, .alpha_to_coverage = true}};
    for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
        const char *listing = listing_with("navi21", four_channels(""), states[i]);
        assert_count(listing, "v_interp_p1", 1);
        assert_contains(listing, "v_rsq");
        assert_contains(listing, "exp mrt0 off, off, off, v");
    }
}

TEST(side_effects_discards_and_depth_stay)
{
    VkrefitState masked = {ATTACHMENT, .unused_channels = {0xf}};
    const char *listing = listing_with("navi21", four_channels("b = o.x; if (o.y < 0) discard;"), masked);
    assert_contains(listing, "buffer_store");
    assert_contains(listing, "v_log");
    assert_contains(listing, "exp null");
    assert_lacks(listing, "v_exp");
    assert_contains(listing_with("navi21", four_channels("gl_FragDepth = o.z;"), masked), "exp mrtz");
}

TEST(both_sources_follow_the_first_attachment)
{
    SpirvModule module =
        test_glsl("frag", "layout(location = 0) in vec4 v; layout(location = 0, index = 1) out vec4 second;"
                          "layout(location = 0, index = 0) out vec4 first;"
                          "void main() { first = sqrt(v); second = log2(v); }");
    const char *listing =
        listing_with("navi21", module, (VkrefitState){ATTACHMENT, .unused_channels = {0x6, 0xf}});
    assert_count(listing, "v_sqrt", 2);
    assert_count(listing, "v_log", 2);
    assert_int_equal(instructions(module, (VkrefitState){ATTACHMENT, .unused_channels = {0xf}}), 1);
}

TEST(adreno_compiles_without_knowing_the_attachments)
{
    assert_string_equal(listing_with("a660", four_channels(""),
                                     (VkrefitState){ATTACHMENT, .unused_channels = {0xf}, .samples = 1}),
                        listing_on("a660", four_channels("")));
}

static SpirvModule interpolating(const char *qualifier, const char *value)
{
    return test_glsl(
        "frag",
        test_format(EXTENSION("GL_EXT_multiview") "layout(location = 0) %s in float v;"
                                                  "layout(location = 0) out float o; void main() { o = %s; }",
                    qualifier, value));
}

TEST(one_sample_makes_interpolation_plain)
{
    VkrefitState single = {.samples = 1};
    const char *plain = listing_on("navi21", interpolating("", "v"));
    assert_string_equal(listing_with("navi21", interpolating("centroid", "v"), single), plain);
    assert_string_equal(listing_with("navi21", interpolating("sample", "v"), single), plain);
    assert_string_equal(
        listing_with("navi21", interpolating("", "interpolateAtSample(v, 2) * (gl_SampleID + 1)"), single),
        plain);
    assert_contains(listing_with("navi21", interpolating("", "interpolateAtOffset(v, vec2(0.25))"), single),
                    "quad_perm");
    assert_contains(listing_with("navi21", interpolating("centroid", "v"), (VkrefitState){.samples = 4}),
                    "centroid");
}

TEST(forced_sample_shading_interpolates_at_the_sample)
{
    VkrefitState forced = {.samples = 4, .sample_shading = true};
    assert_string_equal(listing_with("navi21", interpolating("", "v"), forced),
                        listing_on("navi21", interpolating("sample", "v")));
    assert_string_equal(listing_with("a660", interpolating("", "v"), forced),
                        listing_on("a660", interpolating("sample", "v")));
    assert_contains(listing_with("navi21", interpolating("", "gl_SampleMaskIn[0]"), forced), "v_and");
}

TEST(a_single_view_has_index_zero)
{
    static const char *const targets[] = {"navi21", "a660"};
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
        assert_string_equal(listing_with(targets[i], interpolating("", "v * (gl_ViewIndex + 1)"),
                                         (VkrefitState){.single_view = true}),
                            listing_on(targets[i], interpolating("", "v")));
}

TEST(inner_coverage_and_inputs_of_primitives)
{
    SpirvModule covered = fragment_module(EXTENSION("GL_NV_conservative_raster_underestimation"),
                                          "o[0].x = float(gl_FragFullyCoveredNV);");
    SpirvModule primitive = fragment_module(
        EXTENSION("GL_EXT_mesh_shader") "layout(location = 1) perprimitiveEXT in vec4 w;", "o[0] = v + w;");
    assert_right_on(ON_NAVI21, covered);
    assert_right_on(ON_NAVI21, primitive);
    assert_refused_on("a660", covered, "conservative rasterization");
    assert_refused_on("a660", primitive, "mesh shader");
}

int run_state_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colors_that_go_nowhere_die),
        cmocka_unit_test(alpha_stays_for_the_coverage),
        cmocka_unit_test(side_effects_discards_and_depth_stay),
        cmocka_unit_test(both_sources_follow_the_first_attachment),
        cmocka_unit_test(adreno_compiles_without_knowing_the_attachments),
        cmocka_unit_test(one_sample_makes_interpolation_plain),
        cmocka_unit_test(forced_sample_shading_interpolates_at_the_sample),
        cmocka_unit_test(a_single_view_has_index_zero),
        cmocka_unit_test(inner_coverage_and_inputs_of_primitives),
    };
    return cmocka_run_group_tests_name("state", tests, NULL, NULL);
}
