/* Seeded random operations, often on edge values. */
#pragma once

#include "opt/prove/prove.h"
#include "support/support.h"

typedef struct {
    IrEvaluation evaluation;
    RuleType operands[IR_MAX_ARITHMETIC_OPERANDS], result;
} Operation;

uint64_t random_value(uint64_t *state, RuleType type);
/* Types, float modes and operands that `op` accepts. */
Operation random_operation(uint64_t *state, IrOp op);
const char *describe_operation(const IrEvaluation *evaluation);
