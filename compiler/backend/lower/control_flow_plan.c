/* Decides where in the normal form each block goes. */
#include "backend/lower/control_flow.h"

/* A row of early exits or of cases would nest as deep as it is long, and each level costs a register or a
 * stack entry. So past this depth a block becomes a label at the top of its loop. Later rebuilds allow a
 * little more, so that they leave the first one's result alone. */
enum { DEPTH_LIMIT = 40, LATER_DEPTH_LIMIT = 56 };

static void demote_phis(IrBlock *block)
{
    ir_foreach_phi (phi, block) {
        IrValue *variable = ir_local_variable(block->function, phi->type);
        variable->flags |= phi->flags & IR_FLAG_RELAXED;
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            IrBuilder builder = ir_builder_at_end(block->predecessors.items[i]);
            ir_store(&builder, variable, ir_operand(phi, i));
        }
        IrBuilder builder = ir_builder_before(phi);
        ir_replace(phi, ir_load(&builder, variable));
    }
}

/* `conditions` has a NULL for each block, and is left so. */
static void lower_switch(IrBlock *block, IrValue **conditions)
{
    IrValue *terminator = block->last, *selector = ir_operand(terminator, 0);
    IrBuilder builder = ir_builder_before(terminator);
    uint32_t count = block->successors.count;
    IrBlock **targets = arena_copy(builder.shader->scratch, block->successors.items, count, sizeof *targets);
    for (uint32_t i = 1; i < count; i++) {
        if (targets[i] == targets[0])
            continue;
        IrValue **condition = &conditions[targets[i]->index];
        IrValue *is_case = emit_int(&builder, IR_IEQ, selector, terminator->cases[i - 1]);
        *condition = *condition ? emit(&builder, IR_IOR, *condition, is_case) : is_case;
    }
    ir_remove_terminator(block);
    for (uint32_t i = 1; i < count; i++) {
        IrValue **condition = &conditions[targets[i]->index];
        if (*condition) {
            IrBlock *next = ir_new_block(block->function);
            ir_branch(block, *condition, targets[i], next);
            block = next;
            *condition = NULL;
        }
    }
    ir_jump(block, targets[0]);
}

static void prepare(IrFunction *function)
{
    ir_order_blocks(function);
    lower_gather_extracts(function);
    uint32_t count = function->blocks.count;
    IrValue **conditions = arena_array(function->shader->scratch, IrValue *, count);
    ir_foreach_block (block, function)
        demote_phis(block);
    for (uint32_t i = 0; i < count; i++) {
        if (function->blocks.items[i]->last->op == IR_SWITCH)
            lower_switch(function->blocks.items[i], conditions);
    }
    ir_order_blocks(function);
}

static Node *innermost_loop(Node *node)
{
    return node->repeats ? node : node->loop;
}

static Node *top_inside(Node *node)
{
    return node->repeats ? node : node->top;
}

static void make_label(Node *node, Node *parent, Node **list)
{
    node->is_label = true;
    node->parent = parent;
    node->next_label = *list;
    *list = node;
}

/* A block must also move to the top if some way to it has. */
static bool must_move_to_top(Node *nodes, const Node *node, uint32_t depth_limit)
{
    const IrBlocks *predecessors = &node->block->predecessors;
    for (uint32_t i = 0; i < predecessors->count; i++) {
        Node *from = &nodes[predecessors->items[i]->index];
        if (from < node && top_inside(from) != node->top)
            return true;
    }
    return node->depth > depth_limit;
}

static void choose_place(Node *nodes, Node *node, uint32_t depth_limit)
{
    Node *dominator = &nodes[node->block->dominator->index], *left = innermost_loop(dominator);
    if (left != node->loop) {
        if (!left || left->loop != node->loop)
            ir_unsupported(node->block->function->shader, "a branch out of two loops");
        make_label(node, left, &left->labels_after_loop);
        node->top = left->top;
        node->depth = left->depth + (node->open_count != left->open_count);
        return;
    }
    Node *root = node->loop ? node->loop : nodes;
    bool is_nested = node->way_count == 1 ? dominator->block->last->op == IR_BRANCH
                                          : node->open_count != dominator->open_count;
    node->top = top_inside(dominator);
    node->depth = (dominator->repeats ? 0 : dominator->depth) + is_nested;
    if (must_move_to_top(nodes, node, depth_limit)) {
        make_label(node, root, &root->labels);
        node->top = node;
        node->depth = 1;
    } else if (node->way_count > 1) {
        make_label(node, dominator, &dominator->labels);
    }
}

/* The edges of a block that are open until their target, or the end. Breaks and back edges are not. */
static uint32_t count_open_edges(Node *nodes, Node *node)
{
    const Node *loop = innermost_loop(node);
    uint32_t count = node->block->last->op == IR_RETURN && !loop;
    for (uint32_t i = 0; i < node->block->successors.count; i++) {
        Node *target = &nodes[node->block->successors.items[i]->index];
        bool stays_open = target > node && target->loop == loop;
        target->open_count += stays_open;
        count += stays_open;
    }
    return count;
}

Node *lower_plan_control_flow(Lowering *lowering)
{
    IrFunction *function = lowering->function;
    prepare(function);
    Node *nodes = arena_array(function->shader->scratch, Node, function->blocks.count);
    ir_foreach_block (block, function) {
        Node *node = &nodes[block->index];
        node->block = block;
        node->loop = block->loop ? innermost_loop(&nodes[block->loop->index]) : NULL;
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            bool is_forward = block->predecessors.items[i]->index < block->index;
            node->way_count += is_forward;
            node->repeats |= !is_forward;
        }
    }

    /* A node's count is first of the open edges to it, and then of those that pass it. */
    nodes->top = nodes;
    uint32_t open_count = count_open_edges(nodes, nodes);
    for (Node *node = nodes + 1; node < nodes + function->blocks.count; node++) {
        node->open_count = open_count -= node->open_count;
        choose_place(nodes, node, lowering->is_rebuilt ? LATER_DEPTH_LIMIT : DEPTH_LIMIT);
        open_count += count_open_edges(nodes, node);
    }
    lowering->is_rebuilt = true;
    return nodes;
}
