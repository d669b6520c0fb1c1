/* What each generation does in its own way, and the lowerings that only some shaders reach. */
#include "amd_test.h"

#include "program.h"

#include <vulkan/vulkan_core.h>

static void assert_has_if(bool is_expected, const char *listing, const char *part)
{
    if (is_expected)
        assert_contains(listing, part);
    else
        assert_lacks(listing, part);
}

static bool is_rdna2(void)
{
    return tested_chip()->generation == &amd_rdna2;
}

TEST(uniform_floats_stay_on_the_scalar_unit_of_rdna4)
{
    const char *listing = assert_computes(
        "F = f.x + max(floor(c.f.x * c.f.y), float(c.i.x % 9)); U = c.f.z < c.f.w ? uint(abs(c.f.x)) : 3u;");
    assert_has_if(tested_chip()->generation == &amd_rdna4, listing, "s_mul_f32");
    assert_has_if(tested_chip()->generation == &amd_rdna4, listing, "s_floor_f32");
}

TEST(newer_chips_pair_instructions_in_wave32_and_hint_at_delays)
{
    const char *listing =
        assert_computes("vec4 x = f * f.yzwx; x = x * x.wzyx + f; F = x.x * x.y + x.z * x.w;");
    assert_has_if(!is_rdna2() && tested_chip()->wave_size == 32, listing, " :: v_dual_");
    assert_has_if(!is_rdna2(), listing, "s_delay_alu");
}

TEST(sixteen_bit_integers_are_packed)
{
    const char *listing =
        assert_computes("u16vec2 a = unpack16(u.x), b = unpack16(u.y); i16vec2 s = unpack16(i.x);"
                        "U = pack32(a * b + unpack16(u.z)); words[id + 64u] = pack32(min(a, b) - a); "
                        "words[id + 128u] = pack32(max(s, unpack16(i.y)) >> int16_t(3));");
    assert_contains(listing, "v_pk_min_u16");
    assert_contains(listing, "v_pk_max_i16");
    assert_contains(listing, "v_pk_ashrrev_i16");
    assert_computes("int16_t a = int16_t(i.x), b = int16_t(c.i.y); U = uint(a < b ? a / int16_t(3) : abs(a) "
                    "* b) + uint(uint16_t(u.x) >> (id & 15u)); F = float(a);");
}

/* For what the reference cannot run: the shader must give the results of a plainer one. */
static const char *assert_computes_like(const char *declarations, const char *body, const char *plain_body)
{
    const VkrefitProgram *program =
        compile_module(test_glsl("comp", compute_source(declarations, body)), NULL, 0);
    SimulatorSetup setup = tested_setup();
    SimulatorResult result = simulator_check(&setup, test_glsl("comp", compute_source("", plain_body)),
                                             program_job(program), program->subgroup_size);
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s: %s", body, result.detail);
    return program->listing;
}

TEST(integer_dot_products_run)
{
    static const struct {
        const char *declaration, *arguments;
        const char *parts,
            *result; /* in plain terms: the factors of part k, and what becomes of their `sum` */
    } cases[] = {
        {"id = 4450) int d(i8vec4 a, i8vec4 b)", "unpack8(i.x), unpack8(i.y)", "P(i.x, 8) * P(i.y, 8)",
         "sum"},
        {"id = 4451) uint d(uint a, uint b, spirv_literal int format)", "u.x, u.y, 0",
         "P(u.x, 8) * P(u.y, 8)", "sum"},
        {"id = 4452) int d(i16vec2 a, u16vec2 b)", "unpack16(i.x), unpack16(u.y)", "P(i.x, 16) * P(u.y, 16)",
         "sum"},
        {"id = 4453) int d(int a, int b, int sum, spirv_literal int format)", "i.x, i.y, 0x7fffff00, 0",
         "P(i.x, 8) * P(i.y, 8)", "min(sum + 0x7fffff00, 0x7fffffffl)"},
        {"id = 4454) uint d(u8vec4 a, u8vec4 b, uint sum)", "unpack8(u.x), unpack8(u.y), 0xffff0000u",
         "P(u.x, 8) * P(u.y, 8)", "min(sum + 0xffff0000l, 0xffffffffl)"},
        {"id = 4455) int d(i8vec4 a, u8vec4 b, int sum)", "unpack8(i.x), unpack8(u.y), -0x7fffff00",
         "P(i.x, 8) * P(u.y, 8)", "max(sum - 0x7fffff00, -0x80000000l)"},
    };
    const char *scramble = "u = (u + id) * 0x9e3779b1u; i = (i + int(id)) * 0x7feb352d;";
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_computes_like(
            test_format("spirv_instruction(extensions = [\"SPV_KHR_integer_dot_product\"], capabilities = "
                        "[6016, 6018, 6019], %s;",
                        cases[i].declaration),
            test_format("%s U = uint(d(%s));", scramble, cases[i].arguments),
            test_format("\n#define P(x, n) (n * k < 32 ? int64_t(bitfieldExtract(x, n * k, n)) : 0l)\n"
                        "%s int64_t sum = 0; for (int k = 0; k < 4; k++) sum += %s; U = uint(%s);",
                        scramble, cases[i].parts, cases[i].result));
}

TEST(shared_blocks_alias_by_their_layout)
{
    assert_computes_like(
        "#extension GL_EXT_shared_memory_block : require\n"
        "shared Whole { uint w[256]; } a; shared Vectors { layout(offset = 16) uvec4 v[63]; } b; shared "
        "Halves { uint16_t h[512]; } d;",
        "for (uint k = 0u; k < 4u; k++) a.w[4u * id + k] = u[k] * 0x10003u; barrier(); U = b.v[id % 63u].z + "
        "d.h[511u - 8u * id];",
        "U = inputs[id % 63u + 1u].u.z * 0x10003u + (inputs[63u - id].u.w * 0x10003u >> 16);");
}

TEST(transcendentals_scale_denormals_only_if_those_are_kept)
{
    const char *keeps =
        "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4464], 4459, 32);";
    const char *body = "float tiny = uintBitsToFloat(2u << id % 11u * 2u); U = uint(0.5 - log2(tiny)) + "
                       "(floatBitsToUint(inversesqrt(tiny) * 1.5) >> 23 << 8);";
    assert_contains(
        assert_computes_like(keeps, body, "U = 148u - id % 11u * 2u + (127u + 74u - id % 11u << 8);"),
        "v_cmp_class_f32");
    assert_lacks(listing_of("comp", compute_source("", body)), "v_cmp_class_f32");
}

TEST(derivative_groups_may_be_quads)
{
    assert_runs("comp", "#extension GL_NV_compute_shader_derivatives : require\n"
                        "layout(local_size_x = 8, local_size_y = 8) in; layout(derivative_group_quadsNV) in; "
                        "layout(binding = 0) buffer B { float v[]; };"
                        "void main() { v[gl_LocalInvocationIndex] = dFdy(float(gl_LocalInvocationID.y)); }");
}

TEST(spills_leave_private_arrays_alone)
{
    const char *loads = "", *sum = "";
    for (unsigned i = 0; i < 16; i++) {
        loads = test_format("%s uint x%u = words[id + %uu];", loads, i, 64 * i);
        sum = test_format("%s r = r * 3u + x%u + a[(id + %uu) %% 80u];", sum, i, 5 * i);
    }
    const char *body = test_format("uint a[80], r = 0u; for (uint k = 0u; k < 80u; k++) a[(k + id) %% 80u] = "
                                   "k * id; %s U = 1u; memoryBarrierBuffer(); %s words[id + 64u] = r;",
                                   loads, sum);
    assert_true(test_counter(assert_runs_with("comp", compute_source("", body), 12)->statistics,
                             "Spilled VGPRs") > 0);
}

/* The colours are exact in 16 bits. */
static void assert_exports(uint32_t format, const char *second_output, const char *body)
{
    SimulatorSetup setup = tested_setup();
    setup.state = (VkrefitState){.has_color_formats = true, .color_formats = {format}};
    simulator_assert_right(&setup, "frag",
                           test_format("layout(location = 0) out vec4 color; %s void main() { vec4 p = "
                                       "floor(gl_FragCoord); color = vec4(p.x, p.y + 0.5, -p.x, 0.25); %s }",
                                       second_output, body));
}

TEST(colours_keep_their_channels_in_sixteen_bits)
{
    assert_exports(VK_FORMAT_R16G16B16A16_SFLOAT, "", "");
}

TEST(both_colours_of_dual_source_blending_arrive)
{
    const char *second = "layout(location = 0, index = 1) out vec4 weight;";
    assert_exports(VK_FORMAT_R16G16B16A16_SFLOAT, second, "weight = p.yxyx + 1.0;");
    assert_exports(VK_FORMAT_R32G32B32A32_SFLOAT, second,
                   "if (int(p.x + p.y) % 3 == 0) discard; weight = p.yxyx + 1.0;");
    assert_has_if(!is_rdna2(),
                  listing_of("frag", test_format("%s void main() { weight = gl_FragCoord; }", second)),
                  "dual_src_blend1");
}

TEST(helpers_stay_to_the_end_unless_something_is_for_live_lanes)
{
    const char *frame = "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color; layout(binding "
                        "= 0) buffer B { float b[]; }; void main() { color = dFdx(v); %s }";
    const char *restore = tested_chip()->wave_size == 32 ? "s_mov_b32 exec_lo" : "s_mov_b64 exec";
    assert_lacks(assert_runs("frag", test_format(frame, "")), restore);
    assert_contains(
        assert_runs("frag", test_format(frame, "b[int(gl_FragCoord.x) + 64 * int(gl_FragCoord.y)] = v.x;")),
        restore);
}

TEST(legacy_multiplications_are_found_in_both_spellings)
{
    const char *frame = "layout(location = 0) in vec4 v; layout(location = 0) out float o; void main() { "
                        "float s = v.x + v.y, k = 2.0; o = %s; }";
    assert_contains(listing_of("frag", test_format(frame, "(k == 0.0 ? 0.0 : s) * (s == 0.0 ? 0.0 : k)")),
                    "mul:2");
    assert_contains(
        listing_of("frag", test_format(frame, "min(abs(v.z), abs(v.w)) == 0.0 ? 0.0 : v.z * v.w")),
        named(AMD_V_MUL_LEGACY_F32));
}

static uint64_t statistic_of(const char *body, const char *name)
{
    return test_counter(compile_module(test_glsl("comp", compute_source("", body)), NULL, 0)->statistics,
                        name);
}

/* As in Mesa: a loop counts 8 times, and a dependent instruction holds up its own wave but no other. */
TEST(cycles_follow_loops_and_dependencies)
{
    const char *chain = "x = x * x + f.y; x = x * x + f.z; x = x * x + f.w; x = x * x + f.y;";
    const char *loop = "float x = f.x; for (int k = 0; k < c.i.x; k++) { %s %s } F = x;";
    const char *once = test_format(loop, chain, ""), *twice = test_format(loop, chain, chain);
    assert_in_range(statistic_of(twice, "Latency") - statistic_of(once, "Latency"), 8 * 4 * 5, 8 * 4 * 6);
    assert_in_range(statistic_of(twice, "Inverse Throughput") - statistic_of(once, "Inverse Throughput"),
                    8 * 4 * 5 / tested_chip()->max_waves, 8 * 4 * 2);
}

TEST(rays_are_left_to_the_driver)
{
    static const char *const cases[][3] = {
        {"comp",
         "#extension GL_EXT_ray_query : require\nlayout(binding = 0) uniform accelerationStructureEXT scene;"
         "void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 1, vec3(0), 0, vec3(1), 1); }",
         "ray queries"},
        {"rmiss", "#extension GL_EXT_ray_tracing : require\nvoid main() {}", "ray tracing (the miss stage)"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const char *target = tested_setup().target;
        const VkrefitProgram *program =
            test_generate(test_glsl(cases[i][0], test_format("#version 460\n%s", cases[i][1])), NULL,
                          (VkrefitGenerateInfo){.target = target});
        assert_int_equal(program->status, VKREFIT_UNSUPPORTED);
        assert_contains(program->reason, cases[i][2]);
        assert_contains(program->reason, test_format("radv:%s", target));
    }
}

int run_generation_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_floats_stay_on_the_scalar_unit_of_rdna4),
        cmocka_unit_test(newer_chips_pair_instructions_in_wave32_and_hint_at_delays),
        cmocka_unit_test(sixteen_bit_integers_are_packed),
        cmocka_unit_test(integer_dot_products_run),
        cmocka_unit_test(shared_blocks_alias_by_their_layout),
        cmocka_unit_test(transcendentals_scale_denormals_only_if_those_are_kept),
        cmocka_unit_test(derivative_groups_may_be_quads),
        cmocka_unit_test(spills_leave_private_arrays_alone),
        cmocka_unit_test(colours_keep_their_channels_in_sixteen_bits),
        cmocka_unit_test(both_colours_of_dual_source_blending_arrive),
        cmocka_unit_test(helpers_stay_to_the_end_unless_something_is_for_live_lanes),
        cmocka_unit_test(legacy_multiplications_are_found_in_both_spellings),
        cmocka_unit_test(cycles_follow_loops_and_dependencies),
        cmocka_unit_test(rays_are_left_to_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
