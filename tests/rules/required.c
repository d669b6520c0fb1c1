/* Subtraction and negation, comparisons with zero, and fused multiply-adds. */
#include "expression.h"
#include "ir/float_bits.h"
#include "suites.h"

#define LOWER_SUB (MACHINE | OPT_BIT(LOWER_SUB))
#define LOWER_NEGATE (MACHINE | OPT_BIT(LOWER_NEGATE))
#define LOWER_FSAT (MACHINE | OPT_BIT(LOWER_FSAT))
#define FUSE (MACHINE | OPT_BIT(FUSE_FFMA32))
#define SPLIT (MACHINE | OPT_BIT(LOWER_FFMA32))

TEST(subtraction_is_lowered_early_and_rebuilt_late)
{
    assert_becomes("(fsub a b)", "(fadd a (fneg b))", .stops_after_main = true);
    assert_becomes("(isub a b)", "(iadd a (ineg b))", .stops_after_main = true);
    assert_stays("(fsub a b)", .stops_after_main = true, .disabled_rule = "sub_to_add");
    assert_stays("(fsub a 2.0)", .options = 0);
    assert_becomes("(fsub a 2.0)", "(fadd a -2.0)", .options = MACHINE);
    assert_becomes("(fadd (fneg b) a)", "(fsub a b)", .options = MACHINE);
    assert_becomes("(iadd (ineg b) a)", "(isub a b)", .options = MACHINE);
    assert_becomes("(fsub a b)", "(fadd a (fneg b))", .options = LOWER_SUB);
    assert_becomes("(isub a b)", "(iadd a (ineg b))", .options = LOWER_SUB);
}

TEST(negation_is_lowered_only_late)
{
    assert_becomes("(fneg a)", "(fsub -0.0 a)", .options = LOWER_NEGATE);
    assert_becomes("(ineg a)", "(isub 0 a)", .options = LOWER_NEGATE);
    assert_stays("(fneg a)", .options = LOWER_NEGATE, .stops_after_main = true);
    assert_becomes("(fmul (fneg a) (fneg b))", "(fmul a b)", .options = LOWER_NEGATE);
    assert_stays("(fsub a b)", .options = LOWER_NEGATE | LOWER_SUB);
    assert_stays("(isub a b)", .options = LOWER_NEGATE | LOWER_SUB);
    assert_stays("(fsub 0.0 a)", .size = 32);
}

TEST(a_negative_clamp_saturates)
{
    static const char *const clamps[] = {"(fmin (fmax a -1.0) 0.0)", "(fmax (fmin a 0.0) -1.0)"};
    for (size_t i = 0; i < ARRAY_SIZE(clamps); i++) {
        assert_becomes(clamps[i], "(fneg (fsat (fneg a)))", .options = MACHINE);
        assert_becomes(clamps[i], "(fsub -0.0 (fsat (fsub -0.0 a)))", .options = LOWER_NEGATE);
        assert_stays(clamps[i], .options = LOWER_FSAT);
        assert_stays(clamps[i], .options = MACHINE, .withheld = IR_FREEDOM_NSZ);
        assert_stays(clamps[i], .options = MACHINE, .disabled_rule = "fsat_negative_*clamp*");
        assert_stays(clamps[i], .is_fast = false);
    }
}

TEST(negation_moves_under_a_saturation)
{
    const char *sum = "(fsat (fneg (fadd a b)))", *product = "(fsat (fneg (fmul a b)))";
    assert_becomes(sum, "(fsat (fadd (fneg a) (fneg b)))", .options = LOWER_SUB);
    assert_becomes(product, "(fsat (fmul (fneg a) b))", .options = MACHINE);
    assert_stays(sum, .options = MACHINE, .also_used = "(fadd a b)");
    assert_stays(sum, .options = MACHINE, .also_used = "(fneg (fadd a b))");
    assert_stays(product, .options = MACHINE, .also_used = "(fmul a b)");
    assert_stays(product, .options = LOWER_FSAT, .stops_after_main = true);
    assert_stays(product, .options = MACHINE, .disabled_rule = "fsat_fneg_*");
}

TEST(negation_moves_out_of_a_product)
{
    assert_becomes("(fmul b (fneg a))", "(fneg (fmul a b))", .options = MACHINE);
    assert_becomes("(fmul b (fneg a))", "(fneg (fmul a b))", .options = LOWER_FSAT);
    assert_stays("(fsat (fmul (fneg a) b))", .options = MACHINE);
    assert_becomes("(fsat (fmul (fneg a) b))", "(fsat (fneg (fmul a b)))", .options = MACHINE,
                   .also_used = "(fmul (fneg a) b)");
    assert_stays("(fmul b (fneg a))", .options = MACHINE, .disabled_rule = "fmul_fneg_outward");
}

TEST(two_comparisons_with_zero_become_one)
{
    static const char *const cases[][3] = {
        {"any_zero", "(ior (feq a 0.0) (feq b 0.0))", "(feq (nmin (fabs a) (fabs b)) 0.0)"},
        {"any_nonzero", "(ior (fneu a 0.0) (fneu b 0.0))", "(fneu (fadd (fabs a) (fabs b)) 0.0)"},
        {"all_zero", "(iand (feq a 0.0) (feq b 0.0))", "(feq (fadd (fabs a) (fabs b)) 0.0)"},
        {"all_nonzero", "(iand (fneu a 0.0) (fneu b 0.0))", "(fneu (nmin (fabs a) (fabs b)) 0.0)"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_becomes(cases[i][1], cases[i][2], .size = 32, .lanes = 2);
        assert_stays(cases[i][1], .disabled_rule = cases[i][0]);
    }
    for (unsigned size = 16; size <= 64; size *= 2)
        assert_becomes(test_format("(ior (feq a@%u 0.0) (feq b@%u 0.0))", size, size), cases[0][2],
                       .size = size);
    assert_becomes("(ior (feq a@16 0.0) (feq b@32 0.0))", cases[0][1], .size = 32);
    assert_becomes("(ior (feq a@32 0.0) (feq b@32 0.0))", cases[0][1],
                   .also_used = "(ixor (feq a@32 0.0) (feq b@32 0.0))");
}

TEST(fusing_is_a_choice_for_each_size)
{
    const char *apart = "(fadd (fmul a b) c)", *fused = "(ffma a b c)";
    for (unsigned chosen = 0; chosen < 3; chosen++) {
        for (unsigned size = 16; size <= 64; size *= 2) {
            bool is_chosen = size == 16U << chosen;
            assert_becomes(apart, is_chosen ? fused : apart, .size = size,
                           .options = MACHINE | OPT_BIT(FUSE_FFMA16) << chosen);
            assert_becomes(fused, is_chosen ? apart : fused, .size = size,
                           .options = MACHINE | OPT_BIT(LOWER_FFMA16) << chosen);
        }
    }
    assert_becomes(fused, apart, .options = SPLIT | FUSE, .stops_after_main = true);
    assert_stays(fused, .options = SPLIT | FUSE);
    assert_stays(apart, .options = FUSE, .disabled_rule = "fuse_*");
}

TEST(precise_arithmetic_keeps_its_rounding)
{
    const char *apart = "(fadd (fmul a b) c)", *fused = "(ffma a b c)";
    assert_stays(apart, .options = FUSE, .flags = IR_FLAG_NO_CONTRACTION);
    assert_stays(apart, .options = FUSE, .withheld = IR_FREEDOM_CONTRACT);
    assert_stays(fused, .options = SPLIT | FUSE, .flags = IR_FLAG_NO_CONTRACTION);
    assert_becomes(fused, apart, .options = SPLIT, .flags = IR_FLAG_NO_CONTRACTION);
    assert_becomes(apart, fused, .options = FUSE | OPT_BIT(UNFUSED_FFMA), .flags = IR_FLAG_NO_CONTRACTION);
}

/* On these small values no step rounds, so every way of computing must agree exactly. */
TEST(every_combination_of_options_computes_the_same)
{
    static const OptOptions choices[] = {
        OPT_BIT(LOWER_FFMA16) * 7, OPT_BIT(FUSE_FFMA16) * 7, OPT_BIT(LOWER_FLRP16) * 7,
        OPT_BIT(LOWER_SUB),        OPT_BIT(LOWER_NEGATE),    OPT_BIT(LOWER_FSAT),
        OPT_BIT(LOWER_FDIV),       OPT_BIT(LOWER_FPOW),      OPT_BIT(LOWER_FFRACT),
    };
    const char *expression = "(fsub (ffma (fneg a) (fdiv b c) (flrp a b (fsat (fneg (fmul a b))))) "
                             "(fadd (fmul (fpow c b) (fmax (fmin a 0.0) -1.0)) (ffract (fsub (fneg b) a))))";
    for (unsigned combination = 0; combination < 1U << ARRAY_SIZE(choices); combination++) {
        Setup setup = {.size = 16 << combination % 3, .options = MACHINE};
        for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
            setup.options |= combination >> i & 1 ? choices[i] : 0;
        Program *program = program_parse(expression, setup);
        uint64_t inputs[] = {ir_float_to_bits(-0.25, setup.size), ir_float_to_bits(3, setup.size),
                             ir_float_to_bits(2, setup.size)};
        uint64_t result;
        assert_null(program_optimize(program));
        assert_true(program_evaluate(program, inputs, &result));
        assert_int_equal(result, ir_float_to_bits(4.3125, setup.size));
    }
}

int test_required_optimizations(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subtraction_is_lowered_early_and_rebuilt_late),
        cmocka_unit_test(negation_is_lowered_only_late),
        cmocka_unit_test(a_negative_clamp_saturates),
        cmocka_unit_test(negation_moves_under_a_saturation),
        cmocka_unit_test(negation_moves_out_of_a_product),
        cmocka_unit_test(two_comparisons_with_zero_become_one),
        cmocka_unit_test(fusing_is_a_choice_for_each_size),
        cmocka_unit_test(precise_arithmetic_keeps_its_rounding),
        cmocka_unit_test(every_combination_of_options_computes_the_same),
    };
    return cmocka_run_group_tests_name("required optimizations", tests, NULL, NULL);
}
