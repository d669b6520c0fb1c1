/* The simulator's check of hazards. Where the compiler reasons about all paths, this keeps the history of the
 * one that ran. ACO's programs pass it. */
#include "wave.h"

/* What an instruction waits for before it starts. */
typedef struct {
    bool vector_results, vector_sgprs, vector_vcc, scalar_sgprs, memory_reads;
} Awaited;

#define foreach_register(reg, ranges, count_of_ranges)                                                       \
    for (const AmdRange *range = (ranges); range < (ranges) + (count_of_ranges); range++)                    \
        for (unsigned reg = range->first; reg < range->first + range->count; reg++)

static bool writes_between(const AmdAccesses *accesses, unsigned first, unsigned end)
{
    foreach_register (reg, accesses->writes, accesses->write_count) {
        if (reg >= first && reg < end)
            return true;
    }
    return false;
}

static bool is_transcendental(const AmdInstruction *instruction)
{
    static const char *const names[] = {"_EXP_", "_LOG_", "_RCP_", "_RSQ_", "_SQRT_", "_SIN_", "_COS_"};
    for (size_t i = 0; amd_has(instruction->opcode, AMD_QUARTER_RATE) && i < ARRAY_SIZE(names); i++) {
        if (wave_name_has(instruction, names[i]))
            return true;
    }
    return false;
}

static void note_scalar_operand(Awaited *awaited, unsigned reg)
{
    awaited->vector_sgprs |= reg < AMD_VCC;
    awaited->vector_vcc |= reg == AMD_VCC || reg == AMD_VCC + 1;
}

static Awaited awaited_by(const Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    AmdFormat format = instruction->format;
    unsigned bits = instruction->fields.immediate;
    if (instruction->opcode == AMD_S_WAITCNT_DEPCTR)
        return (Awaited){!(bits >> 12), !(bits >> 9 & 7), !(bits & 2), !(bits & 1), !(bits >> 2 & 7)};
    bool takes_sgprs = amd_is_vector_memory(format) || format == AMD_SMEM;
    Awaited awaited = {amd_is_vector_memory(format) || format == AMD_DS || format == AMD_EXP_FORMAT,
                       takes_sgprs, takes_sgprs, takes_sgprs, format == AMD_EXP_FORMAT};
    if (format == AMD_LDSDIR) {
        awaited.vector_results = !instruction->fields.parameter.wait_vector;
        awaited.memory_reads = wave_generation(wave) >= 4 && !instruction->fields.parameter.skips_memory;
    } else if (amd_is_vector_alu(format)) {
        awaited.scalar_sgprs = writes_between(accesses, 0, AMD_VGPR);
        awaited.memory_reads = true;
    } else if (format == AMD_SOPP) {
        awaited.vector_vcc = wave_name_has(instruction, "BRANCH_VCC");
        awaited.scalar_sgprs = awaited.vector_vcc || wave_name_has(instruction, "BRANCH_SCC");
    } else if (amd_is_scalar_alu(format)) {
        foreach_register (reg, accesses->reads, accesses->read_count)
            note_scalar_operand(&awaited, reg);
        foreach_register (reg, accesses->writes, accesses->write_count)
            note_scalar_operand(&awaited, reg);
    }
    return awaited;
}

/* ---- VGPRs ---- */

static void check_forwarding(Wave *wave, const AmdAccesses *accesses, const VgprHistory *late)
{
    const Hazards *hazards = &wave->hazards;
    foreach_register (reg, accesses->reads, accesses->operand_count) {
        const VgprHistory *early = &hazards->vgprs[reg % AMD_VGPR];
        if (reg >= AMD_VGPR && early->written > hazards->finished_vectors &&
            early->exec_writes < late->exec_writes && late->written - early->written <= 3)
            wave_fail(wave, "hazard: its operands were written on both sides of a change of exec");
    }
}

static void check_vector_reads(Wave *wave, const AmdAccesses *accesses)
{
    const Hazards *hazards = &wave->hazards;
    foreach_register (reg, accesses->reads, accesses->operand_count) {
        const VgprHistory *history = &hazards->vgprs[reg % AMD_VGPR];
        if (reg < AMD_VGPR || history->written <= hazards->finished_vectors)
            continue;
        unsigned between = hazards->vectors - history->written;
        if (history->transcendental && between < 6 && hazards->transcendentals - history->transcendental < 2)
            wave_fail(wave, "hazard: v%u is the result of a recent transcendental instruction",
                      reg - AMD_VGPR);
        if (wave->size == 64 && between < 5)
            check_forwarding(wave, accesses, history);
    }
}

static void check_parameter_load(Wave *wave, const AmdInstruction *instruction)
{
    const Hazards *hazards = &wave->hazards;
    const VgprHistory *history = &hazards->vgprs[instruction->destination - AMD_VGPR];
    unsigned between = hazards->vectors - history->touched;
    bool is_overtaken = hazards->transcendentals != history->transcendentals_before_touch;
    if (history->touched > hazards->finished_vectors && between < 15 &&
        (between < instruction->fields.parameter.wait_vector || is_overtaken))
        wave_fail(wave, "hazard: a vector instruction may still use its destination");
    bool is_memory_idle = true;
    for (CounterKind kind = 0; kind < EXPORTS; kind++)
        is_memory_idle &= kind == SCALAR_LOADS || kind == PARAMETER_LOADS ||
                          wave->counters[kind].finished == wave->counters[kind].issued;
    if (history->memory_use > hazards->finished_memory_uses && !is_memory_idle)
        wave_fail(wave, "hazard: a memory instruction may still read its destination");
}

static void touch(Hazards *hazards, unsigned reg, bool is_vector, bool is_slow)
{
    VgprHistory *history = &hazards->vgprs[reg - AMD_VGPR];
    if (is_vector) {
        history->touched = hazards->vectors;
        history->transcendentals_before_touch = hazards->transcendentals - is_slow;
    } else {
        history->memory_use = hazards->memory_uses;
    }
}

static void note_vgprs(Hazards *hazards, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    bool is_vector = amd_is_vector_alu(instruction->format),
         is_slow = is_vector && is_transcendental(instruction);
    if (!is_vector && !amd_is_vector_memory(instruction->format) && instruction->format != AMD_DS)
        return;
    hazards->vectors += is_vector;
    hazards->transcendentals += is_slow;
    hazards->memory_uses += !is_vector;
    foreach_register (reg, accesses->reads, accesses->operand_count) {
        if (reg >= AMD_VGPR)
            touch(hazards, reg, is_vector, is_slow);
    }
    foreach_register (reg, accesses->writes, accesses->write_count) {
        if (reg < AMD_VGPR)
            continue;
        VgprHistory *history = &hazards->vgprs[reg - AMD_VGPR];
        touch(hazards, reg, is_vector, is_slow);
        history->written = is_vector ? hazards->vectors : 0;
        history->transcendental = is_slow ? hazards->transcendentals : 0;
        history->exec_writes = hazards->exec_writes;
    }
}

/* ---- SGPRs: on RDNA3 the last lane mask of a wave of 64, and on RDNA4 every pair that a vector instruction
 * read ---- */

static void check_sgpr_reads(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    const Hazards *hazards = &wave->hazards;
    bool is_vector = amd_is_vector_alu(instruction->format);
    unsigned reach = wave_generation(wave) == 3 ? UINT32_MAX : is_vector ? 11 : 10;
    foreach_register (reg, accesses->reads, accesses->operand_count) {
        if (reg < AMD_TRAP_SGPR &&
            ((hazards->scalar_written[reg] && hazards->scalars - hazards->scalar_written[reg] < reach) ||
             (is_vector && hazards->is_vector_written[reg])))
            wave_fail(wave, "hazard: s%u was written after the vector unit had read it", reg);
    }
}

static void note_sgprs(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    Hazards *hazards = &wave->hazards;
    bool is_vector = amd_is_vector_alu(instruction->format), only_masks = wave_generation(wave) == 3;
    hazards->scalars += !is_vector;
    foreach_register (reg, accesses->reads, is_vector ? accesses->operand_count : 0) {
        if (only_masks && reg < AMD_EXEC)
            memset(hazards->is_exposed, 0, sizeof hazards->is_exposed);
        else if (reg < AMD_TRAP_SGPR)
            hazards->is_exposed[reg] = hazards->is_exposed[reg ^ 1] = true;
    }
    foreach_register (reg, accesses->writes, accesses->write_count) {
        if (reg < AMD_TRAP_SGPR && hazards->is_exposed[reg] && is_vector)
            hazards->is_vector_written[reg] = true;
        else if (reg < AMD_TRAP_SGPR && hazards->is_exposed[reg])
            hazards->scalar_written[reg] = hazards->scalars;
    }
    unsigned mask = instruction->sources[2];
    if (only_masks && wave->size == 64 && amd_info(instruction)->sources[2] == AMD_MASK &&
        mask < AMD_TRAP_SGPR)
        hazards->is_exposed[mask] = hazards->is_exposed[mask + 1] = true;
}

static void finish(Wave *wave, Awaited awaited)
{
    Hazards *hazards = &wave->hazards;
    bool drains_masks = awaited.vector_results && wave_generation(wave) == 3;
    if (awaited.vector_results)
        hazards->finished_vectors = hazards->vectors;
    if (awaited.memory_reads)
        hazards->finished_memory_uses = hazards->memory_uses;
    if (awaited.scalar_sgprs)
        memset(hazards->scalar_written, 0, sizeof hazards->scalar_written);
    if (awaited.vector_sgprs || drains_masks)
        memset(hazards->is_vector_written, 0, AMD_VCC);
    if (awaited.vector_vcc || drains_masks)
        memset(hazards->is_vector_written + AMD_VCC, 0, 2);
}

void wave_track_hazards(Wave *wave, const AmdInstruction *instruction, const AmdAccesses *accesses)
{
    Hazards *hazards = &wave->hazards;
    bool is_vector = amd_is_vector_alu(instruction->format),
         is_scalar = amd_is_scalar_alu(instruction->format);
    bool writes_exec = writes_between(accesses, AMD_EXEC, AMD_EXEC + 2);
    if (wave_generation(wave) == 2) {
        if (hazards->follows_exec_write && instruction->further_addresses > 4)
            wave_fail(wave, "hazard: it follows a scalar write of exec at once");
        hazards->follows_exec_write = is_scalar && writes_exec;
        return;
    }

    if (is_vector || is_scalar)
        check_sgpr_reads(wave, instruction, accesses);
    finish(wave, awaited_by(wave, instruction, accesses));
    if (is_vector && wave_generation(wave) == 3)
        check_vector_reads(wave, accesses);
    if (instruction->format == AMD_LDSDIR)
        check_parameter_load(wave, instruction);
    if (hazards->follows_comparison && wave_name_has(instruction, "PERMLANE"))
        wave_fail(wave, "hazard: it follows a v_cmpx");

    note_vgprs(hazards, instruction, accesses);
    if (is_vector || is_scalar)
        note_sgprs(wave, instruction, accesses);
    hazards->exec_writes += is_scalar && writes_exec;
    hazards->follows_comparison = is_vector ? writes_exec : hazards->follows_comparison;
}
