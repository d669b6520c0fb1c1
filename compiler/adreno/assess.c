#include "adreno/assess.h"

#include "adreno/chip.h"
#include "backend/assess.h"

#include <inttypes.h>

static const VkrefitStatistic adreno_statistics[] = {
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

const VkrefitFamily adreno_family = {
    .statistics = adreno_statistics,
    .statistic_count = ARRAY_SIZE(adreno_statistics),
    .instructions = &adreno_statistics[0],
    .registers = &adreno_statistics[3],
    .waves = &adreno_statistics[9],
    .uses_shader_db = true,
    .cost_meaning = "issue cycles, plus estimated stalls divided among the waves",
};

VkrefitAssessment adreno_assess(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size)
{
    const AdrenoChip *chip = target->chip;
    uint64_t width = subgroup_size == 128 ? 2 : 1;
    uint64_t waves = assess_statistic(statistics, "Max Waves Per Core");
    uint64_t registers = assess_statistic(statistics, "Registers used");
    uint64_t spills = assess_statistic(statistics, "STP Count") + assess_statistic(statistics, "LDP Count");
    uint64_t instructions = assess_statistic(statistics, "Instruction Count");
    uint64_t samples = assess_statistic(statistics, "cat5 instructions");
    uint64_t accesses = assess_statistic(statistics, "cat6 instructions");
    uint64_t others = assess_statistic(statistics, "cat0 instructions") + samples + accesses;
    uint64_t arithmetic = instructions - MIN(instructions, others);
    uint64_t stalls = assess_statistic(statistics, "Estimated cycles stalled on SS") +
                      assess_statistic(statistics, "Estimated cycles stalled on SY");
    uint64_t waves_by_registers =
        MIN((uint64_t)ADRENO_MAX_WAVES, chip->register_budget / MAX(registers * width, 1) * 2);

    uint64_t cost = instructions + stalls / MAX(waves, 1);

    /* A wave of double size does the work of two. */
    bool low_occupancy = assess_is_low(waves * width, ADRENO_MAX_WAVES);
    VkrefitLimit fetches = samples >= accesses ? VKREFIT_LIMIT_TEXTURE : VKREFIT_LIMIT_MEMORY;
    if (spills)
        return assess_conclude(cost, VKREFIT_LIMIT_SPILLS,
                               "%" PRIu64 " values spilled, refilled or in private arrays", spills);
    if (low_occupancy && waves < waves_by_registers)
        return assess_conclude(cost, VKREFIT_LIMIT_SHARED_MEMORY,
                               "it, or deep branches, allow %" PRIu64 " of %d waves", waves,
                               ADRENO_MAX_WAVES);
    if (low_occupancy)
        return assess_conclude(cost, VKREFIT_LIMIT_REGISTERS,
                               "%" PRIu64 " vec4 registers allow %" PRIu64 " of %d waves", registers, waves,
                               ADRENO_MAX_WAVES);
    return assess_conclude(
        cost,
        (samples + accesses) * ASSESS_ARITHMETIC_PER_FETCH > arithmetic ? fetches : VKREFIT_LIMIT_ARITHMETIC,
        "%" PRIu64 " arithmetic to %" PRIu64 " texture and %" PRIu64 " memory", arithmetic, samples,
        accesses);
}
