/* A shader as RADV or Turnip compiled it. The simulators must get it right too, so that they do not merely
 * share the beliefs of our generators.
 *
 * tests/tools/driver-binary prints it as lines of a key, hexadecimal numbers and perhaps a name. */
#pragma once

#include "backend/target.h"
#include "simulator/simulator.h"

typedef struct {
    const char *key, *name;
    Words numbers; /* one of more than eight digits takes two, the low one first */
} BinaryLine;

/* The `program` of SimulatorSetup.run_binary. */
typedef struct {
    ARRAY(BinaryLine) lines;
    /* Ours for the same module and layout. It stands for what a driver knows besides the code, such as the
     * shapes of images. */
    const BackendJob *job;
} SimulatorBinary;

/* The first line with that key after `previous`, or NULL. */
const BinaryLine *binary_next(const SimulatorBinary *binary, const char *key, const BinaryLine *previous);
/* 0 if there is no such line. */
uint32_t binary_number(const SimulatorBinary *binary, const char *key);
/* The numbers of all lines with that key. */
Words binary_words(Arena *arena, const SimulatorBinary *binary, const char *key);

SimulatorResult simulator_check_binary(const SimulatorSetup *setup, SpirvModule module, const char *text);
/* Asks the Mesa in VKREFIT_MESA for the binary. */
SimulatorResult simulator_check_mesa(const SimulatorSetup *setup, SpirvModule module);

/* A file of tests/simulator/shaders. */
SpirvModule simulator_load_shader(const char *name);
/* For cmocka: those with a binary for the target in tests/simulator/binaries must be right as they are
 * stored, and as Mesa compiles them now, if it is there. */
void simulator_assert_binaries(const SimulatorSetup *setup);
