#include "expression.h"
#include "suites.h"

#include <string.h>

TEST(commutative_operations_match_either_way)
{
    const char *rule = "r: (fadd (fmul a (fsin b)) (fcos a)) => (fpow a b)";
    assert_becomes("(fadd (fcos x) (fmul (fsin y) x))", "(fpow x y)", .rules = rule);
    assert_stays("(fadd (fcos y) (fmul (fsin y) x))", .rules = rule);
    assert_stays("(fpow (fsin a) b)", .rules = "r: (fpow a (fsin b)) => a");
}

TEST(rules_hold_at_every_size_unless_they_name_one)
{
    for (unsigned size = 16; size <= 64; size *= 2) {
        assert_becomes("(fadd a 0.1)", "a", .rules = "r: (fadd a 0.1) => a", .size = size, .lanes = 3);
        assert_becomes("(fsin a)", size == 32 ? "a" : "(fsin a)", .rules = "r: (fsin a@32) => a",
                       .size = size);
        assert_becomes("(flt a b)", size == 16 ? "(flt a b)" : "true", .rules = "r: (flt@32,64 a b) => true",
                       .size = size);
    }
    assert_becomes("(iadd a -1)", "a", .rules = "r: (iadd a 255) => a", .size = 8);
    assert_stays("(iadd a -1)", .rules = "r: (iadd a 0xffff) => a", .size = 8);
    assert_stays("(fadd a 0.0)", .rules = "r: (fadd a 1e-20) => a", .size = 16);
    assert_becomes("(ishr a 15)", "(iadd a 32767)", .rules = "r: (ishr a $top_bit) => (iadd a $int_max)",
                   .size = 16);
}

TEST(guards_hold_rules_back)
{
    assert_becomes("(fcos (fsin a))", "a", .rules = "r: (fcos (fsin:once a)) => a");
    assert_stays("(fcos (fsin a))", .rules = "r: (fcos (fsin:once a)) => a", .also_used = "(fsin a)");
    assert_becomes("(fpow a 3.0)", "a", .rules = "r: (fpow a b:const) => a");
    assert_stays("(fpow a b)", .rules = "r: (fpow a b:const) => a");
    assert_becomes("(fpow a b)", "a", .rules = "r: (fpow a b:varying) => a");
    assert_stays("(fpow a 3.0)", .rules = "r: (fpow a b:varying) => a");
}

TEST(conditions_must_be_known_to_hold)
{
    const char *rule = "r: (bit_reverse a) => a  where (ult a 0x100) (ieq (iand a 1) 0)";
    assert_becomes("(bit_reverse (ishl (ushr a 28) 1))", "(ishl (ushr a 28) 1)", .rules = rule);
    assert_stays("(bit_reverse (ushr a 28))", .rules = rule);
    assert_stays("(bit_reverse (ishl a 1))", .rules = rule);
    assert_becomes("(flt (fmul a a) 0.0)", "false", .size = 32);
    assert_stays("(fge (fmul a a) 0.0)", .size = 32);
}

TEST(a_condition_must_hold_on_every_device)
{
    const char *if_nonzero = "r: (fpow a b:const) => a  where (fneu b 0.0)";
    assert_contains(optimized("(fpow a 1e-40)", (Setup){.rules = if_nonzero}), "fpow");
    assert_becomes("(fpow a 1e-40)", "a", .rules = if_nonzero, .mode = IR_FLOAT_KEEP_DENORMALS);
    assert_stays("(bit_reverse a)", .rules = "r: (bit_reverse a) => a  where (ieq (iand (udiv 1 a) 0) 0)");
    assert_stays("(iadd a 1)", .mode = IR_FLOAT_FLUSH_DENORMALS,
                 .rules = "r: (iadd a b@32:const) => a  where (feq (bits_float b) 0.0)");
}

static const char *with_rules(SpirvModule module, const char *rules)
{
    VkrefitRuleFile file = {"user.rules", rules, strlen(rules)};
    return test_optimized_text(module,
                               &(VkrefitCompilerInfo){VKREFIT_MATH_FAST, &file, .rule_file_count = 1});
}

TEST(patterns_look_through_splats)
{
    const char *source =
        "layout(location = 0) in vec4 v; layout(location = 1) in float s; layout(location = 0) out vec4 o;"
        "void main() { o = %s; }";
    const char *root = "r: (fdiv a (fsqrt:once b)) => (fmul a (frsq b))  needs recip";
    const char *text = with_rules(test_glsl("frag", test_format(source, "v / sqrt(s)")), root);
    assert_contains(text, "InverseSqrt");
    assert_lacks(text, "OpExtInst %v4float");
    assert_lacks(text, "OpFDiv");
    assert_contains(with_rules(test_glsl("frag", test_format(source, "v / sqrt(s) + sqrt(s)")),
                               "r: (fdiv a (fsqrt:once b)) => (fsin a)"),
                    " Sqrt");
    text = with_rules(test_glsl("frag", test_format(source, "v * (vec4(s) / sin(s))")),
                      "r: (fdiv a (fsin a)) => (fcos a)");
    assert_contains(text, " Cos");
    assert_lacks(text, " Sin");
}

TEST(options_are_tested_at_the_rules_size)
{
    const char *rule = "r: (fsin a) => a  if fuse_ffma !lower_fsat";
    assert_becomes("(fsin a)", "a", .rules = rule, .size = 16, .options = OPT_BIT(FUSE_FFMA16));
    assert_stays("(fsin a)", .rules = rule, .size = 32, .options = OPT_BIT(FUSE_FFMA16));
    assert_stays("(fsin a)", .rules = rule, .size = 16,
                 .options = OPT_BIT(FUSE_FFMA16) | OPT_BIT(LOWER_FSAT));
    assert_becomes("(fsin a)", "a", .rules = "r: (fsin a) => a  if fuse_ffma64",
                   .options = OPT_BIT(FUSE_FFMA64));
}

TEST(the_users_rules_come_first_and_are_counted)
{
    Program *program =
        program_parse("(fabs (fsub a b))", (Setup){.rules = "mine: (fabs (fsub a b)) => (fmax a b)"});
    assert_null(program_optimize(program));
    assert_string_equal(program_text(program), "(fmax a b)");
    assert_int_equal(program_rule_count(program, "mine"), 1);

    program = program_parse("(fmul (fmul a 3.0) 1.0)", (Setup){.rules = "mul_one: (fmul a 3.0) => (fsin a)"});
    assert_null(program_optimize(program));
    assert_string_equal(program_text(program), "(fsin a)");
    assert_int_equal(program_rule_count(program, "mul_one"), 2);

    assert_becomes("(fsin (fcos a))", "a", .rules = "first: (fsin (fcos a)) => a\nsecond: (fsin a) => a");
    assert_becomes("(fsin (fcos a))", "(fcos a)",
                   .rules = "first: (fsin a) => a\nsecond: (fsin (fcos a)) => a");
}

TEST(thousands_of_rules_each_find_their_constant)
{
    Text rules = {.arena = test_arena()};
    for (unsigned i = 100; i < 5000; i++)
        text_format(&rules, "r%u: (iadd a %u) => (ixor a %u)\n", i, i, i + 1);
    assert_becomes("(iadd 4321 (iadd a 100))", "(ixor a 4231)", .rules = rules.items);
}

TEST(loops_are_stopped_and_named)
{
    const char *rules =
        "settles: (fexp a) => (fsin a)\nthere: (fsin a) => (fcos a)\nback: (fcos a) => (fsin a)";
    const char *reason = optimized("(fexp a)", (Setup){.rules = rules});
    assert_contains(reason, "these rules loop");
    assert_contains(reason, "there (user.rules:2)");
    assert_contains(reason, "back (user.rules:3)");
    assert_lacks(reason, "settles");
    /* Each turn of this loop takes a sweep, because the second rule fires below the first. */
    rules = "[late]\nouter: (fabs (fsin a)) => (fabs (fcos a))\ninner: (fcos a) => (fsin a)";
    assert_contains(optimized("(fabs (fsin a))", (Setup){.rules = rules}),
                    "loop: outer (user.rules:2), inner");
    assert_contains(optimized("(fadd a b)", (Setup){.rules = "swap: (fadd a b) => (fadd b a)"}),
                    "loop: swap");
    assert_contains(optimized("(fsin a)", (Setup){.rules = "grow: (fsin a) => (fsin (fsin a))"}),
                    "loop: grow");
    assert_contains(optimized("(fsub a b)", (Setup){.rules = "undo: (fadd a (fneg b)) => (fsub a b)"}),
                    "sub_to_add");
}

TEST(rules_and_folding_can_be_switched_off)
{
    assert_becomes("(iadd a (imul 2 3))", "(iadd a 6)", .size = 32);
    assert_stays("(iadd a (imul 2 3))", .disabled_pass = "fold_constants");
    assert_becomes("(ult (iand a 7) 8)", "true", .size = 32);
    assert_stays("(ult (iand a 7) 8)", .disabled_pass = "fold_constants");
    assert_stays("(imul a 1)", .disabled_rule = "imul_one");
    assert_stays("(imul a 1)", .disabled_rule = "imul_*");
    assert_becomes("(imul a 1)", "there is no rule 'imul_uno'", .disabled_rule = "imul_uno");
}

int test_matching(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commutative_operations_match_either_way),
        cmocka_unit_test(rules_hold_at_every_size_unless_they_name_one),
        cmocka_unit_test(guards_hold_rules_back),
        cmocka_unit_test(conditions_must_be_known_to_hold),
        cmocka_unit_test(a_condition_must_hold_on_every_device),
        cmocka_unit_test(patterns_look_through_splats),
        cmocka_unit_test(options_are_tested_at_the_rules_size),
        cmocka_unit_test(the_users_rules_come_first_and_are_counted),
        cmocka_unit_test(thousands_of_rules_each_find_their_constant),
        cmocka_unit_test(loops_are_stopped_and_named),
        cmocka_unit_test(rules_and_folding_can_be_switched_off),
    };
    return cmocka_run_group_tests_name("matching", tests, NULL, NULL);
}
