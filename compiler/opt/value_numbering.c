/* Replaces an instruction by an equal one that dominates it. */
#include "ir/cfg.h"
#include "ir/loops.h"
#include "opt/passes.h"
#include "util/bitset.h"

#include <string.h>

typedef struct {
    const IrValue *instruction;
    unsigned distinct_flags; /* those that equal instructions must agree on */
} Key;

static bool is_commutative(const IrValue *instruction)
{
    return ir_op_is_arithmetic(instruction->op) && ir_op_is_commutative(instruction->op);
}

static uint32_t hash_instruction(const IrValue *instruction)
{
    uint64_t sum = instruction->op;
    if (instruction->op == IR_EXTRACT || instruction->op == IR_INSERT)
        sum += instruction->member << 8;
    else if (instruction->op == IR_PHI)
        sum += instruction->block->index << 8;
    else if (instruction->op == IR_SPIRV)
        sum += (instruction->spirv->opcode + instruction->spirv->set_opcode) << 8;
    for (uint32_t i = 0; instruction->op == IR_INTRINSIC && i < IR_INTRINSIC_LITERALS; i++)
        sum = sum * 8191 + instruction->intrinsic->literals[i];

    uint32_t next = 0;
    if (is_commutative(instruction)) {
        uint64_t a = ir_operand(instruction, 0)->index, b = ir_operand(instruction, 1)->index;
        sum += MIN(a, b) << 10 ^ MAX(a, b) << 34;
        next = 2;
    }
    for (; next < instruction->operand_count; next++)
        sum = sum * 0x100000001b3 + ir_operand(instruction, next)->index;
    return hash_combine(instruction->type->index, sum);
}

static bool forms_are_equal(const IrSpirvForm *a, const IrSpirvForm *b, uint32_t operand_count)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->opcode != b->opcode || a->set_opcode != b->set_opcode || a->literal_count != b->literal_count ||
        (a->set != b->set && strcmp(a->set, b->set) != 0))
        return false;
    for (uint32_t i = 0; i < a->literal_count; i++) {
        if (a->literals[i] != b->literals[i])
            return false;
    }
    for (uint32_t i = 0; i < operand_count; i++) {
        if (a->operand_types[i] != b->operand_types[i])
            return false;
    }
    return true;
}

static bool details_are_equal(const IrValue *a, const IrValue *b)
{
    switch (a->op) {
    case IR_PHI: return a->block == b->block;
    case IR_EXTRACT:
    case IR_INSERT: return a->member == b->member;
    case IR_LOAD: return forms_are_equal(a->spirv, b->spirv, 0);
    case IR_SPIRV:
        return a->declared_type == b->declared_type && forms_are_equal(a->spirv, b->spirv, a->operand_count);
    case IR_INTRINSIC:
        return a->intrinsic->info == b->intrinsic->info &&
               memcmp(a->intrinsic->literals, b->intrinsic->literals, sizeof a->intrinsic->literals) == 0;
    default: return true;
    }
}

static const IrDecoration *decorations_of(const IrValue *value)
{
    return value->annotations ? value->annotations->decorations : NULL;
}

static bool is_signed(const IrValue *value)
{
    return value->declared_type && value->declared_type->is_signed;
}

static bool is_equal(const void *item, const void *key)
{
    const IrValue *a = item, *b = ((const Key *)key)->instruction;
    if (a->op != b->op || a->type != b->type || a->operand_count != b->operand_count ||
        (a->flags ^ b->flags) & ((const Key *)key)->distinct_flags)
        return false;
    /* Relaxed integers are widened by their sign. */
    if (a->flags & IR_FLAG_RELAXED && is_signed(a) != is_signed(b))
        return false;
    bool is_swapped = is_commutative(a) && ir_operand(a, 0) != ir_operand(b, 0);
    for (uint32_t i = 0; i < a->operand_count; i++) {
        if (ir_operand(a, i) != ir_operand(b, is_swapped && i < 2 ? 1 - i : i))
            return false;
    }
    return details_are_equal(a, b) && decorations_of(a) == decorations_of(b);
}

/* The survivor keeps every restriction of both, and only the freedoms that both have. */
static void merge_into(IrValue *survivor, IrValue *duplicate)
{
    survivor->flags |= duplicate->flags & (IR_FLAG_PINNED | IR_FLAG_NO_CONTRACTION | IR_FLAG_COHERENT);
    survivor->flags &= duplicate->flags | ~IR_FLAG_IN_BOUNDS;
    survivor->freedoms &= duplicate->freedoms;
    ir_replace(duplicate, survivor);
}

/* An equal instruction would be a second user. This spares most the search. */
static inline bool has_operand_to_itself(const IrValue *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (ir_has_one_use(ir_operand(instruction, i)))
            return true;
    }
    return false;
}

typedef struct {
    Arena *scratch;
    HashSet seen;
    unsigned distinct_flags;
} Numbering;

static HashSlot *slot_for(Numbering *numbering, const IrValue *instruction)
{
    return hash_set_slot(numbering->scratch, &numbering->seen, hash_instruction(instruction), is_equal,
                         &(Key){instruction, numbering->distinct_flags});
}

static inline unsigned effects_of(const IrValue *instruction)
{
    return ir_op_is_arithmetic(instruction->op) ? 0 : ir_effects(instruction);
}

static bool can_be_shared(const IrValue *instruction, unsigned effects)
{
    return !(effects & IR_EFFECT_WRITES) && instruction->op != IR_VARIABLE && instruction->uses;
}

/* An intrinsic that is convergent but reads nothing takes derivatives. An earlier one has had at least as
 * whole a quad, unless lanes have left a loop around it. */
static bool stands_for(const IrValue *earlier, const IrValue *later, unsigned effects)
{
    if (!(effects & (IR_EFFECT_READS | IR_EFFECT_CONVERGENT)))
        return ir_dominates(earlier->block, later->block);
    if (effects & IR_EFFECT_READS || later->op != IR_INTRINSIC)
        return earlier->note.number == later->note.number;
    const IrBlock *loop = ir_innermost_loop(earlier->block);
    return ir_dominates(earlier->block, later->block) && (!loop || ir_loop_contains(loop, later->block));
}

bool opt_number_values(IrFunction *function, Optimizer *optimizer)
{
    Numbering numbering = {function->shader->scratch,
                           .distinct_flags = IR_FLAG_RELAXED | IR_FLAG_NON_UNIFORM};
    if (!opt_is_for_machine(optimizer))
        numbering.distinct_flags |= IR_FLAG_NO_CONTRACTION;
    /* An instruction's note is its stretch: a part of one block with no side effect in it. */
    uint32_t stretch = 0;
    Bitset spared = bitset_new(numbering.scratch, function->shader->value_count);
    bool progress = false;
    ir_foreach_block (block, function) {
        ir_foreach_instruction_safe (instruction, block) {
            unsigned effects = effects_of(instruction);
            stretch += (effects & IR_EFFECT_WRITES) != 0;
            if (!can_be_shared(instruction, effects))
                continue;
            instruction->note.number = stretch;
            if (has_operand_to_itself(instruction)) {
                bitset_add(&spared, instruction->index);
                continue;
            }
            HashSlot *slot = slot_for(&numbering, instruction);
            IrValue *earlier = slot->item;
            if (!earlier || !stands_for(earlier, instruction, effects)) {
                slot->item = instruction;
                continue;
            }
            /* It is about to get more users, which may equal the one that it has. */
            if (ir_has_one_use(earlier) && bitset_has(&spared, earlier->uses->user->index))
                slot_for(&numbering, earlier->uses->user)->item = earlier->uses->user;
            merge_into(earlier, instruction);
            progress = true;
        }
    }
    return progress;
}
