/* Makes a module count its own blocks. This works on the module's words, not on the IR: the driver is to get
 * the game's code, and the counts are to name the game's blocks. No block is split, so no phi or loop
 * changes. Everything here raises the arena's Failure. */
#pragma once

#include "spirv/grammar.h"
#include "spirv/spirv.h"
#include "util/bitset.h"

#define count_foreach(instruction, first, end)                                                               \
    for (const uint32_t *instruction = (first); instruction < (end); instruction += spirv_length(instruction))

/* ---- decisions.c ---- */

/* What is known of the condition or selector that ends a block. */
typedef struct {
    bool is_reached, is_constant;
    uint64_t bits;
} CountDecision;

/* By label. NULL if the IR cannot hold the module, which can then still be counted. */
const CountDecision *count_decide_branches(Arena *arena, const SpirvModule *module,
                                           const VkrefitStageInfo *stage);

/* ---- module.c ---- */

typedef struct {
    const uint32_t *first, *end; /* from its OpFunction, and up to its OpFunctionEnd */
    uint32_t call_sites;
    bool can_stop; /* an invocation may end or be demoted during a call */
    bool is_reached;
} CountFunction;

/* A valid module, seen from one entry point. */
typedef struct {
    Arena *arena;
    const uint32_t *words, *end;
    uint32_t bound;
    SpirvEntryPoint entry;
    const uint32_t **definitions;   /* by id */
    CountFunction **functions;      /* by id */
    const CountDecision *decisions; /* or NULL */
    Bitset live;                    /* the labels of the blocks that their function may reach */
    ARRAY(CountFunction *) reached; /* each after all that it calls; the entry point's is last */
} CountModule;

/* The module need not be valid. */
SpirvModule count_strip_debug_information(Arena *arena, const SpirvModule *module);
CountModule count_read_module(Arena *arena, const SpirvModule *source, const VkrefitStageInfo *stage,
                              const CountDecision *decisions);

/* The labels that a block may go on to. One may be there twice. */
Words count_successors(const CountModule *module, uint32_t label);
/* `instruction`, or if that starts a block that never runs, the next that may. */
const uint32_t *count_skip_dead(const CountModule *module, const uint32_t *instruction);

#define count_foreach_live(instruction, module, function)                                                    \
    for (const uint32_t *instruction = (function)->first; instruction < (function)->end;                     \
         instruction = count_skip_dead(module, instruction + spirv_length(instruction)))

/* The definition of a value's type. */
const uint32_t *count_type_of(const CountModule *module, uint32_t value);
/* Whether an invocation's writes have no effect after this instruction. */
bool count_is_stop(const uint32_t *instruction);
bool count_has_capability(const CountModule *module, SpvCapability capability);
bool count_has_mode(const CountModule *module, SpvExecutionMode mode);
/* The entry point's variable for a built-in, or 0. */
uint32_t count_find_builtin(const CountModule *module, SpvBuiltIn builtin);

/* ---- effects.c ---- */

/* VkrefitEffect bits. */
uint32_t count_find_effects(const CountModule *module);

/* ---- plan.c ---- */

/* What one block adds to. */
typedef struct {
    uint32_t label;
    uint32_t invocations, waves; /* counters, or VKREFIT_NO_VALUE */
    bool runs_once;              /* at most, in each wave */
    bool repeats_in_step;        /* a wave runs it as often as the invocation that does most */
} CountProbe;

typedef struct {
    VkrefitCounterLayout layout;
    ARRAY(CountProbe) probes;
    ARRAY(VkrefitDerivedValue) derived;
    ARRAY(VkrefitBlockValues) blocks;
} CountPlan;

CountPlan count_plan(const CountModule *module, bool measures_waves);

/* ---- emit.c, with flush.c ---- */

/* Completes the plan's layout. */
SpirvModule count_emit(const CountModule *module, CountPlan *plan, const VkrefitInstrumentInfo *info);
