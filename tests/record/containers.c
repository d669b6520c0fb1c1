/* What the layer needs of arenas and sets, and the compiler does not. */
#include "support/support.h"
#include "util/hash_set.h"

TEST(an_arena_with_no_failure_says_when_it_is_exhausted)
{
    Arena arena = {0};
    assert_null(arena_allocate(&arena, SIZE_MAX / 2, 4));
    assert_true(arena.exhausted);
    Words words = {0};
    assert_true(array_push(&arena, &words, 7));
    assert_int_equal(words.items[0], 7);
    arena_free(&arena);
}

/* As a game does with its objects, all day. */
TEST(a_set_survives_endless_additions_and_removals_and_does_not_grow)
{
    enum { KEYS = 500 };
    static uint64_t keys[KEYS];
    bool is_present[KEYS] = {0};
    Arena arena = {0};
    HashSet set = {0};
    uint32_t random = 1;
    for (uint64_t step = 0; step < 200000; step++) {
        size_t i = (random = hash_combine(random, step)) % KEYS;
        assert_int_equal(hash_set_find_number(&set, keys[i]) == &keys[i], is_present[i]);
        if (is_present[i]) {
            hash_set_remove_number(&set, &keys[i]);
        } else {
            keys[i] = step + 1;
            hash_set_number_slot(&arena, &set, keys[i])->item = &keys[i];
        }
        is_present[i] = !is_present[i];
    }
    assert_in_range(set.capacity, KEYS, 16 * KEYS);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_with_no_failure_says_when_it_is_exhausted),
        cmocka_unit_test(a_set_survives_endless_additions_and_removals_and_does_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
