/* Whom a death in the middle of a compile is blamed on, and what the game is spared: time and memory. */
#include "suites.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The validator takes far longer over it than any test waits. */
static Shader slow_shader(void)
{
    const char *source = "layout(binding = 0) buffer Data { uint v; };\nvoid main() {\n";
    for (int i = 0; i < 250; i++)
        source = test_format("%sif (v == %d) v *= 3; else ", source, i);
    SpirvModule module = test_glsl("comp", test_format("%sv++; }", source));
    size_t size = module.word_count * sizeof *module.words;
    return (Shader){module.words, size, record_module_hash(module.words, size)};
}

static Shader slow;

/* Returns the id of the thread that is compiling it. */
static pid_t start_slow_compile(void)
{
    static Game game;
    game = game_start((GameInfo){0});
    make_compute(game, slow, 0);
    while (scratch_find(".cache/vkrefit/guard/*.compiling").count == 0)
        usleep(1000);
    usleep(30000);
    assert_true(symlink("/proc/self/task", "threads") == 0 || access("threads", F_OK) == 0);
    VkrefitNames threads = scratch_find("threads/*");
    for (size_t i = 0;; i = (i + 1) % threads.count) {
        const char *id = strrchr(threads.names[i], '/') + 1;
        if (strstr(scratch_read(test_format("threads/%s/stat", id)), "(vkrefit-compile) R"))
            return atoi(id);
    }
}

static void game_that_is_interrupted(void)
{
    start_slow_compile();
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static void game_that_is_killed(void)
{
    start_slow_compile();
    raise(SIGKILL);
}

static void game_that_leaves_at_once(void)
{
    start_slow_compile();
    _exit(0);
}

static void game_that_crashes_by_itself(void)
{
    start_slow_compile();
    signal(SIGABRT, SIG_DFL);
    abort();
}

TEST(no_module_is_blamed_for_a_death_outside_the_compiler)
{
    slow = slow_shader();
    void (*const games[])(void) = {game_that_is_interrupted, game_that_is_killed, game_that_crashes_by_itself,
                                   game_that_leaves_at_once, game_that_is_interrupted};
    for (size_t i = 0; i < ARRAY_SIZE(games); i++) {
        Outcome outcome = launch_finish(launch_start(games[i]));
        assert_string_equal(outcome.errors, "");
        assert_at(outcome.records, "/0/stages/0/status", "pending");
    }
    launch(compute_game);
    assert_int_equal(scratch_find(".cache/vkrefit/guard/*").count, 0);
}

static void crash_the_compiler(void)
{
    tgkill(getpid(), start_slow_compile(), SIGSEGV);
    pause();
}

static void game_without_a_crash_handler(void)
{
    signal(SIGSEGV, SIG_DFL);
    crash_the_compiler();
}

static void report_crash(int number)
{
    _exit(number);
}

static void game_with_a_crash_handler(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = report_crash, .sa_flags = SA_ONSTACK}, NULL);
    crash_the_compiler();
}

static void game_with_the_slow_shader(void)
{
    Game game = game_start((GameInfo){0});
    make_compute(game, slow, 0);
    make_compute(game, shaders.compute, 0);
    game_end(game, 2);
}

static void assert_passed_through(void)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_with_the_slow_shader);
    assert_count(outcome.errors, "\n", 1);
    assert_contains(outcome.errors, hash_text(slow.hash));
    assert_contains(at(outcome.records, "/0/stages/0/reason"), "crashed");
    assert_at(outcome.records, "/0/stages/0/substituted", "false");
    assert_at(outcome.records, "/1/stages/0/substituted", "true");
}

TEST(a_module_that_crashed_the_compiler_is_passed_through)
{
    slow = slow_shader();
    int status = launch_finish(launch_start(game_without_a_crash_handler)).status;
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    assert_passed_through();
    assert_passed_through();
}

TEST(the_games_crash_handler_still_runs)
{
    slow = slow_shader();
    int status = launch_finish(launch_start(game_with_a_crash_handler)).status;
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == SIGSEGV);
    assert_passed_through();
}

static void impatient_game(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    make_compute(game, slow, 0);
    assert_int_equal(last_request().code[0], slow.hash);
    wait_for_records(1, false);
    _exit(0);
}

TEST(after_the_time_budget_the_game_gets_its_own_module)
{
    slow = slow_shader();
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_BUDGET_MS", "1");
    assert_contains(at(launch(impatient_game).records, "/0/stages/0/not_substituted"), "time budget");
}

static void game_that_will_not_wait(void)
{
    Game game = game_start((GameInfo){0});
    make_compute(game, shaders.other_compute, 0);
    VkComputePipelineCreateInfo infos[3];
    for (int i = 0; i < 3; i++) {
        infos[i] =
            compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, i == 1 ? slow : shaders.compute));
        infos[i].flags = i == 1 ? VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT : 0;
    }
    VkPipeline made[3];
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 3, infos, NULL, made),
                     VK_PIPELINE_COMPILE_REQUIRED);
    assert_true(made[0] && !made[1] && made[2]);
    infos[1].flags |= VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 3, infos, NULL, made),
                     VK_PIPELINE_COMPILE_REQUIRED);
    assert_true(made[0] && !made[1] && !made[2]);

    /* What is in the cache needs no waiting. */
    infos[0].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    watch_driver();
    create_compute(game, &infos[0]);
    assert_int_not_equal(last_request().code[0], shaders.compute.hash);
    game_end(game, 2);
}

TEST(a_game_that_will_not_wait_is_told_to_ask_again)
{
    slow = slow_shader();
    set_variable("VKREFIT_MODE", "substitute");
    assert_records(launch(game_that_will_not_wait), 2);
}

static void game_with_little_address_space(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    make_compute(game, shaders.other_compute, 0);
    wait_for_records(1, true);
    assert_int_equal(symlink("/proc/self/statm", "statm"), 0);
    struct rlimit usual, tight;
    getrlimit(RLIMIT_AS, &usual);
    tight = (struct rlimit){atoll(scratch_read("statm")) * getpagesize() + (32 << 20), usual.rlim_max};
    assert_int_equal(setrlimit(RLIMIT_AS, &tight), 0);
    make_compute(game, shaders.compute, 0);
    assert_int_equal(last_request().code[0], shaders.compute.hash);
    setrlimit(RLIMIT_AS, &usual);
    game_end(game, 0);
}

TEST(the_last_address_space_is_left_to_the_game)
{
    set_variable("VKREFIT_MODE", "substitute");
    assert_contains(at(launch(game_with_little_address_space).records, "/1/stages/0/not_substituted"),
                    "address space");
}

int test_guard(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(no_module_is_blamed_for_a_death_outside_the_compiler),
        LAYER_TEST(a_module_that_crashed_the_compiler_is_passed_through),
        LAYER_TEST(the_games_crash_handler_still_runs),
        LAYER_TEST(after_the_time_budget_the_game_gets_its_own_module),
        LAYER_TEST(a_game_that_will_not_wait_is_told_to_ask_again),
        LAYER_TEST(the_last_address_space_is_left_to_the_game),
    };
    return cmocka_run_group_tests_name("guard", tests, NULL, NULL);
}
