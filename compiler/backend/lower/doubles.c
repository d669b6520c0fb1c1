/* Division and roots of doubles, for a chip whose own instructions have only a float's precision. The
 * operand's exponent is set aside, a float estimate is refined by Newton's method, and the exponent is put
 * back. Denormal operands and results count as zero. */
#include "backend/lower/passes.h"

#include <math.h>

enum { EXPONENT_SHIFT = 20, EXPONENT_BITS = 11, EXPONENT_BIAS = 1023, SPECIAL_EXPONENT = 2047 };

typedef struct {
    IrValue *low, *high;
    IrValue *exponent; /* biased */
} Double;

static Double take_apart(IrBuilder *builder, IrValue *x)
{
    IrValue *words[2];
    emit_to_words(builder, x, words);
    return (Double){words[0], words[1],
                    emit(builder, IR_UBFE, words[1], emit_word(builder, EXPONENT_SHIFT),
                         emit_word(builder, EXPONENT_BITS))};
}

static IrValue *put_together(IrBuilder *builder, IrValue *low, IrValue *high)
{
    return emit_from_words(builder, (IrValue *[]){low, high}, ir_float_type(builder->shader, 64));
}

/* Times 2^-`amount`, where the result is normal. */
static IrValue *scale_down(IrBuilder *builder, IrValue *x, IrValue *amount)
{
    Double parts = take_apart(builder, x);
    return put_together(
        builder, parts.low,
        emit(builder, IR_ISUB, parts.high, emit_int(builder, IR_ISHL, amount, EXPONENT_SHIFT)));
}

static IrValue *estimate(IrBuilder *builder, IrOp op, IrValue *x)
{
    return emit_convert(builder, IR_F2F, 64, emit(builder, op, emit_convert(builder, IR_F2F, 32, x)));
}

/* c - a * b */
static IrValue *residue(IrBuilder *builder, IrValue *a, IrValue *b, IrValue *c)
{
    return emit(builder, IR_FFMA, emit(builder, IR_FNEG, a), b, c);
}

static IrValue *constant(IrBuilder *builder, double value)
{
    return ir_float_constant(builder->shader, ir_float_type(builder->shader, 64), value);
}

/* A zero or an infinity, by its exponent, with the sign of `x`. */
static IrValue *extreme(IrBuilder *builder, const Double *x, IrValue *is_infinite)
{
    IrValue *sign = emit_int(builder, IR_IAND, x->high, 1U << 31);
    IrValue *magnitude = emit(builder, IR_BCSEL, is_infinite,
                              emit_word(builder, SPECIAL_EXPONENT << EXPONENT_SHIFT), emit_word(builder, 0));
    return put_together(builder, emit_word(builder, 0), emit(builder, IR_IOR, sign, magnitude));
}

static IrValue *reciprocal(IrBuilder *builder, IrValue *x)
{
    Double parts = take_apart(builder, x);
    IrValue *exponent = emit_int(builder, IR_IADD, parts.exponent, -EXPONENT_BIAS);
    IrValue *fraction = scale_down(builder, x, exponent), *result = estimate(builder, IR_FRCP, fraction);
    for (unsigned step = 0; step < 2; step++)
        result =
            emit(builder, IR_FFMA, result, residue(builder, fraction, result, constant(builder, 1)), result);

    IrValue *is_zero = emit_int(builder, IR_IEQ, parts.exponent, 0);
    IrValue *is_huge = emit(builder, IR_FLT, constant(builder, 0x1p1022), emit(builder, IR_FABS, x));
    result = emit(builder, IR_BCSEL, emit(builder, IR_IOR, is_zero, is_huge),
                  extreme(builder, &parts, is_zero), scale_down(builder, result, exponent));
    return emit(builder, IR_BCSEL, emit(builder, IR_FNEU, x, x), x, result);
}

/* Goldschmidt's step gives the root and half its reciprocal at once; a last one of Newton's rounds either. */
static IrValue *root(IrBuilder *builder, IrValue *x, bool is_reciprocal)
{
    Double parts = take_apart(builder, x);
    IrValue *half_exponent =
        emit_int(builder, IR_ISHR, emit_int(builder, IR_IADD, parts.exponent, -EXPONENT_BIAS), 1);
    IrValue *fraction = scale_down(builder, x, emit_int(builder, IR_ISHL, half_exponent, 1));
    IrValue *first = scale_down(builder, estimate(builder, IR_FRSQ, fraction), half_exponent);
    IrValue *square_root = emit(builder, IR_FMUL, x, first), *half = emit_float(builder, IR_FMUL, first, 0.5);
    IrValue *error = residue(builder, half, square_root, constant(builder, 0.5));
    half = emit(builder, IR_FFMA, half, error, half);
    IrValue *result;
    if (is_reciprocal) {
        IrValue *whole = emit(builder, IR_FADD, half, half);
        error = residue(builder, whole, emit(builder, IR_FMUL, half, x), constant(builder, 0.5));
        result = emit(builder, IR_FFMA, whole, error, whole);
    } else {
        square_root = emit(builder, IR_FFMA, square_root, error, square_root);
        result = emit(builder, IR_FFMA, half, residue(builder, square_root, square_root, x), square_root);
    }

    IrValue *is_zero = emit_int(builder, IR_IEQ, parts.exponent, 0),
            *is_infinite = emit_float(builder, IR_FEQ, x, INFINITY);
    return emit(builder, IR_BCSEL, emit(builder, IR_IOR, is_zero, is_infinite),
                extreme(builder, &parts, is_reciprocal ? is_zero : is_infinite), result);
}

static IrValue *refine(IrValue *instruction)
{
    IrBuilder builder = emit_exactly(ir_builder_before(instruction));
    IrValue *x = ir_operand(instruction, instruction->operand_count - 1);
    if (x->op == IR_CONSTANT)
        return NULL;
    switch (instruction->op) {
    case IR_FDIV: return emit(&builder, IR_FMUL, ir_operand(instruction, 0), reciprocal(&builder, x));
    case IR_FRCP: return reciprocal(&builder, x);
    case IR_FSQRT:
    case IR_FRSQ: return root(&builder, x, instruction->op == IR_FRSQ);
    default: return NULL;
    }
}

bool lower_refine_doubles(Lowering *lowering)
{
    if (!lowering->options.habits.refines_doubles ||
        !ir_has_capability(lowering->shader, SpvCapabilityFloat64))
        return false;
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            IrValue *result = ir_op_is_arithmetic(instruction->op) && instruction->type->bit_size == 64
                                  ? refine(instruction)
                                  : NULL;
            if (result)
                ir_replace(instruction, result);
            progress |= result != NULL;
        }
    }
    return progress;
}
