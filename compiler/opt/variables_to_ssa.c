/* Turns local variables into SSA values. One walk forwards stores to loads inside each block; only what is
 * read before it is written there needs the SSA builder. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/passes.h"
#include "opt/ssa.h"
#include "opt/variables.h"

typedef struct {
    IrValue *variable;
    IrBlock *block;  /* where it was last met */
    IrValue *value;  /* what it holds there */
    IrValues loads;  /* whole loads of its value at the start of a block */
    IrValues stores; /* for each block that writes it, a whole store of the last value */
} Local;

/* Whether the variable is stored once, in front of all its loads, and so needs no phi and is never undefined.
 * Each instruction's note must be its position. */
static bool is_assigned_first(IrValue *variable, const VariableUses *uses)
{
    if (uses->whole_stores != 1 || uses->partial_loads || uses->partial_stores)
        return false;
    IrValue *store = NULL;
    ir_foreach_use (use, variable)
        store = use->user->op == IR_STORE ? use->user : store;
    ir_foreach_use (use, variable) {
        if (!ir_dominates(store->block, use->user->block) || use->user->note.number < store->note.number)
            return false;
    }
    return true;
}

static void number_accesses(IrFunction *function)
{
    uint32_t position = 0;
    ir_foreach_block (block, function) {
        ir_foreach_instruction (instruction, block) {
            if (instruction->op == IR_LOAD || instruction->op == IR_STORE)
                instruction->note.number = position++;
        }
    }
}

static bool can_promote(IrValue *variable, const Optimizer *optimizer, bool *is_numbered)
{
    const IrType *type = variable->type->element;
    VariableUses uses = opt_survey_variable(variable);
    if (uses.escapes || uses.has_open_index || (uses.partial_stores && !type->lanes))
        return false;
    if (uses.has_open_lane && opt_is_for_machine(optimizer))
        return false;
    /* Mesa crashes on an access through an OpUndef, even where it never runs. */
    if (!(type->contents & (IR_HOLDS_NON_DATA | (opt_is_for_machine(optimizer) ? 0 : IR_HOLDS_ADDRESS))))
        return true;
    if (!*is_numbered)
        number_accesses(variable->block->function);
    *is_numbered = true;
    return is_assigned_first(variable, &uses);
}

/* By block: the first block of its case, in the innermost switch of many cases. NULL if there is none such.
 */
static IrBlock **find_cases_of_wide_switches(const IrFunction *function)
{
    enum { MANY_CASES = 32 };
    IrBlock **cases = NULL;
    ir_foreach_block (block, function) {
        IrBlock *above = block->dominator;
        if (above && above->successors.count > MANY_CASES && block->header == above) {
            cases = cases ? cases : arena_array(function->shader->scratch, IrBlock *, function->blocks.count);
            cases[block->index] = block;
        } else if (cases) {
            cases[block->index] = cases[above->index];
        }
    }
    return cases;
}

/* How many operands the phi after a wide switch would have for the variable; 0 if it needs none. */
static uint32_t width_of_phi(const IrValue *variable, IrBlock *const *cases)
{
    const IrBlock *writer = NULL;
    bool is_shared = false;
    for (const IrUse *use = variable->uses; use; use = use->next) {
        const IrBlock *owner = cases[use->user->block->index];
        if (owner && use->user->op != IR_LOAD)
            writer = owner;
        is_shared |= owner != cases[variable->uses->user->block->index];
    }
    return writer && is_shared && variable->type->element->lanes ? writer->dominator->successors.count : 0;
}

/* Where many cases each write one of many variables, the phis would dwarf the function. Those variables stay,
 * until a code generator has made a row of ifs of the switch. */
static void spare_wide_phis(const IrFunction *function, IrValues *variables)
{
    enum { OPERANDS_PER_BLOCK = 32 };
    IrBlock **cases = variables->count > OPERANDS_PER_BLOCK ? find_cases_of_wide_switches(function) : NULL;
    uint64_t operands = 0;
    for (uint32_t i = 0; cases && i < variables->count; i++)
        operands += width_of_phi(variables->items[i], cases);
    if (operands <= (uint64_t)OPERANDS_PER_BLOCK * function->blocks.count)
        return;
    uint32_t count = 0;
    for (uint32_t i = 0; i < variables->count; i++) {
        variables->items[i]->note.data = NULL;
        if (!width_of_phi(variables->items[i], cases))
            variables->items[count++] = variables->items[i];
    }
    variables->count = count;
}

static IrValue *read_part(IrBuilder *builder, IrValue *value, const IrValue *access)
{
    for (uint32_t i = 1; i < access->operand_count; i++) {
        IrValue *index = ir_operand(access, i);
        if (opt_constant_member(value->type, index) >= 0)
            value = ir_extract(builder, value, index->bits);
        else
            value = ir_pure_spirv(builder, SpvOpVectorExtractDynamic, "OpVectorExtractDynamic",
                                  value->type->element, 2, (IrValue *[]){value, index});
    }
    return value;
}

static IrValue *write_lane(IrBuilder *builder, IrValue *vector, IrValue *index, IrValue *value)
{
    if (opt_constant_member(vector->type, index) >= 0)
        return ir_insert_member(builder, vector, index->bits, value);
    return ir_pure_spirv(builder, SpvOpVectorInsertDynamic, "OpVectorInsertDynamic", vector->type, 3,
                         (IrValue *[]){vector, value, index});
}

static IrValue *current_value(IrBuilder *builder, Local *local)
{
    if (local->block != builder->block) {
        local->block = builder->block;
        local->value = ir_load(builder, local->variable);
        array_push(builder->shader->scratch, &local->loads, local->value);
    }
    return local->value;
}

static void forward_load(Local *local, IrValue *load)
{
    IrValue *pointer = ir_operand(load, 0);
    if (local->block != load->block && pointer == local->variable && !(load->flags & IR_FLAG_NON_UNIFORM)) {
        local->block = load->block;
        local->value = load;
        array_push(load->block->function->shader->scratch, &local->loads, load);
        return;
    }
    IrBuilder builder = ir_builder_before(load);
    IrValue *value = current_value(&builder, local);
    opt_replace(load, pointer == local->variable ? value : read_part(&builder, value, pointer));
}

static void record_store(Local *local, IrValue *store)
{
    IrValue *pointer = ir_operand(store, 0);
    if (pointer != local->variable) {
        IrBuilder builder = ir_builder_before(store);
        IrValue *vector = current_value(&builder, local);
        ir_set_operand(store, 1, write_lane(&builder, vector, ir_operand(pointer, 1), ir_operand(store, 1)));
        ir_set_operand(store, 0, local->variable);
    }
    local->block = store->block;
    local->value = ir_operand(store, 1);
    IrValues *stores = &local->stores;
    if (stores->count && stores->items[stores->count - 1]->block == store->block)
        ir_remove(array_pop(stores));
    array_push(store->block->function->shader->scratch, stores, store);
}

/* Adds each variable to `met` at its first access. */
static void forward_within(IrBlock *block, IrValues *met)
{
    ir_foreach_instruction_safe (instruction, block) {
        if (instruction->op != IR_LOAD && instruction->op != IR_STORE)
            continue;
        IrValue *pointer = ir_operand(instruction, 0);
        IrValue *root = pointer->op == IR_ACCESS ? ir_operand(pointer, 0) : pointer;
        if (root->op != IR_VARIABLE || !root->block || !root->note.data)
            continue;
        if (!((Local *)root->note.data)->block)
            array_push(block->function->shader->scratch, met, root);
        if (instruction->op == IR_LOAD)
            forward_load(root->note.data, instruction);
        else
            record_store(root->note.data, instruction);
        if (pointer != root && !pointer->uses)
            ir_remove(pointer);
    }
}

static void connect_blocks(SsaBuilder *builder, const Local *local)
{
    IrValue *variable = local->variable;
    ssa_begin(builder, variable->type->element, variable->flags & (IR_FLAG_RELAXED | IR_FLAG_PINNED));
    for (uint32_t i = 0; local->loads.count && i < local->stores.count; i++)
        ssa_define(builder, local->stores.items[i]->block, ir_operand(local->stores.items[i], 1));
    /* One load's answer may be another load. As an operand it stays current while those are replaced. */
    for (uint32_t i = 0; i < local->loads.count; i++)
        ir_set_operand(local->loads.items[i], 0, ssa_value_at_start(builder, local->loads.items[i]->block));
    for (uint32_t i = 0; i < local->loads.count; i++)
        ir_replace(local->loads.items[i], ir_operand(local->loads.items[i], 0));
    for (uint32_t i = 0; i < local->stores.count; i++)
        ir_remove(local->stores.items[i]);
    ir_remove(variable);
}

bool opt_variables_to_ssa(IrFunction *function, Optimizer *optimizer)
{
    Arena *scratch = function->shader->scratch;
    IrValues variables = {0};
    ir_foreach_instruction (instruction, function->blocks.items[0]) {
        if (instruction->op == IR_VARIABLE)
            array_push(scratch, &variables, instruction);
    }
    spare_wide_phis(function, &variables);
    Local *locals = arena_array(scratch, Local, variables.count);
    uint32_t count = 0;
    bool is_numbered = false;
    for (uint32_t i = 0; i < variables.count; i++) {
        IrValue *variable = variables.items[i];
        variable->note.data = can_promote(variable, optimizer, &is_numbered) ? &locals[count] : NULL;
        if (variable->note.data)
            locals[count++].variable = variable;
    }
    if (!count)
        return false;

    IrValues met = {0};
    ir_foreach_block (block, function)
        forward_within(block, &met);
    SsaBuilder *builder = ssa_new_builder(function);
    /* New phis go in front, so this leaves them in the reverse order of their variables' first accesses. Mesa
     * then makes of them what it makes of the variables, and allocates the same registers. */
    array_foreach (IrValue *, variable, &met)
        connect_blocks(builder, (*variable)->note.data);
    for (uint32_t i = 0; i < count; i++) {
        if (!locals[i].block)
            ir_remove(locals[i].variable);
    }
    return true;
}
