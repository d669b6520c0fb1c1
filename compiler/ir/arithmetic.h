/* What the opcode table says about arithmetic on the IR's types and constants. */
#pragma once

#include "ir/evaluate.h"
#include "ir/ir.h"

/* The result type of `op` on these operands; NULL for a conversion that may change the size. */
const IrType *ir_arithmetic_type(IrShader *shader, IrOp op, IrValue *const *operands);

/* Whether an arithmetic instruction's operand count and types fit its operation. */
bool ir_arithmetic_is_well_typed(const IrValue *instruction);

/* Which float operations a folding may compute in the device's stead. */
typedef enum {
    IR_FOLD_SPECIFIED,   /* those whose result Vulkan fixes */
    IR_FOLD_IEEE,        /* also division and square root */
    IR_FOLD_APPROXIMATE, /* all */
} IrFoldLevel;

/* Returns false if the result is undefined or not safely known. */
bool ir_fold_lane(const IrEvaluation *evaluation, IrFoldLevel level, uint64_t *result);

/* Evaluates `op` on constant scalars or vectors under the shader's float modes. Returns NULL if an operand
 * is no IR_CONSTANT, or the result is undefined or not safely known. */
IrValue *ir_fold_up_to(IrShader *shader, IrOp op, const IrType *type, IrValue *const *operands,
                       IrFoldLevel level);

static inline IrValue *ir_fold(IrShader *shader, IrOp op, const IrType *type, IrValue *const *operands)
{
    return ir_fold_up_to(shader, op, type, operands, IR_FOLD_SPECIFIED);
}
