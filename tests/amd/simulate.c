/* Runs modules and folders of them in the RDNA simulator. The first arguments may be --target CHIP and
 * --wave32. */
#include "wave.h"

#include "amd/amd.h"

#include <stdio.h>

static bool is_chip(const char *name)
{
    for (size_t i = 0; amd_target(i); i++) {
        if (strcmp(amd_target(i)->name, name) == 0)
            return true;
    }
    return false;
}

int main(int argument_count, char **arguments)
{
    SimulatorSetup setup = {.target = "navi21",
                            .run = wave_run_job,
                            .run_stages = wave_run_stages,
                            .run_binary = wave_run_binary};
    unsigned wave_size = 64;
    int taken = 0;
    while (taken + 1 < argument_count) {
        if (strcmp(arguments[taken + 1], "--wave32") == 0)
            wave_size = 32;
        else if (strcmp(arguments[taken + 1], "--target") == 0 && taken + 2 < argument_count)
            setup.target = arguments[++taken + 1];
        else
            break;
        taken++;
    }
    if (!is_chip(setup.target)) {
        fprintf(stderr, "%s is no AMD target; `vkrefit targets` lists them\n", setup.target);
        return 2;
    }
    setup.unlisted = wave_target(setup.target, wave_size);
    arguments[taken] = arguments[0];
    return simulator_main(argument_count - taken, arguments + taken, setup);
}
