#include "ir/facts.h"

#include "ir/float_bits.h"

#include <math.h>

/* How many instructions back a question looks. Answers are kept, so later questions see further. */
enum { DEPTH_LIMIT = 8 };

IrFacts ir_no_facts(bool is_float, unsigned size)
{
    return (IrFacts){.size = size,
                     .is_float = is_float,
                     .may_be_nan = is_float,
                     .high = ir_mask(size),
                     .least = -INFINITY,
                     .greatest = INFINITY};
}

IrFacts ir_constant_facts(bool is_float, unsigned size, uint64_t bits)
{
    double value = is_float ? ir_float_from_bits(bits, size) : NAN;
    bool is_number = !isnan(value);
    double flushed = is_number ? ir_float_from_bits(ir_float_flush(bits, size), size) : NAN;
    return (IrFacts){.size = size,
                     .is_float = is_float,
                     .may_be_nan = is_float && !is_number,
                     .zeros = ~bits & ir_mask(size),
                     .ones = bits,
                     .low = bits,
                     .high = bits,
                     .least = is_number ? MIN(value, flushed) : -INFINITY,
                     .greatest = is_number ? MAX(value, flushed) : INFINITY};
}

IrFacts ir_join_facts(const IrFacts *a, const IrFacts *b)
{
    bool keeps_bits = !a->is_float || (a->zeros == b->zeros && a->ones == b->ones);
    return (IrFacts){
        .size = a->size,
        .is_float = a->is_float,
        .may_be_nan = a->may_be_nan || b->may_be_nan,
        .zeros = keeps_bits ? a->zeros & b->zeros : 0,
        .ones = keeps_bits ? a->ones & b->ones : 0,
        .low = MIN(a->low, b->low),
        .high = MAX(a->high, b->high),
        .least = MIN(a->least, b->least),
        .greatest = MAX(a->greatest, b->greatest),
    };
}

IrFacts ir_operation_facts(const IrFactsQuery *query)
{
    const IrFacts *const *operands = query->operands;
    if (query->op == IR_BCSEL) {
        if (ir_facts_are_constant(operands[0]))
            return *operands[operands[0]->ones ? 1 : 2];
        return ir_join_facts(operands[1], operands[2]);
    }
    bool has_floats = operands[0]->is_float || ir_op_is_float(query->op) || query->op == IR_BITS_FLOAT;
    return has_floats ? ir_float_operation_facts(query) : ir_integer_operation_facts(query);
}

static const IrFacts *facts_at_depth(IrFactsCache *cache, const IrValue *value, unsigned depth);

bool ir_facts_are_unknown(const IrFacts *facts)
{
    if (facts->is_float)
        return facts->may_be_nan && facts->least == -INFINITY && facts->greatest == INFINITY;
    return !facts->zeros && !facts->ones && facts->low == 0 && facts->high == ir_mask(facts->size);
}

static IrFacts join_operands(IrFactsCache *cache, const IrValue *value, unsigned depth)
{
    IrFacts joined = *facts_at_depth(cache, ir_operand(value, 0), depth);
    for (uint32_t i = 1; i < value->operand_count && !ir_facts_are_unknown(&joined); i++)
        joined = ir_join_facts(&joined, facts_at_depth(cache, ir_operand(value, i), depth));
    return joined;
}

/* Most values are sums and products of unknown ones. Seeing that early saves most of the work. */
static bool needs_all_operands_known(const IrFactsQuery *query)
{
    switch (query->op) {
    case IR_FMUL:
    case IR_FFMA: return !query->is_square;
    case IR_FADD:
    case IR_FSUB:
    case IR_FNEG:
    case IR_IADD:
    case IR_ISUB:
    case IR_IXOR: return true;
    default: return false;
    }
}

static bool has_facts(IrOp op)
{
    if (op == IR_FEXP || op == IR_FEXP2)
        return true;
    return ir_op_is_arithmetic(op) && op != IR_FDIV && op != IR_FLOAT_BITS && op != IR_BITS_FLOAT &&
           !ir_op_has(op, IR_OP_APPROXIMATE);
}

static const IrFacts *keep(IrFactsCache *cache, IrFacts facts)
{
    IrFacts *kept = arena_new(cache->arena, IrFacts);
    *kept = facts;
    return kept;
}

static const IrFacts *as_relaxed(IrFactsCache *cache, const IrFacts *facts)
{
    if (!facts->is_float)
        return facts;
    IrFacts rounded = *facts;
    ir_round_facts(&rounded, 16);
    return keep(cache, rounded);
}

static const IrFacts *arithmetic_facts(IrFactsCache *cache, const IrValue *value, unsigned depth)
{
    IrFactsQuery query = {
        .op = value->op,
        .result_size = value->type->bit_size,
        .is_square = value->operand_count > 1 && ir_operand(value, 0) == ir_operand(value, 1),
    };
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const IrFacts *operand = facts_at_depth(cache, ir_operand(value, i), depth);
        if (needs_all_operands_known(&query) && ir_facts_are_unknown(operand))
            return operand;
        query.operands[i] = value->flags & IR_FLAG_RELAXED ? as_relaxed(cache, operand) : operand;
    }
    return keep(cache, ir_operation_facts(&query));
}

static bool repeats_operands(const IrValue *value)
{
    switch (value->op) {
    case IR_CONSTANT:
    case IR_CONSTRUCT:
    case IR_COPY:
    case IR_PHI: return value->operand_count > 0;
    case IR_EXTRACT: return ir_operand(value, 0)->type->lanes > 0;
    default: return false;
    }
}

static const IrFacts *nothing_known(IrFactsCache *cache, const IrType *type)
{
    bool is_float = type->scalar_kind == IR_TYPE_FLOAT;
    const IrFacts **facts = &cache->of_types[is_float][type->bit_size / 8];
    if (!*facts)
        *facts = keep(cache, ir_no_facts(is_float, type->bit_size));
    return *facts;
}

typedef struct {
    const IrValue *value;
    const IrFacts *facts;
} Entry;

static bool is_entry_of(const void *entry, const void *value)
{
    return ((const Entry *)entry)->value == value;
}

/* The last literal of an intrinsic without operands, unless 0, is a bound that its result stays below. */
static uint32_t bound_of(const IrValue *value)
{
    bool is_input = value->op == IR_INTRINSIC && !value->operand_count;
    return is_input ? value->intrinsic->literals[IR_INTRINSIC_LITERALS - 1] : 0;
}

static const IrFacts *facts_at_depth(IrFactsCache *cache, const IrValue *value, unsigned depth)
{
    const IrType *type = value->type;
    if (value->op == IR_CONSTANT && type->lanes == 1)
        return keep(cache,
                    ir_constant_facts(type->scalar_kind == IR_TYPE_FLOAT, type->bit_size, value->bits));
    if (bound_of(value))
        return keep(cache, ir_integer_range_facts(type->bit_size, 0, bound_of(value) - 1));
    bool is_arithmetic = has_facts(value->op);
    if (!is_arithmetic && !repeats_operands(value))
        return nothing_known(cache, type);
    HashSlot *slot =
        hash_set_slot(cache->arena, &cache->entries, hash_combine(0, value->index), is_entry_of, value);
    if (slot->item || depth > DEPTH_LIMIT)
        return slot->item ? ((const Entry *)slot->item)->facts : nothing_known(cache, type);

    /* Entered first, so that a loop's phi finds that nothing is known of itself. */
    Entry *entry = slot->item = arena_new(cache->arena, Entry);
    *entry = (Entry){value, nothing_known(cache, type)};
    const IrFacts *facts = is_arithmetic ? arithmetic_facts(cache, value, depth + 1)
                                         : keep(cache, join_operands(cache, value, depth + 1));
    return entry->facts = value->flags & IR_FLAG_RELAXED ? as_relaxed(cache, facts) : facts;
}

IrFacts ir_value_facts(IrFactsCache *cache, const IrValue *value)
{
    return *facts_at_depth(cache, value, 0);
}
