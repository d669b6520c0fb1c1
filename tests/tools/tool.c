#include "tool.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void tool_fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(TOOL_CANNOT_RUN);
}

static VkPhysicalDevice first_physical_device(void)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkInstance instance;
    REQUIRE(vkCreateInstance(&info, NULL, &instance) == VK_SUCCESS);
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
    REQUIRE(physical);
    return physical;
}

static uint32_t keep_offered(VkPhysicalDevice physical, const char **names, uint32_t count)
{
    static VkExtensionProperties offered[1024];
    uint32_t offered_count = 1024, kept = 0;
    vkEnumerateDeviceExtensionProperties(physical, NULL, &offered_count, offered);
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < offered_count; j++) {
            if (strcmp(offered[j].extensionName, names[i]) == 0)
                names[kept++] = names[i];
        }
    }
    return kept;
}

VkDevice tool_create_device(VkPhysicalDeviceProperties *properties)
{
    VkPhysicalDevice physical = first_physical_device();
    vkGetPhysicalDeviceProperties(physical, properties);

    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
        .pNext = &libraries};
    VkPhysicalDeviceVulkan13Features of_1_3 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                               .pNext = &executables};
    VkPhysicalDeviceVulkan12Features of_1_2 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                               .pNext = &of_1_3};
    VkPhysicalDeviceVulkan11Features of_1_1 = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                               .pNext = &of_1_2};
    VkPhysicalDeviceFeatures2 features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = &of_1_1};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    features.features.robustBufferAccess = of_1_3.robustImageAccess = VK_FALSE;

    const char *extensions[] = {"VK_KHR_pipeline_executable_properties", "VK_KHR_pipeline_library",
                                "VK_EXT_graphics_pipeline_library"};
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = keep_offered(physical, extensions, sizeof extensions / sizeof *extensions),
        .ppEnabledExtensionNames = extensions,
    };
    VkDevice device;
    REQUIRE(vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS);
    return device;
}

uint32_t tool_get_texts(VkDevice device, VkPipeline pipeline, uint32_t executable,
                        VkPipelineExecutableInternalRepresentationKHR texts[TOOL_MAX_TEXTS])
{
    VkPipelineExecutableInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                        .pipeline = pipeline,
                                        .executableIndex = executable};
    uint32_t count = TOOL_MAX_TEXTS;
    for (uint32_t i = 0; i < count; i++)
        texts[i] = (VkPipelineExecutableInternalRepresentationKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR};
    DEVICE_FUNCTION(device, vkGetPipelineExecutableInternalRepresentationsKHR)(device, &info, &count, texts);
    for (uint32_t i = 0; i < count; i++) {
        texts[i].pData = calloc(texts[i].dataSize + 1, 1);
        REQUIRE(texts[i].pData);
    }
    DEVICE_FUNCTION(device, vkGetPipelineExecutableInternalRepresentationsKHR)(device, &info, &count, texts);
    return count;
}
