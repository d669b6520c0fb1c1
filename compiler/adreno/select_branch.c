/* Instruction selection: branches, and the predicates that they read.
 *
 * A branch waits long for its predicate. So, as in Turnip, that is computed where its condition is, and kept
 * for later branches while one of the four registers is free. */
#include "adreno/select.h"

enum {
    ALL_PREDICATES = 0xf,
    ONLY_X = 0x1,          /* predication takes no other */
    LOOP_PREDICATES = 0xc, /* the blocks of a loop that are still to come must find the others free */
    FARTHEST = 64,         /* blocks from one use of a predicate to the next */
};

static uint32_t last_block_to_keep(const IrBlock *home, IrBlock *block)
{
    uint32_t last = block->index;
    for (const IrBlock *loop = ir_innermost_loop(block);
         loop && loop->index > home->index && last - block->index <= FARTHEST;
         loop = ir_innermost_loop(loop->dominator))
        last = loop->continue_target->index;
    return last;
}

/* Takes one of the registers in `allowed` from the end of block `first` until `block` needs it no more. */
static bool reserve(Selector *selector, SelectPredicate *predicate, uint32_t first, IrBlock *block,
                    unsigned allowed)
{
    uint32_t last = last_block_to_keep(predicate->home, block);
    if (last - block->index > FARTHEST || block->index > first + FARTHEST)
        return false;
    allowed &= last > block->index ? LOOP_PREDICATES : ALL_PREDICATES;
    /* Discards and votes need one for a moment. So p0.x passes through no block of theirs. */
    if (predicate->home != block && selector->has_other_predicates)
        allowed &= ~ONLY_X;
    for (uint32_t i = first; i <= last; i++)
        allowed &= ~selector->taken_predicates[i];
    if (!allowed)
        return false;
    /* What lives long leaves p0.x to the ifs on its way. */
    predicate->reg = predicate->home == block && !predicate->is_shared ? (unsigned)__builtin_ctz(allowed)
                                                                       : adreno_mask_length(allowed) - 1;
    predicate->last_block = last;
    for (uint32_t i = first; i <= last; i++)
        selector->taken_predicates[i] |= 1U << predicate->reg;
    return true;
}

static MachineValue compute_in(Selector *selector, const IrValue *condition, const IrBlock *home)
{
    MachineBuilder builder = selector->builder;
    MachineBlock *block = selector->program->blocks.items[home->index];
    if (block == builder.block)
        return select_predicate(selector, condition, true).value;
    select_forget_copies(selector);
    selector->builder = machine_at_exit(block, MACHINE_LOGICAL);
    selector->builder.origin = condition->origin;
    MachineValue predicate = select_predicate(selector, condition, true).value;
    select_forget_copies(selector);
    selector->builder = builder;
    return predicate;
}

/* The operand holds if the condition fails. */
static MachineOperand select_opposite(Selector *selector, const IrValue *condition, IrBlock *block,
                                      unsigned allowed)
{
    bool is_negated = true;
    condition = select_skip_negations(selector, condition, &is_negated);
    SelectPredicate *known = &selector->predicates[condition->index];
    bool may_keep = selector->generator->keeps_predicates && condition->block;
    if (!may_keep || !known->value || !ir_dominates(known->home, block) || !(allowed >> known->reg & 1) ||
        (known->last_block < block->index &&
         !reserve(selector, known, known->last_block + 1, block, 1U << known->reg))) {
        *known =
            (SelectPredicate){.home = condition->block, .is_shared = may_keep && !ir_has_one_use(condition)};
        if (!may_keep || !reserve(selector, known, known->home->index, block, allowed)) {
            known->home = block;
            if (!reserve(selector, known, block->index, block, allowed))
                reserve(selector, known, block->index, block, ALL_PREDICATES);
        }
        known->value = compute_in(selector, condition, known->home);
        machine_value(selector->program, known->value)->hint = known->reg;
    }
    MachineOperand operand = machine_use(selector->program, known->value);
    operand.modifiers = is_negated ? MODIFIER_NEGATE : 0;
    return operand;
}

/* The branch is taken to the false arm. */
void select_branch(Selector *selector, const IrValue *branch)
{
    bool is_negated = false;
    const IrValue *condition = ir_operand(branch, 0);
    const IrValue *logic = select_skip_negations(selector, condition, &is_negated);
    IrBlock *block = branch->block;
    bool is_divergent = lower_is_divergent(selector->generator->lowering, branch);
    AdrenoInstruction form = {.opcode = OP_BR, .flags = is_divergent ? FLAG_DIVERGENT : 0};
    MachineOperand predicates[2];
    selector->builder.origin = branch->origin;
    if ((logic->op == IR_IAND || logic->op == IR_IOR) && select_is_open(selector, logic) &&
        (selector->predicates[logic->index].is_split || adreno_decides_only_branches(logic))) {
        selector->predicates[logic->index].is_split = true;
        form.opcode = (logic->op == IR_IAND) != is_negated ? OP_BRAO : OP_BRAA;
        for (unsigned i = 0; i < 2; i++) {
            predicates[i] = select_opposite(selector, ir_operand(logic, i), block, ALL_PREDICATES);
            predicates[i].modifiers ^= is_negated ? MODIFIER_NEGATE : 0;
        }
    } else {
        bool may_predicate =
            is_divergent && block->merge->index == block->index + 3 && block->merge->predecessors.count == 2;
        predicates[0] = select_opposite(selector, condition, block, may_predicate ? ONLY_X : ALL_PREDICATES);
    }
    MachineInstruction *instruction =
        select_emit(selector, form, 0, adreno_source_count(form.opcode), predicates);
    instruction->flags = MACHINE_TERMINATOR;
    instruction->target = selector->program->blocks.items[block->successors.items[1]->index];
}

void adreno_keep_predicates(AdrenoGenerator *generator)
{
    generator->keeps_predicates = true;
}
