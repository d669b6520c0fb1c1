#include "base/arenas.h"
#include "base/escape.h"
#include "base/jobs.h"
#include "foz_test.h"
#include "record/base64.h"
#include "record/json.h"
#include "report/sample.h"
#include "support/support.h"

#include <sched.h>
#include <string.h>

/* The two-sided 5% points, as any table of the distribution has them. */
static void critical_t_matches_the_table(void **state)
{
    (void)state;
    static const double table[][2] = {{1, 12.706}, {2, 4.303},  {3, 3.182},   {4, 2.776},
                                      {9, 2.262},  {30, 2.042}, {100, 1.984}, {200000, 1.960}};
    for (size_t i = 0; i < ARRAY_SIZE(table); i++)
        assert_float_equal(sample_critical_t((size_t)table[i][0]), table[i][1], 0.0005);
}

static void base64_matches_rfc_4648(void **state)
{
    (void)state;
    static const char *const encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    Arena arena = TOOL_ARENA;
    for (size_t length = 0; length < ARRAY_SIZE(encoded); length++) {
        assert_string_equal(base64_encode(&arena, (const uint8_t *)"foobar", length), encoded[length]);
        size_t size;
        const uint8_t *bytes = base64_decode(&arena, encoded[length], &size);
        assert_int_equal(size, length);
        assert_memory_equal(bytes, "foobar", length);
    }
    arena_free(&arena);
}

static void words_survive_a_shell(void **state)
{
    (void)state;
    Arena arena = TOOL_ARENA;
    assert_string_equal(escape_word(&arena, "/home/me/game-1.2"), "/home/me/game-1.2");
    assert_string_equal(escape_word(&arena, "Baldur's $(gate)"), "'Baldur'\\''s $(gate)'");
    arena_free(&arena);
}

static const char sample[] =
    "{\"a\\u00e9\": [1, -2.5e1, {}, [true]], \"b\": \"x\\\"\\ud83d\\ude00\", \"c\": null, \"d\" : false}";

static const Json *parse(const char *text, size_t length, JsonError *error)
{
    return json_parse(command_arena(), arena_string(command_arena(), text, length), length, error);
}

static void parsing_decodes_values(void **state)
{
    (void)state;
    const Json *root = parse(sample, strlen(sample), NULL);
    const Json *array = json_member(root, "a\u00e9");
    assert_true(json_length(array) == 4 && json_item(array, 0)->whole == 1 &&
                json_item(array, 1)->real == -25);
    assert_string_equal(json_text(root, "b"), "x\"\U0001f600");
    assert_null(json_member(root, "c"));
    assert_true(json_is(json_member(root, "d"), JSON_BOOLEAN) && !json_flag(root, "d"));
}

static void parsing_tells_a_cut_from_damage(void **state)
{
    (void)state;
    JsonError error;
    for (size_t length = 1; length < strlen(sample); length++)
        assert_true(!parse(sample, length, &error) && error.is_cut_off);
    const char *damaged[] = {"{\"a\" 1}",        "{\"a\": 1,}",  "{\"a\": [1 2]}", "{\"a\": [1}]",
                             "{a: 1}",           "{\"a\": nan}", "{\"a\": 0x1}",   "{\"a\": 1.2.3}",
                             "{\"a\": \"\\q\"}", "{} {}",        "{\"a\": }"};
    for (size_t i = 0; i < ARRAY_SIZE(damaged); i++)
        assert_true(!parse(damaged[i], strlen(damaged[i]), &error) && !error.is_cut_off);
    char deep[1000];
    assert_true(!parse(memset(deep, '[', sizeof deep), sizeof deep, &error) && !error.is_cut_off);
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

static void jobs_finish_once_and_in_order(void **state)
{
    (void)state;
    Counting counting = {0};
    jobs_run(&(Jobs){JOB_COUNT, work, finish, &counting, 7});
    assert_int_equal(counting.finished, JOB_COUNT);
    assert_int_equal(counting.misplaced, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_t_matches_the_table),    cmocka_unit_test(base64_matches_rfc_4648),
        cmocka_unit_test(words_survive_a_shell),           cmocka_unit_test(parsing_decodes_values),
        cmocka_unit_test(parsing_tells_a_cut_from_damage), cmocka_unit_test(jobs_finish_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + foz_run_tests();
}
