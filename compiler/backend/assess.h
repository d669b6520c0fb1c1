/* What the targets share in judging a program by its statistics. */
#pragma once

#include "util/failure.h"

/* A rule of thumb: an RDNA compute unit has 64 arithmetic lanes and 4 texture units (AMD's RDNA white paper).
 */
#define ASSESS_ARITHMETIC_PER_FETCH 16

/* 0 if it is absent. */
uint64_t assess_statistic(VkrefitCounters statistics, const char *name);

/* Latency begins to show when no more than half of the waves fit. */
static inline bool assess_is_low(uint64_t waves, uint64_t most_waves)
{
    return waves && waves <= most_waves / 2;
}

VkrefitAssessment assess_conclude(uint64_t cost, VkrefitLimit limit, const char *evidence, ...)
    PRINTF_LIKE(3);
