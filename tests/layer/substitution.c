/* What reaches the driver. */
#include "suites.h"

#include <pthread.h>
#include <unistd.h>

#define UNKNOWN_TYPE ((VkStructureType)1000999999)

static void game_that_expects_its_own_info(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    create_graphics(game, &info);
    assert_ptr_equal(last_request().info, &info);
    game_end(game, 1);
}

TEST(log_mode_hands_down_the_games_own_create_info)
{
    launch(game_that_expects_its_own_info);
}

static void game_with_read_only_info(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    VkBaseInStructure unknown = {.sType = UNKNOWN_TYPE};
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    info.pNext = &unknown;
    create_graphics(game, read_only(&info, sizeof info));
    assert_ptr_equal(last_request().chain, &unknown);
    assert_int_not_equal(last_request().code[0], shaders.vertex.hash);
    assert_int_not_equal(last_request().code[1], shaders.fragment.hash);
    assert_int_equal(driver()->live_objects, 2 + 1);
    game_end(game, 1);
}

TEST(substitution_writes_to_nothing_of_the_games_and_leaves_no_module_behind)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_with_read_only_info).records;
    assert_at(records, "/0/stages/0/substituted", "true");
    assert_at(records, "/0/stages/1/substituted", "true");
}

static const void *expected_tail;

static VkResult check_chain(const MockRequest *request)
{
    const VkDebugUtilsObjectNameInfoEXT *name = request->stage_chains[0];
    assert_string_equal(name->pObjectName, "chained");
    const VkShaderModuleCreateInfo *module = name->pNext;
    assert_ptr_equal(module->pNext, expected_tail);
    assert_int_not_equal(request->code[0], shaders.compute.hash);
    return VK_SUCCESS;
}

static void game_with_chained_code(void)
{
    Game game = game_start((GameInfo){0});
    VkBaseInStructure unknown = {.sType = UNKNOWN_TYPE};
    VkShaderModuleCreateInfo module = module_info(shaders.compute);
    module.pNext = expected_tail = read_only(&unknown, sizeof unknown);
    VkDebugUtilsObjectNameInfoEXT name = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .pNext = read_only(&module, sizeof module),
                                          .pObjectName = "chained"};
    VkComputePipelineCreateInfo info =
        compute_info(chained_stage(VK_SHADER_STAGE_COMPUTE_BIT, read_only(&name, sizeof name)));
    driver()->judge = check_chain;
    create_compute(game, &info);

    watch_driver();
    module = module_info(shaders.other_compute);
    unknown.pNext = (const void *)&module;
    info.stage.pNext = &unknown;
    create_compute(game, &info);
    assert_ptr_equal(last_request().stage_chains[0], &unknown);
    assert_int_equal(last_request().code[0], shaders.other_compute.hash);

    module = module_info(shaders.fragment);
    module.pNext = expected_tail;
    VkPipelineShaderStageCreateInfo stage = chained_stage(VK_SHADER_STAGE_FRAGMENT_BIT, NULL);
    vkCreateShaderModule(game.device, &module, NULL, &stage.module);
    create_graphics(game, &(VkGraphicsPipelineCreateInfo){.stageCount = 1, .pStages = &stage});
    assert_int_equal(last_request().code[0], shaders.fragment.hash);
    game_end(game, 3);
}

TEST(unknown_structs_reach_the_driver_intact)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_with_chained_code).records;
    assert_at(records, "/0/stages/0/substituted", "true");
    assert_at(records, "/0/stages/0/name", "chained");
    assert_at(records, "/1/stages/0/status", "optimized");
    assert_at(records, "/1/stages/0/substituted", "false");
    assert_contains(at(records, "/1/stages/0/not_substituted"), "does not know");
    assert_contains(at(records, "/2/stages/0/not_substituted"), "does not know");
}

static void game_with_bad_modules(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    static const uint32_t text[] = {0x72657623, 0x6e6f6973};
    const Shader bad[] = {shaders.truncated,
                          {text, 7, record_module_hash(text, 7)},
                          {text, 0, record_module_hash(text, 0)},
                          shaders.vertex};
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        make_compute(game, bad[i], 0);
        assert_int_equal(last_request().code[0], bad[i].hash);
    }
    game_end(game, ARRAY_SIZE(bad));
}

TEST(bad_modules_go_to_the_driver_untouched_and_only_the_log_says_why)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_with_bad_modules);
    assert_string_equal(outcome.errors, "");
    for (int i = 0; i < 4; i++) {
        assert_at(outcome.records, test_format("/%d/stages/0/status", i), "invalid");
        assert_at(outcome.records, test_format("/%d/stages/0/substituted", i), "false");
        assert_string_not_equal(at(outcome.records, test_format("/%d/stages/0/reason", i)), "absent");
    }
}

static VkResult refuse_rewritten_second(const MockRequest *request)
{
    return request->index == 1 && request->code[0] != shaders.other_compute.hash ? VK_ERROR_UNKNOWN
                                                                                 : VK_SUCCESS;
}

static void game_on_a_fussy_driver(void)
{
    Game game = game_start((GameInfo){0});
    driver()->judge = refuse_rewritten_second;
    VkComputePipelineCreateInfo infos[] = {
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute)),
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.other_compute)),
    };
    VkPipeline pipelines[2];
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 2, infos, NULL, pipelines),
                     VK_SUCCESS);
    assert_true(pipelines[0] && pipelines[1]);
    assert_int_equal(driver()->live_objects, 2 + 2);

    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    driver()->refuses_modules = true;
    create_graphics(game, &info);
    game_end(game, 3);
}

TEST(what_the_driver_refuses_is_tried_again_with_the_original)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_on_a_fussy_driver).records;
    assert_at(records, "/0/stages/0/substituted", "true");
    assert_at(records, "/1/stages/0/substituted", "false");
    assert_contains(at(records, "/1/stages/0/not_substituted"), "refused");
    assert_contains(at(records, "/2/stages/1/not_substituted"), "refused");
}

static void assert_substituted(const char *vertex, const char *fragment)
{
    const Json *records = launch(graphics_game).records;
    assert_at(records, "/0/stages/0/substituted", vertex);
    assert_at(records, "/0/stages/1/substituted", fragment);
}

TEST(lists_of_hashes_choose_what_is_substituted)
{
    const char *pipeline = at(launch(graphics_game).records, "/0/pipeline");
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_SUBSTITUTE_ONLY", test_format("ffff, 0x%s,1", hash_text(shaders.fragment.hash)));
    assert_substituted("false", "true");
    set_variable("VKREFIT_SUBSTITUTE_ONLY", pipeline);
    assert_substituted("true", "true");
    set_variable("VKREFIT_SUBSTITUTE_SKIP", hash_text(shaders.fragment.hash));
    assert_substituted("true", "false");
    set_variable("VKREFIT_SUBSTITUTE_SKIP", pipeline);
    assert_substituted("false", "false");
}

static uint64_t expected_code;

static void game_that_checks_its_code(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    for (uint32_t i = 0; i < 2; i++) {
        make_compute(game, shaders.compute, i);
        assert_int_equal(last_request().code[0], expected_code);
    }
    game_end(game, 2);
}

TEST(the_users_module_replaces_the_games_if_it_fits)
{
    const char *name = test_format("mine/%s.spv", hash_text(shaders.compute.hash));
    set_variable("VKREFIT_REPLACE_DIR", "mine");
    scratch_write(name, shaders.other_compute.code, shaders.other_compute.size);
    expected_code = shaders.other_compute.hash;
    assert_at(launch(game_that_checks_its_code).records, "/0/stages/0/replacement", hash_text(expected_code));

    expected_code = shaders.compute.hash;
    const Shader misfits[] = {
        shaders.truncated, shaders.vertex, {.code = (const void *)"#version 460", .size = 12}};
    for (size_t i = 0; i < ARRAY_SIZE(misfits); i++) {
        scratch_write(name, misfits[i].code, misfits[i].size);
        Outcome outcome = launch(game_that_checks_its_code);
        assert_count(outcome.errors, "\n", 1);
        assert_contains(outcome.errors, name);
    }
}

static void *run_graphics_game(void *unused)
{
    graphics_game();
    return unused;
}

static void game_with_a_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, run_graphics_game, NULL), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

TEST(a_stack_of_64_kib_is_enough)
{
    set_variable("VKREFIT_MODE", "substitute");
    assert_at(launch(game_with_a_small_stack).records, "/0/stages/1/substituted", "true");
}

static Game nested_game;

static void *make_another(void *unused)
{
    vkDestroyPipeline(nested_game.device, make_compute(nested_game, shaders.other_compute, 0), NULL);
    return unused;
}

static VkResult wait_for_another_thread(const MockRequest *request)
{
    (void)request;
    driver()->judge = NULL;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, make_another, NULL), 0);
    pthread_join(thread, NULL);
    return VK_SUCCESS;
}

static void game_whose_driver_waits(void)
{
    nested_game = game_start((GameInfo){0});
    driver()->judge = wait_for_another_thread;
    make_compute(nested_game, shaders.compute, 0);
    game_end(nested_game, 2);
}

TEST(no_lock_is_held_across_a_call_down_the_chain)
{
    assert_records(launch(game_whose_driver_waits), 2);
    set_variable("VKREFIT_MODE", "substitute");
    assert_records(launch(game_whose_driver_waits), 2);
}

static Shader subject;

/* It leaves the hash of what the driver got. */
static void game_with_the_subject(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    make_compute(game, subject, 0);
    scratch_write_text("got", hash_text(last_request().code[0]));
    wait_for_records(1, true);
    const char *log = test_format("capture%s", strrchr(scratch_find("capture/*.jsonl").names[0], '/'));
    while (getenv("VKREFIT_TUNE_FOR") && !strstr(scratch_read(log), "\"tuning\""))
        usleep(20000);
    game_end(game, 1);
}

static void choose_subject(const char *statement)
{
    SpirvModule module = test_glsl("comp", test_format("layout(local_size_x = 64) in;\n"
                                                       "layout(binding = 0) buffer B { vec4 v[]; };\n"
                                                       "void main() { %s }",
                                                       statement));
    size_t size = module.word_count * sizeof *module.words;
    subject = (Shader){module.words, size, record_module_hash(module.words, size)};
    set_variable("VKREFIT_MODE", "substitute");
}

TEST(a_module_that_is_not_improved_reaches_the_driver_as_it_came)
{
    choose_subject("v[0] = vec4(1);");
    const Json *records = launch(game_with_the_subject).records;
    assert_string_equal(scratch_read("got"), hash_text(subject.hash));
    assert_at(records, "/0/stages/0/status", "optimized");
    assert_at(records, "/0/stages/0/substituted", "false");
    assert_contains(at(records, "/0/stages/0/not_substituted"), "no gain");
}

TEST(a_search_in_the_background_serves_the_next_run)
{
    choose_subject(
        "vec4 a = v[gl_LocalInvocationIndex]; v[gl_LocalInvocationIndex] = a * v[1].x * a.y * v[1].z;");
    set_variable("VKREFIT_MATH", "fast");
    set_variable("VKREFIT_TUNE_FOR", "navi21");
    const Json *first = launch(game_with_the_subject).records;
    assert_at(first, "/0/stages/0/tuning/for_later", "true");
    const Json *second = launch(game_with_the_subject).records;
    assert_at(second, "/0/stages/0/tuning/for_later", "absent");
    assert_at(second, "/0/stages/0/tuning/variant", at(first, "/0/stages/0/tuning/variant"));
    assert_at(second, "/0/stages/0/substituted", "true");
    assert_true(strtod(at(second, "/0/stages/0/tuning/gain_percent"), NULL) > 0);
    assert_string_not_equal(scratch_read("got"), hash_text(subject.hash));
}

int test_substitution(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(log_mode_hands_down_the_games_own_create_info),
        LAYER_TEST(substitution_writes_to_nothing_of_the_games_and_leaves_no_module_behind),
        LAYER_TEST(unknown_structs_reach_the_driver_intact),
        LAYER_TEST(bad_modules_go_to_the_driver_untouched_and_only_the_log_says_why),
        LAYER_TEST(what_the_driver_refuses_is_tried_again_with_the_original),
        LAYER_TEST(lists_of_hashes_choose_what_is_substituted),
        LAYER_TEST(the_users_module_replaces_the_games_if_it_fits),
        LAYER_TEST(a_module_that_is_not_improved_reaches_the_driver_as_it_came),
        LAYER_TEST(a_search_in_the_background_serves_the_next_run),
        LAYER_TEST(a_stack_of_64_kib_is_enough),
        LAYER_TEST(no_lock_is_held_across_a_call_down_the_chain),
    };
    return cmocka_run_group_tests_name("substitution", tests, NULL, NULL);
}
