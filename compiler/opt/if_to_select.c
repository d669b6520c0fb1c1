/* Runs both arms of a small if, and selects between their results. */
#include "ir/builder.h"
#include "opt/control_flow.h"
#include "opt/passes.h"

/* In scalar operations, for both arms together. A driver knows better what a branch costs it, so emitted
 * SPIR-V loses only the ifs that every driver would flatten. */
enum { SPIRV_BUDGET = 2, MACHINE_BUDGET = 16, ASKED_BUDGET = 999, TOO_COSTLY = 1000 };

typedef struct {
    const Optimizer *optimizer;
    const OptSpeculation *speculation; /* may be NULL */
    IrBlock *header;
    int budget;
} Flattener;

static unsigned cost_in_spirv(const IrValue *instruction)
{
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

/* Drivers count the arithmetic, however slow, but not what becomes a modifier. */
static unsigned cost_in_machine_code(const IrValue *instruction)
{
    switch (instruction->op) {
    case IR_PHI:
    case IR_SPIRV: return TOO_COSTLY; /* until it is translated */
    case IR_INTRINSIC:
    case IR_LOAD:
    case IR_INEG:
    case IR_IABS:
    case IR_FSAT: return 0;
    default:
        return MIN(cost_in_spirv(instruction),
                   ir_op_is_arithmetic(instruction->op) ? instruction->type->lanes : TOO_COSTLY);
    }
}

/* A driver speculates loads only after it has lowered these. */
static unsigned cost_of_lowering(IrOp op)
{
    return op == IR_FLRP || op == IR_FPOW ? 2 : op == IR_FDIV || op == IR_FEXP || op == IR_FLOG;
}

static unsigned cost_of(const Flattener *flattener, const IrValue *instruction)
{
    const OptSpeculation *speculation = flattener->speculation;
    if (ir_effects(instruction) &&
        !(speculation && speculation->is_safe(speculation, instruction, flattener->header)))
        return TOO_COSTLY;
    if (!opt_is_for_machine(flattener->optimizer))
        return cost_in_spirv(instruction);
    return cost_in_machine_code(instruction) + (speculation ? cost_of_lowering(instruction->op) : 0);
}

/* Takes the block's cost from the budget. */
static bool can_afford(Flattener *flattener, const IrBlock *block)
{
    enum { MOST_FREE_INSTRUCTIONS = 256 };
    int most = MOST_FREE_INSTRUCTIONS + flattener->budget;
    for (const IrValue *instruction = block->first; instruction != block->last;
         instruction = instruction->next) {
        flattener->budget -= (int)cost_of(flattener, instruction);
        if (flattener->budget < 0 || --most < 0)
            return false;
    }
    return true;
}

static bool is_in_row(const IrBlock *header, const IrBlock *block)
{
    return block->predecessors.count == 1 && block->index > header->index &&
           block->index < header->merge->index;
}

/* Follows a row of plain blocks from the header to its merge and adds up their cost. Returns the block that
 * enters the merge, or NULL if the arm is anything else or past the budget. */
static IrBlock *measure_arm(Flattener *flattener, IrBlock *block)
{
    IrBlock *header = flattener->header, *last = header;
    for (; block != header->merge; last = block, block = block->successors.items[0]) {
        if (block->construct || block->last->op != IR_JUMP || !is_in_row(header, block) ||
            !can_afford(flattener, block))
            return NULL;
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

static IrValue *select_for(IrBuilder *builder, const IrValue *phi, IrValue *condition,
                           IrValue *const values[2], const Optimizer *optimizer)
{
    /* A phi carries no fast-math mode, and choosing a value rounds nothing. */
    builder->flags = phi->flags & (IR_FLAG_PINNED | IR_FLAG_NON_UNIFORM);
    builder->freedoms = freedoms_of(values[0], optimizer) & freedoms_of(values[1], optimizer);
    IrValue *select = ir_arithmetic(builder, IR_BCSEL, ir_splat(builder, condition, phi->type->lanes),
                                    values[0], values[1]);
    select->declared_type = phi->declared_type;
    return select;
}

static IrValue *value_from(const IrValue *phi, const IrBlock *predecessor)
{
    return ir_operand(phi, ir_predecessor_index(phi->block, predecessor));
}

static int budget_for(const IrBlock *header, const Optimizer *optimizer)
{
    uint32_t control = ir_block_control(header);
    if (!opt_is_for_machine(optimizer) && control & SpvSelectionControlDontFlattenMask)
        return -1;
    if (!opt_is_for_machine(optimizer))
        return SPIRV_BUDGET;
    if (control & (SpvSelectionControlFlattenMask | SpvSelectionControlDontFlattenMask))
        return control & SpvSelectionControlFlattenMask ? ASKED_BUDGET : 0;
    return optimizer->options & OPT_BIT(FLATTEN_LESS) ? MACHINE_BUDGET / 2 : MACHINE_BUDGET;
}

static bool is_if(const IrBlock *header)
{
    return header->construct == IR_SELECTION && header->last->op == IR_BRANCH && header->merge;
}

static bool can_select(const IrBlock *merge)
{
    ir_foreach_phi (phi, merge) {
        if (!phi->type->lanes)
            return false;
    }
    return true;
}

static bool flatten(Flattener flattener)
{
    IrBlock *header = flattener.header, *merge = header->merge, *ends[2];
    for (unsigned arm = 0; arm < 2; arm++) {
        ends[arm] = measure_arm(&flattener, header->successors.items[arm]);
        if (!ends[arm])
            return false;
    }
    if (!can_select(merge))
        return false;

    hoist_arm(header, header->successors.items[0]);
    hoist_arm(header, header->successors.items[1]);
    IrBuilder builder = ir_builder_before(header->last);
    ir_foreach_phi (phi, merge) {
        IrValue *values[] = {value_from(phi, ends[0]), value_from(phi, ends[1])};
        ir_replace(phi, select_for(&builder, phi, ir_operand(header->last, 0), values, flattener.optimizer));
    }
    for (unsigned arm = 0; arm < 2; arm++) {
        if (ends[arm] != header)
            ir_remove_terminator(ends[arm]);
    }
    cfg_jump_instead(header, merge);
    cfg_drop_construct(header);
    return true;
}

/* ---- if (a) { cheap; if (b) x; } becomes cheap; if (a && b) x; ---- */

/* Which arm does nothing, or -1. `end` is the block from which it enters the merge. */
static int find_empty_arm(IrBlock *header, IrBlock **end)
{
    for (int side = 0; side < 2; side++) {
        IrBlock *arm = header->successors.items[side];
        *end = arm == header->merge ? header : arm;
        if (arm == header->merge || (is_in_row(header, arm) && !arm->construct && arm->first->op == IR_JUMP &&
                                     arm->successors.items[0] == header->merge))
            return side;
    }
    return -1;
}

/* The if that an arm starts with, after what is cheap; or NULL. */
static IrBlock *find_inner_if(Flattener *flattener, IrBlock *block)
{
    for (; is_in_row(flattener->header, block) && can_afford(flattener, block);
         block = block->successors.items[0]) {
        if (block->construct || block->last->op != IR_JUMP)
            return is_if(block) ? block : NULL;
    }
    return NULL;
}

/* The arm's last block, if nothing but phis follows the inner if; else NULL. */
static IrBlock *find_arm_end(const IrBlock *header, IrBlock *block)
{
    while (!block->construct && ir_first_non_phi(block)->op == IR_JUMP) {
        IrBlock *next = block->successors.items[0];
        if (next == header->merge)
            return block;
        if (!is_in_row(header, next) || next->first->op == IR_PHI)
            break;
        block = next;
    }
    return NULL;
}

static IrValue *condition_to_enter(IrBuilder *builder, const IrBlock *header, unsigned side)
{
    IrValue *condition = ir_operand(header->last, 0);
    return side ? ir_arithmetic(builder, IR_INOT, condition) : condition;
}

static bool collapse(Flattener flattener)
{
    IrBlock *header = flattener.header, *merge = header->merge, *skip, *inner_skip;
    int empty = find_empty_arm(header, &skip);
    IrBlock *inner = empty < 0 ? NULL : find_inner_if(&flattener, header->successors.items[!empty]);
    int inner_empty = inner ? find_empty_arm(inner, &inner_skip) : -1;
    IrBlock *end = inner_empty < 0 ? NULL : find_arm_end(header, inner->merge);
    if (!end || !can_select(merge))
        return false;
    /* What the inner if computes is no longer there when the outer condition fails. */
    ir_foreach_phi (phi, merge) {
        const IrValue *value = value_from(phi, end);
        if (value->block == inner->merge && value_from(value, inner_skip) != value_from(phi, skip))
            return false;
    }

    IrBuilder builder = ir_builder_before(inner->last);
    IrValue *enters = condition_to_enter(&builder, header, !empty);
    IrValue *both =
        ir_arithmetic(&builder, IR_IAND, enters, condition_to_enter(&builder, inner, !inner_empty));
    ir_set_operand(inner->last, 0, inner_empty ? both : ir_arithmetic(&builder, IR_INOT, both));
    ir_foreach_phi (phi, merge) {
        IrValue *values[] = {value_from(phi, end), value_from(phi, skip)};
        bool is_chosen = values[0]->block == inner->merge;
        ir_replace(phi,
                   is_chosen ? values[0] : select_for(&builder, phi, enters, values, flattener.optimizer));
    }
    IrBlock *arm = header->successors.items[!empty];
    if (skip != header)
        ir_remove_terminator(skip);
    cfg_jump_instead(header, arm);
    cfg_drop_construct(header);
    /* These now run as often as the header. */
    for (; arm != inner; arm = arm->successors.items[0])
        arm->origin = header->origin;
    inner->origin = header->origin;
    for (arm = inner->merge; arm != merge; arm = arm->successors.items[0])
        arm->origin = merge->origin;
    return true;
}

bool opt_flatten_ifs(IrFunction *function, const Optimizer *optimizer, const OptSpeculation *speculation)
{
    bool progress = false;
    /* Inner ifs first, so that a nest can go in one run. */
    ir_foreach_block_reverse (block, function) {
        if (!block->last || !is_if(block) || block->merge->predecessors.count != 2)
            continue;
        Flattener flattener = {optimizer, speculation, block, budget_for(block, optimizer)};
        if (flattener.budget >= 0)
            progress |= flatten(flattener) || (opt_is_for_machine(optimizer) && collapse(flattener));
    }
    return progress;
}

bool opt_if_to_select(IrFunction *function, Optimizer *optimizer)
{
    return opt_flatten_ifs(function, optimizer, NULL);
}
