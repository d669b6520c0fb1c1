/* Adreno issues a wave's instructions in order, and fills with no-ops the cycles until an operand is ready.
 * So a block takes the longer of its instructions and its longest chain. This estimates both. */
#include "opt/regroup/regroup.h"

enum { SLOW_LATENCY = 2 * REGROUP_LATENCY };

static bool is_free(const IrValue *instruction, const Bitset *uniform)
{
    IrOp op = instruction->op;
    return ir_op_rearranges_members(op) || op == IR_PHI || op == IR_ACCESS || op == IR_FNEG ||
           op == IR_FABS || op == IR_FLOAT_BITS || op == IR_BITS_FLOAT ||
           regroup_is_uniform(uniform, instruction);
}

static bool is_fused(const IrValue *instruction)
{
    const IrValue *user = instruction->uses ? instruction->uses->user : NULL;
    return instruction->op == IR_FMUL && ir_has_one_use(instruction) &&
           (user->op == IR_FADD || user->op == IR_FNEG);
}

static uint32_t latency_of(const IrValue *instruction, const Bitset *uniform)
{
    if (is_free(instruction, uniform) || is_fused(instruction))
        return 0;
    bool is_quick = ir_op_is_arithmetic(instruction->op) &&
                    !ir_op_has(instruction->op, IR_OP_APPROXIMATE | IR_OP_INEXACT);
    return is_quick ? REGROUP_LATENCY : SLOW_LATENCY;
}

static void time_block(const IrBlock *block, const Bitset *uniform, RegroupTiming *timings)
{
    int32_t issued = 0;
    ir_foreach_instruction (instruction, block) {
        RegroupTiming *timing = &timings[instruction->index];
        uint32_t latency = latency_of(instruction, uniform);
        for (uint32_t i = 0; instruction->op != IR_PHI && i < instruction->operand_count; i++) {
            if (ir_operand(instruction, i)->block == block)
                timing->ready = MAX(timing->ready, timings[ir_operand(instruction, i)->index].ready);
        }
        timing->ready += latency;
        issued += latency ? MAX(instruction->type->lanes, 1) : 0;
    }
    ir_foreach_instruction_reverse (instruction, block) {
        RegroupTiming *timing = &timings[instruction->index];
        timing->due = issued;
        ir_foreach_use (use, instruction) {
            if (use->user->block == block && use->user->op != IR_PHI)
                timing->due =
                    MIN(timing->due, timings[use->user->index].due - (int32_t)latency_of(use->user, uniform));
        }
    }
}

const RegroupTiming *regroup_estimate_timing(const IrFunction *function, const Bitset *uniform)
{
    RegroupTiming *timings =
        arena_array(function->shader->scratch, RegroupTiming, function->shader->value_count);
    ir_foreach_block (block, function)
        time_block(block, uniform, timings);
    return timings;
}
