/* A simulator of the lowered IR. It also fails where divergence analysis or an access's description is wrong.
 */
#pragma once

#include "lower/targets.h"
#include "simulator/simulator.h"

SimulatorSetup test_lowered_setup(TestChip chip);
