/* Random shaders must compute the same on lavapipe before and after optimization.
 * VKREFIT_SEEDS=FIRST-LAST tries other shaders than the usual ones. */
#include "differential/lavapipe.h"
#include "differential/random_shader.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATEMENTS = 30, SKIPPED = 77 };

typedef struct {
    uint32_t words[RANDOM_OUTPUT_WORDS];
} Outputs;

static Outputs run(SpirvModule module, uint64_t seed)
{
    uint32_t inputs[RANDOM_INPUT_WORDS], uniforms[RANDOM_UNIFORM_WORDS];
    random_words(seed, inputs, RANDOM_INPUT_WORDS);
    random_words(~seed, uniforms, RANDOM_UNIFORM_WORDS);
    Outputs outputs = {0};
    const LavapipeBuffer buffers[] = {
        {inputs, sizeof inputs, false}, {&outputs, sizeof outputs, false}, {uniforms, sizeof uniforms, true}};
    lavapipe_run(module, buffers, ARRAY_SIZE(buffers), 1);
    return outputs;
}

static SpirvModule optimize(SpirvModule module, const VkrefitCompilerInfo *info, uint64_t seed)
{
    const VkrefitStageResult *result = vkrefit_stage_result(test_optimize(test_stage(module), info), 0);
    if (result->status != VKREFIT_OK)
        fail_msg("seed %llu: %s", (unsigned long long)seed, result->reason);
    return test_result_module(result);
}

/* The passes with the code generators' larger budgets, written out as SPIR-V. */
static SpirvModule optimize_as_for_machine(SpirvModule module, uint64_t seed)
{
    module = spirv_write(test_optimize_ir(test_read(module), OPT_BIT(MACHINE_CODE), "*"));
    VkrefitError error;
    if (!spirv_validate(test_arena()->failure, &module, (VkrefitDevice){0}, &error))
        fail_msg("seed %llu: %s", (unsigned long long)seed, error.message);
    return module;
}

static SpirvModule optimize_for_seed(SpirvModule module, uint64_t seed)
{
    /* In two steps, the inliner also meets functions that are in SSA form already. */
    if (seed % 2)
        module = optimize(module, &(VkrefitCompilerInfo){.disabled_passes = {(const char *[]){"inline"}, 1}},
                          seed);
    switch (seed % 3) {
    case 0: return optimize(module, NULL, seed);
    case 1: return optimize(module, &(VkrefitCompilerInfo){.math = VKREFIT_MATH_FAST}, seed);
    default: return optimize_as_for_machine(module, seed);
    }
}

typedef struct {
    uint64_t first, last;
} Seeds;

static Seeds chosen_seeds(void)
{
    Seeds seeds = {1, 30};
    char *range = getenv("VKREFIT_SEEDS");
    if (range) {
        seeds.first = strtoull(range, &range, 10);
        seeds.last = *range == '-' ? strtoull(range + 1, NULL, 10) : seeds.first;
    }
    return seeds;
}

/* Lavapipe 22 miscompiles the original of seed 455: see docs/optimizer.md. */
static void compare_results(uint64_t seed, unsigned features)
{
    const char *source = random_shader(seed, features, STATEMENTS);
    SpirvModule original = test_glsl("comp", source);
    Outputs expected = run(original, seed), actual = run(optimize_for_seed(original, seed), seed);
    assert_memory_not_equal(&expected, &(Outputs){0}, sizeof expected);
    if (memcmp(&expected, &actual, sizeof expected) != 0) {
        (void)fputs(source, stderr);
        fail_msg("seed %llu: the results differ", (unsigned long long)seed);
    }
}

TEST(results_are_unchanged)
{
    Seeds seeds = chosen_seeds();
    for (uint64_t seed = seeds.first; seed <= seeds.last; seed++)
        compare_results(seed, RANDOM_ALL);
}

/* Which invocations meet in the cases of a switch is the driver's choice. */
TEST(the_same_invocations_meet_at_each_ballot)
{
    Seeds seeds = chosen_seeds();
    for (uint64_t seed = seeds.first; seed <= seeds.last; seed++)
        compare_results(seed, (RANDOM_ALL & ~RANDOM_SWITCHES) | RANDOM_SUBGROUPS);
}

/* With this mode, the validator allows fewer places for branches to join. */
TEST(the_structure_rules_of_maximal_reconvergence_hold)
{
    Seeds seeds = chosen_seeds();
    for (uint64_t seed = seeds.first; seed <= seeds.last; seed++) {
        IrShader *shader = test_read(test_glsl("comp", random_shader(seed, RANDOM_ALL, STATEMENTS)));
        array_push(shader->arena, &shader->extensions, "SPV_KHR_maximal_reconvergence");
        array_push(shader->arena, &shader->entry_points.items[0].modes,
                   (IrExecutionMode){.mode = SpvExecutionModeMaximallyReconvergesKHR});
        SpirvModule optimized = optimize_for_seed(spirv_write(shader), seed);
        assert_contains(test_disassemble(optimized), "MaximallyReconvergesKHR");
    }
}

int main(void)
{
    if (!lavapipe_is_available()) {
        (void)puts("skipped: lavapipe is not installed");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_unchanged),
        cmocka_unit_test(the_same_invocations_meet_at_each_ballot),
        cmocka_unit_test(the_structure_rules_of_maximal_reconvergence_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
