#include "expression.h"
#include "suites.h"

#include <string.h>

static const char *error_in(const char *text, size_t size)
{
    VkrefitError error;
    VkrefitCompilerInfo info = {.rule_files = &(VkrefitRuleFile){"f", text, size}, .rule_file_count = 1};
    VkrefitCompiler *compiler = vkrefit_compiler_create(&info, &error);
    const char *message = compiler ? "" : test_format("%s", error.message);
    vkrefit_compiler_destroy(compiler);
    return message;
}

TEST(errors_give_place_and_cause)
{
    static const char *const cases[][2] = {
        {"(fadd a b) => a", "f:1:1: expected a rule's name, but found '('"},
        {"r (fadd a b) => a", "f:1:3: expected ':' after the rule's name"},
        {"r: a => a", "f:1:4: expected a pattern"},
        {"\n\r\n# c\rr: (fadder a b) => a", "f:4:5: unknown operation 'fadder'"},
        {"r: (fadd a) => a", "f:1:4: fadd takes 2 operands, not 1"},
        {"r: (fneg a a a a a a) => a", "f:1:4: fneg takes 1 operand, not 6"},
        {"r: (fadd a b => a", "f:1:14: expected ')', but found '='"},
        {"r: (fadd a b)) => a", "f:1:14: expected '=>', but found ')'"},
        {"r: (fadd a b) -> a", "f:1:15: expected '=>'"},
        {"r: (fadd a b) =>", "f:1:17: expected a variable, a number or '(', but the line ends"},
        {"r: (fadd a b) => c", "f:1:18: the pattern has no variable 'c'"},
        {"r: (fadd a b) => a b", "f:1:20: expected needs, if, where"},
        {"r: (fadd a b) => a needs fast", "f:1:26: expected a freedom"},
        {"r: (fadd a b) => a needs", "f:1:25: expected a freedom"},
        {"r: (fadd a b) => a if fuse", "f:1:23: unknown option 'fuse'"},
        {"r: (fadd a b) => a also daz", "f:1:25: expected a float mode"},
        {"r: (fadd a b) => a where (fadd a b)", "f:1:26: this is a float, but a boolean is needed"},
        {"r: (fadd a b) => (iadd a b)", "f:1:24: this is a float, but an integer is needed"},
        {"r: (feq a b) => a", "f:1:17: this is a float, but a boolean is needed"},
        {"r: (iadd a 1.5) => a", "f:1:12: this is a float, but an integer is needed"},
        {"r: (fadd a@16 b@32) => a", "f:1:15: no bit size fits here"},
        {"r: (iadd a@8 300) => a", "f:1:14: no bit size fits here"},
        {"r: (fadd a@24 b) => a", "f:1:12: a size is 8, 16, 32, 64"},
        {"r: (fadd a:twice b) => a", "f:1:12: unknown guard 'twice'"},
        {"r: (fadd a b) => a:once", "f:1:20: only the pattern's operations and variables take guards"},
        {"r: (fadd a 1,5) => a", "f:1:12: '1,5' is not a number"},
        {"r: (fadd a 1.0f) => a", "f:1:12: '1.0f' is not a number"},
        {"r: (fadd a -b) => a", "f:1:12: '-b' is not a number"},
        {"r: (fadd a 1e999) => a", "f:1:12: 1e999 does not fit"},
        {"r: (iadd a 18446744073709551616) => a", "f:1:12: 18446744073709551616 does not fit"},
        {"r: (fadd a $pi) => a", "f:1:12: unknown constant"},
        {"r: (fneg a) => (i2f (f2i a))", "f:1:21: nothing says how many bits this has"},
        {"r: (scaled_reciprocal a b) => a", "f:1:5: scaled_reciprocal is never an instruction"},
        {"r: (fneg a) \xe2\x87\x92 a", "f:1:13: expected '=>', but found the byte 0xE2"},
        {"r: (fadd a NaN) => a", "f:1:12: there is no NaN literal"},
        {"[early]", "f:1:2: expected a phase"},
        {"[late", "f:1:6: expected ']'"},
        {"[late] r", "f:1:8: expected the end of the line"},
        {"r: (fneg a) => a\nr: (fabs a) => a", "f:2:1: the name 'r' is already used on line 1"},
        {"\xff\xfer", "f:1:1: the file is in UTF-16"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_contains(error_in(cases[i][0], strlen(cases[i][0])), cases[i][1]);
    assert_contains(error_in("r: (fneg \0) => a", 16),
                    "f:1:10: expected a variable, a number or '(', but found the byte 0x00");
}

static const char *nested(const char *opening, unsigned depth)
{
    Text text = {.arena = test_arena()};
    text_format(&text, "r: ");
    for (unsigned i = 0; i < depth; i++)
        text_format(&text, "%s", opening);
    text_format(&text, "a");
    for (unsigned i = 0; i < depth; i++)
        text_format(&text, ")");
    text_format(&text, " => a");
    return error_in(text.items, text.count);
}

TEST(oversized_rules_are_refused)
{
    assert_string_equal(nested("(fneg ", RULE_MAX_NODES - 2), "");
    assert_contains(nested("(fneg ", RULE_MAX_NODES - 1), "at most 160 operations and operands");
    assert_contains(nested("(fneg ", 100000), "at most 160 operations and operands");
    assert_string_equal(nested("(fadd a ", RULE_MAX_COMMUTATIVE), "");
    assert_contains(nested("(fadd a ", RULE_MAX_COMMUTATIVE + 1), "at most 12 commutative operations");
}

TEST(files_are_read_as_editors_save_them)
{
    static const char *const files[] = {
        "[late]\nr: (fsin a) => (fcos a) needs nsz nnan\n",
        "[late]\nr: (fsin a) => (fcos a) needs nsz nnan",
        "\xef\xbb\xbf[late]\r\n\r\nr: (fsin a) => (fcos a) needs nsz nnan\r\n",
        "[late]\rr: (fsin a) => (fcos a) needs nsz nnan\r",
        "\t[ late ]\t# caf\xc3\xa9\n\tr\t:\t( fsin\ta )\t=>\t(fcos a)\tneeds nsz, nnan\t# \xe9\n \n",
        "[late]\nr:\xc2\xa0(fsin a) =>\xc2\xa0(fcos a) needs\xc2\xa0nsz nnan\xc2\xa0",
        "[late]\nr:(fsin a)=>(fcos a)needs nsz needs nnan#",
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        assert_becomes("(fsin a)", "(fcos a)", .rules = files[i], .is_fast = true);
        assert_stays("(fsin a)", .rules = files[i], .is_fast = true, .withheld = IR_FREEDOM_NNAN);
        assert_stays("(fsin a)", .rules = files[i], .is_fast = true, .stops_after_main = true);
    }
    assert_string_equal(error_in("", 0), "");
}

TEST(numbers_have_several_spellings)
{
    static const char *const spellings[] = {"2", "2.", "2.0", "+2.0", "20e-1", ".2E1", "0x1p1"};
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
        assert_becomes("(fmul a 2.0)", "(fadd a a)",
                       .rules = test_format("r: (fmul a %s) => (fadd a a)", spellings[i]));
    assert_stays("(fpow a b)", .rules = "r: (fpow a inf) => a");
    assert_becomes("(fpow a -inf)", "a", .rules = "r: (fpow a -infinity) => a");
    assert_becomes("(iadd a 10)", "a", .rules = "r: (iadd a 010) => a");
    assert_becomes("(iadd a@32 -2)", "a", .rules = "r: (iadd a 0xFFFFFFFE) => a");
}

int test_syntax(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_give_place_and_cause),
        cmocka_unit_test(oversized_rules_are_refused),
        cmocka_unit_test(files_are_read_as_editors_save_them),
        cmocka_unit_test(numbers_have_several_spellings),
    };
    return cmocka_run_group_tests_name("syntax", tests, NULL, NULL);
}
