/* What the targets decide as their drivers do. Each decision must show, and leave the results right. */
#include "lower/features.h"

#include "backend/machine/machine.h"
#include "program.h"

#include <string.h>

#define HINTS EXTENSION("GL_EXT_control_flow_attributes")
#define LANES EXTENSION("GL_KHR_shader_subgroup_shuffle") EXTENSION("GL_KHR_shader_subgroup_arithmetic")
#define UNIFORMS "layout(binding = 2) uniform U { uvec4 u[6]; uint n; };"

static unsigned count_in(const char *text, const char *word)
{
    unsigned count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static unsigned count_on(const char *target, SpirvModule module, const char *word)
{
    return count_in(listing_on(target, module), word);
}

/* ---- Loops ---- */

/* How many copies of the body each target makes. */
static void assert_copies(const char *loop, unsigned on_navi21, unsigned on_a660)
{
    SpirvModule module =
        compute_module(UNIFORMS, test_format("#define BODY a = bitfieldReverse(a) + b;\n%s\nput(a);", loop));
    assert_int_equal(count_on("navi21", module, "v_bfrev"), on_navi21);
    assert_int_equal(count_on("a660", module, "bfrev"), on_a660);
    assert_right_on(ON_NAVI21 | ON_A660, module);
}

TEST(loops_are_unrolled_where_the_driver_can_count_them)
{
    assert_copies("for (int k = 0; k < 33; k++) BODY", 33, 33);
    assert_copies("for (int k = 0; k < 34; k++) BODY", 34, 1);
    assert_copies("for (uint k = 64; k > 0; k >>= 1) BODY", 7, 7);
    assert_copies("for (int k = 0; k * k < 40; k++) BODY", 1, 1);
    assert_copies("for (uint k = 0; k + 1 < 1; k += b) BODY", 0, 0);
    assert_copies("for (int k = 0; k < min(int(b & 7), 5); k++) BODY", 5, 5);
    assert_copies("for (uint k = b & 7; k < 6; k++) BODY", 6, 6);
    assert_copies("for (int k = 0; k < 6 && a > b; k++) BODY", 1, 6);
    assert_copies("for (float k = 0; floatBitsToInt(k) < 6; k = intBitsToFloat(floatBitsToInt(k) + 1)) BODY",
                  6, 6);
}

TEST(nests_and_further_exits_stop_unrolling)
{
    assert_copies("for (int k = 0; k < 6; k++) for (int j = 0; j < k; j++) BODY", 1, 1);
    assert_copies("for (int k = 0; k < 6; k++) { BODY if (a < b) break; }", 6, 6);
    assert_copies("for (int k = 0; k < 6; k++) { BODY if (a < b) break; outputs[i * 128 + 1] = a; if (a % 4 "
                  "== 0) break; }",
                  1, 1);
}

TEST(an_array_bounds_the_trips_that_are_peeled)
{
    assert_copies("for (int k = 0; k < b % 7; k++) { BODY a ^= u[k].x; }", 7, 7);
    assert_copies("for (int k = 0; k < b % 7; k++) { if (u[k].x < a) continue; BODY }", 7, 7);
    SpirvModule module =
        compute_module("", "uint t[70]; for (int k = 0; k < 70; k++) t[k] = a * k; put(t[3] + t[69]);");
    assert_int_equal(count_on("navi21", module, "scratch_store"), 0);
    assert_right_on(ON_ALL, compute_module("", "uint t[5] = {a, b, a * b, 3, 4}, k = 0; for (; k < b % 6; "
                                               "k++) t[k] += a; put(k); put(t[1] + t[4]);"));
}

TEST(a_runtime_array_keeps_its_loop_from_being_peeled)
{
    assert_copies("for (int k = 0; k < b % 7; k++) { BODY a ^= u[k].x + inputs[k].x; }", 1, 1);
    assert_copies(
        "uint t[3] = {a, b, a * b}; for (int k = 0; k < b % 4; k++) { BODY a ^= t[k] + inputs[k].x; }", 1, 4);
}

/* ---- Ifs, arrays and memory ---- */

TEST(ifs_are_collapsed_and_joined)
{
    SpirvModule nest = compute_module(
        "", "uint r = 1; if (a > 9) { if (a * b > 5) { r = a; outputs[i * 128 + 9] = b; } } put(r);");
    SpirvModule row = compute_module(
        UNIFORMS, "uint r = 1, at = i * 128; bool c = n > 3; if (c) { outputs[at + 7] = a; r = b; }"
                  "if (c) { outputs[at + 9] = r; if (!c) outputs[at + 11] = 0; } else r += a; put(r);");
    assert_int_equal(count_on("navi21", nest, "s_cbranch"), 1);
    assert_int_equal(count_on("navi21", row, "s_cbranch"), 1);
    assert_right_on(ON_ALL, nest);
    assert_right_on(ON_ALL, row);
}

TEST(arrays_and_tables_are_read_at_any_index)
{
    SpirvModule module = compute_module(
        "const uint small[12] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8}; const float whole[5] = {0, 7, 2, 200, "
        "1};"
        "const uvec3 rows[5] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}, {13, 14, 1 << 20}};"
        "const uint64_t wide[5] = {1ul << 40, 2, 3ul << 33, 4, 5};",
        "uint t[11]; for (int k = 0; k < 11; k++) t[k] = a * k; t[a % 11] = b; put(t[b % 11]);"
        "put(small[a % 12]); put(uint(whole[b % 5])); put(rows[a % 5].z + rows[b % 5][a % 3]); "
        "put(uint(wide[a % 5] >> 16));");
    assert_right_on(ON_ALL, module);
}

TEST(accesses_are_forwarded_and_joined_past_each_other)
{
    const char *buffer =
        "layout(binding = 3) buffer M { uint m[]; }; layout(binding = 4) buffer H { uint16_t h[]; };";
    SpirvModule module =
        compute_module(buffer, "for (int k = 0; k < 4; k++) m[4 * i + k] += a; m[4 * i + 1] *= 3;"
                               "uint s = 0; for (int k = 0; k < 4; k++) s += h[4 * i + k]; for (int k = 0; k "
                               "< 4; k++) h[4 * i + k] = uint16_t(s >> k);");
    assert_int_equal(count_on("navi21", module, "buffer_store"), 2);
    assert_int_equal(count_on("navi21", module, "buffer_load_ushort"), 0);
    assert_right_on(ON_ALL, module);
    assert_right_on(
        ON_ALL,
        compute_module(
            buffer,
            "m[4 * i] = a; m[4 * i + b % 2] = b; put(m[4 * i]); if (a > b) m[4 * i] = 7; put(m[4 * i]);"
            "for (uint k = 0; k < b % 3; k++) { put(m[4 * i]); m[4 * i + k] += a; }"));
}

/* ---- Division ---- */

TEST(division_at_every_width)
{
    static const char *const types[] = {"uint8_t", "int8_t", "uint16_t", "int16_t", "uint64_t", "int64_t"};
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        const char *declarations =
            test_format("#define T %s\n#define both(v) put(uint(v)); put(uint(uint64_t(v) >> 32))", types[i]);
        assert_right_on(ON_NAVI21 | ON_A660,
                        compute_module(declarations,
                                       "T x = T(pack64(uvec2(a * 2654435761u, b * 2246822519u))), y = "
                                       "T(uint64_t(x) * 77 >> 1 + b % 60) & ~T(1) | T(2);"
                                       "both(x / T(3)); both(x / T(7)); both(x / T(64)); both(x / T(-10)); "
                                       "both((x >> 1 & ~(T(-1) << 7)) % T(10)); both(x / y);"));
    }
    SpirvModule by_three = compute_module("", "put(uint(pack64(uvec2(a, b)) / 3ul));");
    assert_in_range(count_on("navi21", by_three, "\n"), 1, 80);
}

TEST(doubles_get_their_full_precision)
{
    SpirvModule module = compute_module(
        "",
        "precise double x = double(a | 1) * (i % 2 == 0 ? 1e-200lf : 1e150lf), zero = x * double(i / 999);"
        "precise double q = 3.0 / x, s = sqrt(x), r = inversesqrt(x), infinity = 1.0 / zero;"
        "precise bvec3 close = lessThan(abs(dvec3(q * x - 3, s * r - 1, r * x * r - 1)), dvec3(2e-15lf));"
        "put(uint(close.x)); put(uint(close.y)); put(uint(close.z)); put(uint(infinity > 1e308lf));"
        "put(uint(sqrt(zero) == 0 && 1.0 / (infinity + x) == 0 && inversesqrt(infinity) == 0 && "
        "sqrt(infinity) > 1e308lf));");
    assert_int_equal(count_on("navi21", module, "v_rcp_f64") + count_on("navi21", module, "v_sqrt_f64"), 0);
    assert_same_on(ON_NAVI21, module, compute_module("", "for (int k = 0; k < 5; k++) put(1);"));
}

/* ---- Subgroups ---- */

TEST(shuffles_need_no_shared_memory)
{
    SpirvModule module = compute_module(
        LANES UNIFORMS,
        "if (i >= 128) return; uint l = gl_SubgroupInvocationID;"
        "for (uint m = 1; m < 32; m *= 2) put(subgroupShuffleXor(a, m)); put(subgroupShuffleXor(a, "
        "gl_SubgroupSize / 2));"
        "put(subgroupShuffleXor(a, 19)); put(subgroupShuffle(a, l | 15)); put(subgroupShuffle(a, l & ~3u));"
        "put(subgroupShuffle(a, b % gl_SubgroupSize)); put(subgroupShuffleXor(a, n % 32)); "
        "put(subgroupShuffle(a, n % 32));");
    assert_int_equal(count_on("navi21", module, "ds_write"), 0);
    assert_right_on(ON_ALL, module);
}

TEST(uniform_operands_need_no_exchange)
{
    SpirvModule module = compute_module(
        LANES UNIFORMS,
        "if (a % 3 == 0) return;"
        "put(subgroupAdd(n)); put(subgroupExclusiveAdd(n)); put(subgroupInclusiveXor(n)); "
        "put(subgroupMax(n));"
        "put(subgroupInclusiveAdd(uint(a > b))); put(subgroupShuffle(n, gl_SubgroupInvocationID));"
        "put(subgroupBallotInclusiveBitCount(subgroupBallot(a < b)));");
    assert_int_equal(count_on("navi21", module, "row_"), 0);
    assert_right_on(ON_ALL, module);
    /* Lanes leave the loop at different times. */
    assert_right_on(ON_ALL, compute_module(LANES, "uint k = 0; while (k < a % 5) k++; put(subgroupMax(k));"));
}

TEST(one_lane_does_the_atomic_for_all)
{
    SpirvModule module = compute_module("layout(binding = 3) buffer C { uint sum, most, count, seen[]; };",
                                        "if (a % 3 != 0) atomicAdd(sum, b); atomicMax(most, a);");
    assert_int_equal(count_on("navi21", module, "s_ff1"), count_on("navi21", module, "buffer_atomic"));
    assert_right_on(ON_NAVI21, module);
}

/* ---- Linking ---- */

static const char *linked_listing(const char *target, const char *vertex, const char *fragment, size_t index)
{
    SpirvModule modules[] = {
        test_glsl("vert", test_format("#version 450\n%s", vertex)),
        test_glsl("frag", test_format("#version 450\n%s", fragment ? fragment : "void main() {}"))};
    VkrefitStageInfo stages[2];
    for (unsigned i = 0; i < 2; i++)
        stages[i] = (VkrefitStageInfo){.code = modules[i].words, .code_size = 4 * modules[i].word_count};
    const VkrefitCompiler *compiler = test_compiler(NULL);
    VkrefitPipeline *pipeline = vkrefit_optimize(
        compiler, &(VkrefitPipelineInfo){.stages = stages, .stage_count = fragment ? 2 : 1, .link = true});
    VkrefitProgram *program = vkrefit_generate(
        pipeline, &(VkrefitGenerateInfo){.target = target, .stage_index = index, .listing = true});
    assert_int_equal(program->status, VKREFIT_OK);
    const char *listing = test_format("%s", program->listing);
    vkrefit_program_destroy(program);
    vkrefit_pipeline_destroy(pipeline);
    return listing;
}

TEST(varyings_are_pruned_and_packed_by_component)
{
    const char *vertex =
        "layout(location = 0) in vec4 p; layout(location = 0) out vec4 a; layout(location = 3) out vec4 b;"
        "layout(location = 7) out vec2 c; layout(location = 2) flat out int d;"
        "void main() { gl_Position = p; float s = sqrt(p.x); a = vec4(s, sin(p.y), 0.5, p.z);"
        "b = vec4(cos(p.y), s, p.w, 1); c = vec2(p.y, exp2(p.z)); d = gl_VertexIndex; }";
    const char *fragment =
        "layout(location = 0) in vec4 a; layout(location = 3) in vec4 b; layout(location = 7) in vec2 c;"
        "layout(location = 2) flat in int d; layout(location = 0) out vec4 o;"
        "void main() { o = vec4(a.x + a.z, b.y * b.w, (b * 2).z + a.w, c.x * d); }";
    const char *first = linked_listing("navi21", vertex, fragment, 0),
               *second = linked_listing("navi21", vertex, fragment, 1);
    assert_int_equal(count_in(first, "v_sin") + count_in(first, "v_cos") + count_in(first, "v_exp"), 0);
    assert_int_equal(count_in(first, "exp param"), 2);
    assert_int_equal(count_in(second, "v_interp_p1"), 4);
    assert_int_equal(count_in(second, "attr0."), 8);
    assert_int_equal(count_in(second, "attr1.x"), 1);
    assert_int_equal(count_in(linked_listing("a660", vertex, fragment, 0), "exp2"), 0);
    assert_int_equal(count_in(linked_listing("navi21", vertex, NULL, 0), "exp param"), 0);
}

int run_decision_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_are_unrolled_where_the_driver_can_count_them),
        cmocka_unit_test(nests_and_further_exits_stop_unrolling),
        cmocka_unit_test(an_array_bounds_the_trips_that_are_peeled),
        cmocka_unit_test(a_runtime_array_keeps_its_loop_from_being_peeled),
        cmocka_unit_test(ifs_are_collapsed_and_joined),
        cmocka_unit_test(arrays_and_tables_are_read_at_any_index),
        cmocka_unit_test(accesses_are_forwarded_and_joined_past_each_other),
        cmocka_unit_test(division_at_every_width),
        cmocka_unit_test(doubles_get_their_full_precision),
        cmocka_unit_test(shuffles_need_no_shared_memory),
        cmocka_unit_test(uniform_operands_need_no_exchange),
        cmocka_unit_test(one_lane_does_the_atomic_for_all),
        cmocka_unit_test(varyings_are_pruned_and_packed_by_component),
    };
    return cmocka_run_group_tests_name("decisions", tests, NULL, NULL);
}
