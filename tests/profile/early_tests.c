/* Each case draws a near triangle over the whole picture and then a far one, in a pass of its own. */
#include "counts.h"

#include "scene.h"

#include <stdio.h>

enum { NEAR = 4, FAR = 8 };

typedef struct {
    const char *body; /* `half_` is the left half of the near triangle */
    Graphics state;
    bool has_query;
    uint32_t fragments;
    const char *upper_bound;
} Case;

static SpirvModule fragment_shader(const char *body)
{
    return test_glsl_with(
        "--target-env vulkan1.1", "frag",
        test_format(
            "#version 460\n#extension GL_EXT_demote_to_helper_invocation : require\n" GLSL_START
            "layout(constant_id = 0) const bool tests_alpha = true; layout(location = 0) out vec4 color;"
            "void main() { bool half_ = n == 4 && gl_FragCoord.x < 32; color = vec4(vec3(n / 16.0), !half_); "
            "%s }",
            body));
}

static const VkSpecializationInfo no_alpha_test = {1, &(VkSpecializationMapEntry){0, 0, 4}, 4,
                                                   &(VkBool32){false}};

static const Case cases[] = {
    {"", .fragments = PIXELS},
    {"if (half_) discard;", .fragments = 2 * PIXELS, .upper_bound = "discards"},
    {"if (half_) demote;", .fragments = 2 * PIXELS, .upper_bound = "discards"},
    {"if (tests_alpha && half_) discard;", {.specialization = &no_alpha_test}, .fragments = PIXELS},
    {"if (half_) discard;", {.keeps_depth = true}, .fragments = 0},
    {"if (half_) discard;", {.keeps_depth = true}, true, 2 * PIXELS, "query"},
    {"if (half_) discard;",
     {.has_dynamic_depth_write = true},
     .fragments = 2 * PIXELS,
     .upper_bound = "discards"},
    {"gl_FragDepth = 1 - gl_FragCoord.z;", .fragments = 2 * PIXELS, .upper_bound = "writes depth"},
    {"gl_SampleMask[0] = int(!half_);", .fragments = 2 * PIXELS, .upper_bound = "sample mask"},
    {"", {.alpha_to_coverage = true}, .fragments = 2 * PIXELS, .upper_bound = "alpha to coverage"},
    {"atomicAdd(words[0], 1);", .fragments = 2 * PIXELS, .upper_bound = "memory"},
};

static VkPipeline create(Graphics graphics, const char *body)
{
    graphics.stages[VKREFIT_STAGE_VERTEX] = scene_vertex_shader();
    graphics.stages[VKREFIT_STAGE_FRAGMENT] = fragment_shader(body);
    return scene_graphics(graphics);
}

static void draw_both(VkCommandBuffer commands, VkPipeline pipeline)
{
    scene_draw(commands, pipeline, NEAR, 3);
    scene_draw(commands, VK_NULL_HANDLE, FAR, 3);
}

static void finish_picture(VkCommandBuffer commands)
{
    vkCmdEndRendering(commands);
    scene_run(commands);
    scene_show();
}

static void game_with_cases(void)
{
    scene_start(0);
    VkPipeline wall = create((Graphics){0}, "");
    for (const Case *item = cases; item < cases + ARRAY_SIZE(cases); item++) {
        VkCommandBuffer commands = scene_begin();
        vkCmdResetQueryPool(commands, scene.queries, 0, 1);
        scene_begin_pass(commands, 0);
        if (item->state.keeps_depth)
            scene_draw(commands, wall, item->has_query ? 6 : 1, 3);
        if (item->has_query)
            vkCmdBeginQuery(commands, scene.queries, 0, VK_QUERY_CONTROL_PRECISE_BIT);
        if (item->state.has_dynamic_depth_write)
            vkCmdSetDepthWriteEnable(commands, true);
        draw_both(commands, create(item->state, item->body));
        if (item->has_query)
            vkCmdEndQuery(commands, scene.queries, 0);
        finish_picture(commands);
        uint32_t samples = 0;
        if (item->has_query)
            CHECK(vkGetQueryPoolResults(scene.device, scene.queries, 0, 1, sizeof samples, &samples, 0,
                                        VK_QUERY_RESULT_WAIT_BIT));
        fprintf(stderr, "%u samples, %u writes\n", samples, scene.words[0]);
    }
    scene_end();
}

static void assert_fragments(const RecordPass *pass, size_t work, uint32_t fragments, const char *upper_bound)
{
    const RecordStageCounts *stage = stage_of(pass, work, VKREFIT_STAGE_FRAGMENT);
    /* Some drivers still reject what they can. */
    assert_in_range(stage->counts.invocations, upper_bound ? PIXELS : fragments, fragments);
    if (upper_bound)
        assert_contains(stage->upper_bound ? stage->upper_bound : "", upper_bound);
    else
        assert_null(stage->upper_bound);
}

TEST(hidden_fragments_are_left_out_only_where_no_result_changes)
{
    Profile profile = profile_of_unchanged(game_with_cases);
    assert_contains(profile.outcome.errors, "2048 samples");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_fragments(pass_at(profile, i, 0), cases[i].state.keeps_depth, cases[i].fragments,
                         cases[i].upper_bound);
}

/* ---- State that the shader's compile does not know ---- */

static void game_with_libraries(void)
{
    scene_start(NEEDS_LIBRARIES);
    VkPipeline libraries[3] = {
        scene_graphics((Graphics){.stages[VKREFIT_STAGE_VERTEX] = scene_vertex_shader(),
                                  .parts = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                                           VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT}),
        scene_graphics((Graphics){.stages[VKREFIT_STAGE_FRAGMENT] = fragment_shader(""),
                                  .parts = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT})};
    VkPipeline linked[2];
    for (int covers = 0; covers < 2; covers++) {
        libraries[2] = scene_graphics(
            (Graphics){.alpha_to_coverage = covers,
                       .parts = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT});
        linked[covers] = scene_link(libraries, 3);
        VkCommandBuffer commands = scene_begin();
        scene_begin_pass(commands, 0);
        draw_both(commands, linked[covers]);
        finish_picture(commands);
    }
    VkCommandBuffer commands = scene_begin();
    scene_begin_pass(commands, 0);
    scene_draw(commands, linked[0], NEAR, 3);
    scene_draw(commands, linked[1], FAR, 12);
    finish_picture(commands);
    scene_end();
}

TEST(recent_libraries_get_their_tests_when_they_are_linked)
{
    Profile profile = profile_of_unchanged(game_with_libraries);
    assert_fragments(pass_at(profile, 0, 0), 0, PIXELS, NULL);
    assert_fragments(pass_at(profile, 1, 0), 0, 2 * PIXELS, "alpha to coverage");
    assert_false(stage_of(pass_at(profile, 1, 0), 0, VKREFIT_STAGE_VERTEX)->is_estimate);
    const RecordPass *shared = pass_at(profile, 2, 0);
    assert_invocations(shared, 0, VERTEX, 3);
    assert_invocations(shared, 1, VERTEX, 12);
    assert_true(stage_of(shared, 1, VKREFIT_STAGE_FRAGMENT)->is_estimate);
}

static VkShaderEXT create_shader(VkShaderStageFlagBits stage, SpirvModule module, bool from_binary)
{
    VkShaderCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  .stage = stage,
                                  .nextStage =
                                      stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_SHADER_STAGE_FRAGMENT_BIT : 0,
                                  .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                  .codeSize = module.word_count * sizeof(uint32_t),
                                  .pCode = module.words,
                                  .pName = "main",
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &scene.set_layout,
                                  .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &scene_constant};
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT)(scene.device, 1, &info, NULL, &shader));
    if (!from_binary)
        return shader;
    static _Alignas(16) char binary[1 << 20];
    info.codeSize = sizeof binary;
    CHECK(CALL(vkGetShaderBinaryDataEXT)(scene.device, shader, &info.codeSize, NULL));
    CHECK(CALL(vkGetShaderBinaryDataEXT)(scene.device, shader, &info.codeSize, binary));
    CALL(vkDestroyShaderEXT)(scene.device, shader, NULL);
    info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    info.pCode = binary;
    CHECK(CALL(vkCreateShadersEXT)(scene.device, 1, &info, NULL, &shader));
    return shader;
}

static void set_all_state(VkCommandBuffer commands)
{
    vkCmdSetViewportWithCount(commands, 1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1});
    vkCmdSetScissorWithCount(commands, 1, &(VkRect2D){.extent = {SIDE, SIDE}});
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    vkCmdSetPrimitiveRestartEnable(commands, false);
    vkCmdSetRasterizerDiscardEnable(commands, false);
    vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
    vkCmdSetDepthBiasEnable(commands, false);
    vkCmdSetDepthTestEnable(commands, true);
    vkCmdSetDepthWriteEnable(commands, true);
    vkCmdSetDepthCompareOp(commands, VK_COMPARE_OP_LESS);
    vkCmdSetStencilTestEnable(commands, false);
    CALL(vkCmdSetVertexInputEXT)(commands, 0, NULL, 0, NULL);
    CALL(vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
    CALL(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
    CALL(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_1_BIT, &(VkSampleMask){1});
    CALL(vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &(VkBool32){false});
    CALL(vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &(VkColorComponentFlags){0xf});
}

static void game_with_shader_objects(void)
{
    scene_start(NEEDS_SHADER_OBJECTS);
    const VkShaderStageFlagBits stages[] = {
        VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
        VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, VK_SHADER_STAGE_GEOMETRY_BIT};
    VkShaderEXT shaders[ARRAY_SIZE(stages)] = {create_shader(stages[0], scene_vertex_shader(), false),
                                               create_shader(stages[1], fragment_shader(""), true)};
    VkCommandBuffer commands = scene_begin();
    CALL(vkCmdBindShadersEXT)(commands, ARRAY_SIZE(stages), stages, shaders);
    set_all_state(commands);
    for (int covers = 0; covers < 2; covers++) {
        scene_begin_pass(commands, 0);
        CALL(vkCmdSetAlphaToCoverageEnableEXT)(commands, covers);
        draw_both(commands, VK_NULL_HANDLE);
        if (!covers)
            vkCmdEndRendering(commands);
    }
    finish_picture(commands);
    for (size_t i = 0; i < 2; i++)
        CALL(vkDestroyShaderEXT)(scene.device, shaders[i], NULL);
    scene_end();
}

TEST(recent_shader_objects_get_their_tests_at_the_draw)
{
    Profile profile = profile_of_unchanged(game_with_shader_objects);
    assert_invocations(pass_at(profile, 0, 0), 0, VERTEX, 6);
    assert_fragments(pass_at(profile, 0, 0), 1, PIXELS, NULL);
    assert_fragments(pass_at(profile, 0, 1), 1, 2 * PIXELS, "alpha to coverage");
}

int test_early_tests(void)
{
    const struct CMUnitTest tests[] = {
        PROFILE_TEST(hidden_fragments_are_left_out_only_where_no_result_changes),
        PROFILE_TEST(recent_libraries_get_their_tests_when_they_are_linked),
        PROFILE_TEST(recent_shader_objects_get_their_tests_at_the_draw),
    };
    return cmocka_run_group_tests_name("early_tests", tests, NULL, NULL);
}
