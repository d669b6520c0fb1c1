/* The shape of the lowered IR: what is merged, moved, refused and found to be uniform. */
#include "ir/print.h"
#include "lower/targets.h"
#include "support/support.h"

static const char compute_frame[] = "layout(local_size_x = 64) in;\n"
                                    "layout(binding = 0) buffer B { uint b[]; };\n"
                                    "layout(binding = 1) uniform U { uvec4 u[8]; };\n"
                                    "%s\nvoid main() { uint i = gl_LocalInvocationIndex; %s }\n";

static Lowering *lower_compute(const char *declarations, const char *body)
{
    return test_lower_glsl(TEST_CHIP_WIDE, "comp", test_format(compute_frame, declarations, body));
}

static const char *text_of(const char *declarations, const char *body)
{
    return ir_print(lower_compute(declarations, body)->shader);
}

static IrValue *find(const Lowering *lowering, LowerIntrinsic id)
{
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            if (lower_id(instruction) == id)
                return instruction;
        }
    }
    fail_msg("%s", ir_print(lowering->shader));
    return NULL;
}

static void merges_neighbouring_words(void **state)
{
    (void)state;
    const char *text = text_of("", "b[4 * i] = u[1].x; b[4 * i + 2] = u[1].w; b[4 * i + 1] = u[1].y;");
    assert_count(text, "i32x4 = load_read_only", 1);
    assert_count(text, "store_memory", 1);

    text = text_of("", "uint first = b[0]; b[i + 2] = 1; b[i + 70] = first + b[1];");
    assert_count(text, "load_mutable", 2);
}

static void keeps_uniform_loads_within_rows(void **state)
{
    (void)state;
    const char *source = test_format(compute_frame, "", "b[i] = u[i].z + u[i].w + u[i + 1].x;");
    assert_count(ir_print(test_lower_glsl(TEST_CHIP_WIDE, "comp", source)->shader), "load_read_only", 1);
    assert_count(ir_print(test_lower_glsl(TEST_CHIP_NARROW, "comp", source)->shader), "load_read_only", 2);
}

static void folds_offsets_only_where_they_cannot_wrap(void **state)
{
    (void)state;
    assert_int_equal(
        lower_access(find(lower_compute("", "b[(u[0].x & 255) + 3] = 1;"), LOWER_STORE)).constant_offset, 12);
    assert_int_equal(lower_access(find(lower_compute("", "b[u[0].x + 3] = 1;"), LOWER_STORE)).constant_offset,
                     0);
    const Lowering *lowering = lower_compute("shared uint s[99];", "s[u[0].x + 3] = 1; b[i] = s[i];");
    assert_int_equal(lower_access(find(lowering, LOWER_STORE)).constant_offset, 12);
}

static void finds_read_only_bindings(void **state)
{
    (void)state;
    assert_lacks(text_of("layout(binding = 2) buffer C { uint c[]; };", "b[i] = c[i];"), "load_mutable");
    assert_contains(text_of("layout(binding = 0) buffer C { uint c[]; };", "b[i] = c[i + 1];"),
                    "load_mutable");
    assert_contains(text_of("layout(binding = 2) coherent buffer C { uint c[]; };", "b[i] = c[i];"),
                    "load_mutable");
}

static void places_arrays_by_size_and_use(void **state)
{
    (void)state;
    assert_int_equal(lower_compute("", "uint a[16]; a[i & 15] = i; b[i] = a[u[0].x];")->scratch_size, 0);
    assert_int_equal(lower_compute("", "uint a[17]; a[i & 15] = i; b[i] = a[u[0].x];")->scratch_size, 68);
    const Lowering *lowering = lower_compute("const uint t[6] = {4, 8, 15, 16, 23, 420};", "b[i] = t[i];");
    assert_int_equal(lowering->scratch_size, 0);
    assert_int_equal(lowering->constant_data.count, 8);
    assert_int_equal(lower_compute("shared vec3 s[10]; shared uint unread[9];",
                                   "s[i].x = 1; unread[i] = 1; b[i] = uint(s[1].x);")
                         ->shared_size,
                     128);
}

static void turns_branches_into_discard_conditions(void **state)
{
    (void)state;
    const Lowering *lowering =
        test_lower_glsl(TEST_CHIP_WIDE, "frag",
                        "layout(location = 0) in vec2 x; layout(location = 0) out float o;"
                        "void main() { if (x.x > 0) { if (x.y > 0) discard; } o = x.x; }");
    assert_int_equal(lowering->function->blocks.count, 1);
    assert_count(ir_print(lowering->shader), "discard", 1);
}

static void sinks_loads_into_branches_but_not_loops(void **state)
{
    (void)state;
    assert_non_null(
        find(lower_compute("", "uint v = u[2].x; if (i == 3) b[0] = v;"), LOWER_LOAD)->block->header);
    assert_null(find(lower_compute("", "uint v = u[2].x; for (uint k = 0; k < i; k++) b[k] = v;"), LOWER_LOAD)
                    ->block->loop);
}

static void hoists_only_what_frees_a_register(void **state)
{
    (void)state;
    const Lowering *lowering = lower_compute("", "uint v = b[i]; for (uint k = 0; k < i; k++) b[k] = v * v;");
    assert_null(lower_access(find(lowering, LOWER_STORE)).data[0]->block->loop);
    lowering = lower_compute("", "uint v = b[i]; for (uint k = 0; k < v; k++) b[k] = v * v;");
    assert_non_null(lower_access(find(lowering, LOWER_STORE)).data[0]->block->loop);
}

static unsigned count_phis(const Lowering *lowering)
{
    unsigned count = 0;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_phi (phi, block)
            count++;
    }
    return count;
}

static void needs_no_flags_however_deep_the_ifs(void **state)
{
    (void)state;
    const char *body = "uint v = b[i], k = b[v];";
    for (unsigned i = 0; i < 100; i++)
        body = test_format("%s if (k == %u) { b[%u] = v; v += 3; } else", body, i, i);
    assert_int_equal(count_phis(lower_compute("", test_format("%s v = 0; b[i] = v;", body))), 100);
}

/* Each case changes one of three values, and every other case falls through. */
static void makes_a_row_of_ifs_of_a_switch(void **state)
{
    (void)state;
    const char *body =
        "uvec3 v = uvec3(b[i], b[i + 1], b[i + 2]); uint x = v.x, y = v.y, z = v.z; switch (b[x]) {";
    for (unsigned i = 0; i < 60; i++)
        body =
            test_format("%s case %u: b[%u] = %c++; %s", body, 3 * i, i, "xyz"[i % 3], i % 2 ? "break;" : "");
    const Lowering *lowering = lower_compute("", test_format("%s } b[i] = x * y * z;", body));
    assert_in_range(count_phis(lowering), 60, 90);
    ir_foreach_block (block, lowering->function)
        assert_true(!block->header || !block->header->header);
}

static bool stores_divergent_value(const char *body)
{
    const Lowering *lowering = lower_compute("", body);
    return lower_is_divergent(lowering, lower_access(find(lowering, LOWER_STORE)).data[0]);
}

static void finds_divergence(void **state)
{
    (void)state;
    assert_false(stores_divergent_value("b[i] = u[gl_WorkGroupID.x].y;"));
    assert_true(stores_divergent_value("b[i] = u[i].y;"));
    assert_false(stores_divergent_value("uint v = 1; if (u[0].x > 1) v = b[9]; b[i] = v;"));
    assert_true(stores_divergent_value("uint v = 1; if (i > 1) v = b[9]; b[i] = v;"));
    /* A counter is uniform in its loop, and after it only if all leave together. */
    assert_false(stores_divergent_value("for (uint k = 0; k < i; k++) b[i] = k;"));
    assert_true(stores_divergent_value("uint k = 1; while (k < i) k *= 3; b[i] = k;"));
    assert_false(stores_divergent_value("uint k = 1; while (k < u[0].x) k *= 3; b[i] = k;"));
}

static void sums_up_usage(void **state)
{
    (void)state;
    const Lowering *lowering = test_lower_glsl(
        TEST_CHIP_WIDE, "frag",
        "layout(location = 3) centroid in vec4 x; layout(location = 4) flat in int n;"
        "layout(set = 2, binding = 5) uniform sampler2D s[3]; layout(set = 1, binding = 7) uniform sampler "
        "unused;"
        "layout(push_constant) uniform P { float f[4]; float later; }; layout(location = 1) out vec4 o;"
        "void main() { o.y = texture(s[1], x.xz).x + f[n]; }");
    const LowerUsage *usage = &lowering->usage;
    assert_int_equal(usage->inputs[3], 5);
    assert_int_equal(usage->flat_inputs[4], 1);
    assert_int_equal(usage->system_values[LOWER_PERSPECTIVE_CENTROID], 3);
    assert_true(usage->outputs[1][1] && !usage->outputs[1][0] && usage->needs_helpers &&
                !usage->writes_memory);
    assert_int_equal(usage->push_size, 16);
    assert_int_equal(lowering->bindings.count, 2);
    assert_true(!lowering->bindings.items[0].is_used && lowering->bindings.items[1].is_used);
    assert_int_equal(lowering->bindings.items[1].count, 3);
}

static void narrows_relaxed_precision(void **state)
{
    (void)state;
    const char *source = "layout(location = 0) in vec2 x; layout(binding = 0) uniform mediump sampler2D s;"
                         "layout(location = 0) out mediump float o; void main() { o = texture(s, x).x * 3; }";
    const char *text = ir_print(test_lower_glsl(TEST_CHIP_NARROW, "frag", source)->shader);
    assert_contains(text, "f16x4 = sample");
    assert_lacks(text, "f2f");
    assert_lacks(ir_print(test_lower_glsl(TEST_CHIP_WIDE, "frag", source)->shader), "f16");
}

typedef struct {
    Arena arena, scratch;
    SpirvModule module;
} Attempt;

static void attempt_lowering(void *argument)
{
    Attempt *attempt = argument;
    test_lower(&attempt->arena, &attempt->scratch, attempt->module, TEST_CHIP_NARROW, NULL);
}

static void assert_refused(const char *stage, const char *source, const char *reason)
{
    Failure failure = {0};
    Attempt attempt = {{.failure = &failure}, {.failure = &failure}, test_glsl(stage, source)};
    failure_guard(&failure, attempt_lowering, &attempt);
    arena_free(&attempt.arena);
    arena_free(&attempt.scratch);
    assert_int_equal(failure.status, VKREFIT_UNSUPPORTED);
    assert_contains(failure.reason, reason);
}

static void refuses_by_name(void **state)
{
    (void)state;
    assert_refused("geom", "layout(points) in; layout(points, max_vertices = 1) out; void main() {}",
                   "geometry");
    assert_refused("comp", test_format(compute_frame, "", "b[i] = uint(sqrt(double(i)));"), "Float64");
    assert_refused("comp", test_format(compute_frame, "shared uint s[1 << 23];", "b[i] = s[i];"),
                   "bytes of shared");
    assert_refused("frag",
                   "#version 460\n#extension GL_ARB_fragment_shader_interlock : require\n"
                   "void main() { beginInvocationInterlockARB(); endInvocationInterlockARB(); }",
                   "fragment shader interlock");
    assert_refused(
        "comp",
        "#version 460\n#extension GL_EXT_ray_query : require\n"
        "layout(binding = 0) uniform accelerationStructureEXT scene;"
        "void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 1, vec3(0), 0, vec3(1), 1); }",
        "ray queries");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_neighbouring_words),
        cmocka_unit_test(keeps_uniform_loads_within_rows),
        cmocka_unit_test(folds_offsets_only_where_they_cannot_wrap),
        cmocka_unit_test(finds_read_only_bindings),
        cmocka_unit_test(places_arrays_by_size_and_use),
        cmocka_unit_test(turns_branches_into_discard_conditions),
        cmocka_unit_test(sinks_loads_into_branches_but_not_loops),
        cmocka_unit_test(hoists_only_what_frees_a_register),
        cmocka_unit_test(needs_no_flags_however_deep_the_ifs),
        cmocka_unit_test(makes_a_row_of_ifs_of_a_switch),
        cmocka_unit_test(finds_divergence),
        cmocka_unit_test(sums_up_usage),
        cmocka_unit_test(narrows_relaxed_precision),
        cmocka_unit_test(refuses_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
