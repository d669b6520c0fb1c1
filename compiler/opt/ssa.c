/* Phis go on the iterated dominance frontier (Cytron and others, 1991), but only when a use reaches them. */
#include "opt/ssa.h"

#include "ir/builder.h"
#include "ir/cfg.h"
#include "util/sort.h"

/* A block that defines the current variable, or may need a phi for it. */
typedef struct {
    uint32_t variable; /* the rest is stale unless this is the builder's */
    bool is_join;
    IrValue *definition, *phi;
} Site;

/* From position `start` in the dominator tree to the next span, `site` is the nearest dominating site. */
typedef struct {
    uint32_t start;
    IrBlock *site;
} Span;

struct SsaBuilder {
    IrFunction *function;
    Arena *scratch;
    IrBlocks *frontiers; /* by block; found at first need */
    Site *sites;         /* by block */

    uint32_t variable;
    const IrType *type;
    unsigned flags;
    IrBlocks site_blocks, open_sites;
    ARRAY(uint64_t) keys; /* for sorting the sites */
    ARRAY(Span) spans;
    IrValues empty_phis;
};

SsaBuilder *ssa_new_builder(IrFunction *function)
{
    Arena *scratch = function->shader->scratch;
    SsaBuilder *builder = arena_new(scratch, SsaBuilder);
    builder->function = function;
    builder->scratch = scratch;
    builder->sites = arena_array(scratch, Site, function->blocks.count);
    return builder;
}

void ssa_begin(SsaBuilder *builder, const IrType *type, unsigned flags)
{
    builder->variable++;
    builder->type = type;
    builder->flags = flags;
    builder->site_blocks.count = 0;
    builder->spans.count = 0;
}

static Site *add_site(SsaBuilder *builder, IrBlock *block)
{
    Site *site = &builder->sites[block->index];
    if (site->variable != builder->variable) {
        *site = (Site){.variable = builder->variable};
        array_push(builder->scratch, &builder->site_blocks, block);
    }
    return site;
}

void ssa_define(SsaBuilder *builder, IrBlock *block, IrValue *value)
{
    add_site(builder, block)->definition = value;
}

static void find_frontiers(SsaBuilder *builder)
{
    builder->frontiers = arena_array(builder->scratch, IrBlocks, builder->function->blocks.count);
    ir_foreach_block (join, builder->function) {
        for (uint32_t i = 0; i < join->predecessors.count; i++) {
            for (IrBlock *block = join->predecessors.items[i]; block != join->dominator;
                 block = block->dominator) {
                IrBlocks *frontier = &builder->frontiers[block->index];
                if (frontier->count && frontier->items[frontier->count - 1] == join)
                    break;
                array_push(builder->scratch, frontier, join);
            }
        }
    }
}

static void close_sites_before(SsaBuilder *builder, uint32_t position)
{
    IrBlocks *open = &builder->open_sites;
    while (open->count && open->items[open->count - 1]->leave <= position) {
        uint32_t end = array_pop(open)->leave;
        array_push(builder->scratch, &builder->spans,
                   (Span){end, open->count ? open->items[open->count - 1] : NULL});
    }
}

static void find_spans(SsaBuilder *builder)
{
    if (!builder->frontiers)
        find_frontiers(builder);
    IrBlocks *blocks = &builder->site_blocks;
    for (uint32_t i = 0; i < blocks->count; i++) {
        const IrBlocks *frontier = &builder->frontiers[blocks->items[i]->index];
        for (uint32_t j = 0; j < frontier->count; j++)
            add_site(builder, frontier->items[j])->is_join = true;
    }
    array_reserve(builder->scratch, &builder->keys, blocks->count);
    for (uint32_t i = 0; i < blocks->count; i++)
        builder->keys.items[i] = (uint64_t)blocks->items[i]->enter << 32 | blocks->items[i]->index;
    sort_keys(builder->scratch, builder->keys.items, blocks->count);

    array_push(builder->scratch, &builder->spans, (Span){0, NULL});
    for (uint32_t i = 0; i < blocks->count; i++) {
        IrBlock *block = builder->function->blocks.items[(uint32_t)builder->keys.items[i]];
        close_sites_before(builder, block->enter);
        array_push(builder->scratch, &builder->open_sites, block);
        array_push(builder->scratch, &builder->spans, (Span){block->enter, block});
    }
    close_sites_before(builder, UINT32_MAX);
}

static IrValue *phi_at(SsaBuilder *builder, IrBlock *block)
{
    Site *site = &builder->sites[block->index];
    if (!site->phi) {
        site->phi = ir_phi(block, builder->type);
        site->phi->flags = builder->flags;
        site->phi->declared_type = builder->type;
        array_push(builder->scratch, &builder->empty_phis, site->phi);
    }
    return site->phi;
}

/* The value at the end of `block`, which is NULL above the entry. */
static IrValue *look_up(SsaBuilder *builder, const IrBlock *block)
{
    uint32_t low = 0;
    for (uint32_t high = builder->spans.count; block && high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        if (builder->spans.items[middle].start <= block->enter)
            low = middle;
        else
            high = middle;
    }
    IrBlock *site = builder->spans.items[low].site;
    if (!site)
        return ir_undefined(builder->function->shader, builder->type);
    IrValue *definition = builder->sites[site->index].definition;
    return definition ? definition : phi_at(builder, site);
}

/* The definition at the end of `block`, if it lies in the few blocks that are the only way there. */
static const Site *nearby_definition(const SsaBuilder *builder, IrBlock **block)
{
    enum { MOST_STEPS = 4 };
    for (unsigned step = 0;; step++) {
        const Site *site = &builder->sites[(*block)->index];
        if (site->variable == builder->variable && site->definition)
            return site;
        if ((*block)->predecessors.count != 1 || step == MOST_STEPS)
            return NULL;
        *block = (*block)->predecessors.items[0];
    }
}

/* The value at the start of `block` if each way there has just defined it, else NULL. The frontier would lead
 * through all the constructs around, which in a deep nest takes far longer. */
static IrValue *find_nearby_value(SsaBuilder *builder, IrBlock *block)
{
    const Site *first = NULL;
    if (block->predecessors.count == 1) {
        block = block->predecessors.items[0];
        first = nearby_definition(builder, &block);
        if (first || block->predecessors.count == 1)
            return first ? first->definition : NULL;
    }
    bool is_join = false;
    for (uint32_t i = 0; i < block->predecessors.count; i++) {
        const Site *site = nearby_definition(builder, &(IrBlock *){block->predecessors.items[i]});
        if (!site)
            return NULL;
        is_join |= first && site != first;
        first = site;
    }
    if (!is_join)
        return first ? first->definition : NULL;
    add_site(builder, block)->is_join = true;
    IrValue *phi = phi_at(builder, block);
    for (uint32_t i = 0; builder->empty_phis.count && i < phi->operand_count; i++)
        ir_set_operand(phi, i,
                       nearby_definition(builder, &(IrBlock *){block->predecessors.items[i]})->definition);
    builder->empty_phis.count = 0;
    return phi;
}

static IrValue *find_value(SsaBuilder *builder, IrBlock *block, bool at_start)
{
    if (builder->site_blocks.count == 1) {
        const IrBlock *only = builder->site_blocks.items[0];
        if (ir_dominates(only, block) && !(at_start && only == block))
            return builder->sites[only->index].definition;
    }
    IrValue *nearby = at_start && !builder->spans.count ? find_nearby_value(builder, block) : NULL;
    if (nearby)
        return nearby;
    if (!builder->spans.count)
        find_spans(builder);

    const Site *site = &builder->sites[block->index];
    IrValue *value = at_start && site->variable == builder->variable && site->is_join
                         ? phi_at(builder, block)
                         : look_up(builder, at_start ? block->dominator : block);
    while (builder->empty_phis.count) {
        IrValue *phi = array_pop(&builder->empty_phis);
        for (uint32_t i = 0; i < phi->operand_count; i++)
            ir_set_operand(phi, i, look_up(builder, phi->block->predecessors.items[i]));
    }
    return value;
}

IrValue *ssa_value_at_start(SsaBuilder *builder, IrBlock *block)
{
    return find_value(builder, block, true);
}

static void reach_with_phis(SsaBuilder *builder, IrValue *value, IrUse *const *uses, uint32_t use_count)
{
    ssa_begin(builder, value->type, value->flags & (IR_FLAG_NON_UNIFORM | IR_FLAG_PINNED));
    /* No use wants the value of an earlier iteration, so do not carry it around a loop. */
    for (IrBlock *loop = value->block->loop; loop; loop = loop->loop)
        ssa_define(builder, loop, ir_undefined(builder->function->shader, value->type));
    ssa_define(builder, value->block, value);
    for (uint32_t i = 0; i < use_count; i++) {
        IrValue *user = uses[i]->user;
        ir_set_operand(user, uses[i] - user->operands, find_value(builder, ir_use_block(uses[i]), false));
    }
}

static void compute_again(IrValue *value, IrUse *use)
{
    IrValue *user = use->user, *copy = ir_clone_value(value->block->function->shader, value);
    IrBlock *block = ir_use_block(use);
    ir_insert(block, user->op == IR_PHI ? block->last : user, copy);
    ir_set_operand(user, use - user->operands, copy);
}

/* Whether the value allows no phi, and may be repeated instead. */
static bool must_compute_again(const IrValue *value)
{
    return value->type->contents & IR_HOLDS_NON_DATA && value->op != IR_PHI &&
           !(ir_effects(value) & ~IR_EFFECT_GUARDED);
}

void ssa_repair(IrFunction *function)
{
    ir_order_blocks(function);
    SsaBuilder *builder = ssa_new_builder(function);
    ARRAY(IrUse *) broken = {0};
    /* Backwards, so that the operands of a value that is computed again are still to come. */
    ir_foreach_block_reverse (block, function) {
        ir_foreach_instruction_reverse (value, block) {
            broken.count = 0;
            ir_foreach_use (use, value) {
                if (!ir_dominates(block, ir_use_block(use)))
                    array_push(builder->scratch, &broken, use);
            }
            if (!broken.count)
                continue;
            if (!must_compute_again(value)) {
                reach_with_phis(builder, value, broken.items, broken.count);
                continue;
            }
            for (uint32_t i = 0; i < broken.count; i++)
                compute_again(value, broken.items[i]);
        }
    }
}

static IrValue *phi_of_only(IrBlock *block, IrValue *value)
{
    IrValue *phi = ir_phi(block, value->type);
    phi->flags = value->flags & (IR_FLAG_NON_UNIFORM | IR_FLAG_PINNED);
    phi->declared_type = value->declared_type;
    for (uint32_t i = 0; i < phi->operand_count; i++)
        ir_set_operand(phi, i, value);
    return phi;
}

static void close_value(IrValue *value, IrBlock *merge)
{
    IrValue *phi = NULL;
    ir_foreach_use (use, value) {
        if (ir_use_block(use)->index < merge->index)
            continue;
        if (must_compute_again(value)) {
            compute_again(value, use);
            continue;
        }
        phi = phi ? phi : phi_of_only(merge, value);
        ir_set_operand(use->user, use - use->user->operands, phi);
    }
}

void ssa_close_loop(IrBlock *loop)
{
    for (uint32_t i = loop->merge->index; i-- > loop->index;) {
        ir_foreach_instruction_reverse (value, loop->function->blocks.items[i])
            close_value(value, loop->merge);
    }
}
