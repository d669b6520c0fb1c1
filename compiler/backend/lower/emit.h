/* Shorthands for building scalar arithmetic. They fold constants, so that lowering leaves little waste. */
#pragma once

#include "backend/lower/intrinsics.h"

IrValue *emit_folded(IrBuilder *builder, IrOp op, IrValue *const *operands);
#define emit(builder, op, ...) emit_folded(builder, op, (IrValue *[]){__VA_ARGS__})

IrValue *emit_convert(IrBuilder *builder, IrOp op, unsigned bit_size, IrValue *value);

/* `value` op `immediate`. A shift's count gets 32 bits, any other immediate the type of `value`. */
IrValue *emit_int(IrBuilder *builder, IrOp op, IrValue *value, uint64_t immediate);
IrValue *emit_float(IrBuilder *builder, IrOp op, IrValue *value, double immediate);

/* A builder for arithmetic that no rule may relax, whatever the instruction that it replaces allowed. */
static inline IrBuilder emit_exactly(IrBuilder builder)
{
    builder.freedoms = builder.flags = 0;
    return builder;
}

static inline IrValue *emit_word(IrBuilder *builder, uint32_t bits)
{
    return ir_constant(builder->shader, ir_int_type(builder->shader, 32), bits);
}

static inline IrValue *emit_bool(IrBuilder *builder, bool value)
{
    return ir_constant(builder->shader, ir_bool_type(builder->shader), value);
}

/* 1 or 0. */
static inline IrValue *emit_bool_to_word(IrBuilder *builder, IrValue *condition)
{
    return emit(builder, IR_BCSEL, condition, emit_word(builder, 1), emit_word(builder, 0));
}

/* A scalar's bits as an integer of its size; a boolean has 32. */
IrValue *emit_to_bits(IrBuilder *builder, IrValue *value);
/* The reverse, from an integer of at least that size. */
IrValue *emit_from_bits(IrBuilder *builder, IrValue *bits, const IrType *type);

/* A scalar as one zero-extended i32, or two if it has 64 bits. Returns how many. */
unsigned emit_to_words(IrBuilder *builder, IrValue *value, IrValue **words);
IrValue *emit_from_words(IrBuilder *builder, IrValue *const *words, const IrType *type);

IrValue *emit_system_value(IrBuilder *builder, LowerSystemValue which, unsigned component);
