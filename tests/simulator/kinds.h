/* Shaders for whole kinds of faults, for every target's simulator. */
#pragma once

#include "simulator/simulator.h"

/* Runs them as cmocka tests, each with every setup, and returns how many failed. They are those in
 * tests/simulator/shaders, with and without spills; every format; views; and robust access. */
int simulator_test_kinds(const SimulatorSetup *setups, size_t count, uint32_t few_registers);
