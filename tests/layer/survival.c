/* Games that end badly, and disks that fail. */
#include "suites.h"

#include "record/files.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIPELINES 40

static Game make_many(uint32_t count)
{
    Game game = game_start((GameInfo){0});
    for (uint32_t i = 0; i < count; i++)
        vkDestroyPipeline(game.device, make_compute(game, i % 2 ? shaders.compute : shaders.other_compute, i),
                          NULL);
    return game;
}

static void assert_all_can_be_recompiled(Outcome outcome)
{
    json_foreach (record, outcome.records) {
        Arena arena = {0};
        read_captured(&arena, record);
        arena_free(&arena);
    }
}

static void game_that_is_killed(void)
{
    make_many(PIPELINES);
    sleep(1);
    raise(SIGKILL);
}

TEST(a_kill_loses_nothing_older_than_a_second)
{
    Outcome outcome = launch_finish(launch_start(game_that_is_killed));
    assert_true(WIFSIGNALED(outcome.status));
    assert_records(outcome, PIPELINES);
    assert_all_can_be_recompiled(outcome);
}

static void game_that_destroys_nothing(void)
{
    /* Where the leak checker can see it. */
    static volatile Game game;
    game = make_many(1);
    assert_non_null(game.device);
}

TEST(an_exit_without_clean_up_finishes_the_log)
{
    Outcome outcome = launch(game_that_destroys_nothing);
    assert_at(outcome.records, "/0/stages/0/status", "optimized");
    assert_at(events(outcome, "summary"), "/0/pending", "0");
}

/* Far more work than a second can finish. */
#define BACKLOG 6000

static void game_that_quits_with_a_backlog(void)
{
    Game game = make_many(BACKLOG);
    wait_for_records(BACKLOG, false);
    game_end(game, 0);
}

TEST(quitting_leaves_a_backlog_pending_and_accuses_no_module)
{
    set_variable("VKREFIT_TARGETS", "navi21,a660,a630");
    cpu_set_t before, one;
    sched_getaffinity(0, sizeof before, &before);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pid_t game = launch_start(game_that_quits_with_a_backlog);
    sched_setaffinity(0, sizeof before, &before);

    Outcome outcome = launch_finish(game);
    assert_int_equal(outcome.status, 0);
    assert_records(outcome, BACKLOG);
    assert_at(outcome.records, test_format("/%d/stages/0/status", BACKLOG - 1), "pending");
    assert_int_equal(scratch_find(".cache/vkrefit/guard/*.crashed").count, 0);
}

static void game_with_many_pipelines(void)
{
    game_end(make_many(PIPELINES), 0);
}

TEST(what_does_not_fit_in_the_queue_is_captured_for_later)
{
    set_variable("VKREFIT_QUEUE_MIB", "0");
    set_variable("VKREFIT_QUIET", NULL);
    Outcome outcome = launch(game_with_many_pipelines);
    assert_records(outcome, PIPELINES);
    assert_at(outcome.records, "/0/stages/0/status", "pending");
    assert_contains(outcome.errors, "40 left for 'vkrefit compile'");
    assert_all_can_be_recompiled(outcome);
}

TEST(a_damaged_module_in_the_folder_is_stored_again)
{
    const char *name = test_format("capture/%s.spv", hash_text(shaders.compute.hash));
    scratch_write(name, arena_allocate(test_arena(), shaders.compute.size, 1), shaders.compute.size);
    assert_all_can_be_recompiled(launch(compute_game));
}

static void game_on_a_full_disk(void)
{
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, 4000}), 0);
    game_with_many_pipelines();
}

TEST(a_full_disk_costs_one_line_and_leaves_whole_records)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_on_a_full_disk);
    assert_count(outcome.errors, "\n", 1);
    assert_contains(outcome.errors, "cannot write");
    assert_in_range(json_length(outcome.records), 1, PIPELINES - 1);
    assert_all_can_be_recompiled(outcome);
}

static void game_that_expects_substitutes(void)
{
    watch_driver();
    game_with_many_pipelines();
    assert_int_not_equal(last_request().code[0], shaders.compute.hash);
}

TEST(unwritable_folders_cost_one_line_and_substitution_goes_on)
{
    scratch_write_text("file", "");
    set_variable("VKREFIT_DIR", scratch_path("file/capture"));
    set_variable("XDG_CACHE_HOME", scratch_path("file/cache"));
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_QUIET", NULL);
    Outcome outcome = launch(game_that_expects_substitutes);
    assert_count(outcome.errors, "\n", 1);
    assert_contains(outcome.errors, "file/capture: Not a directory");

    set_variable("VKREFIT_DIR", NULL);
    set_variable("HOME", NULL);
    outcome = launch(game_that_expects_substitutes);
    assert_count(outcome.errors, "\n", 1);
    assert_contains(outcome.errors, "VKREFIT_DIR");
}

static void game_that_forks(void)
{
    Game game = make_many(PIPELINES);
    for (int i = 0; i < 8; i++) {
        make_compute(game, shaders.compute, PIPELINES + i);
        pid_t child = fork();
        if (child == 0) {
            /* This takes the layer's lock, which a worker may have held. */
            vkDestroyPipeline(game.device, VK_NULL_HANDLE, NULL);
            _exit(0);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    game_end(game, PIPELINES + 8);
}

TEST(a_fork_during_work_harms_neither_process)
{
    Outcome outcome = launch(game_that_forks);
    assert_int_equal(outcome.log_count, 1);
    assert_records(outcome, PIPELINES + 8);
}

static void game_whose_child_plays_too(void)
{
    compute_game();
    pid_t child = fork();
    if (child == 0) {
        Game game = game_start((GameInfo){0});
        make_compute(game, shaders.compute, 3);
        game_end(game, 0);
        return;
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(a_forked_child_has_its_own_log)
{
    Outcome outcome = launch(game_whose_child_plays_too);
    assert_int_equal(outcome.log_count, 2);
    assert_at(events(outcome, "summary"), "/0/pipelines", "1");
    assert_at(events(outcome, "summary"), "/1/pipelines", "1");
}

int test_survival(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_kill_loses_nothing_older_than_a_second),
        LAYER_TEST(an_exit_without_clean_up_finishes_the_log),
        LAYER_TEST(quitting_leaves_a_backlog_pending_and_accuses_no_module),
        LAYER_TEST(what_does_not_fit_in_the_queue_is_captured_for_later),
        LAYER_TEST(a_damaged_module_in_the_folder_is_stored_again),
        LAYER_TEST(a_full_disk_costs_one_line_and_leaves_whole_records),
        LAYER_TEST(unwritable_folders_cost_one_line_and_substitution_goes_on),
        LAYER_TEST(a_fork_during_work_harms_neither_process),
        LAYER_TEST(a_forked_child_has_its_own_log),
    };
    return cmocka_run_group_tests_name("survival", tests, NULL, NULL);
}
