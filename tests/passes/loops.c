/* Trip counts, of loops that DontUnroll keeps. */
#include "passes_test.h"

#include "ir/loops.h"
#include "util/text.h"

/* A bracket for each loop, in block order, with the trips and the tests of each counted exit. */
static const char *counts_by(unsigned methods, uint32_t most_trips, const char *statements)
{
    const char *source = "#extension GL_EXT_control_flow_attributes : require\n"
                         "#define FOR [[dont_unroll]] for\n#define DO [[dont_unroll]] do\n"
                         "void main() { %s }";
    const IrShader *shader = optimized_ir(compute_module(test_format(source, statements)), 0);
    Text text = {.arena = test_arena()};
    ir_foreach_block (block, shader->functions) {
        IrLoop loop;
        if (!ir_find_loop(block, &loop))
            continue;
        assert_true(ir_loop_contains(block, loop.latch) && !ir_loop_contains(block, block->merge));
        text_format(&text, "[");
        for (IrCountedExit exit = {0}; ir_next_counted_exit(&loop, methods, most_trips, &exit);)
            text_format(&text, "(%s%u %u)", exit.is_bound ? "<" : "", exit.trips, exit.tests);
        text_format(&text, "]");
    }
    return text_string(&text);
}

#define assert_counts(statements, expected)                                                                  \
    assert_string_equal(counts_by(IR_COUNT_BY_RUNNING, 1000, statements), expected)

TEST(a_test_in_front_runs_once_more_than_the_body)
{
    assert_counts("FOR (int i = 0; i < 100; i++) b.i[0] += i;", "[(100 101)]");
    assert_counts("FOR (int i = 5; i < 5; i++) b.i[0] += i;", "[(0 1)]");
    assert_counts("int i = 0; DO b.i[0] += i; while (++i < 100);", "[(100 100)]");
}

TEST(a_counter_may_be_any_arithmetic)
{
    assert_counts("FOR (int i = 10; i >= -10; i -= 3) b.i[0] += i;", "[(7 8)]");
    assert_counts("FOR (uint i = 1; i != 0; i <<= 1) b.i[0]++;", "[(32 33)]");
    assert_counts("FOR (float x = 0; x < 1; x += 0.125) b.f[0] += x;", "[(8 9)]");
    assert_counts("FOR (int i = 0, j = 9; i < j; i++, j--) b.i[i] = j;", "[(5 6)]");
}

TEST(a_count_that_is_not_known_is_not_given)
{
    assert_counts("FOR (int i = 0; i < u.i; i++) b.i[0] += i;", "[]");
    assert_counts("FOR (int i = u.i; i < 9; i++) b.i[0] += i;", "[]");
    assert_counts("FOR (int i = 0; i < 9; i++) i += b.i[i]++;", "[]");
    assert_counts("FOR (int i = 0; i != 7; i += 2) b.i[0] += i;", "[]");
    assert_counts("FOR (int i = 0; i < u.i; i++) { if (b.i[1]++ > 0) { b.i[2]++; if (i == 3) break; } }",
                  "[]");
}

TEST(counting_stops_at_the_limit)
{
    assert_string_equal(counts_by(IR_COUNT_BY_RUNNING, 9, "FOR (int i = 0; i < 9; i++) b.i[0] += i;"),
                        "[(9 10)]");
    assert_string_equal(counts_by(IR_COUNT_BY_RUNNING, 8, "FOR (int i = 0; i < 9; i++) b.i[0] += i;"), "[]");
}

#define assert_counts_by(methods, statements, expected)                                                      \
    assert_string_equal(counts_by(methods, INT32_MAX, statements), expected)

TEST(a_counter_that_adds_is_counted_at_any_length)
{
    assert_counts_by(0, "FOR (int i = -7; i <= 1000000; i += 7) b.i[0] += i;", "[(142859 142860)]");
    assert_counts_by(0, "FOR (uint i = 90000; i > 0; i += -1) b.i[0]++;", "[(90000 90001)]");
    assert_counts_by(0, "FOR (uint i = 90001; i > 0; i += -2) b.i[0]++;", "[]");
    assert_counts_by(0, "FOR (int i = 0; i < 2147483647; i += 2) b.i[0]++;", "[]");
}

TEST(each_method_finds_a_count_that_the_others_miss)
{
    static const struct {
        IrCountMethod method;
        const char *loop, *counts;
    } rows[] = {
        {IR_COUNT_BY_RUNNING, "int i = 0; i * i < 40; i++", "[(7 8)]"},
        {IR_COUNT_BY_FIRST_TEST, "int i = 0; i + 1 < 1; i += b.i[1]", "[(0 1)]"},
        {IR_COUNT_BY_CONJUNCT, "int i = 0, n = u.i; i < 8 && i != n; i++", "[(<8 9)]"},
        {IR_COUNT_BY_CLAMP, "int i = 0; i < min(u.i, 6); i++", "[(<6 7)]"},
        {IR_COUNT_BY_UNSIGNED_START, "uint i = u.i; i < 9; i += 2", "[(<5 6)]"},
        {IR_COUNT_BY_RANGE, "int i = 0; i < (u.i & 7); i++", "[(<7 8)]"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        const char *loop = test_format("FOR (%s) b.i[0]++;", rows[i].loop);
        assert_counts_by(rows[i].method, loop, rows[i].counts);
        assert_counts_by(0, loop, "[]");
    }
}

TEST(each_exit_and_each_loop_has_its_own_count)
{
    assert_counts("FOR (int i = 0; i < 9; i++) { b.i[0] += i; if (i == 3) break; b.i[1]++; }",
                  "[(9 10)(3 4)]");
    assert_counts("FOR (int i = 0; i < u.i; i++) { if (i == 3) break; b.i[1]++; }", "[(3 4)]");
    assert_counts("FOR (int i = 0; i < 3; i++) FOR (int j = 0; j < 7; j++) b.i[i] += j;", "[(3 4)][(7 8)]");
    assert_counts("FOR (int i = 0; i < 3; i++) FOR (int j = 0; j < i; j++) b.i[i] += j;", "[(3 4)][]");
}

int run_loop_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_test_in_front_runs_once_more_than_the_body),
        cmocka_unit_test(a_counter_may_be_any_arithmetic),
        cmocka_unit_test(a_count_that_is_not_known_is_not_given),
        cmocka_unit_test(counting_stops_at_the_limit),
        cmocka_unit_test(a_counter_that_adds_is_counted_at_any_length),
        cmocka_unit_test(each_method_finds_a_count_that_the_others_miss),
        cmocka_unit_test(each_exit_and_each_loop_has_its_own_count),
    };
    return cmocka_run_group_tests_name("loops", tests, NULL, NULL);
}
