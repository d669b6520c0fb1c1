/* What the validator has said of each module, so that none is validated twice: a game puts one module into
 * many pipelines. Threads share it without a lock, which a fork could leave held. */
#pragma once

#include "spirv/spirv.h"

#include <stdatomic.h>

typedef struct Verdict Verdict;

/* Empty when zeroed. */
typedef struct {
    Verdict *_Atomic buckets[1 << 12];
} Verdicts;

/* spirv_validate(), unless the answer is known. */
bool verdicts_validate(Verdicts *verdicts, Failure *failure, const SpirvModule *module, VkrefitDevice device,
                       VkrefitError *error);
void verdicts_clear(Verdicts *verdicts);
