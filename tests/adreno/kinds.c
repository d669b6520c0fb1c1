#include "simulator/kinds.h"
#include "adreno/wave.h"

int main(void)
{
    enum { FEW_REGISTERS = 32 };
    static const SimulatorSetup setups[] = {
        {.target = "a630", .run = adreno_run_job},
        {.target = "a660", .run = adreno_run_job},
        {.target = "a740", .run = adreno_run_job},
        {.target = "a750", .run = adreno_run_job},
    };
    return simulator_test_kinds(setups, ARRAY_SIZE(setups), FEW_REGISTERS) != 0;
}
