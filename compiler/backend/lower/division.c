/* Integer division by a value that is not known: neither chip has an instruction for it. */
#include "backend/lower/passes.h"

typedef struct {
    IrValue *quotient, *remainder;
} Division;

static void subtract_if_it_fits(IrBuilder *builder, Division *division, IrValue *divisor, uint64_t weight)
{
    IrValue *fits = emit(builder, IR_UGE, division->remainder, divisor);
    division->quotient = emit(builder, IR_BCSEL, fits, emit_int(builder, IR_IADD, division->quotient, weight),
                              division->quotient);
    division->remainder = emit(builder, IR_BCSEL, fits, emit(builder, IR_ISUB, division->remainder, divisor),
                               division->remainder);
}

/* Rodeheffer, "Software Integer Division" (2008): a float reciprocal that errs low, one Newton step in
 * integers, and a quotient that is then at most two too small. */
static Division divide_words(IrBuilder *builder, IrValue *dividend, IrValue *divisor)
{
    IrValue *estimate = emit(builder, IR_FRCP, emit_convert(builder, IR_U2F, 32, divisor));
    IrValue *reciprocal =
        emit_convert(builder, IR_F2U, 32, emit_float(builder, IR_FMUL, estimate, 0x1p32 - 512));
    IrValue *error = emit(builder, IR_IMUL, reciprocal, emit(builder, IR_INEG, divisor));
    reciprocal = emit(builder, IR_IADD, reciprocal, emit(builder, IR_UMUL_HIGH, reciprocal, error));

    Division division = {.quotient = emit(builder, IR_UMUL_HIGH, dividend, reciprocal)};
    division.remainder = emit(builder, IR_ISUB, dividend, emit(builder, IR_IMUL, division.quotient, divisor));
    subtract_if_it_fits(builder, &division, divisor, 1);
    subtract_if_it_fits(builder, &division, divisor, 1);
    return division;
}

/* Long division. The remainder never exceeds the dividend's bits so far, so the shift cannot overflow. */
static Division divide_by_bits(IrBuilder *builder, IrValue *dividend, IrValue *divisor)
{
    IrValue *zero = ir_zero(builder->shader, dividend->type);
    Division division = {zero, zero};
    for (unsigned bit = 64; bit-- > 0;) {
        IrValue *next = emit_int(builder, IR_IAND, emit_int(builder, IR_USHR, dividend, bit), 1);
        division.remainder = emit(builder, IR_IOR, emit_int(builder, IR_ISHL, division.remainder, 1), next);
        subtract_if_it_fits(builder, &division, divisor, UINT64_C(1) << bit);
    }
    return division;
}

/* `sign` is 0 or all ones. */
static IrValue *apply_sign(IrBuilder *builder, IrValue *magnitude, IrValue *sign)
{
    return emit(builder, IR_ISUB, emit(builder, IR_IXOR, magnitude, sign), sign);
}

static IrValue *divide(IrBuilder *builder, IrOp op, IrValue *a, IrValue *b)
{
    unsigned top = a->type->bit_size - 1;
    bool is_signed = op != IR_UDIV && op != IR_UMOD;
    IrValue *dividend = is_signed ? emit(builder, IR_IABS, a) : a;
    IrValue *divisor = is_signed ? emit(builder, IR_IABS, b) : b;
    Division division = (top == 63 ? divide_by_bits : divide_words)(builder, dividend, divisor);
    if (!is_signed)
        return op == IR_UDIV ? division.quotient : division.remainder;

    IrValue *signs_differ = emit_int(builder, IR_ISHR, emit(builder, IR_IXOR, a, b), top);
    if (op == IR_IDIV)
        return apply_sign(builder, division.quotient, signs_differ);
    IrValue *remainder = apply_sign(builder, division.remainder, emit_int(builder, IR_ISHR, a, top));
    if (op == IR_IREM)
        return remainder;
    return emit(builder, IR_BCSEL, emit_int(builder, IR_IEQ, remainder, 0), remainder,
                emit(builder, IR_IADD, remainder, emit(builder, IR_IAND, b, signs_differ)));
}

static bool lower_divisions(Lowering *lowering, bool spares_constants)
{
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (!ir_op_divides(instruction->op))
                continue;
            IrValue *divisor = ir_operand(instruction, 1);
            if (spares_constants && divisor->op == IR_CONSTANT && divisor->type->bit_size == 32)
                continue;
            IrBuilder builder = emit_exactly(ir_builder_before(instruction));
            ir_replace(instruction, divide(&builder, instruction->op, ir_operand(instruction, 0), divisor));
            progress = true;
        }
    }
    return progress;
}

bool lower_variable_division(Lowering *lowering)
{
    return lower_divisions(lowering, true);
}

bool lower_division(Lowering *lowering)
{
    return lower_divisions(lowering, false);
}
