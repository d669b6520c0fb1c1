/* What no rule and no folding may do, whatever it says. */
#include "ir/float_bits.h"
#include "opt/rules/match.h"

#include <math.h>

enum {
    KEEPS_ARITHMETIC = IR_FLAG_PINNED | IR_FLAG_NO_CONTRACTION,
    VALUE_FREEDOMS = IR_FREEDOM_NNAN | IR_FREEDOM_NINF,
};

/* How games test for NaN and infinity: a value against itself, or against an infinity. */
static bool tests_for_special_value(const IrValue *instruction)
{
    if (ir_op_table[instruction->op].result != 'b')
        return false;
    unsigned size = ir_operand(instruction, 0)->type->bit_size;
    uint64_t infinity = ir_mask(size - 1) & ~ir_mask(ir_float_fraction_bits(size));
    for (unsigned i = 0; i < 2; i++) {
        const IrValue *operand = ir_operand(instruction, i);
        if (operand->op == IR_CONSTANT && (ir_lane_bits(operand, 0) & infinity) == infinity)
            return true;
    }
    return ir_operand(instruction, 0) == ir_operand(instruction, 1);
}

static bool holds_in_float_modes(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    unsigned demanded = 0;
    for (unsigned i = 0; i < rule->node_count; i++)
        demanded |= rule_type_mode(match->types[i], matcher->shader->float_modes);
    unsigned unclaimed = demanded & RULE_FLOAT_MODES & ~rule->modes;
    return !unclaimed || rule_hold_back(match, RULE_WRONG_MODE, unclaimed);
}

/* The sign of a zero is the result's, and a select that gives it may have fewer freedoms than its operands.
 */
static bool keeps_zero_sign(const Matcher *matcher, const IrValue *root)
{
    if (matcher->is_machine_code || root->op != IR_BCSEL || root->type->scalar_kind != IR_TYPE_FLOAT)
        return false;
    unsigned by_default = matcher->shader->default_freedoms[root->type->bit_size / 32];
    return !((root->freedoms & IR_FREEDOM_BY_DEFAULT ? by_default : root->freedoms) & IR_FREEDOM_NSZ);
}

/* Logic on booleans has no precision. */
static bool has_precision(const IrValue *instruction)
{
    return ir_operand(instruction, ir_op_sizing_operand(instruction->op))->type->scalar_kind != IR_TYPE_BOOL;
}

bool rule_may_change(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    unsigned kept = 0, relaxed = IR_FLAG_RELAXED, freedoms = UINT8_MAX, withheld = 0;
    bool matched_floats = false;
    for (unsigned i = 0; i <= rule->pattern; i++) {
        const IrValue *value = match->values[i];
        if (rule->nodes[i].form != RULE_OPERATION)
            continue;
        kept |= value->flags & KEEPS_ARITHMETIC;
        if (has_precision(value))
            relaxed &= value->flags;
        if (ir_op_is_float(value->op)) {
            matched_floats = true;
            freedoms &= value->freedoms;
            withheld |= tests_for_special_value(value) ? VALUE_FREEDOMS : 0;
        }
    }
    match->flags = kept | (match->types[rule->sizing].kind == IR_TYPE_BOOL ? 0 : relaxed);
    match->freedoms = matched_floats ? freedoms : match->values[rule->pattern]->freedoms;

    if (rule->has_float_arithmetic && kept && !matcher->is_machine_code)
        return rule_hold_back(match, RULE_PINNED, 0);
    if (rule->has_float_arithmetic && !holds_in_float_modes(matcher, match))
        return false;
    if (!rule->needs || (rule->is_required && matcher->is_machine_code))
        return true;
    if (kept)
        return rule_hold_back(match, RULE_PINNED, 0);
    if (!matcher->optimizer->freedoms)
        return rule_hold_back(match, RULE_NOTHING_FREE, 0);
    if (rule->needs & withheld)
        return rule_hold_back(match, RULE_TESTS_FOR_SPECIAL_VALUE, 0);
    unsigned lacking = rule->needs & ~(match->freedoms & matcher->optimizer->freedoms);
    if (keeps_zero_sign(matcher, match->values[rule->pattern]))
        lacking |= rule->needs & IR_FREEDOM_NSZ;
    return !lacking || rule_hold_back(match, RULE_LACKS_FREEDOMS, lacking);
}

/* ---- What emitted SPIR-V can hold ---- */

/* A module may store and convert 8- and 16-bit values without being allowed to compute with them. */
static bool can_compute_with(const IrShader *shader, IrTypeKind kind, unsigned size)
{
    bool is_float = kind == IR_TYPE_FLOAT;
    switch (size) {
    case 8: return ir_has_capability(shader, SpvCapabilityInt8);
    case 16: return ir_has_capability(shader, is_float ? SpvCapabilityFloat16 : SpvCapabilityInt16);
    case 64: return ir_has_capability(shader, is_float ? SpvCapabilityFloat64 : SpvCapabilityInt64);
    default: return true;
    }
}

static bool is_computable(const Matcher *matcher, RuleType type)
{
    return can_compute_with(matcher->shader, type.kind, type.size);
}

static bool spirv_has_operation(const Matcher *matcher, const RuleMatch *match, unsigned index)
{
    const RuleNode *node = &match->rule->nodes[index];
    IrOp op = node->op;
    RuleType sizing = match->types[node->operands[ir_op_sizing_operand(op)]];
    if (ir_op_has(op, IR_OP_MACHINE_ONLY) || (ir_op_has(op, IR_OP_SPIRV_SCALAR) && rule_lanes(match) > 1) ||
        (ir_op_has(op, IR_OP_SPIRV_32) && sizing.size != 32) ||
        (ir_op_has(op, IR_OP_SPIRV_NOT_64) && sizing.size == 64))
        return false;
    return is_computable(matcher, sizing) && is_computable(matcher, match->types[index]);
}

static bool mixes_precisions(const RuleMatch *match)
{
    for (unsigned i = 0; i <= match->rule->pattern; i++) {
        const IrValue *value = match->values[i];
        if (match->rule->nodes[i].form == RULE_OPERATION && has_precision(value) &&
            (value->flags ^ match->flags) & IR_FLAG_RELAXED)
            return true;
    }
    return false;
}

/* An operation that may not be contracted or reordered keeps its operand and its users apart. */
static bool removes_rounding_barrier(const RuleMatch *match, const IrValue *result)
{
    unsigned fusing = IR_FREEDOM_CONTRACT | IR_FREEDOM_REASSOC | IR_FREEDOM_REORDER;
    return match->rule->has_float_arithmetic && result->freedoms & fusing & ~match->freedoms;
}

/* A constant is written only if a new instruction or the result refers to it. */
static bool spirv_has_replacement(const Matcher *matcher, RuleMatch *match)
{
    const Rule *rule = match->rule;
    const IrValue *result = match->values[rule->replacement];
    if (match->is_constant[rule->replacement])
        return is_computable(matcher, match->types[rule->replacement]) ||
               rule_hold_back(match, RULE_NOT_IN_SPIRV, rule->replacement);
    if (result)
        return !removes_rounding_barrier(match, result) || rule_hold_back(match, RULE_REMOVES_BARRIER, 0);
    for (unsigned i = rule->pattern + 1; i <= rule->replacement; i++) {
        if (rule_builds(match, i) && !spirv_has_operation(matcher, match, i))
            return rule_hold_back(match, RULE_NOT_IN_SPIRV, i);
    }
    if (mixes_precisions(match))
        return rule_hold_back(match, RULE_MIXES_PRECISIONS, 0);
    if (!rule->has_float_arithmetic)
        return true;
    if (rule_fuses_or_splits(rule))
        return rule_hold_back(match, RULE_CHANGES_FFMA, 0);
    /* Translators from Direct3D keep integers in floats, where small ones are denormals and -1 is a NaN. */
    return rule->needs || !rule_computes_with_moved_bits(rule) ||
           rule_hold_back(match, RULE_COMPUTES_WITH_BITS, 0);
}

bool rule_may_build(const Matcher *matcher, RuleMatch *match)
{
    for (unsigned i = match->rule->pattern + 1; i <= match->rule->replacement; i++) {
        if (rule_builds(match, i) && ir_op_has(match->rule->nodes[i].op, IR_OP_RULES_ONLY))
            return rule_hold_back(match, RULE_NOT_CONSTANT, i);
    }
    return matcher->is_machine_code || spirv_has_replacement(matcher, match);
}

static bool works_in_16_bits(IrOp op, unsigned operand, const IrValue *constant)
{
    enum { LEAST_HALF_EXPONENT = -14, GREATEST_HALF = 65504 };
    bool is_shift_count = operand == 1 && (op == IR_ISHL || op == IR_ISHR || op == IR_USHR);
    for (unsigned lane = 0; lane < constant->type->lanes; lane++) {
        uint64_t bits = ir_lane_bits(constant, lane);
        if (is_shift_count && bits >= 16)
            return false;
        if (constant->type->scalar_kind != IR_TYPE_FLOAT)
            continue;
        double magnitude = fabs(ir_float_from_bits(bits, constant->type->bit_size));
        if (isnormal(magnitude) && (magnitude > GREATEST_HALF || magnitude < ldexp(1, LEAST_HALF_EXPONENT)))
            return false;
    }
    return true;
}

bool rule_may_stay_relaxed(const RuleMatch *match, unsigned index)
{
    const Rule *rule = match->rule;
    const RuleNode *node = &rule->nodes[index];
    for (unsigned i = 0; i < ir_op_operand_count(node->op); i++) {
        const IrValue *operand = match->values[node->operands[i]];
        bool is_new = rule->nodes[node->operands[i]].first_equal > rule->pattern;
        if (is_new && operand->op == IR_CONSTANT && !works_in_16_bits(node->op, i, operand))
            return false;
    }
    return true;
}

/* ---- Folding ---- */

IrFoldLevel rule_fold_level(const Matcher *matcher, unsigned flags)
{
    if (matcher->is_machine_code)
        return IR_FOLD_APPROXIMATE;
    if (flags & KEEPS_ARITHMETIC)
        return IR_FOLD_SPECIFIED;
    return matcher->optimizer->freedoms ? IR_FOLD_APPROXIMATE : IR_FOLD_IEEE;
}

/* Those that known bits and ranges often decide. */
static bool is_worth_analysing(IrOp op)
{
    return ir_op_table[op].result == 'b' || op == IR_IAND || op == IR_IOR || op == IR_ISHL || op == IR_USHR ||
           op == IR_UBFE;
}

static IrValue *fold_by_facts(Matcher *matcher, const IrValue *instruction)
{
    bool is_kept =
        !matcher->is_machine_code && instruction->flags & KEEPS_ARITHMETIC && ir_op_is_float(instruction->op);
    if (is_kept)
        return NULL;
    IrFacts facts = ir_value_facts(&matcher->facts, instruction);
    return ir_facts_are_constant(&facts) ? ir_constant(matcher->shader, instruction->type, facts.ones) : NULL;
}

IrValue *rule_fold(Matcher *matcher, const IrValue *instruction)
{
    IrValue *operands[IR_MAX_ARITHMETIC_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        operands[i] = ir_operand(instruction, i);
        if (operands[i]->op != IR_CONSTANT)
            return matcher->folds_by_facts && is_worth_analysing(instruction->op)
                       ? fold_by_facts(matcher, instruction)
                       : NULL;
    }
    const IrType *type = instruction->type;
    if (!matcher->is_machine_code && !can_compute_with(matcher->shader, type->scalar_kind, type->bit_size))
        return NULL;
    return ir_fold_up_to(matcher->shader, instruction->op, type, operands,
                         rule_fold_level(matcher, instruction->flags));
}
