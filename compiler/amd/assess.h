/* What the statistics mean, for reports. */
#pragma once

#include "backend/target.h"

extern const VkrefitFamily amd_family;
VkrefitAssessment amd_assess(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size);
