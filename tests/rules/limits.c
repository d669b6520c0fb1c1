/* What the matcher and the folder refuse, whatever a rule says. */
#include "expression.h"
#include "suites.h"

enum { FTZ = IR_FLOAT_FLUSH_DENORMALS, RTZ = IR_FLOAT_ROUND_TO_ZERO };

TEST(freedoms_come_from_the_contract_and_the_instruction)
{
    assert_stays("(fmul a 0.0)", .is_fast = false);
    assert_becomes("(fmul a 0.0)", "0.0", .is_fast = true);
    for (unsigned freedom = IR_FREEDOM_NNAN; freedom <= IR_FREEDOM_NSZ; freedom *= 2)
        assert_stays("(fmul a 0.0)", .options = MACHINE, .withheld = freedom);
    assert_stays("(fsin a)", .rules = "r: (fsin a) => a  needs nsz  required");
}

TEST(pinned_arithmetic_stays)
{
    assert_stays("(fmul a 1.0)", .flags = IR_FLAG_PINNED, .is_fast = true);
    assert_stays("(fadd a (fneg b))", .flags = IR_FLAG_NO_CONTRACTION);
    assert_stays("(fneg (fneg a))", .root_flags = IR_FLAG_PINNED);
    assert_stays("(flt (fabs a) 0.0)", .flags = IR_FLAG_PINNED);
    assert_becomes("(iadd a 0)", "a", .flags = IR_FLAG_PINNED);
    assert_becomes("(fmul 2.0 3.0)", "6.0", .flags = IR_FLAG_PINNED);
    assert_stays("(fdiv 1.0 3.0)", .flags = IR_FLAG_PINNED, .is_fast = true);

    assert_becomes("(fmul a 1.0)", "a", .flags = IR_FLAG_PINNED, .options = MACHINE);
    assert_stays("(fmul a 0.0)", .flags = IR_FLAG_PINNED, .options = MACHINE);
    assert_becomes("(fdiv a b)", "(fmul a (frcp b))", .flags = IR_FLAG_PINNED,
                   .options = MACHINE | OPT_BIT(LOWER_FDIV));
}

TEST(rules_fire_only_in_their_float_modes)
{
    assert_stays("(fmul a 1.0)", .mode = FTZ);
    assert_stays("(fneg (fneg a))", .mode = FTZ, .options = MACHINE);
    assert_becomes("(fmul a 1.0)", "a", .mode = RTZ | IR_FLOAT_KEEP_DENORMALS);
    assert_becomes("(fabs (fneg a))", "(fabs a)", .mode = FTZ | RTZ);
    assert_stays("(fsin a)", .mode = RTZ, .rules = "r: (fsin a) => a");
    assert_stays("(fsin a)", .mode = RTZ | FTZ, .rules = "r: (fsin a) => a  also rtz");
    assert_becomes("(fsin a)", "a", .mode = RTZ, .rules = "r: (fsin a) => a  also rtz");
    assert_becomes("(iabs a)", "a", .mode = RTZ | FTZ, .rules = "r: (iabs a) => a");
}

TEST(folding_obeys_the_float_modes)
{
    assert_becomes("(fadd 1.0 -1e-10)", "1.0", .mode = 0);
    assert_becomes("(fadd 1.0 -1e-10)", "0.99999994", .mode = RTZ);
    assert_becomes("(fadd 65504.0 65504.0)", "65504.0", .mode = RTZ, .size = 16);
    assert_becomes("(u2f@32 0xffffffff@32)", "4.29496704e+09", .mode = RTZ);
    assert_becomes("(fmul 0x1p-126 -0.5)", "-5.87747175e-39", .mode = IR_FLOAT_KEEP_DENORMALS);
    assert_becomes("(fmul 0x1p-126 -0.5)", "-0.0", .mode = FTZ);
    /* Entry points that disagree. */
    assert_contains(optimized("(fmul 0x1p-126 0.5)", (Setup){.mode = FTZ | IR_FLOAT_KEEP_DENORMALS}), "fmul");
    assert_contains(optimized("(fadd 1.0 -1e-10)", (Setup){.mode = RTZ | IR_FLOAT_ROUND_TO_EVEN}), "fadd");
    assert_becomes("(fadd 1.0 2.0)", "3.0", .mode = RTZ | IR_FLOAT_ROUND_TO_EVEN);
}

TEST(folding_leaves_what_devices_do_differently)
{
    assert_stays("(udiv 7 0)", .options = MACHINE);
    assert_stays("(ishl 1 32)", .size = 32);
    assert_stays("(fdiv 0.0 0.0)", .size = 32);
    assert_stays("(fsin 1.0)", .is_fast = false);
    assert_becomes("(fsin 1.0)", "0.841470957", .is_fast = true);
    assert_contains(optimized("(ffma 0.1 10.0 -1.0)", (Setup){0}), "ffma");
    assert_becomes("(ffma 0.5 10.0 -1.0)", "4.0", .size = 32);
    assert_becomes("(fmin 0.0 -0.0)", "-0.0", .size = 32);
    assert_becomes("(nmax -0.0 0.0)", "0.0", .size = 32);
    assert_becomes("(fsat -0.0)", "0.0", .size = 32);
}

TEST(tests_for_nan_stay)
{
    assert_stays("(fneu a a)", .options = MACHINE);
    assert_stays("(inot (flt a b))", .options = MACHINE);
    assert_stays("(fneu a a)", .options = MACHINE, .rules = "r: (fneu a a) => false  needs nnan");
    assert_becomes("(feq a inf)", "(feq a inf)", .options = MACHINE,
                   .rules = "r: (feq a inf) => false  needs ninf");
    assert_contains(optimized("(nmax (nmin a 1.0) 0.0)", (Setup){.options = MACHINE}), "(nmin a 1.0)");
    assert_contains(
        optimized("(fmax (fmin a 1.0) 0.0)", (Setup){.options = MACHINE, .withheld = IR_FREEDOM_NNAN}),
        "(fmin a 1.0)");
}

TEST(spirv_gets_only_what_it_has)
{
    assert_stays("(fadd (fmul a b) c)", .is_fast = true, .options = OPT_BIT(FUSE_FFMA32));
    assert_stays("(ffma a b c)", .is_fast = true, .options = OPT_BIT(LOWER_FFMA32));
    assert_stays("(fsin a)", .rules = "r: (fsin a) => (frcp a)");
    assert_stays("(fsqrt a)", .rules = "r: (fsqrt a) => (fsin a)", .size = 64);
    assert_becomes("(iabs a)", "(ubfe a 1 2)", .rules = "r: (iabs a) => (ubfe a 1 2)");
    assert_stays("(iabs a)", .rules = "r: (iabs a) => (ubfe a 1 2)", .lanes = 2);
    assert_stays("(iabs a)", .rules = "r: (iabs a) => (bit_reverse a)", .size = 16);
    assert_stays("(iabs a)", .rules = "r: (iabs a) => (scaled_reciprocal a 1)", .options = MACHINE);

    Program *program = program_parse("(fabs a)", (Setup){.rules = "r: (fabs a@32) => (f2f (f2f@16 a))"});
    program->shader->capabilities.count = 0;
    assert_null(program_optimize(program));
    assert_string_equal(program_text(program), "(fabs a)");
}

TEST(moved_bits_stay_away_from_float_arithmetic)
{
    const char *rule = "r: (bits_float (iand a@32 0x7fffffff)) => (fabs (bits_float a))";
    const char *masked = "(bits_float (iand a 2147483647))";
    assert_stays(masked, .rules = rule);
    assert_becomes(masked, "(fabs (bits_float a))", .rules = rule, .options = MACHINE);
    assert_becomes("(bcsel c (fsin a) (fsin b))", "(fsin (bcsel c a b))",
                   .rules = "r: (bcsel c (fsin a) (fsin b)) => (fsin (bcsel c a b))");
}

static unsigned flags_of_result(const char *expression, Setup setup, const char *expected)
{
    Program *program = program_parse(expression, setup);
    assert_null(program_optimize(program));
    assert_string_equal(program_text(program), expected);
    return ir_operand(program->sink, 0)->flags;
}

TEST(decorations_are_neither_lost_nor_gained)
{
    const char *before = "(fabs (fneg a))", *after = "(fabs a)";
    assert_int_equal(flags_of_result(before, (Setup){.flags = IR_FLAG_RELAXED}, after), IR_FLAG_RELAXED);
    assert_int_equal(flags_of_result(before, (Setup){.root_flags = IR_FLAG_RELAXED}, before),
                     IR_FLAG_RELAXED);
    assert_int_equal(
        flags_of_result(before, (Setup){.root_flags = IR_FLAG_RELAXED, .options = MACHINE}, after), 0);
    assert_int_equal(
        flags_of_result(before, (Setup){.flags = IR_FLAG_NO_CONTRACTION, .options = MACHINE}, after),
        IR_FLAG_NO_CONTRACTION);

    Setup non_uniform = {.root_flags = IR_FLAG_NON_UNIFORM};
    assert_int_equal(flags_of_result("(iadd (iadd a 1) 2)", non_uniform, "(iadd a 3)"), IR_FLAG_NON_UNIFORM);
    assert_int_equal(flags_of_result("(iadd a 0)", non_uniform, "(copy a)"), IR_FLAG_NON_UNIFORM);
}

int test_limits(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(freedoms_come_from_the_contract_and_the_instruction),
        cmocka_unit_test(pinned_arithmetic_stays),
        cmocka_unit_test(rules_fire_only_in_their_float_modes),
        cmocka_unit_test(folding_obeys_the_float_modes),
        cmocka_unit_test(folding_leaves_what_devices_do_differently),
        cmocka_unit_test(tests_for_nan_stay),
        cmocka_unit_test(spirv_gets_only_what_it_has),
        cmocka_unit_test(moved_bits_stay_away_from_float_arithmetic),
        cmocka_unit_test(decorations_are_neither_lost_nor_gained),
    };
    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}
