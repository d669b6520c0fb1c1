/* Features that not every target has. */
#include "amd_test.h"

static const char *fragment_source(const char *extension, const char *declarations, const char *body)
{
    return test_format("#extension %s : require\n#extension GL_EXT_nonuniform_qualifier : require\n%s\n"
                       "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;\n"
                       "void main() { ivec2 p = ivec2(gl_FragCoord.xy); %s }",
                       extension, declarations, body);
}

/* `call` sets `x`. It runs on an image that is resident, and on one that is not. */
static const char *assert_sparse(const char *type, const char *call)
{
    const char *listing = NULL;
    for (unsigned binding = 0; binding < 2; binding++) {
        const char *declaration = test_format("layout(binding = %u) %s;", binding, type);
        const char *body =
            test_format("vec4 x = vec4(0); color = sparseTexelsResidentARB(%s) ? x : v - x;", call);
        listing = assert_runs("frag", fragment_source("GL_ARB_sparse_texture2", declaration, body));
    }
    return listing;
}

TEST(sparse_accesses_report_residency)
{
    static const char *const cases[][2] = {
        {"uniform sampler2D t", "sparseTextureARB(t, v.xy, x)"},
        {"uniform sampler2DArray t", "sparseTextureLodOffsetARB(t, v.xyz, v.w, ivec2(1, -2), x)"},
        {"uniform samplerCube t", "sparseTextureARB(t, v.xyz, x, v.w)"},
        {"uniform sampler2DShadow t", "sparseTextureARB(t, v.xyz, x.y)"},
        {"uniform sampler2D t", "sparseTextureGatherARB(t, v.xy, x, 2)"},
        {"uniform sampler2DMS t", "sparseTexelFetchARB(t, p, 1, x)"},
        {"layout(rgba32f) uniform image2D t", "sparseImageLoadARB(t, p, x)"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const char *listing = assert_sparse(cases[i][0], cases[i][1]);
        assert_count(listing, "    image_", 1);
        assert_contains(listing, " tfe");
    }
    assert_sparse("uniform sampler2D t[4]", "sparseTextureLodARB(t[nonuniformEXT(p.x & 3)], v.xy, 1.0, x)");
    assert_sparse(
        "uniform sampler2D t",
        "sparseTextureGatherOffsetsARB(t, v.xy, ivec2[](ivec2(1), ivec2(2), ivec2(0, 3), ivec2(-1)), x)");
}

TEST(a_residency_code_and_its_texel_may_be_used_alone)
{
    const char *declaration = "layout(binding = 1) uniform sampler2D t;";
    assert_contains(
        assert_runs("frag",
                    fragment_source(
                        "GL_ARB_sparse_texture2", declaration,
                        "vec4 x; color = sparseTexelsResidentARB(sparseTextureARB(t, v.xy, x)) ? v : -v;")),
        " tfe");
    assert_lacks(assert_runs("frag", fragment_source("GL_ARB_sparse_texture2", declaration,
                                                     "sparseTextureARB(t, v.xy, color);")),
                 " tfe");
}

TEST(storage_images_have_levels)
{
    const char *listing = assert_runs(
        "frag", fragment_source("GL_AMD_shader_image_load_store_lod",
                                "layout(binding = 0, rgba32f) uniform image2D t;",
                                "color = imageLoadLodAMD(t, p, p.x & 1); imageStoreLodAMD(t, p, 2, v);"));
    assert_contains(listing, "image_load_mip");
    assert_contains(listing, "image_store_mip");
}

int run_extension_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_accesses_report_residency),
        cmocka_unit_test(a_residency_code_and_its_texel_may_be_used_alone),
        cmocka_unit_test(storage_images_have_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
