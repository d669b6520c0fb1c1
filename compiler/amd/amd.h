/* The RDNA2 code generator. */
#pragma once

#include "backend/target.h"

/* gfx1030 in wave64, with vertex shaders on the legacy (not NGG) pipeline. job->launch is an AmdLaunch. */
extern const Target amd_navi21;
