/* The command's small parts. */
#include "base/escape.h"
#include "base/jobs.h"
#include "record/base64.h"
#include "report/sample.h"
#include "support/support.h"

#include <sched.h>

/* The two-sided 5% points, as any table of the distribution has them. */
TEST(critical_t_matches_the_table)
{
    static const double table[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},   {4, 2.776},
                                      {9, 2.262},  {30, 2.042}, {100, 1.984}, {200000, 1.960}};
    for (size_t i = 0; i < ARRAY_SIZE(table); i++)
        assert_float_equal(sample_critical_t((size_t)table[i][0]), table[i][1], 0.0005);
}

TEST(base64_matches_rfc_4648)
{
    static const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t length = 0; length < ARRAY_SIZE(encoded); length++) {
        assert_string_equal(base64_encode(test_arena(), "foobar", length), encoded[length]);
        size_t size;
        const uint8_t *bytes = base64_decode(test_arena(), encoded[length], &size);
        assert_int_equal(size, length);
        assert_memory_equal(bytes, "foobar", length);
    }
}

TEST(words_survive_a_shell)
{
    assert_string_equal(escape_word(test_arena(), "/home/me/game-1.2"), "/home/me/game-1.2");
    assert_string_equal(escape_word(test_arena(), "Baldur's $(gate)"), "'Baldur'\\''s $(gate)'");
}

enum { JOB_COUNT = 5000 };

typedef struct {
    uint32_t results[JOB_COUNT];
    size_t finished, misplaced;
} Counting;

static void *work(void *context, size_t index, Arena *arena)
{
    (void)arena;
    uint32_t *result = &((Counting *)context)->results[index];
    if (index % 97 == 0)
        sched_yield();
    ++*result;
    return result;
}

static bool finish(void *context, void *result)
{
    Counting *counting = context;
    counting->misplaced += result != &counting->results[counting->finished++] || *(uint32_t *)result != 1;
    return true;
}

TEST(jobs_finish_once_and_in_order)
{
    Counting counting = {0};
    jobs_run(&(Jobs){JOB_COUNT, work, finish, &counting, 7});
    assert_int_equal(counting.finished, JOB_COUNT);
    assert_int_equal(counting.misplaced, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_t_matches_the_table),
        cmocka_unit_test(base64_matches_rfc_4648),
        cmocka_unit_test(words_survive_a_shell),
        cmocka_unit_test(jobs_finish_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
