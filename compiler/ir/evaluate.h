/* The opcode table's arithmetic on the bits of one lane. */
#pragma once

#include "ir/opcodes.h"

typedef struct {
    IrOp op;
    uint8_t size, result_size; /* of ir_op_sizing_operand() and of the result */
    /* Of IrFloatMode, only flushing and rounding toward zero change anything. */
    uint8_t mode, result_mode;
    uint64_t operands[IR_MAX_ARITHMETIC_OPERANDS]; /* zero-extended */
} IrEvaluation;

/* Returns false if the result is undefined. Where a device has a choice, makes the usual one. */
bool ir_evaluate(const IrEvaluation *evaluation, uint64_t *result);

/* The low `count` bits, for 0 to 64. */
static inline uint64_t ir_mask(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline int64_t ir_sign_extend(uint64_t bits, unsigned bit_size)
{
    return (int64_t)(bits << (64 - bit_size)) >> (64 - bit_size);
}
