#include "backend/target.h"

const char *const backend_pass_names[] = {
    "find_read_only",
    "promote_memory",
    "fold_offsets",
    "merge_accesses",
    "hoist_discards",
    "relaxed_precision",
    "find_uniform_descriptors",
    "hoist_invariants",
    "sink",
    "machine_value_numbering",
    "machine_reduce_demand",
    "machine_schedule",
    "machine_reschedule",
    NULL,
};
