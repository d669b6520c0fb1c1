/* What the tools share: a device with VK_KHR_pipeline_executable_properties. */
#pragma once

#include <stdbool.h>
#include <vulkan/vulkan.h>

enum { TOOL_CANNOT_RUN = 2, TOOL_MAX_TEXTS = 16 };

_Noreturn void tool_fail(const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : tool_fail(#condition))
#define DEVICE_FUNCTION(device, name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

/* The first device, with all its features but robustness, and with pipeline libraries if it has them. */
VkDevice tool_create_device(VkPhysicalDeviceProperties *properties);

/* Fills `texts` with an executable's internal representations and returns their number. Free each pData. */
uint32_t tool_get_texts(VkDevice device, VkPipeline pipeline, uint32_t executable,
                        VkPipelineExecutableInternalRepresentationKHR texts[TOOL_MAX_TEXTS]);
