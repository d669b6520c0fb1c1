/* Finds the work that is the same for a whole draw, and so can go to the preamble. */
#include "adreno/generator.h"
#include "ir/cfg.h"

static bool is_invariant(const AdrenoGenerator *generator, const IrValue *value)
{
    return !value->block || generator->places[value->index] & PLACE_INVARIANT;
}

bool adreno_is_fixed_descriptor(const IrValue *descriptor)
{
    return !descriptor || lower_descriptor(descriptor).element->op == IR_CONSTANT;
}

/* The preamble also runs what a branch would have skipped. That is safe for a descriptor that the shader
 * names outright, since it must be valid and the hardware checks bounds. */
static bool can_run_early(const IrValue *value)
{
    if (ir_op_is_arithmetic(value->op) || value->op == IR_EXTRACT)
        return true;
    bool is_certain = adreno_is_top_level(value->block);
    switch (lower_id(value)) {
    case LOWER_DESCRIPTOR: return is_certain || adreno_is_fixed_descriptor(value);
    case LOWER_LOAD: {
        LowerAccess access = lower_access(value);
        return adreno_is_uniform_space(access.space) ||
               (access.flags == LOWER_ACCESS_READ_ONLY && (access.descriptor || is_certain));
    }
    case LOWER_SAMPLE: return lower_image(value).lod;
    case ADRENO_DRIVER_VALUE:
    case LOWER_BUFFER_SIZE:
    case LOWER_FETCH:
    case LOWER_IMAGE_SIZE:
    case LOWER_IMAGE_LEVELS:
    case LOWER_IMAGE_SAMPLES: return true;
    default: return false;
    }
}

/* mad rounds twice, so taking the product out of it changes nothing. */
static void split_invariant_product(AdrenoGenerator *generator, IrValue *value)
{
    IrBuilder builder = ir_builder_before(value);
    IrValue *product = ir_arithmetic(&builder, IR_FMUL, ir_operand(value, 0), ir_operand(value, 1));
    generator->places[product->index] = PLACE_INVARIANT;
    ir_replace(value, ir_arithmetic(&builder, IR_FADD, product, ir_operand(value, 2)));
}

static uint32_t count_leading_invariants(const AdrenoGenerator *generator, const IrValue *value)
{
    uint32_t count = 0;
    while (count < value->operand_count && is_invariant(generator, ir_operand(value, count)))
        count++;
    return count;
}

static bool mark_if_invariant(AdrenoGenerator *generator, const IrValue *value)
{
    bool is_found =
        count_leading_invariants(generator, value) == value->operand_count && can_run_early(value);
    generator->places[value->index] = is_found ? PLACE_INVARIANT : 0;
    return is_found;
}

/* Each pass here makes at most two values of one. */
static bool start_places(AdrenoGenerator *generator)
{
    generator->places = arena_array(generator->arena, uint8_t, 3 * generator->shader->value_count);
    return adreno_pass_is_enabled(generator, "adreno_preamble");
}

void adreno_find_invariants(AdrenoGenerator *generator)
{
    if (!start_places(generator))
        return;
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction_safe (value, block) {
            if (!mark_if_invariant(generator, value) && value->op == IR_FFMA &&
                count_leading_invariants(generator, value) == 2)
                split_invariant_product(generator, value);
        }
    }
}

/* ---- Branches ---- */

static bool comes_from_arm(const IrBlock *merge, unsigned edge, const IrBlock *arm)
{
    const IrBlock *from = merge->predecessors.items[edge];
    return arm == merge ? from == merge->dominator : arm->predecessors.count == 1 && ir_dominates(arm, from);
}

/* The edge by which a block is reached when an invariant condition holds, if another is taken when it fails.
 */
static int find_true_edge(const AdrenoGenerator *generator, const IrBlock *merge)
{
    const IrBlock *header = merge->dominator;
    if (merge->predecessors.count != 2 || merge->construct == IR_LOOP || header->last->op != IR_BRANCH ||
        !is_invariant(generator, ir_operand(header->last, 0)))
        return -1;
    for (int edge = 0; edge < 2; edge++) {
        if (comes_from_arm(merge, edge, header->successors.items[0]) &&
            comes_from_arm(merge, 1 - edge, header->successors.items[1]))
            return edge;
    }
    return -1;
}

/* Moves an invariant value, and all that it needs, to the end of the first block. */
static void hoist(AdrenoGenerator *generator, IrValue *root)
{
    IrBlock *entry = generator->lowering->function->blocks.items[0];
    IrValues stack = {0};
    array_push(generator->shader->scratch, &stack, root);
    while (stack.count) {
        IrValue *value = stack.items[stack.count - 1];
        uint32_t count = stack.count;
        for (uint32_t i = 0; value->block && value->block != entry && i < value->operand_count; i++) {
            IrValue *operand = ir_operand(value, i);
            if (operand->block && operand->block != entry)
                array_push(generator->shader->scratch, &stack, operand);
        }
        if (stack.count > count)
            continue;
        stack.count--;
        if (value->block && value->block != entry) {
            ir_unlink(value);
            ir_insert(entry, entry->last, value);
        }
    }
}

static bool flatten_phi(AdrenoGenerator *generator, IrValue *phi, int true_edge)
{
    if (true_edge < 0 || count_leading_invariants(generator, phi) != 2)
        return false;
    IrValue *operands[] = {ir_operand(phi->block->dominator->last, 0), ir_operand(phi, true_edge),
                           ir_operand(phi, 1 - true_edge)};
    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++)
        hoist(generator, operands[i]);
    IrBuilder builder = ir_builder_at_end(generator->lowering->function->blocks.items[0]);
    builder.origin = phi->origin;
    IrValue *choice = ir_build_arithmetic(&builder, IR_BCSEL, operands);
    generator->places[choice->index] = PLACE_INVARIANT;
    ir_replace(phi, choice);
    return true;
}

bool adreno_flatten_invariant_branches(AdrenoGenerator *generator)
{
    IrFunction *function = generator->lowering->function;
    ir_order_blocks(function);
    if (function->blocks.count == 1 || !start_places(generator))
        return false;
    bool progress = false;
    ir_foreach_block (block, function) {
        int true_edge = find_true_edge(generator, block);
        ir_foreach_instruction_safe (value, block) {
            if (value->op == IR_PHI)
                progress |= flatten_phi(generator, value, true_edge);
            else
                mark_if_invariant(generator, value);
        }
    }
    arena_reset(generator->shader->scratch);
    return progress;
}
