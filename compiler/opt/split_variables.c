/* Splits local structs, arrays and matrices into a variable for each member, down to vectors. One that is
 * only ever assigned whole stays as it is, since it can become an SSA value just so. */
#include "ir/builder.h"
#include "opt/passes.h"
#include "opt/variables.h"

enum {
    MOST_MEMBERS = 4096,
    /* Each whole load or store becomes one for each member. */
    MOST_SCALARS_IN_A_COPY = 512,
    MOST_SCALARS_COPIED = 1 << 16,
};

typedef struct {
    IrValue *variable;
    IrValue **members; /* made at first need */
    IrValues *pending;
} Split;

static bool should_split(IrValue *variable)
{
    const IrType *type = variable->type->element;
    if (!ir_type_is_composite(type) || type->lanes || !type->length || type->length > MOST_MEMBERS)
        return false;
    VariableUses uses = opt_survey_variable(variable);
    if (uses.escapes || uses.has_open_first_index)
        return false;
    uint64_t copies = uses.whole_loads + uses.whole_stores;
    if (copies &&
        (type->scalar_count > MOST_SCALARS_IN_A_COPY || copies * type->scalar_count > MOST_SCALARS_COPIED))
        return false;
    return uses.partial_stores || uses.has_open_index || (uses.partial_loads && uses.whole_stores > 1);
}

static IrValue *member_variable(Split *split, uint32_t member)
{
    if (!split->members[member]) {
        IrFunction *function = split->variable->block->function;
        const IrType *type = split->variable->type->element;
        IrValue *part = ir_local_variable(function, ir_member_type(type, member));
        part->flags = split->variable->flags;
        if (ir_find_decoration(type->annotations, member, SpvDecorationRelaxedPrecision))
            part->flags |= IR_FLAG_RELAXED;
        split->members[member] = part;
        array_push(function->shader->scratch, split->pending, part);
    }
    return split->members[member];
}

static void split_access(Split *split, IrValue *access)
{
    IrValue *part = member_variable(split, ir_operand(access, 1)->bits);
    if (access->operand_count == 2) {
        ir_replace(access, part);
        return;
    }
    ir_set_operand(access, 0, part);
    for (uint32_t i = 1; i < access->operand_count; i++)
        ir_set_operand(access, i, i + 1 < access->operand_count ? ir_operand(access, i + 1) : NULL);
    access->operand_count--;
}

static void split_load(Split *split, IrValue *load)
{
    IrBuilder builder = ir_builder_before(load);
    IrValue **members = arena_array(builder.shader->scratch, IrValue *, load->type->length);
    for (uint32_t i = 0; i < load->type->length; i++)
        members[i] = ir_load(&builder, member_variable(split, i));
    opt_replace(load, ir_construct(&builder, load->type, members));
}

static void split_store(Split *split, IrValue *store)
{
    IrBuilder builder = ir_builder_before(store);
    IrValue *value = ir_operand(store, 1);
    for (uint32_t i = 0; i < value->type->length; i++)
        ir_store(&builder, member_variable(split, i), ir_extract(&builder, value, i));
    ir_remove(store);
}

bool opt_split_variables(IrFunction *function, Optimizer *optimizer)
{
    Arena *scratch = function->shader->scratch;
    IrValues pending = {0};
    ir_foreach_instruction (instruction, function->blocks.items[0]) {
        if (instruction->op == IR_VARIABLE && !instruction->type->element->lanes)
            array_push(scratch, &pending, instruction);
    }

    bool progress = false;
    while (pending.count) {
        IrValue *variable = array_pop(&pending);
        const IrType *type = variable->type->element;
        /* A new variable for a device pointer would need to say whether that is aliased. */
        if ((!opt_is_for_machine(optimizer) && type->contents & IR_HOLDS_POINTER) || !should_split(variable))
            continue;
        Split split = {variable, arena_array(scratch, IrValue *, type->length), &pending};
        ir_foreach_use (use, variable) {
            if (use->user->op == IR_ACCESS)
                split_access(&split, use->user);
            else if (use->user->op == IR_LOAD)
                split_load(&split, use->user);
            else
                split_store(&split, use->user);
        }
        ir_remove(variable);
        progress = true;
    }
    return progress;
}
