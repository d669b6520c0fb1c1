/* What the passes that regroup arithmetic share. */
#pragma once

#include "opt/optimizer.h"
#include "util/bitset.h"

/* Whether an instruction on 32-bit numbers may be regrouped. One on floats needs `reassoc`, `contract` and
 * `nsz`, and `more`, from both the contract and the module, and must not be pinned. */
bool regroup_may_change(const Optimizer *optimizer, const IrValue *instruction, unsigned more);

/* The instructions that give all invocations of a draw or dispatch one value. In the scratch arena. */
Bitset regroup_find_uniform(const IrFunction *function);
/* False for a value that is newer than the set. */
bool regroup_is_uniform(const Bitset *uniform, const IrValue *value);

/* In cycles: from the start of an operation to its result, and of a multiply-add to its need of the addend.
 */
enum { REGROUP_LATENCY = 4, REGROUP_ADDEND_DELAY = 2 };

/* In cycles from the start of an instruction's block. */
typedef struct {
    int32_t ready; /* when its result can be there */
    int32_t due;   /* when it must be, if the block is not to wait */
} RegroupTiming;

/* By value. In the scratch arena. */
const RegroupTiming *regroup_estimate_timing(const IrFunction *function, const Bitset *uniform);
