/* Runs modules through the lowering alone, for the target "wide", "narrow" or "small". */
#include "lower/execute.h"

int main(int argument_count, char **arguments)
{
    return simulator_main(argument_count, arguments, test_lowered_setup(TEST_CHIP_WIDE));
}
