/* Finds the work that is the same for a whole draw, and so can go to the preamble. */
#include "adreno/generator.h"

static bool is_invariant(const Bitset *invariants, const IrValue *value)
{
    return !value->block || bitset_has(invariants, value->index);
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
    case LOWER_SAMPLE: return !lower_image(value).ddx[0] && !lower_image(value).bias;
    case LOWER_GATHER:
    case ADRENO_DRIVER_VALUE:
    case LOWER_BUFFER_SIZE:
    case LOWER_FETCH:
    case LOWER_IMAGE_SIZE:
    case LOWER_IMAGE_LEVELS:
    case LOWER_IMAGE_SAMPLES: return true;
    default: return false;
    }
}

static uint32_t count_leading_invariants(const Bitset *invariants, const IrValue *value)
{
    uint32_t count = 0;
    while (count < value->operand_count && is_invariant(invariants, ir_operand(value, count)))
        count++;
    return count;
}

static bool mark_if_invariant(Bitset *invariants, const IrValue *value)
{
    bool is_found =
        count_leading_invariants(invariants, value) == value->operand_count && can_run_early(value);
    if (is_found)
        bitset_add(invariants, value->index);
    return is_found;
}

/* Each pass here makes at most two more values for each. */
static Bitset new_value_set(Arena *arena, const IrShader *shader)
{
    return bitset_new(arena, 3 * shader->value_count);
}

void adreno_find_invariants(AdrenoGenerator *generator)
{
    Bitset *invariants = &generator->invariants;
    *invariants = new_value_set(generator->arena, generator->shader);
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block)
            mark_if_invariant(invariants, value);
    }
}

bool adreno_is_given_const(const IrValue *value)
{
    while (value->op == IR_FLOAT_BITS || value->op == IR_BITS_FLOAT || value->op == IR_EXTRACT)
        value = ir_operand(value, 0);
    if (lower_id(value) != LOWER_LOAD)
        return lower_id(value) == ADRENO_DRIVER_VALUE || lower_id(value) == LOWER_DESCRIPTOR;
    LowerAccess access = lower_access(value);
    return adreno_is_uniform_space(access.space) && access.offset->op == IR_CONSTANT &&
           adreno_is_fixed_descriptor(access.descriptor);
}

/* ---- Hiding them from the late rules ---- */

static bool is_only_added(const IrValue *value)
{
    for (const IrUse *use = value->uses; use; use = use->next) {
        IrOp op = use->user->op;
        if (op != IR_FADD && ((op != IR_FNEG && op != IR_FABS) || !is_only_added(use->user)))
            return false;
    }
    return true;
}

static void hide_operand(AdrenoGenerator *generator, const Bitset *invariants, IrValue *user, uint32_t index)
{
    static const IrIntrinsicInfo hidden_info = {"hidden", 0, ADRENO_HIDDEN};
    IrValue *term = ir_operand(user, index);
    bool is_negated = term->op == IR_FNEG;
    IrValue *inner = is_negated ? ir_operand(term, 0) : term;
    bool is_apart = is_invariant(invariants, inner) && !is_invariant(invariants, user);
    if (!(inner->op == IR_FMUL && (is_apart || !is_only_added(inner))) && !(inner->op == IR_FADD && is_apart))
        return;
    IrBuilder builder = ir_builder_before(user);
    term = ir_intrinsic(&builder, &(IrIntrinsic){&hidden_info, {0}}, inner->type, 1, &inner);
    array_push(generator->arena, &generator->hidden, term);
    ir_set_operand(user, index, is_negated ? emit(&builder, IR_FNEG, term) : term);
}

void adreno_hide_invariants(AdrenoGenerator *generator)
{
    Bitset invariants = new_value_set(generator->shader->scratch, generator->shader);
    ir_foreach_block (block, generator->lowering->function) {
        ir_foreach_instruction (value, block) {
            mark_if_invariant(&invariants, value);
            if (value->op != IR_FADD)
                continue;
            hide_operand(generator, &invariants, value, 0);
            hide_operand(generator, &invariants, value, 1);
        }
    }
}

void adreno_reveal_invariants(AdrenoGenerator *generator)
{
    for (uint32_t i = 0; i < generator->hidden.count; i++) {
        IrValue *hidden = generator->hidden.items[i];
        if (hidden->block)
            ir_replace(hidden, ir_operand(hidden, 0));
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
static int find_true_edge(const Bitset *invariants, const IrBlock *merge)
{
    const IrBlock *header = merge->dominator;
    if (merge->predecessors.count != 2 || merge->construct == IR_LOOP || header->last->op != IR_BRANCH ||
        !is_invariant(invariants, ir_operand(header->last, 0)))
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

static void flatten_phi(AdrenoGenerator *generator, Bitset *invariants, IrValue *phi, int true_edge)
{
    IrValue *operands[] = {ir_operand(phi->block->dominator->last, 0), ir_operand(phi, true_edge),
                           ir_operand(phi, 1 - true_edge)};
    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++)
        hoist(generator, operands[i]);
    IrBuilder builder = ir_builder_at_end(generator->lowering->function->blocks.items[0]);
    builder.origin = phi->origin;
    IrValue *choice = ir_build_arithmetic(&builder, IR_BCSEL, operands);
    bitset_add(invariants, choice->index);
    ir_replace(phi, choice);
    generator->job->changes |= BACKEND_UNOPTIMIZED;
}

void adreno_flatten_invariant_branches(AdrenoGenerator *generator)
{
    IrFunction *function = generator->lowering->function;
    if (function->blocks.count == 1)
        return;
    Bitset invariants = new_value_set(generator->shader->scratch, generator->shader);
    bool has_hoisted = false;
    ir_foreach_block (block, function) {
        int true_edge = find_true_edge(&invariants, block);
        ir_foreach_instruction_safe (value, block) {
            if (value->op == IR_PHI) {
                if (true_edge >= 0 && count_leading_invariants(&invariants, value) == 2)
                    flatten_phi(generator, &invariants, value, true_edge);
            } else if (mark_if_invariant(&invariants, value) && block->header) {
                hoist(generator, value);
                has_hoisted = true;
            }
        }
    }
    if (has_hoisted && lower_speculate(generator->lowering))
        generator->job->changes |= BACKEND_UNOPTIMIZED;
}
