/* The whole state in a capture folder, and the hashes of pipelines. */
#include "suites.h"

#include "record/state.h"

/* Not SPIR-V, so that no hash depends on a shader compiler's version. */
static const uint32_t words[][2] = {{1, 2}, {3, 4}};

static VkPipelineShaderStageCreateInfo fixed_stage(Game game, VkShaderStageFlagBits stage, size_t index)
{
    return module_stage(game, stage, (Shader){words[index], sizeof words[index], 0});
}

static VkPipelineLayout make_layout(Game game)
{
    VkSampler sampler;
    VkSamplerCreateInfo sampler_info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .mipLodBias = -0.1f};
    vkCreateSampler(game.device, &sampler_info, NULL, &sampler);
    VkDescriptorSetLayoutBinding binding = {5, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL, &sampler};
    VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                                1, &binding};
    VkDescriptorSetLayout set;
    vkCreateDescriptorSetLayout(game.device, &set_info, NULL, &set);
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       NULL,
                                       0,
                                       1,
                                       &set,
                                       1,
                                       &(VkPushConstantRange){VK_SHADER_STAGE_VERTEX_BIT, 16, 32}};
    VkPipelineLayout layout;
    vkCreatePipelineLayout(game.device, &info, NULL, &layout);
    vkDestroyDescriptorSetLayout(game.device, set, NULL);
    vkDestroySampler(game.device, sampler, NULL);
    return layout;
}

static void game_with_much_state(void)
{
    Game game = game_start((GameInfo){0});
    VkPipelineShaderStageCreateInfo stages[] = {fixed_stage(game, VK_SHADER_STAGE_VERTEX_BIT, 0),
                                                fixed_stage(game, VK_SHADER_STAGE_FRAGMENT_BIT, 1)};
    stages[1].pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &(uint32_t){9}};
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               NULL,
                                               0,
                                               1,
                                               &(VkFormat){VK_FORMAT_R8G8B8A8_UNORM},
                                               VK_FORMAT_D32_SFLOAT,
                                               0};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &rendering,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){
                .vertexBindingDescriptionCount = 1,
                .pVertexBindingDescriptions =
                    &(VkVertexInputBindingDescription){3, 24, VK_VERTEX_INPUT_RATE_INSTANCE},
                .vertexAttributeDescriptionCount = 1,
                .pVertexAttributeDescriptions =
                    &(VkVertexInputAttributeDescription){0, 3, VK_FORMAT_R32G32_SFLOAT, 8},
            },
        .pTessellationState = GARBAGE,
        .pViewportState = &(VkPipelineViewportStateCreateInfo){.viewportCount = 1,
                                                               .pViewports = GARBAGE,
                                                               .scissorCount = 1,
                                                               .pScissors = &(VkRect2D){{1, 2}, {3, 4}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){.cullMode = VK_CULL_MODE_BACK_BIT},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){.rasterizationSamples = 4,
                                                                     .pSampleMask = &(VkSampleMask){5}},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){.back.reference = 77},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                .attachmentCount = 1,
                .pAttachments =
                    &(VkPipelineColorBlendAttachmentState){.blendEnable = true, .colorWriteMask = 7}},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){
                .dynamicStateCount = 1, .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_VIEWPORT}},
        .layout = make_layout(game),
    };
    create_graphics(game, &info);
    VkComputePipelineCreateInfo compute = compute_info(fixed_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, 0));
    compute.layout = info.layout;
    create_compute(game, &compute);
    game_end(game, 2);
}

/* Reports match pipelines by hash, across releases. These are what log format 1 began with. */
TEST(pipeline_hashes_never_change)
{
    const Json *records = launch(game_with_much_state).records;
    assert_at(records, "/0/pipeline", "cb1ecfe4329d82ef");
    assert_at(records, "/1/pipeline", "aa7dbd4211d7ce64");
}

/* ---- Making the pipeline again, from nothing but the capture folder ---- */

static uint64_t stored_pipeline;

static void *load(VkStructureType type, uint64_t hash)
{
    const Json *entry = read_json(scratch_path(test_format("capture/state/%s.json", hash_text(hash))));
    const Json *object = json_member(json_member(entry, state_group(type)), hash_text(hash));
    assert_non_null(object);
    return state_read(test_arena(), type, object, &(VkrefitError){0});
}

static VkPipelineLayout restore_layout(Game game, VkPipelineLayout layout)
{
    VkPipelineLayoutCreateInfo *info = load(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, (uint64_t)layout);
    VkDescriptorSetLayout *set = (VkDescriptorSetLayout *)info->pSetLayouts;
    VkDescriptorSetLayoutCreateInfo *set_info =
        load(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, (uint64_t)*set);
    VkSampler *sampler = (VkSampler *)set_info->pBindings->pImmutableSamplers;
    VkSamplerCreateInfo *sampler_info = load(VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, (uint64_t)*sampler);
    assert_true(sampler_info->mipLodBias == -0.1f);
    assert_int_equal(info->pPushConstantRanges->size, 32);
    vkCreateSampler(game.device, sampler_info, NULL, sampler);
    vkCreateDescriptorSetLayout(game.device, set_info, NULL, set);
    vkCreatePipelineLayout(game.device, info, NULL, &layout);
    return layout;
}

static void game_that_replays(void)
{
    Game game = game_start((GameInfo){0});
    VkGraphicsPipelineCreateInfo *info =
        load(VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, stored_pipeline);
    assert_int_equal(info->pViewportState->pScissors->extent.height, 4);
    assert_int_equal(info->pRasterizationState->cullMode, VK_CULL_MODE_BACK_BIT);
    assert_int_equal(*info->pMultisampleState->pSampleMask, 5);
    assert_int_equal(info->pDepthStencilState->back.reference, 77);
    assert_true(info->pColorBlendState->pAttachments->blendEnable);
    for (size_t i = 0; i < info->stageCount; i++) {
        VkPipelineShaderStageCreateInfo *stage = (VkPipelineShaderStageCreateInfo *)&info->pStages[i];
        const char *code = scratch_read(test_format("capture/%s.spv", hash_text((uint64_t)stage->module)));
        stage->module =
            module_stage(game, stage->stage, (Shader){(const uint32_t *)code, sizeof *words, 0}).module;
    }
    info->layout = restore_layout(game, info->layout);
    create_graphics(game, info);
    game_end(game, 1);
}

TEST(a_driver_can_make_a_pipeline_again_from_its_capture)
{
    const Json *first = launch(game_with_much_state).records;
    assert_true(record_parse_hash(at(first, "/0/create_info"), &stored_pipeline));
    const Json *second = launch(game_that_replays).records;
    assert_at(second, "/0/pipeline", at(first, "/0/pipeline"));
    assert_at(second, "/0/create_info", at(first, "/0/create_info"));

    const char *path = scratch_path(test_format("capture/state/%s.json", at(first, "/0/application")));
    assert_at(read_json(path), "/applicationInfo/apiVersion", test_format("%u", VK_API_VERSION_1_3));
}

int test_state(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(pipeline_hashes_never_change),
        LAYER_TEST(a_driver_can_make_a_pipeline_again_from_its_capture),
    };
    return cmocka_run_group_tests_name("state", tests, NULL, NULL);
}
