#include "tool.h"

#include <stdio.h>
#include <stdlib.h>

void tool_fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(TOOL_CANNOT_RUN);
}

static void exit_for(const Failure *failure)
{
    tool_fail(failure->reason);
}

Failure tool_failure = {.on_raise = exit_for};

const DriverDevice *tool_open_device(void)
{
    static DriverDevice device;
    VkrefitError error;
    DeviceChoice choice = {.entry = driver_load(NULL, &error)};
    if (!choice.entry)
        tool_fail(error.message);
    driver_device_open(&device, &tool_failure, &choice, &(DeviceWishes){0});
    return &device;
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
