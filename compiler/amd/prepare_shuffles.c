/* In a wave of 64, ds_bpermute_b32 reaches only a lane's own half. So a compute shader shuffles through a
 * word of shared memory for each lane, which needs no barrier, since a wave's accesses stay in order. */
#include "amd/program.h"

static IrValue *system_value(IrBuilder *builder, LowerSystemValue value)
{
    return lower_build(builder, LOWER_SYSTEM_VALUE, ir_int_type(builder->shader, 32),
                       (LowerArguments){.literals = {value}});
}

static IrValue *lane_offset(IrBuilder *builder, unsigned wave_size, IrValue *lane)
{
    IrValue *first = ir_arithmetic(builder, IR_IMUL, system_value(builder, LOWER_SUBGROUP_ID),
                                   ir_constant(builder->shader, lane->type, wave_size));
    return ir_arithmetic(builder, IR_IMUL, ir_arithmetic(builder, IR_IADD, first, lane),
                         ir_constant(builder->shader, lane->type, 4));
}

void amd_prepare_shuffles(AmdProgram *program)
{
    Lowering *lowering = program->lowering;
    if (lowering->options.lower_shuffles)
        return;
    unsigned wave_size = program->wave_size;
    uint32_t start = (lowering->shared_size + 3) & ~3U, lanes = amd_waves_per_workgroup(program) * wave_size;
    ir_foreach_block (block, lowering->function) {
        ir_foreach_instruction_safe (shuffle, block) {
            if (lower_id(shuffle) != LOWER_SHUFFLE)
                continue;
            IrBuilder builder = ir_builder_before(shuffle);
            lowering->shared_size = start + 4 * lanes;
            LowerAccess access = {.id = LOWER_STORE,
                                  .space = LOWER_SPACE_SHARED,
                                  .constant_offset = start,
                                  .size = 4,
                                  .count = 1,
                                  .alignment = 4,
                                  .limit = UINT32_MAX,
                                  .flags = LOWER_ACCESS_VOLATILE,
                                  .data = {ir_operand(shuffle, 0)}};
            access.offset = lane_offset(&builder, wave_size, system_value(&builder, LOWER_SUBGROUP_LANE));
            lower_build_access(&builder, &access);
            access.id = LOWER_LOAD;
            access.data[0] = NULL;
            access.offset = lane_offset(&builder, wave_size, ir_operand(shuffle, 1));
            ir_replace(shuffle, lower_build_access(&builder, &access));
        }
    }
}
