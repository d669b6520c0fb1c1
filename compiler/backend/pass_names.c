#include "backend/target.h"

const char *const backend_pass_names[] = {
    "machine_value_numbering", "machine_reduce_demand", "machine_schedule", "machine_reschedule", NULL,
};
