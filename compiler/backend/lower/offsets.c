/* Separates the constant part of each address, so that accesses share the rest and can be merged. */
#include "backend/lower/passes.h"
#include "ir/facts.h"

enum {
    DEPTH_LIMIT = 5,
    /* No chip's instructions hold more, so a larger constant is better added once. */
    CONSTANT_LIMIT = 1 << 16,
};

typedef struct {
    const Lowering *lowering;
    IrBuilder builder;
    IrFactsCache facts;
} Folder;

/* An offset as rest + constant, modulo 2^32. */
typedef struct {
    IrValue *rest;
    uint32_t constant;
} Sum;

static bool is_sum(Folder *folder, const IrValue *value)
{
    if (value->op != IR_IOR)
        return value->op == IR_IADD;
    uint64_t zeros = ir_value_facts(&folder->facts, ir_operand(value, 0)).zeros;
    return (zeros | ir_value_facts(&folder->facts, ir_operand(value, 1)).zeros) == UINT32_MAX;
}

static Sum separate(Folder *folder, IrValue *value, unsigned depth)
{
    IrBuilder *builder = &folder->builder;
    IrValue *zero = emit_word(builder, 0);
    if (value->op == IR_CONSTANT)
        return (Sum){zero, value->bits};
    if (!depth || !ir_op_is_arithmetic(value->op) || value->operand_count != 2)
        return (Sum){value, 0};

    IrValue *left = ir_operand(value, 0), *right = ir_operand(value, 1);
    if (is_sum(folder, value)) {
        Sum a = separate(folder, left, depth - 1), b = separate(folder, right, depth - 1);
        if (!a.constant && !b.constant)
            return (Sum){value, 0};
        IrValue *rest = a.rest == zero   ? b.rest
                        : b.rest == zero ? a.rest
                                         : emit(builder, IR_IADD, a.rest, b.rest);
        return (Sum){rest, a.constant + b.constant};
    }
    if (left->op == IR_CONSTANT && ir_op_is_commutative(value->op)) {
        right = left;
        left = ir_operand(value, 1);
    }
    uint32_t bits = right->bits;
    bool rounds_down = value->op == IR_IAND && bits && (bits | (bits - 1)) == UINT32_MAX;
    if (right->op != IR_CONSTANT || (value->op != IR_IMUL && value->op != IR_ISHL && !rounds_down))
        return (Sum){value, 0};
    Sum inner = separate(folder, left, depth - 1);
    if (!inner.constant || (rounds_down && inner.constant & ~bits))
        return (Sum){value, 0};
    uint32_t factor = rounds_down ? 1 : value->op == IR_ISHL ? 1U << bits % 32 : bits;
    return (Sum){emit(builder, value->op, inner.rest, right), inner.constant * factor};
}

/* Takes small constants out of a sum of 64 bits. */
static void separate_address(Folder *folder, LowerAccess *access)
{
    if (access->address[0]->op != IR_LOW32 || access->address[1]->op != IR_HIGH32 ||
        ir_operand(access->address[0], 0) != ir_operand(access->address[1], 0))
        return;
    IrValue *whole = ir_operand(access->address[0], 0), *address = whole;
    for (unsigned depth = 0; depth < DEPTH_LIMIT && address->op == IR_IADD; depth++) {
        unsigned side = ir_operand(address, 0)->op == IR_CONSTANT ? 0 : 1;
        IrValue *term = ir_operand(address, side);
        if (term->op != IR_CONSTANT || term->bits >= CONSTANT_LIMIT || term->bits % access->size)
            break;
        access->constant_offset += term->bits;
        address = ir_operand(address, 1 - side);
    }
    if (address != whole)
        emit_to_words(&folder->builder, address, access->address);
}

static bool may_move_constant(Folder *folder, const LowerAccess *access, Sum sum)
{
    if (sum.rest->op == IR_CONSTANT)
        return true;
    if (sum.constant + access->constant_offset >= CONSTANT_LIMIT || sum.constant % access->size)
        return false;
    return folder->lowering->options.wrapping_spaces >> access->space & 1 ||
           ir_value_facts(&folder->facts, sum.rest).high + sum.constant <= UINT32_MAX;
}

static bool fold_access(Folder *folder, IrValue *instruction)
{
    LowerAccess old = lower_access(instruction), access = old;
    if (access.flags & LOWER_ACCESS_IN_REGISTERS)
        return false;
    IrBuilder *builder = &folder->builder;
    *builder = ir_builder_before(instruction);
    Sum sum = separate(folder, access.offset, DEPTH_LIMIT);
    if (sum.constant && may_move_constant(folder, &access, sum)) {
        access.offset = sum.rest;
        access.constant_offset += sum.constant;
    } else if (sum.constant) {
        access.offset = emit_int(builder, IR_IADD, sum.rest, sum.constant);
    }

    if (access.space == LOWER_SPACE_GLOBAL) {
        separate_address(folder, &access);
    } else {
        uint32_t unknown = sum.rest->op == IR_CONSTANT ? 0 : ~ir_value_facts(&folder->facts, sum.rest).zeros;
        uint32_t alignment = 1U << __builtin_ctz(unknown | (old.constant_offset + sum.constant) | 16);
        access.alignment = MAX(access.alignment, alignment);
    }
    if (!sum.constant && access.constant_offset == old.constant_offset && access.alignment == old.alignment)
        return false;
    ir_replace(instruction, lower_build_access(builder, &access));
    return true;
}

bool lower_fold_offsets(Lowering *lowering)
{
    Folder folder = {.lowering = lowering, .facts = {.arena = lowering->shader->scratch}};
    bool progress = false;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (instruction, block) {
            if (lower_is_access(lower_id(instruction)))
                progress |= fold_access(&folder, instruction);
        }
    }
    return progress;
}
