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

typedef struct {
    uint32_t offset;            /* in job->code */
    uint32_t origin;            /* of the machine instruction that it encodes */
    const MachineBlock *block;  /* NULL for what the generator puts around its programs */
    const MachineBlock *target; /* if it jumps there, and the listing is to give that a label */
    CodeUnit unit;
    uint32_t cycles; /* until the next instruction can start */
} CodeEntry;

typedef ARRAY(CodeEntry) CodeList;

/* ---- Cost: cost.c ---- */

/* How often a wave is taken to run an instruction. */
uint64_t code_weight(const CodeEntry *entry);

typedef struct {
    uint64_t cycles[CODE_UNIT_COUNT];
} CodeCost;

/* For how long one wave keeps each unit busy. */
CodeCost code_cost(const CodeList *list);

/* ---- Listings: listing.c ---- */

/* Appends one instruction, with no line end. `label` is that of entry->target, or NULL. */
typedef void CodePrinter(Text *text, const BackendJob *job, const CodeEntry *entry, const char *label);

/* Sets job->listing to `text` and a line for each instruction, with labels and the source that was asked for.
 * A block that is a `target` must have its `offset`. */
void code_write_listing(BackendJob *job, Text *text, CodePrinter *print);
