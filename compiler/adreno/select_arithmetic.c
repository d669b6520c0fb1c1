/* Instruction selection: arithmetic, with the modifiers and fused forms that the chip has. */
#include "adreno/select.h"

enum { MOST_ABSORBING_USES = 8 /* keeps the time linear */ };

typedef struct {
    uint8_t opcode, condition;
} Operation;

/* Those that are one instruction. The others have OP_NONE. */
static const Operation operations[IR_OP_COUNT] = {
    [IR_FADD] = {OP_ADD_F, 0},
    [IR_FMUL] = {OP_MUL_F, 0},
    [IR_FMIN] = {OP_MIN_F, 0},
    [IR_FMAX] = {OP_MAX_F, 0},
    [IR_NMIN] = {OP_MIN_F, 0},
    [IR_NMAX] = {OP_MAX_F, 0},
    [IR_FSIGN] = {OP_SIGN_F, 0},
    [IR_FFLOOR] = {OP_FLOOR_F, 0},
    [IR_FCEIL] = {OP_CEIL_F, 0},
    [IR_FTRUNC] = {OP_TRUNC_F, 0},
    [IR_FROUND_EVEN] = {OP_RNDNE_F, 0},
    [IR_FFMA] = {OP_MAD_F32, 0},
    [IR_FSQRT] = {OP_SQRT, 0},
    [IR_FRSQ] = {OP_RSQ, 0},
    [IR_FRCP] = {OP_RCP, 0},
    [IR_FEXP2] = {OP_EXP2, 0},
    [IR_FLOG2] = {OP_LOG2, 0},
    [IR_FSIN] = {OP_SIN, 0},
    [IR_FCOS] = {OP_COS, 0},
    [IR_IADD] = {OP_ADD_U, 0},
    [IR_ISUB] = {OP_SUB_U, 0},
    [IR_IMIN] = {OP_MIN_S, 0},
    [IR_IMAX] = {OP_MAX_S, 0},
    [IR_UMIN] = {OP_MIN_U, 0},
    [IR_UMAX] = {OP_MAX_U, 0},
    [IR_IAND] = {OP_AND_B, 0},
    [IR_IOR] = {OP_OR_B, 0},
    [IR_IXOR] = {OP_XOR_B, 0},
    [IR_INOT] = {OP_NOT_B, 0},
    [IR_ISHL] = {OP_SHL_B, 0},
    [IR_ISHR] = {OP_ASHR_B, 0},
    [IR_USHR] = {OP_SHR_B, 0},
    [IR_BIT_REVERSE] = {OP_BFREV_B, 0},
    [IR_UMUL24] = {OP_MUL_U24, 0},
    [IR_IMUL24] = {OP_MUL_S24, 0},
    [IR_UMUL16] = {OP_MULL_U, 0},
    [IR_IMAD_SHIFT] = {OP_MADSH_M16, 0},
    [IR_FEQ] = {OP_CMPS_F, CONDITION_EQ},
    [IR_FNEU] = {OP_CMPS_F, CONDITION_NE},
    [IR_FLT] = {OP_CMPS_F, CONDITION_LT},
    [IR_FGE] = {OP_CMPS_F, CONDITION_GE},
    [IR_IEQ] = {OP_CMPS_S, CONDITION_EQ},
    [IR_INE] = {OP_CMPS_S, CONDITION_NE},
    [IR_ILT] = {OP_CMPS_S, CONDITION_LT},
    [IR_IGE] = {OP_CMPS_S, CONDITION_GE},
    [IR_ULT] = {OP_CMPS_U, CONDITION_LT},
    [IR_UGE] = {OP_CMPS_U, CONDITION_GE},
};

AdrenoOpcode select_opcode_of(IrOp op)
{
    return operations[op].opcode;
}

/* Most opcodes serve both widths. These have another for halves. */
static AdrenoOpcode sized_opcode(AdrenoOpcode full, unsigned width)
{
    static const uint8_t halves[OP_COUNT] = {
        [OP_MAD_F32] = OP_MAD_F16, [OP_SEL_B32] = OP_SEL_B16, [OP_SAD_S32] = OP_SAD_S16,
        [OP_RSQ] = OP_HRSQ,        [OP_LOG2] = OP_HLOG2,      [OP_EXP2] = OP_HEXP2,
    };
    return width == HALF && halves[full] != OP_NONE ? halves[full] : full;
}

static MachineOperand argument(Selector *selector, const IrValue *value, unsigned index)
{
    return select_operand(selector, ir_operand(value, index));
}

static bool is_op(const Selector *selector, const IrValue *value, IrOp op)
{
    return value->op == op && select_is_open(selector, value);
}

/* Whether `value` disappears if `user` takes it in, and is not pulled into a loop or a branch by that. */
static bool can_absorb(const Selector *selector, const IrValue *user, const IrValue *value, IrOp op)
{
    return is_op(selector, value, op) && ir_has_one_use(value) && value->block == user->block;
}

static bool is_comparison(const IrValue *value)
{
    return adreno_format(operations[value->op].opcode) == FORMAT_COMPARE;
}

static bool is_modifier(const Selector *selector, const IrValue *value, IrOp op)
{
    return is_op(selector, value, op) && select_may_fold(selector, value, FOLD_INTO_READER);
}

/* A source of `opcode`, with the negations and absolute values around it as modifiers. */
static MachineOperand modified(Selector *selector, AdrenoOpcode opcode, const IrValue *value)
{
    unsigned modifiers = 0;
    if (adreno_has_trait(opcode, TRAIT_FLOAT)) {
        for (;; value = ir_operand(value, 0)) {
            if (is_modifier(selector, value, IR_FNEG))
                modifiers ^= modifiers & MODIFIER_ABSOLUTE ? 0 : MODIFIER_NEGATE;
            else if (is_modifier(selector, value, IR_FABS) && adreno_category(opcode) != CATEGORY_ALU3)
                modifiers |= MODIFIER_ABSOLUTE;
            else
                break;
        }
    } else if (adreno_has_trait(opcode, TRAIT_BITWISE) && is_modifier(selector, value, IR_INOT)) {
        modifiers = MODIFIER_NEGATE;
        value = ir_operand(value, 0);
    }
    MachineOperand operand = select_operand(selector, value);
    operand.modifiers = modifiers;
    return operand;
}

static MachineOperand negated(MachineOperand operand)
{
    operand.modifiers ^= MODIFIER_NEGATE;
    return operand;
}

static MachineOperand select_plain(Selector *selector, const IrValue *value, unsigned result)
{
    AdrenoInstruction form = {.opcode = operations[value->op].opcode,
                              .mode = operations[value->op].condition};
    if (form.opcode == OP_NONE)
        ir_unsupported(selector->generator->shader, "%s of %u bits", ir_op_name(value->op),
                       value->type->bit_size);
    form.opcode = sized_opcode(form.opcode, select_width(value));
    MachineOperand sources[MAX_SOURCES];
    for (unsigned i = 0; i < value->operand_count; i++) {
        sources[i] = modified(selector, form.opcode, ir_operand(value, i));
        if (sources[i].size > sources[0].size)
            sources[i] = select_resized(selector, ir_operand(value, i), HALF); /* the count of a shift */
    }
    return select_emit_alu(selector, form, result, sources);
}

/* The instruction that computes `value` for its one user alone, if its result can still be changed. */
static MachineInstruction *private_producer(Selector *selector, const IrValue *value)
{
    MachineOperand operand = select_operand(selector, value);
    if (operand.kind != MACHINE_OPERAND_VALUE || !select_may_fold(selector, value, FOLD_READER))
        return NULL;
    /* Other operations may hand on a result that they share. */
    bool is_own = operations[value->op].opcode != OP_NONE || value->op == IR_FSUB ||
                  lower_id(value) == LOWER_INTERPOLATE;
    return is_own ? machine_value(selector->program, operand.value)->definition : NULL;
}

/* Whether it takes (sat), and can write a float of the other width. */
static bool has_output_modifiers(AdrenoOpcode opcode)
{
    return adreno_has_trait(opcode, TRAIT_FLOAT) && adreno_is_alu(opcode);
}

static MachineOperand select_saturate(Selector *selector, const IrValue *value)
{
    MachineInstruction *producer = private_producer(selector, ir_operand(value, 0));
    if (producer && has_output_modifiers(adreno_opcode_of(producer))) {
        AdrenoInstruction form = adreno_form(producer);
        form.flags |= FLAG_SAT;
        adreno_set_form(producer, &form);
        return argument(selector, value, 0);
    }
    MachineOperand sources[MAX_SOURCES] = {modified(selector, OP_MAX_F, ir_operand(value, 0))};
    sources[1] = machine_constant(0, sources[0].size);
    return select_emit_alu(selector, (AdrenoInstruction){.opcode = OP_MAX_F, .flags = FLAG_SAT},
                           sources[0].size, sources);
}

/* ---- Conversions ---- */

static bool fold_resize(Selector *selector, const IrValue *value, MachineOperand *result)
{
    const IrValue *source = ir_operand(value, 0);
    MachineInstruction *producer = private_producer(selector, source);
    if (!producer || (select_width(value) == HALF && !select_may_fold(selector, value, FOLD_NARROWING)))
        return false;
    AdrenoInstruction form = adreno_form(producer);
    if (form.opcode != OP_BARY_F && !has_output_modifiers(form.opcode))
        return false;
    form.destination.is_half = select_width(value) == HALF;
    adreno_set_form(producer, &form);
    *result = select_define(selector, producer, select_width(value));
    return true;
}

/* The halves of a register are registers themselves. So one is a copy at most, and none where it can stay. */
static MachineOperand select_low_half(Selector *selector, const IrValue *word)
{
    bool is_high = is_op(selector, word, IR_USHR) && ir_is_constant(ir_operand(word, 1), 16);
    MachineOperand whole = select_operand(selector, is_high ? ir_operand(word, 0) : word);
    if (!whole.value || selector->in_preamble || !lower_is_divergent(selector->generator->lowering, word) ||
        (!is_high && adreno_opcode_of(machine_value(selector->program, whole.value)->definition) == OP_MOV))
        return select_narrow(selector, select_operand(selector, word));
    MachineValue halves[2];
    machine_split(&selector->builder, whole.value, adreno_class(HALF, 1), halves);
    return machine_use(selector->program, halves[is_high]);
}

static MachineOperand select_conversion(Selector *selector, const IrValue *value)
{
    const IrValue *source = ir_operand(value, 0);
    bool is_signed = value->op == IR_F2I || value->op == IR_I2F || value->op == IR_I2I;
    AdrenoType from = select_type(source, is_signed), to = select_type(value, is_signed);
    MachineOperand result = select_operand(selector, source);
    /* A sample may have come as a half already. */
    if (from == to || (value->op == IR_F2F && result.size == select_width(value)) ||
        (value->op == IR_F2F && fold_resize(selector, value, &result)))
        return result;
    if ((value->op == IR_I2I || value->op == IR_U2U) && select_width(value) == HALF)
        return select_low_half(selector, source);
    return select_convert(selector, from, to, result);
}

/* ---- Integers ---- */

static bool is_register(MachineOperand operand)
{
    return operand.kind == MACHINE_OPERAND_VALUE;
}

static MachineOperand select_dot(Selector *selector, const IrValue *dot, MachineOperand addend)
{
    AdrenoInstruction form = {OP_DP4ACC, .mode = dot->op == IR_SUDOT_4X8 ? DOT_MIXED : DOT_UNSIGNED};
    return select_emit_alu(
        selector, form, FULL,
        (MachineOperand[]){argument(selector, dot, 0), argument(selector, dot, 1), addend});
}

static MachineOperand select_add(Selector *selector, const IrValue *value)
{
    unsigned width = select_width(value);
    for (unsigned i = 0; i < 2; i++) {
        const IrValue *inner = ir_operand(value, i);
        if (can_absorb(selector, value, inner, IR_UDOT_4X8) ||
            can_absorb(selector, value, inner, IR_SUDOT_4X8))
            return select_dot(selector, inner, argument(selector, value, 1 - i));
        bool is_product = can_absorb(selector, value, inner, IR_IMUL24);
        bool is_sum =
            selector->generator->chip->has_three_way_add && can_absorb(selector, value, inner, IR_IADD);
        if (!is_product && !is_sum)
            continue;
        MachineOperand a = argument(selector, inner, 0), b = argument(selector, inner, 1);
        MachineOperand c = argument(selector, value, 1 - i);
        /* A sum that has taken in another one is better left as it is. */
        const MachineInstruction *producer = private_producer(selector, inner);
        if (!producer || adreno_category(adreno_opcode_of(producer)) == CATEGORY_ALU3)
            continue;
        AdrenoOpcode opcode = is_product ? OP_MAD_S24 : sized_opcode(OP_SAD_S32, width);
        if (is_register(a) || is_register(b))
            return select_alu(selector, opcode, width, a, b, c);
        if (is_sum && is_register(c))
            return select_alu(selector, opcode, width, a, c, b);
    }
    return select_plain(selector, value, width);
}

static bool is_only_used_by(const IrValue *value, IrOp op)
{
    unsigned count = 0;
    for (const IrUse *use = value->uses; use; use = use->next) {
        if (use->user->op != op || ++count > MOST_ABSORBING_USES)
            return false;
    }
    return true;
}

/* A shift or a mask, and then a mask or a merge. */
static MachineOperand select_logic(Selector *selector, const IrValue *value, unsigned result)
{
    static const struct {
        IrOp outer, inner;
        AdrenoOpcode opcode;
    } pairs[] = {
        {IR_IAND, IR_USHR, OP_SHRM}, {IR_IAND, IR_ISHL, OP_SHLM}, {IR_IOR, IR_USHR, OP_SHRG},
        {IR_IOR, IR_ISHL, OP_SHLG},  {IR_IOR, IR_IAND, OP_ANDG},
    };
    for (size_t pair = 0; pair < ARRAY_SIZE(pairs) && selector->generator->folds; pair++) {
        for (unsigned i = 0; i < 2 && value->op == pairs[pair].outer; i++) {
            const IrValue *inner = ir_operand(value, i);
            if (!is_op(selector, inner, pairs[pair].inner) || !is_only_used_by(inner, value->op) ||
                select_width(ir_operand(inner, 1)) != select_width(value) || result != select_width(value))
                continue;
            unsigned middle = inner->op == IR_IAND;
            return select_alu(selector, pairs[pair].opcode, result, argument(selector, inner, !middle),
                              argument(selector, inner, middle), argument(selector, value, 1 - i));
        }
    }
    return select_plain(selector, value, result);
}

static MachineOperand select_multiply(Selector *selector, const IrValue *value)
{
    MachineOperand a = argument(selector, value, 0), b = argument(selector, value, 1);
    if (select_width(value) == HALF)
        return select_alu(selector, OP_MUL_S24, HALF, a, b);
    MachineOperand product = select_alu(selector, OP_MULL_U, FULL, a, b);
    product = select_alu(selector, OP_MADSH_M16, FULL, a, b, product);
    return select_alu(selector, OP_MADSH_M16, FULL, b, a, product);
}

static MachineOperand select_bit_scan(Selector *selector, const IrValue *value)
{
    MachineOperand source = argument(selector, value, 0);
    if (source.size == HALF) {
        bool is_signed = value->op == IR_IFIND_MSB;
        source = select_convert(selector, is_signed ? TYPE_S16 : TYPE_U16, is_signed ? TYPE_S32 : TYPE_U32,
                                source);
    }
    if (value->op == IR_FIND_LSB)
        return select_alu(selector, OP_CLZ_B, FULL, select_alu(selector, OP_BFREV_B, FULL, source));
    if (value->op == IR_BIT_COUNT) {
        MachineOperand high = select_alu(selector, OP_SHR_B, HALF, source, machine_constant(16, FULL));
        MachineOperand low = select_alu(selector, OP_CBITS_B, HALF, select_narrow(selector, source));
        return select_alu(selector, OP_ADD_U, FULL, low, select_alu(selector, OP_CBITS_B, HALF, high));
    }
    /* The count is -1 where no bit is found, and so is the answer. */
    MachineOperand zeros =
        select_alu(selector, value->op == IR_UFIND_MSB ? OP_CLZ_B : OP_CLZ_S, FULL, source);
    MachineOperand position = select_alu(selector, OP_SUB_U, FULL, machine_constant(31, FULL), zeros);
    MachineOperand is_found = source;
    if (value->op == IR_IFIND_MSB)
        is_found = select_compare(selector, OP_CMPS_S, CONDITION_GE, FULL, zeros, machine_constant(0, FULL));
    return select_alu(selector, OP_SEL_B32, FULL, position, is_found, zeros);
}

/* ---- Booleans ---- */

const IrValue *select_skip_negations(const Selector *selector, const IrValue *condition, bool *is_negated)
{
    for (; is_op(selector, condition, IR_INOT); condition = ir_operand(condition, 0))
        *is_negated = !*is_negated;
    return condition;
}

MachineOperand select_predicate(Selector *selector, const IrValue *condition, bool may_negate)
{
    bool is_negated = false;
    const IrValue *inner = select_skip_negations(selector, condition, &is_negated);
    bool is_logic = inner->op == IR_IAND || inner->op == IR_IOR || inner->op == IR_IXOR;
    bool repeats = select_is_open(selector, inner) && (is_comparison(inner) || is_logic);
    if (repeats && (may_negate || !is_negated)) {
        MachineOperand predicate = select_plain(selector, inner, TO_PREDICATE);
        return is_negated ? negated(predicate) : predicate;
    }
    MachineOperand operand = select_operand(selector, inner);
    return select_compare(selector, OP_CMPS_S, is_negated ? CONDITION_EQ : CONDITION_NE, TO_PREDICATE,
                          operand, machine_constant(0, operand.size));
}

MachineOperand select_resized(Selector *selector, const IrValue *value, unsigned width)
{
    MachineOperand operand = select_operand(selector, value);
    MachineValue *known = &selector->resized[value->index];
    if (operand.size == width)
        return operand;
    if (!operand.value && value->type->kind == IR_TYPE_BOOL) {
        operand.size = width;
        return operand;
    }
    if (*known && machine_value(selector->program, *known)->definition->block == selector->builder.block)
        return machine_use(selector->program, *known);
    operand = width == HALF ? select_narrow(selector, operand)
                            : select_convert(selector, TYPE_U16, TYPE_U32, operand);
    *known = operand.value;
    return operand;
}

/* What is not zero where the condition holds, or where it fails if `is_negated` is flipped. */
static MachineOperand select_condition(Selector *selector, const IrValue *condition, unsigned width,
                                       bool *is_negated)
{
    condition = select_skip_negations(selector, condition, is_negated);
    if ((is_op(selector, condition, IR_IEQ) || is_op(selector, condition, IR_INE)) &&
        ir_is_constant(ir_operand(condition, 1), 0) && select_width(ir_operand(condition, 0)) == width) {
        *is_negated ^= condition->op == IR_IEQ;
        return argument(selector, condition, 0);
    }
    return select_resized(selector, condition, width);
}

static MachineOperand choice(Selector *selector, const IrValue *value)
{
    if (selector->generator->chip->has_negated_choices && is_modifier(selector, value, IR_FNEG))
        return negated(select_operand(selector, ir_operand(value, 0)));
    return select_operand(selector, value);
}

static MachineOperand select_choice(Selector *selector, const IrValue *value)
{
    unsigned width = select_width(value);
    if (adreno_is_float_of_boolean(value)) {
        MachineOperand bit = argument(selector, value, 0);
        if (!ir_operand(value, 1)->bits)
            bit = select_alu(selector, OP_XOR_B, HALF, bit, machine_constant(1, HALF));
        return select_convert(selector, TYPE_U16, select_type(value, false), bit);
    }
    if (ir_is_constant(ir_operand(value, 1), 1) && ir_is_constant(ir_operand(value, 2), 0))
        return select_resized(selector, ir_operand(value, 0), width);
    bool is_negated = false;
    MachineOperand condition = select_condition(selector, ir_operand(value, 0), width, &is_negated);
    return select_alu(selector, sized_opcode(OP_SEL_B32, width), width,
                      choice(selector, ir_operand(value, 1 + is_negated)), condition,
                      choice(selector, ir_operand(value, 2 - is_negated)));
}

static MachineOperand select_sign_change(Selector *selector, const IrValue *value)
{
    bool is_float = value->type->kind == IR_TYPE_FLOAT;
    AdrenoOpcode opcode = is_float ? OP_ABSNEG_F : OP_ABSNEG_S;
    MachineOperand source = modified(selector, opcode, ir_operand(value, 0));
    if (value->op == IR_FABS || value->op == IR_IABS)
        source.modifiers = MODIFIER_ABSOLUTE;
    else
        source = negated(source);
    return select_alu(selector, opcode, select_width(value), source);
}

MachineOperand select_arithmetic(Selector *selector, const IrValue *value)
{
    unsigned width = select_may_fold(selector, value, FOLD_WIDENING) ? FULL : select_width(value);
    if (value->type->bit_size > 32)
        ir_unsupported(selector->generator->shader, "%s of 64 bits", ir_op_name(value->op));
    switch (value->op) {
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT: return argument(selector, value, 0);
    case IR_FSUB:
        return select_alu(selector, OP_ADD_F, width, modified(selector, OP_ADD_F, ir_operand(value, 0)),
                          negated(modified(selector, OP_ADD_F, ir_operand(value, 1))));
    case IR_FNEG:
    case IR_FABS:
    case IR_INEG:
    case IR_IABS: return select_sign_change(selector, value);
    case IR_FSAT: return select_saturate(selector, value);
    case IR_UDOT_4X8:
    case IR_SUDOT_4X8: return select_dot(selector, value, machine_constant(0, FULL));
    case IR_IADD: return select_add(selector, value);
    case IR_IMUL: return select_multiply(selector, value);
    case IR_IAND:
    case IR_IOR: return select_logic(selector, value, width);
    case IR_INOT:
        if (value->type->kind == IR_TYPE_BOOL)
            return select_alu(selector, OP_XOR_B, width, argument(selector, value, 0),
                              machine_constant(1, HALF));
        return select_plain(selector, value, width);
    case IR_ISIGN: {
        MachineOperand capped =
            select_alu(selector, OP_MIN_S, width, argument(selector, value, 0), machine_constant(1, width));
        return select_alu(selector, OP_MAX_S, width, capped,
                          machine_constant(width == HALF ? UINT16_MAX : UINT32_MAX, width));
    }
    case IR_BIT_COUNT:
    case IR_FIND_LSB:
    case IR_UFIND_MSB:
    case IR_IFIND_MSB: return select_bit_scan(selector, value);
    case IR_BCSEL: return select_choice(selector, value);
    case IR_F2F:
    case IR_F2I:
    case IR_F2U:
    case IR_I2F:
    case IR_U2F:
    case IR_I2I:
    case IR_U2U: return select_conversion(selector, value);
    default: return select_plain(selector, value, width);
    }
}
