/* The descriptor of an immutable sampler, which the code holds as constants. */
#include "amd/launch.h"

#include <math.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static uint32_t address_mode(VkSamplerAddressMode mode)
{
    enum { MIRROR_ONCE = 3, BORDER = 6 }; /* the others have Vulkan's numbers */
    return mode == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER ? BORDER : MIN((uint32_t)mode, MIRROR_ONCE);
}

static uint32_t in_256ths(float level, float least, float most)
{
    return (int32_t)(256 * fminf(fmaxf(level, least), most));
}

void amd_encode_sampler(const AmdChip *chip, const uint32_t *members, uint32_t words[4])
{
    enum { ANISOTROPIC = 2, TRUNCATES = 1 << AMD_SAMPLER_TRUNCATES };
    VkSamplerCreateInfo info;
    memcpy((char *)&info + offsetof(VkSamplerCreateInfo, magFilter), members,
           sizeof(uint32_t[VKREFIT_SAMPLER_WORDS]));
    uint32_t ratio = info.anisotropyEnable ? ilogbf(fminf(fmaxf(info.maxAnisotropy, 1), 16)) : 0;
    uint32_t magnify = (info.magFilter == VK_FILTER_LINEAR) | (ratio ? ANISOTROPIC : 0),
             minify = (info.minFilter == VK_FILTER_LINEAR) | (ratio ? ANISOTROPIC : 0),
             mip_economy = ratio ? ratio + 6 : 0;
    bool is_nearest = info.magFilter == VK_FILTER_NEAREST && info.minFilter == VK_FILTER_NEAREST;

    words[0] = address_mode(info.addressModeU) | address_mode(info.addressModeV) << 3 |
               address_mode(info.addressModeW) << 6 | ratio << 9 |
               (info.compareEnable ? info.compareOp & 7 : 0) << 12 | !!info.unnormalizedCoordinates << 15 |
               ratio / 2 << 16 | ratio << 21 | (is_nearest ? TRUNCATES : 0);
    words[2] = (in_256ths(info.mipLodBias, -32, 31) & 0x3fff) | magnify << 20 | minify << 22 |
               (1U + (info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR)) << 26;
    words[3] = (info.borderColor / 2U % 3) << 30; /* transparent, black or white */
    if (chip->has_17_levels) {
        words[1] = in_256ths(info.minLod, 0, 17) | in_256ths(info.maxLod, 0, 17) << 13;
        words[2] |= mip_economy << 30;
        words[3] |= mip_economy >> 2;
    } else {
        words[1] = in_256ths(info.minLod, 0, 15) | in_256ths(info.maxLod, 0, 15) << 12 | mip_economy << 24;
    }
}
