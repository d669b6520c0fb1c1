/* What the tools share: a device with VK_KHR_pipeline_executable_properties. */
#pragma once

#include "drivers/worker/device.h"

#include <vulkan/vulkan.h>

enum { TOOL_CANNOT_RUN = 2, TOOL_MAX_TEXTS = 16 };

_Noreturn void tool_fail(const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : tool_fail(#condition))
#define DEVICE_FUNCTION(device, name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

/* Ends the program. */
extern Failure tool_failure;

/* The device at hand, as the target `driver` has it for a lone module. */
const DriverDevice *tool_open_device(void);

/* Takes the first entry point of a vertex, fragment or compute module. Returns NULL, or else why not. */
const char *tool_read_stage(Arena *arena, const char *path, VkrefitStageInfo *stage);

/* Fills `texts` with an executable's internal representations and returns their number. Free each pData. */
uint32_t tool_get_texts(VkDevice device, VkPipeline pipeline, uint32_t executable,
                        VkPipelineExecutableInternalRepresentationKHR texts[TOOL_MAX_TEXTS]);
