#include "opt/prove/term.h"

#include "ir/float_bits.h"

#include <string.h>

static bool are_equal(const void *item, const void *key)
{
    const Term *a = item, *b = key;
    return a->form == b->form && a->type.kind == b->type.kind && a->type.size == b->type.size &&
           a->is_real == b->is_real && a->is_folded == b->is_folded && a->bits == b->bits &&
           a->operation.op == b->operation.op && a->operation.mode == b->operation.mode &&
           a->operation.result_mode == b->operation.result_mode &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

const Term *term_intern(Terms *terms, Term term)
{
    uint32_t hash = hash_combine(term.operation.op, term.bits);
    for (unsigned i = 0; i < IR_MAX_ARITHMETIC_OPERANDS && term.operands[i]; i++)
        hash = hash_combine(hash, term.operands[i]->index);
    HashSlot *slot = hash_set_slot(terms->arena, &terms->known, hash, are_equal, &term);
    if (!slot->item) {
        term.index = terms->list.count;
        slot->item = arena_copy(terms->arena, &term, 1, sizeof term);
        array_push(terms->arena, &terms->list, slot->item);
    }
    return slot->item;
}

const Term *term_input(Terms *terms, RuleType type, unsigned slot)
{
    return term_intern(terms, (Term){TERM_INPUT, type, .bits = slot});
}

const Term *term_constant(Terms *terms, RuleType type, uint64_t bits)
{
    return term_intern(terms, (Term){TERM_CONSTANT, type, .bits = bits});
}

const Term *term_number(Terms *terms, const Term *like, double number)
{
    return term_intern(terms, (Term){TERM_CONSTANT, like->type, like->is_real,
                                     .bits = ir_float_to_bits(number, like->type.size), .digits = number});
}

/* ---- Operations ---- */

Term term_draft(const Terms *terms, IrOp op, RuleType type, const Term *const *operands)
{
    const Term *sizing = operands[ir_op_sizing_operand(op)];
    Term term = {TERM_OPERATION, type, .is_real = sizing->is_real && type.kind == IR_TYPE_FLOAT};
    term.operation = (IrEvaluation){.op = op, .size = sizing->type.size, .result_size = type.size};
    if (ir_op_is_float(op) && !sizing->is_real) {
        term.operation.mode = rule_type_mode(sizing->type, terms->modes);
        term.operation.result_mode = rule_type_mode(type, terms->modes);
    }
    bool swaps = ir_op_is_commutative(op) && operands[0]->index > operands[1]->index;
    for (unsigned i = 0; i < ir_op_operand_count(op); i++)
        term.operands[i] = operands[swaps && i < 2 ? 1 - i : i];
    return term;
}

const Term *term_operation(Terms *terms, IrOp op, const Term *const *operands)
{
    RuleType type = ir_op_table[op].result == 'b' ? TERM_BOOL : operands[ir_op_sizing_operand(op)]->type;
    return term_intern(terms, term_draft(terms, op, type, operands));
}

const Term *term_float_bits(Terms *terms, const Term *value)
{
    RuleType type = {IR_TYPE_INT, value->type.size};
    return term_intern(terms, term_draft(terms, IR_FLOAT_BITS, type, &value));
}

const Term *term_bits_float(Terms *terms, const Term *bits)
{
    RuleType type = {IR_TYPE_FLOAT, bits->type.size};
    return term_intern(terms, term_draft(terms, IR_BITS_FLOAT, type, &bits));
}

const Term *term_to_real(Terms *terms, const Term *value)
{
    return term_intern(terms, (Term){TERM_TO_REAL, TERM_REAL, true, .operands = {value}});
}

const Term *term_to_float(Terms *terms, const Term *value, unsigned size)
{
    if (!value->is_real)
        return value;
    if (value->form == TERM_TO_REAL && value->operands[0]->type.size == size)
        return value->operands[0];
    return term_intern(terms, (Term){TERM_TO_FLOAT, {IR_TYPE_FLOAT, size}, .operands = {value}});
}

/* ---- Logic ---- */

const Term *term_true(Terms *terms)
{
    return term_constant(terms, TERM_BOOL, 1);
}

const Term *term_and(Terms *terms, const Term *a, const Term *b)
{
    if (a->form == TERM_CONSTANT)
        return a->bits ? b : a;
    if (b->form == TERM_CONSTANT)
        return b->bits ? a : b;
    return term_of(terms, IR_IAND, a, b);
}

const Term *term_select(Terms *terms, const Term *condition, const Term *a, const Term *b)
{
    if (condition->form == TERM_CONSTANT)
        return condition->bits ? a : b;
    return a == b ? a : term_of(terms, IR_BCSEL, condition, a, b);
}
