/* Games that store identifiers or binaries, and give those in place of SPIR-V in their next run. */
#include "suites.h"

/* The mock's identifiers, binaries and keys are all the hash of the code. */
static VkResult create_by_identifier(Game game, uint64_t stored)
{
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, sizeof stored,
        (const uint8_t *)&stored};
    VkComputePipelineCreateInfo info =
        compute_info(chained_stage(VK_SHADER_STAGE_COMPUTE_BIT, read_only(&identifier, sizeof identifier)));
    info.flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    VkPipeline pipeline;
    VkResult result = vkCreateComputePipelines(game.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    assert_int_equal(pipeline != VK_NULL_HANDLE, result == VK_SUCCESS);
    return result;
}

static void game_that_stores_an_identifier(void)
{
    Game game = game_start((GameInfo){0});
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    VkShaderModuleIdentifierEXT identifier = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    DEVICE_FUNCTION(game, vkGetShaderModuleIdentifierEXT)(game.device, info.stage.module, &identifier);
    assert_memory_equal(identifier.identifier, &shaders.compute.hash, sizeof shaders.compute.hash);
    watch_driver();
    create_compute(game, &info);
    scratch_write_text("code", hash_text(last_request().code[0]));
    game_end(game, 1);
}

static void game_that_gives_its_identifier(void)
{
    Game game = game_start((GameInfo){0});
    watch_driver();
    assert_int_equal(create_by_identifier(game, shaders.compute.hash), VK_SUCCESS);
    assert_string_equal(hash_text(last_request().code[0]), scratch_read("code"));
    game_end(game, 1);
}

TEST(an_identifier_stands_for_its_module_and_finds_what_the_driver_cached)
{
    for (int substitute = 0; substitute < 2; substitute++) {
        set_variable("VKREFIT_MODE", substitute ? "substitute" : NULL);
        const Json *first = launch(game_that_stores_an_identifier).records;
        const Json *second = launch(game_that_gives_its_identifier).records;
        assert_at(second, "/0/pipeline", at(first, "/0/pipeline"));
        assert_at(second, "/0/stages/0/status", "optimized");
        assert_at(second, "/0/stages/0/substituted", substitute ? "true" : "false");
    }
}

static void game_whose_identifiers_are_of_no_use_yet(void)
{
    Game game = game_start((GameInfo){0});
    assert_int_equal(create_by_identifier(game, shaders.compute.hash), VK_PIPELINE_COMPILE_REQUIRED);
    VkShaderModuleCreateInfo module = module_info(shaders.compute);
    VkShaderModuleIdentifierEXT identifier = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    DEVICE_FUNCTION(game, vkGetShaderModuleCreateInfoIdentifierEXT)(game.device, &module, &identifier);
    assert_int_equal(create_by_identifier(game, shaders.compute.hash), VK_PIPELINE_COMPILE_REQUIRED);
    assert_int_equal(driver()->live_objects, 0);

    VkComputePipelineCreateInfo info = compute_info(chained_stage(VK_SHADER_STAGE_COMPUTE_BIT, &module));
    create_compute(game, &info);
    assert_int_equal(create_by_identifier(game, shaders.compute.hash), VK_SUCCESS);
    game_end(game, 1);
}

TEST(the_games_own_code_is_not_taken_from_the_drivers_cache_under_substitution)
{
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_whose_identifiers_are_of_no_use_yet);
    assert_records(outcome, 1);
    assert_at(outcome.records, "/0/stages/0/substituted", "true");
}

static void game_that_stores_binaries(void)
{
    Game game = game_start((GameInfo){0});
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    info.pNext = &(VkPipelineCreateFlags2CreateInfo){VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO,
                                                     NULL, VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    VkPipelineBinaryCreateInfoKHR source = {.pipeline = create_compute(game, &info)};
    VkPipelineBinaryHandlesInfoKHR binaries = {.pipelineBinaryCount = 1,
                                               .pPipelineBinaries = &(VkPipelineBinaryKHR){0}};
    assert_int_equal(
        DEVICE_FUNCTION(game, vkCreatePipelineBinariesKHR)(game.device, &source, NULL, &binaries),
        VK_SUCCESS);

    VkShaderCreateInfoEXT object = {
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = shaders.compute.size,
        .pCode = shaders.compute.code,
        .pName = "main",
        .pSpecializationInfo =
            &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &(uint32_t){9}},
    };
    VkShaderEXT shader;
    uint64_t binary;
    assert_int_equal(DEVICE_FUNCTION(game, vkCreateShadersEXT)(game.device, 1, &object, NULL, &shader),
                     VK_SUCCESS);
    DEVICE_FUNCTION(game, vkGetShaderBinaryDataEXT)(game.device, shader, &(size_t){sizeof binary}, &binary);
    scratch_write_text("binary", hash_text(binary));
    game_end(game, 2);
}

static void game_that_gives_its_binaries(void)
{
    Game game = game_start((GameInfo){0});
    VkPipelineBinaryKeyKHR key = {.keySize = sizeof shaders.compute.hash};
    memcpy(key.key, &shaders.compute.hash, key.keySize);
    VkPipelineBinaryCreateInfoKHR source = {.pKeysAndDataInfo =
                                                &(VkPipelineBinaryKeysAndDataKHR){1, &key, NULL}};
    VkPipelineBinaryKHR handle;
    VkPipelineBinaryHandlesInfoKHR binaries = {.pipelineBinaryCount = 1, .pPipelineBinaries = &handle};
    assert_int_equal(
        DEVICE_FUNCTION(game, vkCreatePipelineBinariesKHR)(game.device, &source, NULL, &binaries),
        VK_SUCCESS);
    VkComputePipelineCreateInfo info = compute_info(chained_stage(VK_SHADER_STAGE_COMPUTE_BIT, NULL));
    info.pNext = &(VkPipelineBinaryInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1, &handle};
    create_compute(game, &info);

    uint64_t binary;
    assert_true(record_parse_hash(scratch_read("binary"), &binary));
    VkShaderCreateInfoEXT object = {
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = VK_SHADER_STAGE_COMPUTE_BIT,
        .codeType = VK_SHADER_CODE_TYPE_BINARY_EXT,
        .codeSize = sizeof binary,
        .pCode = &binary,
        .pName = GARBAGE,
    };
    watch_driver();
    VkShaderEXT shader;
    assert_int_equal(DEVICE_FUNCTION(game, vkCreateShadersEXT)(game.device, 1, &object, NULL, &shader),
                     VK_SUCCESS);
    assert_int_equal(last_request().code[0], record_module_hash(&binary, sizeof binary));
    game_end(game, 2);
}

TEST(a_binary_stands_for_what_it_was_made_from)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *first = launch(game_that_stores_binaries).records;
    const Json *second = launch(game_that_gives_its_binaries).records;
    assert_at(second, "/0/pipeline", at(first, "/0/pipeline"));
    assert_at(second, "/0/stages/0/status", "optimized");
    assert_at(second, "/0/stages/0/substituted", "false");
    assert_at(second, "/1/pipeline", at(first, "/1/pipeline"));
    assert_at(second, "/1/stages/0/specialization", "[[7,\"0000000000000009\"]]");
    assert_at(second, "/1/stages/0/substituted", "true");
}

static void game_that_takes_binaries_from_the_drivers_cache(void)
{
    Game game = game_start((GameInfo){0});
    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    VkPipelineBinaryCreateInfoKHR source = {
        .pPipelineCreateInfo = &(VkPipelineCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_CREATE_INFO_KHR, &info}};
    VkPipelineBinaryKHR handle;
    VkPipelineBinaryHandlesInfoKHR binaries = {.pipelineBinaryCount = 1, .pPipelineBinaries = &handle};
    assert_int_equal(
        DEVICE_FUNCTION(game, vkCreatePipelineBinariesKHR)(game.device, &source, NULL, &binaries),
        VK_SUCCESS);
    info.pNext = &(VkPipelineBinaryInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1, &handle};
    create_compute(game, &info);
    game_end(game, 1);
}

TEST(a_binary_from_the_drivers_cache_stands_for_the_create_info_that_found_it)
{
    set_variable("VKREFIT_MODE", "substitute");
    const Json *records = launch(game_that_takes_binaries_from_the_drivers_cache).records;
    assert_at(records, "/0/stages/0/module", hash_text(shaders.compute.hash));
    assert_at(records, "/0/stages/0/status", "optimized");
    assert_at(records, "/0/stages/0/substituted", "false");
}

int test_aliases(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(an_identifier_stands_for_its_module_and_finds_what_the_driver_cached),
        LAYER_TEST(the_games_own_code_is_not_taken_from_the_drivers_cache_under_substitution),
        LAYER_TEST(a_binary_stands_for_what_it_was_made_from),
        LAYER_TEST(a_binary_from_the_drivers_cache_stands_for_the_create_info_that_found_it),
    };
    return cmocka_run_group_tests_name("aliases", tests, NULL, NULL);
}
