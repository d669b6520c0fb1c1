/* All that calls SPIRV-Tools. What it creates is freed by validator_run(). */
#include "spirv/spirv.h"
#include "spirv/validator_runtime.h"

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

typedef struct {
    const SpirvModule *module;
    spv_target_env environment;
    VkrefitDevice device;
    VkrefitError *error;
    bool is_valid;
} Validation;

static void validate(void *argument)
{
    Validation *validation = argument;
    spv_context context = spvContextCreate(validation->environment);
    spv_const_binary_t binary = {validation->module->words, validation->module->word_count};
    spv_diagnostic diagnostic = NULL;
    validation->is_valid =
        spvValidateWithOptions(context, options_of(validation->device), &binary, &diagnostic) == SPV_SUCCESS;
    if (!validation->is_valid)
        copy_as_one_line(validation->error, diagnostic ? diagnostic->error : "rejected by SPIRV-Tools");
}

static bool run_validation(Failure *failure, Validation validation)
{
    Failure own = {0};
    if (validator_run(&own, validate, &validation))
        return validation.is_valid;
    if (own.status != VKREFIT_INVALID)
        failure_raise(failure, own.status, "%s", own.reason);
    copy_as_one_line(validation.error, own.reason);
    return false;
}

bool spirv_validate(Failure *failure, const SpirvModule *module, VkrefitDevice device, VkrefitError *error)
{
    return run_validation(failure, (Validation){module, environment_of(device), device, .error = error});
}

bool spirv_validate_core(Failure *failure, const SpirvModule *module, VkrefitError *error)
{
    return run_validation(failure, (Validation){module, SPV_ENV_UNIVERSAL_1_6, .error = error});
}

const char *vkrefit_validator_version(void)
{
    return spvSoftwareVersionString();
}

typedef struct {
    uint32_t *words;
    size_t word_count;
    char *text;
} Disassembly;

static void disassemble(void *argument)
{
    Disassembly *disassembly = argument;
    spv_text text = NULL;
    spvBinaryToText(spvContextCreate(SPV_ENV_UNIVERSAL_1_6), disassembly->words, disassembly->word_count,
                    SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &text, NULL);
    disassembly->text = text ? strndup(text->str, text->length) : NULL;
}

char *vkrefit_disassemble_spirv(const void *code, size_t code_size)
{
    Disassembly disassembly = {code_size ? malloc(code_size) : NULL, code_size / sizeof(uint32_t), NULL};
    if (!disassembly.words)
        return NULL;
    memcpy(disassembly.words, code, code_size);
    validator_run(&(Failure){0}, disassemble, &disassembly);
    free(disassembly.words);
    return disassembly.text;
}
