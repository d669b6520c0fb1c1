/* Tells the interpreter of create infos what a live device's handles stand for. */
#pragma once

#include "dispatch.h"

Describer describer_for(VkrefitDevice traits);

/* A DescribePipeline for VkShaderCreateInfoEXT. */
Description *describer_read_shader(Describer *describer, const void *create_info);

/* NULL unless the stage names its module by nothing but an identifier. */
const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *
describer_find_identifier(const VkPipelineShaderStageCreateInfo *stage);
