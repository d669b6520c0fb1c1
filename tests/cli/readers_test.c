#include "foz_test.h"
#include "log/read/base64.h"
#include "log/read/jobs.h"
#include "log/read/scan.h"
#include "log/report/escape.h"
#include "log/report/sample.h"
#include "support/support.h"

#include <sched.h>
#include <string.h>

/* The two-sided 5% points, as any table of the distribution has them. */
static void critical_t_matches_the_table(void **state)
{
    (void)state;
    static const double table[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},   {4, 2.776},
                                      {9, 2.262},  {30, 2.042}, {100, 1.984}, {200000, 1.960}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_float_equal(sample_critical_t((size_t)table[i][0]), table[i][1], 0.0005);
}

static void base64_matches_rfc_4648(void **state)
{
    (void)state;
    static const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    LogPool pool = {0};
    for (size_t length = 0; length < COUNT_OF(encoded); length++) {
        assert_string_equal(base64_encode(&pool, (const uint8_t *)"foobar", length), encoded[length]);
        size_t size;
        const uint8_t *bytes = base64_decode(&pool, encoded[length], &size);
        assert_int_equal(size, length);
        assert_memory_equal(bytes, "foobar", length);
    }
    log_pool_release(&pool);
}

static void words_survive_a_shell(void **state)
{
    (void)state;
    LogPool pool = {0};
    assert_string_equal(escape_word(&pool, "/home/me/game-1.2"), "/home/me/game-1.2");
    assert_string_equal(escape_word(&pool, "Baldur's $(gate)"), "'Baldur'\\''s $(gate)'");
    log_pool_release(&pool);
}

static const char sample[] =
    "{\"a\\u00e9\": [1, -2.5e1, {}, [true]], \"b\": \"x\\\"\\ud83d\\ude00\", \"c\": null, \"d\" : false}";

static void scanning_decodes_values(void **state)
{
    (void)state;
    Scan scan = {0};
    const Token *root = scan_line(&scan, sample, strlen(sample));
    const Token *array = token_member(root, "a\u00e9");
    assert_true(array && array->count == 4 && array[1].number == 1 && array[2].number == -25);
    assert_string_equal(token_text(root, "b"), "x\"\U0001f600");
    assert_null(token_member(root, "c"));
    assert_int_equal(token_member(root, "d")->type, TOKEN_FALSE);
    scan_release(&scan);
}

static void scanning_tells_a_cut_from_damage(void **state)
{
    (void)state;
    Scan scan = {0};
    for (size_t length = 1; length < strlen(sample); length++)
        assert_true(!scan_line(&scan, sample, length) && scan.cut_off);
    const char *damaged[] = {"{\"a\" 1}",        "{\"a\": 1,}",  "{\"a\": [1 2]}", "{\"a\": [1}]",
                             "{a: 1}",           "{\"a\": nan}", "{\"a\": 0x1}",   "{\"a\": 1.2.3}",
                             "{\"a\": \"\\q\"}", "{} {}",        "{\"a\": }"};
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_true(!scan_line(&scan, damaged[i], strlen(damaged[i])) && !scan.cut_off);
    char deep[1000];
    assert_true(!scan_line(&scan, memset(deep, '[', sizeof deep), sizeof deep) && !scan.cut_off);
    scan_release(&scan);
}

enum { JOB_COUNT = 5000 };

typedef struct {
    uint32_t results[JOB_COUNT];
    size_t started, finished, misplaced;
} Counting;

static void *next_job(void *context)
{
    Counting *counting = context;
    return counting->started < JOB_COUNT ? &counting->results[counting->started++] : NULL;
}

static void work(void *context, void *job)
{
    uint32_t *result = job;
    if ((result - ((Counting *)context)->results) % 97 == 0)
        sched_yield();
    ++*result;
}

static void finish(void *context, void *job)
{
    Counting *counting = context;
    counting->misplaced += job != &counting->results[counting->finished++] || *(uint32_t *)job != 1;
}

static void jobs_finish_once_and_in_order(void **state)
{
    (void)state;
    Counting counting = {0};
    jobs_run(&(Jobs){next_job, work, finish, &counting, 7});
    assert_int_equal(counting.finished, JOB_COUNT);
    assert_int_equal(counting.misplaced, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_t_matches_the_table),
        cmocka_unit_test(base64_matches_rfc_4648),
        cmocka_unit_test(words_survive_a_shell),
        cmocka_unit_test(scanning_decodes_values),
        cmocka_unit_test(scanning_tells_a_cut_from_damage),
        cmocka_unit_test(jobs_finish_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + foz_run_tests();
}
