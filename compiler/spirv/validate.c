/* All that calls SPIRV-Tools. */
#include "spirv/spirv.h"

/* The header defines this constant, which in C would clash with any other file that includes it. */
#define kDefaultMaxIdBound spirv_default_max_id_bound
#include <spirv-tools/libspirv.h>
#include <stdlib.h>
#include <string.h>

/* Vulkan packs the minor version into bits 12 to 21. */
static unsigned minor_version(VkrefitDevice device)
{
    return device.api_version ? device.api_version >> 12 & 0x3ff : UINT32_MAX;
}

static spv_target_env environment_of(VkrefitDevice device)
{
    switch (minor_version(device)) {
    case 0: return SPV_ENV_VULKAN_1_0;
    case 1:
        return device.features & VKREFIT_FEATURE_SPIRV_1_4 ? SPV_ENV_VULKAN_1_1_SPIRV_1_4
                                                           : SPV_ENV_VULKAN_1_1;
    case 2: return SPV_ENV_VULKAN_1_2;
    case 3: return SPV_ENV_VULKAN_1_3;
    default: return SPV_ENV_VULKAN_1_4;
    }
}

static spv_validator_options options_of(VkrefitDevice device)
{
    uint32_t features = device.api_version ? device.features : UINT32_MAX;
    if (minor_version(device) >= 1)
        features |= VKREFIT_FEATURE_RELAXED_BLOCK_LAYOUT;
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetRelaxBlockLayout(options, features & VKREFIT_FEATURE_RELAXED_BLOCK_LAYOUT);
    spvValidatorOptionsSetUniformBufferStandardLayout(options,
                                                      features & VKREFIT_FEATURE_UNIFORM_STANDARD_LAYOUT);
    spvValidatorOptionsSetScalarBlockLayout(options, features & VKREFIT_FEATURE_SCALAR_BLOCK_LAYOUT);
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(options,
                                                     features & VKREFIT_FEATURE_WORKGROUP_SCALAR_LAYOUT);
    spvValidatorOptionsSetAllowLocalSizeId(options, features & VKREFIT_FEATURE_MAINTENANCE_4);
    spvValidatorOptionsSetAllowOffsetTextureOperand(options, features & VKREFIT_FEATURE_MAINTENANCE_8);
    spvValidatorOptionsSetAllowVulkan32BitBitwise(options, features & VKREFIT_FEATURE_MAINTENANCE_9);
    /* Naming every id for a message that is rarely needed costs a second parse. */
    spvValidatorOptionsSetFriendlyNames(options, false);
    return options;
}

/* A diagnostic quotes the instruction on a line of its own; a reason is one line. */
static void copy_as_one_line(VkrefitError *error, const char *text)
{
    size_t length = 0;
    for (text += strspn(text, " \n"); *text && length + 2 < sizeof error->message;) {
        size_t blanks = strspn(text, " \n");
        text += blanks;
        if (blanks && *text)
            error->message[length++] = ' ';
        if (*text)
            error->message[length++] = *text++;
    }
    error->message[length] = '\0';
}

bool spirv_validate(const SpirvModule *module, VkrefitDevice device, VkrefitError *error)
{
    spv_context context = spvContextCreate(environment_of(device));
    spv_validator_options options = options_of(device);
    spv_const_binary_t binary = {module->words, module->word_count};
    spv_diagnostic diagnostic = NULL;
    bool is_valid = spvValidateWithOptions(context, options, &binary, &diagnostic) == SPV_SUCCESS;
    if (!is_valid)
        copy_as_one_line(error, diagnostic ? diagnostic->error : "rejected by SPIRV-Tools");
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return is_valid;
}

const char *vkrefit_validator_version(void)
{
    return spvSoftwareVersionString();
}

char *vkrefit_disassemble_spirv(const void *code, size_t code_size)
{
    uint32_t *aligned = code_size ? malloc(code_size) : NULL;
    if (!aligned)
        return NULL;
    memcpy(aligned, code, code_size);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_text text = NULL;
    spvBinaryToText(context, aligned, code_size / sizeof *aligned,
                    SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &text, NULL);
    char *copy = text ? strndup(text->str, text->length) : NULL;
    spvTextDestroy(text);
    spvContextDestroy(context);
    free(aligned);
    return copy;
}
