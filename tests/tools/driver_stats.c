/* driver-stats [--isa] FILE.spv...
 *
 * Compiles each module with the first device's own compiler, and prints its time and statistics as a line of
 * JSON. Vertex and fragment modules are compiled alone, as pipeline libraries, so every output stays live. A
 * module that crashes the driver is reported, and the run goes on. --isa prints listings on standard error.
 */
#include "interface.h"
#include "tool.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORDS = 4 << 20, MAX_EXECUTABLES = 8, MAX_STATISTICS = 64 };

typedef struct {
    VkDevice device;
    VkPhysicalDeviceProperties properties;
    bool prints_listings;
} Driver;

static VkRenderPass create_render_pass(VkDevice device, const Interface *interface)
{
    VkAttachmentDescription attachments[2 * MAX_COLORS + 1];
    VkAttachmentReference references[2 * MAX_COLORS + 1];
    uint32_t inputs =
        interface->input_attachment_count < MAX_COLORS ? interface->input_attachment_count : MAX_COLORS;
    uint32_t count = interface->color_count + inputs + 1;
    for (uint32_t i = 0; i < count; i++) {
        VkFormat format = i < interface->color_count && interface->colors[i] ? interface->colors[i]
                                                                             : VK_FORMAT_R32G32B32A32_SFLOAT;
        attachments[i] = (VkAttachmentDescription){
            .format = i + 1 == count ? VK_FORMAT_D32_SFLOAT : format,
            .samples = 1,
            .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
            .finalLayout = VK_IMAGE_LAYOUT_GENERAL,
        };
        references[i] = (VkAttachmentReference){i, VK_IMAGE_LAYOUT_GENERAL};
    }
    VkSubpassDescription subpass = {
        .colorAttachmentCount = interface->color_count,
        .pColorAttachments = references,
        .inputAttachmentCount = inputs,
        .pInputAttachments = references + interface->color_count,
        .pDepthStencilAttachment = references + count - 1,
    };
    VkRenderPassCreateInfo info = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = count,
                                   .pAttachments = attachments,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass};
    VkRenderPass pass;
    vkCreateRenderPass(device, &info, NULL, &pass);
    return pass;
}

static VkResult create_library(VkDevice device, const Interface *interface,
                               const VkComputePipelineCreateInfo *common, VkPipeline *pipeline)
{
    VkGraphicsPipelineLibraryCreateInfoEXT library = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
        .flags = interface->stage == VK_SHADER_STAGE_VERTEX_BIT
                     ? VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
                     : VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                           VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
    };
    VkVertexInputBindingDescription binding = {0, 16 * MAX_ATTRIBUTES, VK_VERTEX_INPUT_RATE_VERTEX};
    VkPipelineVertexInputStateCreateInfo input = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = 1,
        .pVertexBindingDescriptions = &binding,
        .vertexAttributeDescriptionCount = interface->attribute_count,
        .pVertexAttributeDescriptions = interface->attributes,
    };
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {.sType =
                                                      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                  .viewportCount = 1,
                                                  .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo rasterization = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = 1};
    VkPipelineDepthStencilStateCreateInfo depth = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = VK_TRUE,
        .depthWriteEnable = VK_TRUE,
        .depthCompareOp = VK_COMPARE_OP_LESS};
    VkPipelineColorBlendAttachmentState attachments[MAX_COLORS];
    for (int i = 0; i < MAX_COLORS; i++)
        attachments[i] = (VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf};
    VkPipelineColorBlendStateCreateInfo blend = {.sType =
                                                     VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                 .attachmentCount = interface->color_count,
                                                 .pAttachments = attachments};
    VkPipelineDynamicStateCreateInfo dynamic = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = 2,
        .pDynamicStates = (VkDynamicState[]){VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR}};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &library,
        .flags = common->flags | VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
        .stageCount = 1,
        .pStages = &common->stage,
        .pVertexInputState = &input,
        .pInputAssemblyState = &assembly,
        .pViewportState = &viewport,
        .pRasterizationState = &rasterization,
        .pMultisampleState = &samples,
        .pDepthStencilState = &depth,
        .pColorBlendState = &blend,
        .pDynamicState = &dynamic,
        .layout = common->layout,
        .renderPass = create_render_pass(device, interface),
    };
    return vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, pipeline);
}

static VkPipelineLayout create_layout(const Driver *driver, const Interface *interface)
{
    VkDescriptorSetLayout sets[MAX_SETS];
    for (uint32_t i = 0; i < interface->set_count; i++) {
        VkDescriptorSetLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = interface->binding_counts[i],
                                                .pBindings = interface->bindings[i]};
        vkCreateDescriptorSetLayout(driver->device, &info, NULL, &sets[i]);
    }
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = interface->set_count,
        .pSetLayouts = sets,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges =
            &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, driver->properties.limits.maxPushConstantsSize},
    };
    VkPipelineLayout layout;
    vkCreatePipelineLayout(driver->device, &info, NULL, &layout);
    return layout;
}

static void print_statistics(VkDevice device, VkPipeline pipeline, uint32_t executable)
{
    VkPipelineExecutableInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                        .pipeline = pipeline,
                                        .executableIndex = executable};
    VkPipelineExecutableStatisticKHR statistics[MAX_STATISTICS];
    uint32_t count = MAX_STATISTICS;
    for (uint32_t i = 0; i < count; i++)
        statistics[i] =
            (VkPipelineExecutableStatisticKHR){.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    DEVICE_FUNCTION(device, vkGetPipelineExecutableStatisticsKHR)(device, &info, &count, statistics);
    for (uint32_t i = 0; i < count; i++) {
        printf("%s\"%s\":", i ? "," : "", statistics[i].name);
        if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR)
            printf("%g", statistics[i].value.f64);
        else if (statistics[i].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR)
            printf("%u", statistics[i].value.b32);
        else
            printf("%" PRIu64, statistics[i].value.u64);
    }
}

/* Prints the first executable that belongs to the stage. */
static void print_executable(const Driver *driver, VkPipeline pipeline, VkShaderStageFlags stage)
{
    VkPipelineInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
    VkPipelineExecutablePropertiesKHR all[MAX_EXECUTABLES];
    uint32_t count = MAX_EXECUTABLES, index = 0;
    for (uint32_t i = 0; i < count; i++)
        all[i] = (VkPipelineExecutablePropertiesKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR};
    DEVICE_FUNCTION(driver->device, vkGetPipelineExecutablePropertiesKHR)(driver->device, &info, &count, all);
    while (index < count && !(all[index].stages & stage))
        index++;
    if (index == count)
        return;
    printf(",\"subgroup_size\":%u,\"stats\":{", all[index].subgroupSize);
    print_statistics(driver->device, pipeline, index);
    printf("}");

    VkPipelineExecutableInternalRepresentationKHR texts[TOOL_MAX_TEXTS];
    count = driver->prints_listings ? tool_get_texts(driver->device, pipeline, index, texts) : 0;
    for (uint32_t i = 0; i < count; i++) {
        fprintf(stderr, "==== %s\n%s\n", texts[i].name, (char *)texts[i].pData);
        free(texts[i].pData);
    }
}

static double now_us(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void compile(const Driver *driver, const char *path, const uint32_t *code, size_t word_count,
                    const Interface *interface)
{
    VkDevice device = driver->device;
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = interface->stage,
                  .pName = interface->entry},
        .layout = create_layout(driver, interface),
    };
    if (DEVICE_FUNCTION(device, vkGetPipelineExecutableStatisticsKHR))
        info.flags =
            VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
            (driver->prints_listings ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0);

    double cpu = now_us(CLOCK_PROCESS_CPUTIME_ID), wall = now_us(CLOCK_MONOTONIC);
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = word_count * sizeof *code,
                                       .pCode = code};
    vkCreateShaderModule(device, &module, NULL, &info.stage.module);
    VkPipeline pipeline;
    VkResult result = interface->stage == VK_SHADER_STAGE_COMPUTE_BIT
                          ? vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline)
                          : create_library(device, interface, &info, &pipeline);
    printf("{\"file\":\"%s\",\"cpu_us\":%.0f,\"wall_us\":%.0f", path, now_us(CLOCK_PROCESS_CPUTIME_ID) - cpu,
           now_us(CLOCK_MONOTONIC) - wall);
    if (result != VK_SUCCESS) {
        printf(",\"error\":\"VkResult %d\"", result);
    } else {
        if (info.flags)
            print_executable(driver, pipeline, interface->stage);
        vkDestroyPipeline(device, pipeline, NULL);
    }
    printf("}\n");
    vkDestroyShaderModule(device, info.stage.module, NULL);
}

static void print_error(const char *path, const char *error)
{
    printf("{\"file\":\"%s\",\"error\":\"%s\"}\n", path, error);
}

static void compile_file(const Driver *driver, const char *path)
{
    static uint32_t code[MAX_WORDS];
    static Interface interface;
    FILE *file = fopen(path, "rb");
    size_t word_count = file ? fread(code, sizeof *code, MAX_WORDS, file) : 0;
    if (file)
        fclose(file);
    memset(&interface, 0, sizeof interface);
    reflect_interface(code, word_count, &interface);
    if (interface.stage)
        compile(driver, path, code, word_count, &interface);
    else
        print_error(path, interface.entry ? "stage skipped" : "not a SPIR-V shader");
}

int main(int argc, char **argv)
{
    Driver driver = {.prints_listings = argc > 1 && strcmp(argv[1], "--isa") == 0};
    if (argc < 2 + driver.prints_listings) {
        fprintf(stderr, "usage: driver-stats [--isa] FILE.spv...\n");
        return TOOL_CANNOT_RUN;
    }
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* Shared, so that after a crash the next child goes on with the next file. */
    int *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(next != MAP_FAILED);
    for (*next = 1 + driver.prints_listings; *next < argc; ++*next) {
        if (fork() == 0) {
            driver.device = tool_create_device(&driver.properties);
            for (; *next < argc; ++*next)
                compile_file(&driver, argv[*next]);
            _exit(0);
        }
        int status = 0;
        wait(&status);
        if (WIFEXITED(status) && WEXITSTATUS(status) == TOOL_CANNOT_RUN)
            return TOOL_CANNOT_RUN;
        if (*next < argc)
            print_error(argv[*next], "driver crashed");
    }
    return 0;
}
