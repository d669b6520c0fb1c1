/* Copy propagation: through copies, phis with one value, vectors, composites and access chains. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/passes.h"
#include "opt/variables.h"

enum { MOST_MEMBERS_REBUILT = 16 };

void opt_replace(IrValue *instruction, IrValue *value)
{
    bool is_uniform = value->op == IR_CONSTANT || value->op == IR_UNDEFINED;
    if (instruction->flags & ~value->flags & IR_FLAG_NON_UNIFORM && !is_uniform) {
        IrBuilder builder = ir_builder_before(instruction);
        if (instruction->op == IR_PHI)
            builder.before = ir_first_non_phi(instruction->block);
        value = ir_build(&builder, IR_COPY, value->type, 1, &value);
        value->flags = instruction->flags & (IR_FLAG_NON_UNIFORM | IR_FLAG_PINNED);
    }
    ir_replace(instruction, value);
}

/* The one value that reaches the phi. An undefined operand may be taken for it where it is at hand. */
static IrValue *only_value(IrValue *phi)
{
    IrValue *only = NULL, *undefined = NULL;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        IrValue *value = ir_operand(phi, i);
        if (value->op == IR_UNDEFINED)
            undefined = value;
        else if (value != phi && only && value != only)
            return NULL;
        else if (value != phi)
            only = value;
    }
    if (!only)
        return undefined;
    bool is_at_hand = !only->block || (only->block != phi->block && ir_dominates(only->block, phi->block));
    return is_at_hand ? only : NULL;
}

/* Removing one phi can leave others with one value, in any block. */
static bool remove_trivial_phis(IrFunction *function)
{
    Arena *scratch = function->shader->scratch;
    IrValues pending = {0};
    ir_foreach_block_reverse (block, function) {
        ir_foreach_phi (phi, block) {
            phi->note.number = true;
            array_push(scratch, &pending, phi);
        }
    }
    bool progress = false;
    while (pending.count) {
        IrValue *phi = array_pop(&pending), *value = only_value(phi);
        phi->note.number = value != NULL;
        if (!value)
            continue;
        ir_foreach_use (use, phi) {
            if (use->user->op == IR_PHI && !use->user->note.number) {
                use->user->note.number = true;
                array_push(scratch, &pending, use->user);
            }
        }
        opt_replace(phi, value);
        progress = true;
    }
    return progress;
}

static bool has_known_members(const IrValue *value)
{
    return ir_is_closed_constant(value) || value->op == IR_CONSTRUCT;
}

static IrValue *simplify_extract(IrValue *extract)
{
    IrValue *composite = ir_operand(extract, 0);
    if (!has_known_members(composite) && composite->op != IR_INSERT)
        return NULL;
    IrBuilder builder = ir_builder_before(extract);
    return ir_extract(&builder, composite, extract->member);
}

static IrValue *simplify_construct(IrValue *construct)
{
    IrValue *source = NULL;
    bool is_constant = true, is_reassembled = true;
    for (uint32_t i = 0; i < construct->operand_count && (is_constant || is_reassembled); i++) {
        const IrValue *member = ir_operand(construct, i);
        if (member->op == IR_UNDEFINED)
            continue;
        is_constant &= member->op == IR_CONSTANT || member->op == IR_NULL;
        is_reassembled &=
            member->op == IR_EXTRACT && member->member == i && (!source || ir_operand(member, 0) == source);
        if (is_reassembled)
            source = ir_operand(member, 0);
    }
    if (!is_constant)
        return is_reassembled && source->type == construct->type ? source : NULL;

    IrBuilder builder = ir_builder_before(construct);
    IrValue **members = arena_array(builder.shader->scratch, IrValue *, construct->operand_count);
    for (uint32_t i = 0; i < construct->operand_count; i++)
        members[i] = ir_operand(construct, i);
    return ir_construct(&builder, construct->type, members);
}

/* The last of a chain of insertions that leaves no member unknown is a construction. */
static IrValue *simplify_insert(IrValue *insert)
{
    uint32_t length = insert->type->length, known = 0;
    if (!length || length > MOST_MEMBERS_REBUILT)
        return NULL;
    IrValue *members[MOST_MEMBERS_REBUILT] = {0}, *base = insert;
    for (unsigned steps = 0; base->op == IR_INSERT && steps < 2 * MOST_MEMBERS_REBUILT; steps++) {
        if (!members[base->member]) {
            members[base->member] = ir_operand(base, 1);
            known++;
        }
        base = ir_operand(base, 0);
    }
    if (known < length && !has_known_members(base))
        return NULL;
    IrBuilder builder = ir_builder_before(insert);
    for (uint32_t i = 0; i < length; i++)
        members[i] = members[i] ? members[i] : ir_extract(&builder, base, i);
    return ir_construct(&builder, insert->type, members);
}

static IrValue *simplify_open_lane(IrValue *instruction)
{
    bool extracts = ir_is_spirv(instruction, SpvOpVectorExtractDynamic);
    if (!extracts && !ir_is_spirv(instruction, SpvOpVectorInsertDynamic))
        return NULL;
    IrValue *vector = ir_operand(instruction, 0);
    int64_t lane = opt_constant_member(vector->type, ir_operand(instruction, extracts ? 1 : 2));
    if (lane < 0)
        return NULL;
    IrBuilder builder = ir_builder_before(instruction);
    return extracts ? ir_extract(&builder, vector, lane)
                    : ir_insert_member(&builder, vector, lane, ir_operand(instruction, 1));
}

static IrValue *simplify_copy(IrValue *copy)
{
    IrValue *source = ir_operand(copy, 0);
    return copy->flags & ~source->flags & IR_FLAG_NON_UNIFORM && source->op != IR_CONSTANT ? NULL : source;
}

/* Chains are joined within a block only: drivers fetch a descriptor where its chain starts. */
static bool simplify_access(IrValue *access)
{
    IrValue *base = ir_operand(access, 0);
    if (access->operand_count == 1 && base->type == access->type)
        opt_replace(access, base);
    else if (base->op == IR_ACCESS && base->operand_count > 1 && base->block == access->block)
        opt_join_access_chains(access);
    return !access->block;
}

static bool simplify(IrValue *instruction)
{
    IrValue *value;
    switch (instruction->op) {
    case IR_EXTRACT: value = simplify_extract(instruction); break;
    case IR_CONSTRUCT: value = simplify_construct(instruction); break;
    case IR_INSERT: value = simplify_insert(instruction); break;
    case IR_COPY: value = simplify_copy(instruction); break;
    case IR_SPIRV: value = simplify_open_lane(instruction); break;
    case IR_ACCESS: return simplify_access(instruction);
    case IR_STORE:
        if (ir_operand(instruction, 1)->op != IR_UNDEFINED || instruction->flags & IR_FLAG_VOLATILE ||
            ir_operand(instruction, 0)->type->storage != SpvStorageClassFunction)
            return false;
        ir_remove(instruction);
        return true;
    default: return false;
    }
    if (value)
        opt_replace(instruction, value);
    return value;
}

bool opt_propagate_copies(IrFunction *function, Optimizer *optimizer)
{
    (void)optimizer;
    bool progress = remove_trivial_phis(function);
    ir_foreach_block (block, function) {
        ir_foreach_instruction_safe (instruction, block)
            progress |= simplify(instruction);
    }
    return progress;
}
