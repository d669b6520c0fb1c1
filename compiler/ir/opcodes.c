#include "ir/opcodes.h"

#define STRUCTURAL(op, text) [IR_##op] = {.name = #text},
#define BITS_OP(op, text, operand_types, result_type, value, ...)                                            \
    [IR_##op] = {.name = #text,                                                                              \
                 .operands = operand_types,                                                                  \
                 .result = result_type,                                                                      \
                 .operand_count = sizeof(operand_types) - 1,                                                 \
                 __VA_ARGS__},
#define FLOAT_OP(...) BITS_OP(__VA_ARGS__)

const IrOpInfo ir_op_table[IR_OP_COUNT] = {
#include "ir/opcode_table.h"
};
