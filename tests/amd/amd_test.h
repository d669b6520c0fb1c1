/* What the tests of the RDNA code generator share. */
#pragma once

#include "amd/generation.h"
#include "support/support.h"
#include "wave.h"

/* What the running tests compile for: each chip in turn, in one of its wave sizes. */
const AmdChip *tested_chip(void);
SimulatorSetup tested_setup(void);
/* `name` with the suffix of a lane mask's size, such as "_b64". */
const char *for_masks(const char *name);
/* What the chip's assembler calls the opcode. */
const char *named(AmdOpcode opcode);

/* A compute shader for 64 invocations, from the body of main(). It has `id`, the inputs `f`, `i` and `u`
 * (four floats, ints and uints that differ between lanes), the uniform block `c` with the same three, and the
 * outputs `F` and `U`. */
const char *compute_source(const char *declarations, const char *body);

/* These fail the test unless the program compiles, and keep it for assert_llvm_agrees_with_kept_code(). */
const VkrefitProgram *compile_module(SpirvModule module, const VkrefitCompilerInfo *info,
                                     uint32_t register_limit);
const VkrefitProgram *compile_pipeline(const VkrefitPipelineInfo *info);
const VkrefitProgram *keep_program(const char *name, const VkrefitProgram *program);
/* The status is the caller's to check. */
const VkrefitProgram *compile_for(const Target *target, const VkrefitPipelineInfo *info,
                                  const VkrefitCompilerInfo *compiler, uint32_t register_limit);
const char *listing_of(const char *stage, const char *source);

/* Also simulates the shader, and fails unless its results are right. */
const VkrefitProgram *assert_runs_with(const char *stage, const char *source, uint32_t register_limit);
const char *assert_runs(const char *stage, const char *source);
const char *assert_computes(const char *body);

typedef struct {
    const char *name, *listing;
    const uint32_t *code;
    size_t word_count;
    unsigned wave_size;
} ListedCode;

void keep_for_llvm(ListedCode code);
/* LLVM must assemble each listing to its code, and disassemble the code to the same text. */
void assert_llvm_agrees_with_kept_code(void);

int run_encoding_tests(void);
int run_peephole_tests(void);
int run_interface_tests(void);
int run_execution_tests(void);
int run_extension_tests(void);
int run_generation_tests(void);
int run_habit_tests(void);
int run_ordering_tests(void);
int run_stage_tests(void);
int run_simulator_tests(void);
int run_chip_tests(void);
