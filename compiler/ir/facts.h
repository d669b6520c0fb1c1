/* What is known of a value without running the shader: bits, and ranges. Holds for every lane, in every float
 * mode, and whether or not a device fuses multiply-adds. */
#pragma once

#include "ir/evaluate.h"
#include "ir/ir.h"

typedef struct {
    uint8_t size;
    bool is_float;
    bool may_be_nan;
    uint64_t zeros, ones;   /* the known bits; of a float, all or none */
    uint64_t low, high;     /* an integer's or boolean's range, unsigned */
    double least, greatest; /* a float's range where it is no NaN; a zero stands for both zeros */
} IrFacts;

IrFacts ir_no_facts(bool is_float, unsigned size);
IrFacts ir_constant_facts(bool is_float, unsigned size, uint64_t bits);
/* What holds for a value that is either of two. */
IrFacts ir_join_facts(const IrFacts *a, const IrFacts *b);

static inline bool ir_facts_are_constant(const IrFacts *facts)
{
    return (facts->zeros | facts->ones) == ir_mask(facts->size);
}

bool ir_facts_are_unknown(const IrFacts *facts);

typedef struct {
    IrOp op;
    unsigned result_size;
    bool is_square; /* the first two operands are one value */
    const IrFacts *operands[IR_MAX_ARITHMETIC_OPERANDS];
} IrFactsQuery;

/* Claims nothing of a result that may be undefined. */
IrFacts ir_operation_facts(const IrFactsQuery *query);
/* The two halves of that: operations that take or give no float, and the others. */
IrFacts ir_integer_operation_facts(const IrFactsQuery *query);
IrFacts ir_float_operation_facts(const IrFactsQuery *query);

IrFacts ir_integer_range_facts(unsigned size, uint64_t low, uint64_t high);
void ir_signed_range(const IrFacts *facts, int64_t *low, int64_t *high);
/* Widens a float's range to what a device may make of it at `size` bits. */
void ir_round_facts(IrFacts *facts, unsigned size);

/* Starts as (IrFactsCache){.arena = ...}. Stays true while instructions are replaced by equal ones. */
typedef struct {
    Arena *arena;
    HashSet entries; /* and no table by value, so that one question costs little in a large shader */
    const IrFacts *of_types[2][64 / 8 + 1]; /* what is known of any integer or float, by its bytes */
} IrFactsCache;

/* Of a scalar or vector. */
IrFacts ir_value_facts(IrFactsCache *cache, const IrValue *value);
