/* Chooses SPIR-V instructions, forming again those that the reader took apart. */
#include "spirv/selection.h"

#include "ir/evaluate.h"
#include "ir/float_bits.h"
#include "spirv/arithmetic.h"
#include "spirv/grammar.h"

typedef struct {
    uint16_t opcode, boolean_opcode, glsl_opcode;
    SpirvSigns signs;
} Spelling;

#define CORE(op, name, demand) [op].opcode = name, [op].signs = demand,
#define BOOLEAN(op, name) [op].boolean_opcode = name,
#define GLSL(op, name) [op].glsl_opcode = name,
// clang-format off
static const Spelling spellings[IR_OP_COUNT] = {
    SPIRV_CORE_ARITHMETIC(CORE)
    SPIRV_BOOLEAN_ARITHMETIC(BOOLEAN)
    SPIRV_GLSL_ARITHMETIC(GLSL)
    BOOLEAN(IR_IXOR, SpvOpLogicalNotEqual)
    CORE(IR_FLOAT_BITS, SpvOpBitcast, SIGNS_FREE)
    CORE(IR_BITS_FLOAT, SpvOpBitcast, SIGNS_FREE)
};
// clang-format on

static Selected *select_operands(IrShader *shader, SpvOp opcode, const IrValue *value, Sign sign)
{
    Selected *choice = new_choice(shader, opcode, value->operand_count);
    for (uint32_t i = 0; i < value->operand_count; i++)
        add_value(choice, ir_operand(value, i), sign);
    return choice;
}

static Selected *as_glsl(Selected *choice, uint32_t number)
{
    choice->opcode = SpvOpExtInst;
    choice->set = SPIRV_GLSL_SET;
    choice->set_opcode = number;
    return choice;
}

static Selected *select_three(IrShader *shader, uint32_t number, IrValue *a, IrValue *b, IrValue *c)
{
    Selected *choice = new_choice(shader, SpvOpExtInst, 3);
    add_value(choice, a, SIGN_FREE);
    add_value(choice, b, SIGN_FREE);
    add_value(choice, c, SIGN_FREE);
    return as_glsl(choice, number);
}

Selected *spirv_select_opaque(IrShader *shader, const IrValue *value)
{
    const IrSpirvForm *form = value->spirv;
    Selected *choice = new_choice(shader, form->opcode, form->literal_count + value->operand_count);
    choice->set = form->set;
    choice->set_opcode = form->set_opcode;
    choice->sign = sign_of(value->declared_type ? value->declared_type : value->type);
    for (uint32_t i = 0, literal = 0; i <= value->operand_count; i++) {
        while (literal < (i < value->operand_count ? form->operand_positions[i] : form->literal_count))
            add_literal(choice, form->literals[literal++]);
        if (i < value->operand_count)
            add_value(choice, ir_operand(value, i), sign_of(form->operand_types[i]));
    }
    return choice;
}

/* Whether `inner` can disappear into the instruction for `outer`. */
static bool can_absorb(const IrValue *outer, const IrValue *inner, IrOp op)
{
    unsigned decorated = IR_FLAG_NO_CONTRACTION | IR_FLAG_RELAXED;
    return inner->op == op && ir_has_one_use(inner) && inner->block == outer->block &&
           !((inner->flags ^ outer->flags) & decorated) && inner->freedoms == outer->freedoms;
}

/* A clamp is undefined where its bounds cross, unlike a minimum of a maximum. */
static bool are_ordered_constants(IrOp minimum, const IrValue *low, const IrValue *high)
{
    if (low->op != IR_CONSTANT || high->op != IR_CONSTANT)
        return false;
    unsigned size = low->type->bit_size;
    for (unsigned lane = 0; lane < low->type->lanes; lane++) {
        uint64_t a = ir_lane_bits(low, lane), b = ir_lane_bits(high, lane);
        bool is_ordered = minimum == IR_UMIN ? a <= b
                          : minimum == IR_IMIN
                              ? ir_sign_extend(a, size) <= ir_sign_extend(b, size)
                              : a == b || ir_float_from_bits(a, size) < ir_float_from_bits(b, size);
        if (!is_ordered)
            return false;
    }
    return true;
}

static Selected *select_clamp(IrShader *shader, const IrValue *minimum, IrOp maximum_op, uint32_t number)
{
    unsigned high = ir_operand(minimum, 1)->op == IR_CONSTANT;
    const IrValue *maximum = ir_operand(minimum, !high);
    if (!can_absorb(minimum, maximum, maximum_op))
        return NULL;
    unsigned low = ir_operand(maximum, 1)->op == IR_CONSTANT;
    if (!are_ordered_constants(minimum->op, ir_operand(maximum, low), ir_operand(minimum, high)))
        return NULL;
    return select_three(shader, number, ir_operand(maximum, !low), ir_operand(maximum, low),
                        ir_operand(minimum, high));
}

static Selected *select_scaling(IrShader *shader, const IrValue *product)
{
    for (unsigned i = 2; i-- > 0;) {
        IrValue *factor = ir_operand(product, i);
        if (factor->op == IR_CONSTRUCT && ir_splat_source(factor)) {
            Selected *choice = new_choice(shader, SpvOpVectorTimesScalar, 2);
            add_value(choice, ir_operand(product, !i), SIGN_FREE);
            add_value(choice, ir_splat_source(factor), SIGN_FREE);
            return choice;
        }
    }
    return NULL;
}

static Selected *select_unordered(IrShader *shader, const IrValue *negation)
{
    const IrValue *comparison = ir_operand(negation, 0);
    if (can_absorb(negation, comparison, IR_FLT))
        return select_operands(shader, SpvOpFUnordGreaterThanEqual, comparison, SIGN_FREE);
    if (can_absorb(negation, comparison, IR_FGE))
        return select_operands(shader, SpvOpFUnordLessThan, comparison, SIGN_FREE);
    return NULL;
}

static Selected *select_choice(IrShader *shader, const IrValue *select)
{
    Selected *choice = select_operands(shader, SpvOpSelect, select, SIGN_OF_RESULT);
    IrValue *condition = ir_splat_source(ir_operand(select, 0));
    if (condition && shader->version >= SPIRV_VERSION_1_4)
        choice->words[0].value = condition;
    return choice;
}

static Selected *select_special_arithmetic(IrShader *shader, const IrValue *value)
{
    switch (value->op) {
#define CLAMP(minimum, maximum, name)                                                                        \
    case minimum: return select_clamp(shader, value, maximum, name);
        SPIRV_GLSL_CLAMPS(CLAMP)
    case IR_FMUL: return select_scaling(shader, value);
    case IR_INOT: return select_unordered(shader, value);
    case IR_BCSEL: return select_choice(shader, value);
    case IR_FSAT:
        return select_three(shader, GLSLstd450NClamp, ir_operand(value, 0), ir_zero(shader, value->type),
                            ir_float_constant(shader, value->type, 1));
    default: return NULL;
    }
}

static Selected *select_arithmetic(IrShader *shader, const IrValue *value)
{
    Selected *choice = select_special_arithmetic(shader, value);
    if (choice)
        return choice;
    const Spelling *spelling = &spellings[value->op];
    bool is_boolean = ir_operand(value, 0)->type->scalar_kind == IR_TYPE_BOOL;
    SpvOp opcode = is_boolean ? spelling->boolean_opcode : spelling->opcode;
    choice =
        select_operands(shader, opcode, value, spelling->signs == SIGNS_UNSIGNED ? SIGN_UNSIGNED : SIGN_FREE);
    if (spelling->glsl_opcode)
        return as_glsl(choice, spelling->glsl_opcode);
    if (!opcode)
        ir_internal_error(shader, "SPIR-V has no %s", ir_op_name(value->op));

    if (spelling->signs == SIGNS_SAME)
        choice->words[0].sign = choice->words[value->op == IR_BFI].sign = SIGN_OF_RESULT;
    else if (spelling->signs != SIGNS_FREE)
        choice->sign = SIGN_UNSIGNED;
    return choice;
}

static Selected *select_memory_access(IrShader *shader, const IrValue *access)
{
    SpvOp opcode = access->op == IR_LOAD ? SpvOpLoad : SpvOpStore;
    Selected *choice = access->spirv ? spirv_select_opaque(shader, access)
                                     : select_operands(shader, opcode, access, SIGN_FREE);
    const IrType *pointer = ir_operand(access, 0)->type;
    if (ir_type_is_untyped_pointer(pointer))
        return choice;
    choice->sign = sign_of(pointer->element);
    if (access->op == IR_STORE)
        choice->words[1].sign = choice->sign;
    return choice;
}

static Selected *select_call(IrShader *shader, const IrValue *call)
{
    Selected *choice = select_operands(shader, SpvOpFunctionCall, call, SIGN_FREE);
    for (uint32_t i = 0; i < call->operand_count; i++)
        choice->words[i].sign = sign_of(call->function->parameters.items[i]->declared_type);
    choice->sign = sign_of(call->function->return_type);
    return choice;
}

static Selected *select_value(IrShader *shader, const IrValue *value)
{
    Selected *choice;
    switch (value->op) {
    case IR_PHI: return select_operands(shader, SpvOpPhi, value, SIGN_OF_RESULT);
    case IR_COPY: return select_operands(shader, SpvOpCopyObject, value, SIGN_OF_RESULT);
    case IR_CONSTRUCT:
    case IR_EXTRACT:
    case IR_INSERT: return spirv_select_composite(shader, value);
    case IR_ACCESS:
        return select_operands(shader,
                               value->flags & IR_FLAG_IN_BOUNDS ? SpvOpInBoundsAccessChain : SpvOpAccessChain,
                               value, SIGN_FREE);
    case IR_LOAD:
    case IR_STORE: return select_memory_access(shader, value);
    case IR_CALL: return select_call(shader, value);
    case IR_SPIRV:
    case IR_EXIT: return spirv_select_opaque(shader, value);
    case IR_PARAMETER:
        choice = new_choice(shader, SpvOpFunctionParameter, 0);
        choice->sign = sign_of(value->declared_type);
        return choice;
    case IR_VARIABLE:
        choice = new_choice(shader, SpvOpVariable, 1);
        add_literal(choice, SpvStorageClassFunction);
        return choice;
    case IR_JUMP: return new_choice(shader, SpvOpBranch, 0);
    case IR_BRANCH: return select_operands(shader, SpvOpBranchConditional, value, SIGN_FREE);
    case IR_SWITCH: return select_operands(shader, SpvOpSwitch, value, SIGN_FREE);
    case IR_RETURN:
        return select_operands(shader, value->operand_count ? SpvOpReturnValue : SpvOpReturn, value,
                               sign_of(value->block->function->return_type));
    case IR_UNREACHABLE: return new_choice(shader, SpvOpUnreachable, 0);
    default:
        if (!ir_op_is_arithmetic(value->op))
            ir_internal_error(shader, "SPIR-V has no %s", ir_op_name(value->op));
        return select_arithmetic(shader, value);
    }
}

/* A driver widens a RelaxedPrecision integer by the sign of its type, so that sign is not ours to choose. */
static void keep_relaxed_sign(const IrValue *value, Selected *choice)
{
    if (!(value->flags & IR_FLAG_RELAXED) || !has_sign(value))
        return;
    if (!value->declared_type) {
        choice->flags &= ~IR_FLAG_RELAXED;
        return;
    }
    if (choice->sign == SIGN_FREE)
        choice->sign = sign_of(value->declared_type);
    else if (choice->sign != sign_of(value->declared_type))
        choice->flags &= ~IR_FLAG_RELAXED;
}

static void need(IrShader *shader, IrValues *worklist, IrValue *value)
{
    if (selected(value))
        return;
    Selected *choice = select_value(shader, value);
    choice->flags = value->flags;
    keep_relaxed_sign(value, choice);
    value->note.data = choice;
    array_push(shader->scratch, worklist, value);
}

void spirv_select(IrFunction *function)
{
    IrShader *shader = function->shader;
    spirv_bring_handles_to_users(function);

    IrValues worklist = {0};
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        function->parameters.items[i]->note.data = NULL;
        need(shader, &worklist, function->parameters.items[i]);
    }
    /* What merely moves or computes values is written only if another instruction needs it. */
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            instruction->note.data = NULL;
            bool may_be_absorbed = ir_op_rearranges_members(instruction->op);
            if (!may_be_absorbed && !ir_op_is_arithmetic(instruction->op))
                need(shader, &worklist, instruction);
        }
    }
    while (worklist.count) {
        const Selected *choice = selected(array_pop(&worklist));
        for (uint32_t i = 0; i < choice->word_count; i++) {
            if (choice->words[i].value && choice->words[i].value->block)
                need(shader, &worklist, choice->words[i].value);
        }
    }
}
