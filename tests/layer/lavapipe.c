/* A driver that runs what it is given. */
#include "suites.h"

#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#define CHECK(call) assert_int_equal(call, VK_SUCCESS)

static uint32_t *bind_buffer(Game game, VkDescriptorSet set)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = 4,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkDescriptorBufferInfo buffer = {.range = VK_WHOLE_SIZE};
    CHECK(vkCreateBuffer(game.device, &info, NULL, &buffer.buffer));
    /* Lavapipe has one type of memory, which serves every purpose. */
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = 4096};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(game.device, &allocation, NULL, &memory));
    CHECK(vkBindBufferMemory(game.device, buffer.buffer, memory, 0));
    VkWriteDescriptorSet write = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = set,
        .descriptorCount = 1,
        .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        .pBufferInfo = &buffer,
    };
    vkUpdateDescriptorSets(game.device, 1, &write, 0, NULL);
    void *data;
    CHECK(vkMapMemory(game.device, memory, 0, VK_WHOLE_SIZE, 0, &data));
    return data;
}

static VkDescriptorSet make_set(Game game, VkPipelineLayout *layout)
{
    VkDescriptorSetLayoutBinding binding = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                            VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    VkDescriptorSetLayoutCreateInfo set_info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                                1, &binding};
    VkDescriptorSetLayout set_layout;
    CHECK(vkCreateDescriptorSetLayout(game.device, &set_info, NULL, &set_layout));
    VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout};
    CHECK(vkCreatePipelineLayout(game.device, &layout_info, NULL, layout));

    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 1, &size};
    VkDescriptorSetAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                              .descriptorSetCount = 1,
                                              .pSetLayouts = &set_layout};
    CHECK(vkCreateDescriptorPool(game.device, &pool, NULL, &allocation.descriptorPool));
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(game.device, &allocation, &set));
    return set;
}

static void dispatch(Game game, VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandBufferAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandBufferCount = 1};
    CHECK(vkCreateCommandPool(game.device, &pool, NULL, &allocation.commandPool));
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(game.device, &allocation, &commands));
    CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, 1, 1, 1);
    CHECK(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(game.device, 0, 0, &queue);
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

static void game_that_computes(void)
{
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, NULL, true};
    GameInfo inspecting = {.device_extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
                           .device_chain = &feature};
    Game game = game_start(getenv("VKREFIT_EXECUTABLE_PROPERTIES") ? inspecting : (GameInfo){0});

    VkComputePipelineCreateInfo info =
        compute_info(module_stage(game, VK_SHADER_STAGE_COMPUTE_BIT, shaders.compute));
    info.stage.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){7, 0, 4}, 4, &(uint32_t){6}};
    VkDescriptorSet set = make_set(game, &info.layout);
    uint32_t *value = bind_buffer(game, set);
    *value = 7;
    dispatch(game, create_compute(game, &info), info.layout, set);
    fprintf(stderr, "result %u\n", *value);
    wait_for_records(1, true);
    /* Without the leak checker, to which this game and lavapipe would both have to answer. */
    _exit(0);
}

static void use_lavapipe(void)
{
    glob_t found;
    if (glob("/usr/share/vulkan/icd.d/lvp_icd*.json", 0, NULL, &found) != 0) {
        print_message("lavapipe is not installed\n");
        skip();
    }
    const char *list = found.gl_pathv[0];
    for (size_t i = 1; i < found.gl_pathc; i++)
        list = test_format("%s:%s", list, found.gl_pathv[i]);
    set_variable("VK_ICD_FILENAMES", list);
    globfree(&found);
}

TEST(lavapipe_computes_the_same_from_a_substitute_and_otherwise_from_a_replacement)
{
    use_lavapipe();
    assert_contains(launch(game_that_computes).errors, "result 43\n");
    set_variable("VKREFIT_MODE", "substitute");
    Outcome outcome = launch(game_that_computes);
    assert_contains(outcome.errors, "result 43\n");
    assert_at(outcome.records, "/0/stages/0/substituted", "true");

    scratch_write(test_format("mine/%s.spv", hash_text(shaders.compute.hash)), shaders.other_compute.code,
                  shaders.other_compute.size);
    set_variable("VKREFIT_REPLACE_DIR", "mine");
    assert_contains(launch(game_that_computes).errors, "result 1007\n");
}

TEST(lavapipe_accepts_a_device_with_the_extension_that_we_provide)
{
    use_lavapipe();
    set_variable("VKREFIT_EXECUTABLE_PROPERTIES", "1");
    assert_contains(launch(game_that_computes).errors, "result 43\n");
}

int test_lavapipe(void)
{
    const struct CMUnitTest tests[] = {
        LAYER_TEST(lavapipe_computes_the_same_from_a_substitute_and_otherwise_from_a_replacement),
        LAYER_TEST(lavapipe_accepts_a_device_with_the_extension_that_we_provide),
    };
    return cmocka_run_group_tests_name("lavapipe", tests, NULL, NULL);
}
