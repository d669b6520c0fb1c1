/* The program between allocation and encoding. Each instruction has its final form, and carries what must be
 * issued in front of it, so the passes that add waits and hints insert nothing and may run over a loop again.
 */
#pragma once

#include "amd/program.h"

/* What the chip counts while it is outstanding. Before RDNA4, samples count as loads and scalar loads as
 * shared accesses. */
typedef enum {
    AMD_COUNTER_LOADS,
    AMD_COUNTER_SAMPLES,
    AMD_COUNTER_SHARED,
    AMD_COUNTER_EXPORTS, /* and loads of parameters */
    AMD_COUNTER_STORES,
    AMD_COUNTER_SCALARS,
    AMD_COUNTER_COUNT,
} AmdCounter;

enum { AMD_NO_WAIT = UINT8_MAX };

/* For each counter, how many operations may stay outstanding. */
typedef struct {
    uint8_t left[AMD_COUNTER_COUNT];
} AmdCounts;

#define AMD_NO_WAITS                                                                                         \
    ((AmdCounts){{AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT, AMD_NO_WAIT}})

struct AmdItem {
    AmdInstruction instruction; /* AMD_NO_OPCODE for a fence, which only waits */
    AmdAccesses accesses;
    const MachineInstruction *source;

    /* What goes in front, in this order. */
    AmdCounts counts;
    uint16_t separator;    /* AMD_S_NOP, AMD_V_NOP or none */
    uint16_t dependencies; /* the AmdDependency bits of an s_waitcnt_depctr */
    uint16_t delay;        /* the operand of an s_delay_alu */
    bool frees_vgprs;      /* with a message, ahead of s_endpgm */
    uint8_t clause;        /* the length of the clause that it starts */
};

#define amd_foreach_item(item, program, block)                                                               \
    array_foreach (AmdItem, item, &(program)->items[(block)->index])

#define amd_foreach_range(range, ranges, count)                                                              \
    for (const AmdRange *range = (ranges); range != (ranges) + (count); range++)

static inline bool amd_ranges_overlap(AmdRange a, AmdRange b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

static inline bool amd_any_overlaps(const AmdRange *ranges, unsigned count, AmdRange other)
{
    amd_foreach_range (range, ranges, count) {
        if (amd_ranges_overlap(*range, other))
            return true;
    }
    return false;
}

static inline bool amd_item_writes(const AmdItem *item, AmdRange range)
{
    return amd_any_overlaps(item->accesses.writes, item->accesses.write_count, range);
}

static inline bool amd_item_reads(const AmdItem *item, AmdRange range)
{
    return amd_any_overlaps(item->accesses.reads, item->accesses.read_count, range);
}

/* A set of the SGPRs up to vcc. */
typedef struct {
    uint64_t words[2];
} AmdSgprs;

static inline AmdSgprs amd_sgprs_of(AmdRange range)
{
    uint64_t ones = ((uint64_t)(range.first < AMD_TRAP_SGPR) << range.count) - (range.first < AMD_TRAP_SGPR);
    uint64_t is_low = -(uint64_t)(range.first < 64), shift = range.first % 64;
    return (AmdSgprs){
        {ones << shift & is_low, (ones << shift & ~is_low) | (ones >> 1 >> (63 - shift) & is_low)}};
}

static inline bool amd_sgprs_meet(AmdSgprs a, AmdSgprs b)
{
    return (a.words[0] & b.words[0]) | (a.words[1] & b.words[1]);
}

static inline bool amd_sgprs_are_none(AmdSgprs sgprs)
{
    return !amd_sgprs_meet(sgprs, sgprs);
}

static inline void amd_add_sgprs(AmdSgprs *sgprs, AmdSgprs more)
{
    sgprs->words[0] |= more.words[0];
    sgprs->words[1] |= more.words[1];
}

/* Gives a vector instruction its shortest format. */
void amd_shorten_vector(const AmdGeneration *generation, AmdInstruction *instruction);
/* Drops the block's items that have lost their source. */
void amd_compact_items(AmdItems *items);

/* ---- counters.c ---- */

/* AMD_COUNTER_COUNT if it is on none. */
AmdCounter amd_counter_of(const AmdGeneration *generation, const AmdInstruction *instruction);
/* The most that a counter holds. An instruction that finds it full waits. */
unsigned amd_counter_limit(AmdCounter counter);
/* The instructions that wait for `counts`. Returns how many there are, at most one for each counter. */
unsigned amd_spell_waits(const AmdGeneration *generation, AmdCounts counts, AmdInstruction *waits);
/* What an instruction waits for. */
AmdCounts amd_awaited_counts(const AmdInstruction *instruction);

static inline bool amd_has_wait(const AmdCounts *counts)
{
    const uint8_t *left = counts->left;
    return (left[0] & left[1] & left[2] & left[3] & left[4] & left[5]) != AMD_NO_WAIT;
}

/* ---- hazards.c and clauses.c ---- */

/* The AmdDependency bits that the chip waits for before it issues the instruction, unasked. */
unsigned amd_implied_dependencies(const AmdItem *item);
/* The one among them that stands for the vector unit's writes of these SGPRs. */
unsigned amd_vector_writes_of(AmdRange range);
/* Whether two memory instructions are likely to read near each other. */
bool amd_belong_together(const AmdInstruction *a, const AmdInstruction *b);

/* ---- cycles.c ---- */

typedef struct {
    uint64_t latency, inverse_throughput;
} AmdEstimate;

/* From the decoded instructions, one for each of job->instructions, whose stalls it sets. */
AmdEstimate amd_estimate_cycles(const AmdProgram *program, const AmdInstruction *instructions);
