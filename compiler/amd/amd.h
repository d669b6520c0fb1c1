/* The code generator for AMD's RDNA chips. */
#pragma once

#include "backend/target.h"

/* One for each row of chips.def; NULL past the end. job->launch is an AmdLaunch. */
const Target *amd_target(size_t index);
