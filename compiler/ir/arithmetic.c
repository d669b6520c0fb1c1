#include "ir/arithmetic.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"

#include <math.h>

/* ---- Types ---- */

const IrType *ir_arithmetic_type(IrShader *shader, IrOp op, IrValue *const *operands)
{
    const IrType *sizing = operands[ir_op_sizing_operand(op)]->type;
    const IrOpInfo *info = &ir_op_table[op];
    if (info->result == info->operands[ir_op_sizing_operand(op)])
        return sizing;
    switch (info->result) {
    case 'f': return ir_vector_type(shader, IR_TYPE_FLOAT, sizing->bit_size, sizing->lanes);
    case 'i': return ir_vector_type(shader, IR_TYPE_INT, sizing->bit_size, sizing->lanes);
    case 'b': return ir_vector_type(shader, IR_TYPE_BOOL, 1, sizing->lanes);
    case 'w': return ir_vector_type(shader, IR_TYPE_INT, 32, sizing->lanes);
    case 'q': return ir_vector_type(shader, IR_TYPE_INT, 64, sizing->lanes);
    default: return NULL;
    }
}

static bool fits_letter(const IrType *type, char letter, const IrType *sizing)
{
    IrTypeKind kind = type->scalar_kind;
    if (!type->lanes || type->lanes != sizing->lanes)
        return false;
    switch (letter) {
    case 'f': return kind == IR_TYPE_FLOAT && type->bit_size == sizing->bit_size;
    case 'i': return kind == IR_TYPE_INT && type->bit_size == sizing->bit_size;
    case 'l': return kind != IR_TYPE_FLOAT && type == sizing;
    case 'b': return kind == IR_TYPE_BOOL;
    case 'w': return kind == IR_TYPE_INT && type->bit_size == 32;
    case 'q': return kind == IR_TYPE_INT && type->bit_size == 64;
    case 'F': return kind == IR_TYPE_FLOAT;
    case 'I': return kind == IR_TYPE_INT;
    default: return type == sizing;
    }
}

bool ir_arithmetic_is_well_typed(const IrValue *instruction)
{
    const IrOpInfo *info = &ir_op_table[instruction->op];
    if (instruction->operand_count != info->operand_count || ir_op_has(instruction->op, IR_OP_RULES_ONLY))
        return false;
    const IrType *sizing = ir_operand(instruction, ir_op_sizing_operand(instruction->op))->type;
    for (unsigned i = 0; i < info->operand_count; i++) {
        if (!fits_letter(ir_operand(instruction, i)->type, info->operands[i], sizing))
            return false;
    }
    return fits_letter(instruction->type, info->result, sizing);
}

/* ---- Folding ---- */

static bool gives(const IrEvaluation *evaluation, uint64_t expected)
{
    uint64_t result;
    return ir_evaluate(evaluation, &result) && result == expected;
}

/* Entry points that share code may demand opposite modes. Then all must agree on the result. */
static bool modes_agree(IrEvaluation evaluation, uint64_t result)
{
    unsigned modes = evaluation.mode | evaluation.result_mode;
    unsigned disputed = 0;
    if (modes & IR_FLOAT_KEEP_DENORMALS)
        disputed |= modes & IR_FLOAT_FLUSH_DENORMALS;
    if (modes & IR_FLOAT_ROUND_TO_EVEN)
        disputed |= modes & IR_FLOAT_ROUND_TO_ZERO;
    for (unsigned dropped = disputed; dropped; dropped = (dropped - 1) & disputed) {
        IrEvaluation other = evaluation;
        other.mode &= ~dropped;
        other.result_mode &= ~dropped;
        if (!gives(&other, result))
            return false;
    }
    return true;
}

/* Vulkan lets a device round the product of a multiply-add. */
static bool is_same_unfused(IrEvaluation evaluation, uint64_t result)
{
    uint64_t product;
    evaluation.op = evaluation.op == IR_FFMAZ ? IR_FMULZ : IR_FMUL;
    ir_evaluate(&evaluation, &product);
    evaluation.op = IR_FADD;
    evaluation.operands[0] = product;
    evaluation.operands[1] = evaluation.operands[2];
    return gives(&evaluation, result);
}

/* Whether devices agree on a float result. They differ in the bits of a NaN, among other things. */
static bool is_safely_known(const IrEvaluation *evaluation, uint64_t result, IrFoldLevel level)
{
    double value = ir_float_from_bits(result, evaluation->result_size);
    switch (evaluation->op) {
    case IR_FFMA:
    case IR_FFMAZ:
        return !isnan(value) && (level == IR_FOLD_APPROXIMATE || is_same_unfused(*evaluation, result));
    case IR_FFRACT: return value < 1; /* hardware stops short of 1 */
    case IR_FSIGN: return value != 0 || evaluation->operands[0] == 0 || level == IR_FOLD_APPROXIMATE;
    default: return !isnan(value);
    }
}

bool ir_fold_lane(const IrEvaluation *evaluation, IrFoldLevel level, uint64_t *result)
{
    IrOp op = evaluation->op;
    if ((level < IR_FOLD_IEEE && ir_op_has(op, IR_OP_INEXACT)) ||
        (level < IR_FOLD_APPROXIMATE && ir_op_has(op, IR_OP_APPROXIMATE)))
        return false;
    bool makes_float = ir_op_is_float(op) && (ir_op_table[op].result == 'f' || ir_op_table[op].result == 'F');
    return ir_evaluate(evaluation, result) && modes_agree(*evaluation, *result) &&
           (!makes_float || is_safely_known(evaluation, *result, level));
}

static unsigned mode_of(const IrShader *shader, const IrType *type)
{
    return type->scalar_kind == IR_TYPE_FLOAT ? ir_float_mode(shader, type->bit_size) : 0;
}

IrValue *ir_fold_up_to(IrShader *shader, IrOp op, const IrType *type, IrValue *const *operands,
                       IrFoldLevel level)
{
    unsigned operand_count = ir_op_operand_count(op);
    for (unsigned i = 0; i < operand_count; i++) {
        if (operands[i]->op != IR_CONSTANT)
            return NULL;
    }
    if (!type->lanes)
        return NULL;

    const IrType *sizing = operands[ir_op_sizing_operand(op)]->type;
    IrEvaluation evaluation = {
        op, sizing->bit_size, type->bit_size, mode_of(shader, sizing), mode_of(shader, type), {0}};
    const IrType *scalar = ir_vector_type(shader, type->scalar_kind, type->bit_size, 1);
    IrValue *lanes[IR_MAX_LANES];
    for (unsigned lane = 0; lane < type->lanes; lane++) {
        for (unsigned i = 0; i < operand_count; i++)
            evaluation.operands[i] = ir_lane_bits(operands[i], lane);
        uint64_t result;
        if (!ir_fold_lane(&evaluation, level, &result))
            return NULL;
        lanes[lane] = ir_constant(shader, scalar, result);
    }
    return type->lanes == 1 ? lanes[0] : ir_composite_constant(shader, type, lanes);
}
