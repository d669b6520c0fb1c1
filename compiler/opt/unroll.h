/* Which loops the unroller takes. */
#pragma once

#include "ir/loops.h"
#include "opt/optimizer.h"

/* All zeros for a loop that stays. */
/* The loop controls of one that is yet to be peeled. Its trips follow. */
enum { UNROLL_PLANNED_PEELING = SpvLoopControlUnrollMask | SpvLoopControlPeelCountMask };

typedef struct {
    IrCountedExit exit;    /* if it has a test, the loop is unrolled up to there */
    uint32_t peeled_trips; /* else so many trips are copied in front of it */
} UnrollPlan;

/* What Mesa's drivers would do, so that the statistics stand for theirs. Uses the values' notes. */
UnrollPlan unroll_plan_as_driver(const IrLoop *loop, const Optimizer *optimizer);

/* If a rising counter is an index on the way to `pointer`, for how many trips it is in bounds. Else 0. */
uint32_t unroll_trips_in_bounds(const IrLoop *loop, const IrValue *pointer);
