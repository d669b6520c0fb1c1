/* Runs modules and folders of them in the RDNA2 simulator. */
#include "wave.h"

int main(int argument_count, char **arguments)
{
    return simulator_main(argument_count, arguments,
                          (SimulatorSetup){.target = "navi21", .run = wave_run_job});
}
