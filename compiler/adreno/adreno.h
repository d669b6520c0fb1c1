/* The code generator for Qualcomm's Adreno. */
#pragma once

#include "backend/target.h"

/* One for each row of chips.def; NULL past the end. job->launch is an AdrenoLaunch. */
const Target *adreno_target(size_t index);
