/* Spells out the arithmetic that may be regrouped as drivers will: lane by lane, with dot products, matrices
 * and GLSL's geometric functions as sums and products. Fma stays whole. */
#include "ir/builder.h"
#include "opt/passes.h"
#include "opt/regroup/regroup.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

enum { MOST_SCALARS = IR_MAX_LANES * IR_MAX_LANES };

/* A scalar, a vector, or a matrix by columns. */
typedef struct {
    unsigned rows, columns;
    IrValue *at[MOST_SCALARS];
} Scalars;

#define emit ir_arithmetic

static Scalars take_apart(IrBuilder *builder, IrValue *value)
{
    bool is_matrix = value->type->kind == IR_TYPE_MATRIX;
    Scalars scalars = {.rows = is_matrix ? value->type->element->lanes : value->type->lanes,
                       .columns = is_matrix ? value->type->length : 1};
    for (unsigned column = 0; column < scalars.columns; column++) {
        IrValue *vector = is_matrix ? ir_extract(builder, value, column) : value;
        for (unsigned row = 0; row < scalars.rows; row++)
            scalars.at[column * scalars.rows + row] = ir_extract(builder, vector, row);
    }
    return scalars;
}

static IrValue *put_together(IrBuilder *builder, const IrType *type, IrValue *const *scalars)
{
    if (type->kind != IR_TYPE_MATRIX)
        return ir_construct(builder, type, scalars);
    IrValue *columns[IR_MAX_LANES];
    for (unsigned i = 0; i < type->length; i++)
        columns[i] = ir_construct(builder, type->element, scalars + i * type->element->lanes);
    return ir_construct(builder, type, columns);
}

static IrValue *number(IrBuilder *builder, double value)
{
    return ir_float_constant(builder->shader, ir_float_type(builder->shader, 32), value);
}

/* From the end, as drivers add. */
static IrValue *dot(IrBuilder *builder, IrValue *const *a, unsigned stride, IrValue *const *b, unsigned count)
{
    IrValue *sum = NULL;
    for (unsigned i = count; i-- > 0;) {
        IrValue *product = emit(builder, IR_FMUL, a[i * stride], b[i]);
        sum = sum ? emit(builder, IR_FADD, product, sum) : product;
    }
    return sum;
}

/* ---- Spellings. `result` has room for the instruction's scalars. ---- */

static IrValue *spell_lane(IrBuilder *builder, IrOp op, const IrType *type, IrValue *const *x)
{
    switch (op) {
    case IR_FLRP:
        return emit(builder, IR_FADD, x[0], emit(builder, IR_FMUL, x[2], emit(builder, IR_FSUB, x[1], x[0])));
    case IR_FEXP: return emit(builder, IR_FEXP2, emit(builder, IR_FMUL, x[0], number(builder, M_LOG2E)));
    case IR_FLOG: return emit(builder, IR_FMUL, emit(builder, IR_FLOG2, x[0]), number(builder, M_LN2));
    default: return ir_build(builder, op, type, ir_op_operand_count(op), x);
    }
}

static void spell_lanes(IrBuilder *builder, const IrValue *instruction, const Scalars *operands,
                        IrValue **result)
{
    const IrType *type = ir_vector_type(builder->shader, instruction->type->scalar_kind, 32, 1);
    for (unsigned lane = 0; lane < instruction->type->lanes; lane++) {
        IrValue *lanes[IR_MAX_ARITHMETIC_OPERANDS] = {0};
        for (uint32_t i = 0; i < instruction->operand_count; i++)
            lanes[i] = operands[i].at[lane];
        result[lane] = spell_lane(builder, instruction->op, type, lanes);
    }
}

static void spell_product(IrBuilder *builder, const IrValue *instruction, const Scalars *operands,
                          IrValue **result)
{
    const Scalars *a = &operands[0], *b = &operands[1];
    for (unsigned i = 0; i < instruction->type->scalar_count; i++) {
        switch (instruction->spirv->opcode) {
        case SpvOpDot:
        case SpvOpVectorTimesMatrix: result[i] = dot(builder, a->at, 1, b->at + i * a->rows, a->rows); break;
        case SpvOpMatrixTimesScalar: result[i] = emit(builder, IR_FMUL, a->at[i], b->at[0]); break;
        default: /* a matrix times a vector or a matrix; or a column times a row */
            result[i] =
                dot(builder, a->at + i % a->rows, a->rows, b->at + i / a->rows * a->columns, a->columns);
            break;
        }
    }
}

static IrValue *smooth_step(IrBuilder *builder, IrValue *low, IrValue *high, IrValue *x)
{
    IrValue *distance = emit(builder, IR_FSUB, x, low), *width = emit(builder, IR_FSUB, high, low);
    /* As a divisor is in fragile.c: shaders rely on a step where the edges are equal. */
    width->flags |= width->block ? IR_FLAG_PINNED : 0;
    IrValue *raised = emit(builder, IR_FMAX, emit(builder, IR_FDIV, distance, width), number(builder, 0));
    IrValue *t = emit(builder, IR_FMIN, raised, number(builder, 1));
    IrValue *slope =
        emit(builder, IR_FADD, emit(builder, IR_FMUL, t, number(builder, -2)), number(builder, 3));
    return emit(builder, IR_FMUL, t, emit(builder, IR_FMUL, t, slope));
}

static void spell_glsl(IrBuilder *builder, const IrValue *instruction, const Scalars *operands,
                       IrValue **result)
{
    IrValue *const *a = operands[0].at, *const *b = operands[1].at;
    unsigned lanes = operands[0].rows;
    IrValue *scale;
    switch (instruction->spirv->set_opcode) {
    case GLSLstd450Distance:
        for (unsigned i = 0; i < lanes; i++)
            result[i] = emit(builder, IR_FSUB, a[i], b[i]);
        result[0] = emit(builder, IR_FSQRT, dot(builder, result, 1, result, lanes));
        break;
    case GLSLstd450Length: result[0] = emit(builder, IR_FSQRT, dot(builder, a, 1, a, lanes)); break;
    case GLSLstd450Normalize:
        scale = emit(builder, IR_FRSQ, dot(builder, a, 1, a, lanes));
        for (unsigned i = 0; i < lanes; i++)
            result[i] = emit(builder, IR_FMUL, a[i], scale);
        break;
    case GLSLstd450Reflect:
        scale = emit(builder, IR_FMUL, dot(builder, a, 1, b, lanes), number(builder, -2));
        for (unsigned i = 0; i < lanes; i++)
            result[i] = emit(builder, IR_FADD, emit(builder, IR_FMUL, b[i], scale), a[i]);
        break;
    case GLSLstd450Cross:
        for (unsigned i = 0; i < lanes; i++) {
            IrValue *minuend = emit(builder, IR_FMUL, a[(i + 1) % 3], b[(i + 2) % 3]);
            result[i] =
                emit(builder, IR_FSUB, minuend, emit(builder, IR_FMUL, a[(i + 2) % 3], b[(i + 1) % 3]));
        }
        break;
    case GLSLstd450SmoothStep:
        for (unsigned i = 0; i < lanes; i++)
            result[i] = smooth_step(builder, a[i], b[i], operands[2].at[i]);
        break;
    default:
        scale =
            number(builder, instruction->spirv->set_opcode == GLSLstd450Radians ? M_PI / 180 : 180 / M_PI);
        for (unsigned i = 0; i < lanes; i++)
            result[i] = emit(builder, IR_FMUL, a[i], scale);
        break;
    }
}

/* ---- Choosing ---- */

typedef void Speller(IrBuilder *builder, const IrValue *instruction, const Scalars *operands,
                     IrValue **result);

static Speller *opaque_speller(const IrValue *instruction)
{
    const IrSpirvForm *form = instruction->spirv;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const IrType *type = ir_operand(instruction, i)->type;
        if ((type->kind == IR_TYPE_MATRIX ? type->element : type)->bit_size != 32)
            return NULL;
    }
    if (form->opcode >= SpvOpMatrixTimesScalar && form->opcode <= SpvOpDot)
        return spell_product;
    switch (form->is_glsl ? form->set_opcode : GLSLstd450Bad) {
    case GLSLstd450Distance:
    case GLSLstd450Length:
    case GLSLstd450Normalize: return ir_operand(instruction, 0)->type->lanes > 1 ? spell_glsl : NULL;
    case GLSLstd450Reflect:
    case GLSLstd450Cross:
    case GLSLstd450SmoothStep:
    case GLSLstd450Radians:
    case GLSLstd450Degrees: return spell_glsl;
    default: return NULL;
    }
}

/* Drivers make a select of an interpolation by such a weight. */
static bool is_zero_or_one(const IrValue *weight)
{
    while (weight->op == IR_CONSTRUCT || weight->op == IR_EXTRACT)
        weight = ir_operand(weight, 0);
    return (weight->op == IR_BCSEL && ir_operand(weight, 1)->op == IR_CONSTANT &&
            ir_operand(weight, 2)->op == IR_CONSTANT) ||
           ir_is_glsl(weight, GLSLstd450Step);
}

/* NULL if the instruction stays. */
static Speller *speller_for(const IrValue *instruction, const Optimizer *optimizer)
{
    IrOp op = instruction->op;
    if (op == IR_SPIRV)
        return regroup_may_change(optimizer, instruction, 0) ? opaque_speller(instruction) : NULL;
    if (!ir_op_is_arithmetic(op) || op == IR_FFMA)
        return NULL;
    if (op == IR_FLRP && is_zero_or_one(ir_operand(instruction, 2)))
        return NULL;
    /* Interpolation with an infinite end differs between its two spellings. */
    if (!regroup_may_change(optimizer, instruction, op == IR_FLRP ? IR_FREEDOM_NNAN | IR_FREEDOM_NINF : 0))
        return NULL;
    if (op == IR_FLRP || op == IR_FEXP || op == IR_FLOG)
        return spell_lanes;
    bool is_of_floats =
        instruction->type->scalar_kind == IR_TYPE_FLOAT && ir_op_is_float(op) && !ir_op_is_conversion(op);
    bool is_of_ring = op == IR_IADD || op == IR_ISUB || op == IR_IMUL || op == IR_INEG || op == IR_ISHL;
    return instruction->type->lanes > 1 && (is_of_floats || is_of_ring) ? spell_lanes : NULL;
}

bool opt_scalarize(IrFunction *function, Optimizer *optimizer)
{
    bool progress = false;
    ir_foreach_block (block, function) {
        ir_foreach_instruction_safe (instruction, block) {
            Speller *spell = speller_for(instruction, optimizer);
            if (!spell)
                continue;
            IrBuilder builder = ir_builder_before(instruction);
            Scalars operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
            IrValue *result[MOST_SCALARS];
            for (uint32_t i = 0; i < instruction->operand_count; i++)
                operands[i] = take_apart(&builder, ir_operand(instruction, i));
            spell(&builder, instruction, operands, result);
            ir_replace(instruction, put_together(&builder, instruction->type, result));
            progress = true;
        }
    }
    return progress;
}
