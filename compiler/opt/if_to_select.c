/* Runs both arms of a small if, and selects between their results. */
#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"

/* In scalar operations, for both arms together. A driver knows better what a branch costs it, so emitted
 * SPIR-V loses only the ifs that every driver would flatten. */
enum { SPIRV_BUDGET = 2, MACHINE_BUDGET = 16, ASKED_BUDGET = 64, TOO_COSTLY = 1000 };

static unsigned cost_of(const IrValue *instruction)
{
    if (ir_effects(instruction))
        return TOO_COSTLY;
    unsigned lanes = MAX(instruction->type->lanes, 1);
    switch (instruction->op) {
    case IR_PHI: return TOO_COSTLY;
    case IR_CONSTRUCT:
    case IR_EXTRACT:
    case IR_INSERT:
    case IR_COPY:
    case IR_FLOAT_BITS:
    case IR_BITS_FLOAT:
    case IR_FNEG:
    case IR_FABS: return 0;
    case IR_ACCESS: return instruction->flags & IR_FLAG_IN_BOUNDS ? TOO_COSTLY : 0;
    case IR_FDIV:
    case IR_FRCP:
    case IR_FSQRT:
    case IR_FRSQ:
    case IR_FEXP:
    case IR_FLOG:
    case IR_FEXP2:
    case IR_FLOG2:
    case IR_FSIN:
    case IR_FCOS: return 3 * lanes;
    case IR_FMOD:
    case IR_FREM:
    case IR_FPOW:
    case IR_UDIV:
    case IR_IDIV:
    case IR_UMOD:
    case IR_IMOD:
    case IR_IREM:
    case IR_SPIRV: return 8 * lanes;
    default: return lanes;
    }
}

/* Follows a row of plain blocks from `header` to its merge and adds up their cost. Returns the block that
 * enters the merge, or NULL if the arm is anything else or past the budget. */
static IrBlock *measure_arm(IrBlock *header, IrBlock *block, int *budget)
{
    enum { MOST_FREE_INSTRUCTIONS = 256 };
    unsigned count = 0;
    IrBlock *last = header;
    for (; block != header->merge; last = block, block = block->successors.items[0]) {
        if (block->construct || block->predecessors.count > 1 || block->last->op != IR_JUMP ||
            block->index <= header->index || block->index > header->merge->index)
            return NULL;
        for (const IrValue *instruction = block->first; instruction != block->last;
             instruction = instruction->next) {
            *budget -= cost_of(instruction);
            if (*budget < 0 || ++count > MOST_FREE_INSTRUCTIONS)
                return NULL;
        }
    }
    return last;
}

static void hoist_arm(IrBlock *header, IrBlock *block)
{
    for (; block != header->merge; block = block->successors.items[0]) {
        while (block->first != block->last) {
            IrValue *instruction = block->first;
            ir_unlink(instruction);
            ir_insert(header, header->last, instruction);
        }
    }
}

/* A select is written with a fast-math mode only if it chooses a result that was computed with one. */
static uint8_t freedoms_of(const IrValue *value, const Optimizer *optimizer)
{
    bool computes = ir_op_is_arithmetic(value->op) || value->op == IR_SPIRV;
    return computes || opt_is_for_machine(optimizer) ? value->freedoms : IR_FREEDOM_BY_DEFAULT;
}

static void select_results(IrBlock *header, IrBlock *const ends[2], const Optimizer *optimizer)
{
    IrBlock *merge = header->merge;
    uint32_t if_true = ir_predecessor_index(merge, ends[0]), if_false = ir_predecessor_index(merge, ends[1]);
    IrBuilder builder = ir_builder_before(header->last);
    ir_foreach_phi (phi, merge) {
        /* A phi carries no fast-math mode, and choosing a value rounds nothing. */
        builder.flags = phi->flags & (IR_FLAG_PINNED | IR_FLAG_NON_UNIFORM);
        builder.freedoms = freedoms_of(ir_operand(phi, if_true), optimizer) &
                           freedoms_of(ir_operand(phi, if_false), optimizer);
        IrValue *condition = ir_splat(&builder, ir_operand(header->last, 0), phi->type->lanes);
        IrValue *select =
            ir_arithmetic(&builder, IR_BCSEL, condition, ir_operand(phi, if_true), ir_operand(phi, if_false));
        select->declared_type = phi->declared_type;
        ir_replace(phi, select);
    }
}

static int budget_for(const IrBlock *header, const Optimizer *optimizer)
{
    uint32_t control = ir_block_control(header);
    if (control & SpvSelectionControlDontFlattenMask)
        return -1;
    if (!opt_is_for_machine(optimizer))
        return optimizer->recipe && optimizer->recipe->flattens ? MACHINE_BUDGET : SPIRV_BUDGET;
    return control & SpvSelectionControlFlattenMask ? ASKED_BUDGET : MACHINE_BUDGET;
}

static bool flatten(IrBlock *header, const Optimizer *optimizer)
{
    IrBlock *merge = header->merge;
    if (header->construct != IR_SELECTION || header->last->op != IR_BRANCH || !merge ||
        merge->predecessors.count != 2)
        return false;
    int budget = budget_for(header, optimizer);
    IrBlock *ends[2];
    for (unsigned arm = 0; arm < 2; arm++) {
        ends[arm] = budget < 0 ? NULL : measure_arm(header, header->successors.items[arm], &budget);
        if (!ends[arm])
            return false;
    }
    ir_foreach_phi (phi, merge) {
        if (!phi->type->lanes)
            return false;
    }

    hoist_arm(header, header->successors.items[0]);
    hoist_arm(header, header->successors.items[1]);
    select_results(header, ends, optimizer);
    for (unsigned arm = 0; arm < 2; arm++) {
        if (ends[arm] != header)
            ir_remove_terminator(ends[arm]);
    }
    cfg_jump_instead(header, merge);
    cfg_drop_construct(header);
    return true;
}

bool opt_if_to_select(IrFunction *function, Optimizer *optimizer)
{
    bool progress = false;
    /* Inner ifs first, so that a nest can go in one run. */
    ir_foreach_block_reverse (block, function)
        progress |= flatten(block, optimizer);
    return progress;
}
