/* Computes 64-bit integers as pairs of words. Division is gone by now. */
#include "backend/lower/passes.h"

typedef struct {
    IrValue *low, *high;
} Pair;

static bool is_int64(const IrValue *value)
{
    return value->type->kind == IR_TYPE_INT && value->type->bit_size == 64;
}

static Pair split(IrBuilder *builder, IrValue *value)
{
    if (value->op == IR_UNDEFINED)
        return (Pair){emit_word(builder, 0), emit_word(builder, 0)};
    return (Pair){emit(builder, IR_LOW32, value), emit(builder, IR_HIGH32, value)};
}

static Pair each(IrBuilder *builder, IrOp op, Pair a, Pair b)
{
    return (Pair){emit(builder, op, a.low, b.low), emit(builder, op, a.high, b.high)};
}

static Pair choose(IrBuilder *builder, IrValue *condition, Pair a, Pair b)
{
    return (Pair){emit(builder, IR_BCSEL, condition, a.low, b.low),
                  emit(builder, IR_BCSEL, condition, a.high, b.high)};
}

static Pair constant(IrBuilder *builder, uint64_t bits)
{
    return (Pair){emit_word(builder, bits), emit_word(builder, bits >> 32)};
}

static Pair signs(IrBuilder *builder, Pair a)
{
    IrValue *sign = emit_int(builder, IR_ISHR, a.high, 31);
    return (Pair){sign, sign};
}

static Pair add(IrBuilder *builder, IrOp op, Pair a, Pair b)
{
    Pair result = each(builder, op, a, b);
    IrValue *carry = emit(builder, IR_ULT, op == IR_IADD ? result.low : a.low, b.low);
    result.high = emit(builder, op, result.high, emit_bool_to_word(builder, carry));
    return result;
}

static Pair apply_sign(IrBuilder *builder, Pair a, Pair sign)
{
    return add(builder, IR_ISUB, each(builder, IR_IXOR, a, sign), sign);
}

static Pair multiply_words(IrBuilder *builder, IrValue *a, IrValue *b)
{
    return (Pair){emit(builder, IR_IMUL, a, b), emit(builder, IR_UMUL_HIGH, a, b)};
}

static Pair multiply(IrBuilder *builder, Pair a, Pair b)
{
    Pair product = multiply_words(builder, a.low, b.low);
    product.high = emit(builder, IR_IADD, product.high, emit(builder, IR_IMUL, a.low, b.high));
    product.high = emit(builder, IR_IADD, product.high, emit(builder, IR_IMUL, a.high, b.low));
    return product;
}

static Pair add_word(IrBuilder *builder, Pair a, IrValue *word)
{
    return add(builder, IR_IADD, a, (Pair){word, emit_word(builder, 0)});
}

static Pair multiply_high(IrBuilder *builder, Pair a, Pair b, bool is_signed)
{
    Pair first = multiply_words(builder, a.high, b.low);
    first = add_word(builder, first, emit(builder, IR_UMUL_HIGH, a.low, b.low));
    Pair second = add_word(builder, multiply_words(builder, a.low, b.high), first.low);
    Pair top = add_word(builder, add_word(builder, multiply_words(builder, a.high, b.high), first.high),
                        second.high);
    if (!is_signed)
        return top;
    top = add(builder, IR_ISUB, top, each(builder, IR_IAND, signs(builder, a), b));
    return add(builder, IR_ISUB, top, each(builder, IR_IAND, signs(builder, b), a));
}

/* The bits that cross to the other word move in two steps, because a shift by 32 is undefined. */
static Pair shift(IrBuilder *builder, IrOp op, Pair a, IrValue *count)
{
    bool is_left = op == IR_ISHL;
    IrOp forward = is_left ? IR_ISHL : IR_USHR, backward = is_left ? IR_USHR : IR_ISHL;
    IrValue *from = is_left ? a.low : a.high, *to = is_left ? a.high : a.low;
    IrValue *small = emit_int(builder, IR_IAND, count, 31);
    IrValue *crossing =
        emit(builder, backward, emit_int(builder, backward, from, 1), emit_int(builder, IR_IXOR, small, 31));
    if (small->op == IR_CONSTANT && small->bits)
        crossing = emit_int(builder, backward, from, 32 - small->bits);
    IrValue *joined = emit(builder, IR_IOR, emit(builder, forward, to, small), crossing);
    IrValue *moved = emit(builder, op, from, small);
    IrValue *fill = op == IR_ISHR ? signs(builder, a).high : emit_word(builder, 0);
    IrValue *is_small = emit_int(builder, IR_ULT, count, 32);
    to = emit(builder, IR_BCSEL, is_small, joined, moved);
    from = emit(builder, IR_BCSEL, is_small, moved, fill);
    return is_left ? (Pair){from, to} : (Pair){to, from};
}

static IrValue *compare(IrBuilder *builder, IrOp op, Pair a, Pair b)
{
    if (op == IR_IEQ || op == IR_INE) {
        Pair halves = each(builder, op, a, b);
        return emit(builder, op == IR_IEQ ? IR_IAND : IR_IOR, halves.low, halves.high);
    }
    IrValue *by_low =
        emit(builder, IR_IAND, emit(builder, IR_IEQ, a.high, b.high), emit(builder, IR_ULT, a.low, b.low));
    IrValue *is_less =
        emit(builder, IR_IOR, emit(builder, op == IR_ILT || op == IR_IGE ? IR_ILT : IR_ULT, a.high, b.high),
             by_low);
    return op == IR_ILT || op == IR_ULT ? is_less : emit(builder, IR_INOT, is_less);
}

static Pair extract_field(IrBuilder *builder, IrOp down, Pair a, IrValue *offset, IrValue *size)
{
    IrValue *unused = emit(builder, IR_ISUB, emit_word(builder, 64), size);
    Pair field = shift(builder, IR_ISHL, a, emit(builder, IR_ISUB, unused, offset));
    field = shift(builder, down, field, unused);
    IrValue *is_empty = emit_int(builder, IR_IEQ, size, 0);
    return choose(builder, is_empty, constant(builder, 0), field);
}

static Pair insert_field(IrBuilder *builder, Pair base, Pair insert, IrValue *offset, IrValue *size)
{
    Pair mask =
        shift(builder, IR_ISHL, extract_field(builder, IR_USHR, constant(builder, -1), offset, size), offset);
    Pair changes = each(builder, IR_IXOR, base, shift(builder, IR_ISHL, insert, offset));
    return each(builder, IR_IXOR, base, each(builder, IR_IAND, changes, mask));
}

static IrValue *find_bit(IrBuilder *builder, Pair a, bool is_highest)
{
    return lower_find_ballot_bit(builder, (IrValue *[]){a.low, a.high}, 2, is_highest);
}

/* An f32 takes the top 32 bits, with a sticky bit for the rest, so that it is rounded once. */
static IrValue *unsigned_to_float(IrBuilder *builder, Pair a, const IrType *type)
{
    if (type->bit_size == 64)
        return emit(builder, IR_FADD,
                    emit_float(builder, IR_FMUL, emit_convert(builder, IR_U2F, 64, a.high), 0x1p32),
                    emit_convert(builder, IR_U2F, 64, a.low));
    IrValue *excess = emit_int(builder, IR_IADD, emit(builder, IR_UFIND_MSB, a.high), 1);
    Pair top = shift(builder, IR_USHR, a, excess);
    IrValue *is_inexact = emit(builder, IR_INE, shift(builder, IR_ISHL, top, excess).low, a.low);
    IrValue *rounded = emit_convert(builder, IR_U2F, 32,
                                    emit(builder, IR_IOR, top.low, emit_bool_to_word(builder, is_inexact)));
    return emit_from_bits(
        builder,
        emit(builder, IR_IADD, emit_to_bits(builder, rounded), emit_int(builder, IR_ISHL, excess, 23)), type);
}

static IrValue *signed_to_float(IrBuilder *builder, Pair a, const IrType *type)
{
    IrValue *magnitude = unsigned_to_float(builder, apply_sign(builder, a, signs(builder, a)), type);
    return emit(builder, IR_BCSEL, emit_int(builder, IR_ILT, a.high, 0), emit(builder, IR_FNEG, magnitude),
                magnitude);
}

static Pair from_float(IrBuilder *builder, IrValue *x, bool is_signed)
{
    IrValue *magnitude = is_signed ? emit(builder, IR_FABS, x) : x;
    IrValue *high = emit(builder, IR_FTRUNC, emit_float(builder, IR_FMUL, magnitude, 0x1p-32));
    IrValue *low = emit(builder, IR_FSUB, magnitude, emit_float(builder, IR_FMUL, high, 0x1p32));
    Pair result = {emit_convert(builder, IR_F2U, 32, low), emit_convert(builder, IR_F2U, 32, high)};
    if (!is_signed)
        return result;
    IrValue *sign = emit(builder, IR_INEG, emit_bool_to_word(builder, emit_float(builder, IR_FLT, x, 0)));
    return apply_sign(builder, result, (Pair){sign, sign});
}

/* `x` has the operands; `pairs` has those of 64 bits, split. */
static Pair compute_pair(IrBuilder *builder, IrOp op, IrValue *const *x, const Pair *pairs)
{
    Pair a = pairs[0], b = pairs[1], zero = constant(builder, 0);
    switch (op) {
    case IR_IADD:
    case IR_ISUB: return add(builder, op, a, b);
    case IR_INEG: return add(builder, IR_ISUB, zero, a);
    case IR_IMUL: return multiply(builder, a, b);
    case IR_UMUL_HIGH:
    case IR_IMUL_HIGH: return multiply_high(builder, a, b, op == IR_IMUL_HIGH);
    case IR_IABS: return apply_sign(builder, a, signs(builder, a));
    case IR_ISIGN:
        b = (Pair){emit_bool_to_word(builder, compare(builder, IR_INE, a, zero)), zero.high};
        return each(builder, IR_IOR, signs(builder, a), b);
    case IR_IMIN:
    case IR_UMIN: return choose(builder, compare(builder, op == IR_IMIN ? IR_ILT : IR_ULT, a, b), a, b);
    case IR_IMAX:
    case IR_UMAX: return choose(builder, compare(builder, op == IR_IMAX ? IR_ILT : IR_ULT, a, b), b, a);
    case IR_IAND:
    case IR_IOR:
    case IR_IXOR: return each(builder, op, a, b);
    case IR_INOT: return (Pair){emit(builder, op, a.low), emit(builder, op, a.high)};
    case IR_BIT_REVERSE: return (Pair){emit(builder, op, a.high), emit(builder, op, a.low)};
    case IR_ISHL:
    case IR_ISHR:
    case IR_USHR: return shift(builder, op, a, x[1]);
    case IR_UBFE:
    case IR_IBFE: return extract_field(builder, op == IR_IBFE ? IR_ISHR : IR_USHR, a, x[1], x[2]);
    case IR_BFI: return insert_field(builder, a, b, x[2], x[3]);
    case IR_BCSEL: return choose(builder, x[0], b, pairs[2]);
    case IR_U2U: return a.low ? a : (Pair){x[0], zero.high};
    case IR_I2I: return a.low ? a : (Pair){x[0], emit_int(builder, IR_ISHR, x[0], 31)};
    case IR_F2I:
    case IR_F2U: return from_float(builder, x[0], op == IR_F2I);
    default: ir_internal_error(builder->shader, "%s of 64 bits", ir_op_name(op));
    }
}

static IrValue *compute_other(IrBuilder *builder, const IrValue *instruction, Pair a, Pair b)
{
    switch (instruction->op) {
    case IR_U2U:
    case IR_I2I:
    case IR_LOW32: return a.low;
    case IR_HIGH32: return a.high;
    case IR_U2F: return unsigned_to_float(builder, a, instruction->type);
    case IR_I2F: return signed_to_float(builder, a, instruction->type);
    case IR_BIT_COUNT:
        return emit(builder, IR_IADD, emit(builder, IR_BIT_COUNT, a.low),
                    emit(builder, IR_BIT_COUNT, a.high));
    case IR_FIND_LSB: return find_bit(builder, a, false);
    case IR_UFIND_MSB: return find_bit(builder, a, true);
    case IR_IFIND_MSB: return find_bit(builder, each(builder, IR_IXOR, a, signs(builder, a)), true);
    default: return compare(builder, instruction->op, a, b);
    }
}

static bool lower_instruction(IrValue *instruction)
{
    IrOp op = instruction->op;
    IrValue *first = ir_operand(instruction, 0);
    if ((!is_int64(instruction) && !is_int64(first)) || op == IR_PACK64 || op == IR_FLOAT_BITS ||
        op == IR_BITS_FLOAT || ((op == IR_LOW32 || op == IR_HIGH32) && first->op == IR_FLOAT_BITS))
        return false;

    IrBuilder builder = emit_exactly(ir_builder_before(instruction));
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    Pair pairs[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        operands[i] = ir_operand(instruction, i);
        if (is_int64(operands[i]))
            pairs[i] = split(&builder, operands[i]);
    }
    if (is_int64(instruction)) {
        Pair result = compute_pair(&builder, op, operands, pairs);
        ir_replace(instruction, emit(&builder, IR_PACK64, result.low, result.high));
    } else {
        ir_replace(instruction, compute_other(&builder, instruction, pairs[0], pairs[1]));
    }
    return true;
}

/* Both new phis lie in front of the old one, which keeps its operands until fill_phis(). */
static void split_phi(IrValue *phi, IrValues *triples)
{
    IrBuilder builder = ir_builder_before(ir_first_non_phi(phi->block));
    const IrType *word = ir_int_type(builder.shader, 32);
    IrValue *high = ir_phi(phi->block, word), *low = ir_phi(phi->block, word);
    ir_replace_uses(phi, emit(&builder, IR_PACK64, low, high));
    array_push(builder.shader->scratch, triples, phi);
    array_push(builder.shader->scratch, triples, low);
    array_push(builder.shader->scratch, triples, high);
}

static void fill_phis(IrValue *phi, IrValue *low, IrValue *high)
{
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        IrBuilder builder = ir_builder_at_end(phi->block->predecessors.items[i]);
        Pair source = split(&builder, ir_operand(phi, i));
        ir_set_operand(low, i, source.low);
        ir_set_operand(high, i, source.high);
    }
    ir_remove(phi);
}

bool lower_int64(Lowering *lowering)
{
    bool progress = false;
    IrValues triples = {0};
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (instruction->op == IR_PHI && is_int64(instruction))
                split_phi(instruction, &triples);
            else if (ir_op_is_arithmetic(instruction->op))
                progress |= lower_instruction(instruction);
        }
    }
    for (uint32_t i = 0; i < triples.count; i += 3)
        fill_phis(triples.items[i], triples.items[i + 1], triples.items[i + 2]);
    return progress || triples.count;
}
