/* Reductions and scans. They run with every lane on, in VGPRs that hold nothing else; lanes that do not take
 * part start as the identity. DPP moves values within rows of 16 lanes, v_permlanex16_b32 between the two
 * rows of a half, and only an SGPR between the halves of a wave of 64. */
#include "amd/program.h"

enum {
    QUAD_IDENTITY = 0xe4,
    QUAD_NEIGHBOUR = 0xb1,
    QUAD_OPPOSITE = 0x4e,
    ALL_ROWS = 0xf,
    ODD_ROWS = 0xa,
    UPPER_ROWS = 0xc,
    ROW = 16,
    HALF = 32,
};

typedef struct {
    MachineBuilder builder;
    unsigned wave_size;
    AmdOpcode operation;
    MachineOperand identity;
    MachineOperand total, other, spare; /* VGPRs */
} Reduction;

static void emit_dpp(MachineInstruction *instruction, unsigned control, unsigned rows)
{
    amd_set_dpp(instruction, control, false);
    amd_fields(instruction)->dpp.row_mask = rows;
}

/* Lanes that `control` gives no source, or that are outside `rows`, keep their total. */
static void accumulate(Reduction *reduction, MachineOperand source, unsigned control, unsigned rows)
{
    MachineBuilder *builder = &reduction->builder;
    if (amd_opcodes[reduction->operation].format == AMD_VOP2) {
        emit_dpp(amd_emit(builder, reduction->operation, reduction->total, source, reduction->total), control,
                 rows);
        return;
    }
    amd_emit(builder, AMD_V_MOV_B32, reduction->spare, reduction->identity);
    emit_dpp(amd_emit(builder, AMD_V_MOV_B32, reduction->spare, source), control, rows);
    amd_emit(builder, reduction->operation, reduction->total, reduction->spare, reduction->total);
}

static void accumulate_other_row(Reduction *reduction, unsigned rows)
{
    MachineOperand last_lanes = amd_constant(UINT32_MAX);
    amd_emit(&reduction->builder, AMD_V_PERMLANEX16_B32, reduction->other, reduction->total, last_lanes,
             last_lanes);
    accumulate(reduction, reduction->other, QUAD_IDENTITY, rows);
}

static MachineOperand read_lane(Reduction *reduction, MachineOperand to, unsigned lane)
{
    amd_emit(&reduction->builder, AMD_V_READLANE_B32, to, reduction->total, amd_constant(lane));
    return to;
}

static void reduce(Reduction *reduction, unsigned cluster, MachineOperand result)
{
    static const uint16_t steps[] = {QUAD_NEIGHBOUR, QUAD_OPPOSITE, AMD_DPP_ROW_HALF_MIRROR,
                                     AMD_DPP_ROW_MIRROR};
    for (unsigned i = 0; i < ARRAY_SIZE(steps) && 1U << i < cluster; i++)
        accumulate(reduction, reduction->total, steps[i], ALL_ROWS);
    if (cluster > ROW)
        accumulate_other_row(reduction, ALL_ROWS);
    if (cluster > HALF)
        amd_emit(&reduction->builder, reduction->operation, reduction->total,
                 read_lane(reduction, result, HALF), reduction->total);
    if (cluster == reduction->wave_size)
        read_lane(reduction, result, 0);
}

static void scan(Reduction *reduction)
{
    for (unsigned distance = 1; distance < ROW; distance *= 2)
        accumulate(reduction, reduction->total, AMD_DPP_ROW_SHR + distance, ALL_ROWS);
    accumulate_other_row(reduction, ODD_ROWS);
    if (reduction->wave_size == HALF)
        return;
    amd_emit(&reduction->builder, AMD_V_MOV_B32, reduction->other,
             read_lane(reduction, amd_sgpr(AMD_SPARE_SGPR, 1), HALF - 1));
    accumulate(reduction, reduction->other, QUAD_IDENTITY, UPPER_ROWS);
}

/* Into `other`. */
static void shift_up(Reduction *reduction)
{
    MachineBuilder *builder = &reduction->builder;
    amd_emit(builder, AMD_V_MOV_B32, reduction->other, reduction->identity);
    emit_dpp(amd_emit(builder, AMD_V_MOV_B32, reduction->other, reduction->total), AMD_DPP_ROW_SHR + 1,
             ALL_ROWS);
    for (unsigned lane = ROW; lane < reduction->wave_size; lane += ROW)
        amd_emit(builder, AMD_V_WRITELANE_B32, reduction->other,
                 read_lane(reduction, amd_sgpr(AMD_SPARE_SGPR, 1), lane - 1), amd_constant(lane));
}

void amd_expand_reduction(MachineInstruction *macro)
{
    const AmdProgram *program = amd_program(macro->block->program);
    unsigned first = amd_whole_wave_vgpr(program->machine), opcode = amd_opcode(macro);
    Reduction reduction = {
        .builder = machine_before(macro),
        .wave_size = program->wave_size,
        .operation = amd_details(macro)->test,
        .identity = macro->operands[2],
        .total = amd_vgpr(first),
        .other = amd_vgpr(first + 1),
        .spare = amd_vgpr(first + 2),
    };
    MachineBuilder *builder = &reduction.builder;
    MachineOperand saved = amd_mask_register(program, AMD_SPARE_PAIR), lanes = macro->operands[1],
                   result = amd_result(macro);
    amd_emit(builder, AMD_S_OR_SAVEEXEC_MASK, saved, amd_all_lanes(program));
    amd_emit(builder, AMD_V_CNDMASK_B32, reduction.total, reduction.identity, macro->operands[0],
             lanes.reg == AMD_EXEC ? saved : lanes);
    if (opcode == AMD_REDUCE)
        reduce(&reduction, amd_fields(macro)->immediate, result);
    else
        scan(&reduction);
    if (opcode == AMD_EXCLUSIVE_SCAN)
        shift_up(&reduction);
    amd_emit(builder, AMD_S_MOV_MASK, amd_exec(program), saved);
    if (amd_is_vector(result))
        amd_emit(builder, AMD_V_MOV_B32, result,
                 opcode == AMD_EXCLUSIVE_SCAN ? reduction.other : reduction.total);
}
