/* Vulkan's formats, as vertex attributes and as colour attachments. */
#include "amd/launch.h"

#include <vulkan/vulkan_core.h>

/* The order in which VkFormat lists the kinds of one layout. At 8 bits, AMD_FLOAT stands for sRGB. */
static const uint8_t all_kinds[] = {AMD_UNORM, AMD_SNORM, AMD_USCALED, AMD_SSCALED,
                                    AMD_UINT,  AMD_SINT,  AMD_FLOAT};
static const uint8_t wide_kinds[] = {AMD_UINT, AMD_SINT, AMD_FLOAT};
static const uint8_t only_float[] = {AMD_FLOAT};

/* Consecutive formats with one layout. */
typedef struct {
    uint16_t first, count;
    uint8_t channels, bits;
    bool is_bgr;
    const uint8_t *kinds;
} FormatRun;

static const FormatRun runs[] = {
    {VK_FORMAT_R8_UNORM, 7, 1, 8, false, all_kinds},
    {VK_FORMAT_R8G8_UNORM, 7, 2, 8, false, all_kinds},
    {VK_FORMAT_R8G8B8_UNORM, 7, 3, 8, false, all_kinds},
    {VK_FORMAT_B8G8R8_UNORM, 7, 3, 8, true, all_kinds},
    {VK_FORMAT_R8G8B8A8_UNORM, 7, 4, 8, false, all_kinds},
    {VK_FORMAT_B8G8R8A8_UNORM, 7, 4, 8, true, all_kinds},
    {VK_FORMAT_A8B8G8R8_UNORM_PACK32, 7, 4, 8, false, all_kinds},
    {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 6, 4, 10, true, all_kinds},
    {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 6, 4, 10, false, all_kinds},
    {VK_FORMAT_R16_UNORM, 7, 1, 16, false, all_kinds},
    {VK_FORMAT_R16G16_UNORM, 7, 2, 16, false, all_kinds},
    {VK_FORMAT_R16G16B16_UNORM, 7, 3, 16, false, all_kinds},
    {VK_FORMAT_R16G16B16A16_UNORM, 7, 4, 16, false, all_kinds},
    {VK_FORMAT_R32_UINT, 3, 1, 32, false, wide_kinds},
    {VK_FORMAT_R32G32_UINT, 3, 2, 32, false, wide_kinds},
    {VK_FORMAT_R32G32B32_UINT, 3, 3, 32, false, wide_kinds},
    {VK_FORMAT_R32G32B32A32_UINT, 3, 4, 32, false, wide_kinds},
    {VK_FORMAT_R64_UINT, 3, 2, 32, false, wide_kinds},    /* as words */
    {VK_FORMAT_R64G64_UINT, 3, 4, 32, false, wide_kinds}, /* as words */
    {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 1, 3, 11, false, only_float},
};

static AmdVertexFormat find_format(uint32_t vulkan_format)
{
    for (const FormatRun *run = runs; run < runs + ARRAY_SIZE(runs); run++) {
        uint32_t index = vulkan_format - run->first;
        if (index < run->count)
            return (AmdVertexFormat){{run->channels, run->bits, run->kinds[index]}, run->is_bgr};
    }
    return (AmdVertexFormat){0};
}

AmdVertexFormat amd_vertex_format(uint32_t vulkan_format)
{
    AmdVertexFormat format = find_format(vulkan_format);
    return format.layout.bits == 8 && format.layout.kind == AMD_FLOAT ? (AmdVertexFormat){0} : format;
}

/* Half floats are exact enough for every format of up to 11 bits a channel, and halve the export's time. The
 * formats that the table lacks are all that small. */
AmdColorExport amd_color_export(uint32_t vulkan_format, unsigned *channels)
{
    AmdBufferFormat layout = find_format(vulkan_format).layout;
    *channels = layout.channels ? layout.channels : 4;
    if (!vulkan_format)
        return AMD_COLOR_NONE;
    if (layout.bits == 32)
        return AMD_COLOR_32;
    if (layout.kind == AMD_UINT || layout.kind == AMD_SINT)
        return layout.kind == AMD_UINT ? AMD_COLOR_UINT16 : AMD_COLOR_SINT16;
    if (layout.bits == 16 && layout.kind != AMD_FLOAT)
        return layout.kind == AMD_UNORM ? AMD_COLOR_UNORM16 : AMD_COLOR_SNORM16;
    return AMD_COLOR_FLOAT16;
}
