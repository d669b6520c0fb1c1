/* Gives a function one return, outside every construct, so that it can be inlined.
 *
 * A return in a loop or a switch becomes a break, with `if (returned) return` after the construct. Then
 * `if (c) return; rest` becomes `if (c) {} else { rest }`. Drivers see through that far better than through
 * a loop that runs once, which is left for the shapes that ifs cannot express. */
#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"
#include "opt/ssa.h"

/* Each return may nest what follows it one level deeper. */
enum { MOST_RETURNS_AS_IFS = 48 };

static bool returns_value(const IrFunction *function)
{
    return function->return_type->kind != IR_TYPE_VOID;
}

static IrValue *build_return(IrBlock *block, IrValue *value)
{
    IrBuilder builder = ir_builder_at_end(block);
    return ir_build(&builder, IR_RETURN, NULL, value != NULL, &value);
}

/* Splits `merge` into its phis, which go on to `if_returned` or to the rest, and that rest. */
static IrBlock *insert_guard(IrBlock *merge, IrValue *first_guarded, IrValue *returned, IrBlock *if_returned)
{
    IrBlock *rest = cfg_split_block(first_guarded);
    ir_branch(merge, returned, if_returned, rest);
    merge->construct = IR_SELECTION;
    merge->origin = 0; /* those that returned now pass here too */
    return rest;
}

/* Guards go into merge blocks, which therefore must not head loops. */
static void separate_merges_from_loops(IrFunction *function)
{
    uint32_t count = function->blocks.count;
    for (uint32_t i = 0; i < count; i++) {
        IrBlock *header = function->blocks.items[i], *merge = header->merge;
        if (!merge || merge->construct != IR_LOOP)
            continue;
        IrBlocks sources = {0};
        for (uint32_t j = 0; j < merge->predecessors.count; j++) {
            if (!ir_dominates(merge, merge->predecessors.items[j]))
                array_push(function->shader->scratch, &sources, merge->predecessors.items[j]);
        }
        header->merge = cfg_gather_edges(merge, sources.items, sources.count);
    }
    ir_order_blocks(function);
}

/* ---- Loops and switches ---- */

/* Turns `returns` into breaks, and gives the one return that follows the construct instead. */
static IrValue *return_after(IrBlock *header, const IrValues *returns)
{
    IrFunction *function = header->function;
    IrShader *shader = function->shader;
    const IrType *boolean = ir_bool_type(shader);
    bool has_other_exits = header->merge;
    if (!has_other_exits)
        header->merge = ir_new_block(function);
    IrBlock *merge = header->merge;

    IrValue *returned = ir_phi(merge, boolean);
    IrValue *result = returns_value(function) ? ir_phi(merge, function->return_type) : NULL;
    for (uint32_t i = 0; i < returned->operand_count; i++)
        ir_set_operand(returned, i, ir_constant(shader, boolean, false));
    for (uint32_t i = 0; i < returns->count; i++) {
        IrBlock *block = returns->items[i]->block;
        IrValue *value = result ? ir_operand(returns->items[i], 0) : NULL;
        ir_remove_terminator(block);
        ir_jump(block, merge);
        ir_set_operand(returned, returned->operand_count - 1, ir_constant(shader, boolean, true));
        if (result)
            ir_set_operand(result, result->operand_count - 1, value);
    }
    if (!has_other_exits)
        return build_return(merge, result);

    IrBlock *exit = ir_new_block(function);
    merge->merge = insert_guard(merge, ir_first_non_phi(merge), returned, exit);
    return build_return(exit, result);
}

static void move_returns_out_of_breakables(IrFunction *function)
{
    Arena *scratch = function->shader->scratch;
    uint32_t count = function->blocks.count;
    IrValues *returns_in = arena_array(scratch, IrValues, count);
    for (uint32_t i = count; i-- > 0;) {
        IrBlock *block = function->blocks.items[i];
        IrValue *exit = returns_in[i].count ? return_after(block, &returns_in[i]) : block->last;
        IrBlock *outer = exit->op == IR_RETURN ? cfg_outer_breakable(block) : NULL;
        if (outer)
            array_push(scratch, &returns_in[outer->index], exit);
    }
    ir_order_blocks(function);
}

static void wrap_in_loop(IrFunction *function)
{
    IrBlock *entry = function->blocks.items[0], *body = cfg_split_block(entry->first);
    ir_foreach_instruction_safe (instruction, body) {
        if (instruction->op == IR_VARIABLE) {
            ir_unlink(instruction);
            ir_insert(entry, NULL, instruction);
        }
    }
    IrBlock *loop = ir_new_block(function);
    loop->construct = IR_LOOP;
    loop->origin = entry->origin;
    ir_jump(entry, loop);
    ir_jump(loop, body);
    ir_order_blocks(function);
}

/* ---- Ifs ---- */

/* A row of blocks and whole constructs, which ends by jumping to `exit` or not at all. */
typedef struct {
    IrBlock *start, *exit;
} Sequence;

typedef struct {
    IrFunction *function;
    IrValue *returned, *result; /* variables */
    ARRAY(Sequence) pending;
} Nester;

/* Whether all that lies outside loops and switches is a tree of ifs, each arm with one way out. */
static bool can_nest_as_ifs(const IrFunction *function)
{
    Bitset targets = cfg_construct_targets(function);
    uint32_t returns = 0;
    ir_foreach_block (block, function) {
        returns += block->last->op == IR_RETURN;
        if (block->construct == IR_LOOP || cfg_outer_breakable(block))
            continue;
        if (block->successors.count > 1 && !block->construct)
            return false;
        if (block->predecessors.count > 1 && !bitset_has(&targets, block->index))
            return false;
    }
    return returns <= MOST_RETURNS_AS_IFS;
}

/* Notes on each terminator whether it heads a construct with a return in it. */
static void mark_ifs_with_returns(IrFunction *function)
{
    ir_foreach_block (block, function)
        block->last->note.number = false;
    ir_foreach_block_reverse (block, function) {
        if (block->header && (block->last->op == IR_RETURN || block->last->note.number))
            block->header->last->note.number = true;
    }
}

static IrBlock *next_in_sequence(const IrBlock *block)
{
    if (block->construct)
        return block->merge;
    return block->successors.count ? block->successors.items[0] : NULL;
}

/* A new last block for the sequence. */
static IrBlock *add_join(Sequence sequence)
{
    for (IrBlock *block = sequence.start; block; block = next_in_sequence(block)) {
        if (next_in_sequence(block) == sequence.exit)
            return ir_split_edge(block, sequence.exit);
    }
    IrBlock *join = ir_new_block(sequence.exit->function);
    ir_jump(join, sequence.exit);
    return join;
}

static void add_sequence(Nester *nester, IrBlock *start, IrBlock *exit)
{
    array_push(nester->function->shader->scratch, &nester->pending, (Sequence){start, exit});
}

/* Makes the if at the start of `sequence` skip the rest once it has returned. */
static void nest_rest(Nester *nester, Sequence sequence)
{
    IrBlock *header = sequence.start, *merge = header->merge, *join = add_join(sequence);
    if (!merge || merge->predecessors.count == 1) {
        header->merge = join;
    } else {
        IrBuilder builder = ir_builder_before(ir_first_non_phi(merge));
        IrValue *returned = ir_load(&builder, nester->returned);
        add_sequence(nester, insert_guard(merge, builder.before, returned, join), join);
        merge->merge = join;
    }
    for (uint32_t i = 0; i < header->successors.count; i++)
        add_sequence(nester, header->successors.items[i], header->merge);
}

static void replace_return(Nester *nester, IrBlock *block, IrBlock *exit)
{
    IrBuilder builder = ir_builder_at_end(block);
    ir_store(&builder, nester->returned, ir_constant(builder.shader, ir_bool_type(builder.shader), true));
    if (nester->result)
        ir_store(&builder, nester->result, ir_operand(block->last, 0));
    cfg_jump_instead(block, exit);
}

/* A variable for device pointers must say whether they may alias. */
static IrValue *result_variable(IrFunction *function)
{
    IrValue *variable = ir_local_variable(function, function->return_type);
    const IrType *type = ir_innermost_element(function->return_type);
    if (type->kind == IR_TYPE_POINTER && type->storage == SpvStorageClassPhysicalStorageBuffer) {
        Arena *arena = function->shader->arena;
        IrDecoration aliased = {
            .opcode = SpvOpDecorate, .kind = SpvDecorationAliasedPointer, .member = IR_NO_MEMBER};
        IrAnnotations annotations = {.decorations = arena_copy(arena, &aliased, 1, sizeof aliased)};
        variable->annotations = arena_copy(arena, &annotations, 1, sizeof annotations);
    }
    return variable;
}

static void nest_as_ifs(IrFunction *function)
{
    mark_ifs_with_returns(function);
    IrBlock *entry = function->blocks.items[0], *exit = ir_new_block(function);
    exit->origin = entry->origin;
    IrBuilder builder = ir_builder_before(entry->first);
    const IrType *boolean = ir_bool_type(function->shader);
    Nester nester = {function, .returned = ir_local_variable(function, boolean)};
    ir_store(&builder, nester.returned, ir_constant(function->shader, boolean, false));
    if (returns_value(function))
        nester.result = result_variable(function);
    builder = ir_builder_at_end(exit);
    build_return(exit, nester.result ? ir_load(&builder, nester.result) : NULL);

    add_sequence(&nester, entry, exit);
    while (nester.pending.count) {
        Sequence sequence = array_pop(&nester.pending);
        IrBlock *block = sequence.start;
        if (!block || block == sequence.exit)
            continue;
        if (block->last->op == IR_RETURN)
            replace_return(&nester, block, sequence.exit);
        else if (block->construct && block->last->note.number)
            nest_rest(&nester, sequence);
        else
            add_sequence(&nester, next_in_sequence(block), sequence.exit);
    }
}

static bool has_nested_return(const IrFunction *function)
{
    ir_foreach_block (block, function) {
        if (block->last->op == IR_RETURN && block->header)
            return true;
    }
    return false;
}

bool opt_unify_returns(IrFunction *function)
{
    if (!has_nested_return(function))
        return false;
    separate_merges_from_loops(function);
    move_returns_out_of_breakables(function);
    if (has_nested_return(function) && can_nest_as_ifs(function)) {
        nest_as_ifs(function);
    } else if (has_nested_return(function)) {
        wrap_in_loop(function);
        move_returns_out_of_breakables(function);
    }
    ssa_repair(function);
    return true;
}
