/* Turns a run-time index into a small local array into a binary search among constant ones, so that the array
 * can live in registers. The optimizer then turns the lowest ifs into selects. */
#include "backend/lower/passes.h"
#include "opt/control_flow.h"
#include "opt/variables.h"

/* Up to so many elements the whole search would become selects, which translation makes at once. */
enum { SELECTED_ELEMENTS = 4 };

/* The operand of an access chain that is the first such index, or 0. */
static uint32_t find_open_index(const IrValue *access, uint32_t *length)
{
    const IrType *type = ir_operand(access, 0)->type->element;
    for (uint32_t i = 1; i < access->operand_count; i++) {
        const IrValue *index = ir_operand(access, i);
        *length = type->length;
        if (index->op != IR_CONSTANT && type->length > SELECTED_ELEMENTS)
            return i;
        type = ir_member_type(type, type->kind == IR_TYPE_STRUCT ? index->bits : 0);
    }
    return 0;
}

/* Else it may be a constant table. Needs the survey. */
static bool is_computed(const IrValue *variable)
{
    ir_foreach_use (use, variable) {
        const IrValue *user = use->user;
        if (user->op == IR_STORE && !ir_is_closed_constant(ir_operand(user, 1)))
            return true;
        ir_foreach_use (inner, user) {
            uint32_t length;
            if (user->op == IR_ACCESS && inner->user->op == IR_STORE &&
                (!ir_is_closed_constant(ir_operand(inner->user, 1)) || find_open_index(user, &length)))
                return true;
        }
    }
    return false;
}

static bool needs_search(const Lowering *lowering, IrValue *variable)
{
    if (variable->op != IR_VARIABLE ||
        variable->type->element->scalar_count > lowering->options.select_array_limit ||
        variable->type->element->contents & (IR_HOLDS_NON_DATA | IR_HOLDS_ADDRESS))
        return false;
    VariableUses uses = opt_survey_variable(variable);
    return !uses.escapes && uses.has_open_index && is_computed(variable);
}

/* Does what `user` does, to the element from `first` to `end` - 1 that the index chooses. */
static IrValue *search(IrBuilder *builder, const IrValue *user, uint32_t operand, uint32_t first,
                       uint32_t end)
{
    IrValue *index = ir_operand(ir_operand(user, 0), operand);
    if (end - first == 1) {
        IrValue *access = ir_clone_value(builder->shader, ir_operand(user, 0)),
                *copy = ir_clone_value(builder->shader, user);
        ir_set_operand(access, operand, ir_constant(builder->shader, index->type, first));
        ir_set_operand(copy, 0, access);
        ir_insert(builder->block, NULL, access);
        ir_insert(builder->block, NULL, copy);
        return copy;
    }
    IrBlock *header = builder->block, *arms[2];
    IrValue *results[2];
    uint32_t bounds[] = {first, (first + end) / 2, end};
    IrValue *is_low = emit_int(builder, IR_ULT, index, bounds[1]);
    for (unsigned side = 0; side < 2; side++)
        arms[side] = ir_new_block(header->function);
    ir_branch(header, is_low, arms[0], arms[1]);
    header->construct = IR_SELECTION;
    header->merge = ir_new_block(header->function);
    header->merge->origin = header->origin;
    for (unsigned side = 0; side < 2; side++) {
        builder->block = arms[side];
        results[side] = search(builder, user, operand, bounds[side], bounds[side + 1]);
        ir_jump(builder->block, header->merge);
    }
    builder->block = header->merge;
    IrValue *phi = user->op == IR_LOAD ? ir_phi(header->merge, user->type) : NULL;
    for (unsigned side = 0; phi && side < 2; side++)
        ir_set_operand(phi, side, results[side]);
    return phi;
}

static void replace_by_search(IrValue *user)
{
    IrValue *access = ir_operand(user, 0);
    uint32_t length = 0, operand = find_open_index(access, &length);
    if (user->block->construct == IR_LOOP)
        cfg_isolate_loop_header(user->block);
    IrBuilder builder = ir_builder_before(user);
    IrBlock *rest = cfg_split_block(user);
    builder.before = NULL;
    IrValue *result = search(&builder, user, operand, 0, length);
    ir_jump(builder.block, rest);
    ir_replace(user, result);
    if (!access->uses)
        ir_remove(access);
}

bool lower_search_arrays(Lowering *lowering)
{
    if (!lowering->options.habits.searches_arrays)
        return false;
    IrFunction *function = lowering->function;
    IrValues variables = {0}, users = {0};
    Arena *scratch = lowering->shader->scratch;
    ir_foreach_instruction (variable, function->blocks.items[0]) {
        if (variable->op == IR_VARIABLE)
            array_push(scratch, &variables, variable);
    }
    Bitset searched = bitset_new(scratch, lowering->shader->value_count);
    bool progress = false;
    for (uint32_t i = 0; i < variables.count; i++)
        progress |=
            needs_search(lowering, variables.items[i]) && bitset_add(&searched, variables.items[i]->index);

    for (uint32_t i = 0; progress && i < function->blocks.count; i++) {
        ir_foreach_instruction (user, function->blocks.items[i]) {
            IrValue *pointer = user->op == IR_LOAD || user->op == IR_STORE ? ir_operand(user, 0) : NULL;
            uint32_t length;
            if (pointer && pointer->op == IR_ACCESS && ir_operand(pointer, 0)->op == IR_VARIABLE &&
                bitset_has(&searched, ir_operand(pointer, 0)->index) && find_open_index(pointer, &length))
                array_push(scratch, &users, user);
        }
    }
    /* Last first, so that each split moves only a short tail. */
    while (users.count)
        replace_by_search(array_pop(&users));
    return progress;
}
