/* Which values may differ between the invocations of a wave, after Sampaio et al., "Divergence Analysis"
 * (2013). Divergence spreads from its sources to their users, and from a branch to the phis where its ways
 * meet. A value that leaves a loop passes such a phi, so inside the loop it may stay uniform. */
#include "backend/lower/passes.h"

typedef struct {
    Lowering *lowering;
    IrValues work;
    Bitset holds_break; /* the ifs around a break, up to its loop */
} Spread;

static bool is_uniform_system_value(LowerSystemValue value)
{
    return (value >= LOWER_BASE_VERTEX && value <= LOWER_LAST_VERTEX) ||
           (value >= LOWER_WORKGROUP_ID && value <= LOWER_SUBGROUP_SIZE) || value == LOWER_PATCH_VERTICES;
}

static bool is_source(const IrValue *value)
{
    unsigned id = lower_id(value);
    switch (id) {
    case LOWER_NO_INTRINSIC: return false;
    case LOWER_SYSTEM_VALUE: return !is_uniform_system_value(lower_literal(value, 0));
    case LOWER_LOAD: return lower_access(value).space == LOWER_SPACE_SCRATCH;
    case LOWER_REDUCE: return lower_literal(value, 1) != 0;
    case LOWER_ATTRIBUTE:
    case LOWER_FLAT_INPUT:
    case LOWER_VERTEX_INPUT:
    case LOWER_INTERPOLATE:
    case LOWER_INTERPOLATE_AT:
    case LOWER_LOAD_INPUT: /* a wave may hold several patches or primitives */
    case LOWER_LOAD_OUTPUT:
    case LOWER_ATOMIC:
    case LOWER_IMAGE_ATOMIC:
    case LOWER_IS_HELPER:
    case LOWER_ELECT:
    case LOWER_QUAD_ANY:
    case LOWER_COUNT_BELOW:
    case LOWER_INCLUSIVE_SCAN:
    case LOWER_EXCLUSIVE_SCAN: return true;
    default: return id & LOWER_TARGET_DIVERGENT;
    }
}

static bool is_always_uniform(const IrValue *value)
{
    unsigned id = lower_id(value);
    return (id >= LOWER_ANY && id <= LOWER_READ_LANE) || (id == LOWER_REDUCE && !lower_literal(value, 1));
}

static void mark(Spread *spread, IrValue *value)
{
    if (!is_always_uniform(value) && bitset_add(&spread->lowering->divergent_values, value->index))
        array_push(spread->lowering->shader->scratch, &spread->work, value);
}

static void mark_phis(Spread *spread, IrBlock *block)
{
    ir_foreach_phi (phi, block)
        mark(spread, phi);
}

static void mark_branch(Spread *spread, IrBlock *header)
{
    mark_phis(spread, header->merge);
    if (bitset_has(&spread->holds_break, header->index) &&
        bitset_add(&spread->lowering->divergent_loops, header->loop->index))
        mark_phis(spread, header->loop->merge);
}

static void find_breaks(Spread *spread, const IrBlock *loop)
{
    for (uint32_t i = 0; i < loop->merge->predecessors.count; i++) {
        const IrBlock *header = loop->merge->predecessors.items[i]->header;
        while (header != loop && bitset_add(&spread->holds_break, header->index))
            header = header->header;
    }
}

static void find_divergent_blocks(Lowering *lowering)
{
    ir_foreach_block (block, lowering->function) {
        const IrBlock *header = block->header;
        if (lower_loop_is_divergent(lowering, block) ||
            (header &&
             (lower_block_is_divergent(lowering, header) || lower_is_divergent(lowering, header->last))))
            bitset_add(&lowering->divergent_blocks, block->index);
    }
}

bool lower_find_divergence(Lowering *lowering)
{
    IrShader *shader = lowering->shader;
    uint32_t block_count = lowering->function->blocks.count;
    lowering->divergent_values = bitset_new(shader->arena, shader->value_count);
    lowering->divergent_loops = bitset_new(shader->arena, block_count);
    lowering->divergent_blocks = bitset_new(shader->arena, block_count);

    Spread spread = {.lowering = lowering, .holds_break = bitset_new(shader->scratch, block_count)};
    ir_foreach_block (block, lowering->function) {
        if (block->construct == IR_LOOP)
            find_breaks(&spread, block);
        ir_foreach_instruction (instruction, block) {
            if (is_source(instruction))
                mark(&spread, instruction);
        }
    }
    while (spread.work.count) {
        IrValue *value = array_pop(&spread.work);
        if (value->op == IR_BRANCH)
            mark_branch(&spread, value->block);
        ir_foreach_use (use, value)
            mark(&spread, use->user);
    }
    find_divergent_blocks(lowering);
    return false;
}
