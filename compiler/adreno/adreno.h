/* The code generator for Qualcomm's Adreno 6xx. */
#pragma once

#include "backend/target.h"

extern const Target adreno_a660, adreno_a630;
