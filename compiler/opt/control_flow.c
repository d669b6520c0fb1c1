#include "opt/control_flow.h"

#include "ir/builder.h"

Bitset cfg_construct_targets(const IrFunction *function)
{
    Bitset targets = bitset_new(function->shader->scratch, function->blocks.count);
    ir_foreach_block (block, function) {
        if (block->merge)
            bitset_add(&targets, block->merge->index);
        if (block->continue_target)
            bitset_add(&targets, block->continue_target->index);
    }
    return targets;
}

IrBlock *cfg_outer_breakable(const IrBlock *block)
{
    if (block->loop)
        return block->loop;
    IrBlock *header = block->header;
    while (header && header->last->op != IR_SWITCH)
        header = header->header;
    return header;
}

bool cfg_is_reached_plainly(const IrBlock *target, const IrBlock *header)
{
    for (uint32_t i = 0; target && i < target->predecessors.count; i++) {
        const IrBlock *source = target->predecessors.items[i];
        if (source == header || source->index >= target->index)
            continue;
        if (source->header != header || source->construct || source->last->op != IR_JUMP)
            return false;
    }
    return true;
}

void cfg_drop_construct(IrBlock *header)
{
    header->construct = IR_NO_CONSTRUCT;
    header->merge = header->continue_target = NULL;
    header->control = (Words){0};
    header->function->is_ordered = false;
}

static IrBlock *move_to_new_block(IrValue *first)
{
    IrBlock *tail = ir_new_block(first->block->function);
    ir_move_tail(first, tail);
    return tail;
}

IrBlock *cfg_split_block(IrValue *first)
{
    IrBlock *block = first->block, *tail = move_to_new_block(first);
    tail->construct = block->construct;
    tail->merge = block->merge;
    tail->control = block->control;
    cfg_drop_construct(block);
    return tail;
}

void cfg_isolate_loop_header(IrBlock *loop)
{
    IrBlock *body = move_to_new_block(ir_first_non_phi(loop));
    ir_jump(loop, body);
    /* A header may branch two ways into its loop; any other block needs a construct for that. */
    bool needs_construct = body->last->op == IR_BRANCH;
    for (uint32_t i = 0; i < body->successors.count; i++) {
        const IrBlock *target = body->successors.items[i];
        needs_construct &= target != loop->merge && target != loop->continue_target;
    }
    if (needs_construct)
        body->construct = IR_SELECTION;
}

IrBlock *cfg_gather_edges(IrBlock *target, IrBlock *const *sources, uint32_t source_count)
{
    IrBlock *gather = ir_new_block(target->function);
    ir_jump(gather, target);
    uint32_t edge = target->predecessors.count - 1;
    ir_foreach_phi (phi, target) {
        IrValue *part = ir_phi(gather, phi->type);
        part->flags = phi->flags;
        part->declared_type = phi->declared_type;
        ir_set_operand(phi, edge, part);
        phi->note.value = part;
    }

    IrValues incoming = {0};
    for (uint32_t i = 0; i < source_count; i++) {
        incoming.count = 0;
        edge = ir_predecessor_index(target, sources[i]);
        ir_foreach_phi (phi, target)
            array_push(target->function->shader->scratch, &incoming, ir_operand(phi, edge));
        ir_redirect(sources[i], target, gather);
        uint32_t next = 0;
        ir_foreach_phi (phi, target)
            ir_set_operand(phi->note.value, i, incoming.items[next++]);
    }
    return gather;
}

void cfg_jump_instead(IrBlock *block, IrBlock *target)
{
    uint32_t edge = ir_predecessor_index(target, block), origin = block->last->origin;
    bool had_edge = edge < target->predecessors.count;
    ir_foreach_phi (phi, target)
        phi->note.value = had_edge ? ir_operand(phi, edge) : NULL;
    ir_remove_terminator(block);
    ir_jump(block, target);
    block->last->origin = origin;
    ir_foreach_phi (phi, target) {
        if (had_edge)
            ir_set_operand(phi, phi->operand_count - 1, phi->note.value);
    }
}

/* Whether the arm is one block that leaves its loop, switch or function. */
static bool leaves_at_once(const IrBlock *arm)
{
    return !arm->construct && arm->successors.count <= 1 &&
           !(arm->successors.count && arm->loop && arm->successors.items[0] == arm->loop->continue_target);
}

/* Whether no case falls through, so that any one of them can stand outside. */
static bool has_separate_arms(const IrBlock *header, const Bitset *targets)
{
    for (uint32_t i = 0; i < header->successors.count; i++) {
        const IrBlock *arm = header->successors.items[i];
        if (!bitset_has(targets, arm->index) && arm->predecessors.count > 1)
            return false;
    }
    return true;
}

bool cfg_supply_merges(IrFunction *function)
{
    Bitset targets = {0};
    bool progress = false;
    ir_foreach_block (header, function) {
        if (header->construct != IR_SELECTION || header->merge)
            continue;
        if (!targets.words)
            targets = cfg_construct_targets(function);
        if (!has_separate_arms(header, &targets))
            continue;
        for (uint32_t i = 0; i < header->successors.count; i++) {
            IrBlock *arm = header->successors.items[i];
            if (!bitset_has(&targets, arm->index) && (!header->merge || !leaves_at_once(arm)))
                header->merge = arm;
        }
        if (!header->merge && header->last->op == IR_BRANCH)
            cfg_drop_construct(header);
        progress |= header->merge || !header->construct;
    }
    function->is_ordered &= !progress;
    ir_order_blocks(function);
    return progress;
}
