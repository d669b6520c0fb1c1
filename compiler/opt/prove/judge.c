/* Computes a formula for one sample. Real numbers are doubles, each with a bound on its error. */
#include "ir/float_bits.h"
#include "opt/prove/tester.h"

#include <math.h>

static double real_of(const TermValue *value)
{
    return ir_float_from_bits(value->bits, 64);
}

static bool is_special(double number)
{
    return number == 0 || !isfinite(number);
}

/* ---- Floats and integers ---- */

/* An undefined operand spoils a result, unless a mask covers it. */
static ValueState state_of_operands(const Term *term, const TermValue *values)
{
    IrOp op = term->operation.op;
    ValueState state = VALUE_KNOWN;
    for (unsigned i = 0; i < ir_op_operand_count(op); i++) {
        const TermValue *operand = &values[term->operands[i]->index];
        if (operand->state == VALUE_KNOWN && ((op == IR_IAND && !operand->bits) ||
                                              (op == IR_IOR && operand->bits == ir_mask(term->type.size))))
            return VALUE_KNOWN;
        state = MAX(state, operand->state);
    }
    return state;
}

/* The same for both signs, so a device's sine is still odd. */
static uint64_t miss_by_one_place(const Term *term, uint64_t bits)
{
    unsigned size = term->type.size;
    uint64_t magnitude = bits & ir_mask(size - 1);
    if (is_special(ir_float_from_bits(bits, size)) || !ir_float_flush(magnitude - 1, size))
        return bits;
    return hash_combine(term->operation.op, magnitude) & 1 ? bits + 1 : bits - 1;
}

/* ---- Real numbers ---- */

static bool is_rounded(IrOp op, double x, double y, double result)
{
    switch (op) {
    case IR_FADD: return result - x != y || result - y != x;
    case IR_FMUL: return fma(x, y, -result) != 0;
    case IR_FRCP: return fma(x, result, -1) != 0;
    case IR_FSQRT: return fma(result, result, -x) != 0;
    default: return rule_op_rounds(op) && !is_special(x) && !is_special(y);
    }
}

static bool is_out_of_range(IrOp op, double x, double y, double result)
{
    if (!is_special(result))
        return fabs(result) < 0x1p-900 || fabs(result) > 0x1p900;
    return (op == IR_FMUL || op == IR_FEXP || op == IR_FEXP2 || op == IR_FPOW) && !is_special(x) &&
           !is_special(y);
}

/* How far the result moves if one operand is off by `error`. Infinite if that cannot be told. */
static double deviation(IrEvaluation evaluation, unsigned operand, double error, double result)
{
    IrOp op = evaluation.op;
    double x = ir_float_from_bits(evaluation.operands[operand], 64), most = 0;
    if (op == IR_FADD || op == IR_FSIN || op == IR_FCOS)
        return isfinite(result) ? error : 0;
    if (error > fabs(x) / 8)
        return INFINITY;
    for (int side = -1; side <= 1; side += 2) {
        uint64_t bits;
        evaluation.operands[operand] = ir_float_to_bits(x + side * error, 64);
        bool is_defined = ir_evaluate(&evaluation, &bits);
        double moved = ir_float_from_bits(bits, 64);
        if (!is_defined || isnan(moved) != isnan(result))
            return INFINITY;
        most = moved == result || isnan(result) ? most : fmax(most, fabs(moved - result));
    }
    return most;
}

static void bound_error(const Term *term, const IrEvaluation *evaluation, const TermValue *values,
                        TermValue *value)
{
    unsigned count = ir_op_operand_count(evaluation->op);
    double x = ir_float_from_bits(evaluation->operands[0], 64), result = real_of(value);
    double y = ir_float_from_bits(evaluation->operands[count - 1], 64);
    if (isfinite(result) && is_rounded(evaluation->op, x, y, result))
        value->error = ldexp(fabs(result), -51);
    for (unsigned i = 0; i < count; i++) {
        double error = values[term->operands[i]->index].error;
        value->error += error ? deviation(*evaluation, i, error, result) : 0;
    }
    if (isinf(value->error) || is_out_of_range(evaluation->op, x, y, result))
        value->state = VALUE_UNSURE;
}

/* A variable or literal is compared by the bits that it has. */
static bool is_too_close(const Term *comparison, const TermValue *values)
{
    const Term *a = comparison->operands[0], *b = comparison->operands[1];
    double error = (a->form == TERM_OPERATION ? values[a->index].error : 0) +
                   (b->form == TERM_OPERATION ? values[b->index].error : 0);
    return a != b && error > 0 && fabs(real_of(&values[a->index]) - real_of(&values[b->index])) <= 2 * error;
}

static TermValue real_leaf(const Term *term, double number)
{
    return (TermValue){ir_float_to_bits(number, 64), isfinite(number) ? fabs(number) * term->slack : 0,
                       VALUE_KNOWN};
}

static TermValue round_real(const TermValue *real, unsigned size)
{
    double number = real_of(real);
    uint64_t bits = ir_float_to_bits(number, size);
    bool is_sure = real->error == 0 || (ir_float_to_bits(number - real->error, size) == bits &&
                                        ir_float_to_bits(number + real->error, size) == bits);
    return (TermValue){bits, 0, MAX(real->state, is_sure ? VALUE_KNOWN : VALUE_UNSURE)};
}

/* ---- Terms ---- */

static TermValue compute_operation(const Term *term, const Sample *sample, const TermValue *values)
{
    if (term_is(term, IR_BCSEL)) {
        const TermValue *condition = &values[term->operands[0]->index];
        TermValue chosen = values[term->operands[condition->bits ? 1 : 2]->index];
        chosen.state = condition->state == VALUE_KNOWN ? chosen.state : condition->state;
        return chosen;
    }
    IrEvaluation evaluation = term->operation;
    for (unsigned i = 0; i < ir_op_operand_count(evaluation.op); i++)
        evaluation.operands[i] = values[term->operands[i]->index].bits;
    TermValue value = {.state = state_of_operands(term, values)};
    bool is_defined = ir_evaluate(&evaluation, &value.bits);
    if (value.state != VALUE_KNOWN)
        return value;
    if (!is_defined)
        value.state = VALUE_UNDEFINED;
    else if (term->is_real)
        bound_error(term, &evaluation, values, &value);
    else if (term_reads_reals(term) && is_too_close(term, values))
        value.state = VALUE_UNSURE;
    else if (sample->device_errs && term_is_approximated(term) && !term->is_folded)
        value.bits = miss_by_one_place(term, value.bits);
    return value;
}

static TermValue compute(const Term *term, const Sample *sample, const TermValue *values)
{
    switch (term->form) {
    case TERM_OPERATION: return compute_operation(term, sample, values);
    case TERM_INPUT: {
        uint64_t bits = sample->slots[term->bits];
        return term->is_real ? real_leaf(term, ir_float_from_bits(bits, term->operation.size))
                             : (TermValue){.bits = bits};
    }
    case TERM_CONSTANT:
        return term->is_real ? real_leaf(term, ir_float_from_bits(term->bits, 64))
                             : (TermValue){.bits = term->bits};
    case TERM_TO_REAL: {
        const TermValue *operand = &values[term->operands[0]->index];
        TermValue value = real_leaf(term, ir_float_from_bits(operand->bits, term->operands[0]->type.size));
        value.state = operand->state;
        return value;
    }
    default: return round_real(&values[term->operands[0]->index], term->type.size);
    }
}

/* ---- The claim ---- */

static Judgement compare(const Formula *formula, const TermValue *before, const TermValue *after)
{
    RuleType type = formula->replacement->type;
    if (before->state == VALUE_UNSURE || after->state == VALUE_UNSURE)
        return SAMPLE_UNSURE;
    if (after->state == VALUE_UNDEFINED)
        return SAMPLE_DIFFERS;
    if (type.kind != IR_TYPE_FLOAT)
        return before->bits == after->bits ? SAMPLE_AGREES : SAMPLE_DIFFERS;

    double x = ir_float_from_bits(before->bits, type.size), y = ir_float_from_bits(after->bits, type.size);
    double error = before->error + after->error;
    if (error > 0 && fabs(x - y) <= 2 * error)
        return error > fabs(x) / 8 ? SAMPLE_UNSURE : SAMPLE_AGREES;
    bool are_equal =
        before->bits == after->bits || (isnan(x) && isnan(y)) || (x == y && formula->ignores_zero_sign);
    return are_equal ? SAMPLE_AGREES : SAMPLE_DIFFERS;
}

static bool holds(const TermValue *condition)
{
    return condition->state == VALUE_KNOWN && condition->bits;
}

Judgement prove_judge(const Formula *formula, const Sample *sample, TermValue *values)
{
    for (uint32_t i = 0; i < formula->terms.list.count; i++)
        values[i] = compute(formula->terms.list.items[i], sample, values);
    if (!holds(&values[formula->condition->index]) || !holds(&values[formula->rounded_condition->index]))
        return SAMPLE_FAILS_CONDITION;
    const TermValue *promise = &values[formula->promise->index];
    if (promise->state == VALUE_UNSURE)
        return SAMPLE_UNSURE;

    Judgement judgement = promise->bits ? SAMPLE_DIFFERS : SAMPLE_CLAIMS_NOTHING;
    for (uint32_t i = 0; i < formula->patterns.count && judgement != SAMPLE_CLAIMS_NOTHING; i++) {
        const TermValue *before = &values[formula->patterns.items[i]->index];
        if (before->state == VALUE_UNDEFINED)
            judgement = SAMPLE_CLAIMS_NOTHING;
        else if (judgement != SAMPLE_AGREES)
            judgement = MIN(judgement, compare(formula, before, &values[formula->replacement->index]));
    }
    return judgement;
}
