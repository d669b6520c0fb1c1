/* Counts Mesa's statistics from the encoded words. docs/amd.md defines them and the cycle model. */
#include "amd/program.h"

/* The units that waves compete for. */
typedef enum { UNIT_VECTOR, UNIT_SCALAR, UNIT_TEXTURE, UNIT_SHARED, UNIT_EXPORT, UNIT_COUNT } Unit;

typedef struct {
    uint64_t copies, branches, valu, salu, vmem, smem, vmem_clauses, smem_clauses;
    uint64_t latency, busy[UNIT_COUNT];
    uint64_t cycle, ready[AMD_REGISTER_COUNT]; /* of one pass through the code */
    AmdFormat previous_format;
} Counts;

static bool is_copy(const AmdInstruction *instruction)
{
    switch (instruction->opcode) {
    case AMD_V_MOV_B32: return !instruction->fields.extension;
    case AMD_V_SWAP_B32:
    case AMD_S_MOVK_I32: return true;
    case AMD_S_MOV_B32:
    case AMD_S_MOV_B64: return instruction->destination != AMD_EXEC && instruction->sources[0] != AMD_EXEC;
    default: return false;
    }
}

static void count_kind(Counts *counts, const AmdInstruction *instruction)
{
    AmdFormat format = instruction->format;
    bool is_access = amd_is_vector_memory(format) && amd_info(instruction)->result;
    counts->copies += is_copy(instruction);
    counts->branches += amd_has(instruction->opcode, AMD_BRANCHES) || instruction->opcode == AMD_S_SETPC_B64;
    counts->valu += amd_is_vector_alu(format) && format != AMD_VINTRP;
    counts->salu += amd_is_scalar_alu(format) && format != AMD_SOPP;
    counts->vmem += amd_is_vector_memory(format);
    counts->smem += format == AMD_SMEM;
    counts->vmem_clauses += is_access && format != counts->previous_format;
    counts->smem_clauses += format == AMD_SMEM && format != counts->previous_format;
    counts->previous_format = format;
}

/* A loop is taken to run 8 times, and one inside another 4 times. */
static uint64_t loop_weight(uint32_t depth)
{
    enum { MAX_DEPTH = 8 };
    return depth ? UINT64_C(2) << 2 * MIN(depth, MAX_DEPTH) : 1;
}

static Unit unit_of(AmdFormat format)
{
    if (format <= AMD_SMEM)
        return UNIT_SCALAR;
    if (amd_is_vector_alu(format))
        return UNIT_VECTOR;
    return format == AMD_DS ? UNIT_SHARED : format == AMD_EXP_FORMAT ? UNIT_EXPORT : UNIT_TEXTURE;
}

/* The wave issues in order, each instruction once its operands are ready. */
static void count_cycles(Counts *counts, const AmdInstruction *instruction, uint64_t weight)
{
    MachineTiming timing = amd_timing(instruction->opcode);
    AmdAccesses accesses = amd_accesses(instruction);
    uint64_t start = counts->cycle;
    for (const AmdRange *range = accesses.reads; range < accesses.reads + accesses.read_count; range++) {
        for (unsigned i = 0; i < range->count; i++)
            start = MAX(start, counts->ready[range->first + i]);
    }
    for (const AmdRange *range = accesses.writes; range < accesses.writes + accesses.write_count; range++) {
        for (unsigned i = 0; i < range->count; i++)
            counts->ready[range->first + i] = start + timing.latency;
    }
    counts->latency += weight * (start + timing.issue - counts->cycle);
    counts->busy[unit_of(instruction->format)] += weight * timing.issue;
    counts->cycle = start + timing.issue;
}

void amd_count_statistics(AmdProgram *program)
{
    BackendJob *job = program->job;
    const MachineProgram *machine = program->machine;
    Counts counts = {0};
    for (uint32_t i = 0; i < program->placements.count; i++) {
        const AmdPlacement *placement = &program->placements.items[i];
        AmdInstruction instruction = amd_decode_placed(program, placement);
        count_kind(&counts, &instruction);
        count_cycles(&counts, &instruction, loop_weight(placement->instruction->block->loop_depth));
    }
    unsigned waves = amd_waves_per_simd(program->lowering, program->launch.vgpr_count);
    uint64_t inverse_throughput = (counts.latency + waves - 1) / waves;
    for (Unit unit = 0; unit < UNIT_COUNT; unit++)
        inverse_throughput = MAX(inverse_throughput, counts.busy[unit]);

    const VkrefitCounter statistics[] = {
        {"SGPRs", AMD_SGPR_COUNT + 2}, /* with vcc; every wave gets them all */
        {"VGPRs", program->launch.vgpr_count},
        {"Spilled SGPRs", machine->spill_area.units[AMD_SCALAR_FILE]},
        {"Spilled VGPRs", machine->spill_area.units[AMD_VECTOR_FILE]},
        {"Code size", job->code.count * sizeof(uint32_t)},
        {"LDS size", amd_allocated_lds(program->lowering)},
        {"Scratch size", ((uint64_t)program->launch.scratch_size * AMD_WAVE_SIZE + 1023) / 1024 * 1024},
        {"Subgroups per SIMD", 2 * waves}, /* Mesa counts a wave of 64 as two of 32 */
        {"Instructions", program->placements.count},
        {"Copies", counts.copies},
        {"Branches", counts.branches},
        {"Latency", counts.latency},
        {"Inverse Throughput", inverse_throughput},
        {"VMEM Clause", counts.vmem_clauses},
        {"SMEM Clause", counts.smem_clauses},
        {"Pre-Sched SGPRs", program->demand_before_scheduling.units[AMD_SCALAR_FILE]},
        {"Pre-Sched VGPRs", program->demand_before_scheduling.units[AMD_VECTOR_FILE]},
        {"VALU", counts.valu},
        {"SALU", counts.salu},
        {"VMEM", counts.vmem},
        {"SMEM", counts.smem},
    };
    for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
        array_push(machine->arena, &job->statistics, statistics[i]);
}
