/* The layer and the loader: switching it on and off, and the lives of instances and devices. */
#include "suites.h"

#include "record/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* With no waiting for the workers. */
static void brief_game(void)
{
    Game game = game_start((GameInfo){0});
    make_compute(game, shaders.compute, 3);
    game_end(game, 0);
}

static void game_that_asks_for_the_layer(void)
{
    Game game = game_start((GameInfo){.layer = LAYER_NAME});
    make_compute(game, shaders.compute, 3);
    game_end(game, 0);
}

static void assert_loaded_once(Outcome outcome)
{
    assert_int_equal(outcome.log_count, 1);
    assert_at(events(outcome, "summary"), "/0/pipelines", "1");
    assert_string_equal(outcome.errors, "");
}

TEST(each_way_of_enabling_loads_it_once)
{
    assert_loaded_once(launch(brief_game));
    set_variable("VK_INSTANCE_LAYERS", LAYER_NAME);
    assert_loaded_once(launch(brief_game));
    set_variable("VKREFIT", NULL);
    assert_loaded_once(launch(brief_game));
    set_variable("VK_INSTANCE_LAYERS", NULL);
    assert_loaded_once(launch(game_that_asks_for_the_layer));
    assert_int_equal(launch(brief_game).log_count, 0);
}

TEST(disabling_always_wins)
{
    set_variable("VKREFIT_DISABLE", "1");
    assert_int_equal(launch(brief_game).log_count, 0);
    assert_int_equal(launch(game_that_asks_for_the_layer).log_count, 0);
    set_variable("VK_INSTANCE_LAYERS", LAYER_NAME);
    assert_int_equal(launch(brief_game).log_count, 0);
    assert_int_equal(scratch_find(".cache").count, 0);
}

static void idle_game(void)
{
    game_end(game_start((GameInfo){0}), 0);
}

TEST(a_program_without_pipelines_leaves_no_trace)
{
    set_variable("VKREFIT_QUIET", NULL);
    assert_string_equal(launch(idle_game).errors, "");
    assert_int_equal(scratch_find("capture").count, 0);
}

static size_t count_our_threads(void)
{
    assert_true(symlink("/proc/self/task", "threads") == 0 || access("threads", F_OK) == 0);
    VkrefitNames paths = scratch_find("threads/*/comm");
    size_t count = 0;
    for (size_t i = 0; i < paths.count; i++) {
        VkrefitError error;
        char *name = file_read(test_arena(), paths.names[i], 64, &(size_t){0}, &error);
        count += name && strncmp(name, "vkrefit-", strlen("vkrefit-")) == 0;
    }
    return count;
}

static void game_with_one_instance_after_another(void)
{
    for (uint32_t i = 1; i <= 2; i++) {
        Game game = game_start((GameInfo){0});
        make_compute(game, shaders.compute, i);
        wait_for_records(i, true);
        assert_true(count_our_threads() >= 2);
        game_end(game, 0);
        /* The kernel lists a thread for a moment after it has been joined. */
        while (count_our_threads() > 0)
            usleep(1000);
    }
}

TEST(a_second_instance_continues_the_log_and_threads_end_with_each)
{
    Outcome outcome = launch(game_with_one_instance_after_another);
    assert_int_equal(outcome.log_count, 1);
    assert_records(outcome, 2);
    assert_int_equal(json_length(events(outcome, "process")), 1);
}

static void game_with_two_instances(void)
{
    Game first = game_start((GameInfo){0}), second = game_start((GameInfo){0});
    VkComputePipelineCreateInfo one =
        compute_info(module_stage(first, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    VkComputePipelineCreateInfo two =
        compute_info(module_stage(second, VK_SHADER_STAGE_COMPUTE_BIT, shaders.other_compute));
    assert_true(one.stage.module == two.stage.module);
    create_compute(first, &one);
    game_end(first, 0);
    create_compute(second, &two);

    vkDestroyShaderModule(second.device, two.stage.module, NULL);
    two.stage = module_stage(second, VK_SHADER_STAGE_COMPUTE_BIT, shaders.truncated);
    assert_true(one.stage.module == two.stage.module);
    create_compute(second, &two);
    game_end(second, 3);
}

TEST(handles_are_not_confused_between_devices_or_after_reuse)
{
    Outcome outcome = launch(game_with_two_instances);
    assert_at(outcome.records, "/0/stages/0/module", hash_text(shaders.compute.hash));
    assert_at(outcome.records, "/1/stages/0/module", hash_text(shaders.other_compute.hash));
    assert_at(outcome.records, "/2/stages/0/module", hash_text(shaders.truncated.hash));
}

static const char *library_of(Game game, const char *function)
{
    Dl_info info;
    PFN_vkVoidFunction address = vkGetDeviceProcAddr(game.device, function);
    return address && dladdr((void *)address, &info) ? info.dli_fname : "none";
}

static void game_that_looks_at_its_functions(void)
{
    Game game = game_start((GameInfo){0});
    assert_contains(library_of(game, "vkCreateComputePipelines"), "libVkLayer_refit.so");
    assert_string_equal(library_of(game, "vkCmdDraw"), MOCK_LIBRARY);
    assert_string_equal(library_of(game, "vkCmdBindPipeline"), MOCK_LIBRARY);
    assert_string_equal(library_of(game, "vkQueueSubmit"), MOCK_LIBRARY);
    assert_string_equal(library_of(game, "vkCreateRayTracingPipelinesNV"), "none");
    assert_string_equal(library_of(game, "vkGetPipelineExecutablePropertiesKHR"), "none");
    game_end(game, 0);
}

TEST(nothing_is_hooked_for_each_frame_and_nothing_is_invented)
{
    launch(game_that_looks_at_its_functions);
}

TEST(a_device_that_cannot_count_says_so_and_is_left_alone)
{
    set_variable("VKREFIT_MODE", "profile");
    launch(game_that_looks_at_its_functions);
    Outcome outcome = launch(compute_game);
    assert_contains(outcome.errors, "counting nothing: the device lacks bufferDeviceAddress");
    assert_at(outcome.records, "/0/stages/0/not_counted", "the device lacks bufferDeviceAddress");
}

TEST(the_default_capture_folder_is_under_the_state_folder)
{
    set_variable("VKREFIT_DIR", NULL);
    launch(brief_game);
    assert_int_equal(scratch_find(".local/state/vkrefit/test_layer/test_layer-*.jsonl").count, 1);
    struct stat status;
    assert_int_equal(stat(scratch_path(".local/state/vkrefit/test_layer"), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
    set_variable("XDG_STATE_HOME", scratch_path("state"));
    launch(brief_game);
    assert_int_equal(scratch_find("state/vkrefit/test_layer/*.spv").count, 1);
}

TEST(one_line_sums_up_the_run)
{
    set_variable("VKREFIT_QUIET", NULL);
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_SUBSTITUTE_SKIP", hash_text(shaders.vertex.hash));
    Outcome outcome = launch(graphics_game);
    assert_string_equal(
        outcome.errors,
        test_format("vkrefit: 1 pipeline seen, with 2 stages: 1 substituted, 1 passed through; log: %s\n",
                    scratch_find("capture/*.jsonl").names[0]));
}

TEST(each_switch_has_one_meaning_however_the_layer_was_loaded)
{
    set_variable("VKREFIT_DISABLE", "0");
    assert_int_equal(launch(brief_game).log_count, 0);
    Outcome outcome = launch(game_that_asks_for_the_layer);
    assert_int_equal(outcome.log_count, 0);
    assert_contains(outcome.errors, "with any value");

    set_variable("VKREFIT_DISABLE", NULL);
    set_variable("VKREFIT", "false");
    assert_int_equal(launch(game_that_asks_for_the_layer).log_count, 0);
    set_variable("VKREFIT", "true");
    assert_loaded_once(launch(game_that_asks_for_the_layer));
}

static void game_with_a_secret(void)
{
    program_invocation_name = "/opt/game --token=a/SECRET";
    compute_game();
}

TEST(the_log_names_the_program_and_its_gpu_but_no_argument)
{
    Outcome outcome = launch(game_with_a_secret);
    assert_int_equal(scratch_find("capture/game-2*.jsonl").count, 1);
    assert_lacks(at(outcome.lines, ""), "SECRET");
    assert_at(events(outcome, "process"), "/0/program", "game");
    assert_at(events(outcome, "device"), "/0/name", "mock");
    assert_at(events(outcome, "device"), "/0/driver_version", "Mock 1.0");
}

TEST(a_programs_name_is_cut_out_of_any_command_line)
{
    scratch_write_text("My Games/the game", "");
    assert_int_equal(chmod(scratch_path("My Games/the game"), 0700), 0);
    const char *const cases[][2] = {
        {"game", "game"},
        {"./game user/password", "game"},
        {"/opt/game secret.exe", "game"},
        {"Z:\\My Games\\Half - Done.EXE -key C:\\other.exe", "Half - Done.EXE"},
        {"\"C:\\a b\\game.exe\" secret", "game.exe"},
        {scratch_path("My Games/the game"), "the game"},
        {scratch_path("My Games/the game secret/word"), "the game"},
        {"", "program"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(file_program_name(&arena, cases[i][0]), cases[i][1]);
    arena_free(&arena);
}

static void game_that_lists_its_tools(void)
{
    Game game = game_start((GameInfo){0});
    VkPhysicalDeviceToolProperties tools[2] = {0};
    uint32_t count = 0;
    assert_int_equal(vkGetPhysicalDeviceToolProperties(game.physical, &count, NULL), VK_SUCCESS);
    assert_int_equal(count, 2);
    assert_int_equal(vkGetPhysicalDeviceToolProperties(game.physical, &(uint32_t){1}, tools), VK_INCOMPLETE);
    assert_int_equal(vkGetPhysicalDeviceToolProperties(game.physical, &count, tools), VK_SUCCESS);
    assert_string_equal(tools[0].layer, LAYER_NAME);
    assert_string_equal(tools[1].name, "the driver's");
    assert_int_equal(!!(tools[0].purposes & VK_TOOL_PURPOSE_MODIFYING_FEATURES_BIT),
                     !!getenv("VKREFIT_MODE"));
    game_end(game, 0);
}

TEST(the_layer_is_listed_as_a_tool)
{
    launch(game_that_lists_its_tools);
    set_variable("VKREFIT_MODE", "substitute");
    launch(game_that_lists_its_tools);
}

TEST(nothing_is_substituted_above_fossilize)
{
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VK_LAYER_PATH", MOCK_LAYERS);
    set_variable("VK_INSTANCE_LAYERS", "VK_LAYER_mock");
    Outcome outcome = launch(compute_game);
    assert_count(outcome.errors, "Fossilize", 1);
    assert_at(outcome.records, "/0/stages/0/substituted", "false");
    assert_contains(at(outcome.records, "/0/stages/0/not_substituted"), "Fossilize");
}

int test_loading(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(each_way_of_enabling_loads_it_once),
        LAYER_TEST(disabling_always_wins),
        LAYER_TEST(a_program_without_pipelines_leaves_no_trace),
        LAYER_TEST(a_second_instance_continues_the_log_and_threads_end_with_each),
        LAYER_TEST(handles_are_not_confused_between_devices_or_after_reuse),
        LAYER_TEST(nothing_is_hooked_for_each_frame_and_nothing_is_invented),
        LAYER_TEST(a_device_that_cannot_count_says_so_and_is_left_alone),
        LAYER_TEST(the_default_capture_folder_is_under_the_state_folder),
        LAYER_TEST(one_line_sums_up_the_run),
        LAYER_TEST(each_switch_has_one_meaning_however_the_layer_was_loaded),
        LAYER_TEST(the_log_names_the_program_and_its_gpu_but_no_argument),
        LAYER_TEST(a_programs_name_is_cut_out_of_any_command_line),
        LAYER_TEST(the_layer_is_listed_as_a_tool),
        LAYER_TEST(nothing_is_substituted_above_fossilize),
    };
    return cmocka_run_group_tests_name("loading", tests, NULL, NULL);
}
