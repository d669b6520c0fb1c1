/* Features that not every target has. */
#include "amd_test.h"

#include "program.h"

#include <string.h>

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
        assert_count(listing, "    image_", 1 + (strstr(cases[i][0], "MS") && tested_chip()->has_fmask));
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

static const char *assert_weighs(const char *declarations, const char *body)
{
    const char *source = fragment_source("GL_EXT_fragment_shader_barycentric", declarations, body);
    /* The first seed draws triangles and lines, and this one points. */
    SimulatorSetup setup = tested_setup();
    setup.seed = 1;
    simulator_assert_right(&setup, "frag", source);
    return assert_runs("frag", source);
}

TEST(barycentrics_follow_the_order_of_the_vertices)
{
    assert_contains(assert_weighs("", "color = vec4(gl_BaryCoordEXT, v.x);"), "first corners");
    assert_contains(assert_weighs("", "color = vec4(gl_BaryCoordNoPerspEXT, 1);"), "linear center");
    assert_weighs("", "color = vec4(interpolateAtOffset(gl_BaryCoordEXT, vec2(0.25, -0.125)), "
                      "interpolateAtCentroid(gl_BaryCoordEXT).y);");
}

TEST(per_vertex_inputs_read_each_vertex)
{
    const char *listing = assert_weighs(
        "layout(location = 1) pervertexEXT in vec2 a[]; layout(location = 2) pervertexEXT in int n[3];",
        "color = vec4(a[0].y, a[1].x, a[2].y, n[p.x % 3]) + v;");
    assert_contains(listing, tested_chip()->has_plain_exports ? "quad_perm:[1,1,1,1]" : "p10, attr1.x");
    assert_contains(listing, tested_chip()->has_plain_exports ? "quad_perm:[2,2,2,2]" : "p20, attr1.y");
    assert_weighs("layout(location = 1) pervertexEXT in Block { float a; vec2 b[2]; } b[3];",
                  "color = vec4(b[2].a, b[1].b[1], b[0].b[0].y);");
}

#define FLOAT_ATOMICS                                                                                        \
    "#extension GL_EXT_shader_atomic_float : require\n#extension GL_EXT_shader_atomic_float2 : require\n"

TEST(float_atomics_run_or_the_chip_lacks_them)
{
    static const struct {
        const char *body;
        AmdOpcode opcode;
    } cases[] = {
        {"s[id] = f.x; atomicAdd(s[id], f.y); floats[id + 64u] = atomicMin(s[id], f.z); atomicMax(s[id], "
         "f.w); F = atomicAdd(s[id], 1.0);",
         AMD_DS_ADD_RTN_F32},
        {"floats[id + 192u] = atomicMax(F, f.y); atomicMin(floats[300], f.x);", AMD_BUFFER_ATOMIC_MAX_F32},
        {"floats[id + 64u] = atomicAdd(F, f.x);", AMD_BUFFER_ATOMIC_ADD_F32},
        {"F = imageAtomicMin(t, ivec2(id, 0), f.x); imageAtomicMax(t, ivec2(id, 1), f.y);",
         AMD_IMAGE_ATOMIC_FMIN},
        {"F = imageAtomicAdd(t, ivec2(id, 0), f.x);", AMD_IMAGE_ATOMIC_ADD_FLT},
        {"w[id] = f.x; atomicMax(w[id], double(f.y)); d[id] = w[id];", AMD_DS_MAX_F64},
        {"d[id + 64u] = atomicMin(d[id], double(f.x));", AMD_BUFFER_ATOMIC_MIN_F64},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const char *source =
            compute_source(FLOAT_ATOMICS "shared float s[64]; shared double w[64]; layout(binding = 4, r32f) "
                                         "uniform image2D t; layout(binding = 5) buffer D { double d[]; };",
                           cases[i].body);
        if (amd_generation_has(tested_chip()->generation, cases[i].opcode)) {
            assert_contains(assert_runs("comp", source), named(cases[i].opcode));
            continue;
        }
        const VkrefitProgram *program = test_generate(test_glsl("comp", source), NULL,
                                                      (VkrefitGenerateInfo){.target = tested_setup().target});
        assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
        assert_contains(program->reason, "which the chip lacks");
    }
}

TEST(clocks_keep_their_places_and_are_not_simulated)
{
    SpirvModule module = test_glsl(
        "comp",
        compute_source(
            "#extension GL_ARB_shader_clock : require\n#extension GL_EXT_shader_realtime_clock : require\n",
            "uvec2 a = clock2x32ARB(), b = clock2x32ARB(); F = 1.0; U = uint(clockRealtimeEXT() >> 16) + a.y "
            "- b.x;"));
    const VkrefitProgram *program = compile_module(module, NULL, 0);
    const char *clock = tested_chip()->generation == &amd_rdna2 ? "s_memrealtime" : "GET_REALTIME";
    assert_count(program->listing, clock, 3);
    assert_count(strstr(program->listing, "buffer_store"), clock, 1);
    SimulatorSetup setup = tested_setup();
    SimulatorResult result = simulator_check(&setup, module, program_job(program), program->subgroup_size);
    assert_int_not_equal(result.verdict, SIMULATOR_RIGHT);
    assert_contains(result.detail, "OpReadClockKHR");
}

TEST(images_may_have_64_bits)
{
    static const char *const kinds[][2] = {{"2D", "ivec2(id, 1)"}, {"Buffer", "int(id)"}};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        const char *declarations =
            test_format("#extension GL_EXT_shader_image_int64 : require\n#define P %s\n"
                        "layout(binding = 4, r64ui) uniform u64image%s t; layout(binding = 5) buffer L { "
                        "uint64_t l[]; };",
                        kinds[i][1], kinds[i][0]);
        const char *listing = assert_runs(
            "comp",
            compute_source(declarations,
                           "uint64_t x = pack64(u.xy); u64vec4 v = imageLoad(t, P); l[id] = v.x + v.y + v.w;"
                           "l[id + 64u] = imageAtomicMax(t, P, x); imageAtomicAdd(t, P + 64, x << 9); "
                           "imageStore(t, P + 128, u64vec4(x));"
                           "l[id + 128u] = imageAtomicCompSwap(t, P + 128, x + id % 2u, pack64(u.zw));"));
        assert_contains(listing, i ? named(AMD_BUFFER_ATOMIC_CMPSWAP_B64) : "image_atomic_cmpswap");
    }
}

TEST(trinary_functions_run)
{
    const char *listing = assert_runs(
        "comp",
        compute_source(
            "#extension GL_AMD_shader_trinary_minmax : require\n",
            "F = min3(f.x, f.y, f.z); floats[id + 64u] = max3(f.xy, f.yz, f.zw).y; floats[id + 128u] = "
            "mid3(f.x, f.z, f.w);"
            "i -= 3; u -= 3u; U = min3(u.x, u.y, u.z) + 3u * max3(u.y, u.z, u.w) + 7u * mid3(u.x, u.z, u.w);"
            "words[id + 64u] = min3(i.x, i.y, i.z) + 3 * max3(i.y, i.z, i.w) + 7 * mid3(i.x, i.z, i.w);"));
    assert_contains(listing, named(AMD_V_MIN3_F32));
}

int run_extension_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sparse_accesses_report_residency),
        cmocka_unit_test(a_residency_code_and_its_texel_may_be_used_alone),
        cmocka_unit_test(storage_images_have_levels),
        cmocka_unit_test(barycentrics_follow_the_order_of_the_vertices),
        cmocka_unit_test(per_vertex_inputs_read_each_vertex),
        cmocka_unit_test(float_atomics_run_or_the_chip_lacks_them),
        cmocka_unit_test(images_may_have_64_bits),
        cmocka_unit_test(trinary_functions_run),
        cmocka_unit_test(clocks_keep_their_places_and_are_not_simulated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
