/* The list in which every generator ends: an entry for each encoded instruction, in the order of the code.
 * Listings and costs are made from it. */
#pragma once

#include "util/text.h"

typedef struct BackendJob BackendJob;
typedef struct MachineBlock MachineBlock;

/* What an instruction keeps busy. */
typedef enum {
    CODE_UNIT_CONTROL, /* branches, waits, barriers and padding */
    CODE_UNIT_SCALAR,  /* arithmetic and loads that a wave does once */
    CODE_UNIT_ARITHMETIC,
    CODE_UNIT_TRANSCENDENTAL,
    CODE_UNIT_INTERPOLATION,
    CODE_UNIT_TEXTURE,
    CODE_UNIT_MEMORY,
    CODE_UNIT_SHARED, /* a workgroup's memory */
    CODE_UNIT_EXPORT,
    CODE_UNIT_COUNT,
} CodeUnit;

/* What an instruction may have to wait for, if no other wave fills the time. */
typedef enum {
    CODE_STALL_SHORT, /* a result from within the core */
    CODE_STALL_LONG,  /* one from memory, or a sample */
    CODE_STALL_COUNT,
} CodeStall;

typedef struct {
    uint32_t offset;            /* in job->code */
    uint32_t origin;            /* of the machine instruction that it encodes */
    const MachineBlock *block;  /* NULL for what the generator puts around its programs */
    const MachineBlock *target; /* if it jumps there, and the listing is to give that a label */
    CodeUnit unit;
    uint32_t cycles;                   /* until the next instruction can start */
    uint16_t stalls[CODE_STALL_COUNT]; /* the cycles before it starts, if the generator estimates them */
} CodeEntry;

typedef ARRAY(CodeEntry) CodeList;

/* ---- Cost: cost.c ---- */

/* How often a wave is taken to run an instruction. */
uint64_t code_weight(const CodeEntry *entry);

typedef struct {
    uint64_t cycles[CODE_UNIT_COUNT];
    uint64_t total_cycles; /* of all units */
    uint64_t stalls[CODE_STALL_COUNT];
} CodeCost;

/* For how long one wave keeps each unit busy. */
CodeCost code_cost(const CodeList *list);
/* The same for the entries from `first` up to `end`, as if each ran once. */
CodeCost code_static_cost(const CodeList *list, uint32_t first, uint32_t end);

/* ---- Listings: listing.c ---- */

/* Appends one instruction, with no line end. `label` is that of entry->target, or NULL. */
typedef void CodePrinter(Text *text, const BackendJob *job, const CodeEntry *entry, const char *label);

/* Sets job->listing to `text` and a line for each instruction, with labels and the source that was asked for.
 * A block that is a `target` must have its `offset`. */
void code_write_listing(BackendJob *job, Text *text, CodePrinter *print);
