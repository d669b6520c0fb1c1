/* Runs the modules on the command line in the Adreno simulator. */
#include "adreno/wave.h"

int main(int argument_count, char **arguments)
{
    return simulator_main(argument_count, arguments,
                          (SimulatorSetup){.target = "a660",
                                           .run = adreno_run_job,
                                           .run_stages = adreno_run_stages,
                                           .run_binary = adreno_run_binary});
}
