#pragma once

#include "support/support.h"

int run_bad_input_tests(void);
int run_corpus_tests(void);
int run_extension_tests(void);
int run_fast_math_tests(void);
int run_ir_tests(void);
int run_pipeline_tests(void);
int run_placement_tests(void);
int run_round_trip_tests(void);
int run_specialization_tests(void);

/* A compute shader in assembly. It has %void, %bool, %uint, %int, %float, %uint_0 to %uint_2, and a buffer
 * whose first word %word points to; `body` follows that access chain, and must return. */
SpirvModule compute_module(const char *capabilities, const char *decorations, const char *globals,
                           const char *body);

/* The uses of a loaded image or sampler, or of an OpSampledImage, in another block. spirv-val misses most. */
unsigned count_stray_handles(const VkrefitStageResult *result);

/* Reads, checks, writes and validates with no pass in between; returns the assembly. */
const char *round_trip(SpirvModule module);
