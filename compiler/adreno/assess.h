/* What the statistics mean, for reports. */
#pragma once

#include "backend/target.h"

extern const VkrefitFamily adreno_family;
extern const CostTable adreno_cost_table;
VkrefitAssessment adreno_estimate(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size);
const char *adreno_explain_refusal(const Target *target, LowerFeature feature);
RemarkJudge adreno_judge_remark;
