/* ray_game RAYGEN MISS HIT COMPUTE
 *
 * Makes what only a real driver can judge: a ray-tracing pipeline, whole and from a library, and a compute
 * shader that samples through a YCbCr conversion, as a pipeline and as a shader object. */
#include "record/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))
#define FUNCTION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

static Arena arena;
static VkDevice device;

static void create_device(void)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &application};
    VkInstance instance;
    VkPhysicalDevice physical;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));

    VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, .shaderObject = true};
    VkPhysicalDeviceVulkan11Features core = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &objects,
                                             .samplerYcbcrConversion = true};
    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, &core,
        .rayTracingPipeline = true};
    const char *extensions[] = {"VK_KHR_ray_tracing_pipeline", "VK_KHR_acceleration_structure",
                                "VK_KHR_deferred_host_operations", "VK_KHR_pipeline_library",
                                "VK_EXT_shader_object"};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &rays,
                               0,
                               1,
                               &queue,
                               .enabledExtensionCount = ARRAY_SIZE(extensions),
                               .ppEnabledExtensionNames = extensions};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static VkDescriptorSetLayout create_set_layout(void)
{
    VkSamplerYcbcrConversionCreateInfo conversion = {
        VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO, .format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
        .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709};
    VkSamplerYcbcrConversionInfo named = {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO};
    CHECK(vkCreateSamplerYcbcrConversion(device, &conversion, NULL, &named.conversion));
    VkSampler sampler;
    CHECK(vkCreateSampler(device,
                          &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .pNext = &named},
                          NULL, &sampler));
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_ALL, NULL},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL},
        {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_ALL, &sampler},
    };
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0,
                                            ARRAY_SIZE(bindings), bindings};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &set));
    return set;
}

static VkShaderModuleCreateInfo read_module(const char *path)
{
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    info.pCode = file_read(&arena, path, FILE_LARGEST_MODULE, &info.codeSize, &(VkrefitError){0});
    return info;
}

static VkPipelineShaderStageCreateInfo stage_of(const char *path, VkShaderStageFlagBits bit)
{
    VkShaderModuleCreateInfo module = read_module(path);
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = bit, .pName = "main"};
    CHECK(vkCreateShaderModule(device, &module, NULL, &stage.module));
    return stage;
}

static void trace_rays(char **paths, VkPipelineLayout layout)
{
    const VkStructureType group = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
    const uint32_t none = VK_SHADER_UNUSED_KHR;
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage_of(paths[0], VK_SHADER_STAGE_RAYGEN_BIT_KHR), stage_of(paths[1], VK_SHADER_STAGE_MISS_BIT_KHR),
        stage_of(paths[2], VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR)};
    const VkRayTracingShaderGroupCreateInfoKHR groups[] = {
        {group, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0, none, none, none, NULL},
        {group, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 1, none, none, none, NULL},
        {group, NULL, VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, none, 2, none, none, NULL},
    };
    VkRayTracingPipelineCreateInfoKHR info = {VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                              NULL,
                                              0,
                                              3,
                                              stages,
                                              3,
                                              groups,
                                              1,
                                              .layout = layout};
    VkPipeline pipeline, library;
    CHECK(FUNCTION(vkCreateRayTracingPipelinesKHR)(device, 0, 0, 1, &info, NULL, &pipeline));

    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.pLibraryInterface = &(VkRayTracingPipelineInterfaceCreateInfoKHR){
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, NULL, 16, 8};
    CHECK(FUNCTION(vkCreateRayTracingPipelinesKHR)(device, 0, 0, 1, &info, NULL, &library));
    info.flags = 0;
    info.stageCount = info.groupCount = 1;
    info.pLibraryInfo = &(VkPipelineLibraryCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                          NULL, 1, &library};
    CHECK(FUNCTION(vkCreateRayTracingPipelinesKHR)(device, 0, 0, 1, &info, NULL, &pipeline));
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    create_device();
    VkDescriptorSetLayout set = create_set_layout();
    VkPipelineLayoutCreateInfo layout_info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1, .pSetLayouts = &set};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    trace_rays(argv + 1, layout);

    VkComputePipelineCreateInfo compute = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = stage_of(argv[4], VK_SHADER_STAGE_COMPUTE_BIT),
                                           .layout = layout};
    CHECK(vkCreateComputePipelines(device, 0, 1, &compute, NULL, &(VkPipeline){0}));
    VkShaderModuleCreateInfo module = read_module(argv[4]);
    VkShaderCreateInfoEXT shader = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                    .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                    .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                    .codeSize = module.codeSize,
                                    .pCode = module.pCode,
                                    .pName = "main",
                                    .setLayoutCount = 1,
                                    .pSetLayouts = &set};
    CHECK(FUNCTION(vkCreateShadersEXT)(device, 1, &shader, NULL, &(VkShaderEXT){0}));
    return 0;
}
