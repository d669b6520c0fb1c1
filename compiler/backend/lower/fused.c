/* A correctly rounded multiply-add, for chips whose own rounds the product too. */
#include "backend/lower/passes.h"

enum { FRACTION_BITS = 23, SPECIAL_EXPONENT = 255, BIAS = 127 };
#define SIGN_BIT (1U << 31)

/* The product of two halves is exact in 32 bits. The sum is rounded to odd there, after Boldo and Melquiond
 * (2008), so that rounding it again does no harm. */
static IrValue *fuse_halves(IrBuilder *builder, IrValue *a, IrValue *b, IrValue *c)
{
    IrValue *factor = emit_convert(builder, IR_F2F, 32, a), *addend = emit_convert(builder, IR_F2F, 32, c);
    IrValue *product = emit(builder, IR_FMUL, factor, emit_convert(builder, IR_F2F, 32, b));
    IrValue *sum = emit(builder, IR_FADD, product, addend), *added = emit(builder, IR_FSUB, sum, product);
    IrValue *error = emit(builder, IR_FSUB, product, emit(builder, IR_FSUB, sum, added));
    error = emit(builder, IR_FADD, error, emit(builder, IR_FSUB, addend, added));

    IrValue *bits = emit_to_bits(builder, sum);
    IrValue *has_grown =
        emit_int(builder, IR_USHR, emit(builder, IR_IXOR, bits, emit_to_bits(builder, error)), 31);
    IrValue *odd = emit_int(builder, IR_IOR, emit(builder, IR_ISUB, bits, has_grown), 1);
    IrValue *is_inexact =
        emit(builder, IR_FLT, ir_zero(builder->shader, sum->type), emit(builder, IR_FABS, error));
    return emit_convert(builder, IR_F2F, 16,
                        emit_from_bits(builder, emit(builder, IR_BCSEL, is_inexact, odd, bits), sum->type));
}

typedef struct {
    IrValue *bits, *exponent, *is_normal;
    IrValue *significand; /* 64 bits */
} Parts;

static Parts take_apart(IrBuilder *builder, IrValue *value)
{
    Parts parts = {.bits = emit_to_bits(builder, value)};
    parts.exponent =
        emit_int(builder, IR_IAND, emit_int(builder, IR_USHR, parts.bits, FRACTION_BITS), SPECIAL_EXPONENT);
    parts.is_normal =
        emit_int(builder, IR_ULT, emit_int(builder, IR_IADD, parts.exponent, -1), SPECIAL_EXPONENT - 1);
    IrValue *fraction = emit_int(builder, IR_IAND, parts.bits, (1U << FRACTION_BITS) - 1);
    parts.significand =
        emit_convert(builder, IR_U2U, 64, emit_int(builder, IR_IOR, fraction, 1U << FRACTION_BITS));
    return parts;
}

/* The lowest bit says whether any were lost. */
static IrValue *shift_with_sticky_bit(IrBuilder *builder, IrValue *value, IrValue *count)
{
    count = emit_int(builder, IR_UMIN, count, 63);
    IrValue *kept = emit(builder, IR_USHR, value, count);
    IrValue *is_inexact = emit(builder, IR_INE, emit(builder, IR_ISHL, kept, count), value);
    return emit(builder, IR_IOR, kept,
                emit_convert(builder, IR_U2U, 64, emit_bool_to_word(builder, is_inexact)));
}

/* The bits of a normal float times 2^scale. What becomes too small is flushed. */
static IrValue *scale_bits(IrBuilder *builder, Parts value, IrValue *scale)
{
    IrValue *exponent = emit(builder, IR_IADD, value.exponent, scale),
            *sign = emit_int(builder, IR_IAND, value.bits, SIGN_BIT);
    IrValue *bits = emit(builder, IR_IADD, value.bits, emit_int(builder, IR_ISHL, scale, FRACTION_BITS));
    bits = emit(builder, IR_BCSEL, emit_int(builder, IR_ILT, exponent, 1), sign, bits);
    IrValue *infinity = emit_int(builder, IR_IOR, sign, SPECIAL_EXPONENT << FRACTION_BITS);
    return emit(builder, IR_BCSEL, emit_int(builder, IR_ILT, exponent, SPECIAL_EXPONENT), bits, infinity);
}

/* Both terms become integers just below 2^62, and the conversion of their sum is the one rounding. */
static IrValue *fuse_normals(IrBuilder *builder, Parts a, Parts b, Parts c)
{
    enum { PRODUCT_SHIFT = 14, ADDEND_SHIFT = 38, UNIT = BIAS + FRACTION_BITS };
    IrValue *product =
        emit_int(builder, IR_ISHL, emit(builder, IR_IMUL, a.significand, b.significand), PRODUCT_SHIFT);
    IrValue *addend = emit_int(builder, IR_ISHL, c.significand, ADDEND_SHIFT);
    IrValue *product_scale =
        emit_int(builder, IR_IADD, emit(builder, IR_IADD, a.exponent, b.exponent), -2 * UNIT - PRODUCT_SHIFT);
    IrValue *addend_scale = emit_int(builder, IR_IADD, c.exponent, -UNIT - ADDEND_SHIFT);
    IrValue *product_bits = emit(builder, IR_IXOR, a.bits, b.bits);

    IrValue *gap = emit(builder, IR_ISUB, product_scale, addend_scale),
            *addend_leads = emit_int(builder, IR_ILT, gap, 0);
    IrValue *leading = emit(builder, IR_BCSEL, addend_leads, addend, product);
    IrValue *trailing = emit(builder, IR_BCSEL, addend_leads, product, addend);
    trailing = shift_with_sticky_bit(builder, trailing, emit(builder, IR_IABS, gap));
    IrValue *subtracts = emit_int(builder, IR_ILT, emit(builder, IR_IXOR, product_bits, c.bits), 0);
    trailing = emit(builder, IR_BCSEL, subtracts, emit(builder, IR_INEG, trailing), trailing);
    Parts sum =
        take_apart(builder, emit_convert(builder, IR_I2F, 32, emit(builder, IR_IADD, leading, trailing)));

    IrValue *bits = scale_bits(builder, sum, emit(builder, IR_IMAX, product_scale, addend_scale));
    IrValue *sign =
        emit_int(builder, IR_IAND, emit(builder, IR_BCSEL, addend_leads, c.bits, product_bits), SIGN_BIT);
    return emit(builder, IR_BCSEL, sum.is_normal, emit(builder, IR_IXOR, bits, sign), emit_word(builder, 0));
}

/* With a zero, an infinity or a NaN among them, the plain operations round at most once. */
static IrValue *fuse_singles(IrBuilder *builder, IrValue *a, IrValue *b, IrValue *c)
{
    Parts x = take_apart(builder, a), y = take_apart(builder, b), z = take_apart(builder, c);
    IrValue *factors_are_normal = emit(builder, IR_IAND, x.is_normal, y.is_normal);
    IrValue *plain = emit(builder, IR_FADD, emit(builder, IR_FMUL, a, b), c);
    /* A product that overflows is finite all the same, and cannot cancel an infinity. */
    IrValue *addend_wins =
        emit(builder, IR_IAND, factors_are_normal, emit_int(builder, IR_IEQ, z.exponent, SPECIAL_EXPONENT));
    plain = emit(builder, IR_BCSEL, addend_wins, c, plain);
    IrValue *fused = emit_from_bits(builder, fuse_normals(builder, x, y, z), c->type);
    return emit(builder, IR_BCSEL, emit(builder, IR_IAND, factors_are_normal, z.is_normal), fused, plain);
}

IrValue *lower_emulate_fma(IrBuilder *builder, IrValue *a, IrValue *b, IrValue *c)
{
    IrBuilder exact = emit_exactly(*builder);
    if (c->type->bit_size == 64)
        lower_refuse(builder->shader, "Float64");
    return (c->type->bit_size == 16 ? fuse_halves : fuse_singles)(&exact, a, b, c);
}
