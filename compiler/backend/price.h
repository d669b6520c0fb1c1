/* What a program costs over a profile. */
#pragma once

#include "backend/target.h"

/* Adds "Invocations", "Executed cycles" and "Executed cycles at most" to the statistics of a finished job. */
void price_profile(BackendJob *job, const VkrefitCounts *counts);
