/* Shaders that must give the right results in the simulator. */
#include "amd_test.h"

#include "util/text.h"

#define SUBGROUPS                                                                                            \
    "#extension GL_KHR_shader_subgroup_arithmetic : require\n#extension GL_KHR_shader_subgroup_ballot : "    \
    "require\n"                                                                                              \
    "#extension GL_KHR_shader_subgroup_clustered : require\n#extension GL_KHR_shader_subgroup_vote : "       \
    "require\n"                                                                                              \
    "#extension GL_KHR_shader_subgroup_shuffle : require\n#extension GL_KHR_shader_subgroup_quad : "         \
    "require\n"

static const char *assert_shades(const char *declarations, const char *body)
{
    return assert_runs(
        "frag", test_format("#extension GL_EXT_demote_to_helper_invocation : require\n%s\n"
                            "layout(location = 0) in vec4 v; layout(location = 0) out vec4 color;\n"
                            "layout(binding = 0) uniform sampler2D t;\n"
                            "layout(binding = 1) buffer B { uint b[]; };\n"
                            "void main() { uint id = uint(gl_FragCoord.x) + 64u * uint(gl_FragCoord.y); %s }",
                            declarations, body));
}

TEST(divergent_loops_break_from_any_depth)
{
    assert_computes("uint n = 0u; for (uint k = 0u; k < (id & 7u); k++) n += k * u.x; U = n;");
    assert_computes("uint n = 0u, k = 0u; for (;; k++) { if ((id >> k % 4u & 1u) != 0u) { n += 3u; if (k > "
                    "id % 5u) break; words[id + 64u] = n; }"
                    "else { if (k > 6u) break; if (k == 2u) continue; n ^= u.y; } n *= 3u; } U = n + k;");
    assert_computes(
        "uint n = 0u; for (uint k = 0u; k < (c.u.x & 3u) + 2u; k++) { for (uint j = 0u; j < id % 4u; j++) {"
        "if (j + k == id % 7u) { U = n; return; } n += j + u.x; } } U = ~n;");
}

/* Neither a pair of SGPRs for each level nor a single one would fit. */
TEST(masks_of_a_deep_nest_go_to_the_spill_area)
{
    const char *exits = "";
    for (unsigned i = 0; i < 110; i++)
        exits =
            test_format("%s if (k == %uu) { U = n; return; } n = n * 3u + words[%uu];", exits, i, 64 + i % 8);
    assert_computes(test_format("uint n = u.x, k = id * 2u + (c.u.x & 1u); %s U = ~n;", exits));
}

/* There are too many for their phis to be in registers at once, and each case rotates two of them. */
TEST(an_interpreter_spills_its_registers)
{
    const char *start = "", *cases = "", *sum = "";
    for (unsigned i = 0; i < 270; i++) {
        start = test_format("%s uint r%u = id + %uu;", start, i, i);
        cases = test_format("%s case %uu: t = r%u; r%u = r%u + 1u; r%u = t; break;", cases, i, i, i,
                            (i + 7) % 270, (i + 7) % 270);
        sum = test_format("%s t = t * 3u + r%u;", sum, i);
    }
    assert_computes(test_format(
        "%s uint t = 0u; for (uint k = 0u; k <= (id & 1u); k++) switch (id * 4u + k * 7u) { %s } %s U = t;",
        start, cases, sum));
}

TEST(booleans_merge_lane_by_lane)
{
    assert_computes("bool a = id > 20u, b = true; if (id % 3u == 0u) { words[id + 64u] = 1u; a = id % 2u == "
                    "0u; b = id < 40u; } U = uint(a) + 2u * uint(b);");
    assert_computes("bool found = false, odd = false; for (uint k = 0u; k < id % 9u; k++) { odd = !odd; if "
                    "(k * 5u == id) { found = true; break; } }"
                    "U = uint(found) + 2u * uint(odd);");
}

TEST(an_empty_true_arm_costs_nothing)
{
    const char *listing = assert_computes("bool a = id > 9u; F = float(a); if (id % 3u == 0u) {} else { "
                                          "words[id + 64u] = 1u; a = u.x > u.y; } U = uint(a);");
    assert_count(listing, "s_cbranch", 1);
    assert_lacks(listing, test_format("%s exec", for_masks("s_not")));
    assert_lacks(listing, test_format("%s exec", for_masks("s_andn2")));
}

TEST(uniform_float_conditions_branch)
{
    assert_contains(assert_computes("if (c.f.x < c.f.y) U = 1u; else F = 2.0; words[id + 64u] = c.u.x > 3u "
                                    "&& c.f.z > 0.0 ? c.u.y : 5u;"),
                    tested_chip()->has_scalar_floats ? "s_cbranch_scc" : "s_cbranch_vcc");
}

TEST(helpers_serve_derivatives_and_write_nothing)
{
    assert_contains(
        assert_shades("", "color = vec4(dFdx(v.x), dFdy(v.y), dFdxFine(v.x * v.y), dFdyFine(v.z * v.w));"),
        for_masks("s_wqm"));
    assert_shades(
        "", "b[id] = 1u; color = texture(t, v.xy) + dFdx(v); b[id + 9000u] = uint(gl_HelperInvocation);");
    assert_lacks(assert_shades("", "color = textureLod(t, gl_FragCoord.xy, 1.0);"), for_masks("s_wqm"));
}

TEST(discarded_lanes_stop_writing)
{
    assert_shades("", "if (id % 3u == 0u) discard; b[id] = 1u; color = v;");
    assert_lacks(assert_shades("", "b[id] = 1u; discard;"), "s_cbranch");
    assert_shades("",
                  "if (id % 3u == 0u) demote; b[id] = 1u; color = dFdx(v) + float(helperInvocationEXT());");
    assert_shades(
        "", "for (uint k = 0u; k < id % 5u; k++) { b[id] = k; if (k + id % 2u == 3u) discard; } color = v;");
    assert_contains(assert_shades("", "b[id] = 2u; if (id < 1000000u) discard; color = v;"),
                    " off, off, off, off done");
}

TEST(every_form_of_sampling_runs)
{
    const char *images =
        "layout(binding = 2) uniform samplerCubeArray cubes; layout(binding = 3) uniform "
        "sampler2DArrayShadow shadows;"
        "layout(binding = 4) uniform sampler3D volume; layout(binding = 5) uniform isampler1DArray lines;"
        "layout(binding = 6) uniform sampler2DMS samples; layout(binding = 7) uniform samplerBuffer texels;";
    assert_shades(images,
                  "color = texture(t, v.xy, v.z) + textureOffset(t, v.zw, ivec2(-3, 2)) + "
                  "textureGrad(volume, v.xyz, v.yzw, v.zwx)"
                  "+ textureGatherOffset(t, v.xy, ivec2(id % 4u, -1), 2) + textureProj(t, vec3(v.xy, 2.0));");
    assert_shades(
        images,
        "color = texture(cubes, vec4(v.xyz, id % 3u)) + textureGrad(cubes, vec4(v.zyx, 1.0), v.xyz, v.yzw)"
        "+ texture(shadows, vec4(v.xy, id % 4u, v.w)) + textureGather(shadows, vec3(v.xy, 2.0), v.z) + "
        "textureQueryLod(t, v.xy).xyxy;");
    assert_shades(images, "color = texelFetch(t, ivec2(id, 3), int(id % 2u)) + texelFetch(samples, "
                          "ivec2(id), 1) + texelFetch(texels, int(id)).z"
                          "+ vec4(texelFetch(lines, ivec2(id, 1), 0));");
    assert_shades(images, "color = vec4(textureSize(cubes, 1), textureSamples(samples)) + "
                          "vec4(textureSize(lines, 0), textureQueryLevels(t), textureSize(texels));");
}

TEST(descriptor_arrays_may_be_non_uniform)
{
    assert_contains(assert_shades("#extension GL_EXT_nonuniform_qualifier : require\nlayout(binding = 2) "
                                  "uniform sampler2D many[4];",
                                  "color = textureLod(many[nonuniformEXT(id % 4u)], v.xy, 0.0);"),
                    "v_readfirstlane_b32");
}

TEST(storage_images_and_atomics_run)
{
    assert_runs(
        "comp",
        compute_source(
            "layout(binding = 4, r32ui) uniform uimage2D image; layout(binding = 5, r32ui) uniform "
            "uimageBuffer texels;"
            "layout(binding = 6, rgba32f) uniform image3D volume; shared uint total;",
            "imageStore(volume, ivec3(id, 1, 2), imageLoad(volume, ivec3(id, 0, 0)) + f);"
            "U = imageAtomicMax(image, ivec2(id, 5), u.x) + imageAtomicCompSwap(texels, int(id), u.y, u.z)"
            " + atomicExchange(words[id + 64u], u.w); atomicXor(words[id + 128u], u.x);"));
    assert_runs("comp",
                compute_source("shared int s[64]; shared uvec4 q[65];",
                               "s[id] = i.x; q[id] = u; int old = atomicMin(s[id], i.y) + "
                               "atomicCompSwap(s[id], i.y, 7); barrier();"
                               "U = old + s[id ^ 5u] + q[63u - id].y + q[63u - id].z + q[63u - id].w;"));
}

TEST(buffer_addresses_scratch_and_push_constants_run)
{
    assert_contains(
        assert_runs("comp", compute_source("#extension GL_EXT_buffer_reference : require\n"
                                           "layout(buffer_reference) buffer R { uint w[]; }; "
                                           "layout(push_constant) uniform P { R r[2]; uint a[20]; };",
                                           "r[0].w[id] = a[id % 20u] + a[3]; U = r[id & 1u].w[id + 1000u];")),
        named(AMD_GLOBAL_STORE_DWORD));
    assert_contains(assert_computes("uint a[600]; for (uint k = 0u; k < 600u; k += 100u) a[k + id] = u.x + "
                                    "k; U = a[id % 6u * 100u + id];"),
                    named(AMD_SCRATCH_LOAD_DWORD));
}

TEST(offsets_may_wrap)
{
    assert_computes("uint k = (c.u.x & 3u) - 200u; words[id - 64u + k + 500u] = words[k + 1000u] + inputs[k "
                    "+ 300u].u.x;");
}

TEST(narrow_stores_need_no_mask)
{
    const char *buffers = "layout(binding = 4) buffer Halves { float16_t halves[]; }; layout(binding = 5) "
                          "buffer Bytes { uint8_t bytes[]; };";
    assert_lacks(
        assert_runs("comp",
                    compute_source(buffers, "halves[id] = float16_t(f.x); bytes[id] = uint8_t(u.x + u.y);")),
        "v_and_b32");
}

TEST(every_option_gives_right_code)
{
    SpirvModule module = test_glsl(
        "comp",
        compute_source(
            "", "F = mix(fma(f.x, f.y, -f.z), pow(abs(f.w) + 1.0, 1.5), 0.25) / 3.5 - clamp(f.y, 0.0, 1.0);"
                "U = u.x * u.y - bitfieldExtract(u.z, 3, int(id % 9u)) + u.w / 7u;"));
    for (size_t i = 0; i < 2 * (OPT_OPTION_COUNT - 1); i++) {
        const char *option = test_format("%s=%zu", vkrefit_option_name(i / 2), i % 2);
        SimulatorSetup changed = tested_setup();
        changed.compiler = test_compiler(&(VkrefitCompilerInfo){.options = {&option, 1}});
        SimulatorResult result = simulator_check_module(&changed, module);
        if (result.verdict != SIMULATOR_RIGHT)
            fail_msg("%s: %s", option, result.detail);
    }
}

TEST(sets_beyond_the_user_sgprs_come_from_the_table)
{
    Text declarations = {.arena = test_arena()}, sum = declarations;
    for (unsigned set = 1; set < 16; set++) {
        text_format(&declarations, "layout(set = %u, binding = 0) uniform S%u { uint s%u; };", set, set, set);
        text_format(&sum, " + s%u * %uu", set, set);
    }
    assert_contains(assert_runs("comp", compute_source(text_string(&declarations),
                                                       test_format("U = 0u%s;", text_string(&sum)))),
                    "descriptor sets");
}

TEST(subgroup_operations_run_on_some_lanes)
{
    static const char *const expressions[] = {
        "subgroupAdd(u.x) + subgroupInclusiveMul(u.y | 1u) + subgroupExclusiveMax(u.z)",
        "subgroupClusteredXor(u.x, 4u) + subgroupClusteredMin(u.y, 32u) + subgroupExclusiveAdd(u.z) + "
        "subgroupMul(u.w | 1u)",
        "floatBitsToUint(subgroupMax(f.x)) + subgroupBallotBitCount(subgroupBallot(id % 5u == 1u)) + "
        "uint(subgroupElect())",
        "uint(subgroupAll(id > 0u)) + 2u * uint(subgroupAny(id == 3u)) + subgroupBroadcastFirst(u.x) + "
        "subgroupBroadcast(u.y, 20u)",
    };
    for (unsigned i = 0; i < ARRAY_SIZE(expressions); i++)
        assert_runs("comp",
                    compute_source(SUBGROUPS, test_format("if (id %% 3u != 0u) U = %s;", expressions[i])));
    assert_runs("comp",
                compute_source(SUBGROUPS, "U = subgroupShuffle(u.x, id * 7u % gl_SubgroupSize) + "
                                          "subgroupQuadSwapDiagonal(u.y) + subgroupQuadBroadcast(u.z, 2u);"));
}

TEST(every_size_of_number_runs)
{
    assert_computes("int64_t a = int64_t(i.x) * i.y + (int64_t(i.z) << 33); U = uint(a >> 20) ^ "
                    "uint(int16_t(i.x) * int16_t(i.y)) ^ uint(uint8_t(u.x) + uint8_t(200));");
    assert_computes("double d = double(f.x) * 1.1lf + f.y; F = float(id % 2u == 0u ? -d : max(floor(d), "
                    "3.0lf)); U = uint(abs(double(i.x % 100)));");
    assert_computes("f16vec2 h = f16vec2(f.xy) * f16vec2(f.zw) + f16vec2(0.5, 3.0); U = packFloat2x16(h); F "
                    "= float(min(h.x, h.y));");
    assert_computes("U = bitfieldInsert(u.x, u.y, int(id % 2u), 32 - int(id % 4u)) + bitfieldExtract(i.z, 0, "
                    "int(id % 33u)) + findMSB(i.x) + findMSB(c.u.x) + findLSB(u.w);");
}

/* All the values are live at once, since each is read again after the loop. */
static const char *crowded(unsigned count, const char *type, const char *initial)
{
    Text body = {.arena = test_arena()};
    for (unsigned k = 0; k < count; k++)
        text_format(&body, "%s a%u = %s + %uu;", type, k, initial, k);
    text_format(&body, "for (uint k = 0u; k < (c.u.w & 1u) + 2u; k++) {");
    for (unsigned k = 0; k < count; k++)
        text_format(&body, "a%u = a%u * 3u + a%u;", k, k, (k + 1) % count);
    text_format(&body, "if (id %% 3u == k) words[id + 64u] = a0; } U = 0u");
    for (unsigned k = 0; k < count; k++)
        text_format(&body, " ^ a%u", k);
    return compute_source("", test_format("%s;", text_string(&body)));
}

TEST(spilled_values_come_back)
{
    const VkrefitProgram *program = assert_runs_with("comp", crowded(40, "uint", "u.x"), 12);
    assert_true(test_counter(program->statistics, "Spilled VGPRs") >= 28);
    assert_true(test_counter(program->statistics, "Scratch size") >= 28 * 4 * program->subgroup_size);
    program = assert_runs_with("comp", crowded(180, "uint", "c.u.x"), 0);
    assert_true(test_counter(program->statistics, "Spilled SGPRs") > program->subgroup_size);
    assert_int_equal(test_counter(program->statistics, "Scratch size"), 0);
}

TEST(helpers_keep_their_spilled_inputs)
{
    const char *source =
        "layout(location = 0) in vec4 v[3]; layout(location = 0) out vec4 color; layout(binding = 0) uniform "
        "sampler2D t;"
        "void main() { vec4 a = texture(t, v[0].xy), b = texture(t, a.xy), c = texture(t, a.zw + b.xy);"
        "color = texture(t, c.xy) + a * b + c + dFdx(gl_FragCoord * c.x + v[1] * b.w); }";
    assert_true(test_counter(assert_runs_with("frag", source, 10)->statistics, "Spilled VGPRs") > 0);
}

TEST(branches_reach_across_huge_programs)
{
    if (tested_chip()->has_dual_issue != (tested_chip()->wave_size == 32))
        return; /* it is slow, and one size of wave for each chip shows all */
    Text body = {.arena = test_arena()};
    text_format(
        &body,
        "#define A(k) x = x * 0x9e3779b1u ^ (x >> 7) + k;\n#define B A(1001u) A(1002u) A(1003u) A(1004u) "
        "A(1005u)\n"
        "#define C B B B B B B B B B B\n#define D C C C C C C C C C C\n"
        "uint x = u.x; for (uint k = 0u; k < (c.u.x & 1u) + 1u; k++) { D D D D D D D D D D D } U = x;");
    const char *listing = assert_computes(text_string(&body));
    assert_count(listing, "s_setpc_b64", 2);
}

TEST(vertex_shaders_export_every_output)
{
    assert_runs(
        "vert",
        "#extension GL_ARB_shader_viewport_layer_array : require\n"
        "layout(location = 3) in vec4 p; layout(location = 5) out vec2 uv; out float gl_ClipDistance[5];"
        "void main() { gl_Position = p; uv = p.zw + gl_InstanceIndex; gl_PointSize = gl_VertexIndex;"
        "gl_ClipDistance[0] = p.x; gl_ClipDistance[4] = p.y; gl_Layer = gl_BaseVertex; gl_ViewportIndex = 1; "
        "}");
}

TEST(fragment_shaders_see_every_input)
{
    assert_shades(
        "layout(location = 1) flat in int n; layout(location = 2) noperspective centroid in float w;",
        "color = gl_FragCoord * w + n + interpolateAtOffset(v, vec2(0.25)) + (gl_FrontFacing ? "
        "gl_SamplePosition.x : gl_SampleID); gl_FragDepth = v.x;");
}

TEST(random_shaders_run)
{
    SimulatorSetup setup = tested_setup();
    simulator_assert_random(&setup, 1, 12);
}

TEST(random_shaders_run_with_few_registers)
{
    SimulatorSetup crowded_setup = tested_setup();
    crowded_setup.register_limit = 12;
    simulator_assert_random(&crowded_setup, 100, 12);
}

int run_execution_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(divergent_loops_break_from_any_depth),
        cmocka_unit_test(masks_of_a_deep_nest_go_to_the_spill_area),
        cmocka_unit_test(an_interpreter_spills_its_registers),
        cmocka_unit_test(booleans_merge_lane_by_lane),
        cmocka_unit_test(an_empty_true_arm_costs_nothing),
        cmocka_unit_test(uniform_float_conditions_branch),
        cmocka_unit_test(helpers_serve_derivatives_and_write_nothing),
        cmocka_unit_test(discarded_lanes_stop_writing),
        cmocka_unit_test(every_form_of_sampling_runs),
        cmocka_unit_test(descriptor_arrays_may_be_non_uniform),
        cmocka_unit_test(storage_images_and_atomics_run),
        cmocka_unit_test(buffer_addresses_scratch_and_push_constants_run),
        cmocka_unit_test(offsets_may_wrap),
        cmocka_unit_test(narrow_stores_need_no_mask),
        cmocka_unit_test(every_option_gives_right_code),
        cmocka_unit_test(sets_beyond_the_user_sgprs_come_from_the_table),
        cmocka_unit_test(subgroup_operations_run_on_some_lanes),
        cmocka_unit_test(every_size_of_number_runs),
        cmocka_unit_test(spilled_values_come_back),
        cmocka_unit_test(helpers_keep_their_spilled_inputs),
        cmocka_unit_test(branches_reach_across_huge_programs),
        cmocka_unit_test(vertex_shaders_export_every_output),
        cmocka_unit_test(fragment_shaders_see_every_input),
        cmocka_unit_test(random_shaders_run),
        cmocka_unit_test(random_shaders_run_with_few_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
