/* What the generator does because RADV does, where other code would be right too. */
#include "amd_test.h"

static const char *storing_to(const char *format)
{
    const char *image = test_format("layout(binding = 4%s) uniform writeonly image2D image;", format);
    return assert_runs("comp", compute_source(image, "imageStore(image, ivec2(id, 0), f);"));
}

TEST(an_image_store_has_only_the_channels_of_its_format)
{
    assert_contains(storing_to(", r32f"), "dmask:0x1 ");
    assert_contains(storing_to(", rg16f"), "dmask:0x3 ");
    assert_contains(storing_to(", r11f_g11f_b10f"), "dmask:0x7 ");
    assert_contains(storing_to(""), "dmask:0xf ");
}

TEST(images_give_and_take_halves)
{
    const char *listing = assert_runs(
        "comp",
        "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
        "layout(local_size_x = 64) in; layout(binding = 0) uniform sampler2D t; layout(binding = 1) uniform "
        "writeonly image2D o;"
        "void main() { uvec2 id = gl_LocalInvocationID.xy; f16vec4 h = f16vec4(textureLod(t, id / 64.0, 0));"
        "imageStore(o, ivec2(id), vec4(h * h)); }");
    assert_count(listing, " d16", 2);
    assert_count(listing, named(AMD_V_PK_MUL_F16), 2);
    assert_lacks(listing, "v_cvt_f16");
}

TEST(shared_loads_take_two_words_and_stores_four)
{
    const char *listing = assert_runs(
        "comp", compute_source("shared vec4 s[64];", "s[id] = f; barrier(); F = dot(s[u.x % 64u], f);"));
    assert_count(listing, named(AMD_DS_WRITE_B128), 1);
    assert_count(listing, named(AMD_DS_READ_B64), 2);
}

TEST(a_workgroup_of_whole_waves_does_not_save_exec)
{
    const char *listing = assert_computes("if (f.x < 0.25 || i.x > i.y) return; F = f.y;");
    assert_lacks(listing, "saveexec");
    assert_contains(listing, test_format("%s exec", for_masks("s_nor")));
    assert_contains(assert_runs("comp",
                                "layout(local_size_x = 40) in; layout(binding = 0) buffer B { int d[]; };"
                                "void main() { uint id = gl_LocalInvocationIndex;"
                                "if (d[id] > 0) d[id + 40u] = 1; d[id + 80u] = 2; }"),
                    "saveexec");
}

TEST(logic_on_masks_takes_its_inversions_in)
{
    const char *listing = assert_computes("bool both = f.x < f.y && i.x < i.y; U = both ? 1u : u.x;"
                                          "if (f.z < f.w && !both) F = f.x;");
    assert_lacks(listing, for_masks("s_not"));
}

TEST(a_sign_is_a_product_and_a_median)
{
    const char *listing = assert_computes("F = sign(f.x) + 4.0 * sign(f.y - f.y) + 8.0 * sign(c.f.x);");
    assert_contains(listing, named(AMD_V_MED3_F32));
    assert_lacks(listing, "v_cmp");
}

TEST(a_shift_needs_no_mask_on_its_count)
{
    assert_lacks(assert_computes("U = (u.x << (u.y & 31u)) ^ (u.z >> (u.w & 31u));"), ", 31, ");
    assert_contains(assert_computes("U = u.x << (u.y & 15u);"), ", 15, ");
}

static const char *sampling(const char *body)
{
    return listing_of("frag",
                      test_format("layout(binding = 0) uniform sampler2D t; layout(location = 0) in vec4 v;"
                                  "layout(location = 0) out vec4 o; void main() { o = v; %s }",
                                  body));
}

TEST(a_sample_is_reused_where_its_quad_was_whole)
{
    assert_count(
        sampling("o += texture(t, v.xy); if (o.x > 0.5) o *= textureLod(t, o.xy, 1.0) + texture(t, v.xy);"),
        "image_sample ", 1);
    assert_count(
        sampling("vec2 p; do { p = o.xy; o = texture(t, p); } while (o.z > 0.5); o += texture(t, p);"),
        "image_sample ", 2);
}

TEST(an_indexed_input_vector_does_not_get_its_loop_peeled)
{
    assert_count(sampling("for (int k = 0; k < int(v.w); k++) o += textureLod(t, o.xy, v[k]);"),
                 "image_sample_l ", 1);
}

TEST(a_loop_over_samples_is_peeled_only_without_fmask)
{
    const char *listing =
        listing_of("frag", "layout(binding = 0) uniform sampler2DMS t; layout(location = 0) flat in ivec3 p;"
                           "layout(location = 0) out vec4 o; void main() { o = vec4(0); for (int k = 0; k < "
                           "p.z; k++) o += texelFetch(t, p.xy, k); }");
    assert_count(listing, "2D_MSAA", tested_chip()->has_fmask ? 1 : 9);
}

TEST(the_samples_of_a_texel_share_one_look_at_fmask)
{
    for (unsigned binding = 0; binding < 2; binding++) {
        const char *listing = assert_runs(
            "frag",
            test_format("layout(binding = %u) uniform sampler2DMS t; layout(location = 0) flat in ivec3 p;"
                        "layout(location = 0) out vec4 o; void main() { o = texelFetch(t, p.xy, 0) - "
                        "texelFetch(t, p.xy, p.z & 3); }",
                        binding));
        assert_count(listing, named(AMD_IMAGE_LOAD), 2 + tested_chip()->has_fmask);
    }
}

TEST(gathers_and_storage_loads_clear_a_bit_of_their_descriptor)
{
    assert_contains(sampling("o = textureGather(t, v.xy);"), "0xf7ffffff");
    assert_count(assert_runs("comp", compute_source("layout(binding = 4, r32f) uniform image2D image;",
                                                    "F = imageLoad(image, ivec2(id, 0)).x;")),
                 "0xffefffff", !!(tested_chip()->hazards & AMD_HAZARD_COMPRESSED_LOAD));
}

TEST(a_vector_phi_takes_a_uniform_load_from_its_vgpr)
{
    assert_lacks(
        assert_computes(
            "F = floats[64u + (c.u.x & 63u)]; for (uint k = 0u; k < (u.x & 7u); k++) F = max(F, f[k & 3u]);"),
        "v_readfirstlane");
}

TEST(a_large_program_frees_its_vgprs_while_it_stores)
{
    const char *large = "vec4 v[28]; for (uint k = 0u; k < 28u; k++) v[k] = vec4(floats[id + 64u * k], "
                        "floats[id + 3000u + 64u * k], "
                        "floats[id + 6000u + 64u * k], floats[id + 9000u + 64u * k]); memoryBarrierBuffer(); "
                        "vec4 s = f; for (uint k = 0u; k < 28u; k++) s = s * v[k] + "
                        "uintBitsToFloat(words[64u + k]); U = floatBitsToUint(dot(s, s));";
    assert_count(listing_of("comp", compute_source("", large)), "MSG_DEALLOC_VGPRS",
                 tested_chip()->frees_vgprs_early);
    assert_lacks(assert_computes("F = f.x;"), "s_sendmsg");
}

int run_habit_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_store_has_only_the_channels_of_its_format),
        cmocka_unit_test(images_give_and_take_halves),
        cmocka_unit_test(shared_loads_take_two_words_and_stores_four),
        cmocka_unit_test(a_workgroup_of_whole_waves_does_not_save_exec),
        cmocka_unit_test(logic_on_masks_takes_its_inversions_in),
        cmocka_unit_test(a_sign_is_a_product_and_a_median),
        cmocka_unit_test(a_shift_needs_no_mask_on_its_count),
        cmocka_unit_test(a_sample_is_reused_where_its_quad_was_whole),
        cmocka_unit_test(an_indexed_input_vector_does_not_get_its_loop_peeled),
        cmocka_unit_test(a_loop_over_samples_is_peeled_only_without_fmask),
        cmocka_unit_test(the_samples_of_a_texel_share_one_look_at_fmask),
        cmocka_unit_test(gathers_and_storage_loads_clear_a_bit_of_their_descriptor),
        cmocka_unit_test(a_vector_phi_takes_a_uniform_load_from_its_vgpr),
        cmocka_unit_test(a_large_program_frees_its_vgprs_while_it_stores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
