/* The inside of the public objects, for the files that implement vkrefit.h. */
#pragma once

#include "backend/target.h"
#include "spirv/spirv.h"
#include "verdicts.h"

struct VkrefitCompiler {
    Failure failure; /* of its creation */
    Arena arena;
    const RuleSet *rules;
    Verdicts *verdicts; /* the one part that changes */
    VkrefitMath math;
    VkrefitNames disabled_passes;
    OptOptions overridden_options, option_values;
    VkrefitRuleWatcher watcher;
    bool check;
};

struct VkrefitPipeline {
    Failure failure;
    Arena arena;
    const VkrefitCompiler *compiler;
    VkrefitDevice device;
    VkrefitState state;
    BackendStage *stages;
    size_t stage_count;
    bool is_linked;
};

/* NULL if there is none of that name. */
const Target *compiler_find_target(const char *name);

/* An optimizer with `options`, less and plus what the user overrode. */
Optimizer compiler_optimizer(const VkrefitCompiler *compiler, Arena *arena, OptOptions options,
                             uint8_t freedoms);
/* The rules that fired. */
VkrefitCounters compiler_rule_counters(const Optimizer *optimizer, Arena *arena);

/* Whether ir_internal_error() raised it. */
bool compiler_is_internal_error(const Failure *failure);

/* CPU time of this thread. */
uint64_t compiler_time_ns(void);
