/* The code generator for AMD's RDNA chips. */
#pragma once

#include "backend/target.h"

/* Target.chip is an AmdChip, and job->launch an AmdLaunch. */
extern const Target amd_navi21;
