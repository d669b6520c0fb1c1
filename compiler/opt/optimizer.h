/* What the passes of one compile share, and the order in which they run. */
#pragma once

#include "ir/ir.h"
#include "opt/options.h"
#include "opt/pass.h"

typedef struct RuleSet RuleSet;

struct Optimizer {
    const RuleSet *rules;
    uint32_t *rule_counts; /* how often each of `rules` fired */
    OptOptions options;
    uint8_t freedoms; /* the IrFreedom bits that the contract lets rules use where an instruction has them */
    bool feeds_rasterizer; /* it is known that no tessellation or geometry stage follows */
    VkrefitNames disabled_passes;
    bool check;
};

static inline bool opt_is_for_machine(const Optimizer *optimizer)
{
    return optimizer->options & OPT_BIT(MACHINE_CODE);
}

/* Returns whether it made progress. */
typedef bool OptPass(IrFunction *function, Optimizer *optimizer);

extern const PassList opt_passes;

/* Runs one pass of the optimizer's table, unless it is switched off. The function is ordered afterwards. */
bool opt_run_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass);
/* The same whether it is switched off or not, for a caller that depends on its result. */
bool opt_require_pass(IrFunction *function, Optimizer *optimizer, OptPass *pass);

/* Inlines calls, turns variables into SSA values and pins the arithmetic that must not change. For emitted
 * SPIR-V, takes the optimizer's freedoms away if a later stage may compute Position from this one's outputs.
 */
void opt_prepare(IrShader *shader, Optimizer *optimizer);
/* The clean-up passes and the main rules, to a fixed point. */
void opt_main(IrShader *shader, Optimizer *optimizer);
/* The lowering rules, then opt_main() if any fired. */
void opt_lower(IrShader *shader, Optimizer *optimizer);
/* The late rules and dead-code removal. */
void opt_late(IrShader *shader, Optimizer *optimizer);

/* Between opt_main() and opt_late(), for neighbouring stages: gives `consumer` the varyings that are
 * constant, and stops `producer` computing those that are not read. Either result works beside the other's
 * original. */
void opt_link(IrShader *producer, Optimizer *producer_optimizer, IrShader *consumer,
              Optimizer *consumer_optimizer);
