/* Selects comparisons, logic on lane masks, and choices between values. */
#include "amd/select.h"

/* For 32 bits, and for 16-bit floats. */
static const uint16_t scalar_comparisons[IR_OP_COUNT][2] = {
    [IR_IEQ] = {AMD_S_CMP_EQ_U32},
    [IR_INE] = {AMD_S_CMP_LG_U32},
    [IR_ILT] = {AMD_S_CMP_LT_I32},
    [IR_IGE] = {AMD_S_CMP_GE_I32},
    [IR_ULT] = {AMD_S_CMP_LT_U32},
    [IR_UGE] = {AMD_S_CMP_GE_U32},
    [IR_FEQ] = {AMD_S_CMP_EQ_F32, AMD_S_CMP_EQ_F16},
    [IR_FNEU] = {AMD_S_CMP_NEQ_F32, AMD_S_CMP_NEQ_F16},
    [IR_FLT] = {AMD_S_CMP_LT_F32, AMD_S_CMP_LT_F16},
    [IR_FGE] = {AMD_S_CMP_GE_F32, AMD_S_CMP_GE_F16},
};

static bool is_full(const AmdSelector *selector, const IrValue *condition)
{
    return !condition->block || selector->values[condition->index].is_full;
}

bool amd_is_clean(const AmdSelector *selector, const IrValue *condition)
{
    return condition->block ? selector->values[condition->index].clean_epoch == selector->epoch
                            : condition->op != IR_CONSTANT || !condition->bits;
}

/* For a condition that is the same in all active lanes. Repeating a scalar comparison costs no more than
 * testing its mask, and leaves the mask unused. */
AmdTest amd_test(AmdSelector *selector, const IrValue *condition)
{
    bool is_inverted = condition->op == IR_INOT;
    if (is_inverted)
        condition = ir_operand(condition, 0);
    MachineOperand mask = amd_get(selector, condition);
    const MachineInstruction *choice =
        mask.value ? machine_value(selector->machine, mask.value)->definition : NULL;
    if (is_full(selector, condition) && choice && amd_opcode(choice) == AMD_SELECT &&
        !(choice->reads & AMD_ORDER_EXEC)) {
        const MachineOperand *operands = choice->operands;
        for (unsigned i = 0; i < 2; i++) {
            if (amd_is_all_lanes(selector->program, operands[i]) && amd_is_constant(operands[!i], 0))
                return (AmdTest){amd_details(choice)->test, operands[2], operands[3], is_inverted != i};
        }
    }
    if (is_full(selector, condition) || amd_is_clean(selector, condition))
        return (AmdTest){AMD_S_CMP_LG_MASK, mask, amd_no_lanes(selector->program), is_inverted};
    return (AmdTest){AMD_S_AND_MASK, mask, amd_exec(selector->program), is_inverted};
}

MachineOperand amd_choose(AmdSelector *selector, AmdTest test, MachineOperand if_true,
                          MachineOperand if_false)
{
    MachineOperand result = amd_new_value(selector->machine, AMD_SCALAR_FILE, if_true.size);
    MachineInstruction *choice =
        amd_emit(&selector->builder, AMD_SELECT, result, test.is_inverted ? if_false : if_true,
                 test.is_inverted ? if_true : if_false, test.a, test.b);
    amd_details(choice)->test = test.opcode;
    return result;
}

MachineOperand amd_active_mask(AmdSelector *selector, const IrValue *condition)
{
    MachineOperand mask = amd_get(selector, condition);
    if (amd_is_clean(selector, condition))
        return mask;
    if (mask.kind == MACHINE_OPERAND_CONSTANT)
        return amd_compute(&selector->builder, AMD_S_MOV_MASK, amd_exec(selector->program));
    return amd_compute(&selector->builder, AMD_S_AND_MASK, mask, amd_exec(selector->program));
}

static MachineOperand scalar_operand(AmdSelector *selector, const IrValue *comparison, MachineOperand operand)
{
    const IrType *type = ir_operand(comparison, 0)->type;
    if (type->kind == IR_TYPE_FLOAT)
        return amd_without_modifiers(selector, operand, type->bit_size);
    return type->bit_size == 16 ? amd_extend_short(selector, comparison->op, operand) : operand;
}

static AmdSelected select_comparison(AmdSelector *selector, const IrValue *value)
{
    const IrType *type = ir_operand(value, 0)->type;
    MachineOperand a = amd_get_float(selector, ir_operand(value, 0)),
                   b = amd_get_float(selector, ir_operand(value, 1));
    AmdOpcode opcode = amd_vector_opcode(value->op, type->bit_size);
    if (!opcode)
        machine_internal_error(selector->machine, "a comparison of %u bits was not lowered", type->bit_size);
    AmdOpcode scalar = scalar_comparisons[value->op][type->kind == IR_TYPE_FLOAT && type->bit_size == 16];
    if (type->bit_size < 64 && amd_chip_has(selector->program, scalar) && !amd_is_vector(a) &&
        !amd_is_vector(b)) {
        AmdTest test = {scalar, scalar_operand(selector, value, a), scalar_operand(selector, value, b),
                        false};
        return (AmdSelected){.operand = amd_choose(selector, test, amd_all_lanes(selector->program),
                                                   amd_no_lanes(selector->program)),
                             .is_full = true};
    }
    return (AmdSelected){.operand = amd_compute(&selector->builder, opcode, a, b),
                         .clean_epoch = selector->epoch};
}

/* Whether the condition comes straight from a scalar comparison. */
static bool is_scalar_comparison(AmdSelector *selector, const IrValue *condition)
{
    return is_full(selector, condition) && amd_test(selector, condition).opcode != AMD_S_CMP_LG_MASK;
}

/* The IR spells an ordered inequality as a < b || b < a. Returns its opcode if `value` is one. */
static AmdOpcode ordered_inequality(const IrValue *value)
{
    const IrValue *less = ir_operand(value, 0), *greater = ir_operand(value, value->operand_count - 1);
    if (value->op != IR_IOR || less->op != IR_FLT || greater->op != IR_FLT ||
        ir_operand(less, 0) != ir_operand(greater, 1) || ir_operand(less, 1) != ir_operand(greater, 0))
        return AMD_NO_OPCODE;
    unsigned bit_size = ir_operand(less, 0)->type->bit_size;
    return bit_size == 16 ? AMD_V_CMP_LG_F16 : bit_size == 32 ? AMD_V_CMP_LG_F32 : AMD_V_CMP_LG_F64;
}

static AmdSelected select_logic(AmdSelector *selector, const IrValue *value)
{
    const IrValue *first = ir_operand(value, 0), *last = ir_operand(value, value->operand_count - 1);
    if (ordered_inequality(value) && !is_full(selector, first))
        return (AmdSelected){.operand = amd_compute(&selector->builder, ordered_inequality(value),
                                                    amd_get_float(selector, ir_operand(first, 0)),
                                                    amd_get_float(selector, ir_operand(first, 1))),
                             .clean_epoch = selector->epoch};
    MachineOperand a = amd_get(selector, first), b = amd_get(selector, last);
    AmdSelected result = {.is_full = is_full(selector, first) && is_full(selector, last)};
    bool one_is_clean = amd_is_clean(selector, first) || amd_is_clean(selector, last);
    bool both_are_clean = amd_is_clean(selector, first) && amd_is_clean(selector, last);
    if (value->op == IR_IAND ? one_is_clean : both_are_clean && value->op != IR_INOT && value->op != IR_IEQ)
        result.clean_epoch = selector->epoch;

    /* One choice does the work of making a mask and combining it. */
    bool may_choose = value->op == IR_IAND || (value->op == IR_IOR && !result.clean_epoch);
    for (unsigned i = 0; i < 2 && may_choose; i++) {
        const IrValue *condition = i ? first : last;
        if (ir_has_one_use(condition) && is_scalar_comparison(selector, condition)) {
            MachineOperand other = i ? b : a;
            result.operand = amd_choose(selector, amd_test(selector, condition),
                                        value->op == IR_IAND ? other : amd_all_lanes(selector->program),
                                        value->op == IR_IAND ? amd_no_lanes(selector->program) : other);
            return result;
        }
    }

    MachineBuilder *builder = &selector->builder;
    switch (value->op) {
    case IR_INOT: result.operand = amd_compute(builder, AMD_S_NOT_MASK, a); break;
    case IR_IAND: result.operand = amd_compute(builder, AMD_S_AND_MASK, a, b); break;
    case IR_IOR: result.operand = amd_compute(builder, AMD_S_OR_MASK, a, b); break;
    case IR_IEQ: result.operand = amd_compute(builder, AMD_S_XNOR_MASK, a, b); break;
    default: result.operand = amd_compute(builder, AMD_S_XOR_MASK, a, b);
    }
    return result;
}

static AmdSelected select_between_masks(AmdSelector *selector, const IrValue *value)
{
    const IrValue *condition = ir_operand(value, 0);
    MachineOperand if_true = amd_get(selector, ir_operand(value, 1)),
                   if_false = amd_get(selector, ir_operand(value, 2));
    if (is_full(selector, condition)) {
        return (AmdSelected){
            .operand = amd_choose(selector, amd_test(selector, condition), if_true, if_false),
            .is_full = is_full(selector, ir_operand(value, 1)) && is_full(selector, ir_operand(value, 2))};
    }
    MachineOperand mask = amd_get(selector, condition);
    if_true = amd_compute(&selector->builder, AMD_S_AND_MASK, if_true, mask);
    if_false = amd_compute(&selector->builder, AMD_S_ANDN2_MASK, if_false, mask);
    return (AmdSelected){.operand = amd_compute(&selector->builder, AMD_S_OR_MASK, if_true, if_false)};
}

static MachineOperand select_word(AmdSelector *selector, const IrValue *condition, MachineOperand if_true,
                                  MachineOperand if_false)
{
    if (!amd_is_vector(if_true) && !amd_is_vector(if_false) &&
        !lower_is_divergent(selector->lowering, condition)) {
        if_true = amd_without_modifiers(selector, if_true, 32);
        if_false = amd_without_modifiers(selector, if_false, 32);
        return amd_choose(selector, amd_test(selector, condition), if_true, if_false);
    }
    if (condition->op == IR_INOT)
        return amd_compute(&selector->builder, AMD_V_CNDMASK_B32, if_true, if_false,
                           amd_get(selector, ir_operand(condition, 0)));
    return amd_compute(&selector->builder, AMD_V_CNDMASK_B32, if_false, if_true,
                       amd_get(selector, condition));
}

static MachineOperand select_between_values(AmdSelector *selector, const IrValue *value)
{
    const IrValue *condition = ir_operand(value, 0), *if_true = ir_operand(value, 1),
                  *if_false = ir_operand(value, 2);
    if (value->type->bit_size == 32)
        return select_word(selector, condition, amd_get_float(selector, if_true),
                           amd_get_float(selector, if_false));
    MachineOperand a = amd_get(selector, if_true), b = amd_get(selector, if_false), words[2] = {0};
    for (unsigned i = 0; i < a.size; i++)
        words[i] = select_word(selector, condition, amd_word(a, i), amd_word(b, i));
    return amd_collect(selector, amd_is_vector(words[a.size - 1]) ? AMD_VECTOR_FILE : words[0].file, words,
                       a.size);
}

void amd_select_boolean(AmdSelector *selector, const IrValue *value)
{
    AmdSelected result = {0};
    if (value->op != IR_BCSEL)
        result = ir_operand(value, 0)->type->bit_size == 1 ? select_logic(selector, value)
                                                           : select_comparison(selector, value);
    else if (value->type->bit_size == 1)
        result = select_between_masks(selector, value);
    else
        result.operand = select_between_values(selector, value);
    selector->values[value->index] = result;
}
