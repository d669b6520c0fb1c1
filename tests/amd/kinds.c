#include "simulator/kinds.h"
#include "wave.h"

int main(void)
{
    enum { FEW_REGISTERS = 32 };
    static const struct {
        const char *chip;
        unsigned wave_size;
    } chips[] = {{"navi21", 64}, {"navi31", 64}, {"navi31", 32}, {"gfx1201", 64}};
    SimulatorSetup setups[ARRAY_SIZE(chips)];
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
        setups[i] = (SimulatorSetup){.target = chips[i].chip,
                                     .unlisted = wave_target(chips[i].chip, chips[i].wave_size),
                                     .run = wave_run_job};
    return simulator_test_kinds(setups, ARRAY_SIZE(setups), FEW_REGISTERS) != 0;
}
