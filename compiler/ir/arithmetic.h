/* What the opcode table says about arithmetic on the IR's types and constants. */
#pragma once

#include "ir/ir.h"

/* The result type of `op` on these operands; NULL for a conversion that may change the size. */
const IrType *ir_arithmetic_type(IrShader *shader, IrOp op, IrValue *const *operands);

/* Whether an arithmetic instruction's operand count and types fit its operation. */
bool ir_arithmetic_is_well_typed(const IrValue *instruction);

/* Evaluates `op` on constant scalars or vectors under the shader's float modes. Returns NULL if an operand
 * is no IR_CONSTANT, or the result is undefined or not safely known. */
IrValue *ir_fold(IrShader *shader, IrOp op, const IrType *type, IrValue *const *operands);
