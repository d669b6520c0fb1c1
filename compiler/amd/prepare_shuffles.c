/* Builds each shuffle from the chip's moves between lanes. DPP reaches a row of 16 lanes, and ds_bpermute_b32
 * a half of 32; what lies in the other half of a wave of 64 needs a macro. */
#include "amd/program.h"
#include "ir/evaluate.h"

enum { ROW = 16, HALF = 32, SEARCH_DEPTH = 4 };

static const IrIntrinsicInfo move_info = {"amd_lane_move", IR_EFFECT_CONVERGENT | IR_EFFECT_READS,
                                          AMD_INTRINSIC_LANE_MOVE};

static IrValue *move(IrBuilder *builder, AmdLaneMove kind, unsigned control, IrValue *value, IrValue *address)
{
    return ir_intrinsic(builder, &(IrIntrinsic){&move_info, {kind, control}}, value->type, address ? 2 : 1,
                        (IrValue *[]){value, address});
}

/* Returns false unless the value follows from the lane's number alone. */
static bool evaluate(const IrValue *value, unsigned lane, unsigned depth, uint64_t *result)
{
    if (!ir_op_is_arithmetic(value->op)) {
        *result = value->op == IR_CONSTANT ? value->bits : lane;
        return value->op == IR_CONSTANT ||
               (lower_id(value) == LOWER_SYSTEM_VALUE && lower_literal(value, 0) == LOWER_SUBGROUP_LANE);
    }
    IrEvaluation evaluation = {.op = value->op,
                               .size = ir_operand(value, ir_op_sizing_operand(value->op))->type->bit_size,
                               .result_size = value->type->bit_size};
    for (uint32_t i = 0; i < value->operand_count; i++) {
        if (!depth || !evaluate(ir_operand(value, i), lane, depth - 1, &evaluation.operands[i]))
            return false;
    }
    return !ir_op_is_float(value->op) && ir_evaluate(&evaluation, result);
}

/* What holds for every lane and the one that it reads. */
typedef struct {
    bool is_xor, is_in_quad, is_shared_in_row, is_in_half;
    uint64_t sources[2 * HALF];
} Pattern;

static Pattern find_pattern(const IrValue *source, unsigned wave_size)
{
    Pattern pattern = {true, true, true, true, {0}};
    for (unsigned lane = 0; lane < wave_size; lane++) {
        uint64_t *from = &pattern.sources[lane];
        if (!evaluate(source, lane, SEARCH_DEPTH, from))
            return (Pattern){.is_in_half = wave_size == HALF};
        *from %= wave_size;
        pattern.is_xor &= *from == (lane ^ pattern.sources[0]);
        pattern.is_in_quad &= *from / 4 == lane / 4 && *from % 4 == pattern.sources[lane % 4];
        pattern.is_shared_in_row &= *from / ROW == lane / ROW && *from % ROW == pattern.sources[0];
        pattern.is_in_half &= *from / HALF == lane / HALF;
    }
    return pattern;
}

static IrValue *build_shuffle(IrBuilder *builder, IrValue *value, IrValue *source, unsigned wave_size)
{
    Pattern pattern = find_pattern(source, wave_size);
    const uint64_t *sources = pattern.sources;
    if (pattern.is_in_quad)
        return move(builder, AMD_MOVE_BY_DPP,
                    sources[0] | sources[1] << 2 | sources[2] << 4 | sources[3] << 6, value, NULL);
    if (pattern.is_shared_in_row)
        return move(builder, AMD_MOVE_BY_DPP, AMD_DPP_ROW_SHARE + sources[0], value, NULL);
    if (pattern.is_xor && sources[0] < ROW)
        return move(builder, AMD_MOVE_BY_DPP, AMD_DPP_ROW_XMASK + sources[0], value, NULL);
    if (pattern.is_xor && (sources[0] == ROW || sources[0] == HALF))
        return move(builder, sources[0] == ROW ? AMD_SWAP_ROWS : AMD_SWAP_HALVES, 0, value, NULL);

    IrValue *address = emit_int(builder, IR_ISHL, source, 2),
            *near = move(builder, AMD_READ_OWN_HALF, 0, value, address);
    if (pattern.is_in_half)
        return near;
    IrValue *difference = emit(builder, IR_IXOR, source, emit_system_value(builder, LOWER_SUBGROUP_LANE, 0));
    return emit(builder, IR_BCSEL, emit_int(builder, IR_ULT, difference, HALF), near,
                move(builder, AMD_READ_OTHER_HALF, 0, value, address));
}

void amd_prepare_shuffles(AmdProgram *program)
{
    ir_foreach_block (block, program->lowering->function) {
        ir_foreach_instruction_safe (shuffle, block) {
            if (lower_id(shuffle) != LOWER_SHUFFLE)
                continue;
            IrBuilder builder = ir_builder_before(shuffle);
            ir_replace(shuffle, build_shuffle(&builder, ir_operand(shuffle, 0), ir_operand(shuffle, 1),
                                              program->wave_size));
            program->job->changes |= BACKEND_UNOPTIMIZED;
        }
    }
}
