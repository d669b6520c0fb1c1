/* How long instructions take. The figures for arithmetic are those that Mesa's statistics assume; the
 * latencies of memory are round figures for a cache hit. */
#include "amd/program.h"

enum { CLAUSE_SCALAR = 1, CLAUSE_BUFFER, CLAUSE_SAMPLE, CLAUSE_FLAT };
enum { QUEUE_SCALAR = 1 };

static AmdCycles vector_cycles(const AmdOpcodeInfo *info)
{
    bool is_slow = info->properties & AMD_QUARTER_RATE;
    if (info->result == AMD_F64 || info->sources[0] == AMD_F64)
        return (AmdCycles){AMD_VECTOR_PORT, 16, 16, is_slow ? 24 : 22};
    if (info->sources[1] == AMD_B64)
        return (AmdCycles){AMD_VECTOR_PORT, 2, 2, 6};
    if (!is_slow)
        return (AmdCycles){AMD_VECTOR_PORT, 1, 0, 5};
    if (info->properties & AMD_SCALAR_RESULT)
        return (AmdCycles){AMD_VECTOR_PORT, 1, 1, 7};
    return info->result == AMD_B32 ? (AmdCycles){AMD_VECTOR_PORT, 4, 4, 8}
                                   : (AmdCycles){AMD_VECTOR_PORT, 1, 4, 10};
}

static bool only_waits(AmdOpcode opcode)
{
    if (amd_opcodes[opcode].format != AMD_SOPP)
        return opcode == AMD_S_WAITCNT_VSCNT || opcode == AMD_S_BARRIER_SIGNAL;
    return opcode != AMD_S_ENDPGM && opcode != AMD_S_NOP && opcode != AMD_S_CLAUSE &&
           opcode != AMD_S_SETPRIO && opcode != AMD_S_SLEEP;
}

static AmdCycles cycles_of(AmdOpcode opcode)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    if (amd_is_vector_alu(info->format))
        return vector_cycles(info);
    if (amd_is_vector_memory(info->format))
        return (AmdCycles){AMD_MEMORY_PORT, 1, 0, 0};
    if (info->properties & AMD_BRANCHES || opcode == AMD_S_SENDMSG || opcode == AMD_S_SETPC_B64)
        return (AmdCycles){AMD_BRANCH_PORT, 3, 0, 0};
    switch (info->format) {
    case AMD_SMEM: return (AmdCycles){AMD_SCALAR_PORT, 1, 0, 0};
    case AMD_LDSDIR:
    case AMD_DS: return (AmdCycles){AMD_SHARED_PORT, 1, 0, 0};
    case AMD_EXP_FORMAT: return (AmdCycles){AMD_EXPORT_PORT, 1, 0, 0};
    default:
        if (!opcode || only_waits(opcode))
            return (AmdCycles){0};
        return (AmdCycles){AMD_SCALAR_PORT, 1, 0,
                           amd_type_is_float(info->result) || amd_type_is_float(info->sources[0]) ? 4 : 2};
    }
}

static bool takes_one_pass(const AmdChip *chip, AmdOpcode opcode)
{
    if (amd_opcodes[opcode].format == AMD_VINTERP)
        return chip->interpolates_dually;
    return amd_is_scalar(amd_opcodes[opcode].format) || amd_has(opcode, AMD_SCALAR_RESULT) ||
           (chip->has_dual_issue && amd_has(opcode, AMD_DUAL_RATE));
}

static MachineTiming vector_timing(const AmdProgram *program, AmdOpcode opcode)
{
    AmdCycles cycles = vector_cycles(&amd_opcodes[opcode]);
    unsigned passes = takes_one_pass(program->chip, opcode) ? 1 : amd_passes(program->wave_size);
    unsigned pass = MAX(cycles.busy, cycles.complex_busy);
    return (MachineTiming){.issue = passes * pass, .latency = (passes - 1) * pass + cycles.latency};
}

static unsigned vector_memory_clause(const AmdOpcodeInfo *info)
{
    if (!info->result || info->properties & (AMD_STORES | AMD_ATOMIC))
        return 0;
    bool samples = info->format == AMD_MIMG && info->sources[2];
    return amd_is_flat(info->format) ? CLAUSE_FLAT : samples ? CLAUSE_SAMPLE : CLAUSE_BUFFER;
}

static MachineTiming machine_timing(const AmdProgram *program, unsigned opcode)
{
    if (opcode == AMD_LANE_MOVE)
        return (MachineTiming){.issue = 12, .latency = 16};
    if (opcode == AMD_REDUCE || opcode == AMD_INCLUSIVE_SCAN || opcode == AMD_EXCLUSIVE_SCAN)
        return (MachineTiming){.issue = 48, .latency = 52};
    if (opcode == AMD_INTERPOLATE)
        return (MachineTiming){.issue = 20, .latency = 24};
    if (opcode >= AMD_OPCODE_COUNT)
        return (MachineTiming){.issue = 3, .latency = 4};

    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    unsigned passes = amd_passes(program->wave_size);
    if (amd_is_vector_alu(info->format))
        return vector_timing(program, opcode);
    if (amd_is_vector_memory(info->format))
        return (MachineTiming){.issue = passes, .latency = 320, .clause = vector_memory_clause(info)};
    switch (info->format) {
    case AMD_SMEM:
        return (MachineTiming){.issue = 1, .latency = 40, .clause = CLAUSE_SCALAR, .queue = QUEUE_SCALAR};
    case AMD_LDSDIR: return (MachineTiming){.issue = passes, .latency = 13};
    case AMD_DS: return (MachineTiming){.issue = passes, .latency = 40};
    case AMD_EXP_FORMAT: return (MachineTiming){.issue = passes, .latency = 16, .is_asynchronous = true};
    default: return (MachineTiming){.issue = 1, .latency = 2};
    }
}

static VkrefitUnit unit_of(AmdOpcode opcode)
{
    const AmdOpcodeInfo *info = &amd_opcodes[opcode];
    if (info->format == AMD_SOPP || opcode == AMD_S_WAITCNT_VSCNT || opcode == AMD_S_SETPC_B64 ||
        opcode == AMD_S_BARRIER_SIGNAL)
        return VKREFIT_UNIT_CONTROL;
    if (amd_is_scalar(info->format))
        return VKREFIT_UNIT_SCALAR;
    if (amd_is_vector_memory(info->format))
        return info->format == AMD_MIMG && !amd_has(opcode, AMD_STORES | AMD_ATOMIC) ? VKREFIT_UNIT_TEXTURE
                                                                                     : VKREFIT_UNIT_MEMORY;
    switch (info->format) {
    case AMD_LDSDIR:
    case AMD_VINTERP:
    case AMD_VINTRP: return VKREFIT_UNIT_INTERPOLATION;
    case AMD_DS: return VKREFIT_UNIT_SHARED;
    case AMD_EXP_FORMAT: return VKREFIT_UNIT_EXPORT;
    default: return amd_is_transcendental(opcode) ? VKREFIT_UNIT_TRANSCENDENTAL : VKREFIT_UNIT_ARITHMETIC;
    }
}

void amd_find_timing(const AmdProgram *program, unsigned opcode, AmdTiming *timing)
{
    timing->machine = machine_timing(program, opcode);
    if (opcode >= AMD_OPCODE_COUNT)
        return;
    timing->cycles = cycles_of(opcode);
    timing->unit = unit_of(opcode);
    timing->takes_one_pass = takes_one_pass(program->chip, opcode);
}
