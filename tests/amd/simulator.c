/* The simulator itself: it runs another compiler's code right, and notices broken code. */
#include "amd_test.h"

#include "program.h"
#include "simulator/binary.h"

enum { WAVE_SIZE = 64 };

static const SimulatorSetup setup = {.target = "navi21", .run = wave_run_program};

TEST(radv_binaries_give_right_results)
{
    static const char *const chips[] = {"navi21", "navi31", "gfx1201"};
    for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
        simulator_assert_binaries(&(SimulatorSetup){.target = chips[i], .run_binary = wave_run_binary});
}

/* The verdict on a program whose last `opcode` is replaced by `replacement`, or by s_nop. */
static const char *verdict_without(const char *body, AmdOpcode opcode, AmdOpcode replacement)
{
    SpirvModule module = test_glsl("comp", compute_source("", body));
    const BackendJob *job = program_job(compile_module(module, NULL, 0));
    uint32_t *code = arena_copy(test_arena(), job->code.items, job->code.count, sizeof *code), *last = NULL;
    AmdInstruction instruction, found = {0};
    for (uint32_t offset = 0, size; offset < job->code.count; offset += size) {
        size = amd_decode(&amd_rdna2, WAVE_SIZE, code + offset, job->code.count - offset, &instruction);
        if (instruction.opcode == opcode && size == 1) {
            last = code + offset;
            found = instruction;
        }
    }
    assert_non_null(last);
    uint32_t words[AMD_MAX_INSTRUCTION_WORDS];
    found.opcode = replacement;
    found.format = amd_opcodes[replacement].format;
    amd_encode(&amd_rdna2, &found, words);
    *last = words[0];
    SimulatorResult result = simulator_check(
        &setup, module, &(WaveProgram){&amd_rdna2, code, job->code.count, job->launch, false, 0}, WAVE_SIZE);
    assert_int_equal(result.verdict, SIMULATOR_WRONG);
    return test_format("%s", result.detail);
}

TEST(broken_programs_are_noticed)
{
    assert_contains(verdict_without("U = u.x ^ u.y;", AMD_S_WAITCNT, AMD_S_NOP), "is still awaited");
    assert_contains(verdict_without("U = c.u.x;", AMD_S_WAITCNT, AMD_S_NOP), "is still awaited");
    assert_contains(verdict_without("U = id; words[id + 64u] = id ^ 5u;", AMD_V_LSHLREV_B32, AMD_S_NOP),
                    "is unwritten");
    assert_contains(verdict_without("U = u.x ^ u.y;", AMD_V_XOR_B32, AMD_V_OR_B32), "interpreter");
}

int run_simulator_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(radv_binaries_give_right_results),
        cmocka_unit_test(broken_programs_are_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
