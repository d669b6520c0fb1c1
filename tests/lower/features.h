/* Tests of what the lowering does for all targets. They run in every simulator. */
#pragma once

#include "simulator/simulator.h"
#include "support/support.h"

/* Newer instructions and modes go by number, since glslang may be older than they are. */
#define EXTENSION(name) "#extension " name " : require\n"
#define FROM(extension, capability) "extensions = [\"" extension "\"], capabilities = [" #capability "]"
#define INSTRUCTION(from, opcode) "spirv_instruction(" from ", id = " #opcode ") "
#define MODE(from, mode) "spirv_execution_mode(" from ", " #mode ");"

/* The two simulators' headers cannot be in one file. */
SimulatorRun wave_run_job, adreno_run_job;

typedef enum {
    ON_LOWERED = 1 << 0, /* all made-up targets */
    ON_NAVI21 = 1 << 1,
    ON_A660 = 1 << 2,
    ON_A630 = 1 << 3,
    ON_CHIPS = ON_NAVI21 | ON_A660 | ON_A630,
    ON_ALL = ON_LOWERED | ON_CHIPS,
} Targets;

/* A compute shader of 160 invocations, from the body of main(). It has its index `i`, random words `a` and
 * `b`, and put() for a result. */
SpirvModule compute_module(const char *declarations, const char *body);
/* It has the input `v`, the pixel `p` and the outputs `o[4]`. */
SpirvModule fragment_module(const char *declarations, const char *body);

void assert_right_on(Targets targets, SpirvModule module);
/* The code of `module` must give what the reference makes of `model`. */
void assert_same_on(Targets targets, SpirvModule module, SpirvModule model);

/* With a listing. The status is the caller's to check. */
const VkrefitProgram *generate_with(const char *target, VkrefitStageInfo stage, VkrefitState state);
/* Fails unless it compiles. */
const char *listing_with(const char *target, SpirvModule module, VkrefitState state);
const char *listing_on(const char *target, SpirvModule module);
void assert_refused_on(const char *target, SpirvModule module, const char *reason);

int run_arithmetic_tests(void);
int run_decision_tests(void);
int run_lane_tests(void);
int run_memory_tests(void);
int run_state_tests(void);
