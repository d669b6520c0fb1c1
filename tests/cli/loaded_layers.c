/* loaded_layers [MODULE]: makes a compute pipeline of a small module if one is given, and prints the paths of
 * the layers' libraries that the loader took. */
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

static int print_if_layer(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (strstr(library->dlpi_name, "libVkLayer"))
        puts(library->dlpi_name);
    return 0;
}

static bool make_pipeline(VkDevice device, const char *path)
{
    uint32_t code[1024];
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = fread(code, 1, sizeof code, file), .pCode = code};
    fclose(file);
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
    };
    VkPipeline pipeline = VK_NULL_HANDLE;
    bool made = vkCreateShaderModule(device, &module, NULL, &info.stage.module) == VK_SUCCESS &&
                vkCreatePipelineLayout(device, &layout, NULL, &info.layout) == VK_SUCCESS &&
                vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline) == VK_SUCCESS;
    vkDestroyPipeline(device, pipeline, NULL);
    vkDestroyPipelineLayout(device, info.layout, NULL);
    vkDestroyShaderModule(device, info.stage.module, NULL);
    return made;
}

static bool use_first_device(VkInstance instance, const char *module)
{
    uint32_t count = 1;
    VkPhysicalDevice gpu;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    VkDevice device;
    if (vkEnumeratePhysicalDevices(instance, &count, &gpu) < 0 || !count ||
        vkCreateDevice(gpu, &info, NULL, &device) != VK_SUCCESS)
        return false;
    bool made = !module || make_pipeline(device, module);
    vkDestroyDevice(device, NULL);
    return made;
}

int main(int argc, char **argv)
{
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance;
    if (vkCreateInstance(&info, NULL, &instance) != VK_SUCCESS)
        return 1;
    dl_iterate_phdr(print_if_layer, NULL);
    bool used = use_first_device(instance, argc > 1 ? argv[1] : NULL);
    vkDestroyInstance(instance, NULL);
    return used ? 0 : 1;
}
