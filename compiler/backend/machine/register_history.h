/* Where each value that crosses blocks has been. Only changes are kept, so a value that stays in its register
 * costs nothing in the blocks that it passes. A moment is the number of changes so far. */
#pragma once

#include "backend/machine/live_sets.h"

typedef struct {
    uint32_t moment; /* the first at which it holds */
    uint32_t reg;
} MachineLocation;

typedef ARRAY(MachineLocation) MachineLocations;

typedef struct {
    MachineProgram *program;
    MachineLocations *locations; /* by `crossing_index` */
    Words changes;               /* the value of each */
    uint64_t *filter;            /* empty between calls */
    MachineSet filtered;
} MachineHistory;

/* In the scratch arena. Needs liveness. */
MachineHistory machine_start_history(MachineProgram *program);

static inline uint32_t machine_now(const MachineHistory *history)
{
    return history->changes.count;
}

void machine_record_register(MachineHistory *history, MachineValue value, unsigned reg);

/* MACHINE_NO_REGISTER if the value had had none by then. */
unsigned machine_register_at(const MachineHistory *history, MachineValue value, uint32_t moment);

/* The values of `set` that may be in different registers at two moments, as from machine_set_list(). */
Words machine_moved_between(MachineHistory *history, const MachineSet *set, uint32_t one, uint32_t other);
