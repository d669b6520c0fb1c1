/* Not compiling the same thing twice. */
#include "suites.h"

#include <stdio.h>
#include <unistd.h>

#define ENTRIES ".cache/vkrefit/results/*"

static bool compiles(void (*game)(void))
{
    Outcome outcome = launch(game);
    assert_at(outcome.records, "/0/stages/0/status", "optimized");
    return strcmp(at(outcome.records, "/0/stages/0/cached"), "true") != 0;
}

TEST(a_second_run_gets_the_same_results_from_the_cache)
{
    const Json *first = launch(graphics_game).records, *second = launch(graphics_game).records;
    assert_at(first, "/0/stages/1/cached", "absent");
    assert_at(second, "/0/stages/1/cached", "true");
    assert_at(second, "/0/stages/1/targets", at(first, "/0/stages/1/targets"));
}

TEST(each_setting_that_affects_results_is_in_the_key)
{
    assert_true(compiles(graphics_game));
    scratch_write_text("my.rules", "mine: (fmul a 1.5) => (fmul a 2.5)\n");
    const char *const changes[][2] = {
        {"VKREFIT_MATH", "fast"},
        {"VKREFIT_TARGETS", "a660"},
        {"VKREFIT_RULES", "my.rules"},
        {"VKREFIT_DISABLE_RULES", "mine"},
        {"VKREFIT_DISABLE_PASSES", vkrefit_pass_name(1)},
        {"VKREFIT_OPTIONS", test_format("%s=1", vkrefit_option_name(0))},
    };
    for (size_t i = 0; i < ARRAY_SIZE(changes); i++) {
        set_variable(changes[i][0], changes[i][1]);
        assert_true(compiles(graphics_game));
    }
    assert_false(compiles(graphics_game));
    scratch_write_text("my.rules", "mine: (fmul a 1.5) => (fmul a 3.5)\n");
    assert_true(compiles(graphics_game));
}

static void game_with_near_twins(void)
{
    Game game = game_start((GameInfo){0});
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    VkPipelineRasterizationStateCreateInfo rasterization = {0};
    info.pRasterizationState = &rasterization;
    for (rasterization.cullMode = 0; rasterization.cullMode < 4; rasterization.cullMode++)
        create_graphics(game, &info);
    game_end(game, 4);
}

TEST(pipelines_that_differ_in_other_state_share_a_compile_even_with_no_disk_cache)
{
    set_variable("VKREFIT_CACHE_MIB", "0");
    Outcome outcome = launch(game_with_near_twins);
    assert_count(at(outcome.records, ""), "\"cached\":true", 3 * 2);
    assert_int_equal(scratch_find(ENTRIES).count, 0);
}

static void game_that_reports_its_code(void)
{
    watch_driver();
    compute_game();
    fprintf(stderr, "%s", hash_text(last_request().code[0]));
}

static void flip_a_bit(const char *path)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, 40, SEEK_SET);
    int byte = fgetc(file);
    fseek(file, 40, SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
}

TEST(a_damaged_entry_is_a_miss)
{
    set_variable("VKREFIT_MODE", "substitute");
    const char *code = launch(game_that_reports_its_code).errors;
    VkrefitNames entries = scratch_find(ENTRIES);
    assert_int_equal(entries.count, 2);
    for (int damage = 0; damage < 4; damage++) {
        for (size_t i = 0; i < entries.count; i++) {
            if (damage == 0)
                flip_a_bit(entries.names[i]);
            else if (damage < 3)
                assert_int_equal(truncate(entries.names[i], damage == 1 ? 0 : 50), 0);
        }
        if (damage == 3)
            assert_int_equal(rename(entries.names[0], entries.names[1]), 0);
        Outcome outcome = launch(game_that_reports_its_code);
        assert_string_equal(outcome.errors, code);
        assert_at(outcome.records, "/0/stages/0/cached", "absent");
    }
    assert_false(compiles(compute_game));
}

static void game_with_many_constants(void)
{
    Game game = game_start((GameInfo){0});
    for (uint32_t i = 0; i < 400; i++)
        vkDestroyPipeline(game.device, make_compute(game, shaders.compute, i), NULL);
    game_end(game, 400);
}

TEST(processes_share_a_cache_that_stays_in_bounds)
{
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_TARGETS", "none");
    set_variable("VKREFIT_CACHE_MIB", "1");
    scratch_write_text(".cache/vkrefit/results/0123456789abcdef-mine.txt", "");
    scratch_write_text(".cache/vkrefit/results/0123456789abcdef.12-34.tmp", "");
    pid_t first = launch_start(game_with_many_constants), second = launch_start(game_with_many_constants);
    assert_int_equal(launch_finish(first).status, 0);
    Outcome outcome = launch_finish(second);
    assert_int_equal(outcome.status, 0);
    assert_count(at(outcome.records, ""), "\"substituted\":true", 400);

    /* Each of the 400 entries takes a block of 4 KiB. */
    assert_in_range(scratch_find(ENTRIES).count, 100, 256);
    assert_int_equal(scratch_find(ENTRIES "-mine.txt").count, 1);
    assert_int_equal(scratch_find(ENTRIES ".12-34.tmp").count, 0);
}

int test_cache(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_second_run_gets_the_same_results_from_the_cache),
        LAYER_TEST(each_setting_that_affects_results_is_in_the_key),
        LAYER_TEST(pipelines_that_differ_in_other_state_share_a_compile_even_with_no_disk_cache),
        LAYER_TEST(a_damaged_entry_is_a_miss),
        LAYER_TEST(processes_share_a_cache_that_stays_in_bounds),
    };
    return cmocka_run_group_tests_name("cache", tests, NULL, NULL);
}
