/* Checks the promises of lower.h. */
#include "backend/lower/passes.h"

static void require(const IrValue *instruction, bool holds, const char *complaint)
{
    if (!holds)
        ir_internal_error(instruction->block->function->shader, "after lowering: %s in b%u %s",
                          ir_op_name(instruction->op), instruction->block->index, complaint);
}

static bool only_moves_bits(IrOp op)
{
    return op == IR_BCSEL || op == IR_FLOAT_BITS || op == IR_BITS_FLOAT;
}

static bool allows(const Lowering *lowering, IrOp op, const IrType *type)
{
    if (type->kind != IR_TYPE_INT || type->bit_size == 32)
        return true;
    if (type->bit_size == 64)
        return only_moves_bits(op) || op == IR_PACK64 || op == IR_LOW32 || op == IR_HIGH32;
    return type->bit_size == 16 &&
           (lowering->options.has_int16 || only_moves_bits(op) || op == IR_U2U || op == IR_I2I);
}

bool lower_is_stray(const Lowering *lowering, const IrValue *instruction)
{
    IrOp op = instruction->op;
    return ir_op_is_arithmetic(op) && (!allows(lowering, op, instruction->type) ||
                                       !allows(lowering, op, ir_operand(instruction, 0)->type));
}

static void check_value(const Lowering *lowering, const IrValue *value)
{
    IrOp op = value->op;
    require(value,
            op == IR_PHI || op == IR_EXTRACT || op == IR_INTRINSIC || op == IR_JUMP || op == IR_BRANCH ||
                op == IR_RETURN || (ir_op_is_arithmetic(op) && !ir_op_divides(op)),
            "should be gone");
    require(value, op == IR_INTRINSIC || value->type->lanes <= 1, "is a vector");
    require(value, !lower_is_stray(lowering, value), "has integers of a size that the target lacks");
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const IrValue *operand = ir_operand(value, i);
        require(value, op == IR_EXTRACT || op == IR_INTRINSIC || operand->type->lanes == 1, "reads a vector");
        require(value, lower_id(operand) != LOWER_DESCRIPTOR || op == IR_INTRINSIC, "reads a descriptor");
    }
}

/* `written` has the places of the outputs so far. */
static void check_output(const Lowering *lowering, const IrValue *output, Bitset *written)
{
    uint32_t place = 4 * lower_literal(output, 0) + lower_literal(output, 1);
    require(output, !lower_indexed_rates(lowering->stage, LOWER_STORE_OUTPUT),
            "lacks its vertex or primitive");
    require(output, place < written->size, "is outside the slots");
    if (lowering->gathers_outputs) {
        require(output, output->block->last->op == IR_RETURN, "is an output before the last block");
        require(output, bitset_add(written, place), "writes an output again");
    }
}

static void check_indexed(const Lowering *lowering, const IrValue *instruction)
{
    LowerIndexed access = lower_indexed(instruction);
    require(instruction, lower_indexed_rates(lowering->stage, access.id) >> access.rate & 1,
            "has a rate that the stage lacks");
    require(instruction, access.span && (uint64_t)access.place + access.span <= 4 * LOWER_SLOT_COUNT,
            "is outside the slots");
    require(instruction,
            access.rate != LOWER_PER_PATCH || (access.element->op == IR_CONSTANT && !access.element->bits),
            "indexes a patch");
    require(instruction, (access.data ? access.data : instruction)->type->bit_size == 32,
            "is not one component");
}

static void check_interface(const Lowering *lowering, const IrValue *value, Bitset *written)
{
    switch (lower_id(value)) {
    case LOWER_OUTPUT: check_output(lowering, value, written); break;
    case LOWER_LOAD_INPUT:
    case LOWER_LOAD_OUTPUT:
    case LOWER_STORE_OUTPUT: check_indexed(lowering, value); break;
    case LOWER_EMIT_VERTEX:
    case LOWER_END_PRIMITIVE:
        require(value, lowering->stage == VKREFIT_STAGE_GEOMETRY, "is for geometry shaders");
        break;
    case LOWER_SET_MESH_COUNTS:
        require(value, lowering->stage == VKREFIT_STAGE_MESH, "is for mesh shaders");
        break;
    default: break;
    }
}

static bool is_break(const IrBlock *block)
{
    return block->loop && block->last->op == IR_JUMP && block->successors.items[0] == block->loop->merge;
}

static void check_edges(const Lowering *lowering, const IrBlock *block)
{
    const IrValue *last = block->last;
    const IrBlock *next = ir_block_at(lowering->function, block->index + 1);
    require(last, (last->op == IR_RETURN) == !next, "breaks the rule that the last block returns");
    require(last, (last->op == IR_BRANCH) == (block->construct == IR_SELECTION),
            "does not fit its construct");
    require(last, !block->construct || block->merge, "has no merge");
    if (last->op == IR_BRANCH) {
        require(last, block->successors.items[0] == next, "is not followed by its true arm");
        require(last, next->predecessors.count == 1 && block->successors.items[1]->predecessors.count == 1,
                "has a critical edge");
    } else if (last->op == IR_JUMP) {
        const IrBlock *target = block->successors.items[0];
        bool repeats = block->loop && target == block->loop && block == target->continue_target;
        require(last,
                target == next || repeats || is_break(block) ||
                    (block->header && target == block->header->merge),
                "leaves its construct");
    }
}

bool lower_check(Lowering *lowering)
{
    Bitset written = bitset_new(lowering->shader->scratch, 4 * LOWER_SLOT_COUNT);
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction (instruction, block) {
            check_value(lowering, instruction);
            check_interface(lowering, instruction, &written);
        }
        check_edges(lowering, block);
    }
    return false;
}
