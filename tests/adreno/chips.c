/* All that a chip's row says must reach the code. Each test changes a copy of the a660's. */
#include "adreno/adreno.h"
#include "adreno/machine.h"
#include "adreno/wave.h"
#include "compiler.h"
#include "program.h"
#include "support/support.h"

#define COMPUTE                                                                                              \
    "layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint x[]; };"                              \
    "uint i = gl_LocalInvocationID.x;"

static AdrenoChip a660(void)
{
    return *(const AdrenoChip *)compiler_find_target("a660")->chip;
}

static ARRAY(VkrefitProgram *) programs;

static const VkrefitProgram *try_compile(AdrenoChip chip, SpirvModule module)
{
    Target *target = arena_copy(test_arena(), compiler_find_target("a660"), 1, sizeof *target);
    target->chip = arena_copy(test_arena(), &chip, 1, sizeof chip);
    VkrefitProgram *program = program_generate(test_optimize(test_stage(module), NULL), target,
                                               &(VkrefitGenerateInfo){.listing = true});
    array_push(test_arena(), &programs, program);
    return program;
}

static int destroy_programs(void **state)
{
    (void)state;
    while (programs.count)
        vkrefit_program_destroy(array_pop(&programs));
    return 0;
}

static const VkrefitProgram *compile(AdrenoChip chip, SpirvModule module)
{
    const VkrefitProgram *program = try_compile(chip, module);
    if (program->status != VKREFIT_OK)
        fail_msg("%s", program->reason);
    return program;
}

static uint64_t statistic(AdrenoChip chip, SpirvModule module, const char *name)
{
    return test_counter(compile(chip, module)->statistics, name);
}

/* Runs the program on a chip that may not be the one that it was compiled for. */
static SimulatorResult run_on(AdrenoChip chip, const VkrefitProgram *program, SpirvModule module)
{
    BackendJob job = *program_job(program);
    AdrenoLaunch launch = *(const AdrenoLaunch *)job.launch;
    launch.chip = &chip;
    job.launch = &launch;
    return simulator_check(&(SimulatorSetup){.run = adreno_run_job}, module, &job, program->subgroup_size);
}

static void assert_right(AdrenoChip chip, const VkrefitProgram *program, SpirvModule module)
{
    SimulatorResult result = run_on(chip, program, module);
    if (result.verdict != SIMULATOR_RIGHT)
        fail_msg("%s", result.detail);
    assert_true(result.compared > 0);
}

TEST(delays)
{
    SpirvModule module =
        test_glsl("comp", COMPUTE "void main() { uint n = x[i];"
                                  "while (n > 99) n = (n >> 9) * (n >> 23 | 1) >> 11; x[i] = n; }");
    AdrenoChip quick = a660();
    quick.delays = (AdrenoDelays){.alu = 2, .longest = 5, .late_addend = 1};
    const VkrefitProgram *program = compile(quick, module);
    assert_true(test_counter(program->statistics, "NOPs Count") < statistic(a660(), module, "NOPs Count"));
    assert_contains(run_on(a660(), program, module).detail, "missing delay");
}

TEST(every_chip_keeps_the_delays_that_the_simulator_demands)
{
    for (size_t i = 0; adreno_target(i); i++) {
        const AdrenoChip *chip = adreno_target(i)->chip;
        assert_memory_equal(&chip->delays, wave_delays(chip), sizeof chip->delays);
        for (AdrenoOpcode reader = 1; reader < OP_COUNT; reader++) {
            for (unsigned source = 0; source < adreno_source_count(reader); source++) {
                assert_int_equal(adreno_delay(chip, reader, source, false),
                                 wave_needed_delay(chip, reader, source, false));
                assert_int_equal(adreno_delay(chip, reader, source, true),
                                 wave_needed_delay(chip, reader, source, true));
            }
        }
    }
}

TEST(shared_memory)
{
    SpirvModule module =
        test_glsl("comp", COMPUTE "shared uint s[9000]; void main() { s[x[i]] = i; x[i] = s[i]; }");
    assert_contains(try_compile(a660(), module)->reason, "the chip has 32768");
    AdrenoChip large = a660();
    large.shared_memory = 128 * 1024;
    assert_int_equal(statistic(large, module, "Max Waves Per Core"), 3 * 2);
}

TEST(waves)
{
    SpirvModule module =
        test_glsl("comp", COMPUTE "void main() { for (uint k = i; k < 99; k = x[k]) x[i] = k; }");
    AdrenoChip chip = a660();
    chip.max_waves = 32;
    assert_int_equal(statistic(chip, module, "Max Waves Per Core"), 32);
    chip.branch_stack = 40;
    assert_int_equal(statistic(chip, module, "Max Waves Per Core"), 20);
    chip.wave_size = 32;
    assert_int_equal(compile(chip, module)->subgroup_size, 2 * 32);
}

TEST(const_file)
{
    SpirvModule module = test_glsl(
        "comp", "#extension GL_EXT_control_flow_attributes : require\n" COMPUTE
                "layout(binding = 1) uniform U { uvec4 u[300]; }; void main() { uint sum = i;"
                "[[unroll]] for (int k = 0; k < 300; k += 4) sum = sum * 3 ^ u[k].x; x[i] = sum; }");
    AdrenoChip large = a660();
    assert_in_range(statistic(large, module, "Const file size"), 200, 256);
    large.compute_consts = 512;
    const VkrefitProgram *program = compile(large, module);
    assert_in_range(test_counter(program->statistics, "Const file size"), 300, 512);
    assert_right(large, program, module);
}

TEST(bindless_bases)
{
    SpirvModule module = test_glsl(
        "comp", COMPUTE "layout(set = 6, binding = 0) buffer C { uint y[]; }; void main() { y[i] = x[i]; }");
    assert_contains(compile(a660(), module)->listing, ".base4");
    AdrenoChip chip = a660();
    chip.bindless_bases = 8;
    assert_contains(compile(chip, module)->listing, ".base6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delays),
        cmocka_unit_test(every_chip_keeps_the_delays_that_the_simulator_demands),
        cmocka_unit_test(shared_memory),
        cmocka_unit_test(waves),
        cmocka_unit_test(const_file),
        cmocka_unit_test(bindless_bases),
    };
    return cmocka_run_group_tests(tests, NULL, destroy_programs);
}
