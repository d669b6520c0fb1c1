/* Building SSA form, and repairing it after the control-flow graph has changed. */
#pragma once

#include "ir/ir.h"

/* Finds the values of one variable after another, and makes just the phis that are asked for. */
typedef struct SsaBuilder SsaBuilder;

/* Lives in the scratch arena, and serves until a block or an edge changes. */
SsaBuilder *ssa_new_builder(IrFunction *function);
/* Starts on a variable of the declared `type`, undefined at first. Its phis get `flags`. */
void ssa_begin(SsaBuilder *builder, const IrType *type, unsigned flags);
/* Gives the value at the end of `block`. All definitions come before the first question. */
void ssa_define(SsaBuilder *builder, IrBlock *block, IrValue *value);
IrValue *ssa_value_at_start(SsaBuilder *builder, IrBlock *block);

/* Orders the function and makes every value dominate its uses again. Each use must still come after the
 * definition on every path that can really be taken. A value that allows no phi is computed again. */
void ssa_repair(IrFunction *function);

/* Routes every use after an ordered loop, which has a merge block, through a phi there. */
void ssa_close_loop(IrBlock *loop);
