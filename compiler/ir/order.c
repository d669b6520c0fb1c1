/* Block order, dominators and the nesting of constructs. */
#include "ir/cfg.h"
#include "util/bitset.h"

static Bitset find_reachable(const IrFunction *function, Arena *scratch)
{
    Bitset reachable = bitset_new(scratch, function->blocks.count);
    IrBlock **stack = arena_array(scratch, IrBlock *, function->blocks.count);
    uint32_t depth = 0;
    stack[depth++] = function->blocks.items[0];
    bitset_add(&reachable, 0);
    while (depth) {
        const IrBlock *block = stack[--depth];
        for (uint32_t i = 0; i < block->successors.count; i++) {
            if (bitset_add(&reachable, block->successors.items[i]->index))
                stack[depth++] = block->successors.items[i];
        }
    }
    return reachable;
}

static void empty_block(IrBlock *block)
{
    ir_remove_terminator(block);
    ir_foreach_instruction_reverse (instruction, block) {
        if (instruction->uses)
            ir_replace_uses(instruction, ir_undefined(block->function->shader, instruction->type));
        ir_remove(instruction);
    }
}

static bool is_among(const Bitset *blocks, const IrFunction *function, const IrBlock *block)
{
    return block && ir_block_at(function, block->index) == block && bitset_has(blocks, block->index);
}

static void drop_unreachable(IrFunction *function, Arena *scratch)
{
    Bitset reachable = find_reachable(function, scratch);
    ir_foreach_block (block, function) {
        if (!bitset_has(&reachable, block->index)) {
            empty_block(block);
            continue;
        }
        if (block->construct == IR_SELECTION && block->last && block->last->op == IR_JUMP) {
            block->construct = IR_NO_CONSTRUCT;
            block->control = (Words){0};
        }
        if (!block->construct || !is_among(&reachable, function, block->merge))
            block->merge = NULL;
        if (block->construct != IR_LOOP || !is_among(&reachable, function, block->continue_target))
            block->continue_target = NULL;
    }
}

/* What a depth-first search visits first ends up last. */
static IrBlock *child_to_visit(const IrBlock *block, uint32_t step)
{
    if (step < 2)
        return step == 0 ? block->merge : block->continue_target;
    return block->successors.items[block->successors.count + 1 - step];
}

static void sort_blocks(IrFunction *function, Arena *scratch)
{
    typedef struct {
        IrBlock *block;
        uint32_t step;
    } Frame;

    uint32_t total = function->blocks.count, depth = 0, finished = 0;
    Frame *stack = arena_array(scratch, Frame, total);
    IrBlock **post_order = arena_array(scratch, IrBlock *, total);
    Bitset visited = bitset_new(scratch, total);
    stack[depth++] = (Frame){function->blocks.items[0], 0};
    bitset_add(&visited, 0);
    while (depth) {
        Frame *top = &stack[depth - 1];
        if (top->step == top->block->successors.count + 2) {
            post_order[finished++] = stack[--depth].block;
            continue;
        }
        IrBlock *child = child_to_visit(top->block, top->step++);
        if (child && bitset_add(&visited, child->index))
            stack[depth++] = (Frame){child, 0};
    }

    function->blocks.count = finished;
    for (uint32_t i = 0; i < finished; i++) {
        function->blocks.items[i] = post_order[finished - 1 - i];
        function->blocks.items[i]->index = i;
    }
}

/* `found` dominates the predecessors of `join` seen so far, and every block that was passed on the way up
 * from them. Those hold the join's index in `enter`, so that no block is climbed twice for one join. */
static IrBlock *common_dominator(IrBlock *found, IrBlock *block, const IrBlock *join)
{
    while (found != block && block->enter != join->index) {
        IrBlock **lower = found->index > block->index ? &found : &block;
        (*lower)->enter = join->index;
        *lower = (*lower)->dominator;
    }
    return found;
}

/* Cooper, Harvey and Kennedy's method. Structured control flow is reducible, so one sweep that ignores back
 * edges is enough. */
static void find_dominators(IrFunction *function)
{
    ir_foreach_block (block, function) {
        IrBlock *dominator = NULL;
        block->enter = 0;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            IrBlock *predecessor = block->predecessors.items[i];
            if (predecessor->index < block->index)
                dominator = dominator ? common_dominator(dominator, predecessor, block) : predecessor;
        }
        if (block->index && !dominator)
            ir_unsupported(function->shader, "control flow that is not structured");
        block->dominator = dominator;
    }
}

static void number_dominator_tree(IrFunction *function, Arena *scratch)
{
    uint32_t *sizes = arena_array(scratch, uint32_t, function->blocks.count);
    ir_foreach_block_reverse (block, function) {
        sizes[block->index]++;
        if (block->dominator)
            sizes[block->dominator->index] += sizes[block->index];
    }
    /* `leave` grows as children claim their intervals. */
    ir_foreach_block (block, function) {
        block->enter = block->dominator ? block->dominator->leave : 0;
        block->leave = block->enter + 1;
        if (block->dominator)
            block->dominator->leave += sizes[block->index];
    }
}

static void place_beside(IrBlock *block, const IrBlock *sibling)
{
    block->header = sibling->header;
    block->loop = sibling->loop;
    block->in_continue = sibling->in_continue;
}

static void place_inside(IrBlock *block, IrBlock *header)
{
    place_beside(block, header);
    block->header = header;
    if (header->construct == IR_LOOP)
        block->loop = header;
}

static void find_constructs(IrFunction *function, Arena *scratch)
{
    Bitset placed = bitset_new(scratch, function->blocks.count);
    ir_foreach_block (block, function) {
        if (!block->dominator)
            place_beside(block, &(IrBlock){0});
        else if (!bitset_has(&placed, block->index) && block->dominator->construct)
            place_inside(block, block->dominator);
        else if (!bitset_has(&placed, block->index))
            place_beside(block, block->dominator);

        if (block->merge && bitset_add(&placed, block->merge->index))
            place_beside(block->merge, block);
        if (block->continue_target && block->continue_target != block) {
            bitset_add(&placed, block->continue_target->index);
            place_inside(block->continue_target, block);
            block->continue_target->in_continue = true;
        }
    }
}

void ir_order_blocks(IrFunction *function)
{
    if (function->is_ordered)
        return;
    Arena *scratch = function->shader->scratch;
    drop_unreachable(function, scratch);
    sort_blocks(function, scratch);
    find_dominators(function);
    number_dominator_tree(function, scratch);
    find_constructs(function, scratch);
    function->is_ordered = true;
}
