#include "opt/variables.h"

#include "ir/builder.h"

IrValue *opt_join_access_chains(IrValue *outer)
{
    const IrValue *inner = ir_operand(outer, 0);
    IrValue *joined = ir_new_value(outer->block->function->shader, IR_ACCESS, outer->type,
                                   inner->operand_count + outer->operand_count - 1);
    for (uint32_t i = 0; i < inner->operand_count; i++)
        ir_set_operand(joined, i, ir_operand(inner, i));
    for (uint32_t i = 1; i < outer->operand_count; i++)
        ir_set_operand(joined, inner->operand_count + i - 1, ir_operand(outer, i));
    joined->flags = (inner->flags | outer->flags) & ~IR_FLAG_IN_BOUNDS;
    joined->flags |= inner->flags & outer->flags;
    joined->origin = outer->origin;
    joined->annotations = outer->annotations;
    ir_insert(outer->block, outer, joined);
    ir_replace(outer, joined);
    return joined;
}

static void count_use(const IrUse *use, bool is_whole, VariableUses *uses)
{
    const IrValue *user = use->user;
    bool is_plain = use == user->operands && !(user->flags & IR_FLAG_VOLATILE);
    if (is_plain && user->op == IR_LOAD)
        ++*(is_whole ? &uses->whole_loads : &uses->partial_loads);
    else if (is_plain && user->op == IR_STORE)
        ++*(is_whole ? &uses->whole_stores : &uses->partial_stores);
    else
        uses->escapes = true;
}

static void survey_indices(const IrValue *access, VariableUses *uses)
{
    const IrType *type = ir_operand(access, 0)->type->element;
    for (uint32_t i = 1; i < access->operand_count; i++) {
        int64_t member = opt_constant_member(type, ir_operand(access, i));
        if (member < 0) {
            uses->has_open_first_index |= i == 1;
            *(type->lanes ? &uses->has_open_lane : &uses->has_open_index) = true;
        }
        type = ir_member_type(type, MAX(member, 0));
    }
}

static void survey_access(IrValue *first, VariableUses *uses)
{
    IrValues joined = {0};
    for (IrValue *access = first; access; access = joined.count ? array_pop(&joined) : NULL) {
        uses->escapes |= access->operand_count == 1;
        if (access->uses)
            survey_indices(access, uses);
        ir_foreach_use (use, access) {
            if (use->user->op != IR_ACCESS) {
                count_use(use, false, uses);
                continue;
            }
            IrValue *longer = opt_join_access_chains(use->user);
            array_push(access->block->function->shader->scratch, &joined, longer);
        }
        if (!access->uses)
            ir_remove(access);
    }
}

VariableUses opt_survey_variable(IrValue *variable)
{
    VariableUses uses = {.escapes = variable->flags & IR_FLAG_VOLATILE};
    /* New uses go to the front of the list, so this loop does not meet the joined chains. */
    ir_foreach_use (use, variable) {
        if (use->user->op == IR_ACCESS)
            survey_access(use->user, &uses);
        else
            count_use(use, true, &uses);
    }
    return uses;
}

/* Replaces the loads through `pointer`, which leads into the constant `value`, if its indices are known. */
static bool fold_access(IrValue *pointer, IrValue *value)
{
    IrBuilder builder = ir_builder_before(pointer);
    for (uint32_t i = 1; i < pointer->operand_count; i++) {
        int64_t member = opt_constant_member(value->type, ir_operand(pointer, i));
        if (member < 0 || (value->op != IR_CONSTANT && value->op != IR_NULL))
            return false;
        value = ir_extract(&builder, value, member);
    }
    ir_foreach_use (use, pointer)
        ir_replace(use->user, value);
    ir_remove(pointer);
    return true;
}

bool opt_fold_loads(IrValue *variable, IrValue *value)
{
    bool progress = false;
    ir_foreach_use (use, variable) {
        if (use->user->op == IR_LOAD) {
            ir_replace(use->user, value);
            progress = true;
        } else {
            progress |= fold_access(use->user, value);
        }
    }
    return progress;
}
