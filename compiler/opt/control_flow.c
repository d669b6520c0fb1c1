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

/* ---- Copying ---- */

typedef struct {
    IrFunction *into;
    const IrFunction *from;
    uint32_t first, end;
    uint32_t first_copy; /* its index in `into` */
} Copier;

static bool is_copied(const Copier *copier, const IrBlock *block)
{
    return block && block->function == copier->from && block->index >= copier->first &&
           block->index < copier->end;
}

static IrBlock *copy_of_block(const Copier *copier, IrBlock *block)
{
    if (!is_copied(copier, block))
        return block;
    return copier->into->blocks.items[block->index - copier->first + copier->first_copy];
}

static IrValue *copy_of_value(const Copier *copier, IrValue *value)
{
    bool is_argument = value->op == IR_PARAMETER && copier->from != copier->into;
    return is_argument || is_copied(copier, value->block) ? value->note.value : value;
}

static void copy_instructions(const Copier *copier, IrBlock *block)
{
    IrBlock *copy = copy_of_block(copier, block);
    IrValue *start = block->index == copier->first ? ir_first_non_phi(block) : block->first;
    for (IrValue *original = start; original; original = original->next) {
        IrValue *clone = ir_clone_value(copier->into->shader, original);
        for (uint32_t i = 0; original->op != IR_PHI && i < original->operand_count; i++)
            ir_set_operand(clone, i, copy_of_value(copier, ir_operand(original, i)));
        ir_insert(copy, NULL, clone);
        original->note.value = clone;
    }
}

static void copy_leaving_edge(const Copier *copier, IrBlock *block, IrBlock *target)
{
    IrBlock *copy = copy_of_block(copier, block);
    ir_add_successor(copy, target);
    if (target->first->op != IR_PHI)
        return;
    uint32_t edge = ir_predecessor_index(target, block), new_edge = ir_predecessor_index(target, copy);
    ir_foreach_phi (phi, target)
        ir_set_operand(phi, new_edge, copy_of_value(copier, ir_operand(phi, edge)));
}

static void copy_edges(const Copier *copier, IrBlock *block)
{
    Arena *arena = copier->into->shader->arena;
    IrBlock *copy = copy_of_block(copier, block);
    copy->construct = block->construct;
    copy->control = block->control;
    copy->merge = copy_of_block(copier, block->merge);
    copy->continue_target = copy_of_block(copier, block->continue_target);
    for (uint32_t i = 0; i < block->successors.count; i++) {
        IrBlock *target = block->successors.items[i];
        if (is_copied(copier, target) && target->index != copier->first)
            array_push(arena, &copy->successors, copy_of_block(copier, target));
        else
            copy_leaving_edge(copier, block, target);
    }
    if (block->index == copier->first)
        return;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        array_push(arena, &copy->predecessors, copy_of_block(copier, block->predecessors.items[i]));
    ir_foreach_phi (phi, block) {
        for (uint32_t i = 0; i < phi->operand_count; i++)
            ir_set_operand(phi->note.value, i, copy_of_value(copier, ir_operand(phi, i)));
    }
}

IrBlock *cfg_copy_blocks(IrFunction *into, const IrFunction *from, uint32_t first, uint32_t end)
{
    Copier copier = {into, from, first, end, into->blocks.count};
    for (uint32_t i = first; i < end; i++)
        ir_new_block(into)->origin = from->blocks.items[i]->origin;
    for (uint32_t i = first; i < end; i++)
        copy_instructions(&copier, from->blocks.items[i]);
    for (uint32_t i = first; i < end; i++)
        copy_edges(&copier, from->blocks.items[i]);
    return into->blocks.items[copier.first_copy];
}
