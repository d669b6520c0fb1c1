/* Makes use of a condition that is tested more than once. For machine code only: a driver does this itself.
 */
#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"

/* ---- Inside an arm, its condition is a constant ---- */

/* Of the branch that is the only way into the block, if something else uses it too; else NULL. */
static const IrValue *shared_condition(const IrBlock *block)
{
    const IrValue *branch = block->predecessors.count == 1 ? block->predecessors.items[0]->last : NULL;
    const IrValue *condition = branch && branch->op == IR_BRANCH ? ir_operand(branch, 0) : NULL;
    return condition && condition->block && !ir_has_one_use(condition) ? condition : NULL;
}

static bool has_shared_condition(const IrFunction *function)
{
    ir_foreach_block (block, function) {
        if (shared_condition(block))
            return true;
    }
    return false;
}

/* `arms` has, for each condition, the latest block that is entered by it. */
static bool use_known(IrValue *instruction, const IrBlock *const *arms, uint32_t value_count)
{
    IrShader *shader = instruction->block->function->shader;
    bool progress = false;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const IrValue *operand = ir_operand(instruction, i);
        const IrBlock *arm = operand->index < value_count ? arms[operand->index] : NULL;
        if (arm && ir_dominates(arm, instruction->block)) {
            bool holds = arm->predecessors.items[0]->successors.items[0] == arm;
            ir_set_operand(instruction, i, ir_constant(shader, operand->type, holds));
            progress = true;
        }
    }
    return progress;
}

bool opt_use_known_conditions(IrFunction *function, Optimizer *optimizer)
{
    if (!opt_is_for_machine(optimizer) || !has_shared_condition(function))
        return false;
    uint32_t value_count = function->shader->value_count;
    const IrBlock **arms = arena_array(function->shader->scratch, const IrBlock *, value_count);
    bool progress = false;
    ir_foreach_block (block, function) {
        const IrValue *condition = shared_condition(block);
        if (condition)
            arms[condition->index] = block;
        ir_foreach_instruction (instruction, block) {
            IrOp op = instruction->op;
            if (op == IR_BRANCH || op == IR_BCSEL ||
                (instruction->type->kind == IR_TYPE_BOOL && op != IR_PHI))
                progress |= use_known(instruction, arms, value_count);
        }
    }
    return progress;
}

/* ---- if (c) a; if (c) b; becomes if (c) { a; b; } ---- */

static bool is_whole_if(const IrBlock *header)
{
    return header->construct == IR_SELECTION && header->last->op == IR_BRANCH && header->merge &&
           header->merge->predecessors.count == 2;
}

/* The arm, 0 or 1, from which an edge into the merge comes. */
static unsigned side_of(const IrBlock *header, const IrBlock *source)
{
    const IrBlock *first = header->successors.items[0];
    return source == header ? first != header->merge : first == header->merge || !ir_dominates(first, source);
}

enum { AFTER = 2, ELSEWHERE };

/* Where a use lies: in an arm of the if, after it, or behind a break. */
static unsigned place_of(const IrBlock *header, const IrUse *use)
{
    const IrBlock *block = ir_use_block(use);
    if (block == header)
        return use->user->block == header->merge ? side_of(header, block) : ELSEWHERE;
    for (unsigned side = 0; side < 2; side++) {
        if (header->successors.items[side] != header->merge &&
            ir_dominates(header->successors.items[side], block))
            return side;
    }
    return ir_dominates(header->merge, block) ? AFTER : ELSEWHERE;
}

static bool has_both_sides(const IrBlock *header)
{
    IrBlock *const *ends = header->merge->predecessors.items;
    return side_of(header, ends[0]) != side_of(header, ends[1]);
}

static bool can_join(const IrBlock *first)
{
    const IrBlock *second = first->merge;
    if (!is_whole_if(first) || !is_whole_if(second) || ir_first_non_phi(second) != second->last ||
        ir_operand(first->last, 0) != ir_operand(second->last, 0) || !has_both_sides(first) ||
        !has_both_sides(second))
        return false;
    ir_foreach_phi (phi, second) {
        ir_foreach_use (use, phi) {
            if (place_of(second, use) == ELSEWHERE)
                return false;
        }
    }
    return true;
}

/* Gives the uses of a phi between the two ifs what comes their way. */
static void dissolve(IrValue *phi, unsigned true_edge)
{
    IrBlock *second = phi->block, *merge = second->merge;
    IrValue *values[] = {ir_operand(phi, true_edge), ir_operand(phi, !true_edge), [AFTER] = NULL};
    ir_foreach_use (use, phi) {
        unsigned place = place_of(second, use);
        if (!values[place]) {
            values[place] = ir_phi(merge, phi->type);
            values[place]->flags = phi->flags;
            values[place]->declared_type = phi->declared_type;
            for (unsigned i = 0; i < 2; i++)
                ir_set_operand(values[place], i, values[side_of(second, merge->predecessors.items[i])]);
        }
        ir_set_operand(use->user, use - use->user->operands, values[place]);
    }
    ir_remove(phi);
}

static void join(IrBlock *first)
{
    IrBlock *second = first->merge, *ends[2], *starts[2];
    unsigned true_edge = side_of(first, second->predecessors.items[0]);
    ir_foreach_phi (phi, second)
        dissolve(phi, true_edge);
    for (unsigned side = 0; side < 2; side++) {
        ends[side] = second->predecessors.items[true_edge ^ side];
        starts[side] = second->successors.items[side];
    }
    for (unsigned side = 0; side < 2; side++) {
        if (starts[side]->first->op == IR_PHI || starts[side]->predecessors.count > 1)
            starts[side] = ir_split_edge(second, starts[side]);
        ir_redirect(ends[side], second, starts[side]);
    }
    first->merge = second->merge;
    ir_remove_terminator(second);
    cfg_drop_construct(second);
}

bool opt_join_ifs(IrFunction *function, Optimizer *optimizer)
{
    /* A join leaves the dominators inside it out of date. */
    uint32_t count = opt_is_for_machine(optimizer) ? function->blocks.count : 0;
    bool progress = false;
    for (uint32_t i = 0; i < count; i++) {
        IrBlock *block = function->blocks.items[i];
        if (block->merge && can_join(block)) {
            join(block);
            i = block->merge->index;
            progress = true;
        }
    }
    return progress;
}
