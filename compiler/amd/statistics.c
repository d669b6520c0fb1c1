/* Counts Mesa's statistics from the encoded words. docs/amd.md defines them. */
#include "amd/items.h"

typedef struct {
    uint64_t copies, branches, valu, salu, vmem, smem, duals, vmem_clauses, smem_clauses;
} Counts;

static bool is_copy(AmdOpcode opcode)
{
    return opcode == AMD_V_MOV_B32 || opcode == AMD_V_SWAP_B32 || opcode == AMD_S_MOVK_I32 ||
           opcode == AMD_S_MOV_B32 || opcode == AMD_S_MOV_B64;
}

static bool is_access(const AmdInstruction *instruction, bool is_scalar)
{
    return amd_info(instruction)->sources[0] &&
           (is_scalar ? instruction->format == AMD_SMEM : amd_is_vector_memory(instruction->format));
}

/* Whether it belongs with none of the accesses of its unit that come straight before it. */
static bool starts_clause(const AmdInstruction *instruction, const AmdInstruction *first)
{
    enum { MAX_RUN = 64 };
    for (ptrdiff_t i = 1; i <= MIN(instruction - first, MAX_RUN) &&
                          is_access(instruction - i, instruction->format == AMD_SMEM);
         i++) {
        if (amd_belong_together(instruction, instruction - i))
            return false;
    }
    return true;
}

static void count_instruction(Counts *counts, const AmdInstruction *instruction, const AmdInstruction *first)
{
    AmdFormat format = instruction->format;
    counts->copies += (is_copy(instruction->opcode) && !instruction->fields.extension) ||
                      (instruction->opcode == AMD_V_LSHRREV_B64 && instruction->sources[0] == AMD_ZERO);
    if (format == AMD_VOPD) {
        counts->duals++;
        counts->copies += is_copy(instruction->partner.opcode);
    }
    if (amd_is_vector_alu(format)) {
        counts->valu++;
    } else if (is_access(instruction, true)) {
        counts->smem++;
        counts->smem_clauses += starts_clause(instruction, first);
    } else if (is_access(instruction, false)) {
        counts->vmem++;
        counts->vmem_clauses += starts_clause(instruction, first);
    } else {
        counts->salu += amd_is_scalar_alu(format) && instruction->opcode != AMD_S_WAITCNT_VSCNT;
        counts->branches +=
            amd_has(instruction->opcode, AMD_BRANCHES) || instruction->opcode == AMD_S_SETPC_B64;
    }
}

void amd_count_statistics(AmdProgram *program)
{
    BackendJob *job = program->job;
    const MachineProgram *machine = program->machine;
    AmdInstruction *instructions = arena_array(machine->scratch, AmdInstruction, job->instructions.count);
    Counts counts = {0};
    for (uint32_t i = 0; i < job->instructions.count; i++) {
        amd_decode_entry(program, &job->instructions.items[i], &instructions[i]);
        count_instruction(&counts, &instructions[i], instructions);
    }
    job->resident_waves = amd_waves_per_simd(program, program->launch.vgpr_count);
    AmdEstimate estimate = amd_estimate_cycles(program, instructions);

    const VkrefitCounter statistics[] = {
        {"SGPRs", AMD_SGPR_COUNT + 2}, /* with vcc; every wave gets them all */
        {"VGPRs", program->launch.vgpr_count},
        {"Spilled SGPRs", machine->spill_area.units[AMD_SCALAR_FILE]},
        {"Spilled VGPRs", machine->spill_area.units[AMD_VECTOR_FILE]},
        {"Code size", job->code.count * sizeof(uint32_t)},
        {"LDS size", amd_allocated_lds(program)},
        {"Scratch size", amd_allocated_scratch(program)},
        {"Subgroups per SIMD", amd_subgroups_per_simd(program)},
        {"Instructions", job->instructions.count},
        {"Copies", counts.copies},
        {"Branches", counts.branches},
        {"Latency", estimate.latency},
        {"Inverse Throughput", estimate.inverse_throughput},
        {"VMEM Clause", counts.vmem_clauses},
        {"SMEM Clause", counts.smem_clauses},
        {"Pre-Sched SGPRs", program->demand_before_scheduling.units[AMD_SCALAR_FILE]},
        {"Pre-Sched VGPRs", program->demand_before_scheduling.units[AMD_VECTOR_FILE]},
        {"VALU", counts.valu},
        {"SALU", counts.salu},
        {"VMEM", counts.vmem},
        {"SMEM", counts.smem},
        {"VOPD", counts.duals},
    };
    for (size_t i = 0; i < ARRAY_SIZE(statistics); i++)
        array_push(machine->arena, &job->statistics, statistics[i]);
}
