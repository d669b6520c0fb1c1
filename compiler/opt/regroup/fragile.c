/* Pins the arithmetic in which another rounding, legal as it is, would show as more than a rounding. An
 * instruction's note is its Fragility. */
#include "ir/facts.h"
#include "opt/passes.h"

#include <spirv/unified1/GLSL.std.450.h>

typedef enum {
    STURDY,
    DIVISOR, /* a difference in it must not be turned round, or its zero would give the other infinity */
    SIGNED,  /* a root or a logarithm is taken of it, so a difference in it must not slip below zero */
    STEPPED, /* it is rounded to a whole number or tested for equality, often when it is exactly on the step
              */
    HASHED,  /* its last bits are magnified into noise, as in fract(sin(x) * 43758.5) */
} Fragility;

typedef struct {
    Arena *scratch;
    IrFactsCache facts;
    IrValues pending;
} Pinner;

static void mark(Pinner *pinner, IrValue *value, Fragility fragility)
{
    if (value->block && value->note.number < fragility) {
        value->note.number = fragility;
        array_push(pinner->scratch, &pinner->pending, value);
    }
}

static void mark_operands(Pinner *pinner, const IrValue *instruction, Fragility fragility)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        mark(pinner, ir_operand(instruction, i), fragility);
}

static void mark_sources(Pinner *pinner, const IrValue *instruction)
{
    switch (instruction->op) {
    case IR_FRCP:
    case IR_FDIV: mark(pinner, ir_operand(instruction, instruction->operand_count - 1), DIVISOR); break;
    case IR_FSQRT:
    case IR_FRSQ:
    case IR_FLOG:
    case IR_FLOG2:
    case IR_FPOW: mark(pinner, ir_operand(instruction, 0), SIGNED); break;
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FROUND_EVEN:
    case IR_FFRACT:
    case IR_FMOD:
    case IR_FREM:
    case IR_F2I:
    case IR_F2U:
    case IR_FEQ:
    case IR_FNEU: mark_operands(pinner, instruction, STEPPED); break;
    default:
        if (ir_is_glsl(instruction, GLSLstd450Round) || ir_is_glsl(instruction, GLSLstd450Modf) ||
            ir_is_glsl(instruction, GLSLstd450ModfStruct) || ir_is_glsl(instruction, GLSLstd450Asin) ||
            ir_is_glsl(instruction, GLSLstd450Acos))
            mark(pinner, ir_operand(instruction, 0), STEPPED);
        break;
    }
}

static bool is_sum(const IrValue *value)
{
    return value->op == IR_FADD || value->op == IR_FSUB || value->op == IR_FFMA || value->op == IR_FLRP ||
           (value->op == IR_SPIRV && value->spirv->opcode >= SpvOpVectorTimesMatrix &&
            value->spirv->opcode <= SpvOpDot);
}

static bool passes_sign_on(const IrValue *value)
{
    return value->op == IR_FMUL || value->op == IR_FDIV || value->op == IR_FNEG ||
           ir_op_rearranges_members(value->op);
}

static bool is_square(const IrValue *value)
{
    return (value->op == IR_FMUL || ir_is_spirv(value, SpvOpDot)) &&
           ir_operand(value, 0) == ir_operand(value, 1);
}

static void follow_sign(Pinner *pinner, IrValue *value)
{
    if (is_square(value))
        return;
    if (passes_sign_on(value))
        mark_operands(pinner, value, value->note.number);
    else if (is_sum(value) && value->note.number == DIVISOR)
        value->flags |= IR_FLAG_PINNED;
    else if (is_sum(value) &&
             !(ir_op_is_arithmetic(value->op) && ir_value_facts(&pinner->facts, value).least >= 0))
        mark(pinner, value, STEPPED);
}

static void follow(Pinner *pinner, IrValue *value)
{
    Fragility fragility = value->note.number;
    if (fragility <= SIGNED) {
        follow_sign(pinner, value);
        return;
    }
    if (fragility == STEPPED && (value->op == IR_FSIN || value->op == IR_FCOS || value->op == IR_FFRACT))
        fragility = HASHED;
    if (fragility == STEPPED && !is_sum(value) && !passes_sign_on(value))
        return;
    value->flags |= IR_FLAG_PINNED;
    mark_operands(pinner, value, fragility);
}

bool opt_pin_fragile(IrFunction *function, Optimizer *optimizer)
{
    (void)optimizer;
    Arena *scratch = function->shader->scratch;
    Pinner pinner = {scratch, .facts = {.arena = scratch}};
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block)
            instruction->note.number = STURDY;
    }
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block)
            mark_sources(&pinner, instruction);
    }
    bool progress = pinner.pending.count;
    while (pinner.pending.count)
        follow(&pinner, array_pop(&pinner.pending));
    return progress;
}
