/* Pipeline libraries, mesh and ray-tracing pipelines, and shader objects. */
#include "suites.h"

static VkGraphicsPipelineCreateInfo all_garbage(void)
{
    return (VkGraphicsPipelineCreateInfo){
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .stageCount = 9,
        .pStages = GARBAGE,
        .pVertexInputState = GARBAGE,
        .pInputAssemblyState = GARBAGE,
        .pTessellationState = GARBAGE,
        .pViewportState = GARBAGE,
        .pRasterizationState = GARBAGE,
        .pMultisampleState = GARBAGE,
        .pDepthStencilState = GARBAGE,
        .pColorBlendState = GARBAGE,
    };
}

/* As DXVK does it: the flags are in the chain, and so is the code. */
static VkPipeline make_library(Game game, VkGraphicsPipelineCreateInfo info, VkFlags part,
                               VkShaderStageFlagBits stage, Shader shader)
{
    VkPipelineRenderingCreateInfo rendering = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               .colorAttachmentCount = 1,
                                               .pColorAttachmentFormats = GARBAGE};
    const VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    if (part == VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT)
        rendering.pColorAttachmentFormats = &format;
    VkGraphicsPipelineLibraryCreateInfoEXT library = {
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &rendering, part};
    info.pNext =
        &(VkPipelineCreateFlags2CreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR,
                                               &library, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR};
    VkShaderModuleCreateInfo module = module_info(shader);
    VkPipelineShaderStageCreateInfo stage_info = chained_stage(stage, &module);
    if (stage) {
        info.stageCount = 1;
        info.pStages = &stage_info;
    }
    driver()->ignores_stages = !stage;
    return create_graphics(game, &info);
}

static void game_with_libraries(void)
{
    Game game = game_start((GameInfo){0});
    VkPipeline libraries[4];
    VkGraphicsPipelineCreateInfo info = all_garbage();
    info.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){0};
    info.pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = 16},
        .vertexAttributeDescriptionCount = 1,
        .pVertexAttributeDescriptions =
            &(VkVertexInputAttributeDescription){.format = VK_FORMAT_R32G32_SFLOAT},
    };
    libraries[0] =
        make_library(game, info, VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT, 0, (Shader){0});

    info = all_garbage();
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){0};
    info.pViewportState = &(VkPipelineViewportStateCreateInfo){0};
    libraries[1] = make_library(game, info, VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
                                VK_SHADER_STAGE_VERTEX_BIT, shaders.vertex);

    info = all_garbage();
    info.pDepthStencilState = NULL;
    info.pMultisampleState = NULL;
    libraries[2] = make_library(game, info, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
                                VK_SHADER_STAGE_FRAGMENT_BIT, shaders.fragment);

    info = all_garbage();
    info.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
        .attachmentCount = 1, .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0}};
    info.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){.rasterizationSamples = 1};
    libraries[3] = make_library(game, info, VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, 0,
                                (Shader){0});

    info = all_garbage();
    info.pNext = &(VkPipelineLibraryCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL,
                                                   4, libraries};
    create_graphics(game, &info);
    info.flags = VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT;
    create_graphics(game, &info);
    for (int i = 0; i < 4; i++)
        vkDestroyPipeline(game.device, libraries[i], NULL);
    game_end(game, 4);
}

TEST(a_linked_pipeline_names_its_libraries_stages)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_with_libraries);
    const Json *records = outcome.records;
    assert_records(outcome, 4);
    assert_at(records, "/0/library", "true");
    assert_at(records, "/0/link", "absent");
    assert_at(records, "/2/library", "absent");
    assert_at(records, "/2/link", "absent");
    assert_at(records, "/2/stages/0/module", hash_text(shaders.vertex.hash));
    assert_at(records, "/2/stages/0/library", at(records, "/0/pipeline"));
    assert_at(records, "/2/stages/1/library", at(records, "/1/pipeline"));
    assert_at(records, "/2/stages/1/status", "optimized");
    assert_at(records, "/2/stages/1/substituted", "true");
    assert_at(records, "/2/state/attributes", "[[0,0,103,0,16,0]]");
    assert_at(records, "/2/state/color_formats", "[37]");
}

TEST(stages_that_were_compiled_one_by_one_recompile_alike_together)
{
    const Json *records = launch(game_with_libraries).records;
    assert_recompiles_alike(json_item(records, 2));
    assert_recompiles_alike(json_item(records, 3));
}

static void game_with_ignored_state(void)
{
    Game game = game_start((GameInfo){0});
    VkPipelineShaderStageCreateInfo stage = module_stage(game, VK_SHADER_STAGE_MESH_BIT_EXT, shaders.mesh);
    VkGraphicsPipelineCreateInfo info = all_garbage();
    info.stageCount = 1;
    info.pStages = &stage;
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){.rasterizerDiscardEnable = true};
    create_graphics(game, &info);

    stage = module_stage(game, VK_SHADER_STAGE_VERTEX_BIT, shaders.vertex);
    info.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){0};
    info.pDynamicState = &(VkPipelineDynamicStateCreateInfo){
        .dynamicStateCount = 1, .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_VERTEX_INPUT_EXT}};
    create_graphics(game, &info);
    game_end(game, 2);
}

TEST(mesh_pipelines_and_discarded_primitives_leave_state_unread)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_with_ignored_state).records;
    assert_at(records, "/0/stages/0/stage", "mesh");
    assert_at(records, "/0/stages/0/substituted", "true");
    assert_at(records, "/1/state/attributes", "[]");
    assert_at(records, "/1/state/color_formats", "absent");
}

static VkResult create_deferred(Game game, const VkRayTracingPipelineCreateInfoKHR *info,
                                VkPipeline *pipeline)
{
    VkDeferredOperationKHR operation;
    DEVICE_FUNCTION(game, vkCreateDeferredOperationKHR)(game.device, NULL, &operation);
    *pipeline = (VkPipeline)(uintptr_t)GARBAGE;
    VkResult result = DEVICE_FUNCTION(game, vkCreateRayTracingPipelinesKHR)(
        game.device, operation, VK_NULL_HANDLE, 1, info, NULL, pipeline);
    if (result == VK_OPERATION_DEFERRED_KHR) {
        assert_int_equal(DEVICE_FUNCTION(game, vkGetDeferredOperationResultKHR)(game.device, operation),
                         VK_NOT_READY);
        assert_int_equal(DEVICE_FUNCTION(game, vkDeferredOperationJoinKHR)(game.device, operation),
                         VK_SUCCESS);
    }
    assert_int_equal(DEVICE_FUNCTION(game, vkGetDeferredOperationResultKHR)(game.device, operation),
                     VK_SUCCESS);
    DEVICE_FUNCTION(game, vkDestroyDeferredOperationKHR)(game.device, operation, NULL);
    return result;
}

static void game_with_rays(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    bool substitutes = getenv("VKREFIT_MODE") != NULL;
    VkPipelineShaderStageCreateInfo stage =
        module_stage(game, VK_SHADER_STAGE_RAYGEN_BIT_KHR, shaders.raygen);
    VkRayTracingPipelineCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
        .stageCount = 1,
        .pStages = &stage,
    };
    VkPipeline library, linked;
    assert_int_equal(create_deferred(game, &info, &library),
                     substitutes ? VK_OPERATION_NOT_DEFERRED_KHR : VK_OPERATION_DEFERRED_KHR);
    assert_int_equal(last_request().code[0] != shaders.raygen.hash, substitutes);

    info = (VkRayTracingPipelineCreateInfoKHR){
        .sType = info.sType,
        .pLibraryInfo = &(VkPipelineLibraryCreateInfoKHR){.libraryCount = 1, .pLibraries = &library},
    };
    assert_int_equal(create_deferred(game, &info, &linked), VK_OPERATION_DEFERRED_KHR);
    set_name(game, VK_OBJECT_TYPE_PIPELINE, (uint64_t)linked, "rays");
    game_end(game, 2);
}

TEST(deferred_ray_tracing_pipelines_are_followed_to_their_handles)
{
    for (int substitute = 0; substitute < 2; substitute++) {
        set_variable("VKREFIT_MODE", substitute ? "substitute" : NULL);
        Outcome outcome = launch(game_with_rays);
        assert_at(outcome.records, "/1/kind", "ray_tracing");
        assert_at(outcome.records, "/1/stages/0/stage", "raygen");
        assert_at(outcome.records, "/1/stages/0/status", "optimized");
        assert_at(outcome.records, "/1/stages/0/library", at(outcome.records, "/0/pipeline"));
        assert_at(events(outcome, "name"), "/0/pipeline", at(outcome.records, "/1/pipeline"));
    }
}

static void game_with_shader_objects(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    VkShaderCreateInfoEXT info = {
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = shaders.fragment.size,
        .pCode = shaders.fragment.code,
        .pName = "main",
    };
    VkShaderEXT shader;
    PFN_vkCreateShadersEXT create = DEVICE_FUNCTION(game, vkCreateShadersEXT);
    assert_int_equal(create(game.device, 1, read_only(&info, sizeof info), NULL, &shader), VK_SUCCESS);
    assert_int_not_equal(last_request().code[0], shaders.fragment.hash);
    set_name(game, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader, "object");
    DEVICE_FUNCTION(game, vkDestroyShaderEXT)(game.device, shader, NULL);

    info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    assert_int_equal(create(game.device, 1, &info, NULL, &shader), VK_SUCCESS);
    assert_int_equal(last_request().code[0], shaders.fragment.hash);
    game_end(game, 2);
}

TEST(shader_objects_are_substituted_unless_binary)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_with_shader_objects);
    assert_at(outcome.records, "/0/kind", "shader_object");
    assert_at(outcome.records, "/0/stages/0/substituted", "true");
    assert_at(outcome.records, "/1/stages/0/status", "unsupported");
    assert_at(events(outcome, "name"), "/0/pipeline", at(outcome.records, "/0/pipeline"));
}

static uint64_t binary_uuid(void)
{
    Game game = game_start((GameInfo){0});
    VkPhysicalDeviceShaderObjectPropertiesEXT objects = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT};
    VkPhysicalDeviceShaderModuleIdentifierPropertiesEXT identifiers = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT};
    objects.pNext = &identifiers;
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &objects};
    vkGetPhysicalDeviceProperties2(game.physical, &properties);
    game_end(game, 0);
    assert_memory_equal(identifiers.shaderModuleIdentifierAlgorithmUUID, objects.shaderBinaryUUID,
                        VK_UUID_SIZE);
    uint64_t start;
    memcpy(&start, objects.shaderBinaryUUID, sizeof start);
    return start;
}

static void game_that_keeps_shader_binaries(void)
{
    assert_int_equal(binary_uuid(), 0);
    set_variable("VKREFIT_MODE", "substitute");
    uint64_t exact = binary_uuid();
    assert_int_not_equal(exact, 0);
    assert_int_equal(binary_uuid(), exact);
    set_variable("VKREFIT_SUBSTITUTE_SKIP", "1234");
    assert_int_not_equal(binary_uuid(), exact);
}

TEST(binaries_of_rewritten_code_do_not_outlive_the_settings)
{
    launch(game_that_keeps_shader_binaries);
}

TEST(only_link_time_optimization_links_stages_and_applies_the_write_mask)
{
    const Json *records = launch(game_with_libraries).records;
    assert_at(records, "/2/state/unused_channels", "absent");
    assert_at(records, "/3/link", "true");
    assert_at(records, "/3/state/unused_channels", "[15]");
    assert_at(records, "/3/state/samples", "1");
    assert_string_not_equal(at(records, "/2/pipeline"), at(records, "/3/pipeline"));
}

int test_libraries(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(a_linked_pipeline_names_its_libraries_stages),
        LAYER_TEST(stages_that_were_compiled_one_by_one_recompile_alike_together),
        LAYER_TEST(mesh_pipelines_and_discarded_primitives_leave_state_unread),
        LAYER_TEST(deferred_ray_tracing_pipelines_are_followed_to_their_handles),
        LAYER_TEST(shader_objects_are_substituted_unless_binary),
        LAYER_TEST(binaries_of_rewritten_code_do_not_outlive_the_settings),
        LAYER_TEST(only_link_time_optimization_links_stages_and_applies_the_write_mask),
    };
    return cmocka_run_group_tests_name("libraries", tests, NULL, NULL);
}
