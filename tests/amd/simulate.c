/* Runs modules and folders of them in the RDNA simulator. A first argument of --wave32 chooses that size. */
#include "wave.h"

#include <string.h>

int main(int argument_count, char **arguments)
{
    SimulatorSetup setup = {.target = "navi21", .run = wave_run_job};
    if (argument_count > 1 && strcmp(arguments[1], "--wave32") == 0) {
        setup.unlisted = wave32_target();
        arguments[1] = arguments[0];
        arguments++;
        argument_count--;
    }
    return simulator_main(argument_count, arguments, setup);
}
