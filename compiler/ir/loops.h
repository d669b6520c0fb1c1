/* Loops and their trip counts. All of it needs an ordered function, and holds until that changes. */
#pragma once

#include "ir/cfg.h"

/* A loop that can both repeat and end, with one edge into its header from outside. */
typedef struct {
    IrBlock *header;
    IrBlock *latch;      /* goes back to the header */
    uint32_t entry_edge; /* among the header's two predecessors */
} IrLoop;

/* Returns false if the block heads no such loop. */
bool ir_find_loop(IrBlock *header, IrLoop *loop);

/* The header is in its loop, which must have a merge block. `block` may be NULL. */
static inline bool ir_loop_contains(const IrBlock *header, const IrBlock *block)
{
    return block && block->index >= header->index && block->index < header->merge->index;
}

/* A branch that every iteration reaches, and that leaves the loop at a time which follows from constants.
 * Another way out may be taken sooner. */
typedef struct {
    IrBlock *test;
    uint32_t successor; /* of `test`, by which it leaves */
    uint32_t tests;     /* how often `test` runs, and so the header, each time that the loop is entered */
    uint32_t trips;     /* one less, unless the test is the latch's: the rest of the body runs so often */
} IrCountedExit;

/* Moves `exit`, which starts as zeros, to the loop's next counted exit in block order. Returns false if there
 * is none. The counter is run with the IR's own arithmetic, so it may be any function of up to 16 values,
 * and the time grows with `most_trips`. */
bool ir_next_counted_exit(const IrLoop *loop, uint32_t most_trips, IrCountedExit *exit);
