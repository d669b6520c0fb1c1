/* The instrumenter, with no driver. */
#include "counts.h"

#include <stdlib.h>

static const VkrefitInstrumented *instrument(SpirvModule module, bool has_subgroups)
{
    const VkrefitInstrumented *result =
        vkrefit_instrument(&(VkrefitInstrumentInfo){test_stage(module), .has_subgroups = has_subgroups});
    VkrefitInstrumented *copy = arena_copy(test_arena(), result, 1, sizeof *result);
    copy->reason = arena_text(test_arena(), result->reason);
    copy->code = arena_copy(test_arena(), result->code, result->code_size, 1);
    vkrefit_instrumented_destroy((VkrefitInstrumented *)result);
    return copy;
}

static uint32_t counters_for(const char *body, bool has_subgroups)
{
    const char *source =
        test_format("layout(binding = 0) buffer B { int a, b; };"
                    "layout(constant_id = 0) const int n = 2; bool is(int x) { return n == x; }"
                    "void once() { b++; } void main() { %s }",
                    body);
    const VkrefitInstrumented *result = instrument(test_glsl("comp", source), has_subgroups);
    assert_int_equal(result->status, VKREFIT_OK);
    return result->layout.counter_count;
}

TEST(counts_that_follow_from_others_have_no_counter)
{
    assert_int_equal(counters_for("once();", false), 1);
    assert_int_equal(counters_for("if (a > 0) once(); else b--; b *= 2;", false), 2);
    assert_int_equal(counters_for("if (a > 0) once(); else b--; b *= 2;", true), 5);
    assert_int_equal(counters_for("for (int i = 0; i < a; i++) once(); b *= 2;", true), 4);
    assert_int_equal(counters_for("once(); if (a > 0) once(); once();", true), 4);
}

TEST(a_branch_that_specialization_decides_has_no_counter)
{
    assert_int_equal(counters_for("if (is(2)) once(); if (is(3) && a > 0) once(); else b--;", true), 2);
    assert_int_equal(
        counters_for("switch (n) { case 1: if (a > 0) b++; case 2: once(); default: b--; }", true), 2);
    assert_int_equal(counters_for("for (int i = 2; i < n; i++) if (a > i) once();", true), 2);
    assert_int_equal(counters_for("for (int i = 0; i < n; i++) if (is(i)) once();", true), 6);
}

TEST(effects_are_found)
{
    static const struct {
        const char *body;
        uint32_t effects;
    } cases[] = {
        {"color = vec4(gl_SampleMaskIn[0] + a);", 0},
        {"drop();", VKREFIT_EFFECT_DISCARD},
        {"gl_SampleMask[0] = 1;", VKREFIT_EFFECT_SAMPLE_MASK},
        {"gl_FragDepth = 1;", VKREFIT_EFFECT_DEPTH_EXPORT},
        {"a = 1;", VKREFIT_EFFECT_STORAGE_WRITE},
        {"atomicMax(a, 1);", VKREFIT_EFFECT_STORAGE_WRITE},
        {"imageStore(image, ivec2(0), vec4(0));", VKREFIT_EFFECT_STORAGE_WRITE},
        {"color = subpassLoad(attachment);", VKREFIT_EFFECT_ATTACHMENT_READ},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        VkrefitStageInfo stage = test_stage(test_glsl(
            "frag",
            test_format(
                "layout(binding = 0) buffer B { int a; }; layout(binding = 1, r32f) uniform image2D image;"
                "layout(binding = 2, input_attachment_index = 0) uniform subpassInput attachment;"
                "layout(location = 0) out vec4 color; void drop() { discard; } void main() { %s }",
                cases[i].body)));
        assert_int_equal(vkrefit_fragment_effects(&stage), cases[i].effects);
    }
}

TEST(the_address_takes_ids_that_the_module_leaves_free)
{
    SpirvModule module = test_glsl("comp", "layout(constant_id = 1025) const int n = 1;"
                                           "layout(binding = 0) buffer B { int a; }; void main() { a = n; }");
    assert_int_equal(instrument(module, true)->layout.address_id, 1026);
}

TEST(what_cannot_be_counted_says_why)
{
    SpirvModule module = test_glsl("comp", "void main() {}");
    module.word_count -= 3;
    assert_contains(instrument(module, true)->reason, "truncated");
    module = test_glsl("rgen", "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}");
    assert_contains(instrument(module, true)->reason, "raygen stages cannot be counted");
}

TEST(the_corpus_stays_valid)
{
    TestPaths paths = test_corpus();
    uint32_t step = getenv("EVERY_MODULE") ? 1 : 16, counted = 0;
    for (uint32_t i = 0; i < paths.count; i += step) {
        const VkrefitInstrumented *result = instrument(test_load(paths.items[i]), i % 3);
        if (result->status == VKREFIT_FAILED)
            fail_msg("%s: %s", paths.items[i], result->reason);
        counted += result->status == VKREFIT_OK;
    }
    print_message("%u of %u modules can be counted\n", counted, divide_up(paths.count, step));
    assert_true(counted > 0);
}

int test_instrument(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_that_follow_from_others_have_no_counter),
        cmocka_unit_test(a_branch_that_specialization_decides_has_no_counter),
        cmocka_unit_test(effects_are_found),
        cmocka_unit_test(the_address_takes_ids_that_the_module_leaves_free),
        cmocka_unit_test(what_cannot_be_counted_says_why),
        cmocka_unit_test(the_corpus_stays_valid),
    };
    return cmocka_run_group_tests_name("instrument", tests, NULL, NULL);
}
