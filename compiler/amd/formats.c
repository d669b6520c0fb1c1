/* Vulkan's formats, as vertex attributes and as colour attachments. The compiler does not include Vulkan's
 * headers; the numbers are VkFormat's. */
#include "amd/launch.h"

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
    {9, 7, 1, 8, false, all_kinds},     /* R8 */
    {16, 7, 2, 8, false, all_kinds},    /* R8G8 */
    {23, 7, 3, 8, false, all_kinds},    /* R8G8B8 */
    {30, 7, 3, 8, true, all_kinds},     /* B8G8R8 */
    {37, 7, 4, 8, false, all_kinds},    /* R8G8B8A8 */
    {44, 7, 4, 8, true, all_kinds},     /* B8G8R8A8 */
    {51, 7, 4, 8, false, all_kinds},    /* A8B8G8R8_PACK32 */
    {58, 6, 4, 10, true, all_kinds},    /* A2R10G10B10_PACK32 */
    {64, 6, 4, 10, false, all_kinds},   /* A2B10G10R10_PACK32 */
    {70, 7, 1, 16, false, all_kinds},   /* R16 */
    {77, 7, 2, 16, false, all_kinds},   /* R16G16 */
    {84, 7, 3, 16, false, all_kinds},   /* R16G16B16 */
    {91, 7, 4, 16, false, all_kinds},   /* R16G16B16A16 */
    {98, 3, 1, 32, false, wide_kinds},  /* R32 */
    {101, 3, 2, 32, false, wide_kinds}, /* R32G32 */
    {104, 3, 3, 32, false, wide_kinds}, /* R32G32B32 */
    {107, 3, 4, 32, false, wide_kinds}, /* R32G32B32A32 */
    {110, 3, 2, 32, false, wide_kinds}, /* R64, as words */
    {113, 3, 4, 32, false, wide_kinds}, /* R64G64, as words */
    {122, 1, 3, 11, false, only_float}, /* B10G11R11_UFLOAT_PACK32 */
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
