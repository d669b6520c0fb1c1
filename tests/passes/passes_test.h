/* What the tests of the optimizer's passes share. */
#pragma once

#include "opt/options.h"
#include "support/support.h"

/* A compute shader's source after these declarations:
 *     buffer { int i[16]; float f[16]; vec4 v[4]; } b;    uniform { int i, j; float f, g; vec4 v; } u; */
SpirvModule compute_module(const char *source);
/* The functions of the optimized module, as assembly. */
const char *optimized(SpirvModule module);
const char *optimized_without(SpirvModule module, const char *pass);
const char *optimized_compute(const char *source);

/* The IR after opt_prepare() and opt_main(), with the given options. */
IrShader *optimized_ir(SpirvModule module, OptOptions options);
/* How many instructions are `op` and have all of `flags`. */
unsigned count_instructions(const IrShader *shader, IrOp op, unsigned flags);
unsigned count_loops(const IrShader *shader);

int run_inlining_tests(void);
int run_variable_tests(void);
int run_control_flow_tests(void);
int run_pitfall_tests(void);
int run_promise_tests(void);
int run_link_tests(void);
int run_loop_tests(void);
int run_origin_tests(void);
int run_regrouping_tests(void);
