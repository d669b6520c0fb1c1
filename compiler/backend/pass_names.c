#include "backend/target.h"

static const PASS(void) passes[] = {
    {PASS_OPTIONAL("find_read_only")},
    {PASS_OPTIONAL("promote_memory")},
    {PASS_OPTIONAL("fold_offsets")},
    {PASS_OPTIONAL("merge_accesses")},
    {PASS_OPTIONAL("hoist_discards")},
    {PASS_OPTIONAL("relaxed_precision")},
    {PASS_OPTIONAL("find_uniform_descriptors")},
    {PASS_OPTIONAL("hoist_invariants")},
    {PASS_OPTIONAL("sink")},
    {PASS_OPTIONAL("machine_value_numbering")},
    {PASS_OPTIONAL("machine_reduce_demand")},
    {PASS_OPTIONAL("machine_schedule")},
    {PASS_OPTIONAL("machine_reschedule")},
};

const PassList backend_passes = PASS_LIST(passes);
