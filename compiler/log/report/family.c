#include "log/report/family.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* A rule of thumb: an RDNA compute unit has 64 arithmetic lanes and 4 texture units (AMD's RDNA white paper).
 */
#define ARITHMETIC_PER_FETCH 16

uint64_t family_value(const LogNames *names, const LoggedProgram *program, const char *name)
{
    const LoggedCounter *counter = log_counter(program->statistics, log_names_find(names, name));
    return counter ? counter->value : 0;
}

FORMAT_AT(3) static void conclude(Assessment *assessment, Limit limit, const char *format, ...)
{
    assessment->limit = limit;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(assessment->evidence, sizeof assessment->evidence, format, arguments);
    va_end(arguments);
}

/* Latency begins to show when no more than half of the waves fit. */
static bool is_low(uint64_t waves, uint64_t most_waves)
{
    return waves && waves <= most_waves / 2;
}

static void assess_amd(const LogNames *names, const LoggedProgram *program, Assessment *assessment)
{
    /* RADV counts the waves of wave64 programs in halves, so that 32 fill a SIMD. */
    enum { REGISTER_FILE = 1024 };
    uint64_t most_waves = program->subgroup_size == 32 ? 16 : 32;
    uint64_t waves = family_value(names, program, "Subgroups per SIMD");
    uint64_t registers = family_value(names, program, "VGPRs");
    uint64_t shared = family_value(names, program, "LDS size");
    uint64_t scratch = family_value(names, program, "Scratch size");
    uint64_t spills =
        family_value(names, program, "Spilled VGPRs") + family_value(names, program, "Spilled SGPRs");
    uint64_t arithmetic = family_value(names, program, "VALU"),
             fetches = family_value(names, program, "VMEM");
    uint64_t waves_by_registers = MIN(most_waves, REGISTER_FILE / MAX(registers, 1) / 2 * 2);

    assessment->cost = family_value(names, program, "Inverse Throughput");
    if (!assessment->cost)
        assessment->cost = family_value(names, program, "Instructions");

    if (spills)
        conclude(assessment, LIMIT_SPILLS, "%" PRIu64 " registers spilled", spills);
    else if (scratch)
        conclude(assessment, LIMIT_SPILLS, "%" PRIu64 " bytes of private arrays in scratch memory", scratch);
    else if (is_low(waves, most_waves) && shared && waves < waves_by_registers)
        conclude(assessment, LIMIT_SHARED_MEMORY, "%" PRIu64 " bytes allow %" PRIu64 " of %" PRIu64 " waves",
                 shared, waves, most_waves);
    else if (is_low(waves, most_waves) && is_low(waves_by_registers, most_waves))
        conclude(assessment, LIMIT_REGISTERS, "%" PRIu64 " VGPRs allow %" PRIu64 " of %" PRIu64 " waves",
                 registers, waves, most_waves);
    else
        conclude(assessment, fetches * ARITHMETIC_PER_FETCH > arithmetic ? LIMIT_MEMORY : LIMIT_ARITHMETIC,
                 "%" PRIu64 " arithmetic to %" PRIu64 " texture or buffer", arithmetic, fetches);
}

static void assess_adreno(const LogNames *names, const LoggedProgram *program, Assessment *assessment)
{
    /* The smallest register file of the a6xx chips, in vec4, as ir3_get_reg_dependent_max_waves() uses it. */
    enum { REGISTER_FILE = 64, MOST_WAVES = 16 };
    uint64_t width = program->subgroup_size == 128 ? 2 : 1;
    uint64_t waves = family_value(names, program, "Max Waves Per Core");
    uint64_t registers = family_value(names, program, "Registers used");
    uint64_t spills = family_value(names, program, "STP Count") + family_value(names, program, "LDP Count");
    uint64_t instructions = family_value(names, program, "Instruction Count");
    uint64_t samples = family_value(names, program, "cat5 instructions");
    uint64_t accesses = family_value(names, program, "cat6 instructions");
    uint64_t others = family_value(names, program, "cat0 instructions") + samples + accesses;
    uint64_t arithmetic = instructions - MIN(instructions, others);
    uint64_t stalls = family_value(names, program, "Estimated cycles stalled on SS") +
                      family_value(names, program, "Estimated cycles stalled on SY");
    uint64_t waves_by_registers = MIN((uint64_t)MOST_WAVES, REGISTER_FILE / MAX(registers * width, 1) * 2);

    assessment->cost = instructions + stalls / MAX(waves, 1);

    /* A wave of double size does the work of two. */
    bool low_occupancy = is_low(waves * width, MOST_WAVES);
    Limit fetches = samples >= accesses ? LIMIT_TEXTURE : LIMIT_MEMORY;
    if (spills)
        conclude(assessment, LIMIT_SPILLS, "%" PRIu64 " values spilled, refilled or in private arrays",
                 spills);
    else if (low_occupancy && waves < waves_by_registers)
        conclude(assessment, LIMIT_SHARED_MEMORY, "it, or deep branches, allow %" PRIu64 " of %d waves",
                 waves, MOST_WAVES);
    else if (low_occupancy)
        conclude(assessment, LIMIT_REGISTERS, "%" PRIu64 " vec4 registers allow %" PRIu64 " of %d waves",
                 registers, waves, MOST_WAVES);
    else
        conclude(assessment,
                 (samples + accesses) * ARITHMETIC_PER_FETCH > arithmetic ? fetches : LIMIT_ARITHMETIC,
                 "%" PRIu64 " arithmetic to %" PRIu64 " texture and %" PRIu64 " memory", arithmetic, samples,
                 accesses);
}

static const Statistic amd_statistics[] = {
    {"Subgroups per SIMD", "MaxWaves", "waves", true},
    {"Instructions", "Instrs", "instructions", false},
    {"Code size", "CodeSize", "bytes", false},
    {"SGPRs", "SGPRs", "SGPRs", false},
    {"VGPRs", "VGPRs", "VGPRs", false},
    {"Spilled SGPRs", "SpillSGPRs", "SpillSGPRs", false},
    {"Spilled VGPRs", "SpillVGPRs", "SpillVGPRs", false},
    {"Latency", "Latency", "Latency", false},
    {"Inverse Throughput", "InvThroughput", "InvThroughput", false},
    {"VMEM Clause", "VClause", "VClause", false},
    {"SMEM Clause", "SClause", "SClause", false},
    {"Copies", "Copies", "Copies", false},
    {"Branches", "Branches", "Branches", false},
    {"Pre-Sched SGPRs", "PreSGPRs", "PreSGPRs", false},
    {"Pre-Sched VGPRs", "PreVGPRs", "PreVGPRs", false},
};

static const Statistic adreno_statistics[] = {
    {"Instruction Count", "Instrs", "instructions", false},
    {"NOPs Count", "NOPs", "nops", false},
    {"Code size", "CodeSize", "dwords", false},
    {"Registers used", "Full", "full", false},
    {"Const file size", "ConstLen", "constlen", false},
    {"STP Count", "STPs", "stp", false},
    {"LDP Count", "LDPs", "ldp", false},
    {"Instructions with SS sync bit", "(ss)", "(ss)", false},
    {"Instructions with SY sync bit", "(sy)", "(sy)", false},
    {"Max Waves Per Core", "MaxWaves", "waves", true},
};

static const Family amd = {
    .statistics = amd_statistics,
    .statistic_count = COUNT_OF(amd_statistics),
    .instructions = &amd_statistics[1],
    .registers = &amd_statistics[4],
    .waves = &amd_statistics[0],
    .cost_meaning = "estimated cycles for each wave (Inverse Throughput)",
    .assess = assess_amd,
};

static const Family adreno = {
    .statistics = adreno_statistics,
    .statistic_count = COUNT_OF(adreno_statistics),
    .instructions = &adreno_statistics[0],
    .registers = &adreno_statistics[3],
    .waves = &adreno_statistics[9],
    .uses_shader_db = true,
    .cost_meaning = "issue cycles, plus estimated stalls divided among the waves",
    .assess = assess_adreno,
};

const Family *family_of(const LogNames *names, const LoggedProgram *program)
{
    return log_counter(program->statistics, log_names_find(names, adreno.instructions->name)) ? &adreno
                                                                                              : &amd;
}

Assessment family_assess(const LogNames *names, const LoggedProgram *program)
{
    Assessment assessment = {0};
    family_of(names, program)->assess(names, program, &assessment);
    return assessment;
}

bool family_find_statistic(const Family *family, const LogNames *names, const char *name,
                           Statistic *statistic)
{
    for (size_t i = 0; i < family->statistic_count; i++) {
        *statistic = family->statistics[i];
        if (strcasecmp(name, statistic->name) == 0 || strcasecmp(name, statistic->fossil_db) == 0 ||
            strcasecmp(name, statistic->shader_db) == 0)
            return true;
    }
    for (size_t i = 0; i < names->list.count; i++) {
        const char *logged = names->list.items[i];
        *statistic = (Statistic){logged, logged, logged, false};
        if (strcasecmp(name, logged) == 0)
            return true;
    }
    return false;
}

static const char *const limit_words[LIMIT_COUNT][2] = {
    [LIMIT_SPILLS] = {"spills", "spills"},
    [LIMIT_REGISTERS] = {"registers", "occupancy by registers"},
    [LIMIT_SHARED_MEMORY] = {"shared-memory", "occupancy by shared memory"},
    [LIMIT_TEXTURE] = {"texture", "texture work"},
    [LIMIT_MEMORY] = {"memory", "memory work"},
    [LIMIT_ARITHMETIC] = {"arithmetic", "arithmetic"},
};

const char *family_limit_name(Limit limit)
{
    return limit_words[limit][0];
}

const char *family_limit_text(Limit limit)
{
    return limit_words[limit][1];
}
