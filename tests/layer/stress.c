/* Many threads and many pipelines. */
#include "suites.h"

#include <malloc.h>
#include <pthread.h>

#define THREADS 16
#define REPEATED_KINDS 32

/* Set if a sanitizer has taken over malloc(). */
extern size_t sanitizer_bytes_in_use(void) __asm__("__sanitizer_get_current_allocated_bytes")
    __attribute__((weak));

static size_t bytes_in_use(void)
{
    if (sanitizer_bytes_in_use)
        return sanitizer_bytes_in_use();
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

typedef struct {
    Game game;
    uint32_t total, kinds;
    atomic_uint next;
} Work;

static void *churn(void *argument)
{
    Work *work = argument;
    for (uint32_t index; (index = work->next++) < work->total;) {
        VkPipeline pipeline = make_compute(work->game, shaders.compute, index % work->kinds);
        if (index % 64 == 0)
            set_name(work->game, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "churned");
        vkDestroyPipeline(work->game.device, pipeline, NULL);
    }
    return NULL;
}

static void churn_on_threads(Game game, uint32_t total, uint32_t kinds)
{
    Work work = {.game = game, .total = total, .kinds = kinds};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void game_that_repeats_itself(void)
{
    Game game = game_start((GameInfo){0});
    churn_on_threads(game, 1000, REPEATED_KINDS);
    wait_for_records(REPEATED_KINDS, true);
    size_t before = bytes_in_use();
    churn_on_threads(game, 100000, REPEATED_KINDS);
    assert_in_range(bytes_in_use(), 0, before + (256 << 10));
    assert_int_equal(driver()->live_objects, 0);
    game_end(game, 0);
}

TEST(stress_with_repeated_pipelines_keeps_memory_flat)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_that_repeats_itself);
    assert_records(outcome, REPEATED_KINDS);
    assert_count(at(outcome.records, ""), "\"substituted\":true", REPEATED_KINDS);
}

static uint32_t distinct_count(void)
{
    const char *given = getenv("STRESS_PIPELINES");
    return given ? (uint32_t)strtoul(given, NULL, 10) : 8000;
}

static void game_that_never_repeats_itself(void)
{
    Game game = game_start((GameInfo){0});
    size_t before = bytes_in_use();
    churn_on_threads(game, distinct_count(), UINT32_MAX);
    /* The queue, the cache in memory, and the compiles in progress. */
    assert_in_range(bytes_in_use(), 0, before + ((1 + 16 + 8) << 20));
    game_end(game, 0);
}

TEST(stress_with_distinct_pipelines_keeps_memory_bounded_and_loses_none)
{
    set_variable("VKREFIT_QUEUE_MIB", "1");
    assert_records(launch(game_that_never_repeats_itself), distinct_count());
}

int test_stress(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(stress_with_repeated_pipelines_keeps_memory_flat),
        LAYER_TEST(stress_with_distinct_pipelines_keeps_memory_bounded_and_loses_none),
    };
    return cmocka_run_group_tests_name("stress", tests, NULL, NULL);
}
