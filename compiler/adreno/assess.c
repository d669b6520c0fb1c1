#include "adreno/assess.h"

#include "adreno/chip.h"
#include "backend/assess.h"

#include <inttypes.h>

/* Those that reports show, in their order. */
enum { INSTRUCTIONS, NOPS, CODE_SIZE, REGISTERS, CONSTS, STORES, LOADS, SS_FLAGS, SY_FLAGS, WAVES };

static const VkrefitStatistic shown[] = {
    [INSTRUCTIONS] = {"Instruction Count", "Instrs", "instructions", false},
    [NOPS] = {"NOPs Count", "NOPs", "nops", false},
    [CODE_SIZE] = {"Code size", "CodeSize", "dwords", false},
    [REGISTERS] = {"Registers used", "Full", "full", false},
    [CONSTS] = {"Const file size", "ConstLen", "constlen", false},
    [STORES] = {"STP Count", "STPs", "stp", false},
    [LOADS] = {"LDP Count", "LDPs", "ldp", false},
    [SS_FLAGS] = {"Instructions with SS sync bit", "(ss)", "(ss)", false},
    [SY_FLAGS] = {"Instructions with SY sync bit", "(sy)", "(sy)", false},
    [WAVES] = {"Max Waves Per Core", "MaxWaves", "waves", true},
};

const VkrefitFamily adreno_family = {
    .statistics = shown,
    .statistic_count = ARRAY_SIZE(shown),
    .instructions = &shown[INSTRUCTIONS],
    .registers = &shown[REGISTERS],
    .waves = &shown[WAVES],
    .uses_shader_db = true,
    .cost_meaning = "issue cycles, plus estimated stalls divided among the waves",
};

static VkrefitAssessment assess_work(uint64_t cost, VkrefitCounters statistics)
{
    uint64_t instructions = assess_statistic(statistics, shown[INSTRUCTIONS].name);
    uint64_t samples = assess_statistic(statistics, "cat5 instructions");
    uint64_t accesses = assess_statistic(statistics, "cat6 instructions");
    uint64_t others = assess_statistic(statistics, "cat0 instructions") + samples + accesses;
    uint64_t arithmetic = instructions - MIN(instructions, others);
    VkrefitLimit limit = VKREFIT_LIMIT_ARITHMETIC;
    if ((samples + accesses) * ASSESS_ARITHMETIC_PER_FETCH > arithmetic)
        limit = samples >= accesses ? VKREFIT_LIMIT_TEXTURE : VKREFIT_LIMIT_MEMORY;
    return assess_conclude(cost, limit,
                           "%" PRIu64 " arithmetic to %" PRIu64 " texture and %" PRIu64 " memory", arithmetic,
                           samples, accesses);
}

VkrefitAssessment adreno_assess(const Target *target, VkrefitCounters statistics, uint32_t subgroup_size)
{
    const AdrenoChip *chip = target->chip;
    uint64_t waves = assess_statistic(statistics, shown[WAVES].name);
    /* These three statistics are the static cost of the main program's list of instructions. */
    uint64_t stalls = assess_statistic(statistics, "Estimated cycles stalled on SS") +
                      assess_statistic(statistics, "Estimated cycles stalled on SY");
    uint64_t cost = assess_statistic(statistics, shown[INSTRUCTIONS].name) + stalls / MAX(waves, 1);

    uint64_t spills =
        assess_statistic(statistics, shown[STORES].name) + assess_statistic(statistics, shown[LOADS].name);
    if (spills)
        return assess_conclude(cost, VKREFIT_LIMIT_SPILLS,
                               "%" PRIu64 " values spilled, refilled or in private arrays", spills);
    /* A wave of double size does the work of two. */
    if (!assess_is_low(subgroup_size == adreno_double_wave_size(chip) ? 2 * waves : waves, chip->max_waves))
        return assess_work(cost, statistics);
    uint64_t registers = assess_statistic(statistics, shown[REGISTERS].name);
    if (waves < adreno_waves_for_registers(chip, registers, subgroup_size))
        return assess_conclude(cost, VKREFIT_LIMIT_SHARED_MEMORY,
                               "it, or deep branches, allow %" PRIu64 " of %u waves", waves, chip->max_waves);
    return assess_conclude(cost, VKREFIT_LIMIT_REGISTERS,
                           "%" PRIu64 " vec4 registers allow %" PRIu64 " of %u waves", registers, waves,
                           chip->max_waves);
}
