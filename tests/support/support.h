/* What the C tests share: cmocka, and shaders from text. Results live until the test program ends. */
#pragma once

#include "opt/options.h"
#include "spirv/spirv.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* An arena whose Failure fails the running test. */
Arena *test_arena(void);
char *test_format(const char *format, ...) PRINTF_LIKE(1);

/* SPIR-V assembly, for Vulkan 1.3. Not validated. */
SpirvModule test_assemble(const char *text);
/* `stage` is glslang's name: "vert", "frag", "comp"... "#version 460" is added if the source has no version.
 */
SpirvModule test_glsl(const char *stage, const char *source);
/* The same with glslang's options, which must name a target, in place of Vulkan 1.2. */
SpirvModule test_glsl_with(const char *options, const char *stage, const char *source);
SpirvModule test_load(const char *path);
void test_validate(SpirvModule module);
const char *test_disassemble(SpirvModule module);

static inline VkrefitStageInfo test_stage(SpirvModule module)
{
    return (VkrefitStageInfo){.code = module.words, .code_size = module.word_count * sizeof(uint32_t)};
}

static inline SpirvModule test_result_module(const VkrefitStageResult *result)
{
    return (SpirvModule){.words = result->code,
                         .word_count = result->code_size / sizeof(uint32_t),
                         .function_instructions = result->instructions_after};
}

/* With another version in its header, such as SPIRV_VERSION_1_0. */
SpirvModule test_with_version(SpirvModule module, uint32_t version);

typedef ARRAY(const char *) TestPaths;
/* The modules under VKREFIT_CORPUS. Skips the running test if that is not set. */
TestPaths test_corpus(void);

/* Descriptors for spirv_read_for_target(), of no device in particular. */
#define TEST_DESCRIPTOR_SIZES ((SpirvDescriptorSizes){.sampler = 16, .image = 32, .buffer = 16})

/* Validates and reads a module, with default specialization and no optimization. */
IrShader *test_read(SpirvModule module);

/* Runs opt_prepare() and opt_main() with the checker on. `disabled_rules` is a pattern, or NULL. */
IrShader *test_optimize_ir(IrShader *shader, OptOptions options, const char *disabled_rules);

/* A compiler with the checkers on. `info` may be NULL. */
const VkrefitCompiler *test_compiler(const VkrefitCompilerInfo *info);
/* Fails the test unless the status is VKREFIT_OK; returns the output as assembly. */
const char *test_result_text(const VkrefitStageResult *result);
/* Optimizes one stage with the checkers on and the output validated. `info` may be NULL. The test fails if
 * the compiler cannot be created, but not on a bad status. */
const VkrefitPipeline *test_optimize(VkrefitStageInfo stage, const VkrefitCompilerInfo *info);
/* The same, failing the test unless the status is VKREFIT_OK; returns the output as assembly. */
const char *test_optimized_text(SpirvModule module, const VkrefitCompilerInfo *info);
/* Optimizes and generates code with a listing; the status is the caller's to check. */
const VkrefitProgram *test_generate(SpirvModule module, const VkrefitCompilerInfo *info,
                                    VkrefitGenerateInfo request);

/* How often `part` occurs in `text`. */
unsigned test_count(const char *text, const char *part);
/* The counter's value; 0 if it is absent. */
uint64_t test_counter(VkrefitCounters counters, const char *name);

/* These print `text` when they fail. */
void test_assert_count(const char *text, const char *part, unsigned least, unsigned most, const char *file,
                       int line);
#define assert_count(text, part, count) test_assert_count(text, part, count, count, __FILE__, __LINE__)
#define assert_contains(text, part) test_assert_count(text, part, 1, ~0U, __FILE__, __LINE__)
#define assert_lacks(text, part) assert_count(text, part, 0)

/* A seeded generator (SplitMix64) for property tests. */
uint64_t test_random(uint64_t *state);
