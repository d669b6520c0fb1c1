/* Real drivers as the layer's targets. */
#include "suites.h"

#include "drivers/worker/builder.h"

#define STATISTICS VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR

static void game_that_knows_no_statistics(void)
{
    driver()->has_executables = driver()->has_odd_statistics = true;
    watch_driver();
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR off = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
    Game game = game_start((GameInfo){.device_chain = read_only(&off, sizeof off)});
    assert_null(DEVICE_FUNCTION(game, vkGetPipelineExecutableStatisticsKHR));
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    create_compute(game, read_only(&info, sizeof info));
    assert_int_equal(last_request().flags, STATISTICS);

    /* The keys of its binaries must stay as they are. */
    info = compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.other_compute));
    info.pNext = &(VkPipelineCreateFlags2CreateInfo){VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO,
                                                     NULL, VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    create_compute(game, &info);
    assert_ptr_equal(last_request().chain, info.pNext);
    game_end(game, 2);
}

TEST(the_games_driver_is_asked_and_the_game_sees_nothing)
{
    set_variable("VKREFIT_TARGETS", "navi21,driver");
    const Json *records = launch(game_that_knows_no_statistics).records;
    assert_at(records, "/0/stages/0/targets/navi21/status", "ok");
    assert_at(records, "/0/stages/0/targets/driver/driver/version", "Mock 1.0");
    assert_at(records, "/0/stages/0/targets/driver/stats/Live Registers", "12");
    assert_contains(at(records, "/1/stages/0/targets/driver/reason"), "pipeline binaries");
}

static VkResult have_only_the_games_in_cache(const MockRequest *request)
{
    return request->flags & STATISTICS && request->index == 1 ? VK_PIPELINE_COMPILE_REQUIRED : VK_SUCCESS;
}

static void game_that_will_not_wait(void)
{
    driver()->has_executables = true;
    driver()->judge = have_only_the_games_in_cache;
    Game game = game_start((GameInfo){0});
    VkComputePipelineCreateInfo infos[] = {
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute)),
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.other_compute)),
    };
    infos[1].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    int live = driver()->live_objects;
    VkPipeline pipelines[2];
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 2, infos, NULL, pipelines),
                     VK_SUCCESS);
    assert_int_equal(driver()->live_objects, live + 2);
    game_end(game, 2);
}

TEST(what_fails_with_statistics_is_made_without)
{
    set_variable("VKREFIT_TARGETS", "driver");
    const Json *records = launch(game_that_will_not_wait).records;
    assert_at(records, "/0/stages/0/targets/driver/status", "ok");
    assert_at(records, "/1/stages/0/targets/driver/status", "unsupported");
}

TEST(drivers_that_cannot_answer_say_why)
{
    set_variable("VKREFIT_TARGETS", "driver,radv:deck");
    Outcome outcome = launch(compute_game);
    assert_contains(outcome.errors, "the driver lacks VK_KHR_pipeline_executable_properties");
    assert_at(outcome.records, "/0/stages/0/status", "optimized");
    assert_at(outcome.records, "/0/stages/0/targets/driver/status", "unsupported");
    assert_at(outcome.records, "/0/stages/0/targets/radv:vangogh/status", "pending");
}

/* ---- A worker's part, under the layer: it must capture again what it is making again ---- */

static void game_with_video(void)
{
    Game game = game_start((GameInfo){0});
    VkSamplerYcbcrConversionCreateInfo conversion = {VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
                                                     .format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
                                                     .components.b = VK_COMPONENT_SWIZZLE_R};
    VkSamplerYcbcrConversionInfo named = {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO};
    vkCreateSamplerYcbcrConversion(game.device, &conversion, NULL, &named.conversion);
    VkSampler sampler;
    vkCreateSampler(game.device,
                    &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                           .pNext = read_only(&named, sizeof named)},
                    NULL, &sampler);
    vkDestroySamplerYcbcrConversion(game.device, named.conversion, NULL);
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                            VK_SHADER_STAGE_ALL, &sampler};
    VkDescriptorSetLayout sets[2];
    vkCreateDescriptorSetLayout(
        game.device,
        &(VkDescriptorSetLayoutCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 1,
                                           &binding},
        NULL, sets);
    sets[1] = sets[0];
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    info.pInputAssemblyState =
        &(VkPipelineInputAssemblyStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST};
    info.pDynamicState = &(VkPipelineDynamicStateCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, NULL, 0, 2,
        (VkDynamicState[]){VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY, VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE}};
    vkCreatePipelineLayout(game.device,
                           &(VkPipelineLayoutCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                                         .setLayoutCount = 2, .pSetLayouts = sets},
                           NULL, &info.layout);
    create_graphics(game, &info);
    game_end(game, 1);
}

static DriverRequest request;

static void game_that_is_a_worker(void)
{
    DriverDevice device;
    driver_device_open(&device, test_arena()->failure, &(DeviceChoice){.entry = vkGetInstanceProcAddr},
                       &(DeviceWishes){0});
    if (!builder_compile(test_arena(), &device, &request))
        fail_msg("%s", request.pipeline.stages.items->result.programs.items->reason);
    assert_int_equal(driver()->live_objects, 0);
    wait_for_records(1, true);
    driver_device_close(&device);
}

TEST(a_worker_makes_the_very_pipeline_that_was_captured)
{
    const Json *first = launch(game_with_video).records;
    RecordPipeline pipeline = read_captured(test_arena(), json_item(first, 0));
    Bytes message = request_write(test_arena(), &pipeline, NULL, false, &(VkrefitError){0});
    assert_non_null(
        memmem(message.data, message.size, "\"components\":[0,0,3,0]", strlen("\"components\":[0,0,3,0]")));
    assert_true(request_read(test_arena(), message, &request));
    assert_at(launch(game_that_is_a_worker).records, "/0/create_info", at(first, "/0/create_info"));
}

int test_driver_targets(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(the_games_driver_is_asked_and_the_game_sees_nothing),
        LAYER_TEST(what_fails_with_statistics_is_made_without),
        LAYER_TEST(drivers_that_cannot_answer_say_why),
        LAYER_TEST(a_worker_makes_the_very_pipeline_that_was_captured),
    };
    return cmocka_run_group_tests_name("driver_targets", tests, NULL, NULL);
}
