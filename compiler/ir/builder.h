/* Creates instructions at a place. */
#pragma once

#include "ir/ir.h"

typedef struct {
    IrShader *shader;
    IrBlock *block;
    IrValue *before; /* NULL: at the end of the block */
    /* Given to each new instruction; `flags` and `freedoms` to arithmetic only. */
    uint8_t flags, freedoms;
    uint32_t origin;
} IrBuilder;

/* Builds in front of `instruction`, with its arithmetic flags, freedoms and origin. */
IrBuilder ir_builder_before(IrValue *instruction);
/* Builds in front of the block's terminator, or at its end if it has none yet, with the block's origin. */
IrBuilder ir_builder_at_end(IrBlock *block);

/* Any instruction; the caller fills in the union. A NULL `type` is void. */
IrValue *ir_build(IrBuilder *builder, IrOp op, const IrType *type, uint32_t operand_count,
                  IrValue *const *operands);

/* Arithmetic whose type follows from its operands: ir_arithmetic(builder, IR_FADD, a, b). */
IrValue *ir_build_arithmetic(IrBuilder *builder, IrOp op, IrValue *const *operands);
#define ir_arithmetic(builder, op, ...) ir_build_arithmetic(builder, op, (IrValue *[]){__VA_ARGS__})
/* A conversion to `bit_size`; gives `value` itself where that changes nothing. */
IrValue *ir_convert(IrBuilder *builder, IrOp op, unsigned bit_size, IrValue *value);

/* These four look through constants and each other, and may return a value that exists. A scalar serves as
 * a vector of one lane. */
IrValue *ir_construct(IrBuilder *builder, const IrType *type, IrValue *const *members);
IrValue *ir_extract(IrBuilder *builder, IrValue *composite, uint32_t member);
IrValue *ir_insert_member(IrBuilder *builder, IrValue *composite, uint32_t member, IrValue *value);
IrValue *ir_splat(IrBuilder *builder, IrValue *scalar, unsigned lanes);

/* A variable in the Function storage class, in the function's first block. */
IrValue *ir_local_variable(IrFunction *function, const IrType *type);
IrValue *ir_access(IrBuilder *builder, IrValue *pointer, uint32_t index_count, IrValue *const *indices);
IrValue *ir_load(IrBuilder *builder, IrValue *pointer);
IrValue *ir_store(IrBuilder *builder, IrValue *pointer, IrValue *value);
/* A core instruction with no effects and no literals. */
IrValue *ir_pure_spirv(IrBuilder *builder, SpvOp opcode, const char *name, const IrType *type,
                       uint32_t operand_count, IrValue *const *operands);
/* Copies `intrinsic`. */
IrValue *ir_intrinsic(IrBuilder *builder, const IrIntrinsic *intrinsic, const IrType *type,
                      uint32_t operand_count, IrValue *const *operands);

/* A phi at the start of `block`, undefined for each present predecessor. */
IrValue *ir_phi(IrBlock *block, const IrType *type);
/* These end a block that has no terminator. */
void ir_jump(IrBlock *block, IrBlock *target);
void ir_branch(IrBlock *block, IrValue *condition, IrBlock *if_true, IrBlock *if_false);
