/* What records say of each kind of pipeline. */
#include "suites.h"

static VkPipelineLayout make_layout(Game game)
{
    VkDescriptorSetLayoutBinding bindings[] = {
        {.binding = 5, .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, .descriptorCount = 4},
        {.binding = 2,
         .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
         .descriptorCount = 1,
         .pImmutableSamplers = GARBAGE},
    };
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, 2,
                                           bindings};
    VkDescriptorSetLayout sets[2] = {VK_NULL_HANDLE};
    vkCreateDescriptorSetLayout(game.device, &set, NULL, &sets[1]);
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 2, .pSetLayouts = sets};
    VkPipelineLayout layout;
    vkCreatePipelineLayout(game.device, &info, NULL, &layout);
    vkDestroyDescriptorSetLayout(game.device, sets[1], NULL);
    return layout;
}

static VkRenderPass make_render_pass(Game game)
{
    VkAttachmentDescription attachments[] = {{.format = VK_FORMAT_R8_UNORM},
                                             {.format = VK_FORMAT_R16G16B16A16_SFLOAT}};
    VkAttachmentReference colors[] = {
        {.attachment = 1}, {.attachment = VK_ATTACHMENT_UNUSED}, {.attachment = 0}};
    VkSubpassDescription subpasses[] = {{0}, {.colorAttachmentCount = 3, .pColorAttachments = colors}};
    VkRenderPassCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
        .attachmentCount = 2,
        .pAttachments = attachments,
        .subpassCount = 2,
        .pSubpasses = subpasses,
    };
    VkRenderPass pass;
    vkCreateRenderPass(game.device, &info, NULL, &pass);
    return pass;
}

static void game_with_state(void)
{
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .features.robustBufferAccess = true};
    Game game = game_start((GameInfo){.api_version = VK_API_VERSION_1_2, .device_chain = &features});
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    info.layout = make_layout(game);
    info.renderPass = make_render_pass(game);
    info.subpass = 1;
    info.pDepthStencilState = GARBAGE;
    info.pTessellationState = GARBAGE;
    info.pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions =
            &(VkVertexInputBindingDescription){3, 24, VK_VERTEX_INPUT_RATE_INSTANCE},
        .vertexAttributeDescriptionCount = 1,
        .pVertexAttributeDescriptions =
            &(VkVertexInputAttributeDescription){0, 3, VK_FORMAT_R32G32_SFLOAT, 8},
    };
    create_graphics(game, &info);
    game_end(game, 1);
}

TEST(a_record_has_the_pipelines_state)
{
    const Json *records = launch(game_with_state).records;
    assert_at(records, "/0/format", "1");
    assert_at(records, "/0/kind", "graphics");
    assert_at(records, "/0/link", "true");
    assert_at(records, "/0/state/bindings", "[[1,2,6,1],[1,5,1,4]]");
    assert_at(records, "/0/state/attributes", "[[0,3,103,8,24,1]]");
    assert_at(records, "/0/state/color_formats", "[97,0,9]");
    assert_at(records, "/0/device/api_version", test_format("%u", VK_API_VERSION_1_2));
    assert_at(records, "/0/device/features", "[\"relaxed_block_layout\",\"robust_buffer_access\"]");
    assert_at(records, "/0/stages/1/stage", "fragment");
    assert_at(records, "/0/stages/1/entry", "main");
    assert_at(records, "/0/stages/1/module", hash_text(shaders.fragment.hash));
    assert_at(records, "/0/stages/1/status", "optimized");
    assert_at(records, "/0/stages/1/substituted", "false");
    assert_at(records, "/0/stages/1/targets/navi21/status", "ok");
    assert_at(records, "/0/stages/1/targets/a660/status", "ok");
}

TEST(a_capture_recompiles_to_the_same_record)
{
    assert_recompiles_alike(json_item(launch(game_with_state).records, 0));
    assert_recompiles_alike(json_item(launch(compute_game).records, 0));
}

static void game_with_variants(void)
{
    Game game = game_start((GameInfo){0});
    VkGraphicsPipelineCreateInfo info = graphics_info(game);
    VkPipelineRasterizationStateCreateInfo rasterization = {0};
    info.pRasterizationState = &rasterization;
    create_graphics(game, &info);
    create_graphics(game, &info);
    rasterization.cullMode = VK_CULL_MODE_BACK_BIT;
    create_graphics(game, &info);

    info.pDynamicState = &(VkPipelineDynamicStateCreateInfo){
        .dynamicStateCount = 1, .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_CULL_MODE}};
    create_graphics(game, &info);
    rasterization.cullMode = VK_CULL_MODE_FRONT_BIT;
    create_graphics(game, &info);
    game_end(game, 3);
}

TEST(each_distinct_pipeline_has_one_record_and_runs_line_up)
{
    Outcome first = launch(game_with_variants);
    assert_records(first, 3);
    assert_at(events(first, "summary"), "/0/pipelines", "3");
    assert_int_equal(scratch_find("capture/*.spv").count, 2);
    set_variable("VKREFIT_MODE", "substitute");
    set_variable("VKREFIT_MATH", "fast");
    Outcome second = launch(game_with_variants);
    assert_at(second.records, "/0/pipeline", at(first.records, "/0/pipeline"));
    assert_at(second.records, "/2/pipeline", at(first.records, "/2/pipeline"));
}

static void game_with_specialization(void)
{
    Game game = game_start((GameInfo){0});
    const uint8_t data[] = {0xff, 1, 2, 3, 4, 5, 6, 7, 0x88};
    VkSpecializationMapEntry entries[] = {{7, 1, 4}, {8, 1, 8}, {9, 0, 1}, {10, 0, 9}};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, 64};
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    info.stage.pSpecializationInfo = &(VkSpecializationInfo){4, entries, sizeof data, data};
    info.stage.pNext = &subgroup;
    info.pNext = &(VkPipelineRobustnessCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
        .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_EXT,
    };
    create_compute(game, &info);
    game_end(game, 1);
}

TEST(a_record_has_specialization_of_any_size_and_alignment)
{
    const Json *records = launch(game_with_specialization).records;
    assert_at(records, "/0/kind", "compute");
    assert_at(records, "/0/stages/0/specialization",
              "[[7,\"0000000004030201\"],[8,\"8807060504030201\"],[9,\"00000000000000ff\"]]");
    assert_at(records, "/0/stages/0/required_subgroup_size", "64");
    assert_contains(at(records, "/0/device/features"), "robust_buffer_access");
}

static void run_scalar_shader(GameInfo info)
{
    Game game = game_start(info);
    make_compute(game, shaders.scalar_compute, 0);
    game_end(game, 1);
}

static void game_without_scalar_layout(void)
{
    run_scalar_shader((GameInfo){0});
}

static const VkPhysicalDeviceVulkan12Features scalar_layout = {
    .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .scalarBlockLayout = true};

static void game_with_scalar_layout(void)
{
    run_scalar_shader((GameInfo){.device_chain = &scalar_layout});
}

static void game_too_old_for_its_shader(void)
{
    run_scalar_shader((GameInfo){.api_version = VK_API_VERSION_1_0, .device_chain = &scalar_layout});
}

TEST(validation_follows_the_device)
{
    const Json *allowed = launch(game_with_scalar_layout).records;
    assert_at(allowed, "/0/stages/0/status", "optimized");
    assert_at(allowed, "/0/stages/0/validator_message", "absent");
    assert_non_null(
        strstr(at(launch(game_without_scalar_layout).records, "/0/stages/0/validator_message"), "layout"));
    assert_non_null(
        strstr(at(launch(game_too_old_for_its_shader).records, "/0/stages/0/validator_message"), "version"));
}

static void game_with_names(void)
{
    Game game = game_start((GameInfo){0});
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    set_name(game, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.stage.module, "early");
    VkPipeline pipeline = create_compute(game, &info);
    set_name(game, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, NULL);
    for (int frame = 0; frame < 3; frame++)
        set_name(game, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline,
                 "\"sky\"\n\x01\xff\xed\xa0\x80 é\xe2\x82");
    set_name(game, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)info.stage.module, "late");
    set_name(game, VK_OBJECT_TYPE_BUFFER, (uint64_t)pipeline, "not a pipeline");
    game_end(game, 1);
}

TEST(names_reach_the_log_as_valid_text)
{
    Outcome outcome = launch(game_with_names);
    assert_at(outcome.records, "/0/stages/0/name", "early");
    const Json *names = events(outcome, "name");
    assert_int_equal(json_length(names), 2);
    assert_at(names, "/0/pipeline", at(outcome.records, "/0/pipeline"));
    assert_at(names, "/0/name", "\"sky\"\n\x01\ufffd\ufffd\ufffd\ufffd é\ufffd\ufffd");
    assert_at(names, "/1/module", hash_text(shaders.compute.hash));
    assert_at(names, "/1/name", "late");
}

static void game_with_markers(void)
{
    Game game = game_start((GameInfo){.device_extension = VK_EXT_DEBUG_MARKER_EXTENSION_NAME});
    VkDebugMarkerObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_MARKER_OBJECT_NAME_INFO_EXT, NULL,
                                           VK_DEBUG_REPORT_OBJECT_TYPE_PIPELINE_EXT,
                                           (uint64_t)make_compute(game, shaders.compute, 1), "marked"};
    assert_int_equal(DEVICE_FUNCTION(game, vkDebugMarkerSetObjectNameEXT)(game.device, &info), VK_SUCCESS);
    assert_int_equal(driver()->names_set, 1);
    game_end(game, 1);
}

TEST(debug_markers_name_pipelines_too)
{
    assert_at(events(launch(game_with_markers), "name"), "/0/name", "marked");
}

static void game_without_spirv(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, 4,
        (const uint8_t *)"abcd"};
    VkPipelineShaderStageCreateInfo stages[] = {
        chained_stage(VK_SHADER_STAGE_VERTEX_BIT, &identifier),
        module_stage(game, VK_SHADER_STAGE_FRAGMENT_BIT, shaders.fragment)};
    VkGraphicsPipelineCreateInfo graphics = graphics_info(game);
    graphics.pStages = stages;
    create_graphics(game, &graphics);
    assert_int_equal(last_request().code[1], shaders.fragment.hash);

    VkPipelineCreateFlags2CreateInfoKHR flags = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR,
                                                 NULL, VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    VkComputePipelineCreateInfo compute =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    compute.pNext = &flags;
    create_compute(game, &compute);
    assert_int_equal(last_request().code[0], shaders.compute.hash);

    VkShaderModuleCreateInfo ignored = module_info((Shader){.code = GARBAGE, .size = 400});
    compute = compute_info(chained_stage(VK_SHADER_STAGE_COMPUTE_BIT, &ignored));
    compute.pNext = &(VkPipelineBinaryInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1,
                                               &(VkPipelineBinaryKHR){(VkPipelineBinaryKHR)1}};
    driver()->ignores_stages = true;
    create_compute(game, &compute);
    game_end(game, 3);
}

TEST(unknown_identifiers_and_binaries_pass_through)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_without_spirv).records;
    assert_at(records, "/0/stages/0/status", "unsupported");
    assert_contains(at(records, "/0/stages/0/reason"), "identifier");
    assert_at(records, "/0/stages/1/status", "optimized");
    assert_contains(at(records, "/0/stages/1/not_substituted"), "identifier");
    assert_contains(at(records, "/1/stages/0/not_substituted"), "binaries");
    assert_contains(at(records, "/2/stages/0/reason"), "binaries");
}

static VkResult put_off_the_second(const MockRequest *request)
{
    return request->index == 1 ? VK_PIPELINE_COMPILE_REQUIRED : VK_SUCCESS;
}

static void game_with_a_partial_batch(void)
{
    Game game = game_start((GameInfo){0});
    driver()->judge = put_off_the_second;
    VkComputePipelineCreateInfo infos[] = {
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute)),
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.scalar_compute)),
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.other_compute)),
    };
    VkPipeline pipelines[3];
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 3, infos, NULL, pipelines),
                     VK_PIPELINE_COMPILE_REQUIRED);
    assert_true(pipelines[0] && !pipelines[1] && pipelines[2]);
    assert_int_equal(driver()->live_objects, 3 + 2);
    game_end(game, 2);
}

TEST(a_batch_may_be_partly_put_off)
{
    for (int substitute = 0; substitute < 2; substitute++) {
        set_variable("VKREFIT_MODE", substitute ? "substitute" : "log");
        Outcome outcome = launch(game_with_a_partial_batch);
        assert_records(outcome, 2);
        assert_at(outcome.records, "/1/stages/0/module", hash_text(shaders.other_compute.hash));
    }
}

static VkResult refuse(const MockRequest *request)
{
    (void)request;
    return VK_ERROR_UNKNOWN;
}

static void game_that_is_refused(void)
{
    Game game = game_start((GameInfo){0});
    driver()->judge = refuse;
    VkComputePipelineCreateInfo infos[] = {
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute)),
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.truncated)),
    };
    VkPipeline pipelines[2];
    assert_int_equal(vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 2, infos, NULL, pipelines),
                     VK_ERROR_UNKNOWN);
    game_end(game, 1);
}

TEST(a_refused_pipeline_is_logged_if_it_is_invalid)
{
    Outcome outcome = launch(game_that_is_refused);
    assert_records(outcome, 1);
    assert_at(outcome.records, "/0/stages/0/status", "invalid");
}

static void game_that_renames(void)
{
    Game game = game_start((GameInfo){0});
    uint64_t pipeline = (uint64_t)make_compute(game, shaders.compute, 1);
    const char *const names[] = {"first", "first", "second", "first"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        set_name(game, VK_OBJECT_TYPE_PIPELINE, pipeline, names[i]);
    game_end(game, 1);
}

TEST(the_last_name_holds_even_if_it_was_used_before)
{
    const Json *names = events(launch(game_that_renames), "name");
    assert_int_equal(json_length(names), 3);
    assert_at(names, "/2/name", "first");
}

int test_pipelines(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_record_has_the_pipelines_state),
        LAYER_TEST(a_capture_recompiles_to_the_same_record),
        LAYER_TEST(each_distinct_pipeline_has_one_record_and_runs_line_up),
        LAYER_TEST(a_record_has_specialization_of_any_size_and_alignment),
        LAYER_TEST(validation_follows_the_device),
        LAYER_TEST(names_reach_the_log_as_valid_text),
        LAYER_TEST(debug_markers_name_pipelines_too),
        LAYER_TEST(unknown_identifiers_and_binaries_pass_through),
        LAYER_TEST(a_batch_may_be_partly_put_off),
        LAYER_TEST(a_refused_pipeline_is_logged_if_it_is_invalid),
        LAYER_TEST(the_last_name_holds_even_if_it_was_used_before),
    };
    return cmocka_run_group_tests_name("pipelines", tests, NULL, NULL);
}
