/* What a VkFormat holds, from the order of Vulkan's enumerants and not from any generator's table. */
#include "simulator/simulator.h"

#include <vulkan/vulkan_core.h>

SimulatorFormat simulator_format(uint32_t vulkan_format)
{
    /* In a run the kinds follow each other as in SimulatorNumberKind. With 8 bits the last is sRGB. */
    static const struct {
        uint32_t first, last;
        SimulatorFormat format;
    } runs[] = {
        {VK_FORMAT_R8_UNORM, VK_FORMAT_R8_SRGB, {1, 8, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8_SRGB, {2, 8, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R8G8B8_UNORM, VK_FORMAT_R8G8B8_SRGB, {3, 8, SIMULATOR_UNORM, false}},
        {VK_FORMAT_B8G8R8_UNORM, VK_FORMAT_B8G8R8_SRGB, {3, 8, SIMULATOR_UNORM, true}},
        {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, {4, 8, SIMULATOR_UNORM, false}},
        {VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB, {4, 8, SIMULATOR_UNORM, true}},
        {VK_FORMAT_A8B8G8R8_UNORM_PACK32, VK_FORMAT_A8B8G8R8_SRGB_PACK32, {4, 8, SIMULATOR_UNORM, false}},
        {VK_FORMAT_A2R10G10B10_UNORM_PACK32,
         VK_FORMAT_A2R10G10B10_SINT_PACK32,
         {4, 10, SIMULATOR_UNORM, true}},
        {VK_FORMAT_A2B10G10R10_UNORM_PACK32,
         VK_FORMAT_A2B10G10R10_SINT_PACK32,
         {4, 10, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SFLOAT, {1, 16, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16_SFLOAT, {2, 16, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R16G16B16_UNORM, VK_FORMAT_R16G16B16_SFLOAT, {3, 16, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_SFLOAT, {4, 16, SIMULATOR_UNORM, false}},
        {VK_FORMAT_R32_UINT, VK_FORMAT_R32_SFLOAT, {1, 32, SIMULATOR_UINT, false}},
        {VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32_SFLOAT, {2, 32, SIMULATOR_UINT, false}},
        {VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32_SFLOAT, {3, 32, SIMULATOR_UINT, false}},
        {VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SFLOAT, {4, 32, SIMULATOR_UINT, false}},
        {VK_FORMAT_B10G11R11_UFLOAT_PACK32,
         VK_FORMAT_B10G11R11_UFLOAT_PACK32,
         {3, 11, SIMULATOR_FLOAT, false}},
        {VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_R5G6B5_UNORM_PACK16, {3, 6, SIMULATOR_UNORM, false}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(runs); i++) {
        SimulatorFormat format = runs[i].format;
        format.kind += vulkan_format - runs[i].first;
        if (vulkan_format >= runs[i].first && vulkan_format <= runs[i].last)
            return format;
    }
    return (SimulatorFormat){0};
}
