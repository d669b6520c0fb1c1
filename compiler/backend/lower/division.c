/* Integer division, for which neither chip has an instruction. Words divided by a constant are left to the
 * rules. */
#include "backend/lower/passes.h"
#include "ir/evaluate.h"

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

/* The quotient's high word needs a divisor of one word, and is then that of the dividend's high word. Long
 * division finds the low word: the remainder never exceeds the dividend's bits so far, so it cannot overflow.
 */
static Division divide_pairs(IrBuilder *builder, IrValue *dividend, IrValue *divisor)
{
    IrValue *zero = emit_word(builder, 0), *low = emit(builder, IR_LOW32, dividend),
            *high = emit(builder, IR_HIGH32, dividend);
    IrValue *is_short = emit(builder, IR_IEQ, emit(builder, IR_HIGH32, divisor), zero);
    Division top = divide_words(
        builder, high,
        emit(builder, IR_BCSEL, is_short, emit(builder, IR_LOW32, divisor), emit_word(builder, 1)));
    Division division = {
        zero, emit_convert(builder, IR_U2U, 64, emit(builder, IR_BCSEL, is_short, top.remainder, high))};
    for (unsigned bit = 32; bit-- > 0;) {
        IrValue *next = emit_convert(builder, IR_U2U, 64,
                                     emit_int(builder, IR_IAND, emit_int(builder, IR_USHR, low, bit), 1));
        division.remainder = emit(builder, IR_IOR, emit_int(builder, IR_ISHL, division.remainder, 1), next);
        subtract_if_it_fits(builder, &division, divisor, UINT64_C(1) << bit);
    }
    division.quotient =
        emit(builder, IR_PACK64, division.quotient, emit(builder, IR_BCSEL, is_short, top.quotient, zero));
    return division;
}

/* The low bits of 2^(64 + shift) / divisor, rounded up. The divisor is no power of two. */
static uint64_t multiplier_for(uint64_t divisor, unsigned shift)
{
    uint64_t result;
    ir_evaluate(&(IrEvaluation){IR_SCALED_RECIPROCAL, 64, 64, .operands = {divisor, shift}}, &result);
    return result + 1;
}

/* As the rules divide words. The magnitude of a signed dividend leaves a bit to spare. */
static Division divide_by_constant(IrBuilder *builder, IrValue *dividend, IrValue *divisor, bool is_magnitude)
{
    unsigned shift = 63 - __builtin_clzll(divisor->bits);
    IrValue *scaled = dividend;
    if (divisor->bits & (divisor->bits - 1)) {
        uint64_t multiplier = multiplier_for(divisor->bits, shift);
        bool fits = is_magnitude || multiplier * divisor->bits <= UINT64_C(1) << shift;
        scaled = emit_int(builder, IR_UMUL_HIGH, dividend,
                          fits ? multiplier : multiplier_for(divisor->bits, shift + 1));
        if (!fits)
            scaled = emit(builder, IR_IADD,
                          emit_int(builder, IR_USHR, emit(builder, IR_ISUB, dividend, scaled), 1), scaled);
    }
    IrValue *quotient = emit_int(builder, IR_USHR, scaled, shift);
    return (Division){quotient, emit(builder, IR_ISUB, dividend, emit(builder, IR_IMUL, quotient, divisor))};
}

/* `sign` is 0 or all ones. */
static IrValue *apply_sign(IrBuilder *builder, IrValue *magnitude, IrValue *sign)
{
    return emit(builder, IR_ISUB, emit(builder, IR_IXOR, magnitude, sign), sign);
}

static bool is_signed(IrOp op)
{
    return op != IR_UDIV && op != IR_UMOD;
}

/* Gives a remainder the divisor's sign. */
static IrValue *modulo(IrBuilder *builder, IrValue *remainder, IrValue *divisor)
{
    unsigned top = remainder->type->bit_size - 1;
    if (divisor->op == IR_CONSTANT && !(divisor->bits >> top))
        return emit(builder, IR_IADD, remainder,
                    emit(builder, IR_IAND, emit_int(builder, IR_ISHR, remainder, top), divisor));
    IrValue *signs_differ = emit_int(builder, IR_ILT, emit(builder, IR_IXOR, remainder, divisor), 0);
    return emit(builder, IR_BCSEL,
                emit(builder, IR_IAND, signs_differ, emit_int(builder, IR_INE, remainder, 0)),
                emit(builder, IR_IADD, remainder, divisor), remainder);
}

static IrValue *divide(IrBuilder *builder, IrOp op, IrValue *a, IrValue *b)
{
    unsigned top = a->type->bit_size - 1;
    IrValue *dividend = is_signed(op) ? emit(builder, IR_IABS, a) : a;
    IrValue *divisor = is_signed(op) ? emit(builder, IR_IABS, b) : b;
    Division division = top == 31 ? divide_words(builder, dividend, divisor)
                        : divisor->op == IR_CONSTANT && divisor->bits
                            ? divide_by_constant(builder, dividend, divisor, is_signed(op))
                            : divide_pairs(builder, dividend, divisor);
    if (!is_signed(op))
        return op == IR_UDIV ? division.quotient : division.remainder;
    if (op == IR_IDIV)
        return apply_sign(builder, division.quotient,
                          emit_int(builder, IR_ISHR, emit(builder, IR_IXOR, a, b), top));
    IrValue *remainder = apply_sign(builder, division.remainder, emit_int(builder, IR_ISHR, a, top));
    return op == IR_IREM ? remainder : modulo(builder, remainder, b);
}

/* ---- Bytes and halves, extended to words ---- */

/* A float has bits to spare, so a reciprocal that is raised past its error gives the exact quotient. */
static IrValue *divide_as_floats(IrBuilder *builder, IrValue *a, IrValue *b, bool has_sign)
{
    IrValue *x = emit_convert(builder, has_sign ? IR_I2F : IR_U2F, 32, a),
            *y = emit_convert(builder, has_sign ? IR_I2F : IR_U2F, 32, b);
    IrValue *reciprocal = emit_int(builder, IR_IADD, emit_to_bits(builder, emit(builder, IR_FRCP, y)), 4);
    return emit_convert(builder, has_sign ? IR_F2I : IR_F2U, 32,
                        emit(builder, IR_FMUL, x, emit_from_bits(builder, reciprocal, x->type)));
}

/* For a divisor above 2 that is no power of two. The product of a signed half fits a word. */
static IrValue *divide_small_signed(IrBuilder *builder, IrOp multiply, IrValue *a, uint32_t divisor)
{
    unsigned shift = 47 - __builtin_clz(divisor);
    IrValue *product = emit_int(builder, multiply, a, (UINT64_C(1) << shift) / divisor + 1);
    return emit(builder, IR_IADD, emit_int(builder, IR_ISHR, product, shift),
                emit_int(builder, IR_USHR, a, 31));
}

/* NULL where the rules do as well. */
static IrValue *divide_small(const Lowering *lowering, IrValue *instruction)
{
    IrBuilder builder = emit_exactly(ir_builder_before(instruction));
    IrOp op = instruction->op, extend = is_signed(op) ? IR_I2I : IR_U2U;
    IrOp multiply = lowering->job->optimizer->options & OPT_BIT(HAS_MUL24) ? IR_IMUL24 : IR_IMUL;
    IrValue *divisor = ir_operand(instruction, 1);
    bool is_constant = divisor->op == IR_CONSTANT;
    if (is_constant && (!is_signed(op) || ir_sign_extend(divisor->bits, divisor->type->bit_size) < 0 ||
                        !(divisor->bits & (divisor->bits - 1))))
        return NULL;
    IrValue *a = emit_convert(&builder, extend, 32, ir_operand(instruction, 0)),
            *b = emit_convert(&builder, extend, 32, divisor);
    IrValue *result = is_constant ? divide_small_signed(&builder, multiply, a, b->bits)
                                  : divide_as_floats(&builder, a, b, is_signed(op));
    if (op != IR_UDIV && op != IR_IDIV)
        result = emit(&builder, IR_ISUB, a, emit(&builder, multiply, result, b));
    return emit_convert(&builder, IR_U2U, instruction->type->bit_size,
                        op == IR_IMOD ? modulo(&builder, result, b) : result);
}

bool lower_small_division(Lowering *lowering)
{
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            bool is_small = ir_op_divides(instruction->op) && instruction->type->bit_size < 32;
            IrValue *result = is_small ? divide_small(lowering, instruction) : NULL;
            if (result)
                ir_replace(instruction, result);
            progress |= result != NULL;
        }
    }
    return progress;
}

/* ---- Words and pairs ---- */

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
