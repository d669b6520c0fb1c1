/* Decides where in the normal form each block goes. */
#include "backend/lower/control_flow.h"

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

static Node *innermost_loop(Node *node)
{
    return node->repeats ? node : node->loop;
}

static void make_label(Node *node, Node *parent, Node **list)
{
    node->is_label = true;
    node->parent = parent;
    node->next_label = *list;
    *list = node;
}

static void choose_place(Node *nodes, Node *node)
{
    Node *dominator = &nodes[node->block->dominator->index], *left = innermost_loop(dominator);
    if (left != node->loop) {
        if (!left || left->loop != node->loop)
            ir_unsupported(node->block->function->shader, "a branch out of two loops");
        make_label(node, left, &left->labels_after_loop);
    } else if (node->way_count > 1 || dominator->block->last->op == IR_SWITCH) {
        make_label(node, dominator, &dominator->labels);
    }
}

Node *lower_plan_control_flow(IrFunction *function)
{
    ir_order_blocks(function);
    lower_gather_extracts(function);
    lower_prepare_switches(function);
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
        if (block->index)
            choose_place(nodes, node);
    }
    /* Inner switches first: what they start with is then one more use for an outer one to carry. */
    ir_foreach_block_reverse (block, function) {
        if (block->last->op == IR_SWITCH)
            lower_plan_switch(nodes, &nodes[block->index]);
    }
    ir_foreach_block (block, function)
        demote_phis(block);
    return nodes;
}
