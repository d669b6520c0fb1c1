/* Reductions and scans. They run with every lane on, in VGPRs that hold nothing else; lanes that do not take
 * part start as the identity. DPP moves values within rows of 16 lanes, v_permlanex16_b32 between the two
 * rows of a half, and only an SGPR between the halves. */
#include "amd/program.h"

enum {
    QUAD_IDENTITY = 0xe4,
    QUAD_NEIGHBOUR = 0xb1,
    QUAD_OPPOSITE = 0x4e,
    ALL_ROWS = 0xf,
    ODD_ROWS = 0xa,
    UPPER_ROWS = 0xc,
    ROW = 16
};

typedef struct {
    MachineBuilder builder;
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
    if (cluster == AMD_WAVE_SIZE) {
        amd_emit(&reduction->builder, reduction->operation, reduction->total,
                 read_lane(reduction, result, 2 * ROW), reduction->total);
        read_lane(reduction, result, 0);
    }
}

static void scan(Reduction *reduction)
{
    for (unsigned distance = 1; distance < ROW; distance *= 2)
        accumulate(reduction, reduction->total, AMD_DPP_ROW_SHR + distance, ALL_ROWS);
    accumulate_other_row(reduction, ODD_ROWS);
    amd_emit(&reduction->builder, AMD_V_MOV_B32, reduction->other,
             read_lane(reduction, amd_sgpr(AMD_SPARE_SGPR, 1), 2 * ROW - 1));
    accumulate(reduction, reduction->other, QUAD_IDENTITY, UPPER_ROWS);
}

/* Into `other`. */
static void shift_up(Reduction *reduction)
{
    MachineBuilder *builder = &reduction->builder;
    amd_emit(builder, AMD_V_MOV_B32, reduction->other, reduction->identity);
    emit_dpp(amd_emit(builder, AMD_V_MOV_B32, reduction->other, reduction->total), AMD_DPP_ROW_SHR + 1,
             ALL_ROWS);
    for (unsigned lane = ROW; lane < AMD_WAVE_SIZE; lane += ROW)
        amd_emit(builder, AMD_V_WRITELANE_B32, reduction->other,
                 read_lane(reduction, amd_sgpr(AMD_SPARE_SGPR, 1), lane - 1), amd_constant(lane));
}

void amd_expand_reduction(MachineInstruction *macro)
{
    unsigned first = amd_whole_wave_vgpr(macro->block->program), opcode = amd_opcode(macro);
    Reduction reduction = {machine_before(macro), amd_details(macro)->test, macro->operands[2],
                           amd_vgpr(first),       amd_vgpr(first + 1),      amd_vgpr(first + 2)};
    MachineBuilder *builder = &reduction.builder;
    MachineOperand saved = amd_sgpr(AMD_SPARE_PAIR, 2), lanes = macro->operands[1],
                   result = amd_result(macro);
    amd_emit(builder, AMD_S_OR_SAVEEXEC_B64, saved, amd_lanes(true));
    amd_emit(builder, AMD_V_CNDMASK_B32, reduction.total, reduction.identity, macro->operands[0],
             lanes.reg == AMD_EXEC ? saved : lanes);
    if (opcode == AMD_REDUCE)
        reduce(&reduction, amd_fields(macro)->immediate, result);
    else
        scan(&reduction);
    if (opcode == AMD_EXCLUSIVE_SCAN)
        shift_up(&reduction);
    amd_emit(builder, AMD_S_MOV_B64, amd_exec(), saved);
    if (amd_is_vector(result))
        amd_emit(builder, AMD_V_MOV_B32, result,
                 opcode == AMD_EXCLUSIVE_SCAN ? reduction.other : reduction.total);
}
