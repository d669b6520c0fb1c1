#include "passes_test.h"

TEST(locals_and_privates_become_phis)
{
    SpirvModule module = compute_module("int total = 3;\n"
                                        "void main() {\n"
                                        "    for (int i = 0; i < u.i; i++) { int t = b.i[i]; total *= t; }\n"
                                        "    b.i[0] = total;\n"
                                        "}");
    const char *text = optimized(module);
    assert_count(text, "OpPhi", 2);
    assert_count(text, "OpStore", 1);
    assert_count(optimized_without(module, "variables_to_ssa"), "OpPhi", 0);
    assert_count(optimized_without(module, "localize_variables"), "OpPhi", 1);
}

TEST(aggregates_split_around_an_open_index)
{
    SpirvModule module = compute_module("struct S { mat2 m; float table[4]; int count; };\n"
                                        "void main() {\n"
                                        "    S s; s.m[1].x = u.f; s.count = u.i; s.table[u.j] = u.g;\n"
                                        "    b.f[0] = s.m[1].x + s.table[s.count];\n"
                                        "}");
    const char *text = optimized(module);
    assert_count(text, "OpVariable", 1);
    assert_count(text, "OpStore", 2);
    assert_count(optimized_without(module, "split_variables"), "OpStore", 4);
}

TEST(an_open_lane_needs_no_memory)
{
    const char *text = optimized_compute("void main() { vec4 x = u.v; x[u.i] = u.f; b.f[0] = x[u.j]; }");
    assert_lacks(text, "OpVariable");
    assert_count(text, "OpVectorInsertDynamic", 1);
    assert_count(text, "OpVectorExtractDynamic", 1);
}

TEST(copies_vanish_through_vectors_and_structs)
{
    const char *text = optimized_compute("struct S { vec4 a; float c; };\n"
                                         "void main() {\n"
                                         "    vec4 x = u.v.wzyx; S s = S(vec4(x.w, x.zy, x.x), 1.0), t = s;\n"
                                         "    b.v[0] = t.a;\n"
                                         "}");
    assert_lacks(text, "OpComposite");
    assert_lacks(text, "OpVectorShuffle");
}

TEST(dead_cycles_and_written_locals_go)
{
    const char *text = optimized_compute("void main() {\n"
                                         "    float unused = 1.0, table[8];\n"
                                         "    for (int i = 0; i < u.i; i++) {\n"
                                         "        unused *= u.f; table[i] = unused; b.i[i] = 0;\n"
                                         "    }\n"
                                         "}");
    assert_count(text, "OpPhi", 1);
    assert_lacks(text, "OpFMul");
    assert_lacks(text, "OpVariable");
}

TEST(a_dead_lane_frees_its_arithmetic)
{
    SpirvModule module =
        compute_module("void main() {\n"
                       "    vec2 x = u.v.xy;\n"
                       "    for (int i = 0; i < u.i; i++) x = vec2(x.x, sin(x.y)) * u.v.zw;\n"
                       "    b.f[0] = x.x;\n"
                       "}");
    assert_lacks(optimized(module), " Sin ");
    assert_contains(optimized_without(module, "dead_components"), " Sin ");
}

TEST(a_dead_lane_keeps_its_divisor)
{
    assert_contains(optimized_compute("void main() {\n"
                                      "    b.i[0] = (ivec2(u.v) / ivec2(u.i, u.j | 1)).x;\n"
                                      "}"),
                    "OpBitwiseOr");
}

TEST(equal_values_are_computed_once)
{
    SpirvModule module = compute_module("void main() {\n"
                                        "    b.f[0] = u.f * u.g;\n"
                                        "    if (b.i[0] > 0) b.f[1] = u.g * u.f;\n"
                                        "}");
    assert_count(optimized(module), "OpFMul", 1);
    assert_count(optimized(module), "OpLoad", 3);
    assert_count(optimized_without(module, "value_numbering"), "OpFMul", 2);
}

TEST(stores_reach_loads_unless_another_may_come_between)
{
    SpirvModule module =
        compute_module("void main() {\n"
                       "    int table[8]; table[u.i] = 1; table[u.i] = u.j; b.i[0] = table[u.i];\n"
                       "    table[u.j] = 2; b.i[1] = table[u.i];\n"
                       "}");
    assert_count(optimized(module), "OpLoad", 3);
    assert_count(optimized(module), "OpStore", 4);
    assert_count(optimized_without(module, "forward_stores"), "OpStore", 5);
}

TEST(a_device_pointer_is_never_undefined)
{
    const char *text = test_optimized_text(
        compute_module(
            "#extension GL_EXT_buffer_reference : require\n"
            "layout(buffer_reference) buffer Node { int x; };\n"
            "layout(binding = 2) uniform Root { Node root; };\n"
            "void main() { Node set = root, late; if (u.i > 0) late.x = 1; late = set; set.x = 2; }"),
        NULL);
    assert_lacks(text, "OpUndef");
    assert_count(text, "AliasedPointer", 1);
}

int run_variable_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(locals_and_privates_become_phis),
        cmocka_unit_test(aggregates_split_around_an_open_index),
        cmocka_unit_test(an_open_lane_needs_no_memory),
        cmocka_unit_test(copies_vanish_through_vectors_and_structs),
        cmocka_unit_test(a_device_pointer_is_never_undefined),
        cmocka_unit_test(dead_cycles_and_written_locals_go),
        cmocka_unit_test(a_dead_lane_frees_its_arithmetic),
        cmocka_unit_test(a_dead_lane_keeps_its_divisor),
        cmocka_unit_test(equal_values_are_computed_once),
        cmocka_unit_test(stores_reach_loads_unless_another_may_come_between),
    };
    return cmocka_run_group_tests_name("variables", tests, NULL, NULL);
}
