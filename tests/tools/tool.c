#include "tool.h"

#include "record/files.h"

#include <spirv/unified1/spirv.h>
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

const char *tool_read_stage(Arena *arena, const char *path, VkrefitStageInfo *stage)
{
    const uint32_t *words = stage->code =
        file_read(arena, path, FILE_LARGEST_MODULE, &stage->code_size, &(VkrefitError){0});
    size_t count = words && *words == SpvMagicNumber ? stage->code_size / sizeof *words : 0, at = 5;
    while (at + 3 < count && (words[at] & SpvOpCodeMask) != SpvOpEntryPoint)
        at += MAX(words[at] >> SpvWordCountShift, 1);
    if (at + 3 >= count)
        return "not a SPIR-V shader";
    stage->entry = (const char *)&words[at + 3];
    switch (words[at + 1]) {
    case SpvExecutionModelVertex: stage->stage = VKREFIT_STAGE_VERTEX; return NULL;
    case SpvExecutionModelFragment: stage->stage = VKREFIT_STAGE_FRAGMENT; return NULL;
    case SpvExecutionModelGLCompute: stage->stage = VKREFIT_STAGE_COMPUTE; return NULL;
    default: return "stage skipped";
    }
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
