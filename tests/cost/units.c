/* Which unit does the work, and how fast. */
#include "cost/suites.h"

static const VkrefitCycles *longest(const char *target, const char *body)
{
    return &compile_for(target, fragment_shader(test_format("void main() { %s }", body)))->paths.longest;
}

/* What one more `step` in a loop of 100 trips adds to a unit, in hundredths of a cycle. */
static uint64_t cycles_of_step(const char *target, const char *step, VkrefitUnit unit)
{
    static const char loop[] = "o = v; [[dont_unroll]] for (int i = 0; i < 100; i++) { %s %s }";
    return (uint64_t)(longest(target, test_format(loop, step, step))->units[unit] -
                      longest(target, test_format(loop, step, ""))->units[unit]);
}

/* A SIMD of RDNA2 has 32 lanes and 8 for transcendentals, and shares 4 samplers with another. */
TEST(rates_are_those_of_the_chips)
{
    static const struct {
        const char *step;
        VkrefitUnit unit;
        uint64_t navi21, a660;
    } rates[] = {
        {"o.x = o.x * o.x + v.y;", VKREFIT_UNIT_ARITHMETIC, 2, 1},
        {"o.x = log2(o.x);", VKREFIT_UNIT_TRANSCENDENTAL, 8, 8},
        {"fetch(i);", VKREFIT_UNIT_TEXTURE, 32, 16},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
        assert_int_equal(cycles_of_step("navi21", rates[i].step, rates[i].unit), 100 * rates[i].navi21);
        assert_int_equal(cycles_of_step("a660", rates[i].step, rates[i].unit), 100 * rates[i].a660);
    }
}

TEST(a_prefetched_texture_is_texture_work)
{
    SpirvModule module = fragment_shader("layout(binding = 1) uniform sampler2D u[4];\n"
                                         "void main() { o = texture(u[0], v.xy) * texture(u[1], v.xy) +"
                                         "    texture(u[2], v.xy) * texture(u[3], v.xy); }");
    assert_count(compile_for("a660", module)->listing, "prefetch of texture", 2); /* in so short a shader */
    foreach_target (target) {
        const VkrefitAssessment *assessment = &compile_for(target, module)->assessment;
        assert_int_equal(assessment->limit, VKREFIT_LIMIT_TEXTURE);
        assert_contains(assessment->evidence, "in 4 fetches");
    }
}

TEST(scratch_traffic_counts)
{
    static const char kept[] = "vec4 a[49]; for (int i = 0; i < n; i++) a[i] = textureLod(t, v.xy * i, 0);"
                               "o = v; for (int i = 0; i < n; i++) o += a[i] * a[i];",
                      streamed[] = "o = v; for (int i = 0; i < n; i++) { vec4 a = textureLod(t, v.xy * i, 0);"
                                   "o += a * a; }";
    foreach_target (target) {
        const VkrefitCycles *with = longest(target, kept), *without = longest(target, streamed);
        /* 8 stores and 8 loads of 4 words for 64 invocations, at 16 words a cycle. */
        assert_int_equal(with->units[VKREFIT_UNIT_MEMORY] - without->units[VKREFIT_UNIT_MEMORY], 256);
        assert_true(with->total > 1.25 * without->total);
    }
}

TEST(the_size_of_a_wave_does_not_change_the_scale)
{
    SpirvModule module =
        test_glsl("comp", "layout(local_size_x = 128) in;"
                          "layout(binding = 0) buffer B { float x[]; };"
                          "void main() { uint i = gl_LocalInvocationIndex; x[i] = log2(x[i]); }");
    for (uint32_t size = 64; size <= 128; size *= 2) {
        VkrefitStageInfo stage = test_stage(module);
        stage.required_subgroup_size = size;
        VkrefitProgram *program =
            vkrefit_generate(test_optimize(stage, NULL), &(VkrefitGenerateInfo){.target = "a660"});
        assert_int_equal(program->subgroup_size, size);
        assert_int_equal(program->paths.longest.units[VKREFIT_UNIT_TRANSCENDENTAL], 8);
        vkrefit_program_destroy(program);
    }
}

TEST(adreno_computes_halves_at_double_rate)
{
    static const char code[] =
        "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        "void main() { %s a = %s(v.x), b = %s(v.y); [[dont_unroll]] for (int i = 0; i < 100; i++) {"
        "    a = a * a + b; a = a * a + b; a = a * a + b; a = a * a + b; } o = vec4(a); }";
    double cycles[2];
    for (int is_half = 0; is_half < 2; is_half++) {
        const char *type = is_half ? "float16_t" : "float";
        cycles[is_half] = compile_for("a660", fragment_shader(test_format(code, type, type, type)))
                              ->paths.longest.units[VKREFIT_UNIT_ARITHMETIC];
    }
    assert_float_equal(cycles[0] - cycles[1], 200, 5);
}

int run_unit_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_are_those_of_the_chips),
        cmocka_unit_test(a_prefetched_texture_is_texture_work),
        cmocka_unit_test(scratch_traffic_counts),
        cmocka_unit_test(adreno_computes_halves_at_double_rate),
        cmocka_unit_test(the_size_of_a_wave_does_not_change_the_scale),
    };
    return cmocka_run_group_tests_name("units", tests, NULL, NULL);
}
