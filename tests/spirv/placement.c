/* Instructions that matter by being in the module, or by the block that they are in. */
#include "suites.h"

static SpirvModule fragment_module(const char *source)
{
    return test_glsl("frag",
                     test_format("#extension GL_EXT_nonuniform_qualifier : require\n"
                                 "layout(constant_id = 0) const bool never = false;\n"
                                 "layout(location = 0) in vec4 a; layout(location = 0) out vec4 o;\n%s",
                                 source));
}

static const char *fragment(const char *source)
{
    return test_optimized_text(fragment_module(source), NULL);
}

TEST(a_read_that_asks_for_sample_shading_stays)
{
    const char *text = fragment("layout(location = 2) sample in float s;"
                                "void main() { int id = gl_SampleID; float unused = s + a.x; }");
    assert_contains(text, "OpLoad %int %gl_SampleID");
    assert_contains(text, "OpLoad %float %s");
    assert_count(text, "OpLoad", 2);
}

TEST(so_does_that_of_a_sample_member)
{
    const char *text = fragment("layout(location = 1) in Block { vec4 tint; sample vec2 at; } v[2];"
                                "void main() { vec2 unused = v[1].at; }");
    assert_count(text, "OpLoad", 1);
    assert_contains(text, "OpLoad %v2float");
}

TEST(so_does_one_that_never_runs)
{
    assert_contains(
        fragment("vec2 where() { return gl_SamplePosition; } void main() { if (never) o.xy = where(); }"),
        "OpLoad %v2float %gl_SamplePosition");
    assert_contains(fragment("layout(location = 1) sample in float s;"
                             "void main() { float unused = interpolateAtCentroid(s); }"),
                    "OpLoad %float %s");
}

TEST(sample_shading_gets_no_read_that_it_does_not_need)
{
    assert_count(fragment("void main() { o = vec4(gl_SampleID, gl_SampleID, 0, 0); }"), "OpLoad", 1);
    assert_lacks(fragment("layout(location = 1) sample in float s; void main() { o = vec4(1); }"), "OpLoad");
}

TEST(tests_for_nan_and_infinity_stay)
{
    const char *text = fragment("void main() { o = vec4(!isnan(a.x), !isinf(a.y), 0, 0); }");
    assert_count(text, "OpIsNan", 1);
    assert_count(text, "OpIsInf", 1);
    assert_lacks(text, "OpFOrdEqual");
    text = fragment("void main() { if (never) o = vec4(isnan(a)); }");
    assert_count(text, "OpIsNan", 1);
    assert_lacks(text, "OpIsInf");
}

TEST(and_do_not_appear)
{
    const char *text = fragment("void main() { o = vec4(!(a.x == a.x), abs(a.y) == 1.0 / 0.0, 0, 0); }");
    assert_lacks(text, "OpIsNan");
    assert_lacks(text, "OpIsInf");
}

static const char *assert_handles_stay_in_their_blocks(const char *source)
{
    const VkrefitStageResult *result =
        vkrefit_stage_result(test_optimize(test_stage(fragment_module(source)), NULL), 0);
    const char *text = test_result_text(result);
    assert_int_equal(count_stray_handles(result), 0);
    return text;
}

TEST(an_image_is_loaded_in_the_block_that_uses_it)
{
    assert_handles_stay_in_their_blocks(
        "layout(binding = 0) uniform sampler2D page;"
        "void main() { o = textureLod(page, a.xy, 0); if (o.a < 0.5) o += textureLod(page, a.zw, 1); }");
    assert_handles_stay_in_their_blocks(
        "layout(binding = 0, rgba8) uniform image2D page;"
        "ivec2 find() { for (int i = 0; i < a.x; i++) if (a[i] > 1) return ivec2(i); return ivec2(0); }"
        "void main() { o = imageLoad(page, find()); }");
    const char *text = assert_handles_stay_in_their_blocks(
        "layout(binding = 0) uniform texture2D pages[]; layout(binding = 1) uniform sampler smooth_sampler;\n"
        "#define READ(at) textureLod(nonuniformEXT(sampler2D(pages[int(a.w)], smooth_sampler)), at, 0)\n"
        "void main() { o = READ(a.xy); if (o.a < 0.5) o += READ(a.zw) + READ(a.yx); }");
    assert_count(text, "OpSampledImage", 2);
}

int run_placement_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_that_asks_for_sample_shading_stays),
        cmocka_unit_test(so_does_that_of_a_sample_member),
        cmocka_unit_test(so_does_one_that_never_runs),
        cmocka_unit_test(sample_shading_gets_no_read_that_it_does_not_need),
        cmocka_unit_test(tests_for_nan_and_infinity_stay),
        cmocka_unit_test(and_do_not_appear),
        cmocka_unit_test(an_image_is_loaded_in_the_block_that_uses_it),
    };
    return cmocka_run_group_tests_name("placement", tests, NULL, NULL);
}
