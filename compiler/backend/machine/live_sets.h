/* Operations on sets of the values that cross blocks. They take 64 values at a time, so a pass that looks
 * only at the differences between sets spends next to nothing on a value that just passes through a block. */
#pragma once

#include "backend/machine/machine.h"

enum { MACHINE_SET_WORD_BITS = 64 };

bool machine_set_contains(const MachineProgram *program, const MachineSet *set, MachineValue value);

/* The values of `set` that are not in `without`, which may be NULL. They are in rising order, and valid until
 * the next call. */
Words machine_set_list(MachineProgram *program, const MachineSet *set, const MachineSet *without);

/* Drops from `set` what is not in `other`. */
void machine_set_intersect(MachineSet *set, const MachineSet *other);

/* What is live at the block's start but not at the end of the one above it, as from machine_set_list(). */
Words machine_arriving_values(const MachineBlock *block);

/* What is live at the block's end but not at the start of the one below it, likewise. */
Words machine_departing_values(const MachineBlock *block);

/* A filter has a bit for each value that crosses blocks. It starts empty, in the scratch arena. */
uint64_t *machine_new_filter(const MachineProgram *program);

static inline void machine_put_in_filter(const MachineProgram *program, uint64_t *filter, MachineValue value,
                                         bool is_in)
{
    uint32_t index = machine_value(program, value)->crossing_index;
    uint64_t bit = (uint64_t)1 << index % MACHINE_SET_WORD_BITS;
    uint64_t *word = &filter[index / MACHINE_SET_WORD_BITS];
    *word = is_in ? *word | bit : *word & ~bit;
}

/* Replaces `result`, which is in the scratch arena, by the values of `set` that are in `filter`. */
void machine_set_filter(const MachineProgram *program, MachineSet *result, const MachineSet *set,
                        const uint64_t *filter);
